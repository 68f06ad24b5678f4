"""History, as a view shows it. A change to files that are out of sight is not there."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from itertools import islice, takewhile
from sqlite3 import Connection
from sys import maxsize
from typing import TypeVar

from memfabric.errors import NotFound
from memfabric.markdown import names
from memfabric.markdown.ids import is_derived
from memfabric.store.changes import Change, Deleted, Edit, Event, Filter, Origin
from memfabric.store.history import delta, entries, ledger, renames
from memfabric.store.history.log import Log
from memfabric.store.records import Record, winners
from memfabric.store.spaces import MAIN, Level
from memfabric.store.store import Store
from memfabric.view.access import Access
from memfabric.view.files import Files

T = TypeVar("T")

_LATEST_IMPORTS = 5


class History:
    def __init__(self, store: Store, access: Access, files: Files) -> None:
        self._store, self._access, self._files = store, access, files
        self.notice, self.set_aside = store.notice, store.history.set_aside

    # Changes

    def changes(
        self,
        wanted: Filter | None = None,
        *,
        limit: int | None = None,
        paths: Iterable[str] | None = None,
        batch: str | None = None,
        request: str | None = None,
    ) -> list[Change]:
        """Return the newest changes that meet every condition given. `paths` go on through their earlier names."""
        wanted = wanted or Filter(batch=batch, request=request)
        return self._ask(lambda log: log.changes(_to_files(log, wanted, paths), limit), is_long=bool(wanted.text))

    def events(self, wanted: Filter, *, limit: int | None = None, paths: Iterable[str] | None = None) -> list[Event]:
        return self._ask(lambda log: log.events(_to_files(log, wanted, paths), limit), is_long=bool(wanted.text))

    def change(self, number: int) -> Change:
        if 0 < number <= renames.LAST_CHANGE and (found := self.changes(Filter(numbers=[number]))):
            return found[0]
        if latest := self.changes(limit=1):
            raise NotFound(f"History has no change {number}. The latest is change {latest[0].number}.")
        raise NotFound(f"History has no change {number}. It has none at all.")

    def is_all_in_sight(self, change: Change) -> bool:
        """Tell whether a change did nothing but what this view shows of it."""
        return self._ask(lambda log: log.shows_all_of(change.number))

    def changes_to_rules_and_pins(self, since: float, limit: int) -> list[Change]:
        return self._ask(lambda log: log.changes(Filter(since=since, numbers=log.rules_and_pins(since)), limit))

    def rules_paths(self) -> set[str]:
        """Return the paths of the rules that have ever been changed."""
        return self._ask(Log.rules_paths)

    def last_reorganize(self) -> tuple[Change | None, int]:
        """Return the last reorganization or review, and how many of the present topics were created since."""
        latest = (each for action in ("reorganize", "review") for each in self.changes(Filter(action=action), limit=1))
        last = max(latest, key=lambda change: change.number, default=None)
        created = self._ask(lambda log: log.created_after(last.number if last else 0))
        return last, len(_topics(created))

    def activity(self, since: float) -> list[tuple[float, int]]:
        return self._ask(lambda log: log.activity(since))

    def clients(self) -> dict[str, datetime]:
        return self._ask(Log.clients)

    def latest_imports(self) -> list[str]:
        return self._ask(lambda log: list(islice(log.batches("import"), _LATEST_IMPORTS)))

    # Files

    def paths(self) -> list[str]:
        """Return every path that history knows, deleted files included."""
        return self._ask(lambda log: sorted({*filter(log.sees, ledger.versions(log.db)), *log.deleted_paths()}))

    def paths_named(self, name: str, *, among: Sequence[str] = ()) -> list[str]:
        """Return the paths that have had a name, though their folder be gone.

        An exact path stands for that file alone.
        """
        directory, stem = self._files.locate(name)
        likely = self._store.folder.named(directory, stem)
        if names.is_rules(name):
            likely.append(name)
        known = among or self._ask(lambda log: sorted({*filter(log.sees, likely), *log.deleted_paths()}))
        if name in known and (names.is_rules(name) or name != f"{names.fold(name)}.md"):
            return [name]
        notes = [path for path in known if stem and not names.is_rules(path)]
        whole_name = names.join(directory, stem)
        for wanted in [whole_name, names.fold(name)] if "/" in name else [whole_name]:
            if found := [path for path in notes if names.fold(path) == wanted]:
                return found
        return []

    def later_paths(self, path: str, since: int) -> list[str]:
        """Return the paths that a file has had in turn after a change, for as long as it stayed in sight."""

        def follow(log: Log) -> list[str]:
            return list(takewhile(log.sees, renames.later_paths(log.db, path, max(since, log.first_change(path) - 1))))

        return self._ask(follow)

    def deleted(self, *, limit: int | None = None, offset: int = 0) -> list[Deleted]:
        def page(log: Log) -> list[Deleted]:
            found = list(log.deletions())[max(0, offset) :][:limit]
            changes = {each.number: each for each in log.changes(Filter(numbers=[number for _, number, _ in found]))}
            return [Deleted(path, changes[number], is_taken) for path, number, is_taken in found]

        return self._ask(page)

    def has_written(self, folder: str, actions: Sequence[str], except_client: str) -> bool:
        """Tell whether a change of these kinds has touched a note directly in a directory, such as "Daily/"."""
        return self._ask(lambda log: not all(map(names.is_rules, log.written_in(folder, actions, except_client))))

    def creation(self, path: str) -> Origin | None:
        """Return who first wrote a file, under any of its names, or None if it is older than history.

        This looks past the start of a grant, so it is for the server's own decisions and is never shown.
        """

        def first(db: Connection) -> Origin | None:
            query = (
                "SELECT number, kind, client, action, at, batch FROM edits JOIN changes ON number = change "
                "WHERE path = ? AND change > ? AND change <= ? ORDER BY change LIMIT 1"
            )
            rows = [row for each in renames.past_of(db, [path]) for row in db.execute(query, each)]
            # A rename deletes one path and creates another in one change, and only the old path tells the age.
            earliest = min(rows, key=lambda row: (row[0], row[1] == "created"), default=None)
            return Origin(*earliest[2:]) if earliest and earliest[1] == "created" else None

        return self._store.history.read(first)

    # Texts

    def edits(self, number: int) -> list[Edit]:
        return [self.edit(number, touch.path) for touch in self.change(number).files]

    def edit(self, number: int, path: str) -> Edit:
        """Return a file's text before and after a change that touched it."""

        def since_then(log: Log) -> tuple[str | None, list[ledger.Row]]:
            rows = ledger.deltas(log.db, path) if log.sees_edit(path, number) else ()
            return ledger.copy_of(log.db, path), list(takewhile(lambda row: row[0] >= number, rows))

        # A long way back takes a while, so it is gone once the database is free for other threads.
        if found := next(ledger.rewind(path, *self._ask(since_then), number), None):
            return found[1]
        raise NotFound(f"Change {number} cannot be undone, as its text has been purged.")

    def lineage(self, path: str, look: Callable[[Iterator[tuple[int, Edit]]], T], *, until: int | None = None) -> T:
        """Let `look` go through a file's edits, the newest first."""

        def edits(log: Log) -> Iterator[tuple[int, Edit]]:
            return takewhile(lambda each: log.sees_edit(path, each[0]), ledger.lineage(log.db, path, until=until))

        return self._ask(lambda log: look(edits(log)))

    def removals(self, path: str, look: Callable[[Iterator[tuple[int, str]]], T]) -> T:
        """Let `look` go through the lines that each of a file's edits took out, the newest first. It is quick."""

        def removed(log: Log) -> Iterator[tuple[int, str]]:
            deltas = takewhile(lambda row: log.sees_edit(path, row[0]), ledger.deltas(log.db, path))
            return ((number, delta.inserted(back)) for number, _, back in deltas)

        return self._ask(lambda log: look(removed(log)))

    def first_change(self, path: str) -> int:
        """Return the number from which this view sees a file's edits."""
        return self._ask(lambda log: log.first_change(path))

    # Entries

    def holders(self, ids: Iterable[str]) -> dict[str, str]:
        """Return the path of the file that holds each of these written ids."""
        found = self._store.history.read(partial(entries.holders, wanted=ids))
        return {each: path for each, path in found.items() if self._access.sees(path)}

    def records(self, ids: Iterable[str] | None = None, *, after: int = 0, until: int = maxsize) -> list[Record]:
        """Return the winning records of these entries or of all, among those that some changes have stored."""

        def read(db: Connection) -> list[Record]:
            found = entries.records(db, ids, after=after, until=until, in_folder=self._access.spaces.level)
            return self._without_earlier_handles(db, found) if ids is None and self._access.is_confined else found

        return self._store.history.read(read)

    def _without_earlier_handles(self, db: Connection, records: list[Record]) -> list[Record]:
        """Leave out the derived ids of what was forgotten before the grant, as their text can be guessed from them."""
        first_change = self._first_changes(db)
        earlier = {
            each.entry_id
            for each in records
            if each.state == "forgotten"
            and is_derived(each.entry_id)
            and each not in entries.records(db, [each.entry_id], after=first_change(f"{each.folder}/") - 1)
        }
        # A feature's record of an entry has a prefix before the id.
        return [each for each in records if each.entry_id[each.entry_id.rfind("m-") :] not in earlier]

    def acceptable(self, records: Iterable[Record]) -> list[Record]:
        """Return those of the records that are news, and that this view may store."""
        offered = winners(records).values()
        ids = {record.entry_id for record in offered}
        known = winners(self.records(ids))
        holders = self._store.history.read(partial(entries.holders, wanted=ids))

        def may_store(record: Record) -> bool:
            if record.state == "live":
                return self._access.spaces.level(record.folder) >= Level.APPEND
            holder = holders.get(record.entry_id)
            may_remove = self._access.spaces.level(record.folder) == Level.WRITE
            return may_remove and (holder is None or self._access.may(holder))

        news = (each for each in offered if each.id not in known or each.rank > known[each.id].rank)
        return list(filter(may_store, news))

    def _ask(self, question: Callable[[Log], T], *, is_long: bool = False) -> T:
        # One look at the ignore file serves all the paths of a query.
        sees = cache(replace(self._access, _ignored=cache(self._store.folder.ignoring.current)).sees)
        spaces = self._access.spaces
        tops = () if spaces.level(MAIN) else {folder.partition("/")[0] for folder in spaces.folders}
        with self._store.history.new_connection() if is_long else nullcontext(self._store.history) as history:
            return history.read(lambda db: question(Log(db, sees, spaces.is_confined, self._first_changes(db), tops)))

    def _first_changes(self, db: Connection) -> Callable[[str], int]:
        first_since = cache(partial(ledger.first_since, db))
        return cache(lambda path: first_since(self._access.given_at(path)))


def _to_files(log: Log, wanted: Filter, paths: Iterable[str] | None) -> Filter:
    if paths is None:
        return wanted
    return replace(wanted, numbers=log.numbers_in(renames.past_of(log.db, filter(log.sees, paths), log.sees)))


def _topics(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not (names.is_rules(path) or names.is_archived(path))]
