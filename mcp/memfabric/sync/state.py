"""`system/sync.sqlite`: what a replica last agreed with its hub, and the marks of purges on either."""

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memfabric.errors import Stale, StorageError
from memfabric.markdown import names
from memfabric.store.database import Database, is_damage
from memfabric.sync.results import Position, PurgeMark, Ticket, Waiting

_MIGRATIONS = (
    """
    CREATE TABLE agreed (
        key TEXT NOT NULL,
        staged INTEGER NOT NULL,
        path TEXT,
        sha TEXT,
        moved_to TEXT,
        unsent INTEGER NOT NULL,
        held INTEGER NOT NULL,
        hub_number INTEGER NOT NULL,
        local_number INTEGER NOT NULL,
        text TEXT,
        PRIMARY KEY (key, staged)
    );
    CREATE INDEX staged ON agreed (key) WHERE staged;
    CREATE INDEX unsent ON agreed (path) WHERE unsent;
    CREATE INDEX nameless ON agreed (key) WHERE path IS NULL;
    CREATE TABLE purges (key TEXT NOT NULL, nonce TEXT NOT NULL, unsent INTEGER NOT NULL, PRIMARY KEY (key, nonce));
    CREATE TABLE waiting (path TEXT PRIMARY KEY, reason TEXT NOT NULL, side TEXT NOT NULL);
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)
    """,
)
_PURGES = "SELECT value FROM facts WHERE name = 'purges'"
_COLUMNS = "sha, moved_to, unsent, held, hub_number, local_number, sha NOT NULL AND text IS NULL"


@dataclass(frozen=True, slots=True)
class Agreed:
    """The hub's version of a file that this replica's own descends from."""

    path: str
    sha: str | None
    moved_to: str | None = None  # Where that text is here, after a rename that the hub has yet to get.
    unsent: bool = False  # The merge gave a text that the hub has yet to get.
    held: bool = False  # The owner must look before the file is sent.
    hub_number: int = 0  # Each side's history at the time.
    local_number: int = 0
    erased: bool = False  # A purge here has taken the text, and the hub has yet to get that.
    text: str | None = field(default=None, compare=False)  # Only on the way in. `SyncState.text` reads it.


def key_of(path: str) -> str:
    return hashlib.sha256(f"memfabric path {path}".encode()).hexdigest()[:20]


class SyncState:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._database = Database(file, _MIGRATIONS)

    def close(self) -> None:
        self._database.close()

    def position(self, name: str) -> Position | None:
        """`hub` and `local` are how far each history has been gone through, and `seen` the latest of the hub's."""
        rows = self._select("SELECT value FROM facts WHERE name = ?", name)
        return Position(**json.loads(rows[0][0])) if rows else None

    def agreed(self, paths: Iterable[str]) -> dict[str, Agreed]:
        keys = {key_of(path): path for path in paths}
        query = f"SELECT key, {_COLUMNS} FROM agreed WHERE key IN (SELECT value FROM json_each(?)) AND NOT staged"
        return {keys[key]: Agreed(keys[key], *row) for key, *row in self._select(query, json.dumps(list(keys)))}

    def paths(self) -> set[str]:
        return {path for (path,) in self._select("SELECT path FROM agreed WHERE path NOT NULL AND NOT staged")}

    def unsent(self) -> set[str]:
        return {path for (path,) in self._select("SELECT path FROM agreed WHERE unsent AND path NOT NULL")}

    def text(self, path: str) -> str | None:
        rows = self._select("SELECT text FROM agreed WHERE key = ? AND NOT staged", key_of(path))
        return rows[0][0] if rows else None

    def count_files(self) -> int:
        return int(self._select("SELECT count(sha) FROM agreed WHERE NOT staged AND path IS NOT ?", names.RULES)[0][0])

    def has_nameless(self) -> bool:
        return bool(self._select("SELECT 1 FROM agreed WHERE path IS NULL LIMIT 1"))

    def waiting(self) -> dict[str, Waiting]:
        return {row[0]: Waiting(*row) for row in self._select("SELECT * FROM waiting ORDER BY path")}

    def agree(self, rows: Iterable[Agreed], seen: Position | None, *, purges: int) -> None:
        with self._writing() as db:
            _put_rows(db, rows, staged=False, purges=purges)
            _put_fact(db, "seen", seen and asdict(seen))

    def stage(self, rows: Iterable[Agreed], side: str, ticket: Ticket, seen: Position | None, *, purges: int) -> None:
        """Record what will be agreed if a write is made. After a kill or a lost reply, the ticket tells."""
        with self._writing() as db:
            _put_rows(db, rows, staged=True, purges=purges)
            _put_fact(db, "staged", [side, ticket.batch, ticket.after])
            _put_fact(db, "seen", seen and asdict(seen))

    def staged(self) -> tuple[str, Ticket] | None:
        for (value,) in self._select("SELECT value FROM facts WHERE name = 'staged'"):
            side, *ticket = json.loads(value)
            return side, Ticket(*ticket)
        return None

    def unstage(self, side: str, number: int | None, seen: Position | None) -> None:
        """`number` is the change that the write became, or None if it was not made."""
        column = "hub_number" if side == "hub" else "local_number"
        with self._writing(durable=False) as db:  # If this is lost, the ticket is asked about again.
            if number is not None:
                db.execute(
                    "UPDATE agreed AS new SET local_number = max(new.local_number, old.local_number) "
                    "FROM agreed AS old WHERE new.staged AND old.key = new.key AND old.staged = 0"
                )
                db.execute(f"UPDATE OR REPLACE agreed SET staged = 0, {column} = ? WHERE staged", (number,))
            db.execute("DELETE FROM agreed WHERE staged")
            _put_fact(db, "staged", None)
            _put_fact(db, "seen", seen and asdict(seen))

    def finish(self, hub: Position, local: Position, waiting: Iterable[Waiting], *, purges: int) -> None:
        with self._writing(durable=False) as db:
            _check_no_purge_since(db, purges)
            _put_fact(db, "hub", asdict(hub))
            _put_fact(db, "local", asdict(local))
            db.execute("DELETE FROM agreed WHERE path IS NULL")  # Neither side has such a file.
            db.execute("DELETE FROM waiting")
            db.executemany("INSERT INTO waiting VALUES (?, ?, ?)", [(w.path, w.reason, w.side) for w in waiting])

    def start_over(self) -> None:
        """Forget what was agreed, so that the next round is a first one."""
        with self._writing() as db:
            for table in "agreed", "waiting", "facts":
                db.execute(f"DELETE FROM {table}")
            db.execute("UPDATE purges SET unsent = 0")

    def marks(self) -> dict[str, tuple[str, ...]]:
        """By key, the purges that this memory has been through."""
        found: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for key, nonce in self._select("SELECT key, nonce FROM purges"):
            found[key] += (nonce,)
        return dict(found)

    def unsent_marks(self) -> list[PurgeMark]:
        return [PurgeMark(*row) for row in self._select("SELECT key, nonce FROM purges WHERE unsent")]

    def put_marks(self, marks: Iterable[PurgeMark], *, unsent: bool = False) -> None:
        with self._writing() as db:
            db.executemany("INSERT OR REPLACE INTO purges VALUES (?, ?, ?)", [(m.key, m.nonce, unsent) for m in marks])

    def purges(self) -> int:
        """How many were made here. A round that holds texts from before the latest must not store them."""
        return sum(int(value) for (value,) in self._select(_PURGES))

    def note_purge(self, paths: Collection[str], holds: Callable[[str], bool] | None) -> None:
        """Mark these files, and erase the names and agreed texts that may hold what is purged."""
        nonce = os.urandom(8).hex()
        with self._writing() as db:
            keys = {key_of(path) for path in paths}
            for key, path, text in db.execute("SELECT key, path, text FROM agreed") if holds else ():
                if holds and (holds(path or "") or holds(text or "")):
                    keys.add(key)
            for key in keys:
                shared = db.execute("UPDATE agreed SET path = NULL, text = NULL WHERE key = ?", (key,)).rowcount
                db.execute("INSERT INTO purges VALUES (?, ?, ?)", (key, nonce, shared > 0))
            for table, column, erase in (
                ("waiting", "path", "DELETE FROM waiting"),
                ("agreed", "moved_to", "UPDATE agreed SET moved_to = NULL"),
            ):
                named = [path for (path,) in db.execute(f"SELECT {column} FROM {table} WHERE {column} NOT NULL")]
                db.executemany(f"{erase} WHERE {column} = ?", [(path,) for path in named if key_of(path) in keys])
            _put_fact(db, "purges", _purges(db) + 1)
        self.scrub()

    def forget_deleted(self, paths: Iterable[str]) -> None:
        """After a purge of these files, keep no name of one that is gone, and no trace of an older text."""
        with self._writing() as db:
            db.executemany(
                "DELETE FROM agreed WHERE key = ? AND sha IS NULL AND NOT held", [(key_of(p),) for p in paths]
            )
        self.scrub()

    def scrub(self) -> None:
        with self._using():
            self._database.scrub()

    def _select(self, query: str, *values: object) -> list[sqlite3.Row]:
        if self._file and not self._file.exists():
            return []
        with self._using(), self._database.read() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _writing(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        with self._using(), self._database.write(durable=durable) as db:
            yield db

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if is_damage(error):
                self._database.discard()
                raise StorageError(
                    "system/sync.sqlite was damaged, and has been started anew. Try again: the next round deletes "
                    "nothing."
                ) from error
            raise StorageError(
                f"Sync cannot keep its records on this disk: {error}. Check its free space and permissions."
            ) from error


def _put_rows(db: sqlite3.Connection, rows: Iterable[Agreed], *, staged: bool, purges: int) -> None:
    _check_no_purge_since(db, purges)
    db.executemany(
        "INSERT OR REPLACE INTO agreed VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (key_of(r.path), staged, r.path, r.sha, r.moved_to, r.unsent, r.held, r.hub_number, r.local_number, r.text)
            for r in rows
        ],
    )


def _put_fact(db: sqlite3.Connection, name: str, value: object) -> None:
    if value is None:
        db.execute("DELETE FROM facts WHERE name = ?", (name,))
    else:
        db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))


def _purges(db: sqlite3.Connection) -> int:
    return sum(int(value) for (value,) in db.execute(_PURGES))


def _check_no_purge_since(db: sqlite3.Connection, purges: int) -> None:
    if _purges(db) != purges:
        raise Stale("A purge was made during the round.")
