import io
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

from memfabric import status
from memfabric.cli.shared import open_memory
from memfabric.clients import backup
from memfabric.errors import Conflict, StorageError
from memfabric.settings import Settings, typed_path
from memfabric.topics.phrasing import counted


def command(file: Path = Path(), /, *, url: str | None = None) -> None:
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
        count = backup.save(backup.fetch(url, Settings.from_env().token), target)
    else:
        with open_memory() as memory:
            memory.export(archive := io.BytesIO())
            count = backup.save(archive.getvalue(), target)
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
