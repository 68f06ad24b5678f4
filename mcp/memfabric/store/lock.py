"""The one lock that every writer holds, among threads and among processes."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memfabric.errors import Message, StorageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PATIENCE_SECONDS = 45  # Clients give up on a call after about a minute.


class Lock:
    """Re-entrant. The system releases it when its holder is killed."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._threads = threading.RLock()

    @cached_property
    def _processes(self) -> "BaseFileLock":
        from filelock import FileLock  # Slow to import, and most reads take no lock.

        return FileLock(self._file, thread_local=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._threads, ExitStack() as stack:
            try:
                stack.enter_context(self._processes.acquire(_PATIENCE_SECONDS, poll_interval=0.002))
            except TimeoutError:
                raise StorageError(Message("store.busy")) from None
            except OSError as error:
                raise StorageError(Message("store.cannot_lock", cause=error.strerror)) from error
            yield
