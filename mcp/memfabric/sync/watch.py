"""Rounds as they are needed. The hub holds a request open until it has news, so an idle replica asks little."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from filelock import FileLock

from memfabric.errors import MemFabricError
from memfabric.sync.link import Link, LinkFiles, Note
from memfabric.sync.protocol import Hub, HubReplaced, SyncFailed, Transport
from memfabric.sync.results import WAIT_SECONDS, Position, SyncRound
from memfabric.sync.round import Options
from memfabric.view.view import View

_TICK_SECONDS = 0.5
_LONGEST_PAUSE = 20  # Between attempts that fail.
_LONGEST_REST = 600  # A file that could not be read is tried again by then.
_FILES_PER_WRITE = 20  # Few, as calls that write must wait for each.

log = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


@dataclass
class Watcher:
    view: View
    files: LinkFiles
    connect: Callable[[Link], AbstractContextManager[Transport]]
    make_round: Callable[[Link, Options], SyncRound]
    stop: threading.Event
    report: Callable[[SyncRound | MemFabricError], None]
    _hub_has_news: threading.Event = field(default_factory=threading.Event)
    _listener: threading.Thread | None = None

    def run(self) -> None:
        """Returns at once if another process is watching, and otherwise when stopped or parted from the hub."""
        with suppress(OSError, _Stopped), FileLock(self.view.data_dir / "system" / "sync-watch.lock", timeout=0):
            pause = 2
            while not self.stop.is_set() and self.files.exists():
                try:
                    if link := self.files.load():
                        self._hub_has_news.clear()
                        self.report(
                            self.make_round(link, Options(progress=self._give_way, files_per_write=_FILES_PER_WRITE))
                        )
                        pause = 2
                        self._rest(link)
                except _Stopped:
                    raise
                except Exception as error:  # No failure may end syncing for as long as a server runs.
                    self._note(error)
                    self.stop.wait(pause)
                    pause = min(pause * 2, _LONGEST_PAUSE)

    def _note(self, error: Exception) -> None:
        if not isinstance(error, MemFabricError):
            log.exception("Sync has a fault.")
            error = SyncFailed(
                f"Sync has a fault ({type(error).__name__}), and will try again. The server's log says where."
            )
        if self.files.exists():
            self.files.set_note(Note(self.files.note().last_round, str(error)))
        self.report(error)

    def _give_way(self, done: int, total: int) -> None:
        if self.stop.wait(0.02 if done < total else 0):
            raise _Stopped

    def _rest(self, link: Link) -> None:
        with self.view.sync.state() as state:
            hub, local = state.position("hub"), state.position("local")
        until = time.monotonic() + _LONGEST_REST
        while not self.stop.wait(_TICK_SECONDS) and hub and local and time.monotonic() < until:
            if self._hub_has_news.is_set() or self.view.sync.has_news(local) or self.files.load() != link:
                return
            if not (self._listener and self._listener.is_alive()):
                self._listener = threading.Thread(target=self._listen, args=(link, hub), daemon=True)
                self._listener.start()

    def _listen(self, link: Link, since: Position) -> None:
        started = time.monotonic()
        try:
            with self.connect(link) as transport:
                has_news = Hub(transport, None).wait(since)
        except (MemFabricError, HubReplaced):
            # The round that follows says why. A proxy that cuts every long request must not make it spin.
            self.stop.wait(started + _LONGEST_PAUSE / 5 - time.monotonic())
            has_news = True
        if has_news:
            self._hub_has_news.set()
        elif not self.stop.wait(started + WAIT_SECONDS / 5 - time.monotonic()) and self.files.exists():
            self.files.set_note(Note(float(self.view.clock())))
