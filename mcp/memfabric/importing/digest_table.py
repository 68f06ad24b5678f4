"""How far a digest has read each chat. A batch is noted when it is handed out, and counts once it is done."""

from collections.abc import Iterable, Mapping
from sqlite3 import Connection

from memfabric.importing import origins
from memfabric.importing.origin_records import Reading
from memfabric.markdown.identity import version_of
from memfabric.store.changes import Edit, Origin
from memfabric.store.history import delta, ledger

_TABLE = """
    CREATE TABLE digests (
        batch TEXT NOT NULL,
        path TEXT NOT NULL,
        turns INTEGER NOT NULL, -- How many of the user's, from the start of the file as it was after this change:
        since INTEGER NOT NULL,
        change INTEGER REFERENCES changes ON DELETE CASCADE -- The one that marked the batch as done.
    );
    CREATE INDEX digests_by_batch ON digests (batch);
    CREATE INDEX digests_by_change ON digests (change)
"""


def create(db: Connection) -> None:
    for statement in _TABLE.split(";"):
        db.execute(statement)


def offer(db: Connection, turns: Mapping[str, int]) -> str:
    """Returns the batch's id, which depends on no text and on nothing outside its chats."""
    edits = "SELECT count(*) FROM edits WHERE path = ?"
    batch = version_of(repr([(*each, *db.execute(edits, each[:1]).fetchone()) for each in turns.items()]))
    db.execute("DELETE FROM digests WHERE batch = ? AND change IS NULL", (batch,))
    rows = [(batch, path, count, ledger.last_number(db)) for path, count in turns.items()]
    db.executemany("INSERT INTO digests VALUES (?, ?, ?, ?, NULL)", rows)
    return batch


def offered(db: Connection, batch: str) -> tuple[list[str], int | None]:
    """The present paths of a batch's chats, and the change that marked it as done, if that stands."""
    rows = db.execute("SELECT path, since, change FROM digests WHERE batch = ?", (batch,)).fetchall()
    done = (change for *_, change in rows if change and not ledger.undone_by(db, change))
    return list(dict.fromkeys(origins.paths_since(db, *row[:2])[-1] for row in rows)), next(done, None)


def finish(db: Connection, batch: str, paths: Iterable[str], origin: Origin) -> int:
    """The change lists its chats, unaltered, so that it is seen and undone by those who may write to them."""
    copies = ((path, ledger.copy_of(db, path)) for path in paths)
    number = ledger.record(db, origin, (Edit(path, text, text) for path, text in copies if text is not None))
    ledger.finish(db, number)
    db.execute(
        "INSERT INTO digests SELECT DISTINCT batch, path, turns, since, ? FROM digests WHERE batch = ?", (number, batch)
    )
    db.execute("DELETE FROM digests WHERE batch = ? AND change IS NULL", (batch,))
    return number


def readings(db: Connection) -> dict[str, list[Reading]]:
    """What has been read of each chat, by its present path."""
    found: dict[str, list[Reading]] = {}
    edited = "SELECT 1 FROM edits JOIN changes ON change = number WHERE path = ? AND change > ? AND action != 'digest'"
    query = "SELECT path, turns, since, change FROM digests WHERE change NOT NULL"
    for path, turns, since, change in db.execute(query).fetchall():
        if not ledger.undone_by(db, change):
            is_current = not db.execute(edited, (path, since)).fetchone()
            found.setdefault(origins.paths_since(db, path, since)[-1], []).append(
                Reading(path, since, turns, is_current)
            )
    return found


def text_read(db: Connection, reading: Reading) -> str:
    version = delta.Rewinder(ledger.copy_of(db, reading.path) or "")
    for change, _, back in ledger.deltas(db, reading.path):
        if change > reading.since:
            version.back(back)
    return version.text
