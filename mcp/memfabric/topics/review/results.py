"""What reviews have done: the entries that they retired, and the report of an unattended run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from memfabric.errors import NotFound
from memfabric.markdown.document import Entry
from memfabric.markdown.passages import excerpt
from memfabric.search.catalog import tidying
from memfabric.store.changes import Change, Filter
from memfabric.topics.history import EntryChange, entry_changes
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
        paths = {touch.name: touch.path for touch in change.files}
        for each in filter(_retires, _entry_changes(view, change)):
            now = finder.with_whole_id(each.entry.id, paths[each.name])
            if now and now.entry.superseded:
                successor = finder.with_whole_id(now.entry.successor, paths[each.name]) if now.entry.successor else None
                name, by = finder.placed(now).name, finder.placed(successor) if successor else None
                yield Retired(name, now.entry, by, change.number, change.client, change.at)


def _retires(change: EntryChange) -> bool:
    """Tell whether an entry was retired. An item of a list is retired by becoming a new entry."""
    return change.kind == "superseded" or (change.kind == "learned" and change.entry.superseded)


def _entry_changes(view: View, change: Change) -> list[EntryChange]:
    with suppress(NotFound):  # A purge may have erased its text.
        return list(entry_changes(view.history.edits(change.number)))
    return []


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
    live = [each for change in changes for each in _entry_changes(view, change) if not each.entry.superseded]
    marked = [each.entry for each in live if each.was and each.was.mark_fields() != each.entry.mark_fields()]
    return Report(
        batch=batch_of(run),
        changes=len(changes),
        retired=tuple(_still_retired(view, changes)),
        saved=sum(each.kind == "learned" for each in live),
        marked=sum(not entry.digested for entry in marked),
        files=tuple(dict.fromkeys(touch.name for change in reversed(changes) for touch in change.files)),
        refused=tuple(tidying.refusals(view.catalog, run)),
    )


def _listed(lines: Sequence[str]) -> list[str]:
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return [*(f"- {line}" for line in lines[:_MOST_LINES]), *more]
