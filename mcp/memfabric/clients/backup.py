"""Backups that a scheduler can trust: the file is whole and checked, or it is not touched."""

import os
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from memfabric.errors import MemFabricError, StorageError, Unreadable
from memfabric.importing.export import LEFT_OUT
from memfabric.network import Connection, checked_address
from memfabric.store import disk

_TIMEOUT_SECONDS = 120


class DownloadFailed(MemFabricError):
    code = "download_failed"


def fetch(url: str, token: str | None, file: IO[bytes]) -> None:
    """Write the zip that the server at `url` offers to a file."""
    server = checked_address(url.removesuffix("/download"), called="--url")
    with Connection(server, token) as connection:
        reply = connection.request("GET", "/download", timeout=_TIMEOUT_SECONDS, into=file)
    if reply.status == 401:
        raise DownloadFailed(f"{server} did not let us in. Set MEMFABRIC_TOKEN to a token that it accepts.")
    if reply.status != 200:
        raise DownloadFailed(
            reply.error or f"{server} answered {reply.status}. Check it with: memfabric doctor {server}"
        )


def save(write: Callable[[IO[bytes]], object], target: Path) -> int:
    """Have `write` make the zip, for its owner's eyes only, and return how many memory files it holds."""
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
