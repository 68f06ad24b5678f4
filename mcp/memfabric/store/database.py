"""A SQLite file shared by threads and processes, with a versioned schema."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from memfabric.errors import NewerFormat, StorageError
from memfabric.store import disk

Migration = str | Callable[[sqlite3.Connection], None]

OLDEST_SQLITE = (3, 35, 0)  # It brought `RETURNING`.
_TIMEOUT_SECONDS = 10
_READER_SECONDS = 2  # Only a process that is stuck in opening or closing the file keeps a reader out for long.


class Database:
    """One connection, used by one thread at a time, and reopened if the file is replaced.

    `migrations[n]` takes the schema from version n to n + 1: statements separated by semicolons, or a
    function. Add to the list; never edit a released step. With no `path` the database lives in memory.
    """

    def __init__(
        self,
        path: Path | None,
        migrations: Sequence[Migration],
        *,
        timeout: float = _TIMEOUT_SECONDS,
    ) -> None:
        self.path = path
        self._timeout = timeout  # How long a write waits for another process's.
        self._migrations = migrations
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        if path:  # Now and never again. A failure shows when the database is opened.
            with suppress(OSError):
                path.parents[1].mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def read(self, *, one_query: bool = False) -> Iterator[sqlite3.Connection]:
        """Give a consistent view of the database, which does not hold up other processes.

        A single query sees one anyway, and a transaction around it would often take longer than it does.
        """
        with self._lock:
            db = self._connect()
            if one_query or db.in_transaction:
                yield db
            else:
                with _transaction(db, "BEGIN"):
                    yield db

    @contextmanager
    def write(self, *, durable: bool = True, timeout: float | None = None) -> Iterator[sqlite3.Connection]:
        """Give a transaction. Unless it is `durable`, a power cut may drop it, whole."""
        with self._lock:
            db = self._connect()
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with (
                self._waiting(db, self._timeout if timeout is None else timeout),
                _transaction(db, "BEGIN IMMEDIATE"),
            ):
                yield db

    def scrub(self) -> None:
        """Leave no trace of deleted rows, in free pages or in the write-ahead log."""
        with self._lock:
            db = self._connect()
            with self._waiting(db, _TIMEOUT_SECONDS):
                db.execute("VACUUM")
                if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise StorageError(f"Another program is reading {self.path}. Close it and try again.")

    def copy_to(self, other: "Database") -> None:
        with self.read() as db, other._lock:
            db.execute(
                "SELECT 1 FROM sqlite_schema"
            )  # Fails if the file is locked, where a backup would wait for ever.
            db.backup(other._connect())

    def discard(self, *, keep_as: Path | None = None) -> None:
        """Take a damaged file out of use, unless another process has already replaced it."""
        import traceback  # Slow to import, and seldom needed.

        # A cursor in the frames of the error being handled keeps the files open, and Windows cannot delete those.
        if error := sys.exception():
            traceback.clear_frames(error.__traceback__)
        with self._lock:
            self.close()
            if self.path and self._identity == self._identify():
                for suffix in ("-wal", "-shm", ""):
                    part = Path(f"{self.path}{suffix}")
                    if keep_as and part.exists():
                        disk.retrying(partial(part.replace, f"{keep_as}{suffix}"))
                    disk.retrying(partial(part.unlink, missing_ok=True))

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _waiting(self, db: sqlite3.Connection, seconds: float) -> Iterator[None]:
        db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        try:
            yield
        finally:
            db.execute(f"PRAGMA busy_timeout = {min(self._timeout, _READER_SECONDS) * 1000:.0f}")

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.path) if self.path else None
        except FileNotFoundError:
            return None
        return status and (status.st_dev, status.st_ino)

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._identity == self._identify():
            return self._connection
        self.close()
        if self.path:
            disk.make_own_folder(self.path.parent)
        timeout = min(self._timeout, _READER_SECONDS)
        db = sqlite3.connect(self.path or ":memory:", timeout=timeout, isolation_level=None, check_same_thread=False)
        self._identity = self._identify()
        try:
            self._prepare(db)
        except BaseException:
            db.close()
            raise
        self._connection = db
        return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        outdated = self._version(db) < len(self._migrations)
        _use_write_ahead_log(db, self._timeout)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA fullfsync = ON")
        db.execute("PRAGMA secure_delete = ON")  # Most builds of SQLite would leave deleted text in free pages.
        db.execute("PRAGMA journal_size_limit = 8000000")
        if outdated:
            with self._waiting(db, self._timeout), _transaction(db, "BEGIN IMMEDIATE"):
                migrate(db, self._migrations[self._version(db) :])
                db.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise NewerFormat(
                f"{self.path and self.path.name} was written by a newer release of MemFabric and is left untouched. "
                "Upgrade MemFabric to use it."
            )
        return version


def migrate(db: sqlite3.Connection, steps: Sequence[Migration]) -> None:
    for step in steps:
        if callable(step):
            step(db)
        else:
            for statement in step.split(";"):
                db.execute(statement)


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StorageError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and MemFabric needs 3.35 or newer. Install MemFabric "
            "with a newer Python, as `uv tool install --managed-python` does."
        )


def is_damage(error: BaseException) -> bool:
    """Tell whether an error says that the file is damaged, rather than that the disk is full or busy."""
    if isinstance(error, sqlite3.OperationalError) and str(error).startswith("Could not decode"):
        return True  # SQLite does not check its text, but Python does.
    return _primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _primary_code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _transaction(db: sqlite3.Connection, begin: str) -> Iterator[sqlite3.Connection]:
    db.execute(begin)
    try:
        yield db
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def _use_write_ahead_log(db: sqlite3.Connection, timeout: float) -> None:
    # SQLite does not wait its turn for this one, and processes often start together.
    deadline = time.monotonic() + timeout
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
