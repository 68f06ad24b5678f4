"""Archiving a conversation while it goes on. Hooks call this, so it loads little."""

from collections.abc import Iterable, Mapping, Sequence

from memfabric.importing import apply
from memfabric.importing.batch import Batch
from memfabric.importing.destination import Destination
from memfabric.importing.duplicates import Block, gist
from memfabric.importing.results import Archived
from memfabric.importing.sources import Passage
from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.view.view import View


def archive_turns(
    view: View, name: str, turns: Iterable[Passage], *, description: str, latest: bool, notes: Mapping[str, str]
) -> Archived:
    view.require_write_access()
    name = names.fold(view.files.path_for(name))
    name = name if names.is_archived(name) else names.in_archive(name)
    batch = Batch(view, Destination(view, None), "archive", None, dry_run=False)
    blocks = apply.blocks_of(batch, turns)
    with batch.change() as draft:
        paths = apply.parts(batch, name)
        past = apply.Past(batch, draft, view.origins.with_keys([name]), paths)
        paths = paths if draft.get(paths[0]) else past.files or paths
        entries = [entry for file in filter(None, map(draft.get, paths)) for entry in file.document.entries]
        if latest and not past.purged:
            before = [gist(entry) for entry in entries if entry.label not in notes]
            new = blocks[_overlap(before, [block.gist for block in blocks]) :]
        else:
            new = past.new_among(blocks, name, in_order=True)
        when = (blocks[-1].day if blocks else None) or view.today()
        state = apply.blocks_of(batch, [Passage(text, label, when) for label, text in notes.items()])
        state = _changed(state, entries) if new or entries else []
        if past.purged:
            state = past.new_among(state, name, in_order=True)
        apply.append(batch, draft, name, paths, [*new, *state], apply.opening(names.title(name), description))
    return Archived(view.spaces.shown(names.fold(paths[0])), draft.number, len(new), len(blocks) - len(new))


def _changed(notes: Sequence[Block], entries: Sequence[Entry]) -> list[Block]:
    """Those that say something else than the last entry with their label."""
    last = {gist(entry) for entry in {entry.label: entry for entry in entries}.values()}
    return [note for note in notes if note.gist not in last]


def _overlap(before: list[int], after: list[int]) -> int:
    """How many of the last in `before` are the first in `after`."""
    sizes = range(min(len(before), len(after)), 0, -1)
    return next((size for size in sizes if before[-size] == after[0] and before[-size:] == after[:size]), 0)
