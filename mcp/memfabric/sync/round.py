"""One round: list both sides' changes, merge, write here, write on the hub, and repeat until nothing is left.

What will be agreed is staged before each write, so a kill or a lost reply leaves no doubt about the common ancestor.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memfabric.errors import Conflict, Stale
from memfabric.search.results import Progress
from memfabric.sync.plan import Survey, Unit, deletions, plan
from memfabric.sync.protocol import Hub, HubReplaced, SyncFailed, Transport
from memfabric.sync.reconcile import Outcome, Reconciler
from memfabric.sync.results import PurgeMark, SyncRound, Ticket, Waiting, Where, Write
from memfabric.sync.side import Side, local_changes
from memfabric.sync.state import SyncState, key_of
from memfabric.view.view import View

_MOST_PASSES = 5
_FREE_DELETIONS = 10
_WRITE_BYTES = 2 << 20


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    allow_deletions: bool = False
    release: bool = False  # Sync the files that wait for the owner because of a purge.
    progress: Progress | None = None
    files_per_write: int = 200  # Other writers wait for each write.


class Round:
    def __init__(self, view: View, state: SyncState, transport: Transport, options: Options) -> None:
        self._state, self._options = state, options
        self._hub, self._local = Hub(transport, state.position("seen")), Side(view)
        self._batch = f"sync-{os.urandom(6).hex()}"
        self._waiting = state.waiting()
        self._changed: defaultdict[Where, set[str]] = defaultdict(set)
        self._deleted: defaultdict[Where, set[str]] = defaultdict(set)
        self._conflicts: set[str] = set()
        self._spaces: tuple[str, ...] = ()
        self._numbers: dict[Where, int] = {}  # The latest change known on each side.
        self._purges = 0

    def run(self, url: str) -> SyncRound:
        first, replaced = self._state.position("hub") is None, False
        for _ in range(_MOST_PASSES):
            try:
                if self._pass():
                    break
            except HubReplaced:
                self._start_over()
                first = replaced = True
            except Stale:  # A purge was made here, so the texts at hand must be read again.
                self._waiting = self._state.waiting()
        result = SyncRound(
            url,
            received=tuple(sorted(self._changed["local"])),
            sent=tuple(sorted(self._changed["hub"])),
            deleted_here=tuple(sorted(self._deleted["local"])),
            deleted_on_hub=tuple(sorted(self._deleted["hub"])),
            conflicts=tuple(sorted(self._conflicts)),
            waiting=tuple(each for _, each in sorted(self._waiting.items())),
            first=first,
            hub_replaced=replaced,
            dry_run=self._options.dry_run,
            spaces=self._spaces,
        )
        return replace(result, batch=self._batch) if result.moved and not result.dry_run else result

    def _start_over(self) -> None:
        if self._options.dry_run:
            self._state = SyncState(None)
        self._state.start_over()
        self._hub.seen, self._waiting = None, {}

    def _pass(self) -> bool:
        """Returns whether the round is over. After a write it is not: the cursors have yet to pass it."""
        state, options = self._state, self._options
        if staged := state.staged():
            side, ticket = staged
            state.unstage(side, (self._hub if side == "hub" else self._local).receipt(ticket), self._hub.seen)
        self._purges = state.purges()
        cursors = state.position("hub"), state.position("local")
        # A name that a purge has erased here can be found only in a list of all the hub's.
        changes = self._hub.changes(
            replace(cursors[0], scope="") if cursors[0] and state.has_nameless() else cursors[0]
        )
        hub, local = Survey(self._hub, changes), Survey(self._local, local_changes(self._local, state))
        self._numbers = {"hub": hub.position.number, "local": local.position.number}
        first, self._spaces = cursors[0] is None, changes.spaces
        units = plan(hub, local, state, self._waiting, first=first, retry_all=options.release)
        if not (options.allow_deletions or options.dry_run):
            self._check_deletions(units, hub, local)

        reconciler = Reconciler(hub, local, state, dict(self._waiting), first, options.release)
        done = 0
        for chunk, hub_authors, local_authors in self._chunks(units, hub, local):
            outcomes, left = reconciler.outcomes(chunk)
            for unit in chunk:
                for path in unit.paths:
                    self._waiting.pop(path, None)
            self._waiting |= {each.path: each for each in left}
            self._send(self._receive(outcomes, hub, local, hub_authors), local, local_authors)
            done += len(chunk)
            if options.progress:
                options.progress(done, len(units))
        if options.dry_run:
            return True
        if any(each.reason == "stale" for each in self._waiting.values()):
            return False
        if units or cursors != (hub.position, local.position) or state.has_nameless():
            state.finish(hub.position, local.position, self._waiting.values(), purges=self._purges)
        if changes.is_owner:
            send_purges(self._hub, state)
        return self._numbers == {"hub": hub.position.number, "local": local.position.number}

    def _check_deletions(self, units: list[Unit], hub: Survey, local: Survey) -> None:
        here, there = deletions(units, hub, local)
        count = max(here, there)
        if count > _FREE_DELETIONS and count * 2 > (total := self._state.count_files()):
            raise Conflict(
                f"Sync has stopped, as it would delete {count} of {total} files here, which are gone from the hub. If "
                "that is meant, run `memfabric sync --allow-deletions`. To put them back there, run `memfabric sync "
                "--stop` and join again."
                if here > there
                else f"Sync has stopped, as it would delete {count} of {total} files on the hub, which are "
                "gone from here. "
                "If that is meant, run `memfabric sync --allow-deletions`. To get them back, run `memfabric sync "
                "--stop` and join again."
            )

    def _chunks(self, units: list[Unit], hub: Survey, local: Survey) -> Iterator[tuple[list[Unit], str, str]]:
        """Units by whose work they carry, as many at a time as make one write."""
        by_authors = defaultdict(list)
        for unit in units:
            by_authors[hub.authors(unit.paths, unit.hub_number), local.authors(unit.paths, unit.local_number)].append(
                unit
            )
        for authors, group in by_authors.items():
            chunk: list[Unit] = []
            size = 0
            for unit in group:
                weight = sum(max(side.files[p].size, 0) for side in (hub, local) for p in unit.paths if p in side.files)
                if chunk and (size + weight > _WRITE_BYTES or len(chunk) >= self._options.files_per_write):
                    yield chunk, *authors
                    chunk, size = [], 0
                chunk.append(unit)
                size += weight
            yield chunk, *authors

    def _receive(self, outcomes: list[Outcome], hub: Survey, local: Survey, authors: str) -> list[Outcome]:
        """Write the results here. Returns those that may go on to the hub."""
        numbers = hub.position.number, local.position.number
        # What has never been here has no past to erase afterwards, which spares a new replica the work.
        self._follow_purges([o for o in outcomes if not o.unit.agreed and not any(f.sha for f in o.local.values())])
        in_place = [outcome for outcome in outcomes if not outcome.puts("local")]
        written = self._write("local", [o for o in outcomes if o.puts("local")], authors, numbers)
        self._conflicts.update(path for each in in_place + written for path in each.result.conflicts)
        rows = [row for o in in_place if o.changes_agreement() for row in o.agreed_once_written("local", *numbers)]
        if rows and not self._options.dry_run:
            self._state.agree(rows, self._hub.seen, purges=self._purges)
        self._follow_purges(in_place + written)
        for outcome in in_place + written:
            if outcome.held:
                self._waiting |= {path: Waiting(path, "purged_on_hub", "local") for path in outcome.unit.paths}
        return [outcome for outcome in in_place + written if not outcome.held]

    def _send(self, outcomes: list[Outcome], local: Survey, authors: str) -> None:
        numbers = 0, local.position.number
        purged = [outcome for outcome in outcomes if outcome.purged_here and not self._options.dry_run]
        for outcome in purged:  # The hub may have renamed the file, and then the new name has the past.
            keys = set(map(key_of, outcome.unit.paths))
            nonces = {mark.nonce for mark in self._state.unsent_marks() if mark.key in keys}
            self._state.put_marks((PurgeMark(key, nonce) for key in keys for nonce in nonces), unsent=True)
        self._write("hub", [outcome for outcome in outcomes if outcome.puts("hub")], authors, numbers)
        if purged:
            self._state.forget_deleted(path for outcome in purged for path in outcome.unit.paths)

    def _write(self, side: Where, outcomes: list[Outcome], authors: str, numbers: tuple[int, int]) -> list[Outcome]:
        """Make one change on one side, leaving out the units that it refuses. Returns the others."""
        while outcomes and not self._options.dry_run:
            ticket = Ticket(self._batch, self._numbers[side])
            rows = [row for outcome in outcomes for row in outcome.agreed_once_written(side, *numbers)]
            self._state.stage(rows, side, ticket, self._hub.seen, purges=self._purges)
            write = Write(ticket, authors, [put for outcome in outcomes for put in outcome.puts(side)])
            written = (self._hub if side == "hub" else self._local).write(write)
            self._state.unstage(side, written.number, self._hub.seen)
            if written.number is not None:
                self._numbers[side] = written.number
                break
            others = []
            for outcome in outcomes:
                if reasons := [written.refused[path] for path in outcome.unit.paths if path in written.refused]:
                    self._waiting |= {path: Waiting(path, reasons[0], side) for path in outcome.unit.paths}
                else:
                    others.append(outcome)
            if len(others) == len(outcomes):
                raise SyncFailed(
                    "The hub's reply is not one that this release understands. Check the address, and upgrade the "
                    "older side."
                )
            outcomes = others
        for put in (put for outcome in outcomes for put in outcome.changed(side)):
            (self._deleted if put.text is None else self._changed)[side].add(put.path)
        return outcomes

    def _follow_purges(self, outcomes: list[Outcome]) -> None:
        purged = [outcome for outcome in outcomes if outcome.new_purges]
        if purged and not self._options.dry_run:
            self._state.forget_deleted(path for outcome in purged for path in outcome.unit.paths)
            self._local.erase([PurgeMark(key_of(p), n) for o in purged for p in o.unit.paths for n in o.new_purges])
            for outcome in purged:
                outcome.new_purges = set()


def send_purges(hub: Hub, state: SyncState) -> None:
    """Have the hub erase the past of files that were purged here, once it has got their new text."""
    blocked = set(map(key_of, state.waiting()))
    if marks := [mark for mark in state.unsent_marks() if mark.key not in blocked]:
        hub.erase(marks)
        state.put_marks(marks)
