"""What reviews have done: the entries that they retired, and the report of an unattended run."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from memfabric.errors import NotFound
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.passages import excerpt
from memfabric.search.catalog import tidying
from memfabric.store.changes import Change, Edit, Filter
from memfabric.topics.lookup import Finder, Placed
from memfabric.topics.phrasing import counted, some
from memfabric.topics.review.batches import ACTION
from memfabric.view.unattended import batch_of
from memfabric.view.view import View

_MOST_CHANGES = 50
_MOST_LINES = 8


@dataclass(frozen=True)
class Retired:
    """An entry that a review superseded, as it stands now."""

    name: str
    entry: Entry
    successor: Placed | None
    change: int
    client: str
    at: datetime


def retired(view: View, *, limit: int = 20, after: int = 0) -> list[Retired]:
    """Return what reviews have retired after a change, the latest first. What has been brought back is left out."""
    view.refresh()
    changes = view.history.changes(Filter(action=ACTION, after=after), limit=_MOST_CHANGES)
    return list(islice(_still_retired(view, changes), limit))


def _still_retired(view: View, changes: Iterable[Change]) -> Iterator[Retired]:
    finder = Finder(view)
    for change in (each for each in changes if not each.undone_by):
        for path, was, entry in _changed_entries(_edits(view, change)):
            now = finder.with_whole_id(entry.id, path) if entry.superseded and not (was and was.superseded) else None
            if now and now.entry.superseded:
                successor = finder.with_whole_id(now.entry.successor, path) if now.entry.successor else None
                name, by = finder.placed(now).name, finder.placed(successor) if successor else None
                yield Retired(name, now.entry, by, change.number, change.client, change.at)


def _edits(view: View, change: Change) -> list[Edit]:
    with suppress(NotFound):  # A purge may have erased them.
        return view.history.edits(change.number)
    return []


def _changed_entries(edits: list[Edit]) -> Iterator[tuple[str, Entry | None, Entry]]:
    """Yield each entry that edits made or marked: its path, what it was if it is not new, and what it became."""
    before = {entry.id: entry for edit in edits for entry in Document(edit.before or "").entries}
    for edit in edits:
        for entry in Document(edit.after or "").entries:
            was = before.get(entry.id)
            if not was or was.mark_fields() != entry.mark_fields():
                yield edit.path, was, entry


@dataclass(frozen=True)
class Report:
    """What an unattended run changed, and what it would have changed if it had been allowed to."""

    batch: str
    changes: int
    retired: tuple[Retired, ...]
    saved: int
    marked: int
    files: tuple[str, ...]
    refused: tuple[str, ...]

    def lines(self) -> list[str]:
        lines = ["Nothing was changed."]
        if self.changes:
            counts = f"Retired {counted(len(self.retired), 'entry')}, saved {self.saved} and marked {self.marked}"
            lines = [f"{counts}, in {some(self.files, _MOST_LINES)}."]
            lines += _listed([f"{each.name}: {excerpt(each.entry.content, 100)}" for each in self.retired])
        if self.refused:
            lines += ["Left for you to decide, as nobody was watching:", *_listed(self.refused)]
        if self.changes:
            lines.append(f"To take all of it back: memfabric undo --batch {self.batch}")
        return lines


def report(view: View, run: str) -> Report:
    view.refresh()
    changes = [change for change in view.history.changes(batch=batch_of(run)) if not change.undone_by]
    entries = [each for change in changes for each in _changed_entries(_edits(view, change))]
    live = [(was, entry) for _, was, entry in entries if not entry.superseded]
    return Report(
        batch=batch_of(run),
        changes=len(changes),
        retired=tuple(_still_retired(view, changes)),
        saved=sum(not was for was, _ in live),
        marked=sum(bool(was) and not entry.digested for was, entry in live),
        files=tuple(dict.fromkeys(touch.name for change in reversed(changes) for touch in change.files)),
        refused=tuple(tidying.refusals(view.catalog, run)),
    )


def _listed(lines: list[str] | tuple[str, ...]) -> list[str]:
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return [*(f"- {line}" for line in lines[:_MOST_LINES]), *more]
