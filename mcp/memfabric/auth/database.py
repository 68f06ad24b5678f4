"""The grants database as a file: its schema, and what happens when it is damaged."""

import logging
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from memfabric.errors import StorageError
from memfabric.store.database import Database, is_damage

T = TypeVar("T")
log = logging.getLogger(__name__)

_MIGRATIONS = [
    """
    CREATE TABLE owner (fingerprint TEXT NOT NULL, signing_key BLOB NOT NULL);
    CREATE TABLE clients (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, redirect_uris TEXT NOT NULL, secret_digest TEXT,
        approved INTEGER NOT NULL
    );
    CREATE TABLE connections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, read_only INTEGER NOT NULL,
        client_id TEXT, server TEXT, owner TEXT, created REAL NOT NULL, last_used REAL
    );
    CREATE TABLE tokens (
        digest TEXT PRIMARY KEY, kind TEXT NOT NULL,
        connection INTEGER NOT NULL REFERENCES connections ON DELETE CASCADE,
        expires REAL, spent REAL, challenge TEXT
    ) WITHOUT ROWID;
    CREATE INDEX tokens_by_connection ON tokens (connection, kind)
    """,
    "CREATE TABLE sessions (digest TEXT PRIMARY KEY, owner TEXT NOT NULL, expires REAL NOT NULL) WITHOUT ROWID",
    # The regulars are the trusted devices.
    "CREATE TABLE regulars (digest TEXT PRIMARY KEY, owner TEXT NOT NULL)",
    "ALTER TABLE connections ADD COLUMN spaces TEXT NOT NULL DEFAULT 'all'",
    # Earlier releases did not record when a grant was widened, so one that has only some folders starts now.
    """
    ALTER TABLE connections ADD COLUMN given TEXT NOT NULL DEFAULT '{}';
    UPDATE connections SET given = printf(
        '{"/": %f}', iif(spaces = 'all', created, (julianday('now') - julianday('1970-01-01')) * 86400)
    );
    ALTER TABLE connections ADD COLUMN folder_ids TEXT NOT NULL DEFAULT '{}';
    ALTER TABLE connections ADD COLUMN replaces INTEGER;
    ALTER TABLE connections ADD COLUMN consent TEXT;
    CREATE TABLE consents (id TEXT PRIMARY KEY, expires REAL NOT NULL) WITHOUT ROWID
    """,
]


class GrantsDatabase:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "system" / "grants.sqlite"
        self._database = Database(self.path, _MIGRATIONS)

    def run(self, work: Callable[[sqlite3.Connection], T], *, write: bool = False) -> T:
        """Do `work` in one transaction, on a new database if this one proves damaged."""
        try:
            try:
                return self._attempt(work, write)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self._set_aside()
                return self._attempt(work, write)
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"system/{self.path.name} cannot be used ({error}). Check the disk's free space and permissions, then "
                "try again."
            ) from error

    def read(self, query: str, *values: object) -> list[Any]:
        return self.run(lambda db: db.execute(query, values).fetchall())

    def write(self, statement: str, *values: object) -> list[Any]:
        """Run one statement, and return the rows of its `RETURNING` clause."""
        return self.run(lambda db: db.execute(statement, values).fetchall(), write=True)

    def check(self) -> None:
        """Look for damage now, which would otherwise show only when its page is read."""
        if self.read("PRAGMA quick_check(1)") != [("ok",)]:
            self._set_aside()

    def problems(self) -> list[str]:
        return [
            f"The grants database was damaged and is set aside as system/{path.name}. Connect your clients and make "
            "their tokens again, then delete that file."
            for path in sorted(self.path.parent.glob("grants.damaged-*.sqlite"))
        ]

    def close(self) -> None:
        self._database.close()

    def _attempt(self, work: Callable[[sqlite3.Connection], T], write: bool) -> T:
        with self._database.write() if write else self._database.read() as db:
            return work(db)

    def _set_aside(self) -> None:
        self._database.discard(keep_as=self.path.with_name(f"grants.damaged-{time.time_ns()}.sqlite"))
        log.warning("The grants database is damaged. Starting a new one.")
