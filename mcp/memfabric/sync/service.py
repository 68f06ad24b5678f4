"""`Memory.sync`: joining a hub, making rounds, and saying how things stand.

Every listing comes here, so what only a round needs is imported when one is made.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from memfabric.errors import Conflict, Invalid, MemFabricError, StorageError
from memfabric.search.results import Progress
from memfabric.store.changes import Edit
from memfabric.store.spaces import Level, Spaces
from memfabric.sync.link import FOLDER_MARKER, Link, LinkFiles, disk_failure, level_in
from memfabric.sync.report import HubPurge, SyncRound, SyncStatus, Waiting
from memfabric.topics.phrasing import counted
from memfabric.view.access import only_adds
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.sync.protocol import Transport
    from memfabric.sync.round import Options

_CUT_OFF_SECONDS = 86400
_LOCK_SECONDS = 120


def _over_http(link: Link) -> AbstractContextManager[Transport]:
    from memfabric.sync.protocol import over_http

    return over_http(link)


class Sync:
    def __init__(self, view: View) -> None:
        self._view, self.files = view, LinkFiles(view.data_dir, view.store.folder.root)
        # A replica syncs all that it holds, also from a process whose client is given a part.
        self.whole_view = replace(view, spaces=Spaces(), grants=())
        self.connect: Callable[[Link], AbstractContextManager[Transport]] = _over_http

    @property
    def url(self) -> str | None:
        """The hub's address, if this memory is a replica."""
        link = self.files.load()
        return link.url if link else None

    # Joining and parting

    def check_hub(self, url: str) -> str:
        """Return a hub's address in its usual form. Refuse any hub but the one that this memory has already."""
        from memfabric.network import checked_address

        address = checked_address(url, called=repr(url[:100]))
        if (link := self._readable_link()) and link.url != address:
            raise Conflict(
                f"This memory syncs with {link.url}, so nothing was sent to {address}. To keep a second memory, give "
                "it a MEMFABRIC_DATA_DIR of its own. If the hub has moved, run `memfabric sync --stop` first."
            )
        return address

    def join(
        self,
        url: str,
        token: str | None = None,
        *,
        dry_run: bool = False,
        allow_deletions: bool = False,
        restore_deleted: bool = False,
        release: bool = False,
        progress: Progress | None = None,
        confirm: Callable[[str], bool] | None = None,
    ) -> SyncRound:
        """Become a replica of the hub at `url`, and make a round. Nothing is saved unless the hub accepts the token.

        If that round would be a first one and send files, `confirm` is told how many, and can call it off.
        """
        from memfabric.network import checked_token
        from memfabric.sync.round import Options

        self._view.require_write_access()
        earlier = self._readable_link()
        link = Link(self.check_hub(url), checked_token(token), earlier.folder if earlier else "")
        if not restore_deleted:
            self._check_folder(link)
        count = self._count_first_files(link)
        statement = f"Joining sends {counted(count, 'file')} of this memory to {link.url}."
        if count and confirm and not dry_run and not confirm(statement):
            raise Invalid("Nothing was sent, and the two are not joined.")
        if not dry_run:
            self.files.save(link)
        options = Options(dry_run, allow_deletions, restore_deleted, release, progress, is_joining=True)
        result = self.make_round(options, link if dry_run else None)
        return result if earlier else replace(result, first=True, hub_replaced=False)

    def stop(self) -> bool:
        """Part from the hub, and return whether there was one. The files stay on both sides.

        The bases stay too, so that a later join of the same hub can tell what either side removed meanwhile.
        """
        self._view.require_write_access()
        if not self.files.exists():
            return False
        with self._locked():
            self.files.remove()
        return True

    # Rounds

    def run(
        self,
        *,
        dry_run: bool = False,
        allow_deletions: bool = False,
        restore_deleted: bool = False,
        release: bool = False,
        progress: Progress | None = None,
    ) -> SyncRound:
        """Make one round. The options are those of `memfabric sync`."""
        from memfabric.sync.round import Options

        return self.make_round(Options(dry_run, allow_deletions, restore_deleted, release, progress))

    def make_round(self, options: Options, link: Link | None = None) -> SyncRound:
        """Make one round with the saved hub, or for a dry run with another."""
        self._view.require_write_access()
        with self._locked():
            link = link or self._link()
            if options.dry_run:
                return self._round(link, options)
            try:
                result = self._round(link, options)
            except MemFabricError as error:
                self.files.note_failure(error)
                raise
            self.files.note_success(self._view.clock())
            return result

    def send_purge(self, secret: str | None = None) -> HubPurge | None:
        """After a purge on a replica, bring it to the hub. Its history is erased only with the owner's secret."""
        if not (link := self.files.load()):
            return None
        from memfabric.purge.marks import PurgeMarks, key_of
        from memfabric.sync.messages import Purges
        from memfabric.sync.protocol import Hub, HubReplaced
        from memfabric.sync.round import send_purges
        from memfabric.sync.state import SyncState

        try:
            with PurgeMarks(self._view.data_dir) as marks:
                unsent = marks.unsent()
            waiting = [each.path for each in self.run().waiting]
        except MemFabricError as error:
            return HubPurge(link.url, "not_sent", str(error))
        with SyncState(self._view.data_dir) as state, PurgeMarks(self._view.data_dir) as marks:
            is_marked = set(map(key_of, waiting)) & {mark.key for mark in marks.unsent()}
            if is_marked or any(base.redacted for base in state.bases(waiting).values()):
                return HubPurge(link.url, "not_sent")
            for token in dict.fromkeys((link.token, secret or link.token)):
                with suppress(MemFabricError, HubReplaced), self.connect(Link(link.url, token)) as transport:
                    hub = Hub(transport, state.position("seen"))
                    hub.erase(Purges([], []))  # It is refused unless the owner asks.
                    send_purges(hub, marks, unsent, waiting, self.whole_view.history.records())
                    return HubPurge(link.url, "erased")
        return HubPurge(link.url, "in_history")

    def watch(self, stop: threading.Event, report: Callable[[SyncRound | MemFabricError], None]) -> None:
        """Make a round whenever either side changes, until `stop` is set. One process does so at a time."""
        while not (stop.is_set() or self.files.exists()):
            stop.wait(1)
        if not stop.is_set():
            from memfabric.sync.watch import Watcher

            Watcher(self, stop, report).run()

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Watch while a server runs. It notices when the memory becomes a replica, and fails only in `status`."""
        stop = threading.Event()
        thread = threading.Thread(target=self.watch, args=(stop, lambda _: None), name="memfabric-sync", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(2)  # A round may be left at any point.

    # How things stand

    def status(self) -> SyncStatus | None:
        """Return None unless this memory is a replica. The hub is not asked."""
        if not self.files.exists():
            return None
        from memfabric.sync.round import unsent_paths
        from memfabric.sync.side import Side
        from memfabric.sync.state import SyncState

        last, url, waiting = self.files.last_round(), "", {}
        failure = last.failure
        try:
            url = self._link().url
            with SyncState(self._view.data_dir) as state:
                unsent = unsent_paths(Side(self._view), state)
                waiting = {path: Waiting(path, "unsent", "local") for path in unsent} | state.waiting()
        except MemFabricError as error:
            failure = str(error)
        if failure and self._view.access.is_confined:  # A cause may name or count the files of any folder.
            failure = "The owner's `memfabric status` says why."
        shown = tuple(each for path, each in sorted(waiting.items()) if self._view.access.sees(path))
        return SyncStatus(url, self._time(last.at), shown, failure)

    def cut_off_since(self) -> datetime | None:
        """Return the time of the last round, if that was more than a day ago."""
        last = self.files.last_round().at
        return self._time(last) if last and self._view.clock() - last > _CUT_OFF_SECONDS else None

    def stays_here(self, change: int | None) -> list[str]:
        """Return a warning for each file of a change that this replica's token cannot send to the hub."""
        link = self._readable_link()
        if not (change and link and (link.read_only or link.spaces)):
            return []
        from memfabric.markdown import parts

        spaces, warnings = Spaces.parse(link.spaces or None), []
        can_share = not link.read_only and spaces.home and spaces.level(spaces.home) >= Level.APPEND
        for edit in self._view.history.edits(change):
            name, level = self._view.files.name_of(edit.path), level_in(spaces, edit.path)
            if level < Level.READ and not parts.only_in(edit.after or "", edit.before or "", marks=True):
                continue  # The hub never had what was taken out of this file.
            if link.read_only or level < Level.APPEND:
                advice = f" To share it, move it into {spaces.home}/." if can_share else ""
                warnings.append(f"This stays on this machine: its token for the hub may not write to {name}.{advice}")
            elif level == Level.APPEND and not self._has_only_grown(edit.path):
                warnings.append(
                    f"This stays on this machine: its token for the hub may only add to {name}, and earlier text there "
                    "was changed here. Nothing more of that file is sent until that change is undone."
                )
        return warnings

    def _has_only_grown(self, path: str) -> bool:
        """Tell whether a file differs from its base by additions at most."""
        from memfabric.sync.state import SyncState

        with SyncState(self._view.data_dir) as state:
            base, file = state.text(path), self._view.files.read(path)
        text = file.text if file else None
        return text == base or only_adds(Edit(path, base, text))

    # The steps

    def _round(self, link: Link, options: Options) -> SyncRound:
        from memfabric.purge.marks import PurgeMarks
        from memfabric.sync.round import Round
        from memfabric.sync.state import SyncState

        if not options.restore_deleted:
            self._check_folder(link)
        data_dir = self._view.data_dir
        with SyncState(data_dir) as state, PurgeMarks(data_dir) as marks, self.connect(link) as transport:
            this_round = Round(self.whole_view, state, marks, transport, options)
            result = this_round.run(link.url)
        if this_round.grant and not options.dry_run:
            self._note_grant(link, ",".join(result.spaces), this_round.grant.read_only)
        return result

    def _note_grant(self, link: Link, spaces: str, read_only: bool) -> None:
        """Keep what the token may do, so that a write can say at once what will not be sent."""
        marker = self.files.mark_folder(self._view.store.lock)
        known = replace(link, folder=marker, spaces=spaces, read_only=read_only)
        if spaces != link.spaces:
            # A folder with no file in it is not synced, yet must be there to write to.
            for folder in Spaces.parse(spaces or None).folders:
                with suppress(MemFabricError):
                    self.whole_view.folders.create(folder)
        if known != link and self.files.load() == link:
            self.files.save(known)

    def _check_folder(self, link: Link) -> None:
        if link.folder and self.files.folder() != link.folder:
            raise Conflict(
                f"{self._view.store.folder.root} is not the folder that was synced: it lacks that one's "
                f"{FOLDER_MARKER}. Nothing was sent. Put that folder back, or name it in MEMFABRIC_MEMORY_DIR. To sync "
                "this folder from now on, and get the hub's files into it, run `memfabric sync --restore-deleted`."
            )

    def _count_first_files(self, link: Link) -> int:
        """Count the files that a first round would send. It is 0 if a replica is only being given a new token."""
        from memfabric.sync.protocol import Hub
        from memfabric.sync.round import count_first_files
        from memfabric.sync.side import Side
        from memfabric.sync.state import SyncState

        with SyncState(self._view.data_dir) as state, self.connect(link) as transport:
            hub, seen = Hub(transport, None), state.position("seen")
            is_known = self.files.exists() and seen and hub.has(seen)
            return 0 if is_known else count_first_files(Side(self.whole_view), hub)

    def _link(self) -> Link:
        if link := self.files.load():
            return link
        raise Invalid("This memory has no hub. Join one with `memfabric sync URL`, with its token in MEMFABRIC_TOKEN.")

    def _readable_link(self) -> Link | None:
        """A damaged link counts as none, as joining again is what mends it."""
        with suppress(StorageError):
            return self.files.load()
        return None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock

        lock = FileLock(self._view.data_dir / "system" / "sync.lock")
        try:
            lock.acquire(_LOCK_SECONDS)
        except TimeoutError:
            raise Conflict(
                "Another process is in the middle of a long round. Try again when it has finished."
            ) from None
        except OSError as error:
            raise disk_failure(error) from error
        try:
            yield
        finally:
            lock.release()

    def _time(self, timestamp: float | None) -> datetime | None:
        return None if timestamp is None else datetime.fromtimestamp(timestamp, self._view.now().tzinfo)
