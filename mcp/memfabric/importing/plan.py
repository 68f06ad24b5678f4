"""An import: checked to its end first, then taken in as a batch of small changes."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from memfabric.errors import MemFabricError, Unfinished
from memfabric.importing import apply, digest, notes, restore
from memfabric.importing.batch import Batch, Step
from memfabric.importing.destination import Destination
from memfabric.importing.results import ImportReport
from memfabric.importing.sources import Facts, Item, Notebook, Skip, Transcript
from memfabric.markdown import names
from memfabric.markdown.passages import one_line
from memfabric.search.results import Progress
from memfabric.settings.files import check_free_space
from memfabric.view.view import View

_COPIES_ON_DISK = 6  # The files, history's copy, and the index, which can take over three.


def take_in(
    view: View,
    format: str,
    read: Callable[[], Iterable[Item]],
    *,
    into: str | None,
    dry_run: bool,
    progress: Progress | None,
) -> ImportReport:
    view.require_write_access()
    to = Destination(view, into)
    tell = progress or (lambda done, total: None)
    total = size = 0
    # Damage at the very end of the source must be found before anything is written.
    for item in read():
        sizes = _sizes(item)
        total, size = total + len(sizes), size + sum(sizes)
        tell(total, 0)
    check_free_space(view.data_dir, size * _COPIES_ON_DISK)
    check_free_space(view.files.root, size)

    view.refresh(force=True)  # A file may have been renamed or deleted by hand just now.
    # It starts with a letter so that nothing takes it for a change's number.
    batch = Batch(view, to, "import", f"i{os.urandom(4).hex()}", dry_run=dry_run)
    try:
        batch.run(_steps(batch, read()), lambda done: tell(done, total))
    except (MemFabricError, OSError) as error:
        if not batch.tally.last_change:
            raise
        raise Unfinished(
            f"The import stopped partway: {str(error).rstrip('.')}. Run it again to add the rest, or take it back with "
            f"`memfabric undo --import {batch.id}`."
        ) from error
    return _report(batch, format)


def _sizes(item: Item) -> list[int]:
    """The bytes in each of the steps that an item takes."""
    if isinstance(item, Skip):
        return []
    if isinstance(item, Notebook):
        return [len(note.read()) for note in (*item.notes, item.rules, *item.folder_rules) if note]
    return [sum(len(passage.text.encode(errors="replace")) for passage in item.passages)]


def _steps(batch: Batch, items: Iterable[Item]) -> Iterator[Step]:
    today = batch.view.today()
    for item in items:
        match item:
            case Skip():
                batch.tally.skipped.append(item)
            case Notebook():
                yield from (restore if item.is_backup else notes).steps(batch, item)
            case Facts():
                blocks = apply.blocks_of(batch, item.passages, can_recur=item.can_recur)
                yield Step(item.name, _sizes(item)[0], partial(apply.file_facts, batch, item, blocks))
            case Transcript():
                blocks = apply.blocks_of(batch, item.passages, today if item.outline else None)
                yield Step(item.title, _sizes(item)[0], partial(apply.file_transcript, batch, item, blocks))


def _report(batch: Batch, format: str) -> ImportReport:
    tally = batch.tally
    created, extended = (sum(map(names.is_archived, paths)) for paths in (tally.created, tally.extended))
    return ImportReport(
        id=batch.id if tally.last_change else None,
        format=format,
        dry_run=batch.dry_run,
        topics_created=len(tally.created) - created,
        topics_extended=len(tally.extended) - extended,
        archive_files_created=created,
        archive_files_extended=extended,
        entries_added=tally.added,
        entries_known=tally.known,
        # Titles and file names may be of any length, and hold what cannot be printed.
        skipped=tuple(Skip(one_line(each.what, 300), one_line(each.reason, 600)) for each in tally.skipped),
        notices=tuple(one_line(notice, 600) for notice in tally.notices),
        updated=tuple(batch.view.spaces.shown(names.fold(path)) for path in dict.fromkeys(tally.updated)),
        folder=batch.to.folder,
        flattened=tally.flattened and batch.view.access.is_owner,
        chats_to_digest=digest.count_due(batch.view, tally.rehearsed_chats),
    )
