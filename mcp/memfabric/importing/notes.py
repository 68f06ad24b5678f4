"""Taking in whole markdown files. One that came before is merged three ways, against what it was then."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from memfabric.errors import Conflict, MemFabricError, Unreadable
from memfabric.importing.batch import Batch, Step
from memfabric.importing.origin_records import Record, source_in
from memfabric.importing.pairing import Incoming, Pairing, decoded
from memfabric.importing.purged_lines import MASK, masked_like, without_masks
from memfabric.importing.relinking import Relinker
from memfabric.importing.sources import Note, Notebook, Skip
from memfabric.markdown import edits, identity, merge, names
from memfabric.markdown.document import Document
from memfabric.markdown.passages import excerpt
from memfabric.store.draft import Draft


def steps(batch: Batch, notebook: Notebook) -> Iterator[Step]:
    to, is_owner = batch.to, batch.view.access.is_owner
    keeps_folders = is_owner and (to.is_chosen or notebook.is_backup)  # Only the owner makes folders.
    notes = []
    for note in notebook.notes:
        try:
            decoded(note.read())
            notes.append(Incoming(note, to.name(_place(note, keeps_folders))))
        except Unreadable as error:
            batch.tally.skipped.append(Skip(note.origin, str(error)))
    to.look_again()
    others = Pairing(batch, notebook.source, notes).departed
    others |= {key: to.path(to.name(name)) for key, name in notebook.documents.items()}
    # A source that was imported into a folder goes on there.
    earlier = Counter(each.last.folder for each in notes if each.last and each.path and is_owner)
    folder = next((name for name, count in earlier.items() if name and 2 * count > len(notes)), to.folder)
    if folder != to.folder:
        keeps_folders = True
        for each in notes:
            each.place = names.join(folder, _place(each.note, keeps_folders))
    batch.tally.flattened |= not keeps_folders and any("/" in each.note.nested for each in notes)
    _give_paths(batch, [each for each in notes if not each.is_purged])
    relinker = Relinker(batch, notes, others, keeps_folders=keeps_folders)
    for each in notes:
        origin, text = Record(each.key, each.path, folder, notebook.source), _unpinned(relinker.relinked(each))
        yield Step(each.note.origin, each.note.size, partial(_import, batch, origin, each, text))


def record(batch: Batch, origin: Record, text: str) -> None:
    """For a new file. A chat that comes in a backup is known to a later import of its export too."""
    batch.record(origin)
    if chat := source_in(text):
        batch.record(Record(chat, origin.path, origin.folder))


def _place(note: Note, keeps_folders: bool) -> str:
    """Where it should be within the destination, without its ending."""
    if keeps_folders:
        return "/".join(names.parts((note.nested or note.path).removesuffix(".md"))) or "note"
    archive = names.ARCHIVE if names.is_archived(note.path) else ""
    return archive + (names.stem(names.fold(note.path)) or "note")


def _give_paths(batch: Batch, notes: Sequence[Incoming]) -> None:
    """Links need them all first. A note whose name is free gets it before another is numbered into it."""
    to = batch.to
    for each in notes:
        if each.path:
            to.take(each.path)
    homeless = [each for each in notes if not each.path]
    for each in sorted(homeless, key=lambda each: _is_taken(batch, each)):
        each.path = to.free_path(each.place)
        to.take(each.path)


def _is_taken(batch: Batch, note: Incoming) -> bool:
    with suppress(MemFabricError):
        return bool(batch.to.find(names.fold(f"{note.place}.md")))
    return True


def _import(batch: Batch, origin: Record, note: Incoming, text: str, draft: Draft) -> None:
    if note.is_purged:
        raise Conflict("It was purged from this memory, and stays out.")
    tally, origins, last = batch.tally, batch.view.origins, note.last
    name = batch.view.spaces.shown(names.fold(note.path))
    bases = [_unpinned(origins.base(each)) for each in (last, note.undone) if each]
    for base in bases:
        text = masked_like(base, text)
    if MASK in text:
        tally.skipped.append(
            Skip(
                note.note.origin,
                "Text was purged from it here, so what looks like that text, or changed next to it, stays out.",
            )
        )
    file, theirs = draft.get(note.path), without_masks(text)
    is_here = bool(last and batch.to.covers(last.folder))
    if last and last.stands and is_here:
        _update(batch, draft, note, without_masks(bases[0]), theirs)
        if (text, origin.key, origin.source) == (bases[0], last.key, last.source):
            return
    elif file:
        # It came by a sync, or is this memory's own. Whatever the file has ever had of the note is their base.
        had, document = origins.lines_ever(note.path), Document(theirs)
        new = [entry for entry in document.entries if not set(entry.text.splitlines()) <= had]
        _update(batch, draft, note, edits.remove(document, new), theirs)
    else:
        if names.stem(name) != names.flatten(f"{names.stem(note.place)}.md"):
            tally.notices.append(f"{note.note.origin} is named {name}, as its own name is not available.")
        if Document(note.text()).header.pinned:
            tally.notices.append(f"{name} was pinned in the source, and is not pinned here.")
        batch.put(draft, note.path, theirs, modified=note.note.modified)
        tally.added += len(Document(theirs).entries)
        if not last:
            record(batch, origin, theirs)
            return
    batch.record(origin._replace(base=text, replaces=last.id if last and is_here else None))


def _update(batch: Batch, draft: Draft, note: Incoming, base: str, theirs: str) -> None:
    """Where both sides changed one thing, the memory's wording stands, and the source's is reported."""
    tally, file = batch.tally, draft.get(note.path)
    name, ours = batch.view.spaces.shown(names.fold(note.path)), file.text if file else ""

    def keep(conflict: merge.Conflict) -> merge.Keep:
        # A rename in the memory rewrites links, which is no edit of the owner's.
        old, mine, other = map(identity.statement, (conflict.base, conflict.ours, conflict.theirs))
        if not file or old == mine != other:
            return "theirs"
        if other not in (old, mine):
            said = (f"has “{excerpt(conflict.theirs, 300)}”") if other else ""
            source = said or "lacks that passage"
            tally.notices.append(f"{name} keeps what was edited here. The source now {source}.")
        return "ours"

    text = merge.merge(base, ours, theirs, keep=keep).text
    before, after = ({identity.key(entry) for entry in Document(each).entries} for each in (ours, text))
    if text != ours and (file or after):
        batch.put(draft, note.path, text)
        tally.added += len(after - before)
        tally.updated += [note.path] * bool(file)
    elif not file:
        tally.skipped.append(
            Skip(note.note.origin, "It was deleted or split here after an earlier import, and has nothing new.")
        )
        return
    tally.known += max(0, len(Document(theirs).entries) - len(after - before))


def _unpinned(text: str) -> str:
    return edits.set_header(Document(text), pinned=False)
