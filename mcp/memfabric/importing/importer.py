"""An import and its report. The source is checked to its end first, and then written as a batch of small changes."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO

from memfabric.errors import MemFabricError, Unfinished
from memfabric.importing import digest, entries, notes, restore
from memfabric.importing.batch import Batch
from memfabric.importing.formats.detect import Reading, recognize
from memfabric.importing.sources import Backup, Facts, Item, Notebook, Skip, Transcript
from memfabric.markdown import names
from memfabric.markdown.passages import one_line
from memfabric.search.results import Progress
from memfabric.settings import typed_path
from memfabric.store.disk import check_free_space
from memfabric.topics.phrasing import counted, some
from memfabric.view.view import View

_COPIES_ON_DISK = 6  # The files, history's copy, and the index, which can take over three.
_MOST_NAMED = 10


@dataclass(frozen=True)
class ImportReport:
    """What an import did or, in a dry run, would do."""

    id: str | None  # For `undo_import`. It is None if nothing was changed.
    format: str
    dry_run: bool
    topics_created: int
    topics_extended: int
    archive_files_created: int
    archive_files_extended: int
    entries_added: int
    entries_known: int  # These were left out because the memory has them, or had them from an earlier import.
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]
    updated: tuple[str, ...]  # The names of the files in which the source changed or removed something.
    folder: str  # The folder that it went into.
    flattened: bool  # The source had folders that were not kept.
    chats_to_digest: int
    attachments: int  # How many files that are not text a backup brought back.
    omitted: tuple[str, ...]  # Sentences on what is never imported from a source of this format.

    @property
    def is_complete(self) -> bool:
        """Tell whether it is certain that nothing of the source was left out."""
        return not (self.skipped or self.notices or self.omitted)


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
    tell = progress or (lambda done, total: None)
    # The id starts with a letter so that nothing takes it for a change's number.
    batch = Batch(view, f"i{os.urandom(4).hex()}", into=into, dry_run=dry_run, force=force)
    with closing(batch), ExitStack() as stack:
        reading = recognize(given, name, stack, as_list=as_list, encoding=encoding)
        total = _check(view, reading.read(), tell)
        batch.progress = lambda done: tell(min(done, total), total)
        try:
            _write(batch, reading.read(), source)
        except (MemFabricError, OSError) as error:
            if not batch.tally.last_change:
                raise
            raise Unfinished(
                f"The import stopped partway: {str(error).rstrip('.')}. Run it again to add the rest, or take it back "
                f"with `memfabric undo --import {batch.id}`."
            ) from error
    return _report(batch, reading)


def _check(view: View, items: Iterable[Item], progress: Progress) -> int:
    """Count the chats, topics and notes. Damage at the source's end is found here, before anything is written."""
    count = text_bytes = attached_bytes = 0
    for item in items:
        match item:
            case Facts() | Transcript():
                count += 1
                text_bytes += sum(len(passage.text.encode(errors="replace")) for passage in item.passages)
            case Notebook() | Backup():
                count += len(item.notes)
                text_bytes += sum(note.size for note in item.notes)
        if isinstance(item, Backup):
            attached_bytes += sum(each.size for each in item.attachments)
        progress(count, 0)
    check_free_space(view.data_dir, text_bytes * _COPIES_ON_DISK)
    check_free_space(view.files.root, text_bytes + attached_bytes)
    return count


def _write(batch: Batch, items: Iterable[Item], source: str) -> None:
    batch.view.refresh(force=True)  # A file may have been renamed or deleted by hand just now.
    batch.look_again()
    for item in items:
        match item:
            case Skip():
                batch.tally.skipped.append(item)
            case Notebook():
                notes.add_notebook(batch, item, source)
            case Backup():
                restore.add_backup(batch, item, source)
            case Facts():
                entries.add_facts(batch, item)
            case Transcript(outline=""):
                entries.add_chat(batch, item)
            case Transcript():
                entries.add_document(batch, item)
    batch.flush()


def _report(batch: Batch, reading: Reading) -> ImportReport:
    tally = batch.tally
    archive_created = sum(map(names.is_archived, tally.created))
    archive_extended = sum(map(names.is_archived, tally.extended))
    return ImportReport(
        id=batch.id if tally.last_change else None,
        format=reading.format,
        dry_run=batch.dry_run,
        topics_created=len(tally.created) - archive_created,
        topics_extended=len(tally.extended) - archive_extended,
        archive_files_created=archive_created,
        archive_files_extended=archive_extended,
        entries_added=tally.added,
        entries_known=tally.known,
        # Titles and file names may be of any length, and hold what cannot be printed.
        skipped=tuple(Skip(one_line(each.what, 300), one_line(each.reason, 600)) for each in tally.skipped),
        notices=tuple(one_line(notice, 600) for notice in tally.notices),
        updated=tuple(map(batch.shown, dict.fromkeys(tally.updated))),
        folder=batch.to.folder,
        flattened=tally.flattened,
        chats_to_digest=digest.count_due(batch.view, tally.rehearsed_chats),
        attachments=tally.attachments,
        omitted=reading.omitted,
    )


# The report for a terminal


def report_lines(report: ImportReport) -> list[str]:
    lines = [f"Read as: {report.format}.", f"{'Would add' if report.dry_run else 'Added'} {_added(report)}."]
    if report.updated:
        verb = "Would update" if report.dry_run else "Updated"
        lines.append(f"{verb} from the source: {some(report.updated, _MOST_NAMED)}.")
    if report.entries_known:
        lines.append(f"Known already: {counted(report.entries_known, 'entry')}.")
    lines += [*report.notices, *_skipped(report.skipped), *report.omitted]
    if report.flattened and report.topics_created:
        lines.append("The source's folders are flattened. To keep them, import with --into FOLDER instead.")
    if report.chats_to_digest and not report.dry_run:
        chats = counted(report.chats_to_digest, "chat")
        lines.append(f"Not digested yet: {chats}. Ask your AI to digest them into topics, or run its `digest` prompt.")
    if report.id:
        lines.append(f"To take it back: memfabric undo --import {report.id}")
    if report.dry_run:
        lines.append("This was a dry run: nothing was changed.")
    return lines


def _added(report: ImportReport) -> str:
    files = {
        "new topic": report.topics_created,
        "existing topic": report.topics_extended,
        "new archive file": report.archive_files_created,
        "existing archive file": report.archive_files_extended,
    }
    added = []
    if places := ", ".join(counted(count, kind) for kind, count in files.items() if count):
        added.append(f"{counted(report.entries_added, 'entry')} in {places}")
    if report.attachments:
        added.append(counted(report.attachments, "attachment"))
    if not added:
        return "nothing"
    return ", and ".join(added) + (f", under {report.folder}" if report.folder else "")


def _skipped(skipped: tuple[Skip, ...]) -> list[str]:
    by_reason = defaultdict(list)
    for skip in skipped:
        by_reason[skip.reason].append(skip.what)
    lines = [f"Skipped {len(skipped):,}:"] if skipped else []
    for reason, things in by_reason.items():
        names_it = len(things) == 1 and reason.startswith(f"{things[0]} ")
        lines.append(f"  {reason}" if names_it else f"  {some(things, _MOST_NAMED)}: {reason}")
    if any(len(things) > _MOST_NAMED for things in by_reason.values()):
        lines.append("  --json names them all.")
    return lines
