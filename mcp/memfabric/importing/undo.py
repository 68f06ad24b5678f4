"""Taking back a whole import, as far as later work allows."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection

from memfabric.errors import Conflict, NotFound, Unreadable
from memfabric.importing import notes
from memfabric.importing.batch import give_way
from memfabric.importing.duplicates import gists, held
from memfabric.markdown import names
from memfabric.operations import undo
from memfabric.operations.view.view import Workspace
from memfabric.results.changes import Change, Edit
from memfabric.results.sources import Skip
from memfabric.store.draft import Draft
from memfabric.store.history import ledger


@dataclass(frozen=True)
class ImportUndone:
    id: str
    files: tuple[str, ...]  # Those that were deleted, or put back as they were.
    kept_in: tuple[str, ...]  # Those of them that were added to since, and keep those entries.
    left: tuple[Skip, ...]  # What could not be taken back.


def undo_import(workspace: Workspace, batch: str) -> ImportUndone:
    workspace.require_write_access()
    changes = undo.changes(workspace, limit=None, before=None, name=None, batch=batch)
    if not changes:
        recent = ", ".join(workspace.store.history.read(_latest_imports))
        hint = f"The latest are {recent}." if recent else "It has none at all."
        raise NotFound(f"History has no import {batch[:40]!r}. {hint}")
    files: dict[str, bool] = {}
    left: dict[str, str] = {}
    for change in changes:
        with workspace.change("undo") as draft:
            _take_back(workspace, draft, change, files, left)
        give_way()
    if not files and not left:
        raise Conflict(f"Nothing of import {batch} is left to take back.")
    left |= _restored_past_history(workspace, batch)
    kept_in = tuple(name for name, kept in files.items() if kept)
    return ImportUndone(batch, tuple(files), kept_in, tuple(Skip(*each) for each in left.items()))


def _take_back(
    workspace: Workspace, draft: Draft, change: Change, files: dict[str, bool], left: dict[str, str]
) -> None:
    """File by file, so that one that was edited does not hold back the others."""
    if undo.find_change(workspace, change.number).undone_by:
        return
    whole = True
    for edit in workspace.store.history.read(partial(ledger.edits_of, number=change.number)):
        try:
            kept = undo.take_back_edit(draft, edit)
            if kept is not None:
                files[edit.name] = kept
            elif reason := _obstacle(workspace, draft, edit):
                left[edit.name], whole = reason, False
        except Unreadable as error:
            left[edit.name], whole = str(error), False
    if whole:
        draft.undoes.append(change.number)


def _obstacle(workspace: Workspace, draft: Draft, edit: Edit) -> str:
    """Why an edit stays, unless it is gone already."""
    file = draft.get(edit.path)
    if edit.path == names.RULES:
        return "" if file and file.text == edit.before else "They were edited since. Edit them again instead."
    if not (gists(edit.after) - gists(edit.before)) & held(workspace, draft, edit.path):
        return ""
    if file:
        return "It was edited since. Edit or delete it yourself."
    return "It was renamed, merged or split since. Undo that first."


def _restored_past_history(workspace: Workspace, batch: str) -> dict[str, str]:
    folder = workspace.store.folder
    digests = (workspace.store.state.get(notes.UNRECORDED, dict) or {}).get(batch, ())
    left = {}
    for path in folder.paths(archive=True) if digests else ():
        with suppress(OSError):
            if notes.digest(folder.place(path).read_bytes()) in digests:
                left[path] = "It is not UTF-8, so history could not bring it back. Delete it yourself."
    return left


def _latest_imports(db: Connection) -> list[str]:
    query = "SELECT batch FROM changes WHERE batch NOT NULL GROUP BY batch ORDER BY max(number) DESC LIMIT 5"
    return [batch for (batch,) in db.execute(query)]
