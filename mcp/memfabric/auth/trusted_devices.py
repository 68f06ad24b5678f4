"""The browsers and programs that have given the owner's secret, so that no flood of guesses holds them up."""

from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection as Sql

from memfabric.auth.database import GrantsDatabase
from memfabric.auth.tokens import digest
from memfabric.errors import StorageError

MOST_TRUSTED_DEVICES = 200


@dataclass(frozen=True)
class TrustedDevices:
    """A device's id only exempts it from throttling: it grants no access.

    All calls block, and none fails: the owner's secret has to work without the database.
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
