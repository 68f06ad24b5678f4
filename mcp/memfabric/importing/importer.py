"""An import: the source is checked to its end first, and then taken in as a batch of small changes."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from memfabric.errors import MemFabricError, Unfinished
from memfabric.importing import digest, entries, notes, restore
from memfabric.importing.batch import Batch, Step
from memfabric.importing.destination import Destination
from memfabric.importing.formats.detect import recognize
from memfabric.importing.report import ImportReport
from memfabric.importing.sources import Backup, Facts, Item, Notebook, Skip, Transcript
from memfabric.markdown import names
from memfabric.markdown.passages import one_line
from memfabric.search.results import Progress
from memfabric.settings import typed_path
from memfabric.settings.files import check_free_space
from memfabric.topics import projects
from memfabric.view.project import Project
from memfabric.view.view import View

_COPIES_ON_DISK = 6  # The files, history's copy, and the index, which can take over three.


def import_file(
    view: View,
    file: str | os.PathLike[str] | IO[bytes],
    *,
    name: str | None = None,
    source: str | None = None,
    into: str | None = None,
    as_list: bool = False,
    force: bool = False,
    dry_run: bool = False,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Import a local file or folder, or an open file. `Memory.import_file` describes the options."""
    given = typed_path(file) if isinstance(file, str | os.PathLike) else file
    name = PureWindowsPath(name or "").name  # Some browsers send a file's whole path.
    source = (source or "").strip() or name or (str(given.resolve()) if isinstance(given, Path) else "upload")
    with ExitStack() as stack:
        reading = recognize(given, name, stack, as_list=as_list, encoding=encoding)
        return take_in(
            view,
            reading.format,
            reading.read,
            source=source,
            omitted=reading.omitted,
            into=into,
            force=force,
            dry_run=dry_run,
            progress=progress,
        )


def take_in(
    view: View,
    format: str,
    read: Callable[[], Iterable[Item]],
    *,
    source: str = "",
    omitted: tuple[str, ...] = (),
    into: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """Import what is parsed already. `read` is called twice: to check, and then to write."""
    view.require_write_access()
    to = Destination(view, into)
    tell = progress or (lambda done, total: None)
    total = size = attached = 0
    # Damage at the very end of the source must be found before anything is written.
    for item in read():
        sizes = _sizes(item)
        total, size = total + len(sizes), size + sum(sizes)
        if isinstance(item, Backup):
            attached += sum(each.size for each in item.attachments)
        tell(total, 0)
    check_free_space(view.data_dir, size * _COPIES_ON_DISK)
    check_free_space(view.files.root, size + attached)

    view.refresh(force=True)  # A file may have been renamed or deleted by hand just now.
    # The id starts with a letter so that nothing takes it for a change's number.
    batch = Batch(view, to, "import", f"i{os.urandom(4).hex()}", dry_run=dry_run, force=force)
    try:
        batch.run(_steps(batch, read(), source or format), lambda done: tell(min(done, total), total))
    except (MemFabricError, OSError) as error:
        if not batch.tally.last_change:
            raise
        raise Unfinished(
            f"The import stopped partway: {str(error).rstrip('.')}. Run it again to add the rest, or take it back "
            f"with `memfabric undo --import {batch.id}`."
        ) from error
    return _report(batch, format, omitted)


def _sizes(item: Item) -> list[int]:
    """Return the bytes of text in each of the steps that an item takes."""
    match item:
        case Skip():
            return []
        case Notebook() | Backup():
            return [note.size for note in item.notes]
    return [sum(len(passage.text.encode(errors="replace")) for passage in item.passages)]


def _steps(batch: Batch, items: Iterable[Item], source: str) -> Iterator[Step]:
    today = batch.view.today()
    for item in items:
        match item:
            case Skip():
                batch.tally.skipped.append(item)
            case Notebook():
                yield from notes.steps(batch, item, source)
                if item.project and not batch.dry_run:
                    batch.afterwards.append(partial(_give_to_project, batch, item.project))
            case Backup():
                yield from restore.steps(batch, item, source)
            case Facts():
                blocks = entries.blocks_of(batch, item.passages, can_recur=item.can_recur)
                yield Step(item.name, _sizes(item)[0], partial(entries.file_facts, batch, item, blocks))
            case Transcript():
                blocks = entries.blocks_of(batch, item.passages, today if item.outline else None)
                yield Step(item.title, _sizes(item)[0], partial(entries.file_transcript, batch, item, blocks))


def _give_to_project(batch: Batch, name: str) -> None:
    project = Project((name,), folder=batch.view.spaces.home)
    projects.record_topics(batch.view, name, filter(project.is_named_in, batch.tally.created), batch=batch.id)


def _report(batch: Batch, format: str, omitted: tuple[str, ...]) -> ImportReport:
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
        updated=tuple(map(batch.shown, dict.fromkeys(tally.updated))),
        folder=batch.to.folder,
        flattened=tally.flattened and batch.view.access.is_owner,
        chats_to_digest=digest.count_due(batch.view, tally.rehearsed_chats),
        attachments=tally.attachments,
        omitted=omitted,
    )
