"""Taking in whole markdown files.

A note is known by its source and its path there. One that came before is merged three ways, against what it was then.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from memfabric.errors import Conflict, MemFabricError
from memfabric.importing import origins
from memfabric.importing.batch import REFUSALS, Batch, Step
from memfabric.importing.destination import numbered
from memfabric.importing.duplicates import DELETED, Past, fingerprint, fingerprints
from memfabric.importing.origins import ImportRecord
from memfabric.importing.relinking import Relinker
from memfabric.importing.sources import Note, Notebook, Skip
from memfabric.markdown import edits, identity, merge, names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import excerpt
from memfabric.markdown.shown_ids import without_ids
from memfabric.store.draft import Draft
from memfabric.view.view import View


@dataclass(eq=False)
class _Incoming:
    note: Note
    place: str = ""  # Where it goes if it is new and that is free, without the ending.
    path: str = ""  # Where it is in the memory, or will be.
    base: str | None = None  # What it was when it last came.
    namesakes: list[ImportRecord] = field(default_factory=list)  # The records of its path in other sources.


def steps(batch: Batch, notebook: Notebook, source: str, *, keeps_folders: bool = False) -> Iterator[Step]:
    to, is_owner = batch.to, batch.view.access.is_owner
    source = notebook.source or source
    every = [each for each in origins.of_source(batch.view, source) if each.stands and each.paths]
    earlier = {each.key: each for each in every if to.covers(each.folder)}
    if copies := len({each.key for each in every} - earlier.keys()):
        batch.tally.notices.append(
            f"Some of these notes ({copies}) came in before, outside {to.folder}. Undo that import so as not to have "
            "them twice."
        )
    notes, folder = [], to.folder
    for note in notebook.notes:
        # The first release recorded no paths, so its notes are known by their names.
        if last := earlier.pop(note.origin, None) or earlier.pop(names.fold(note.path), None):
            notes.append(_Incoming(note, path=last.paths[-1], base=last.brought))
            if last.folder and is_owner:  # A source that was imported into a folder goes on there.
                folder = last.folder
        else:
            notes.append(_Incoming(note))
    keeps_folders = is_owner and (keeps_folders or to.is_chosen or folder != to.folder)
    for each in notes:
        each.place = names.join(folder, _place(each.note, keeps_folders))
    batch.tally.flattened |= not keeps_folders and any("/" in each.note.nested for each in notes)

    existing = to.look_again()
    # The notes that have left the source stay in the memory, and may still be linked to.
    others = {key: record.paths[-1] for key, record in earlier.items()}
    others |= {key: to.path(to.name(name)) for key, name in notebook.documents.items()}

    def relinker(paths: Mapping[str, str]) -> Relinker:
        return Relinker((each.note for each in notes), others | dict(paths), existing, keeps_folders=keeps_folders)

    for each in notes if existing else ():
        each.namesakes = [] if each.path else _namesakes(batch, each.note, source)
    # A note that is found under another name changes the links to it, so those notes are compared again.
    while existing and not all(each.path for each in notes):
        likely = {each.note.origin: each.path or _likely_path(batch, each) for each in notes}
        _adopt_copies(batch, notes, list(earlier.values()), relinker(likely))
        if all(each.path in ("", likely[each.note.origin]) for each in notes):
            break
    notes = _with_paths(batch, notes)
    final = relinker({each.note.origin: each.path for each in notes})
    for each in notes:
        record = ImportRecord(each.note.origin, each.path, folder, source, brought=_cleaned(final.relinked(each.note)))
        yield Step(each.note.origin, each.note.size, partial(_import, batch, each, record))


def _place(note: Note, keeps_folders: bool) -> str:
    """Return where a note should be within the destination, without its ending."""
    if keeps_folders:
        return "/".join(names.parts(note.nested.removesuffix(".md"))) or "note"
    archive = names.ARCHIVE if names.is_archived(note.path) else ""
    return archive + (names.stem(names.fold(note.path)) or "note")


def _file_named(batch: Batch, note: _Incoming) -> str | None:
    with suppress(MemFabricError):
        return batch.to.find(names.fold(f"{note.place}.md"))
    return None


def _numbered_files(batch: Batch, note: _Incoming) -> Iterator[str]:
    """Yield the file of a note's name, and those that an import numbered because that name was taken."""
    with suppress(MemFabricError):
        for name in numbered(names.fold(f"{note.place}.md")):
            if not (path := batch.to.find(name)):
                return
            yield path


def _namesakes(batch: Batch, note: Note, source: str) -> list[ImportRecord]:
    records = (each for key in (note.origin, names.fold(note.path)) for each in origins.with_key(batch.view, key))
    others = (each for each in records if each.source not in ("", source) and each.paths)
    return [each for each in others if each.stands and batch.to.covers(each.folder)]


def _likely_path(batch: Batch, note: _Incoming) -> str:
    """Return where a note without a record went if it has come before. Links to it were rewritten to that path."""
    if note.namesakes:
        return note.namesakes[-1].path
    return _file_named(batch, note) or f"{note.place}.md"


def _adopt_copies(
    batch: Batch, notes: Sequence[_Incoming], departed: Sequence[ImportRecord], relinker: Relinker
) -> None:
    """Give a note without a record the file that has had exactly its text, so that it does not come twice.

    That file may have come by a sync, from the same source under another name, or from another path in this source.
    """
    moved = {record.brought: record.paths[-1] for record in departed}
    taken = {each.path for each in notes}
    for each in (each for each in notes if not each.path):
        text = _cleaned(relinker.relinked(each.note))
        path = moved.get(text) or next((one.paths[-1] for one in each.namesakes if one.brought == text), None)
        named = (one for one in _numbered_files(batch, each) if one not in taken)
        path = path or next((one for one in named if _has_had(batch.view, one, text)), None)
        if path and path not in taken:
            each.path, each.base = path, text
            taken.add(path)


def _has_had(view: View, path: str, text: str) -> bool:
    with suppress(MemFabricError):
        if (file := view.files.read(path)) and _cleaned(file.text) == text:
            return True
        return view.history.lineage(path, lambda past: any(_cleaned(edit.before or "") == text for _, edit in past))
    return False


def _with_paths(batch: Batch, notes: list[_Incoming]) -> list[_Incoming]:
    """Give every note a path, as links need them all. One whose name is free gets it before another is numbered."""
    for each in notes:
        if each.path:
            batch.to.take(each.path)
    for each in sorted((each for each in notes if not each.path), key=lambda each: bool(_file_named(batch, each))):
        try:
            each.path = batch.to.free_path(each.place)
            batch.to.take(each.path)
        except REFUSALS as error:
            batch.tally.skipped.append(Skip(each.note.origin, str(error)))
            notes.remove(each)
    return notes


def _import(batch: Batch, note: _Incoming, record: ImportRecord, draft: Draft) -> None:
    file, text = draft.get(note.path), record.brought
    # The records are read again under the lock, as a purge may have come between.
    records = [
        each for each in origins.with_key(batch.view, record.key) if each.source == record.source or each.is_purged
    ]
    own = [each for each in records if each.source == record.source]
    past = Past(batch, draft, own if any(each.stands for each in own) else records, [note.path])
    obstacle = past.obstacle(note.path if note.base is not None else _file_named(batch, note) or note.path)
    if note.base is not None and not file and origins.is_deleted(batch.view, note.path):
        obstacle = obstacle or DELETED
    if file and _cleaned(file.text) == text:
        batch.tally.known += len(file.document.entries)
    elif obstacle and not batch.force:
        raise Conflict(obstacle)
    elif file:
        _update(batch, draft, note.path, None if obstacle else note.base, text)
    elif note.base is not None and not obstacle:  # It was split here, so only what the source has added is new.
        _update(batch, draft, note.path, note.base, text)
    else:
        _create(batch, draft, note, text)
    if not past.standing or past.standing[-1].brought != text or (obstacle and batch.force):
        batch.record(record)


def _create(batch: Batch, draft: Draft, note: _Incoming, text: str) -> None:
    batch.put(draft, note.path, text, modified=note.note.modified)
    batch.tally.added += len(Document(text).entries)
    name, notices = batch.shown(note.path), batch.tally.notices
    if note.base is None and names.stem(name) != names.flatten(f"{names.stem(note.place)}.md"):
        notice = f"{note.note.origin} is named {name}, as its own name is not available."
        if note.namesakes and batch.view.access.is_owner:
            option = f"--source {shlex.quote(note.namesakes[-1].source)}"
            notice += f" If it is a new version of the note that came before, undo this import and add {option}."
        notices.append(notice)
    if Document(note.note.read()).header.pinned:
        notices.append(f"{name} was pinned in the source, and is not pinned here.")
    record_chat(batch, note.path, text)


def record_chat(batch: Batch, path: str, text: str) -> None:
    """Let a later import of a chat's own export know a file that came as a note or in a backup."""
    if chat := origins.source_in(text):
        batch.record(ImportRecord(chat, path, brought=" ".join(map(fingerprint, Document(text).entries))))


def _update(batch: Batch, draft: Draft, path: str, base: str | None, theirs: str) -> None:
    """Merge the source's changes into a file. Without a base, what the file lacks is added and nothing is removed."""
    file, document = draft.get(path), Document(theirs)
    ours = file.text if file else ""
    if base is None:
        held = fingerprints(ours)
        base = edits.remove(document, [entry for entry in document.entries if fingerprint(entry) not in held])
    text = merged(batch, path, base, ours, theirs) if file else _only_new(document, base)
    added = (fingerprints(text) - fingerprints(ours)).total()
    if text != ours and (file or added):
        batch.put(draft, path, text)
        batch.tally.added += added
        if file:
            batch.tally.updated.append(path)
    batch.tally.known += max(0, len(document.entries) - added)


def _only_new(document: Document, base: str) -> str:
    old = fingerprints(base)
    return edits.remove(document, [entry for entry in document.entries if fingerprint(entry) in old])


def merged(batch: Batch, path: str, base: str, ours: str, theirs: str) -> str:
    """Merge three ways. Where both changed one thing, the memory's wording stands and the source's is reported."""

    def keep(conflict: merge.Conflict) -> merge.Keep:
        # A rename in the memory rewrites links, which is no edit of the owner's.
        old, mine, other = map(identity.statement, (conflict.base, conflict.ours, conflict.theirs))
        if old == mine != other:
            return "theirs"
        if other not in (old, mine):
            now = f"has “{excerpt(conflict.theirs, 300)}”" if other else "lacks that passage"
            batch.tally.notices.append(f"{batch.shown(path)} keeps what was edited here. The source now {now}.")
        return "ours"

    return merge.merge(base, ours, theirs, keep=keep).text


def _cleaned(text: str) -> str:
    """Take out what an import cannot supply: a pin, and entries' ids."""
    return edits.set_header(Document(without_ids(text)), pinned=False)
