"""Archiving a conversation while it goes on. Hooks call this, so it loads little."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from memfabric.importing import entries, origins
from memfabric.importing.batch import Batch
from memfabric.importing.destination import Destination
from memfabric.importing.duplicates import Block, Past, content_hash, hash_in
from memfabric.importing.sources import Passage
from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.view.view import View

_STATE = "state"  # The `part` of the entries that are no turns. It keeps them out of the record of turns.


@dataclass(frozen=True)
class Archived:
    name: str
    change: int | None  # It is None if every turn was there already.
    added: int
    known: int


def archive_turns(
    view: View,
    name: str,
    turns: Iterable[Passage],
    *,
    description: str = "",
    latest: bool = False,
    notes: Mapping[str, str] | None = None,
) -> Archived:
    """Add the turns that an archive file has not been given yet, as one change.

    Give the conversation from its start or, with `latest`, only its end, which may overlap the file's. `notes` is the
    session's state by label, such as its branch. Each note is added after the turns if it has changed.
    """
    view.require_write_access()
    notes = notes or {}
    name = names.fold(view.files.path_for(name))
    name = name if names.is_archived(name) else names.in_archive(name)
    batch = Batch(view, Destination(view, None), "archive", None)
    blocks = entries.blocks_of(batch, turns)
    with batch.change() as draft:
        paths = entries.parts(batch, name)
        records = [each for each in origins.with_key(view, name) if each.stands and not each.source]
        past = Past(batch, draft, records, paths)
        paths = paths if draft.get(paths[0]) else past.files or paths
        held = [entry for file in filter(None, map(draft.get, paths)) for entry in file.document.entries]
        held_turns = [content_hash(entry) for entry in held if entry.label not in notes]
        recorded = [hash_in(each) for record in records for each in record.brought.split()]
        is_purged = any(each.is_purged for each in records)
        if latest:
            sent = [block.content_hash for block in blocks]
            new = blocks[max(_overlap(before, sent, set(held_turns)) for before in (held_turns, recorded)) :]
        else:
            new = blocks[len(recorded) :] if is_purged else past.new_among(blocks)
        when = (blocks[-1].day if blocks else None) or view.today()
        state = entries.blocks_of(batch, [Passage(text, label, when, id=_STATE) for label, text in notes.items()])
        # The state is sent again and again, so it would bring back whatever was purged from it.
        state = _changed(state, held) if (new or held) and not is_purged else []
        entries.append(batch, draft, name, paths, [*new, *state], entries.opening(names.title(name), description))
    return Archived(batch.shown(paths[0]), draft.number, len(new), len(blocks) - len(new))


def _changed(notes: Sequence[Block], held: Sequence[Entry]) -> list[Block]:
    """Return the notes that say something else than the last entry with their label."""
    last = {content_hash(entry) for entry in {entry.label: entry for entry in held}.values()}
    return [note for note in notes if note.content_hash not in last]


def _overlap(before: Sequence[str], sent: Sequence[str], held: set[str]) -> int:
    """Return how many of the last turns in `before` are the first in `sent`.

    A turn whose fingerprint a purge has erased matches any, provided that the file holds one of the overlapping turns.
    """
    erased = hash_in(origins.ERASED)
    for size in range(min(len(before), len(sent)), 0, -1):
        fits = all(before[place - size] in (erased, sent[place]) for place in range(size))
        if fits and (before[-size:] == sent[:size] or not held.isdisjoint(sent[:size])):
            return size
    return 0
