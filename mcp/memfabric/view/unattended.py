"""The limits of a run that nobody watches. What its model reads may have been planted, so no word may be lost by it.

The check looks at the texts before and after a change, and so holds whichever tool or operation made it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from memfabric.markdown import identity, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.passages import excerpt
from memfabric.markdown.shown_ids import without_ids
from memfabric.store.changes import RECORDS_ONLY, TIDY_PREFIX, Edit
from memfabric.store.draft import Draft
from memfabric.text import without_stop

_ACTIONS = ("remember", "reorganize", "review", "digest", RECORDS_ONLY)

_Placed = tuple[str, Entry]  # An entry, after its file's path.


@dataclass
class Unattended:
    run: str
    most_batches: int  # Reviews and digests count together.
    _done: set[str] = field(default_factory=set)

    def may_go_on(self, done: str | None) -> bool:
        """Count a batch that is done, and tell whether the run may have another."""
        self._done.update(filter(None, [done]))
        return len(self._done) < self.most_batches


def batch_of(run: str) -> str:
    """Return the batch under which history records every change of a run."""
    return TIDY_PREFIX + run


def faults(action: str, draft: Draft, folder: str) -> Iterator[str]:
    """Yield what a change does that an unattended run in a folder may not, each as words that follow "may not"."""
    edits = draft.edits()
    if draft.undoes or any(names.is_rules(edit.path) for edit in edits):
        yield f"undo change {draft.undoes[0]}" if draft.undoes else "edit the rules"
        return
    yield from (
        f"change {edit.name}, which is in another folder" for edit in edits if names.folder_of(edit.path) != folder
    )
    before = [(edit.path, entry) for edit in edits for entry in Document(edit.before or "").entries]
    after = [(edit.path, entry) for edit in edits for entry in Document(edit.after or "").entries]
    yield from _changes_to_pins(edits)
    yield from _changes_to_always(before, after)
    deleted = [edit for edit in edits if edit.after is None and edit.path not in draft.successors]
    yield from (f"delete {edit.name}" for edit in deleted)
    lost = list(_lost_words([each for each in before if all(each[0] != edit.path for edit in deleted)], after))
    yield from lost
    if edits and action not in _ACTIONS and not (deleted or lost):
        yield f"rewrite {edits[0].name}"


def _changes_to_pins(edits: Sequence[Edit]) -> Iterator[str]:
    for edit in edits:
        before, after = Document(edit.before or ""), Document(edit.after or "")
        # A pinned entry may be named as a successor, which only writes its id.
        if (before.header.pinned or after.header.pinned) and without_ids(before.text) != without_ids(after.text):
            was_retired = {each.id for each in before.entries if each.superseded}
            retired = [each for each in after.entries if each.superseded and each.id not in was_retired]
            yield from (f"retire {_named(edit.path, each)}, which is pinned" for each in retired)
            if not retired:
                yield f"change the pinned file {edit.name}" if before.header.pinned else f"pin {edit.name}"


def _changes_to_always(before: Sequence[_Placed], after: Sequence[_Placed]) -> Iterator[str]:
    """Yield the forbidden changes to `always` entries, which may only move between topics."""

    def states(entries: Sequence[_Placed]) -> dict[object, _Placed]:
        return {
            (entry.date, entry.content, str(entry.mark_fields()), names.is_archived(path)): (path, entry)
            for path, entry in entries
            if entry.kind == "always"
        }

    was, now = states(before), states(after)
    yield from (f"retire or change {_named(*was[key])}, which is marked always" for key in was if key not in now)
    yield from (f"mark {_named(*now[key])} as always" for key in now if key not in was)


def _lost_words(before: Sequence[_Placed], after: Sequence[_Placed]) -> Iterator[str]:
    left = {line for _, entry in after for line in _lines(entry)}
    yield from (f"forget or reword {_named(path, entry)}" for path, entry in before if not _lines(entry) <= left)
    older = {entry.id: entry for _, entry in before}
    for path, entry in after:
        if (was := older.get(entry.id)) and not _lines(entry) <= _lines(was):
            yield f"reword {_named(path, was)}"
        source = older.get(entry.source or "") if not was and not entry.superseded else None
        if source and without_stop(" ".join(entry.text.split())) not in " ".join(source.content.split()):
            yield f"keep {_named(path, entry)}, as that is no exact excerpt of the entry that it retires"


def _lines(entry: Entry) -> set[tuple[date | None, str]]:
    """Return an entry's lines as they stay when it is moved, or when a file that it links to is renamed."""
    return {(entry.date, words) for words in map(identity.statement, entry.text.splitlines()) if words}


def _named(path: str, entry: Entry) -> str:
    return f"“{excerpt(entry.content, 100)}” in {names.label(path)}"
