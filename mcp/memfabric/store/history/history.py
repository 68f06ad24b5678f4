"""The history database, kept usable: damage is set aside, and change numbers outlive it."""

import copy
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from memfabric.errors import StorageError
from memfabric.store.database import Database, is_damage
from memfabric.store.history import ledger
from memfabric.store.history.schema import MIGRATIONS, FeatureTables
from memfabric.store.lock import Lock
from memfabric.store.state import State

T = TypeVar("T")

# The last number given out is kept in an empty file's name, where no damage to contents can reach it.
_MARKER = "last-change-"
_SET_ASIDE = "history-damaged-"


class History:
    def __init__(self, system_dir: Path, lock: Lock, state: State) -> None:
        self._dir = system_dir
        self._lock = lock
        self._state = state
        self._database = Database(system_dir / "history.sqlite", MIGRATIONS)

    def read(self, query: Callable[[sqlite3.Connection], T], tables: FeatureTables | None = None) -> T:
        """Run `query` on a consistent view. If it uses a feature's `tables`, those are brought up to date first."""
        if tables and not self.read(tables.are_current):
            self._attempt(self._database.write, tables.update)
        return self._attempt(self._database.read, query)

    def write(self, update: Callable[[sqlite3.Connection], T], *, durable: bool = True) -> T:
        """Run `update` in a transaction. The caller holds the store's lock."""

        def numbered(db: sqlite3.Connection) -> tuple[T, int]:
            ledger.skip_to(db, self._last_issued())
            return update(db), ledger.last_number(db)

        if not durable:
            return self._attempt(lambda: self._database.write(durable=False), update)
        result, number = self._attempt(self._database.write, numbered)
        self._mark_issued(number)
        return result

    @contextmanager
    def new_connection(self) -> Iterator[Self]:
        """Give the history on a connection of its own, so that long work holds up no other thread's reads."""
        other = copy.copy(self)
        other._database = Database(self._database.path, MIGRATIONS)
        with closing(other):
            yield other

    def check_complete(self) -> None:
        """Report changes that were given a number but are no longer there."""
        issued, recorded = self._last_issued(), self.read(ledger.last_number)
        if recorded < issued:
            self._state.notify(
                f"History was damaged or replaced: changes {recorded + 1} to {issued} are gone from it and cannot be "
                "undone. The memory files are not affected."
            )
            self.write(lambda db: None)

    def set_aside(self) -> list[Path]:
        return sorted(self._dir.glob(f"{_SET_ASIDE}*"))

    def scrub(self) -> None:
        """Leave nothing of erased rows. A damaged history cannot be cleaned, so it goes whole."""
        try:
            self._database.scrub()
        except sqlite3.Error as error:
            raise _failure(error) from error
        for file in self.set_aside():
            file.unlink()

    def close(self) -> None:
        self._database.close()

    def _attempt(
        self,
        transaction: Callable[[], AbstractContextManager[sqlite3.Connection]],
        work: Callable[[sqlite3.Connection], T],
        *,
        mend: bool = True,
    ) -> T:
        try:
            with transaction() as db:
                return work(db)
        except (sqlite3.Error, OSError) as error:
            if not (mend and is_damage(error)):
                raise _failure(error) from error
        with self._lock.held():
            self._database.discard(keep_as=self._dir / f"{_SET_ASIDE}{time.time_ns()}.sqlite")
        return self._attempt(transaction, work, mend=False)

    def _markers(self) -> dict[int, str]:
        numbers = {name.removeprefix(_MARKER): name for name in os.listdir(self._dir)}
        return {int(number): name for number, name in numbers.items() if number.isdecimal()}

    def _last_issued(self) -> int:
        return max(self._markers(), default=0)

    def _mark_issued(self, number: int) -> None:
        with suppress(OSError):
            markers, marker = self._markers(), self._dir / f"{_MARKER}{number}"
            if not markers:
                marker.touch()
            elif number not in markers:
                os.rename(self._dir / markers[max(markers)], marker)


def _failure(error: Exception) -> StorageError:
    return StorageError(f"The history cannot be used: {error}. Check the disk's free space and permissions.")
