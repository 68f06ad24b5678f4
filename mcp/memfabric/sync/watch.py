"""Rounds as they are needed. The hub holds a request open until it has news, so an idle replica asks little."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from filelock import FileLock

from memfabric.errors import MemFabricError
from memfabric.sync.feed import Feed
from memfabric.sync.link import Link
from memfabric.sync.messages import Position
from memfabric.sync.protocol import Hub, HubReplaced, SyncFailed
from memfabric.sync.report import SyncRound
from memfabric.sync.round import Options
from memfabric.sync.state import SyncState

if TYPE_CHECKING:
    from memfabric.sync.service import Sync

_TICK_SECONDS = 0.5
_LOCK_POLL_SECONDS = 1
_FIRST_PAUSE = 2  # The pause after a failure is longer than the poll, so that another process gets its turn.
_LONGEST_PAUSE = 20
_SHORT_REST = 3  # A file that is being saved is tried again after this.
_LONGEST_REST = 600  # After this, the files that are waiting are tried again.
_SHORTEST_WAIT = 5  # A request for news that ends sooner without any is not repeated until then.
_FILES_PER_WRITE = 20  # Every call that writes must wait for such a write.

log = logging.getLogger(__name__)


class _Stopped(Exception):
    """Leaves a round between two writes."""


class Watcher:
    def __init__(
        self, sync: "Sync", stop: threading.Event, report: Callable[[SyncRound | MemFabricError], None]
    ) -> None:
        self._sync, self._stop, self._report = sync, stop, report
        self._view = sync.whole_view
        self._hub_has_news = threading.Event()
        self._listener: threading.Thread | None = None
        self._pause = _FIRST_PAUSE

    def run(self) -> None:
        """One process watches at a time. One that fails gives up the lock, as another may have the proxy it lacks."""
        lock = FileLock(self._view.data_dir / "system" / "sync-watch.lock", timeout=0)
        while not self._stop.is_set():
            try:
                lock.acquire()
            except OSError:
                self._stop.wait(_LOCK_POLL_SECONDS)
                continue
            try:
                self._make_rounds()
            except _Stopped:
                return
            except Exception as error:  # No failure may end syncing for as long as a server runs.
                self._note(error)
            finally:
                lock.release()
            self._stop.wait(self._pause)

    def _make_rounds(self) -> None:
        """Return when stopped, or parted from the hub."""
        retry = True
        while not self._stop.is_set() and self._sync.files.exists():
            self._hub_has_news.clear()
            result = self._sync.make_round(
                Options(progress=self._give_way, files_per_write=_FILES_PER_WRITE, retry=retry)
            )
            self._report(result)
            self._pause = _FIRST_PAUSE
            if any(each.reason in ("being_saved", "stale") for each in result.waiting):
                self._rest(_SHORT_REST)
                retry = False
            else:
                retry = not self._rest(_LONGEST_REST)

    def _note(self, error: Exception) -> None:
        if not isinstance(error, MemFabricError):
            log.exception("Sync has a fault.")
            kind = type(error).__name__
            error = SyncFailed(f"Sync has a fault ({kind}), and will try again. The server's log says where.")
        if self._sync.files.exists():
            self._sync.files.note_failure(error)
        self._report(error)
        self._pause = min(self._pause + _FIRST_PAUSE, _LONGEST_PAUSE)

    def _give_way(self, done: int, total: int) -> None:
        if self._stop.wait(0.02 if done < total else 0):
            raise _Stopped

    def _rest(self, seconds: float) -> bool:
        """Wait until either side has news, and return whether one has."""
        link, feed = self._sync.files.load(), Feed(self._view)
        with SyncState(self._view.data_dir) as state:
            hub, local = state.position("hub"), state.position("local")
        until = time.monotonic() + seconds
        while not self._stop.wait(_TICK_SECONDS) and time.monotonic() < until:
            if not (link and hub and local) or self._sync.files.load() != link:
                return True
            if self._hub_has_news.is_set() or feed.has_news(local):
                return True
            if not (self._listener and self._listener.is_alive()):
                self._listener = threading.Thread(target=self._listen, args=(link, hub), daemon=True)
                self._listener.start()
        return False

    def _listen(self, link: Link, since: Position) -> None:
        started = time.monotonic()
        try:
            with self._sync.connect(link) as transport:
                has_news = Hub(transport, None).wait(since)
        except (MemFabricError, HubReplaced):
            # The round that follows says why. A proxy that cuts every long request must not make it spin.
            self._stop.wait(started + _SHORTEST_WAIT - time.monotonic())
            has_news = True
        if has_news:
            self._hub_has_news.set()
        elif not self._stop.wait(started + _SHORTEST_WAIT - time.monotonic()) and self._sync.files.exists():
            self._sync.files.note_success(self._view.clock())
