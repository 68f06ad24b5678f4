"""The index's SQLite file, which starts over empty whenever it is lost or damaged."""

import logging
import math
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from memfabric.errors import NewerFormat, StorageError
from memfabric.search import indexing, words
from memfabric.search.catalog import tables
from memfabric.store.database import Database, migrate

T = TypeVar("T")

# Part of the file's name. Raise it when the schema changes, or what is stored for the same text.
FORMAT = 7
_SCHEMA = f"CREATE TABLE state AS SELECT random() AS epoch, '' AS ignore_rules; {tables.SCHEMA}; {indexing.SCHEMA}"
_CHECK_UP_TO_PAGES = 2000  # 8 MB. Damage to a larger index is noticed where it is read.
_STUCK_SECONDS = 0.5  # Longer than any turn of writing takes.
_NONBLOCKING_SECONDS = 0.02
_RETRY_SECONDS = 10

log = logging.getLogger(__name__)


class Restarted(Exception):
    """The index was emptied partway through, so the work must begin again."""


def persist(work: Callable[[], T]) -> T:
    for _ in range(4):
        with suppress(Restarted):
            return work()
    raise StorageError("The index keeps being lost. Check the disk, and delete the cache folder.")


class Cache:
    """The index's database. While another process keeps it locked, a copy in memory is used, unless `nonblocking`."""

    def __init__(self, folder: Path, *, nonblocking: bool = False) -> None:
        self._file = folder / f"index-{FORMAT}-{words.STEMMER_VERSION}.sqlite"
        self._nonblocking = nonblocking
        self._database = self._shared = Database(self._file, [_SCHEMA], timeout=_STUCK_SECONDS)
        self._rejoin_at = math.inf
        self._rejoins = 0

    def read(self, work: Callable[[sqlite3.Connection], T], *, one_query: bool = False) -> T:
        return persist(partial(self._attempt, work, one_query=one_query))

    def write(self, work: Callable[[sqlite3.Connection], None]) -> None:
        persist(partial(self._attempt, work, write=True))
        time.sleep(0)  # Lets a waiting thread have the connection.

    def epoch(self) -> int:
        """Return a number that changes whenever the index starts over."""
        return self.state()[0]

    def state(self) -> tuple[int, str]:
        """Return the epoch, and the signature of the ignore rules that the catalog follows."""
        epoch, ignore_rules = self.read(_read_state, one_query=True)
        return epoch + self._rejoins, ignore_rules

    def note_ignore_rules(self, signature: str) -> None:
        def note(db: sqlite3.Connection) -> None:
            db.execute("UPDATE state SET ignore_rules = ?", (signature,))

        self.write(note)

    def rejoin(self) -> None:
        """Go back from the copy to the file, if that is free again."""
        if time.monotonic() > self._rejoin_at:
            with suppress(sqlite3.Error, StorageError), self._shared.write(durable=False, timeout=0):
                self._database, self._rejoin_at = self._shared, math.inf
                self._rejoins += 1

    def check(self) -> None:
        """Look through the whole file for damage, if that is quick."""
        self.read(_check)

    def erase(self) -> None:
        """Leave no byte of any text in the cache. It is emptied in place, as other processes may have it open."""
        self.close()
        self._database, self._rejoin_at = self._shared, math.inf
        try:
            try:
                with self._database.write(timeout=_RETRY_SECONDS) as db:
                    _start_over(db)
                self._database.scrub()
            except (sqlite3.Error, NewerFormat) as error:
                if _is_disk_failure(error) or _is_busy(error):
                    raise
                self._database.discard()
            for other in self._file.parent.glob("index-*"):
                if not other.name.startswith(self._file.name):
                    other.unlink()
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f"The index could not be erased: {error}. Delete the cache folder.") from error

    def close(self) -> None:
        self._database.close()
        self._shared.close()

    def _attempt(self, work: Callable[[sqlite3.Connection], T], *, write: bool = False, one_query: bool = False) -> T:
        database, timeout = self._database, _NONBLOCKING_SECONDS if self._nonblocking else None
        try:
            with database.write(durable=False, timeout=timeout) if write else database.read(one_query=one_query) as db:
                return work(db)
        except (sqlite3.Error, OSError, NewerFormat) as error:
            if _is_disk_failure(error) and database.path:
                log.warning("The index cannot be written (%s), so it is kept in memory from now on.", error)
                self._database = Database(None, [_SCHEMA])
            elif _is_busy(error) and database.path and not self._nonblocking:
                self._work_on_a_copy()
            elif _is_disk_failure(error) or _is_busy(error):
                raise StorageError(f"The index failed: {error}. Try again, or delete the cache folder.") from error
            else:  # Damage takes many forms: a missing table, text that is no UTF-8, a version from nowhere.
                log.warning("The index was damaged, and is being rebuilt from the files.")
                try:
                    database.discard()
                except OSError:  # Windows cannot delete it while another process has it open.
                    self._database = Database(None, [_SCHEMA])
        raise Restarted

    def _work_on_a_copy(self) -> None:
        if self._database is self._shared:
            copy = Database(None, [_SCHEMA])
            with suppress(sqlite3.Error):  # Without it, the files are read again.
                self._shared.copy_to(copy)
            self._database, self._rejoin_at = copy, time.monotonic() + _RETRY_SECONDS


def _is_disk_failure(error: Exception) -> bool:
    failures = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")
    return isinstance(error, OSError) or getattr(error, "sqlite_errorname", "").startswith(failures)


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL"))


def _read_state(db: sqlite3.Connection) -> tuple[int, str]:
    for epoch, ignore_rules in db.execute("SELECT epoch, ignore_rules FROM state WHERE epoch IS NOT NULL"):
        return int(epoch), ignore_rules
    raise sqlite3.DatabaseError("no epoch")


def _check(db: sqlite3.Connection) -> None:
    small = db.execute("PRAGMA page_count").fetchone()[0] <= _CHECK_UP_TO_PAGES
    if small and db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("not whole")


def _start_over(db: sqlite3.Connection) -> None:
    # Virtual tables go first, and take their own tables with them.
    query = "SELECT type, name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
    for kind, name in db.execute(f"{query} ORDER BY rootpage > 0, rowid DESC").fetchall():
        db.execute(f'DROP {kind} IF EXISTS "{name}"')
    migrate(db, [_SCHEMA])
