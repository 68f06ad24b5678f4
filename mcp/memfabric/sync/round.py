"""One round: list both sides, merge, write here, write on the hub, and repeat until nothing is left.

Each repetition is a pass. The new bases are staged before each write, so a kill or a lost reply leaves no doubt about
which version the two sides share.
"""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace

from memfabric.errors import Conflict, Stale
from memfabric.markdown import names
from memfabric.purge.erasing import follow
from memfabric.purge.marks import Mark, PurgeMarks, key_of
from memfabric.search.results import Progress
from memfabric.store.records import Record
from memfabric.sync.messages import Changes, ChangesWanted, Purges, Write, WriteId, Written
from memfabric.sync.plan import FileGroup, Plan, is_stock_rules
from memfabric.sync.protocol import BadReply, Hub, HubReplaced, NoAnswer, RequestTooLarge, Transport
from memfabric.sync.reconcile import Outcome, reconcile
from memfabric.sync.report import Reason, SyncRound, Waiting, Where
from memfabric.sync.side import Side, marks_of
from memfabric.sync.snapshot import Snapshot
from memfabric.sync.state import Base, SyncState
from memfabric.view.view import View

_MOST_PASSES = 5
_WRITE_BYTES = 2 << 20
_SMALL_WRITE_CHARACTERS = 500_000  # No proxy's limit is expected below this.
_RECORDS_PER_WRITE = 2000


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    allow_deletions: bool = False
    restore_deleted: bool = False
    release: bool = False  # Sync the files that wait for the owner.
    progress: Progress | None = None
    files_per_write: int = 200  # Other writers wait for each write.
    retry: bool = True  # Try again the files that were refused, though nothing has changed.
    is_joining: bool = False  # The owner has named the hub, so it need not be the one that was synced with before.


class Round:
    def __init__(self, view: View, state: SyncState, marks: PurgeMarks, transport: Transport, options: Options) -> None:
        self._view, self._state, self._marks, self._options = view, state, marks, options
        self._hub, self._local = Hub(transport, state.position("seen")), Side(view)
        self._batch = f"sync-{os.urandom(6).hex()}"
        self._waiting: dict[str, Waiting] = {}
        # These say of each file that was written on a side whether it is still there.
        self._written: dict[Where, dict[str, bool]] = {"hub": {}, "local": {}}
        self._conflicts: set[str] = set()
        self._listed: dict[Where, int] = {}  # Each side was listed at this change in this pass.
        self._latest: dict[Where, int] = {}  # This is the same change, or else the pass's latest write.
        self._records: dict[Where, set[Record]] = defaultdict(set)  # Each side is known to have been given these.
        self.grant: Changes | None = None  # The hub's latest listing says what the token may do.

    def run(self, url: str) -> SyncRound:
        first, replaced = self._state.position("hub") is None, False
        for _ in range(_MOST_PASSES):
            try:
                if self._pass():
                    break
            except HubReplaced:
                self._start_over(url)
                first = replaced = True
            except Stale:  # The texts at hand are from before a purge or an edit, and must be read again.
                continue
            except OverflowError:  # A number from the hub does not fit in the database.
                raise BadReply from None
        else:
            self._note_unfinished()
        result = SyncRound(
            url,
            received=self._written_paths("local", exist=True),
            sent=self._written_paths("hub", exist=True),
            deleted_here=self._written_paths("local", exist=False),
            deleted_on_hub=self._written_paths("hub", exist=False),
            conflicts=tuple(sorted(self._conflicts)),
            waiting=tuple(each for _, each in sorted(self._waiting.items())),
            first=first,
            hub_replaced=replaced,
            dry_run=self._options.dry_run,
            spaces=self.grant.spaces if self.grant else (),
        )
        return replace(result, batch=self._batch) if result.moved and not result.dry_run else result

    def _pass(self) -> bool:
        """Return whether the round is over. After a write it is not, as the positions have yet to pass that write."""
        state, options = self._state, self._options
        if staged := state.staged():
            side, write = staged
            state.unstage(side, self._side(side).receipt(write), self._hub.seen)
        state.begin_pass()
        self._waiting, unsent = state.waiting(), self._marks.unsent()
        # A first round has no bases to say which files are held, so it takes their purges for new.
        marks = self._marks.by_key(with_held=state.position("hub") is not None)
        hub, local = self._list_both()
        plan = Plan(hub, local, state, marks, retry=options.retry)
        if options.restore_deleted:
            plan.restore_deleted()
        elif not (options.allow_deletions or options.dry_run):
            plan.check_deletions()
        groups = plan.groups()
        self._waiting = {path: each for path, each in self._waiting.items() if path in plan.left_waiting}
        if options.dry_run:
            for outcomes, _ in self._merged(groups, plan):
                self._preview(outcomes)
            return True

        if hub.changes.memory:
            state.set_hub_memory(hub.changes.memory)
        state.set_behind_a_purge(plan.behind_a_purge)
        self._store_live_records(hub.changes.records)
        for outcomes, authors in self._merged(groups, plan):
            self._send(self._receive(outcomes, authors["hub"]), authors["local"])
        reasons = {each.reason for each in self._waiting.values()}
        if "stale" in reasons:
            return False
        self._erase_held_text()
        self._exchange_records(hub, local.changes)
        self._exchange_purges(hub.changes, local.changes, unsent)
        is_over = self._latest == self._listed
        positions = hub.changes.position, local.changes.position
        if groups or positions != (state.position("hub"), state.position("local")) or state.has_nameless():
            state.finish(*positions, self._waiting.values(), self._hub.seen)
            if is_over and not self._waiting:
                state.add_checkpoint(*positions)
        if reasons.isdisjoint(("purged_here", "purged_on_hub")):
            state.set_behind_a_purge(set())
        return is_over

    def _side(self, side: Where) -> Side | Hub:
        return self._hub if side == "hub" else self._local

    def _list_both(self) -> tuple[Snapshot, Snapshot]:
        since = self._state.position("hub")
        if since and self._state.has_nameless():  # A name that a purge erased here is found only in a complete list.
            since = replace(since, scope="")
        in_grant = [path for path, each in self._waiting.items() if (each.reason, each.side) != ("hidden", "hub")]
        bases = self._state.bases(self._waiting).values()
        moves_after = min((base.hub_number for base in bases), default=None)
        hub = self.grant = self._hub.changes(ChangesWanted(since, in_grant, moves_after))
        also = sorted({*self._waiting, *(file.path for file in hub.files)})
        moves_after = min((base.local_number for base in bases), default=None)
        local = self._local.changes(ChangesWanted(self._state.position("local"), also, moves_after))
        self._listed = {"hub": hub.position.number, "local": local.position.number}
        self._latest = dict(self._listed)
        self._records["hub"].update(hub.records)
        self._records["local"].update(local.records)
        return Snapshot(self._hub, hub), Snapshot(self._local, local)

    def _merged(self, groups: list[FileGroup], plan: Plan) -> Iterator[tuple[list[Outcome], dict[Where, str]]]:
        """Merge as many groups at a time as make one write, and yield them with those whose work they carry."""
        by_authors = defaultdict(list)
        for group in groups:
            on_hub = plan.hub.authors(group.paths, min((b.hub_number for b in group.bases.values()), default=None))
            here = plan.local.authors(group.paths, min((b.local_number for b in group.bases.values()), default=None))
            by_authors[on_hub, here].append(group)
        done = 0
        for (on_hub, here), same_authors in by_authors.items():
            for chunk in _chunks(same_authors, plan, self._options.files_per_write):
                outcomes, waiting = reconcile(plan, chunk, release=self._options.release)
                self._waiting |= {each.path: each for each in waiting}
                yield outcomes, {"hub": on_hub, "local": here}
                done += len(chunk)
                if self._options.progress:
                    self._options.progress(done, len(groups))

    # The report

    def _preview(self, outcomes: list[Outcome]) -> None:
        self._note_written("local", outcomes)
        self._note_written("hub", self._note_received(outcomes))

    def _note_received(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Note the conflicts and the held files among what this side now has, and return what may go to the hub."""
        for outcome in outcomes:
            self._conflicts |= outcome.conflicts
            if outcome.is_held:
                self._wait(outcome, "purged_on_hub", "local")
        return [outcome for outcome in outcomes if not outcome.is_held]

    def _note_written(self, side: Where, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self._written[side] |= {path: outcome.texts[path] is not None for path in outcome.changed(side)}

    def _written_paths(self, side: Where, *, exist: bool) -> tuple[str, ...]:
        return tuple(sorted(path for path, exists in self._written[side].items() if exists == exist))

    def _wait(self, outcome: Outcome, reason: Reason, side: Where) -> None:
        self._waiting |= {path: Waiting(path, reason, side) for path in outcome.group.paths}

    # Writing

    def _receive(self, outcomes: list[Outcome], authors: str) -> list[Outcome]:
        """Write the results here, and return those that may go on to the hub."""
        # A file that the hub has renamed has its past under the new name. After the write, nothing ties the two names.
        for outcome in outcomes:
            if outcome.is_purged_here:
                self._marks.put(_on_all_paths(outcome, self._marks.unsent()), unsent=True)
        # What has never been here has no past to erase afterwards, which spares a new replica the work.
        self._follow_purges([each for each in outcomes if not (each.group.bases or any(each.before["local"].values()))])
        in_place = [outcome for outcome in outcomes if not outcome.changed("local")]
        received = in_place + self._write("local", outcomes, authors)
        if bases := [base for outcome in in_place for base in self._new_bases(outcome)]:
            self._state.put(bases, self._hub.seen)
        self._store_records("local", (record for outcome in in_place for record in outcome.records))
        self._follow_purges(received)
        if held := [path for outcome in received if outcome.is_held for path in outcome.group.paths]:
            self._marks.set_held(set(marks_of(held, self._marks.by_key())) - set(self._marks.unsent()), held=True)
        return self._note_received(received)

    def _new_bases(self, outcome: Outcome) -> list[Base]:
        """Return a group's bases once this side has the result, unless they are the stored ones."""
        bases = outcome.bases_after("local", self._listed)
        stored = self._state.bases(outcome.group.paths)
        is_same = all(base == stored.get(base.path, Base(base.path, None)) for base in bases)
        return [] if is_same and not outcome.is_purged_here else bases

    def _send(self, outcomes: list[Outcome], authors: str) -> None:
        self._write("hub", outcomes, authors)
        if purged := [outcome for outcome in outcomes if outcome.is_purged_here]:
            self._state.forget_deleted(path for outcome in purged for path in outcome.group.paths)

    def _write(self, side: Where, outcomes: list[Outcome], authors: str) -> list[Outcome]:
        """Make one change on one side, without the groups that it refuses. Return those that it has written."""
        outcomes = [outcome for outcome in outcomes if outcome.changed(side)]
        if not outcomes:
            return []
        try:
            written = self._try_write(side, outcomes, authors)
        except RequestTooLarge:
            if half := len(outcomes) // 2:
                return self._write(side, outcomes[:half], authors) + self._write(side, outcomes[half:], authors)
            self._wait(outcomes[0], "too_large_to_send", side)
            return []
        if written.number is not None:
            self._note_written(side, outcomes)
            return outcomes
        others = []
        for outcome in outcomes:
            if reasons := [written.refused[path] for path in outcome.group.paths if path in written.refused]:
                self._wait(outcome, reasons[0], side)
            else:
                others.append(outcome)
        if len(others) == len(outcomes):
            raise BadReply
        return self._write(side, others, authors)

    def _try_write(self, side: Where, outcomes: list[Outcome], authors: str) -> Written:
        write_id = WriteId(self._batch, self._latest[side])
        puts = [put for outcome in outcomes for put in outcome.puts(side)]
        records = [record for outcome in outcomes for record in outcome.records]
        bases = [base for outcome in outcomes for base in outcome.bases_after(side, self._listed)]
        # No purge on this side may come between the check that staging makes and the write here.
        with self._local.locked() if side == "local" else nullcontext():
            self._state.stage(bases, side, write_id, self._hub.seen)
            try:
                written = self._side(side).write(Write(write_id, self._listed[side], authors, puts, records))
            except (RequestTooLarge, NoAnswer) as error:
                # Some proxies refuse a large request by hanging up. Then the hub still answers a small one.
                if isinstance(error, NoAnswer) and sum(len(put.text or "") for put in puts) < _SMALL_WRITE_CHARACTERS:
                    raise
                written = Written(self._hub.receipt(write_id), {})
                if written.number is None:
                    self._state.unstage(side, None, self._hub.seen)
                    raise RequestTooLarge from error
            self._state.unstage(side, written.number, self._hub.seen)
        if written.number is not None:
            self._latest[side] = written.number
            self._records[side].update(records)
        return written

    # Records and purges

    def _store_live_records(self, records: list[Record]) -> None:
        """Store these before any text, so that forgetting an entry which a pass brings outranks them, even after a cut.

        Where this side has already forgotten the entry, the merge must see both records.
        """
        live = [record for record in records if record.state == "live"]
        known = self._view.history.records(record.entry_id for record in live)
        removed = {record.entry_id for record in known if record.state != "live"}
        self._store_records("local", (record for record in live if record.entry_id not in removed))

    def _exchange_records(self, hub: Snapshot, local: Changes) -> None:
        """Pass on the records that went with no file, as of an entry that was saved and forgotten between rounds."""
        self._store_records("local", hub.changes.records)
        if local.records and not hub.changes.read_only:
            # Following a purge has dropped the records whose ids were made from purged text.
            remaining = set(self._view.history.records(record.entry_id for record in local.records))
            in_grant = (record for record in local.records if hub.spaces.level(record.folder))
            self._store_records("hub", (record for record in in_grant if record in remaining))

    def _exchange_purges(self, hub: Changes, local: Changes, unsent: list[Mark]) -> None:
        """Have each side erase from its history the entries that the other has purged."""
        theirs, ours = hub.records, local.records
        if self._state.waiting().keys() - self._waiting.keys():  # A file that waited may have kept one until now.
            theirs = ours = self._view.history.records()
        if purged := [record for record in theirs if record.state == "purged"]:
            self._local.erase(Purges([], purged))
        if hub.is_owner:
            send_purges(self._hub, self._marks, unsent, self._waiting, ours)

    def _store_records(self, side: Where, records: Iterable[Record]) -> None:
        news = [each for each in records if each not in self._records[side]]
        for start in range(0, len(news), _RECORDS_PER_WRITE):
            some = news[start : start + _RECORDS_PER_WRITE]
            write = Write(WriteId(self._batch, self._latest[side]), self._listed[side], "", [], some)
            if (number := self._side(side).write(write).number) is None:
                raise Stale("A purge was made during the round.")
            self._latest[side] = number
            self._records[side].update(some)

    def _follow_purges(self, outcomes: list[Outcome]) -> None:
        """Erase from this side's history what the hub has purged from these files."""
        marks = [mark for each in outcomes for mark in (*each.new_marks, *_on_all_paths(each, each.new_marks))]
        records = [record for outcome in outcomes for record in outcome.records if record.state == "purged"]
        if marks or records:
            self._state.forget_deleted(path for outcome in outcomes for path in outcome.group.paths)
            self._local.erase(Purges(marks, records))
            for outcome in outcomes:
                outcome.new_marks = set()

    def _erase_held_text(self) -> None:
        """What the owner took out of a held file may be the purged text, so the file loses its past once more."""
        waiting = set(map(key_of, self._waiting))
        if no_longer_held := [mark for mark in self._marks.held() if mark.key not in waiting]:
            follow(self._view, no_longer_held, again=True)
            self._marks.set_held(no_longer_held, held=False)

    # Another hub

    def _start_over(self, url: str) -> None:
        """Make the next pass a first one, provided that the hub is still this memory's."""
        known, self._hub.seen = self._hub.seen, None
        listing = self._hub.changes(ChangesWanted(None, former_hub=self._state.hub_memory()))
        is_snapshot = known is not None and known.origin == listing.position.origin
        if not (self._options.is_joining or is_snapshot or listing.restored) and self._state.count_files():
            bases = self._state.bases(file.path for file in listing.files if not names.is_rules(file.path))
            if not any(file.sha and file.path in bases and file.sha == bases[file.path].sha for file in listing.files):
                raise Conflict(
                    f"The memory at {url} is not the one that this one synced with: it has another history, and none "
                    f"of the same files. Nothing was sent. If it is the right one, run `memfabric sync {url}`."
                )
        checkpoints = self._state.checkpoints()
        shared = bisect_left(checkpoints, True, key=lambda checkpoint: not self._hub.has(checkpoint.hub))
        # A file from a backup that was made after its base descends from that base, though the hub has no past of it.
        bases = self._state.bases(listing.restored)
        older = [base for path, base in bases.items() if base.hub_number <= listing.restored[path]]
        if self._options.dry_run:
            copies = [replace(base, text=self._state.text(base.path)) for base in older]
            self._state = SyncState(None)
            self._state.put(copies, None)
        else:
            self._marks.put(self._marks.all(), unsent=True)
        self._state.start_over(checkpoints[:shared], (base.path for base in older))
        self._records.clear()

    def _note_unfinished(self) -> None:
        """Report what is left when every pass was overtaken by a change."""
        for path in unsent_paths(self._local, self._state):
            self._waiting.setdefault(path, Waiting(path, "stale", "local"))


def unsent_paths(local: Side, state: SyncState) -> list[str]:
    """Return the files that have changed here since the last round."""
    files = local.changes(ChangesWanted(state.position("local"))).files
    bases = state.bases(file.path for file in files)
    changed = [file.path for file in files if file.path in bases and file.sha != bases[file.path].sha]
    return changed + [file.path for file in files if file.path not in bases and file.sha and not is_stock_rules(file)]


def count_first_files(local: Side, hub: Hub) -> int:
    """Count the files that a first round would send, without telling the hub anything of them."""
    there = Snapshot(hub, hub.changes(ChangesWanted(None)))
    own = (file for file in local.changes(ChangesWanted(None)).files if file.sha and not is_stock_rules(file))
    return sum(there.is_granted(file.path) and there.listed(file.path).sha != file.sha for file in own)


def send_purges(
    hub: Hub, marks: PurgeMarks, earlier: list[Mark], waiting: Iterable[str], records: Iterable[Record]
) -> None:
    """Have the hub erase the history of what was purged here, as far as it has got the files' new text.

    `earlier` has the marks that were unsent before the files were listed. A later purge's text has not been sent.
    """
    unsent, waiting_keys = marks.unsent(), set(map(key_of, waiting))
    finished = {mark.nonce for mark in earlier} - {mark.nonce for mark in unsent if mark.key in waiting_keys}
    ready = [mark for mark in unsent if mark.nonce in finished]
    purged = [record for record in records if record.state == "purged"]
    if ready or purged:
        hub.erase(Purges(ready, purged))
        marks.put(ready)


def _chunks(groups: list[FileGroup], plan: Plan, most: int) -> Iterator[list[FileGroup]]:
    chunk: list[FileGroup] = []
    size = 0
    for group in groups:
        weight = sum(max(side.listed(path).size, 0) for side in plan.sides.values() for path in group.paths)
        if chunk and (size + weight > _WRITE_BYTES or len(chunk) >= most):
            yield chunk
            chunk, size = [], 0
        chunk.append(group)
        size += weight
    yield chunk


def _on_all_paths(outcome: Outcome, marks: Iterable[Mark]) -> list[Mark]:
    """Extend the marks of any file in a group to all its files, as the text may have been in each."""
    keys = set(map(key_of, outcome.group.paths))
    return [Mark(key, nonce) for nonce in {mark.nonce for mark in marks if mark.key in keys} for key in keys]
