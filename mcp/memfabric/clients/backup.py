"""Backups that a scheduler can trust: the file is whole and checked, or it is not touched."""

import io
import zipfile
import zlib
from pathlib import Path

from memfabric.errors import MemFabricError, StorageError, Unreadable
from memfabric.importing.export import LEFT_OUT
from memfabric.network import Connection, checked_address
from memfabric.settings.files import write_private

_TIMEOUT_SECONDS = 120


class DownloadFailed(MemFabricError):
    code = "download_failed"


def fetch(url: str, token: str | None) -> bytes:
    """Return the zip that the server at `url` offers."""
    server = checked_address(url.removesuffix("/download"), called="--url")
    with Connection(server, token) as connection:
        reply = connection.request("GET", "/download", timeout=_TIMEOUT_SECONDS)
    if reply.status == 401:
        raise DownloadFailed(f"{server} did not let us in. Set MEMFABRIC_TOKEN to a token that it accepts.")
    if reply.status != 200:
        raise DownloadFailed(
            reply.error or f"{server} answered {reply.status}. Check it with: memfabric doctor {server}"
        )
    return reply.body


def save(archive: bytes, target: Path) -> int:
    """Write the zip, for its owner's eyes only, and return how many memory files it holds."""
    names = _checked_names(archive)
    if LEFT_OUT in names:  # The older backup may hold the last good copy of what is missing.
        target = target.with_suffix(".incomplete.zip")
    try:
        write_private(target, archive)
    except OSError as error:
        raise StorageError(f"{target} cannot be written ({error.strerror}). Choose another place.") from error
    if LEFT_OUT in names:
        raise Unreadable(f"Some files could not be read. The rest is in {target}, whose {LEFT_OUT} says why.")
    return sum(name.startswith("memory/") and not name.endswith("/") for name in names)


def _checked_names(archive: bytes) -> list[str]:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            if {"system/rules.md", LEFT_OUT} & set(opened.namelist()) and opened.testzip() is None:
                return opened.namelist()
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        pass
    raise DownloadFailed("What came is not a whole zip of a memory, and was not saved. Check the URL and retry.")
