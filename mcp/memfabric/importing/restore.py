"""Bringing a backup back into an empty memory, byte for byte."""

import hashlib
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from memfabric.errors import Conflict, Unreadable
from memfabric.importing import notes
from memfabric.importing.batch import Batch, Step
from memfabric.importing.destination import numbered
from memfabric.importing.origin_records import Record
from memfabric.importing.pairing import decoded
from memfabric.importing.sources import Note, Notebook
from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.store.draft import Draft
from memfabric.store.rules import default_rules

# In the state: by import, the digests of the files that it restored past history.
UNRECORDED = "imported_without_history"


def steps(batch: Batch, backup: Notebook) -> Iterator[Step]:
    """In a memory that is in use, its files are notes like any others."""
    view = batch.view
    by_path = _by_path(view.files.root, backup.notes)
    restoring = view.access.is_owner and not batch.to.is_chosen and _holds_nothing_else(batch, by_path)
    restoring = restoring and not any(record.purged for record in view.origins.of_notes())
    # The rules go first, so that a restore which is interrupted has them.
    for rules in filter(None, (backup.rules, *backup.folder_rules)):
        yield Step(rules.origin, rules.size, partial(_restore_rules, batch, rules, restoring))
    if not restoring:
        yield from notes.steps(batch, backup)
        return
    for path, note in by_path.items():
        if path != note.path:
            batch.tally.notices.append(f"{note.path} is {path} here: this disk takes it for another file.")
        yield Step(note.origin, note.size, partial(_restore, batch, backup.source, note, path, note.read()))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _by_path(root: Path, notes: Sequence[Note]) -> dict[str, Note]:
    """Each under its own path, unless this disk takes that for another's, as macOS does `Plan.md` and `plan.md`."""
    if len({_loosely(note.path) for note in notes}) == len(notes) or not _is_loose(root):
        return {note.path: note for note in notes}
    taken = {names.fold(note.path) for note in notes}
    placed: dict[str, tuple[str, Note]] = {}
    # The file that is named as the tools name it keeps its name.
    for note in sorted(notes, key=lambda note: note.path != f"{names.fold(note.path)}.md"):
        path = note.path
        if _loosely(path) in placed:
            taken.add(name := next(each for each in numbered(names.fold(path) or "note") if each not in taken))
            path = names.join(path.rpartition("/")[0], f"{names.stem(name)}.md")
        placed[_loosely(path)] = path, note
    return dict(placed.values())


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _is_loose(root: Path) -> bool:
    """Whether the disk ignores case."""
    with tempfile.NamedTemporaryFile(prefix=".case-", dir=root) as probe:
        return (root / Path(probe.name).name.upper()).exists()


def _holds_nothing_else(batch: Batch, notes: Mapping[str, Note]) -> bool:
    """Whether the memory is empty, or has only what an interrupted restore of this backup left."""
    files = batch.view.files
    try:
        return all(path in notes and files.raw(path)[0] == notes[path].read() for path in files.paths(archive=True))
    except OSError:
        return False


def _restore_rules(batch: Batch, rules: Note, restoring: bool, draft: Draft) -> None:
    text, standard = decoded(rules.read()), default_rules("" if rules.path == names.RULES else rules.path)
    file = draft.get(rules.path)
    if (file.text if file else standard) == text and (file or not restoring):
        return
    if restoring and (not file or file.text == standard):
        batch.view.access.require(rules.path)
        draft.restore(rules.path, text)
        if rules.path == names.RULES:
            batch.tally.notices.append("The rules are those of the backup.")
    elif text != standard:
        raise Conflict("This memory is in use, and keeps its own rules. Copy over the lines that you want.")


def _restore(batch: Batch, source: str, note: Note, path: str, data: bytes, draft: Draft) -> None:
    try:
        text = decoded(data)
    except Unreadable:
        _restore_past_history(batch, note, path, data)
        return
    entries = len(Document(text).entries)
    if not (file := draft.get(path)):
        batch.put(draft, path, text, modified=note.modified)
        notes.record(batch, Record(note.path, path, source=source), text)
        batch.tally.added += entries
    elif file.text == text.removeprefix("\ufeff"):
        batch.tally.known += entries
    else:
        raise Conflict("Another file of that name is in the memory. Import again to have both.")


def _restore_past_history(batch: Batch, note: Note, path: str, data: bytes) -> None:
    """History holds only text, but a backup comes back whole."""
    view = batch.view
    if view.files.exists(path) or view.files.read(path):  # Reading refuses a path through a symbolic link.
        return
    if not batch.dry_run:
        unrecorded = view.state.get(UNRECORDED, dict) or {}
        unrecorded.setdefault(batch.id, []).append(digest(data))
        view.state.set(**{UNRECORDED: unrecorded})
        view.files.put_raw(path, data)
        view.files.set_modified({path: note.modified} if note.modified else {})
    batch.tally.created.add(path)
    batch.tally.notices.append(f"{path} comes back as it was, but cannot be read until it is saved as UTF-8.")
