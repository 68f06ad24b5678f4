"""Tables that a feature keeps in the history database, so that it can write them in a change's own transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from memfabric.errors import NewerFormat
from memfabric.store.database import Migration, migrate


@dataclass(frozen=True)
class FeatureTables:
    """A feature's tables have a version of their own. Add to `migrations`, and never edit a released one."""

    feature: str
    migrations: Sequence[Migration]

    def are_current(self, db: Connection) -> bool:
        return self._version(db) == len(self.migrations)

    def update(self, db: Connection) -> None:
        """Create the tables, or bring them up to date. Call this inside a write transaction."""
        if steps := self.migrations[self._version(db) :]:
            migrate(db, steps)
            db.execute("INSERT OR REPLACE INTO features VALUES (?, ?)", (self.feature, len(self.migrations)))

    def _version(self, db: Connection) -> int:
        row = db.execute("SELECT version FROM features WHERE name = ?", (self.feature,)).fetchone()
        version: int = row[0] if row else 0
        if version > len(self.migrations):
            raise NewerFormat(f"A newer release of MemFabric wrote the tables for {self.feature}. Upgrade this one.")
        return version
