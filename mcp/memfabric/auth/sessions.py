"""The browsers and programs that have given the owner's secret: sessions, and trusted devices. All calls block."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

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
        session, now = secrets.token_urlsafe(32), self.clock()
        self.database.write("DELETE FROM sessions WHERE expires < ?", now)
        self.database.write("INSERT INTO sessions VALUES (?, ?, ?)", digest(session), self.owner, now + LIFETIME)
        return session

    def is_open(self, session: str) -> bool:
        query = "SELECT 1 FROM sessions WHERE digest = ? AND owner = ? AND expires > ?"
        return bool(self.database.read(query, digest(session), self.owner, self.clock()))

    def end(self, session: str) -> None:
        self.database.write("DELETE FROM sessions WHERE digest = ?", digest(session))


@dataclass(frozen=True)
class TrustedDevices:
    """A flood of wrong guesses does not hold up a trusted device. Being trusted grants no access.

    No call fails: the owner's secret has to work without the database.
    """

    database: GrantsDatabase
    owner: str | None  # The fingerprint of the secret, with which a device ends.

    def add(self, device: str) -> None:
        oldest = "SELECT rowid FROM regulars ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        with suppress(StorageError):
            self.database.write("INSERT OR REPLACE INTO regulars VALUES (?, ?)", digest(device), self.owner)
            self.database.write(f"DELETE FROM regulars WHERE rowid IN ({oldest})", MOST_TRUSTED_DEVICES)

    def has(self, device: str) -> bool:
        query = "SELECT 1 FROM regulars WHERE digest = ? AND owner = ?"
        with suppress(StorageError):
            return bool(self.database.read(query, digest(device), self.owner))
        return False
