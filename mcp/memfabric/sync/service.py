"""`Memory.sync`: a replica's rounds and status, and a hub's answers. What only a round needs is imported by then."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from memfabric.errors import Conflict, Invalid, MemFabricError, StorageError
from memfabric.search.results import Progress
from memfabric.sync.link import Link, LinkFiles, Note
from memfabric.sync.results import HubPurge, SyncRound, SyncStatus, Waiting
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.sync.protocol import Transport
    from memfabric.sync.round import Options

_CUT_OFF_SECONDS = 86400
_TIMEOUT_SECONDS = 120


def _over_http(link: Link) -> AbstractContextManager[Transport]:
    from memfabric.sync import http

    return http.connected(link)


class Sync:
    def __init__(self, view: View) -> None:
        self._view, self._files = view, LinkFiles(view.data_dir)
        self.connect: Callable[[Link], AbstractContextManager[Transport]] = _over_http

    @property
    def url(self) -> str | None:
        """The hub's address, if this memory is a replica."""
        link = self._files.load()
        return link.url if link else None

    def check_hub(self, url: str) -> None:
        """Refuse any hub but the one that this memory has already, if it has one."""
        from memfabric.network import checked_address

        other = checked_address(url, called=repr(url[:100]))
        with suppress(StorageError):  # A damaged link is mended by joining again.
            if self.url not in (None, other):
                raise Conflict(
                    f"This memory syncs with {self.url}, so nothing was sent to {other}. To keep a second memory, "
                    "give it a MEMFABRIC_DATA_DIR of its own. If the hub has moved, run `memfabric sync --stop` first."
                )

    def join(
        self,
        url: str,
        token: str | None = None,
        *,
        dry_run: bool = False,
        allow_deletions: bool = False,
        release: bool = False,
        progress: Progress | None = None,
        confirm: Callable[[str], bool] | None = None,
    ) -> SyncRound:
        """Become a replica of the hub at `url`, and make a round. Nothing is saved unless the hub accepts the token."""
        from memfabric.sync import http
        from memfabric.sync.protocol import Hub
        from memfabric.sync.round import Options
        from memfabric.sync.side import Side, local_changes

        self._view.require_write_access()
        link = http.checked(url, token)
        self.check_hub(url)
        with self.connect(link) as transport:
            there = {(file.path, file.sha) for file in Hub(transport, None).changes(None).files}
        if confirm and not dry_run and not self._files.exists():
            with self._view.sync.state() as state:
                here = local_changes(Side(self._view.sync.whole), state).files
            count = sum((file.path, file.sha) not in there for file in here)
            if count and not confirm(f"Joining sends {count} of this memory's files to {link.url}."):
                raise Invalid("Nothing was sent, and the two are not joined.")
        if not dry_run:
            self._files.save(link)
        return self._round(link, Options(dry_run, allow_deletions, release, progress))

    def run(
        self,
        *,
        dry_run: bool = False,
        allow_deletions: bool = False,
        release: bool = False,
        progress: Progress | None = None,
    ) -> SyncRound:
        """Make one round. `release` also syncs the files that wait for the owner because of a purge."""
        from memfabric.sync.round import Options

        return self._round(self._link(), Options(dry_run, allow_deletions, release, progress))

    def stop(self) -> bool:
        """Part from the hub. The files stay on both sides. Returns whether there was a hub."""
        self._view.require_write_access()
        if not self._files.exists():
            return False
        with self._alone(), self._view.sync.state() as state:
            state.start_over()
            state.scrub()
            self._files.remove()
        return True

    def status(self) -> SyncStatus | None:
        """None unless this memory is a replica. The hub is not asked."""
        if not self._files.exists():
            return None
        from memfabric.sync.side import Side, local_changes

        note, url, waiting = self._files.note(), "", {}
        try:
            url = self._link().url
            with self._view.sync.state() as state:
                changed = local_changes(Side(self._view), state).files
                agreed = {path: row.sha for path, row in state.agreed(file.path for file in changed).items()}
                unsent = [file.path for file in changed if file.sha != agreed.get(file.path)]
                waiting = {path: Waiting(path, "unsent", "local") for path in unsent} | state.waiting()
        except MemFabricError as error:
            note = Note(note.last_round, str(error))
        shown = tuple(each for path, each in sorted(waiting.items()) if self._view.access.sees(path))
        # A cause may name or count files of any folder.
        failure = (
            ("The owner's `memfabric status` says why.")
            if note.failure and self._view.access.is_confined
            else note.failure
        )
        return SyncStatus(url, self._time(note.last_round), shown, failure)

    def cut_off_since(self) -> datetime | None:
        """The time of the last round, if that was more than a day ago."""
        last = self._files.note().last_round
        return self._time(last) if last and self._view.clock() - last > _CUT_OFF_SECONDS else None

    def send_purge(self, secret: str | None = None) -> HubPurge | None:
        """After a purge on a replica, bring it to the hub. Its history is erased only with the owner's secret."""
        if not (link := self._files.load()):
            return None
        from memfabric.sync.protocol import Hub, HubReplaced
        from memfabric.sync.round import send_purges
        from memfabric.sync.state import key_of

        try:
            waiting = {key_of(each.path) for each in self.run().waiting}
        except MemFabricError as error:
            return HubPurge(link.url, "not_sent", str(error))
        with self._view.sync.state() as state:
            if waiting & {mark.key for mark in state.unsent_marks()}:
                return HubPurge(link.url, "not_sent")
            for token in dict.fromkeys((link.token, secret or link.token)):
                with suppress(MemFabricError, HubReplaced), self.connect(Link(link.url, token)) as transport:
                    hub = Hub(transport, state.position("seen"))
                    hub.erase([])  # Refused unless it is the owner who asks.
                    send_purges(hub, state)
                    return HubPurge(link.url, "erased")
        return HubPurge(link.url, "in_history")

    def watch(self, stop: threading.Event, report: Callable[[SyncRound | MemFabricError], None]) -> None:
        """Make a round whenever either side changes, until `stop` is set. One process does so at a time."""
        while not stop.is_set():
            if self._files.exists():
                from memfabric.sync.watch import Watcher

                Watcher(self._view.sync.whole, self._files, self.connect, self._round, stop, report).run()
            stop.wait(1)

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """For a server. It notices when the memory becomes a replica, and a failure shows only in `status`."""
        stop = threading.Event()
        thread = threading.Thread(target=self.watch, args=(stop, lambda _: None), name="memfabric-sync", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(2)  # A round may be left at any point.

    def answer(self, action: str, request: bytes, *, is_owner: bool = False) -> tuple[bytes, bool]:
        """As a hub: the reply to a replica, and whether it is final. If not, it is better asked again shortly."""
        from memfabric.sync.protocol import answer

        return answer(self._view, action, request, is_owner=is_owner)

    def _link(self) -> Link:
        if link := self._files.load():
            return link
        raise Invalid("This memory has no hub. Join one with `memfabric sync URL`, with its token in MEMFABRIC_TOKEN.")

    def _round(self, link: Link, options: Options) -> SyncRound:
        from memfabric.sync.round import Round

        self._view.require_write_access()
        view = self._view.sync.whole
        with self._alone():
            if options.dry_run:
                with view.sync.state() as state, self.connect(link) as transport:
                    return Round(view, state, transport, options).run(link.url)
            link = self._link()  # It may have changed while another round was waited for.
            try:
                with view.sync.state() as state, self.connect(link) as transport:
                    result = Round(view, state, transport, options).run(link.url)
            except MemFabricError as error:
                self._files.set_note(Note(self._files.note().last_round, str(error)))
                raise
            self._files.set_note(Note(float(view.clock())))
            return result

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock

        lock = FileLock(self._view.data_dir / "system" / "sync.lock")
        try:
            lock.acquire(_TIMEOUT_SECONDS)
        except TimeoutError:
            raise Conflict(
                "Another process is in the middle of a long round. Try again when it has finished."
            ) from None
        except OSError as error:
            raise StorageError(
                f"Sync cannot keep its records on this disk: {error.strerror}. Check its free space and permissions."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def _time(self, timestamp: float | None) -> datetime | None:
        return None if timestamp is None else datetime.fromtimestamp(timestamp, self._view.now().tzinfo)
