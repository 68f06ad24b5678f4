"""The browsers and programs that have given the owner's secret: sessions, and trusted devices. All calls block."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection as Sql

from memfabric.auth.database import GrantsDatabase
from memfabric.auth.tokens import digest
from memfabric.errors import StorageError

LIFETIME = 30 * 24 * 3600
MOST_TRUSTED_DEVICES = 200


@dataclass(frozen=True)
class Sessions:
    """The console's sessions are kept here, so that signing out also ends a copy of the cookie."""

    database: GrantsDatabase
    owner: str | None  # The fingerprint of the secret, with which a session ends.
    clock: Callable[[], float]

    def begin(self) -> str:
        session = secrets.token_urlsafe(32)

        def work(db: Sql) -> None:
            now = self.clock()
            db.execute("DELETE FROM sessions WHERE expires < ?", [now])
            db.execute("INSERT INTO sessions VALUES (?, ?, ?)", [digest(session), self.owner, now + LIFETIME])

        self.database.run(work, write=True)
        return session

    def is_open(self, session: str) -> bool:
        query = "SELECT 1 FROM sessions WHERE digest = ? AND owner = ? AND expires > ?"
        values = [digest(session), self.owner, self.clock()]
        return bool(self.database.run(lambda db: db.execute(query, values).fetchone()))

    def end(self, session: str) -> None:
        delete = "DELETE FROM sessions WHERE digest = ?"
        self.database.run(lambda db: db.execute(delete, [digest(session)]).rowcount, write=True)


@dataclass(frozen=True)
class TrustedDevices:
    """A flood of wrong guesses does not hold up a trusted device. Being trusted grants no access.

    No call fails: the owner's secret has to work without the database.
    """

    database: GrantsDatabase
    owner: str | None  # The fingerprint of the secret, with which a device ends.

    def add(self, device: str) -> None:
        def work(db: Sql) -> None:
            db.execute("INSERT OR REPLACE INTO regulars VALUES (?, ?)", [digest(device), self.owner])
            db.execute(
                "DELETE FROM regulars WHERE rowid IN "
                "(SELECT rowid FROM regulars ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                [MOST_TRUSTED_DEVICES],
            )

        with suppress(StorageError):
            self.database.run(work, write=True)

    def has(self, device: str) -> bool:
        query = "SELECT 1 FROM regulars WHERE digest = ? AND owner = ?"
        try:
            return bool(self.database.run(lambda db: db.execute(query, [digest(device), self.owner]).fetchone()))
        except StorageError:
            return False
