"""Durable writes: a temporary file beside the real one, synced, then renamed over it."""

import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from memfabric.errors import StorageError

_TEMPORARY_PREFIX = ".memfabric-"
_HELD_OPEN = (5, 32, 33)  # Windows' codes: access denied, sharing violation, lock violation.
_HELD_OPEN_SECONDS = 5
_SPARE_BYTES = 32 * 1024**2


def stage(target: Path, data: bytes | Callable[[IO[bytes]], object], *, mode: int = 0o666) -> Path:
    """Put `data` on disk beside `target`, ready to be renamed. An existing target keeps its own mode.

    What is too large to hold in memory is given as a function that writes it.
    """
    temporary = temporary_beside(target, key=os.urandom(8).hex())
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            with suppress(FileNotFoundError, PermissionError):  # Some network drives have no modes.
                os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
            if callable(data):
                data(file)
            else:
                file.write(data)
            file.flush()
            _sync(file.fileno())
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def write(target: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace one file, whole or not at all.

    In the memory dir the caller holds the store's lock, or a scan could delete the temporary file as a leftover.
    """
    temporary = stage(target, data, mode=mode)
    try:
        retrying(partial(os.replace, temporary, target))
    finally:
        temporary.unlink(missing_ok=True)
    sync_folder(target.parent)


def write_private(file: Path, data: bytes) -> None:
    """Replace one file. A new one is for its owner's eyes only."""
    write(file, data, mode=0o600)


def create(temporary: Path, target: Path) -> None:
    """Give a staged file its name, or raise `FileExistsError` if another has taken that meanwhile."""
    try:
        os.link(temporary, target)
    except FileExistsError:
        raise
    except OSError:  # Some drives have no hard links.
        os.replace(temporary, target)


def retrying(action: Callable[[], object]) -> None:
    """Repeat an action for a while. Windows cannot replace a file that a reader or a virus scanner has open."""
    deadline = time.monotonic() + _HELD_OPEN_SECONDS
    while True:
        try:
            action()
            return
        except OSError as error:
            if not is_held_open(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.001)  # Often, as a busy reader leaves only short gaps.


def is_held_open(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _HELD_OPEN


def discard(temporaries: Iterable[Path]) -> None:
    for temporary in temporaries:
        with suppress(OSError):
            temporary.unlink()


def make_own_folder(folder: Path) -> None:
    """Make `system/` or `cache/`. Never the data dir: whoever deleted that may be about to put a backup there."""
    try:
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    except FileNotFoundError:
        raise StorageError(
            f"The data folder {folder.parent} has gone. Put it back, or start MemFabric again for a new one."
        ) from None


def check_free_space(folder: Path, size: int) -> None:
    """Refuse unless `size` bytes fit in `folder` with room left for everyday writes."""
    import shutil  # Slow to import, and hooks use this module.

    free, needed = shutil.disk_usage(folder).free, size + _SPARE_BYTES
    if free < needed:
        raise StorageError(
            f"This needs about {needed // 1024**2:,} MB in {folder}, and {free // 1024**2:,} MB is free. Make "
            "room, or enlarge the volume."
        )


def strictest_mode(files: Iterable[Path]) -> int:
    """Return a mode that lets in nobody but the owner whom one of these files keeps out."""
    mode = 0o666
    for file in files:
        with suppress(OSError):
            mode &= file.stat().st_mode | 0o600
    return mode


def sync_folder(folder: Path) -> None:
    """Make renames and deletions in `folder` durable. Windows has no way to ask for that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def temporary_beside(target: Path, *, key: str) -> Path:
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()
    return target.with_name(f"{_TEMPORARY_PREFIX}{digest[:16]}.tmp")


def is_temporary(filename: str) -> bool:
    return filename.startswith(_TEMPORARY_PREFIX) and filename.endswith(".tmp")


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Network drives offer nothing better.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
