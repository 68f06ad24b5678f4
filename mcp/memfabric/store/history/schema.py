"""History's tables, the steps that bring a released version of them up to date, and the tables that features add."""

from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from memfabric.errors import NewerFormat
from memfabric.markdown.identity import find_successor, version_of
from memfabric.store.changes import undo_batch
from memfabric.store.database import Migration, migrate
from memfabric.store.history import delta, ledger, renames

_BOM = "\ufeff"
_VERSION_2 = """
    ALTER TABLE started ADD COLUMN adopted INTEGER NOT NULL DEFAULT 0; -- Files first seen with no change recorded.
    ALTER TABLE files ADD COLUMN appeared REAL; -- When it was first seen, if it was made outside.
    ALTER TABLE changes ADD COLUMN nonce TEXT; -- Tells it from another history's change of the same number.
    ALTER TABLE changes ADD COLUMN irreversible INTEGER NOT NULL DEFAULT 0; -- What it replaced has been purged.
    ALTER TABLE edits ADD COLUMN successor TEXT; -- The path that the file was renamed to, or merged into.
    UPDATE changes SET irreversible = 1 WHERE purged AND number IN (SELECT change FROM edits WHERE growth > 0);
    CREATE INDEX arrivals ON files (appeared) WHERE appeared IS NOT NULL;
    CREATE INDEX times ON changes (at);
    CREATE INDEX clients ON changes (client);
    CREATE INDEX batches ON changes (batch) WHERE batch IS NOT NULL;
    CREATE INDEX successors ON edits (successor) WHERE successor IS NOT NULL;
    DROP INDEX pins;
    CREATE INDEX rules_and_pins ON edits (change) WHERE pinned IS NOT NULL OR path LIKE '%rules.md';
    CREATE INDEX deletions ON edits (change) WHERE kind = 'deleted'
"""

_VERSION_3 = """
    ALTER TABLE started ADD COLUMN memory_dir BLOB; -- The folder that the copies of the files came from.
    CREATE TABLE features (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
    CREATE TABLE holders (id TEXT NOT NULL, path TEXT NOT NULL, is_copy INTEGER NOT NULL, UNIQUE (path, id));
    CREATE INDEX holders_by_id ON holders (id);
    CREATE INDEX copies ON holders (path, id) WHERE is_copy;
    CREATE TABLE records (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        id TEXT NOT NULL,
        folder TEXT NOT NULL,
        counter INTEGER NOT NULL,
        state TEXT NOT NULL
    );
    CREATE INDEX records_by_id ON records (id);
    CREATE INDEX records_by_change ON records (change)
"""


def _to_version_2(db: Connection) -> None:
    migrate(db, [_VERSION_2])
    _infer_own_renames(db)
    _infer_outside_renames(db)
    query = "SELECT batch, undone_by FROM changes WHERE batch NOT NULL AND undone_by NOT NULL"
    undos = [(undo_batch(batch), undo) for batch, undo in db.execute(query)]
    db.executemany("UPDATE changes SET batch = ? WHERE number = ?", undos)


def _infer_own_renames(db: Connection) -> None:
    """Work out the renames of an old history. Version 1 did not say what a file was renamed to or merged into."""
    query = "SELECT DISTINCT number FROM changes JOIN edits ON change = number WHERE kind = 'deleted' AND action IN "
    for (number,) in db.execute(f"{query} ('reorganize', 'undo')").fetchall():
        edits = ledger.edits_of(db, number)
        written = {edit.path: edit.after for edit in edits if edit.after is not None}
        for gone in (edit for edit in edits if edit.after is None):
            renames.set_successor(db, number, gone.path, find_successor(gone.before or "", written))


def _infer_outside_renames(db: Connection) -> None:
    outside = "FROM changes JOIN edits ON change = number WHERE action = 'edit' AND kind = ?"
    near = f"SELECT path, change {outside} AND at BETWEEN ?2 - ?3 AND ?2 + ?3"
    for (at,) in db.execute(f"SELECT DISTINCT at {outside}", ("deleted",)).fetchall():
        gone = dict(db.execute(near, ("deleted", at, 0)))
        made = db.execute(near, ("created", at, renames.SECONDS_APART)).fetchall()
        old = {path: ledger.edit_of(db, change, path).before or "" for path, change in gone.items() if made}
        new = {path: ledger.edit_of(db, change, path).after or "" for path, change in made}
        versions = {path: version_of(text) for path, text in new.items()}
        for path, successor in renames.pairs(old, versions, old.__getitem__, new.__getitem__):
            renames.set_successor(db, gone[path], path, successor)


def _to_version_3(db: Connection) -> None:
    migrate(db, [_VERSION_3])
    query = "SELECT path FROM files WHERE instr(text, ?1) = 1 UNION SELECT path FROM edits WHERE instr(back, ?1)"
    for (path,) in db.execute(query, (_BOM,)).fetchall():
        _drop_bom(db, path)


def _drop_bom(db: Connection, path: str) -> None:
    """Take the byte order marks out of an old history.

    Version 2 kept a file's byte order mark in its text, where it counted in the positions of every delta.
    """
    deltas = []
    for number, edit in ledger.lineage(db, path):
        before, after = ((text or "").removeprefix(_BOM) for text in (edit.before, edit.after))
        deltas.append((delta.delta(after, before), number, path))
    db.executemany("UPDATE edits SET back = ? WHERE change = ? AND path = ?", deltas)
    if text := ledger.copy_of(db, path):
        ledger.put_copy(db, path, text.removeprefix(_BOM))


MIGRATIONS = (
    """
    CREATE TABLE started AS SELECT (julianday('now') - 2440587.5) * 86400 + 0.001 AS at;
    CREATE TABLE files (path TEXT PRIMARY KEY, version TEXT NOT NULL, text TEXT NOT NULL);
    CREATE INDEX versions ON files (path, version);
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        client TEXT NOT NULL,
        action TEXT NOT NULL,
        batch TEXT,
        request TEXT,
        undone_by INTEGER,
        purged INTEGER NOT NULL DEFAULT 0,
        pending INTEGER NOT NULL DEFAULT 0
    );
    INSERT INTO sqlite_sequence VALUES ('changes', 0);
    CREATE INDEX pending ON changes (number) WHERE pending;
    CREATE INDEX requests ON changes (request) WHERE request IS NOT NULL;
    CREATE TABLE edits (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
        path TEXT NOT NULL,
        kind TEXT NOT NULL,
        pinned INTEGER,
        growth INTEGER NOT NULL,
        back TEXT NOT NULL,
        PRIMARY KEY (change, path)
    );
    CREATE INDEX edits_by_path ON edits (path, change);
    CREATE INDEX pins ON edits (change) WHERE pinned IS NOT NULL
    """,
    _to_version_2,
    _to_version_3,
)


@dataclass(frozen=True)
class FeatureTables:
    """Tables that a feature keeps in the history database, so that it can write them in a change's own transaction.

    They have a version of their own. Add to `migrations`, and never edit a released one.
    """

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
