"""Archiving a conversation while it goes on. Hooks call this, so it loads little."""

from collections.abc import Iterable, Mapping, Sequence

from memfabric.importing import entries, origins
from memfabric.importing.batch import Batch
from memfabric.importing.origins import content_hash, hash_in
from memfabric.importing.sources import Passage
from memfabric.markdown import names
from memfabric.view.view import View

_STATE = "state"  # The `part` of the entries that are no turns. It keeps them out of the record of turns.


def archive_turns(view: View, name: str, turns: Iterable[Passage], notes: Mapping[str, str] | None = None) -> None:
    """Add a conversation's latest turns to an archive file, as one change. They may overlap those that it has.

    `notes` is the session's state by label, such as its branch. Each note is added after the turns if it has changed.
    """
    notes = notes or {}
    batch = Batch(view, None)
    name = names.fold(view.files.path_for(name))
    name = name if names.is_archived(name) else names.in_archive(name)
    blocks = entries.blocks_of(batch, turns)
    day = (blocks[-1].day if blocks else None) or view.today()
    state = entries.blocks_of(batch, [Passage(text, label, day, id=_STATE) for label, text in notes.items()])
    with batch.change("archive") as draft:
        paths = entries.continued_files(batch, name)
        records = [each for each in origins.with_key(view, name) if each.stands and not each.source]
        series = entries.Series(batch, draft, name, records, paths)
        if series.files and not draft.get(paths[0]):  # The file has been renamed.
            paths = series.files

        sent = [block.content_hash for block in blocks]
        held = [content_hash(entry) for entry in series.entries if entry.label not in notes]
        recorded = [hash_in(each) for record in records for each in record.brought.split()]
        new = blocks[max(_overlap(before, sent, set(held)) for before in (held, recorded)) :]

        last_by_label = {entry.label: entry for entry in series.entries if entry.label in notes}
        unchanged = set(map(content_hash, last_by_label.values()))
        state = [note for note in state if note.content_hash not in unchanged]
        # The state is sent again and again, so it would bring back whatever was purged from it.
        if any(each.is_purged for each in records) or not (new or series.entries):
            state = []
        series.append(paths, [*new, *state], entries.opening(names.title(name)))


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
