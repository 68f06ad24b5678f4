"""Backups that a scheduler can trust: the file is whole and checked, or it is not touched."""

import io
import zipfile
import zlib
from pathlib import Path

from memfabric.auth import tokens
from memfabric.errors import MemFabricError, StorageError, Unreadable
from memfabric.settings import addresses
from memfabric.settings.files import write_private

_LEFT_OUT = "LEFT-OUT.txt"
_TIMEOUT_SECONDS = 120


class DownloadFailed(MemFabricError):
    code = "download_failed"


def fetch(url: str, token: str | None) -> bytes:
    """The zip that the server at `url` offers."""
    import httpx2  # Slow to import, and a local export needs none.

    server = addresses.require_server(url.removesuffix("/download"), called="--url")
    addresses.require_secure(server)
    tokens.check_sendable(token)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        response = httpx2.get(f"{server}/download", headers=headers, timeout=_TIMEOUT_SECONDS)
    except httpx2.HTTPError as error:
        raise DownloadFailed(
            f"The download from {server} failed ({error}). Check it with: memfabric doctor {server}"
        ) from error
    if response.status_code == 401:
        raise DownloadFailed(f"{server} did not let us in. Set MEMFABRIC_TOKEN to a token that it accepts.")
    if response.status_code != 200:
        status = f"{response.status_code} {response.reason_phrase}"
        raise DownloadFailed(f"{server} answered {status}. Check it with: memfabric doctor {server}")
    return response.content


def save(archive: bytes, target: Path) -> int:
    """Write the zip, for its owner's eyes only, and return how many memory files it holds."""
    names = _checked_names(archive)
    if _LEFT_OUT in names:  # The older backup may hold the last good copy of what is missing.
        target = target.with_suffix(".incomplete.zip")
    try:
        write_private(target, archive)
    except OSError as error:
        raise StorageError(f"{target} cannot be written ({error.strerror}). Choose another place.") from error
    if _LEFT_OUT in names:
        raise Unreadable(f"Some files could not be read. The rest is in {target}, whose {_LEFT_OUT} says why.")
    return sum(name.startswith("memory/") and not name.endswith("/") for name in names)


def _checked_names(archive: bytes) -> list[str]:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            if {"system/rules.md", _LEFT_OUT} & set(opened.namelist()) and opened.testzip() is None:
                return opened.namelist()
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        pass
    raise DownloadFailed("What came is not a whole zip of a memory, and was not saved. Check the URL and retry.")
