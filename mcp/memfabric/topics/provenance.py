"""Where an entry came from, and what took its place."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.markdown import ids
from memfabric.markdown.document import Document, Entry
from memfabric.search.catalog import entries
from memfabric.search.results import Hit, Successor
from memfabric.store.changes import Change, Edit
from memfabric.topics.lookup import Finder, Found, Placed
from memfabric.view.view import View

_MOST_SUCCESSORS = 8


@dataclass(frozen=True)
class Provenance:
    saved: Change | None  # The change that first wrote the entry. None if the history in sight does not have it.
    replaced: tuple[Placed, ...]  # The entries that it superseded.
    source: Placed | None  # The entry that it was made from a part of.
    successor: Placed | None


def provenance(view: View, placed: Placed) -> Provenance:
    finder, entry, path = Finder(view), placed.entry, view.files.open(placed.name).path

    def named(entry_id: str | None) -> Placed | None:
        found = finder.with_whole_id(entry_id, path) if entry_id else None
        return finder.placed(found) if found else None

    replaced = (
        Placed(view.files.name_of(file.path), each)
        for file in view.files.read_these(view.survey(partial(entries.superseded_by, entry_id=entry.id)))
        for each in file.document.entries
        if each.successor == entry.id
    )
    return Provenance(_first_change(view, path, entry), tuple(replaced), named(entry.source), named(entry.successor))


def with_successors(view: View, hit: Hit) -> Hit:
    """Add to a superseded hit the entry that replaced it, then whatever replaced that."""
    if not (hit.entry.successor and (path := view.files.find(hit.name))):
        return hit
    line = islice(_successors(Finder(view), path, hit.entry), _MOST_SUCCESSORS)
    return replace(hit, successors=tuple(Successor(view.files.name_of(each.file.path), each.entry) for each in line))


def remainder(finder: Finder, retired: Found) -> Found | None:
    """Find the entry that was saved as what still held of a retired one, unless it has been changed since.

    Other entries can name the same source, so it is known by the change that retired the one and wrote the other.
    """
    entry, path = retired.whole, retired.file.path

    def written_with_it(edits: Iterator[tuple[int, Edit]]) -> list[Entry]:
        for _, edit in edits:
            before = Document(edit.before or "").by_id
            if entry.id in before and before[entry.id].superseded:
                continue
            # A retired item is a new entry, and its remainder names the entry that both were made from.
            whole = entry.id if entry.id in before else entry.source
            if whole not in before:
                break
            new = (each for each in Document(edit.after or "").entries if each.id not in before)
            return [each for each in new if each.source == whole and each.id != entry.id]
        return []

    written = finder.view.history.lineage(path, written_with_it)
    if len(written) != 1:  # If several items of one entry were retired at once, nothing says whose remainder it is.
        return None
    found = finder.with_whole_id(written[0].id, path)
    is_untouched = found and found.whole.content == written[0].content and not found.whole.superseded
    return found if is_untouched and not written[0].superseded else None


def _successors(finder: Finder, path: str, entry: Entry) -> Iterator[Found]:
    seen = {entry.id}
    while entry.successor and entry.successor not in seen and (found := finder.with_whole_id(entry.successor, path)):
        yield found
        path, entry = found.file.path, found.entry
        seen.add(entry.id)


def _first_change(view: View, path: str, entry: Entry) -> Change | None:
    """Go back through a file's edits to the one that brought the entry, and on through the file that it came from."""

    def arrival(edits: Iterator[tuple[int, Edit]], before: int | None) -> int | None:
        for number, edit in edits:
            if (before is None or number < before) and _has(edit.after, entry) and not _has(edit.before, entry):
                return number
        return None

    number = None
    with suppress(MemFabricError):
        while number := view.history.lineage(path, partial(arrival, before=number)):
            change = view.history.change(number)
            if moved_from := [edit.path for edit in view.history.edits(number) if _has(edit.before, entry)]:
                path = moved_from[0]
            elif change.action != "undo":  # An undo only puts back what an earlier change wrote.
                return change
    return None


def _has(text: str | None, entry: Entry) -> bool:
    if not text:
        return False
    # These two tests settle nearly every version without parsing it.
    if f" ^{entry.id}\n" in text or (ids.is_derived(entry.id) and f"## {entry.date}\n{entry.text}\n\n##" in text):
        return True
    return entry.id in Document(text).by_id
