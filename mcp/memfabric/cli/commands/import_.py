import os
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.clients.download import fetch
from memfabric.errors import Invalid
from memfabric.importers import ImportReport, import_file
from memfabric.replies.phrasing import counted, some


def command(source: str, /, *, dry_run: bool = False, as_json: AsJson = False) -> None:
    """Bring in a backup, notes, another AI's memories or chats, or a document.

    Nothing is overwritten, and importing the same thing again adds nothing.

    Parameters
    ----------
    source
        A file, a folder, a zip or a URL.
    dry_run
        Count what would be imported, and change nothing.
    """
    if not source.strip():  # As a path, it would be the working folder.
        raise Invalid("Name the file, folder or URL to import.")
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with open_memory() as memory, tempfile.TemporaryDirectory() as folder, bar:
        task = bar.add_task("Reading", total=None)

        def advance(done: int, total: int) -> None:
            bar.update(task, description="Importing" if total else "Checking", completed=done, total=total or None)

        path, name = Path(os.path.expanduser(source)), None
        if re.match(r"https?://", source, re.I):
            path = Path(folder, "download")
            name = fetch(source, path)
        report = import_file(memory, path, name=name, dry_run=dry_run, progress=advance)
    if as_json:
        show_json(report)
    else:
        show("\n".join(_lines(report)))


def _lines(report: ImportReport) -> list[str]:
    files = {
        "new topic": report.topics_created,
        "existing topic": report.topics_extended,
        "new archive file": report.archive_files_created,
        "existing archive file": report.archive_files_extended,
    }
    places = ", ".join(counted(count, kind) for kind, count in files.items() if count)
    added = f"{counted(report.entries_added, 'entry')} in {places}" if places else "nothing"
    lines = [f"Read as: {report.format}.", f"{'Would add' if report.dry_run else 'Added'} {added}."]
    if report.entries_known:
        lines.append(f"Known already: {counted(report.entries_known, 'entry')}.")
    lines += report.notices
    by_reason = defaultdict(list)
    for skip in report.skipped:
        by_reason[skip.reason].append(skip.what)
    if by_reason:
        lines.append(f"Skipped {len(report.skipped):,}:")
    for reason, things in by_reason.items():
        names_it = len(things) == 1 and reason.startswith(f"{things[0]} ")
        lines.append(f"  {reason}" if names_it else f"  {some(things, 10)}: {reason}")
    if any(len(things) > 10 for things in by_reason.values()):
        lines.append("  --json names them all.")
    if report.id:
        lines.append(f"To take it all back: memfabric undo --import {report.id}")
    return [*lines, "This was a dry run: nothing was changed."] if report.dry_run else lines
