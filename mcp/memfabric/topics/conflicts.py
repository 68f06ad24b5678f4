"""The conflicts that wait for the owner, in topics and in rules: listing them, and settling one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from memfabric.errors import Invalid, MemFabricError, NotFound, Stale, Unreadable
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
    name: str  # Its file's name. Two entries that replace the same one may be in two files.
    entry: Entry | None = None  # None for lines, and for a header's field.
    change: int | None = None
    client: str | None = None
    at: datetime | None = None


@dataclass(frozen=True)
class OpenConflict:
    """A conflict has two wordings, or one if the other side removed the text."""

    name: str
    key: str  # It tells the conflict from the others in its file.
    kind: Literal["entry", "line", "field"]
    wordings: tuple[Wording, ...]
    version: str  # The file's version.


def open_conflicts(view: View, name: str | None = None) -> list[OpenConflict]:
    """Return the conflicts in one file, or in all that the view may change. The rules go by their path."""
    found: list[OpenConflict] = []
    listed: set[tuple[str, str]] = set()
    view.refresh()
    files = Draft(view.files)  # Nothing is written to it.
    for file in [_open(view, files, name)] if name else files_in_conflict(view):
        for pair in conflicts.find(file.document):
            if (file.path, pair.key) not in listed:
                sides = _sides(view, files, file, pair)
                listed |= {(holder.path, part.key) for holder, part in sides}
                wordings = (_traced(view, holder, each) for holder, part in sides for each in part.wordings)
                its_name = view.files.name_of(file.path)
                found.append(OpenConflict(its_name, pair.key, pair.kind, tuple(wordings), file.version))
    return found


def settle(view: View, name: str, key: str, keep: int | None, *, version: str | None = None) -> Updated:
    """Keep one wording of a conflict, by its index, and remove the other. None removes both, or the only one."""
    with view.change("update") as draft:
        file = _open(view, draft, name)
        name = view.files.name_of(file.path)
        if version and version != file.version:
            raise Stale(f"{name} has changed since this conflict was shown. Look at it again.")
        pair = next((each for each in conflicts.find(file.document) if key in _keys(each)), None)
        if not pair:
            raise NotFound(f"{name} has no such conflict. It may have been settled already.")
        sides = _sides(view, draft, file, pair)
        count = sum(len(part.wordings) for _, part in sides)
        if keep is not None and not 0 <= keep < count:
            raise Invalid(f"This conflict has no wording number {keep}. They are counted from 0, and it has {count}.")
        for holder, part in sides:
            is_here = keep is not None and 0 <= keep < len(part.wordings)
            draft.write(holder.path, conflicts.settle(holder.document, part, keep if is_here else None))
            if keep is not None:  # The next file's wordings are counted on from this one's.
                keep -= len(part.wordings)
    return Updated.of(name, draft.number, draft.get(file.path) or file)


def keep_entry(view: View, name: str, entry_id: str, *, version: str | None = None) -> Updated:
    """Settle an entry's conflict in its favour."""
    for conflict in open_conflicts(view, name):
        for position, wording in enumerate(conflict.wordings):
            if wording.entry and wording.entry.id == entry_id:
                return settle(view, name, conflict.key, position, version=version)
    raise NotFound(f"That entry of {name} is not in conflict. It may have been settled already.")


def _open(view: View, draft: Draft, name: str) -> StoredFile:
    if names.is_rules(name) and (rules := draft.get(name)):
        return rules
    return view.files.open(name, draft)


def _keys(pair: Pair) -> list[str]:
    return [pair.key, *(each.entry.id for each in pair.wordings if each.entry)]


def _sides(view: View, draft: Draft, file: StoredFile, pair: Pair) -> list[tuple[StoredFile, Pair]]:
    """Return the files that hold a conflict, each with its part of it."""
    entry = pair.wordings[0].entry
    if entry and entry.rival and len(pair.wordings) == 1:
        with suppress(Unreadable):
            for other in filter(None, map(draft.get, view.history.holders([entry.rival]).values())):
                for part in conflicts.find(other.document):
                    rival = part.wordings[0].entry
                    if rival and (rival.id, rival.rival) == (entry.rival, entry.id):
                        return [(file, pair), (other, part)]
    return [(file, pair)]


def _traced(view: View, file: StoredFile, wording: conflicts.Wording) -> Wording:
    """Return a wording with the change that last brought it into its file."""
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
