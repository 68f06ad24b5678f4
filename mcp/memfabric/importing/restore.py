"""Bringing a backup back: byte for byte into an empty memory, and otherwise only what the memory lacks.

The memory and the backup each know what was forgotten or purged up to their time, and the newer record wins.
"""

import shutil
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from memfabric.errors import Conflict
from memfabric.importing import notes, origins
from memfabric.importing.batch import DELETED, Batch, Step
from memfabric.importing.destination import numbered
from memfabric.importing.origins import ImportRecord, fingerprint, fingerprints
from memfabric.importing.removals import Removals
from memfabric.importing.sources import Attachment, Backup, Note, Notebook, Skip
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.passages import excerpt
from memfabric.store import disk
from memfabric.store.changes import Edit
from memfabric.store.draft import Draft
from memfabric.store.rules import default_rules
from memfabric.topics.phrasing import counted

_SOURCE = "MemFabric backup"  # All backups are one source, in which a file is known by its path.
_OLDER_THAN_A_PURGE = "Text was purged from it here after this backup was made. --force takes it, purged text included."


def add_backup(batch: Batch, backup: Backup, source: str) -> None:
    removals = Removals(batch, backup)
    if not batch.view.access.is_owner or batch.to.is_chosen:
        _add_as_notes(batch, backup, source, removals)
        return
    by_path = _by_path(batch.view.files.root, backup.notes)
    is_empty = _holds_nothing_else(batch, by_path)
    # The rules go first, so that a restore which is interrupted has them.
    for rules in backup.rules:
        batch.add(Step(rules.origin, rules.size, partial(_restore_rules, batch, rules, is_empty)))
    for step in removals.steps():
        batch.add(step)
    for path, note in by_path.items():
        if path != note.path:
            batch.tally.notices.append(f"{note.path} is {path} here: this disk takes it for another file.")
        batch.add(Step(note.origin, note.size, partial(_restore, batch, removals, note, path, note.read(), is_empty)))
    batch.flush()
    removals.store()
    for directory in backup.directories:
        with batch.skipping(directory):
            _restore_directory(batch, directory)
    for attachment in backup.attachments:
        with batch.skipping(attachment.path), batch.view.store.lock.held():
            _restore_attachment(batch, attachment)


def _add_as_notes(batch: Batch, backup: Backup, source: str, removals: Removals) -> None:
    """Take in a copy of a backup's notes, for a folder or for a connection that is not the owner's."""

    def without_removed(note: Note) -> str:
        document = Document(note.read())
        return edits.remove(document, removals.removed_here(note.path, document))

    copies = []
    for note in backup.notes:
        if removals.is_older_than_a_purge([note.path]) and not batch.force:
            batch.tally.skipped.append(Skip(note.origin, _OLDER_THAN_A_PURGE))
        else:
            copies.append(replace(note, origin=note.path, read=partial(without_removed, note)))
    reason = "Only the owner's restore, with no folder chosen, brings back rules and attachments."
    rules = [each.origin for each in backup.rules if each.read() != _standard_rules(each.path)]
    batch.tally.skipped += [Skip(each, reason) for each in (*rules, *(each.path for each in backup.attachments))]
    notes.add_notebook(batch, Notebook(copies), source, keeps_folders=True)


def _by_path(root: Path, notes: Sequence[Note]) -> dict[str, Note]:
    """Give each note its own path, unless this disk takes that for another's, as macOS does `Plan.md` and `plan.md`."""
    if len({_loosely(note.path) for note in notes}) == len(notes) or not _ignores_case(root):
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


def _ignores_case(root: Path) -> bool:
    with tempfile.NamedTemporaryFile(prefix=".case-", dir=root) as probe:
        return (root / Path(probe.name).name.upper()).exists()


def _holds_nothing_else(batch: Batch, notes: Mapping[str, Note]) -> bool:
    """Tell whether the memory is empty, or has only what an interrupted restore of this backup left."""
    files = batch.view.files.read_each(archive=True)
    return all(file.path in notes and file.text == notes[file.path].read() for file in files)


def _standard_rules(path: str) -> str:
    return default_rules("" if path == names.RULES else path)


def _restore_rules(batch: Batch, rules: Note, is_empty: bool, draft: Draft) -> None:
    text, standard, file = rules.read(), _standard_rules(rules.path), draft.get(rules.path)
    if (file.text if file else standard) == text and (file or not is_empty):
        return
    if is_empty and (not file or file.text == standard):
        batch.view.access.require(rules.path)
        draft.restore(rules.path, text)
        if rules.has_bom:
            draft.with_bom.add(rules.path)
        if rules.path == names.RULES:
            batch.tally.notices.append("The rules are those of the backup.")
    elif text != standard:
        raise Conflict("This memory is in use, and keeps its own rules. Copy over the lines that you want.")


def _restore(batch: Batch, removals: Removals, note: Note, path: str, text: str, is_empty: bool, draft: Draft) -> None:
    paths = [path] if is_empty else _paths_here(batch, draft, path)
    file, document = draft.get(paths[-1]), Document(text)
    if file and file.text == text:
        batch.tally.known += len(document.entries)
        return
    if not batch.force and removals.is_older_than_a_purge(paths):
        raise Conflict(_OLDER_THAN_A_PURGE)
    if not batch.force and not file and origins.is_deleted(batch.view, paths[-1]):
        raise Conflict(DELETED)
    # Undoing a restore forgets its entries, and so does deleting a file, but then they are wanted back.
    records = [each for each in origins.with_key(batch.view, note.path) if each.source == _SOURCE]
    was_undone = bool(records) and not records[-1].stands
    is_wanted_back = was_undone or (batch.force and not (file and file.document.entries))
    removed = removals.removed_here(note.path, document, only_purged=is_wanted_back)
    if removed:
        what = f"{counted(len(removed), 'entry')} of {note.origin}"
        batch.tally.skipped.append(Skip(what, "That was forgotten or purged here after this backup was made."))
    rest = [entry for entry in document.entries if entry not in removed]
    known = _known(batch, paths, document, rest, file.text if file else "", trusts_history=not is_wanted_back)
    known -= removals.brought_back(note.path, document, file.document if file else Document(""))
    new = [entry for entry in rest if entry not in known]
    batch.tally.known += len(known)
    if not new and (file or document.entries):
        return
    if file:
        base, theirs = edits.remove(document, [*removed, *new]), edits.remove(document, removed)
        batch.put(draft, file.path, notes.merged(batch, file.path, base, file.text, theirs) or "")
    else:
        lacking = edits.remove(document, [*removed, *known])
        if not is_empty and document.header.pinned:
            lacking = edits.set_header(Document(lacking), pinned=False)
            batch.tally.notices.append(f"{batch.shown(path)} was pinned in the backup, and is not pinned here.")
        batch.put(draft, paths[-1], lacking, modified=note.modified)
        if note.has_bom:
            draft.with_bom.add(paths[-1])
        notes.record_chat(batch, paths[-1], text)
    batch.tally.added += len(new)
    batch.record(ImportRecord(note.path, paths[-1], source=_SOURCE, part=removals.snapshot))


def _paths_here(batch: Batch, draft: Draft, path: str) -> list[str]:
    """Return a file's path in the backup, and those that it has had here since. The last is where it belongs."""
    if draft.get(path):
        return [path]
    if later := batch.view.history.later_paths(path, 0):
        return [path, *later]
    return [path, batch.to.find(names.fold(path)) or path]


def _known(
    batch: Batch, paths: list[str], document: Document, entries: list[Entry], ours: str, *, trusts_history: bool
) -> set[Entry]:
    """Return the entries that the memory holds, or has had and since corrected or moved. Its own wording stands."""
    held = fingerprints(ours)
    holders = batch.view.history.holders(entry.id for entry in entries if entry.has_id)
    holders = {id: path for id, path in holders.items() if path not in batch.tally.created}
    known = {entry for entry in entries if fingerprint(entry) in held}
    unknown = {entry: _as_lines(document.text[entry.start : entry.end]) for entry in entries if entry not in known}

    def look(past: Iterator[tuple[int, Edit]]) -> None:
        for version in (_as_lines(text) for _, edit in past for text in (edit.before, edit.after) if text):
            for entry in [entry for entry, lines in unknown.items() if lines in version]:
                known.add(entry)
                del unknown[entry]
            if not unknown:
                return

    for path in dict.fromkeys([*paths, *holders.values()]) if trusts_history and unknown else ():
        batch.view.history.lineage(path, look)
    for entry in entries:
        if entry not in known and entry.has_id and entry.id in holders:
            known.add(entry)
            name = batch.shown(holders[entry.id])
            batch.tally.notices.append(f"{name} keeps its own wording. The backup has “{excerpt(entry.text, 300)}”.")
    return known


def _as_lines(text: str) -> str:
    """Put a line break around a text, so that it is found in another only as whole lines."""
    return f"\n{edits.plain_newlines(text).strip()}\n"


# What history does not hold


def _restore_directory(batch: Batch, directory: str) -> None:
    view = batch.view
    if view.folders.directory(names.fold_folder(directory)) is None:
        _require_room(batch, f"{directory}any.md")
        if not batch.dry_run:
            view.store.make_directory(view.files.root / directory)


def _require_room(batch: Batch, path: str) -> None:
    batch.view.access.require(path)
    batch.view.files.read(path)  # Reading refuses a path through a symbolic link.
    batch.require_writable(path)


def _restore_attachment(batch: Batch, attachment: Attachment) -> None:
    view, path = batch.view, attachment.path
    place = view.files.root / path
    if view.files.exists(path):
        if not _is_same(place, attachment):
            raise Conflict("Another file of that name is in the memory, and stays.")
        return
    _require_room(batch, path)
    if not batch.dry_run:
        view.store.make_directory(place.parent)
        with attachment.open() as given:
            staged = disk.stage(place, partial(shutil.copyfileobj, given))
        try:
            record = ImportRecord(path, "", source=origins.ATTACHMENT)
            origins.write(view, partial(origins.add, change=None, records=[record], batch=batch.id))
            disk.create(staged, place)
        finally:
            staged.unlink(missing_ok=True)
        view.files.set_modified({path: attachment.modified} if attachment.modified else {})
    batch.tally.attachments += 1
    if path.lower().endswith(".md"):
        batch.tally.notices.append(f"{path} comes back as it was, but cannot be read until it is saved as UTF-8.")


def _is_same(place: Path, attachment: Attachment) -> bool:
    if not place.is_file() or place.stat().st_size != attachment.size:
        return False
    with place.open("rb") as own, attachment.open() as given:
        return all(own.read(len(chunk)) == chunk for chunk in iter(partial(given.read, 1 << 20), b""))
