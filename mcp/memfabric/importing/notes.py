"""Taking in whole markdown files: a folder of notes, or a backup."""

import hashlib
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from memfabric.errors import Conflict, Invalid, MemFabricError, Message, Unreadable
from memfabric.importing import apply
from memfabric.importing.batch import Batch, Step, numbered, usable_name
from memfabric.importing.duplicates import versions
from memfabric.importing.note_versions import SourceNote
from memfabric.markdown import edits, header, links, names
from memfabric.markdown.document import Document
from memfabric.results.rules import default_rules
from memfabric.results.sources import Note, Notebook
from memfabric.store.draft import Draft

# In the state: by import, the digests of the files that it restored past history.
UNRECORDED = "imported_without_history"


def steps(batch: Batch, notebook: Notebook) -> Iterator[Step]:
    backed_up = _by_path(batch.view.files.root, notebook.notes) if notebook.is_backup else {}
    restoring = notebook.is_backup and _holds_nothing_else(batch, backed_up)
    # The rules go first, so that a restore which is interrupted has them.
    if rules := notebook.rules:
        yield Step(rules.origin, rules.size, partial(_restore_rules, batch, rules, restoring))
    if restoring:
        for path, note in backed_up.items():
            if path != note.path:
                batch.tally.notices.append(Message("importing.renamed_for_disk", path=note.path, new_path=path))
            yield Step(note.origin, note.size, partial(_restore, batch, replace(note, path=path), note.read()))
        return
    places = _places(batch, notebook)
    kept = {name for path, name in places.items() if names.fold(path) == name}
    moved = {names.fold(path): name for path, name in places.items() if names.fold(path) not in kept}
    for note in notebook.notes:
        yield Step(note.origin, note.size, partial(_import_note, batch, note, note.read(), places[note.path], moved))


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
            taken.add(name := next(each for each in numbered(_own_name(path)) if each not in taken))
            path = names.new_path(name)
        placed[_loosely(path)] = path, note
    return dict(placed.values())


def _loosely(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _is_loose(root: Path) -> bool:
    """Whether the disk ignores case."""
    with tempfile.NamedTemporaryFile(prefix=".case-", dir=root) as probe:
        return (root / Path(probe.name).name.upper()).exists()


def _own_name(path: str) -> str:
    """The name that a path stands for, or the nearest one that a new file may have."""
    name = names.fold(path)
    try:
        names.new_path(name)
    except Invalid:
        folder = names.ARCHIVE if names.is_archived(path) else ""
        return folder + usable_name(name.removeprefix(folder), "note")
    return name


def _holds_nothing_else(batch: Batch, notes: Mapping[str, Note]) -> bool:
    """Whether the memory is empty, or has only what an interrupted restore of this backup left."""
    files = batch.view.files
    try:
        return all(path in notes and files.raw(path)[0] == notes[path].read() for path in files.paths(archive=True))
    except OSError:
        return False


def _restore_rules(batch: Batch, rules: Note, restoring: bool, draft: Draft) -> None:
    text, standard = _text(rules.read()), default_rules()
    current = file.text if (file := draft.get(names.RULES)) else standard
    if text in (current, standard):
        return
    if not restoring or current != standard:
        raise Conflict(Message("importing.keeps_rules"))
    draft.restore(names.RULES, text)
    batch.tally.notices.append(Message("importing.rules_restored"))


def _restore(batch: Batch, note: Note, data: bytes, draft: Draft) -> None:
    try:
        text = _text(data)
    except Unreadable:
        _restore_past_history(batch, note, data)
        return
    entries = len(Document(text).entries)
    if not (file := draft.get(note.path)):
        batch.put(draft, note.path, text, modified=note.modified)
        batch.tally.added += entries
    elif file.text == text:
        batch.tally.known += entries
    else:
        raise Conflict(Message("importing.name_taken"))


def _restore_past_history(batch: Batch, note: Note, data: bytes) -> None:
    """History holds only text, but a backup comes back whole."""
    view = batch.view
    if view.files.exists(note.path):
        return
    if not batch.dry_run:
        unrecorded = view.state.get(UNRECORDED, dict) or {}
        unrecorded.setdefault(batch.id, []).append(digest(data))
        view.state.set(**{UNRECORDED: unrecorded})
        view.files.put_raw(note.path, data)
        view.files.set_modified({note.path: note.modified} if note.modified else {})
    batch.tally.created.add(note.path)
    batch.tally.notices.append(Message("importing.restored_unreadable", path=note.path))


def _places(batch: Batch, notebook: Notebook) -> dict[str, str]:
    """The name for each note's path: that of an earlier import, or else a free one. Links need them all first."""
    batch.look_again()
    places = _earlier_places(batch, notebook.notes)
    given = set(places.values())
    own = {names.fold(note.path) for note in notebook.notes}
    for note in notebook.notes:
        if note.path not in places:
            first = _own_name(note.path)
            free = (name for name in numbered(first) if name not in given and (name == first or name not in own))
            places[note.path] = next(name for name in free if not batch.is_taken(name))
            given.add(places[note.path])
    return places


def _earlier_places(batch: Batch, notes: Sequence[Note]) -> dict[str, str]:
    """Of several notes that are like a file, the one most like it has it."""
    owners: dict[str, str] = {}  # Paths by name.
    changed = []
    for note in notes:
        if (name := _own_name(note.path)) not in owners and _similarity(batch, note, name) == 1:
            owners[name] = note.path
        else:
            changed.append(note)
    pairs = [
        (_similarity(batch, note, name), name, note.path)
        for note in changed
        for first in dict.fromkeys((_own_name(note.path), *note.other_names))
        for name in dict.fromkeys((first, *takewhile(batch.is_taken, numbered(first))))
        if name not in owners
    ]
    places = {path: name for name, path in owners.items()}
    for similarity, name, path in sorted(pairs, key=lambda pair: -pair[0]):
        if similarity and name not in owners and path not in places:
            owners[name], places[path] = path, name
    return places


def _similarity(batch: Batch, note: Note, name: str) -> float:
    with suppress(MemFabricError):
        draft = Draft(batch.view.files)
        if found := list(versions(batch.view, draft, batch.path_for(name))):
            return max(map(_source_note(note, _text(note.read())).similarity, found))
    return 0


def _source_note(note: Note, text: str) -> SourceNote:
    return SourceNote(text, _text((note.read_as_written or note.read)()))


def _import_note(batch: Batch, note: Note, data: bytes, name: str, moved: Mapping[str, str], draft: Draft) -> None:
    document = Document(links.relink(Document(_text(data)), moved))
    path = batch.path_for(name)
    # A file that was renamed, merged or split is gone, but what it held must not come again.
    if found := list(versions(batch.view, draft, path)):
        source = _source_note(note, document.text)
        if draft.get(path) or any(map(source.similarity, found)):
            _renew(batch, draft, source, name, found)
            return
    if name != names.fold(note.path):
        batch.tally.notices.append(Message("importing.renamed", origin=note.origin, name=name))
    if document.header.pinned:
        batch.tally.notices.append(Message("importing.unpinned", name=name))
    batch.put(draft, path, edits.set_header(document, pinned=False), modified=note.modified)
    batch.tally.added += len(document.entries)


def _renew(batch: Batch, draft: Draft, source: SourceNote, name: str, found: list[Document]) -> None:
    """Give a file what no version of it has had. What cannot be added is told."""
    note, paths = source.document, apply.parts(batch, name)
    new = source.not_in(found, note.entries)
    for part in paths[1:]:
        found += (further := list(versions(batch.view, draft, part)))
        new = source.not_in(further, new)
    blocks = [edits.portable(note, entry) for entry in new]
    file, opening = draft.get(paths[0]), f"# {names.title(name)}\n"
    text = before = file.text if file else opening
    for key, lines in source.fields_not_in(found).items():
        if any(key in header.fields(version.text) for version in found):
            batch.tally.notices.append(Message("importing.keeps_field", name=name, key=key, lines=lines.strip()))
        else:
            text = header.set_field(text, key, lines, Document(text).newline)
    for heading in source.headings_not_in([*found, *map(Document, blocks)]):
        if note.title and heading == note.title.text and not (document := Document(text)).title:
            end = document.header.end
            text = text[:end] + edits.in_style_of(document, f"# {heading}\n") + text[end:]
        else:
            batch.tally.notices.append(Message("importing.heading_left_out", name=name, heading=heading))
    if text != before:
        batch.put(draft, paths[0], text)
    apply.append(batch, draft, paths, blocks, opening)
    batch.tally.known += len(note.entries) - len(new)


def _text(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise Unreadable(Message("importing.not_utf8"))
