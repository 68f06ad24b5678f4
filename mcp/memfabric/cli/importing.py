"""The commands that bring text in and take it out: `import` and `export`."""

import re
import sys
import tempfile
import zipfile
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from memfabric import status
from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.clients.download import fetch_backup, fetch_source, save_backup
from memfabric.errors import Conflict, Invalid, StorageError
from memfabric.importing.importer import report_lines
from memfabric.settings import Settings, typed_path
from memfabric.topics.phrasing import counted


def import_(
    what: Annotated[str, Parameter(name="SOURCE")],
    /,
    *,
    into: str | None = None,
    as_list: Annotated[bool, Parameter(name="--list")] = False,
    source: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    as_json: AsJson = False,
) -> None:
    """Bring in a backup, notes, another AI's memories or chats, or a document.

    Importing a source again brings what has changed in it. Your own edits stand.

    Parameters
    ----------
    what
        A file, a folder, a zip or a URL.
    into
        A folder of the memory, made if needed, under which the source keeps its own folders.
    as_list
        Read a text file as memories, one on each line.
    source
        A name for these notes, by which a later import knows them wherever they are then. By default it is their path.
    force
        Also add to files that were purged or deleted here. Purged text that is still in the source comes back.
    dry_run
        Count what would be imported, and change nothing.
    """
    if not what.strip():  # As a path, it would be the working folder.
        raise Invalid("Name the file, folder or URL to import.")
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with open_memory() as memory, tempfile.TemporaryDirectory() as folder, bar:
        task = bar.add_task("Reading", total=None)

        def advance(done: int, total: int) -> None:
            bar.update(task, description="Importing" if total else "Checking", completed=done, total=total or None)

        path, name, encoding = typed_path(what), None, None
        if re.match(r"https?://", what, re.I):
            path = Path(folder, "download")
            name, encoding, address = fetch_source(what, path)
            source = source or address
        report = memory.import_file(
            path,
            name=name,
            source=source,
            into=into,
            as_list=as_list,
            force=force,
            dry_run=dry_run,
            encoding=encoding,
            progress=advance,
        )
    if as_json:
        show_json(report)
    else:
        show("\n".join(report_lines(report)))


def export(file: Path = Path(), /, *, url: str | None = None) -> None:
    """Save the memory files, their attachments and the rules as a zip.

    Parameters
    ----------
    file
        The zip to write, or a folder in which to write memfabric-DATE.zip. A new name with no suffix is a folder.
    url
        Download from this server, with the token in MEMFABRIC_TOKEN, instead of reading the local memory.
    """
    try:
        target = _target(typed_path(file))
    except OSError as error:
        raise StorageError(f"{file} cannot be written ({error.strerror}). Choose another place.") from error
    if url is not None:
        count = save_backup(partial(fetch_backup, url, Settings.from_env().token), target)
    else:
        with open_memory() as memory:
            count = save_backup(memory.export, target)
            with suppress(StorageError, OSError):  # A full disk is when a backup matters most.
                status.note_download(memory.view)
    print(f"Saved {counted(count, 'memory file')} and the rules to {target}")


def _target(file: Path) -> Path:
    if not (file.suffix or file.exists()):  # As one file, each night's backup would replace the last.
        file.mkdir(mode=0o700, parents=True)
    if file.is_dir():
        return file / f"memfabric-{date.today()}.zip"
    if file.exists() and not _is_replaceable(file):
        raise Conflict(f"{file} exists and is not a zip, so it is left alone. Give a name that ends in .zip.")
    return file


def _is_replaceable(file: Path) -> bool:
    return file.is_file() and (file.suffix == ".zip" or not file.stat().st_size or zipfile.is_zipfile(file))
