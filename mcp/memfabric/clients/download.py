"""Downloading a source to import, and saving a backup.

Only the command does this: a server must never fetch for its callers.
"""

import mimetypes
import os
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, NamedTuple

from memfabric.errors import Invalid, MemFabricError, NotFound, StorageError, Unreadable
from memfabric.importing.backup import LEFT_OUT
from memfabric.network import Connection, checked_address, open_client, request_errors
from memfabric.store import disk
from memfabric.store.disk import check_free_space
from memfabric.store.limits import check_upload_size

if TYPE_CHECKING:
    import httpx2

_TIMEOUT_SECONDS = 30
_BACKUP_TIMEOUT_SECONDS = 120


class Download(NamedTuple):
    name: str  # A file name for it.
    encoding: str | None  # The encoding that the server declared.
    address: str  # The URL without any password, by which a later import knows it.


def fetch_source(url: str, target: Path) -> Download:
    """Save the reply's body in `target`, byte for byte."""
    import httpx2  # It takes memory that the import of a local file needs.

    failures: tuple[type[Exception], ...] = (*request_errors(), httpx2.InvalidURL, ValueError)
    try:
        with (
            open_client(url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as client,
            client.stream("GET", url) as reply,
        ):
            if not reply.is_success:
                status = f"{reply.status_code} {reply.reason_phrase}"
                raise NotFound(
                    f"{reply.url.host} answered {status}. If the address needs a sign-in, download the file in your "
                    "browser and import that."
                )
            announced = int(reply.headers.get("content-length", 0))
            check_upload_size(announced)
            check_free_space(target.parent, announced)
            with target.open("wb") as file:
                for chunk in reply.iter_bytes():
                    check_upload_size(file.tell() + len(chunk))
                    file.write(chunk)
            address = httpx2.URL(url).copy_with(userinfo=b"", fragment=None)
            return Download(_name(reply), reply.charset_encoding, str(address))
    except failures as error:
        raise Invalid(f"The address could not be fetched: {str(error).rstrip('.')}. Check it.") from error


def _name(reply: "httpx2.Response") -> str:
    """Return the address's last part, with the ending that the content's type calls for."""
    name = PurePosixPath(reply.url.path).name or reply.url.host
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    # Servers give these two types to anything.
    is_vague = kind in ("text/plain", "application/octet-stream")
    if mimetypes.guess_type(name)[0] == kind or (is_vague and PurePosixPath(reply.url.path).suffix):
        return name
    ending = {"text/markdown": ".md", "application/octet-stream": ""}.get(kind, mimetypes.guess_extension(kind))
    return name if not ending or name.lower().endswith(ending) else name + ending


# Backups


class DownloadFailed(MemFabricError):
    code = "download_failed"


def fetch_backup(url: str, token: str | None, file: IO[bytes]) -> None:
    """Write the zip that the server at `url` offers to a file."""
    server = checked_address(url.removesuffix("/download"), called="--url")
    with Connection(server, token) as connection:
        reply = connection.request("GET", "/download", timeout=_BACKUP_TIMEOUT_SECONDS, into=file)
    if reply.status == 401:
        raise DownloadFailed(f"{server} did not let us in. Set MEMFABRIC_TOKEN to a token that it accepts.")
    if reply.status != 200:
        raise DownloadFailed(
            reply.error or f"{server} answered {reply.status}. Check it with: memfabric doctor {server}"
        )


def save_backup(write: Callable[[IO[bytes]], object], target: Path) -> int:
    """Have `write` make the zip, for its owner's eyes only, and return how many memory files it holds.

    A scheduler can trust the result: the file is whole and checked, or it is not touched.
    """
    try:
        staged = disk.stage(target, write, mode=0o600)
        try:
            names = _checked_names(staged)
            if LEFT_OUT in names:  # The older backup may hold the last good copy of what is missing.
                target = target.with_suffix(".incomplete.zip")
            disk.retrying(partial(os.replace, staged, target))
        finally:
            staged.unlink(missing_ok=True)
        disk.sync_folder(target.parent)
    except OSError as error:
        raise StorageError(f"{target} cannot be written ({error.strerror}). Choose another place.") from error
    if LEFT_OUT in names:
        raise Unreadable(f"Some files could not be read. The rest is in {target}, whose {LEFT_OUT} says why.")
    return sum(name.startswith("memory/") and not name.endswith("/") for name in names)


def _checked_names(archive: Path) -> list[str]:
    try:
        with zipfile.ZipFile(archive) as opened:
            if {"system/rules.md", LEFT_OUT} & set(opened.namelist()) and opened.testzip() is None:
                return opened.namelist()
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        pass
    raise DownloadFailed("What came is not a whole zip of a memory, and was not saved. Check the URL and retry.")
