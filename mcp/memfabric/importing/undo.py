"""Taking back a whole import, or any other batch of changes, as far as later work allows."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from memfabric.errors import Conflict, NotFound, ReadOnly, Unreadable
from memfabric.importing import origins
from memfabric.importing.batch import give_way
from memfabric.importing.duplicates import fingerprint, fingerprints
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
        if not self.files:
            lines = [f"Nothing of import {self.id} could be taken back."]
        else:
            extent = "a part of import" if self.left else "run" if self.id.startswith(TIDY_PREFIX) else "import"
            lines = [f"Took back {extent} {self.id} in {counted(len(self.files), 'file')}."]
        if self.kept_in:
            lines.append(f"Entries added since then stay in {some(self.kept_in, 20)}.")
        return [*lines, *(f"Not taken back: {each.what}. {each.reason}" for each in self.left)]


@dataclass
class _Outcome:
    files: dict[str, bool] = field(default_factory=dict)  # By name, whether the file keeps later entries.
    left: dict[str, str] = field(default_factory=dict)  # By name, the reason.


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
    outcome = _Outcome()
    for change in changes:
        with view.change("undo", batch=undo_batch(batch)) as draft:
            _take_back(view, draft, change, outcome)
        give_way()
    _name_what_history_lacks(view, batch, outcome)
    if not outcome.files and not outcome.left:
        raise Conflict(f"Nothing of import {batch} is left to take back.")
    kept_in = tuple(name for name, kept in outcome.files.items() if kept)
    return ImportUndone(batch, tuple(outcome.files), kept_in, tuple(Skip(*each) for each in outcome.left.items()))


def has_anything_to_undo(view: View, batch: str) -> bool:
    """Tell whether a file still has something that an import wrote and that history could take back."""
    return any(
        (touch.kind == "deleted" or view.files.exists(touch.path))
        and origins.read(view, partial(origins.stands, change=each.number, path=touch.path))
        for each in view.history.changes(batch=batch)
        if not each.undone_by
        for touch in each.files
    )


def _take_back(view: View, draft: Draft, change: Change, outcome: _Outcome) -> None:
    """Undo one change file by file, so that a file that was edited does not hold back the others."""
    if not change.files or view.history.change(change.number).undone_by:
        return
    obstacles = {}
    for edit in view.history.edits(change.number):
        try:
            view.access.require(edit.path)
            if edit.before == edit.after or _is_taken_back(view, draft, change, edit):
                continue
            if (kept := _take_back_edit(draft, edit)) is not None:
                outcome.files[edit.name] = kept
            elif reason := _obstacle(view, draft, edit):
                obstacles[edit.name] = reason
        except (ReadOnly, Unreadable) as error:
            obstacles[edit.name] = str(error)
    outcome.left |= obstacles
    if not obstacles and not change.purged:
        draft.undoes.append(change.number)


def _is_taken_back(view: View, draft: Draft, change: Change, edit: Edit) -> bool:
    """Tell whether an earlier, partial undo of this import has already removed what an edit added."""
    if origins.read(view, partial(origins.stands, change=change.number, path=edit.path)):
        return False
    file = draft.get(edit.path)
    return not _added(edit) & fingerprints(file.text if file else "")


def _added(edit: Edit) -> Counter[str]:
    return fingerprints(edit.after or "") - fingerprints(edit.before or "")


def _take_back_edit(draft: Draft, edit: Edit) -> bool | None:
    """Put one file back. Return whether it keeps later changes, or None if those are in the way."""
    if not (file := draft.get(edit.path)):
        return undo.take_back_edit(draft, edit)
    # That a turn has been digested is no edit of it.
    added = _added(edit)
    digested = [entry for entry in file.document.entries if entry.digested and fingerprint(entry) in added]
    if digested and file.text != edit.after:
        draft.restore(edit.path, edits.set_marks(file.document, digested, stamp=False, digested=False))
    kept = undo.take_back_edit(draft, edit)
    if kept is None:
        draft.restore(edit.path, file.text)
    else:
        _keep_header(draft, edit)
    return kept


def _keep_header(draft: Draft, edit: Edit) -> None:
    """Keep a chat's header if the turns that a later import added stay, as they still belong to that chat."""
    file = draft.get(edit.path)
    if file and edit.before is None and origins.source_in(edit.after or "") and not origins.source_in(file.text):
        texts = Document(edit.after or ""), file.document
        created, left = (next((entry.start for entry in each.entries), len(each.text)) for each in texts)
        draft.restore(edit.path, texts[0].text[:created] + file.text[left:])


def _obstacle(view: View, draft: Draft, edit: Edit) -> str:
    """Return why an edit stays, or "" if its file has been deleted anyway."""
    if names.is_rules(edit.path):
        return "They were edited since. Edit them again instead."
    if draft.get(edit.path):
        return "It was edited since. Edit or delete it yourself."
    return "" if origins.is_deleted(view, edit.path) else "It was renamed, merged or split since. Undo that first."


def _name_what_history_lacks(view: View, batch: str, outcome: _Outcome) -> None:
    for record in origins.of_import(view, batch):
        if record.is_purged and record.stands and record.paths and view.files.exists(record.paths[-1]):
            name = names.label(record.paths[-1])
            if name not in outcome.files:
                outcome.left[name] = "A purge has erased its history since. Edit or delete it yourself."
    query = "SELECT path FROM raw_imports WHERE batch = ?"
    for (path,) in origins.read(view, lambda db: db.execute(query, (batch,)).fetchall()):
        if view.files.exists(path):
            outcome.left[path] = "It is not text, so history could not bring it back. Delete it yourself."
