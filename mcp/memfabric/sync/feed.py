"""History as sync reads it: where it stands, and what has happened since."""

import json
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple


class Touched(NamedTuple):
    path: str
    number: int
    client: str
    successor: str | None


def latest(db: Connection) -> int:
    row = db.execute("SELECT number FROM changes WHERE NOT pending ORDER BY number DESC LIMIT 1").fetchone()
    return int(row[0]) if row else 0


def identity(db: Connection, number: int) -> str:
    """What tells a change from one that has its number in another history, or in this one after a restore."""
    query = "SELECT at, (SELECT coalesce(nonce, changes.at) FROM changes WHERE number = ?) FROM started"
    return repr(db.execute(query, (number,)).fetchone())


def adopted(db: Connection) -> int:
    """Rises when history takes in an old file, for which it records no change."""
    return int(db.execute("SELECT adopted FROM started").fetchone()[0])


def has_purge_after(db: Connection, number: int) -> bool:
    return bool(db.execute("SELECT 1 FROM changes WHERE number > ? AND action = 'purge'", (number,)).fetchone())


def touched_after(db: Connection, number: int) -> list[Touched]:
    query = (
        "SELECT path, number, client, successor FROM changes JOIN edits ON change = number "
        "WHERE number > ? AND NOT pending ORDER BY number"
    )
    return list(map(Touched._make, db.execute(query, (number,))))


def copies(db: Connection, paths: Iterable[str] | None) -> Iterator[tuple[str, bytes]]:
    """The current text of these files, or of all."""
    query = "SELECT path, CAST(text AS BLOB) FROM files"
    if paths is None:
        return db.execute(query)
    return db.execute(f"{query} WHERE path IN (SELECT value FROM json_each(?))", (json.dumps(list(paths)),))


def has_copy(db: Connection, path: str) -> bool:
    return bool(db.execute("SELECT 1 FROM files WHERE path = ?", (path,)).fetchone())


def next_in_batch(db: Connection, batch: str, after: int) -> int | None:
    number: int | None = db.execute(
        "SELECT min(number) FROM changes WHERE number > ? AND batch = ?", (after, batch)
    ).fetchone()[0]
    return number
