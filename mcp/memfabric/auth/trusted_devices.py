"""The browsers and programs that have given the owner's secret, so that no flood of guesses holds them up."""

from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection as Sql

from memfabric.auth.database import GrantsDatabase
from memfabric.auth.tokens import digest
from memfabric.errors import StorageError

MOST_REGULARS = 200


@dataclass(frozen=True)
class Regulars:
    """Each is known by a mark, which by itself opens nothing.

    All calls block, and none fails: the owner's secret has to work without the database.
    """

    database: GrantsDatabase
    owner: str | None  # The fingerprint of the secret, with which a mark ends.

    def add(self, mark: str) -> None:
        def work(db: Sql) -> None:
            db.execute("INSERT OR REPLACE INTO regulars VALUES (?, ?)", [digest(mark), self.owner])
            db.execute(
                "DELETE FROM regulars WHERE rowid IN "
                "(SELECT rowid FROM regulars ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                [MOST_REGULARS],
            )

        with suppress(StorageError):
            self.database.run(work, write=True)

    def has(self, mark: str) -> bool:
        query = "SELECT 1 FROM regulars WHERE digest = ? AND owner = ?"
        try:
            return bool(self.database.run(lambda db: db.execute(query, [digest(mark), self.owner]).fetchone()))
        except StorageError:
            return False
