"""History's tables, and the steps that bring a released version of them up to date."""

from sqlite3 import Connection

from memfabric.markdown.identity import guess_successor
from memfabric.store.history import ledger


def _record_successors(db: Connection) -> None:
    """Version 1 did not say what a file was renamed to or merged into, so that is inferred, once."""
    db.execute("ALTER TABLE edits ADD COLUMN successor TEXT")
    db.execute("CREATE INDEX successors ON edits (successor) WHERE successor IS NOT NULL")
    query = "SELECT DISTINCT number, action FROM changes JOIN edits ON change = number WHERE kind = 'deleted'"
    for number, action in db.execute(query).fetchall():
        if action == "edit":
            ledger.guess_outside_rename(db, number)
        elif action in ("reorganize", "undo"):
            edits = ledger.edits_of(db, number)
            written = {edit.path: edit.after for edit in edits if edit.after is not None}
            for gone in (edit for edit in edits if edit.after is None):
                ledger.set_successor(db, number, gone.path, guess_successor(gone.before or "", written))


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
    _record_successors,
)
