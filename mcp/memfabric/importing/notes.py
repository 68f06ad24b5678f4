"""Taking in whole markdown files: a folder of notes, or a backup."""

import hashlib
import os
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from memfabric.errors import Conflict, Invalid, MemFabricError, Unreadable
from memfabric.importing import apply
from memfabric.importing.batch import Intake, Step, numbered, usable_name
from memfabric.importing.duplicates import versions
from memfabric.importing.note_versions import Edition
from memfabric.markdown import edits, header, links, names
from memfabric.markdown.document import Document
from memfabric.results.rules import default_rules
from memfabric.results.sources import Note, Notebook
from memfabric.store import disk
from memfabric.store.draft import Draft

# In the state: by import, the digests of the files that it restored past history.
UNRECORDED = "imported_without_history"


def steps(intake: Intake, notebook: Notebook) -> Iterator[Step]:
    backed_up = _by_path(intake.workspace.store.folder.root, notebook.notes) if notebook.is_backup else {}
    restoring = notebook.is_backup and _holds_nothing_else(intake, backed_up)
    # The rules go first, so that a restore which is interrupted has them.
    if rules := notebook.rules:
        yield Step(rules.origin, rules.size, partial(_restore_rules, intake, rules, restoring))
    if restoring:
        for path, note in backed_up.items():
            if path != note.path:
                intake.tally.notices.append(f"{note.path} is {path} here: this disk takes it for another file.")
            yield Step(note.origin, note.size, partial(_restore, intake, replace(note, path=path), note.read()))
        return
    places = _places(intake, notebook)
    kept = {name for path, name in places.items() if names.fold(path) == name}
    moved = {names.fold(path): name for path, name in places.items() if names.fold(path) not in kept}
    for note in notebook.notes:
        yield Step(note.origin, note.size, partial(_adopt, intake, note, note.read(), places[note.path], moved))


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


def _holds_nothing_else(intake: Intake, notes: Mapping[str, Note]) -> bool:
    """Whether the memory is empty, or has only what an interrupted restore of this backup left."""
    folder = intake.workspace.store.folder
    try:
        return all(
            path in notes and folder.place(path).read_bytes() == notes[path].read()
            for path in folder.paths(archive=True)
        )
    except OSError:
        return False


def _restore_rules(intake: Intake, rules: Note, restoring: bool, draft: Draft) -> None:
    text, standard = _text(rules.read()), default_rules()
    current = file.text if (file := draft.get(names.RULES)) else standard
    if text in (current, standard):
        return
    if not restoring or current != standard:
        raise Conflict("This memory is in use, and keeps its own rules. Copy over the lines that you want.")
    draft.restore(names.RULES, text)
    intake.tally.notices.append("The rules are those of the backup.")


def _restore(intake: Intake, note: Note, data: bytes, draft: Draft) -> None:
    try:
        text = _text(data)
    except Unreadable:
        _restore_past_history(intake, note, data)
        return
    entries = len(Document(text).entries)
    if not (file := draft.get(note.path)):
        intake.put(draft, note.path, text, modified=note.modified)
        intake.tally.added += entries
    elif file.text == text:
        intake.tally.known += entries
    else:
        raise Conflict("Another file of that name is in the memory. Import again to have both.")


def _restore_past_history(intake: Intake, note: Note, data: bytes) -> None:
    """History holds only text, but a backup comes back whole."""
    store = intake.workspace.store
    place = store.folder.place(note.path)
    if os.path.lexists(place):
        return
    if not intake.dry_run:
        unrecorded = store.state.get(UNRECORDED, dict) or {}
        unrecorded.setdefault(intake.batch, []).append(digest(data))
        store.state.set(**{UNRECORDED: unrecorded})
        place.parent.mkdir(exist_ok=True)
        disk.write(place, data)
        if note.modified:
            os.utime(place, (note.modified, note.modified))
    intake.tally.created.add(note.path)
    intake.tally.notices.append(f"{note.path} comes back as it was, but cannot be read until it is saved as UTF-8.")


def _places(intake: Intake, notebook: Notebook) -> dict[str, str]:
    """The name for each note's path: that of an earlier import, or else a free one. Links need them all first."""
    intake.look_again()
    places = _earlier_places(intake, notebook.notes)
    given = set(places.values())
    own = {names.fold(note.path) for note in notebook.notes}
    for note in notebook.notes:
        if note.path not in places:
            first = _own_name(note.path)
            free = (name for name in numbered(first) if name not in given and (name == first or name not in own))
            places[note.path] = next(name for name in free if not intake.is_taken(name))
            given.add(places[note.path])
    return places


def _earlier_places(intake: Intake, notes: Sequence[Note]) -> dict[str, str]:
    """Of several notes that are like a file, the one most like it has it."""
    owners: dict[str, str] = {}  # Paths by name.
    changed = []
    for note in notes:
        if (name := _own_name(note.path)) not in owners and _likeness(intake, note, name) == 1:
            owners[name] = note.path
        else:
            changed.append(note)
    pairs = [
        (_likeness(intake, note, name), name, note.path)
        for note in changed
        for first in dict.fromkeys((_own_name(note.path), *note.other_names))
        for name in dict.fromkeys((first, *takewhile(intake.is_taken, numbered(first))))
        if name not in owners
    ]
    places = {path: name for name, path in owners.items()}
    for likeness, name, path in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness and name not in owners and path not in places:
            owners[name], places[path] = path, name
    return places


def _likeness(intake: Intake, note: Note, name: str) -> float:
    with suppress(MemFabricError):
        draft = Draft(intake.workspace.store.folder)
        if found := list(versions(intake.workspace, draft, intake.path_for(name))):
            return max(map(_edition(note, _text(note.read())).likeness, found))
    return 0


def _edition(note: Note, text: str) -> Edition:
    return Edition(text, _text((note.read_as_written or note.read)()))


def _adopt(intake: Intake, note: Note, data: bytes, name: str, moved: Mapping[str, str], draft: Draft) -> None:
    document = Document(links.relink(Document(_text(data)), moved))
    path = intake.path_for(name)
    # A file that was renamed, merged or split is gone, but what it held must not come again.
    if found := list(versions(intake.workspace, draft, path)):
        edition = _edition(note, document.text)
        if draft.get(path) or any(map(edition.likeness, found)):
            _renew(intake, draft, edition, name, found)
            return
    if name != names.fold(note.path):
        intake.tally.notices.append(f"{note.origin} is named {name}, as its own name is not available.")
    if document.header.pinned:
        intake.tally.notices.append(f"{name} was pinned in the source, and is not pinned here.")
    intake.put(draft, path, edits.set_header(document, pinned=False), modified=note.modified)
    intake.tally.added += len(document.entries)


def _renew(intake: Intake, draft: Draft, edition: Edition, name: str, found: list[Document]) -> None:
    """Give a file what no version of it has had. What cannot be added is told."""
    note, paths = edition.document, apply.parts(intake, name)
    new = edition.not_in(found, note.entries)
    for part in paths[1:]:
        found += (further := list(versions(intake.workspace, draft, part)))
        new = edition.not_in(further, new)
    blocks = [edits.portable(note, entry) for entry in new]
    file, opening = draft.get(paths[0]), f"# {names.title(name)}\n"
    text = before = file.text if file else opening
    for key, lines in edition.fields_not_in(found).items():
        if any(key in header.fields(version.text) for version in found):
            intake.tally.notices.append(f"{name} keeps its own {key}. The source has “{lines.strip()}”.")
        else:
            text = header.set_field(text, key, lines, Document(text).newline)
    for heading in edition.headings_not_in([*found, *map(Document, blocks)]):
        if note.title and heading == note.title.text and not (document := Document(text)).title:
            end = document.header.end
            text = text[:end] + edits.in_style_of(document, f"# {heading}\n") + text[end:]
        else:
            intake.tally.notices.append(f"{name} has the heading “# {heading}” in the source, and not here.")
    if text != before:
        intake.put(draft, paths[0], text)
    apply.append(intake, draft, paths, blocks, opening)
    intake.tally.known += len(note.entries) - len(new)


def _text(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise Unreadable("It is not UTF-8 text. Save it as UTF-8, and import again.")
