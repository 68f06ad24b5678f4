"""The one lock that every writer holds, among threads and among processes."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memfabric.errors import StorageError
from memfabric.store import disk

if TYPE_CHECKING:
    from filelock import BaseFileLock

TIMEOUT_SECONDS = 20.0  # Well before a client gives up, so that no write is saved after it was reported as failed.
_READER_SECONDS = 0.4
_POLL_SECONDS = 0.002
_HOLDER_BYTES = 80


class Busy(StorageError):
    """Someone else has the lock."""


class Lock:
    """Re-entrant. The system releases it when its holder is killed.

    It covers the data dir, and also the memory dir, to which a process with another data dir may write.
    """

    def __init__(self, file: Path, memory_dir: Path) -> None:
        self._file = file
        self._holder = file.with_name("lock-holder")
        self._memory_dir = memory_dir
        self._threads = threading.RLock()
        self._seems_stuck = False

    @contextmanager
    def held(self, *, for_reader: bool = False) -> Iterator[None]:
        """Hold the lock.

        A reader can do without it, so it waits only a moment, and not at all for a holder that seems stuck.
        """
        timeout = TIMEOUT_SECONDS if not for_reader else 0 if self._seems_stuck else _READER_SECONDS
        with ExitStack() as stack:
            try:
                disk.make_own_folder(self._file.parent)
                self._seems_stuck = stuck = not self._take(stack, time.monotonic() + timeout)
                if stuck:
                    raise Busy(self._who_has_it())
            except OSError as error:
                raise StorageError(f"The data folder cannot be locked: {error.strerror}. Check it.") from error
            yield

    @cached_property
    def _processes(self) -> "BaseFileLock":
        return _file_lock(self._file)

    def _take(self, stack: ExitStack, deadline: float) -> bool:
        if not self._threads.acquire(timeout=_left(deadline)):
            return False
        stack.callback(self._threads.release)
        if not self._processes.is_locked:
            if not (_lock_folder(stack, self._memory_dir, deadline) and _lock_file(stack, self._processes, deadline)):
                return False
            self._sign(f"{os.getpid()} ({Path(sys.argv[0]).name[:40]})")
        return True

    def _sign(self, holder: str) -> None:
        # Written over in place, as truncating a file makes some file systems flush it.
        with suppress(OSError), open(os.open(self._holder, os.O_WRONLY | os.O_CREAT, 0o600), "wb", 0) as file:
            file.write(holder.encode(errors="replace").ljust(_HOLDER_BYTES)[:_HOLDER_BYTES])

    def _who_has_it(self) -> str:
        with ExitStack() as probe:
            if _lock_file(probe, _file_lock(self._file), deadline=0):
                return (
                    f"A MemFabric process with another data dir has been writing to {self._memory_dir} for too long. "
                    "Try again shortly. If it is suspended or stuck, resume or end it."
                )
        holder = ""
        with suppress(OSError):
            holder = self._holder.read_text("utf-8", "replace").strip()
        return (
            f"MemFabric process {holder or 'unknown'} has been writing for too long. Try again shortly. If it is "
            "suspended or stuck, resume or end it."
        )


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _file_lock(file: Path) -> "BaseFileLock":
    from filelock import FileLock  # Slow to import, and most reads take no lock.

    return FileLock(file, thread_local=False)


def _lock_file(stack: ExitStack, lock: "BaseFileLock", deadline: float) -> bool:
    try:
        stack.enter_context(lock.acquire(_left(deadline), poll_interval=_POLL_SECONDS))
    except TimeoutError:
        return False
    return True


def _lock_folder(stack: ExitStack, folder: Path, deadline: float) -> bool:
    """Lock the memory dir without leaving a file among the user's."""
    if sys.platform == "win32":
        from tempfile import gettempdir

        name = hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()[:16]
        return _lock_file(stack, _file_lock(Path(gettempdir(), f"memfabric-{name}.lock")), deadline)
    import fcntl

    # A folder that is missing is reported where it is read, and some network drives cannot lock one.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if not _left(deadline):
                return False
            time.sleep(_POLL_SECONDS)
    return True
