"""The conflicts that wait for the owner, in topics and in rules: listing them, and settling one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from memfabric.errors import Invalid, MemFabricError, NotFound, Stale
from memfabric.markdown import conflicts, names
from memfabric.markdown.conflicts import Pair
from memfabric.markdown.document import Entry
from memfabric.store.changes import Edit
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.topics.tidying import files_in_conflict
from memfabric.topics.writing.edit import Updated
from memfabric.view.view import View

_MOST_EDITS = 200  # The search for a wording's origin looks at this many edits of its file.


@dataclass(frozen=True)
class Wording:
    """One side of a conflict, and the change that brought it here, if history still has that."""

    text: str
    name: str  # This is its file. Two entries that replace the same one may be in two files.
    entry: Entry | None = None  # None for lines, and for a header's field.
    change: int | None = None
    client: str | None = None
    at: datetime | None = None


@dataclass(frozen=True)
class OpenConflict:
    """A conflict has two wordings, or one if the other side removed the text."""

    name: str
    key: str  # This tells it from the file's other conflicts.
    kind: Literal["entry", "line", "field"]
    wordings: tuple[Wording, ...]
    version: str  # This is the file's version.


def open_conflicts(view: View, name: str | None = None) -> list[OpenConflict]:
    """Return the conflicts in one file, or in all that the view may change. The rules go by their path."""
    found: list[OpenConflict] = []
    listed: set[tuple[str, str]] = set()
    view.refresh()
    for file in [_open(view, name)] if name else files_in_conflict(view):
        for pair in conflicts.find(file.document):
            if (file.path, pair.key) not in listed:
                sides = _sides(view, file, pair)
                listed |= {(holder.path, part.key) for holder, part in sides}
                wordings = (_traced(view, holder, each) for holder, part in sides for each in part.wordings)
                its_name = view.files.name_of(file.path)
                found.append(OpenConflict(its_name, pair.key, pair.kind, tuple(wordings), file.version))
    return found


def settle(view: View, name: str, key: str, keep: int | None, *, version: str | None = None) -> Updated:
    """Keep one wording of a conflict, by its index, and remove the other. None removes both, or the only one."""
    with view.change("update") as draft:
        file = _open(view, name, draft)
        name = view.files.name_of(file.path)
        if version and version != file.version:
            raise Stale(f"{name} has changed since this conflict was shown. Look at it again.")
        pair = next((each for each in conflicts.find(file.document) if key in _keys(each)), None)
        if not pair:
            raise NotFound(f"{name} has no such conflict. It may have been settled already.")
        sides = _sides(view, file, pair)
        count = sum(len(part.wordings) for _, part in sides)
        if keep is not None and not 0 <= keep < count:
            raise Invalid(f"This conflict has no wording number {keep}. They are counted from 0, and it has {count}.")
        for position, (holder, part) in enumerate(sides):
            own = keep if len(sides) == 1 else 0 if keep == position else None
            draft.rely_on(holder)
            draft.write(holder.path, conflicts.settle(holder.document, part, own))
    return Updated.of(name, draft.number, draft.get(file.path) or file)


def keep_entry(view: View, name: str, entry_id: str, *, version: str | None = None) -> Updated:
    """Settle an entry's conflict in its favour."""
    for conflict in open_conflicts(view, name):
        for position, wording in enumerate(conflict.wordings):
            if wording.entry and wording.entry.id == entry_id:
                return settle(view, name, conflict.key, position, version=version)
    raise NotFound(f"That entry of {name} is not in conflict. It may have been settled already.")


def _open(view: View, name: str, draft: Draft | None = None) -> StoredFile:
    if names.is_rules(name) and (rules := draft.get(name) if draft else view.files.read(name)):
        return rules
    return view.files.open(name, draft)


def _keys(pair: Pair) -> list[str]:
    return [pair.key, *(each.entry.id for each in pair.wordings if each.entry)]


def _sides(view: View, file: StoredFile, pair: Pair) -> list[tuple[StoredFile, Pair]]:
    """Return the files that hold a conflict, each with its part of it."""
    entry = pair.wordings[0].entry
    if entry and entry.rival and len(pair.wordings) == 1:
        for other in view.files.read_these(view.history.holders([entry.rival]).values()):
            for part in conflicts.find(other.document):
                rival = part.wordings[0].entry
                if rival and (rival.id, rival.rival) == (entry.rival, entry.id):
                    return [(file, pair), (other, part)]
    return [(file, pair)]


def _traced(view: View, file: StoredFile, wording: conflicts.Wording) -> Wording:
    wanted = conflicts.plain_lines(wording.entry.text if wording.entry else wording.text)

    def first_with_it(lineage: Iterator[tuple[int, Edit]]) -> int | None:
        for number, edit in islice(lineage, _MOST_EDITS):
            before, after = (conflicts.plain_lines(text or "") for text in (edit.before, edit.after))
            if wanted <= after and not wanted <= before:
                return number
        return None

    name = view.files.name_of(file.path)
    with suppress(MemFabricError):
        if number := view.history.lineage(file.path, first_with_it):
            change = view.history.change(number)
            return Wording(wording.text, name, wording.entry, number, change.client, change.at)
    return Wording(wording.text, name, wording.entry)
