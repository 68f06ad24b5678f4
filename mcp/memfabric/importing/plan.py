"""An import: checked to its end first, then taken in as a batch of small changes."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memfabric.errors import MemFabricError, StorageError, Unfinished
from memfabric.importing import apply, notes
from memfabric.importing.batch import Intake, Step
from memfabric.markdown import names
from memfabric.markdown.passages import one_line
from memfabric.operations.view.view import Workspace
from memfabric.results.sources import Facts, Item, Notebook, Skip, Transcript
from memfabric.search.index import Progress

_COPIES_ON_DISK = 6  # The files, history's copy, and the index, which can take over three.
_SPARE_BYTES = 32 * 1024**2


@dataclass(frozen=True)
class ImportReport:
    """What an import did or, in a dry run, would do."""

    id: str | None  # For `undo_import`. None if nothing was changed.
    format: str
    dry_run: bool
    topics_created: int
    topics_extended: int
    archive_files_created: int
    archive_files_extended: int
    entries_added: int
    entries_known: int  # Left out because the memory has them, or had them from an earlier import.
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]


def take_in(
    workspace: Workspace,
    format: str,
    read: Callable[[], Iterable[Item]],
    *,
    dry_run: bool,
    progress: Progress | None,
) -> ImportReport:
    workspace.require_write_access()
    tell = progress or (lambda done, total: None)
    total = size = 0
    # Damage at the very end of the source must be found before anything is written.
    for item in read():
        sizes = _sizes(item)
        total, size = total + len(sizes), size + sum(sizes)
        tell(total, 0)
    store = workspace.store
    check_free_space(store.data_dir, size * _COPIES_ON_DISK)
    check_free_space(store.folder.root, size)

    # It starts with a letter so that nothing takes it for a change's number.
    intake = Intake(workspace, "import", f"i{os.urandom(4).hex()}", dry_run=dry_run)
    try:
        intake.run(_steps(intake, read()), lambda done: tell(done, total))
    except (MemFabricError, OSError) as error:
        if not intake.tally.last_change:
            raise
        raise Unfinished(
            f"The import stopped partway: {str(error).rstrip('.')}. Run it again to add the rest, or take it back "
            f"with `memfabric undo --import {intake.batch}`."
        ) from error
    return _report(intake, format)


def check_free_space(folder: Path, size: int) -> None:
    """Refuse unless `size` bytes fit in `folder` with room left for everyday writes."""
    free, needed = shutil.disk_usage(folder).free, size + _SPARE_BYTES
    if free < needed:
        raise StorageError(
            f"This needs about {needed // 1024**2:,} MB in {folder}, and {free // 1024**2:,} MB is free. "
            "Make room, or enlarge the volume."
        )


def _sizes(item: Item) -> list[int]:
    """The bytes in each of the steps that an item takes."""
    if isinstance(item, Skip):
        return []
    if isinstance(item, Notebook):
        return [len(note.read()) for note in (*item.notes, item.rules) if note]
    return [sum(len(passage.text.encode(errors="replace")) for passage in item.passages)]


def _steps(intake: Intake, items: Iterable[Item]) -> Iterator[Step]:
    today = intake.workspace.today()
    for item in items:
        match item:
            case Skip():
                intake.tally.skipped.append(item)
            case Notebook():
                yield from notes.steps(intake, item)
            case Facts():
                blocks = apply.blocks_of(intake, item.passages, can_recur=item.can_recur)
                yield Step(item.name, _sizes(item)[0], partial(apply.file_facts, intake, item, blocks))
            case Transcript():
                blocks = apply.blocks_of(intake, item.passages, today if item.outline else None)
                yield Step(item.title, _sizes(item)[0], partial(apply.file_transcript, intake, item, blocks))


def _report(intake: Intake, format: str) -> ImportReport:
    tally = intake.tally
    created, extended = (sum(map(names.is_archived, paths)) for paths in (tally.created, tally.extended))
    return ImportReport(
        id=intake.batch if tally.last_change else None,
        format=format,
        dry_run=intake.dry_run,
        topics_created=len(tally.created) - created,
        topics_extended=len(tally.extended) - extended,
        archive_files_created=created,
        archive_files_extended=extended,
        entries_added=tally.added,
        entries_known=tally.known,
        # Titles and file names may be of any length, and hold what cannot be printed.
        skipped=tuple(Skip(one_line(each.what, 300), one_line(each.reason, 600)) for each in tally.skipped),
        notices=tuple(one_line(notice, 600) for notice in tally.notices),
    )
