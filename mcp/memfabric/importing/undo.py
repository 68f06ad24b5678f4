"""Taking back a whole import, as far as later work allows."""

from contextlib import suppress

from memfabric.errors import Conflict, NotFound, ReadOnly, Unreadable
from memfabric.importing import restore
from memfabric.importing.batch import give_way
from memfabric.importing.duplicates import occurrences
from memfabric.importing.origin_records import source_in
from memfabric.importing.results import ImportUndone
from memfabric.importing.sources import Skip
from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.store.changes import Change, Edit, undo_batch
from memfabric.store.draft import Draft
from memfabric.topics import undo
from memfabric.view.view import View


def undo_import(view: View, batch: str) -> ImportUndone:
    view.require_write_access()
    changes = undo.changes(view, limit=None, before=None, name=None, batch=batch)
    if not changes:
        recent = ", ".join(view.history.latest_imports())
        hint = (f"The latest are {recent}.") if recent else ("It has none at all.")
        raise NotFound(f"History has no import {batch[:40]!r}. {hint}")
    if wider := next((change for change in changes if not view.history.is_all_in_sight(change)), None):
        raise Conflict(
            f"Change {wider.number} cannot be undone from this connection, which sees only a part of the memory. Ask "
            "the owner."
        )
    files: dict[str, bool] = {}
    left: dict[str, str] = {}
    for change in changes:
        with view.change("undo", batch=undo_batch(batch)) as draft:
            _take_back(view, draft, change, files, left)
        give_way()
    if not files and not left:
        raise Conflict(f"Nothing of import {batch} is left to take back.")
    left |= _restored_past_history(view, batch)
    kept_in = tuple(name for name, kept in files.items() if kept)
    return ImportUndone(batch, tuple(files), kept_in, tuple(Skip(*each) for each in left.items()))


def _take_back(view: View, draft: Draft, change: Change, files: dict[str, bool], left: dict[str, str]) -> None:
    """File by file, so that one that was edited does not hold back the others."""
    if view.history.change(change.number).undone_by:
        return
    whole = True
    for edit in view.history.edits(change.number):
        try:
            view.access.require(edit.path)
            kept = undo.take_back_edit(draft, edit)
            if kept is not None:
                files[edit.name] = kept
                _keep_header(draft, edit)
            elif reason := _obstacle(view, draft, edit):
                left[edit.name], whole = reason, False
        except (ReadOnly, Unreadable) as error:
            left[edit.name], whole = str(error), False
    if whole:
        draft.undoes.append(change.number)


def _keep_header(draft: Draft, edit: Edit) -> None:
    """The turns that a later import added still belong to their chat."""
    file = draft.get(edit.path)
    if file and edit.before is None and edit.after and source_in(edit.after) and not source_in(file.text):
        texts = Document(edit.after), file.document
        created, left = (next((entry.start for entry in each.entries), len(each.text)) for each in texts)
        draft.restore(edit.path, edit.after[:created] + file.text[left:])


def _obstacle(view: View, draft: Draft, edit: Edit) -> str:
    """Why an edit stays, unless it is gone already."""
    file = draft.get(edit.path)
    if names.is_rules(edit.path):
        return "" if (file and file.text) == edit.before else ("They were edited since. Edit them again instead.")
    added = occurrences(edit.after or "") - occurrences(edit.before or "")
    if added and not added & occurrences(view.origins.brought(edit.path)):
        return ""
    return (
        ("It was edited since. Edit or delete it yourself.")
        if file
        else ("It was renamed, merged or split since. Undo that first.")
    )


def _restored_past_history(view: View, batch: str) -> dict[str, str]:
    digests = (view.state.get(restore.UNRECORDED, dict) or {}).get(batch, ())
    left: dict[str, str] = {}
    for path in view.files.paths(archive=True) if digests else ():
        with suppress(OSError):
            if restore.digest(view.files.raw(path)[0]) in digests:
                left[path] = "It is not UTF-8, so history could not bring it back. Delete it yourself."
    return left
