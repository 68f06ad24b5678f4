"""`system/purges.sqlite`: a random mark for each file whose text or past a purge has cut.

A copy of the file that lacks the mark is older than the purge, so sync and imports hold it back. Marks have a database
of their own, as they must outlive a damaged history and a replica that leaves its hub.
"""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from memfabric.errors import StorageError
from memfabric.store.database import Database, is_damage

_TABLE = (
    "CREATE TABLE marks (key TEXT NOT NULL, nonce TEXT NOT NULL, unsent INTEGER NOT NULL, PRIMARY KEY (key, nonce))"
)

_HELD = "ALTER TABLE marks ADD COLUMN held INTEGER NOT NULL DEFAULT 0"


@dataclass(frozen=True)
class Mark:
    key: str  # A hash of the path, or of `^` and the id of an entry that was cut.
    nonce: str  # Random, and the same for all the files of one purge.


def key_of(path: str) -> str:
    return hashlib.sha256(f"memfabric path {path}".encode()).hexdigest()[:20]


class PurgeMarks:
    def __init__(self, data_dir: Path) -> None:
        self._file = data_dir / "system" / "purges.sqlite"
        self._sync_state = data_dir / "system" / "sync.sqlite"
        self._database = Database(self._file, [_TABLE, self._copy_from_sync_state, _HELD])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def all(self) -> list[Mark]:
        return self._select("SELECT key, nonce FROM marks ORDER BY key, nonce")

    def by_key(self, *, with_held: bool = True) -> dict[str, tuple[str, ...]]:
        """Return the nonces of the purges that each file has been through."""
        nonces: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for mark in self.all() if with_held else self._select("SELECT key, nonce FROM marks WHERE NOT held"):
            nonces[mark.key] += (mark.nonce,)
        return dict(nonces)

    def unsent(self) -> list[Mark]:
        """Return the marks of purges that were made here and that no hub has confirmed."""
        return self._select("SELECT key, nonce FROM marks WHERE unsent")

    def put(self, marks: Iterable[Mark], *, unsent: bool = False) -> None:
        rows = [(mark.key, mark.nonce, unsent) for mark in marks]
        with self._translating_errors(), self._database.write() as db:
            db.executemany(
                "INSERT INTO marks (key, nonce, unsent) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET unsent = ?3", rows
            )

    def held(self) -> list[Mark]:
        """Return the marks of the files that have waited for the owner, and so may have had the purged text since."""
        return self._select("SELECT key, nonce FROM marks WHERE held")

    def set_held(self, marks: Iterable[Mark], *, held: bool) -> None:
        rows = [(held, mark.key, mark.nonce) for mark in marks]
        with self._translating_errors(), self._database.write() as db:
            db.executemany("UPDATE marks SET held = ? WHERE key = ? AND nonce = ?", rows)

    def _select(self, query: str) -> list[Mark]:
        if not (self._file.exists() or self._sync_state.exists()):
            return []
        with self._translating_errors(), self._database.read() as db:
            return [Mark(*row) for row in db.execute(query)]

    def _copy_from_sync_state(self, db: sqlite3.Connection) -> None:
        """Migrate the marks that version 1 of sync's state held."""
        if not self._sync_state.exists():
            return
        try:
            with closing(sqlite3.connect(self._sync_state)) as old:
                if old.execute("SELECT 1 FROM sqlite_schema WHERE name = 'purges'").fetchone():
                    rows = old.execute("SELECT key, nonce, unsent FROM purges").fetchall()
                    db.executemany("INSERT INTO marks VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:
            if not is_damage(error):  # Sync reports damage to its own file.
                raise

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if is_damage(error):
                self._database.discard()
                raise StorageError(
                    "The list of purged files was damaged and has been reset, so an old copy of such a file is no "
                    "longer held back. Run the command again."
                ) from error
            raise StorageError(f"The list of purged files cannot be used: {error}. Check the disk.") from error
