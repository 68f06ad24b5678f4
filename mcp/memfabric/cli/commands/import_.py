import os
import re
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.clients.download import fetch
from memfabric.errors import Invalid
from memfabric.replies.importing import report_lines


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
        report = memory.import_file(path, name=name, dry_run=dry_run, progress=advance)
    if as_json:
        show_json(report)
    else:
        show("\n".join(report_lines(report)))
