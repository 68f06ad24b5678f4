"""Taking back a whole import, or any other batch of changes, as far as later work allows.

Each edit is taken back as in any undo. Here that is done file by file, so that one edited file holds back no other.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from memfabric.errors import Conflict, NotFound, ReadOnly, Unreadable
from memfabric.importing import origins
from memfabric.importing.batch import give_way
from memfabric.importing.origins import fingerprint, fingerprints
from memfabric.importing.sources import Skip
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document
from memfabric.store.changes import TIDY_PREFIX, Change, Edit, undo_batch
from memfabric.store.draft import Draft
from memfabric.topics import undo
from memfabric.topics.phrasing import counted, some
from memfabric.view.view import View


@dataclass(frozen=True)
class ImportUndone:
    id: str
    files: tuple[str, ...]  # These were deleted, or put back as they were. If there is none, nothing was undone.
    kept_in: tuple[str, ...]  # These of them were added to since, and keep those entries.
    left: tuple[Skip, ...]  # This could not be taken back.

    def lines(self) -> list[str]:
        """Say what happened, for a terminal."""
        what = "run" if self.id.startswith(TIDY_PREFIX) else "import"
        extent = f"a part of {what}" if self.left else what
        if self.files:
            lines = [f"Took back {extent} {self.id} in {counted(len(self.files), 'file')}."]
        else:
            lines = [f"Nothing of {what} {self.id} could be taken back."]
        if self.kept_in:
            lines.append(f"Entries added since then stay in {some(self.kept_in, 20)}.")
        return [*lines, *(f"Not taken back: {each.what}. {each.reason}" for each in self.left)]


def undo_import(view: View, batch: str) -> ImportUndone:
    view.require_write_access()
    if batch.startswith(TIDY_PREFIX):  # Its changes rename and merge files, so they cannot go back file by file.
        undone = undo.undo_whole_batch(view, batch)
        return ImportUndone(batch, undone.files, undone.kept_in, ())
    changes = view.history.changes(batch=batch)
    if not changes:
        recent = ", ".join(view.history.latest_imports())
        hint = f"The latest are {recent}." if recent else "It has none at all."
        raise NotFound(f"History has no import {batch[:40]!r}. {hint}")
    if wider := next((change for change in changes if not view.history.is_all_in_sight(change)), None):
        raise Conflict(
            f"Change {wider.number} also touched files that this connection cannot see. The owner can undo it."
        )
    view.refresh(force=True)  # A file may have been deleted by hand just now.
    files: dict[str, bool] = {}  # By name, whether the file keeps later entries.
    left: dict[str, str] = {}  # By name, the reason.
    for change in changes:
        with view.change("undo", batch=undo_batch(batch)) as draft:
            left |= _take_back(view, draft, change, files)
        give_way()
    left |= {name: reason for name, reason in _not_in_history(view, batch).items() if name not in files}
    if not files and not left:
        raise Conflict(f"Nothing of import {batch} is left to take back.")
    kept_in = tuple(name for name, kept in files.items() if kept)
    return ImportUndone(batch, tuple(files), kept_in, tuple(Skip(*each) for each in left.items()))


def has_anything_to_undo(view: View, batch: str) -> bool:
    """Tell whether a file still has something that an import wrote and that history could take back."""
    return any(
        (touch.kind == "deleted" or view.files.exists(touch.path)) and _stands(view, each, touch.path)
        for each in view.history.changes(batch=batch)
        if not each.undone_by
        for touch in each.files
    )


def _stands(view: View, change: Change, path: str) -> bool:
    return origins.read(view, partial(origins.stands, change=change.number, path=path))


def _take_back(view: View, draft: Draft, change: Change, files: dict[str, bool]) -> dict[str, str]:
    """Undo one change, and add the files that go back to `files`. Return, by name, why each of the others stays."""
    if not change.files or view.history.change(change.number).undone_by:
        return {}
    obstacles = {}
    for edit in view.history.edits(change.number):
        try:
            view.access.require(edit.path)
            if edit.before == edit.after or _is_taken_back(view, draft, change, edit):
                continue
            if (kept := _take_back_edit(draft, edit)) is not None:
                files[edit.name] = kept
            elif reason := _obstacle(view, draft, edit):
                obstacles[edit.name] = reason
        except (ReadOnly, Unreadable) as error:
            obstacles[edit.name] = str(error)
    for name in undo.revive_replaced(view, draft, change):
        files.setdefault(name, False)
    if not obstacles and not change.purged:
        draft.undoes.append(change.number)
    return obstacles


def _is_taken_back(view: View, draft: Draft, change: Change, edit: Edit) -> bool:
    """Tell whether an earlier, partial undo of this import has already removed what an edit added."""
    if _stands(view, change, edit.path):
        return False
    file = draft.get(edit.path)
    return not _added(edit) & fingerprints(file.text if file else "")


def _added(edit: Edit) -> Counter[str]:
    return fingerprints(edit.after or "") - fingerprints(edit.before or "")


def _take_back_edit(draft: Draft, edit: Edit) -> bool | None:
    """Put one file back. Return whether it keeps later changes, or None if those are in the way."""
    if not (file := draft.get(edit.path)) or not edit.after or file.text == edit.after:
        return undo.take_back_edit(draft, edit)
    added = _added(edit)
    # A chat keeps its header for the turns that a later import has added.
    if edit.before is None and origins.source_in(edit.after) and added and fingerprints(file.text) - added:
        edit = replace(edit, before=edit.after[: Document(edit.after).entries[0].start].rstrip() + "\n")
    # That a turn has been digested is no edit of it.
    digested = [entry for entry in file.document.entries if entry.digested and fingerprint(entry) in added]
    draft.restore(edit.path, edits.set_marks(file.document, digested, stamp=False, digested=False))
    if (kept := undo.take_back_edit(draft, edit)) is None:
        draft.restore(edit.path, file.text)
    return kept


def _obstacle(view: View, draft: Draft, edit: Edit) -> str:
    """Return why an edit stays, or "" if its file has been deleted anyway."""
    if names.is_rules(edit.path):
        return "They were edited since. Edit them again instead."
    if draft.get(edit.path):
        return "It was edited since. Edit or delete it yourself."
    return "" if origins.is_deleted(view, edit.path) else "It was renamed, merged or split since. Undo that first."


def _not_in_history(view: View, batch: str) -> dict[str, str]:
    """Return, by name, the files of an import for which history has no text, and what to say of each."""
    left = {}
    for record in origins.of_import(view, batch):
        if record.source == origins.ATTACHMENT and view.files.exists(record.key):
            left[record.key] = "It is not text, so history could not bring it back. Delete it yourself."
        elif record.is_purged and record.stands and record.paths and view.files.exists(record.paths[-1]):
            left[names.label(record.paths[-1])] = "A purge has erased its history since. Edit or delete it yourself."
    return left
