"""`system/sync.sqlite`: the base of each file, which is the version that a replica last shared with its hub."""

import json
import sqlite3
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from memfabric.errors import Stale, StorageError
from memfabric.markdown import names
from memfabric.purge.marks import key_of
from memfabric.store.database import Database, is_damage
from memfabric.sync.messages import Move, Position, WriteId, sha_of
from memfabric.sync.report import Waiting, Where


def _normalize(db: sqlite3.Connection) -> None:
    """Version 1 kept paths in the disk's Unicode form, and texts with their byte order mark."""
    db.create_function("sha_of", 1, sha_of)
    db.execute("UPDATE bases SET text = substr(text, 2), sha = sha_of(substr(text, 2)) WHERE unicode(text) = 0xFEFF")
    db.create_function("nfc", 1, lambda path: path and unicodedata.normalize("NFC", path))
    db.create_function("key_of", 1, key_of)
    db.execute("UPDATE OR IGNORE bases SET path = nfc(path), key = key_of(nfc(path)) WHERE path != nfc(path)")
    db.execute("DELETE FROM bases WHERE path != nfc(path)")
    db.execute("UPDATE bases SET moved_to = nfc(moved_to)")
    db.execute("UPDATE OR REPLACE waiting SET path = nfc(path)")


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
    # The table `purges` stays, as `purge.marks` copies its rows when it is first used.
    """
    ALTER TABLE agreed RENAME TO bases;
    DROP INDEX unsent;
    ALTER TABLE bases RENAME COLUMN unsent TO redacted;
    UPDATE bases SET redacted = sha NOT NULL AND text IS NULL;
    CREATE TABLE replicas (name TEXT PRIMARY KEY);
    CREATE TABLE checkpoints (number INTEGER PRIMARY KEY, nonce TEXT, scope TEXT, local_number INTEGER);
    CREATE TABLE moves (number INTEGER NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL)
    """,
    _normalize,
)
_FACT = "SELECT value FROM facts WHERE name = ?"


@dataclass(frozen=True, slots=True)
class Base:
    """The hub's version of a file that this replica's own descends from."""

    path: str
    sha: str | None
    moved_to: str | None = None  # Where that text is here, after a rename that the hub has yet to get.
    redacted: bool = False  # A purge here has cut `text`, and the hub's version still has what was cut.
    held: bool = False  # The file collided with a purge on the hub, and is not sent until the owner releases it.
    hub_number: int = field(default=0, compare=False)  # Each side's renames count from these changes on.
    local_number: int = field(default=0, compare=False)
    text: str | None = field(default=None, compare=False)  # `SyncState.bases` leaves the text out.


class Checkpoint(NamedTuple):
    """A moment at which the two sides had the same files. It tells no text, so it outlives a purge."""

    hub: Position
    local_number: int


class SyncState:
    """Rows are found by a hash of their path, so that a purge can erase a name that the hub has yet to delete."""

    def __init__(self, data_dir: Path | None) -> None:
        """With no `data_dir`, the state starts empty and is kept in memory."""
        self._file = data_dir / "system" / "sync.sqlite" if data_dir else None
        self._database = Database(self._file, _MIGRATIONS)
        self._purge_count: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    # Reading

    def exists(self) -> bool:
        """Tell whether this memory has ever been a replica or a hub."""
        return self._file is None or self._file.exists()

    def position(self, name: Literal["hub", "local", "seen"]) -> Position | None:
        """`hub` and `local` are how far each history has been synced, and `seen` is the latest seen of the hub's."""
        fields = self._fact(name)
        return Position(**fields) if fields else None

    def checkpoints(self) -> list[Checkpoint]:
        """Return the checkpoints with the present hub, the oldest first."""
        rows = self._select("SELECT * FROM checkpoints ORDER BY number")
        return [Checkpoint(Position(number, nonce, scope), local) for number, nonce, scope, local in rows]

    def hub_memory(self) -> str:
        """Return the id by which the hub's backups name it."""
        return str(self._fact("memory") or "")

    def behind_a_purge(self) -> set[Where]:
        """Return the sides that have missed a purge which no base explains."""
        return set(self._fact("behind") or ())

    def bases(self, paths: Iterable[str]) -> dict[str, Base]:
        keys = {key_of(path): path for path in paths}
        query = (
            "SELECT key, sha, moved_to, redacted, held, hub_number, local_number FROM bases "
            "WHERE key IN (SELECT value FROM json_each(?)) AND NOT staged"
        )
        return {keys[key]: Base(keys[key], *row) for key, *row in self._select(query, json.dumps(list(keys)))}

    def paths(self) -> set[str]:
        return {path for (path,) in self._select("SELECT path FROM bases WHERE path NOT NULL AND NOT staged")}

    def text(self, path: str) -> str | None:
        rows = self._select("SELECT text FROM bases WHERE key = ? AND NOT staged", key_of(path))
        return rows[0][0] if rows else None

    def count_files(self) -> int:
        return int(self._select("SELECT count(sha) FROM bases WHERE NOT staged AND path IS NOT ?", names.RULES)[0][0])

    def has_nameless(self) -> bool:
        return bool(self._select("SELECT 1 FROM bases WHERE path IS NULL LIMIT 1"))

    def waiting(self) -> dict[str, Waiting]:
        return {row[0]: Waiting(*row) for row in self._select("SELECT * FROM waiting ORDER BY path")}

    def staged(self) -> tuple[Where, WriteId] | None:
        """Return the write whose bases are staged, and the side that was to make it."""
        if not (staged := self._fact("staged")):
            return None
        side, batch, after = staged
        return side, WriteId(batch, after)

    # A round's writes

    def begin_pass(self) -> None:
        """From now on, a purge on this side makes `put`, `stage` and `finish` raise `Stale`.

        They would otherwise store texts that were read before the purge.
        """
        self._purge_count = self._fact("purges")

    def set_behind_a_purge(self, sides: set[Where]) -> None:
        if sides != self.behind_a_purge():
            with self._writing() as db:
                _put_fact(db, "behind", sorted(sides))

    def set_hub_memory(self, memory: str) -> None:
        with self._writing(durable=False) as db:
            _put_fact(db, "memory", memory)

    def put(self, bases: Iterable[Base], seen: Position | None) -> None:
        with self._writing() as db:
            self._put_bases(db, bases, staged=False)
            _put_fact(db, "seen", seen and asdict(seen))

    def stage(self, bases: Iterable[Base], side: Where, write: WriteId, seen: Position | None) -> None:
        """Record the bases that will hold if a write is made. After a kill or a lost reply, its id tells."""
        with self._writing() as db:
            self._put_bases(db, bases, staged=True)
            _put_fact(db, "staged", [side, write.batch, write.after])
            _put_fact(db, "seen", seen and asdict(seen))

    def unstage(self, side: Where, number: int | None, seen: Position | None) -> None:
        """`number` is the change that the write became, or None if it was not made."""
        with self._writing(durable=False) as db:  # If this is lost, the write is asked about again.
            if number is not None:
                db.execute(
                    "UPDATE bases AS new SET local_number = max(new.local_number, old.local_number) "
                    "FROM bases AS old WHERE new.staged AND old.key = new.key AND old.staged = 0"
                )
                db.execute(f"UPDATE OR REPLACE bases SET staged = 0, {side}_number = ? WHERE staged", (number,))
            db.execute("DELETE FROM bases WHERE staged")
            _put_fact(db, "staged", None)
            _put_fact(db, "seen", seen and asdict(seen))

    def finish(self, hub: Position, local: Position, waiting: Iterable[Waiting], seen: Position | None) -> None:
        with self._writing(durable=False) as db:
            self._check_no_purge(db)
            for name, position in ("hub", hub), ("local", local), ("seen", seen):
                _put_fact(db, name, position and asdict(position))
            db.execute("DELETE FROM bases WHERE path IS NULL")  # Neither side has such a file.
            db.execute("DELETE FROM waiting")
            db.executemany("INSERT INTO waiting VALUES (?, ?, ?)", [(w.path, w.reason, w.side) for w in waiting])

    def add_checkpoint(self, hub: Position, local: Position) -> None:
        row = hub.number, hub.nonce, hub.scope, local.number
        with self._writing(durable=False) as db:
            db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", row)

    def start_over(self, checkpoints: Iterable[Checkpoint], still_shared: Iterable[str]) -> None:
        """Forget the hub, but for these checkpoints and these files' bases, so that the next round is a first one."""
        rows = [(hub.number, hub.nonce, hub.scope, local_number) for hub, local_number in checkpoints]
        with self._writing() as db:
            keys = json.dumps(list(map(key_of, still_shared)))
            db.execute("DELETE FROM bases WHERE staged OR key NOT IN (SELECT value FROM json_each(?))", (keys,))
            db.execute("UPDATE bases SET hub_number = 0")
            for table in "waiting", "facts", "checkpoints":
                db.execute(f"DELETE FROM {table}")
            db.executemany("INSERT INTO checkpoints VALUES (?, ?, ?, ?)", rows)
        self.scrub()

    # Purges

    def redact(self, cut: Callable[[str, str], str | None], is_purged_name: Callable[[str], bool]) -> None:
        """Erase purged names, and replace each base's text by what `cut` leaves of it, unless that returns None."""
        if not self.exists():
            return
        with self._writing() as db:
            for row, path, moved_to, text in db.execute("SELECT rowid, path, moved_to, text FROM bases").fetchall():
                if path and is_purged_name(path):
                    erase = "UPDATE bases SET path = NULL, text = NULL, redacted = sha NOT NULL WHERE rowid = ?"
                    db.execute(erase, (row,))
                elif path and text is not None and (left := cut(path, text)) is not None:
                    db.execute("UPDATE bases SET text = ?, redacted = 1 WHERE rowid = ?", (left, row))
                if moved_to and is_purged_name(moved_to):
                    db.execute("UPDATE bases SET moved_to = NULL WHERE rowid = ?", (row,))
            named = [row for row in db.execute("SELECT path FROM waiting") if is_purged_name(row[0])]
            db.executemany("DELETE FROM waiting WHERE path = ?", named)
            _put_fact(db, "purges", (_get_fact(db, "purges") or 0) + 1)
        self.scrub()

    def kept_moves(self) -> list[Move]:
        """Return this side's renames as they were known at its last purge, which may have taken them from history."""
        return [Move(*row) for row in self._select("SELECT * FROM moves")]

    def keep_moves(self, moves: Collection[Move]) -> None:
        if (old := set(self.kept_moves())) != set(moves):
            with self._writing() as db:
                db.execute("DELETE FROM moves")
                db.executemany("INSERT INTO moves VALUES (?, ?, ?)", map(astuple, moves))
            if old.difference(moves):
                self.scrub()

    def forget_deleted(self, paths: Iterable[str]) -> None:
        """After a purge of these files, keep no name of one that is gone, and no trace of an older text."""
        with self._writing() as db:
            keys = [(key_of(path),) for path in paths]
            db.executemany("DELETE FROM bases WHERE key = ? AND sha IS NULL AND NOT held", keys)
        self.scrub()

    def scrub(self) -> None:
        with self._translating_errors():
            self._database.scrub()

    # On a hub

    def replicas(self) -> list[str]:
        """Return the names of the connections that have synced with this hub."""
        return [name for (name,) in self._select("SELECT name FROM replicas ORDER BY name")]

    def add_replica(self, name: str) -> None:
        if name not in self.replicas():
            with self._writing() as db:
                db.execute("INSERT OR IGNORE INTO replicas VALUES (?)", (name,))

    def _put_bases(self, db: sqlite3.Connection, bases: Iterable[Base], *, staged: bool) -> None:
        self._check_no_purge(db)
        db.executemany(
            "INSERT OR REPLACE INTO bases VALUES "
            "(:key, :staged, :path, :sha, :moved_to, :redacted, :held, :hub_number, :local_number, :text)",
            [{"key": key_of(base.path), "staged": staged, **asdict(base)} for base in bases],
        )

    def _check_no_purge(self, db: sqlite3.Connection) -> None:
        if _get_fact(db, "purges") != self._purge_count:
            raise Stale("A purge was made during the round.")

    def _fact(self, name: str) -> Any:
        rows = self._select(_FACT, name)
        return json.loads(rows[0][0]) if rows else None

    def _select(self, query: str, *values: object) -> list[sqlite3.Row]:
        if not self.exists():
            return []
        with self._translating_errors(), self._database.read() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _writing(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        with self._translating_errors(), self._database.write(durable=durable) as db:
            yield db

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if is_damage(error):
                self._database.discard()
                raise StorageError(
                    "system/sync.sqlite was damaged, and has been started anew. Try again: the next round compares "
                    "every file."
                ) from error
            raise StorageError(
                f"Sync cannot keep its state on this disk: {error}. Check its free space and permissions."
            ) from error


def _put_fact(db: sqlite3.Connection, name: str, value: object) -> None:
    if value is None:
        db.execute("DELETE FROM facts WHERE name = ?", (name,))
    else:
        db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))


def _get_fact(db: sqlite3.Connection, name: str) -> Any:
    row = db.execute(_FACT, (name,)).fetchone()
    return json.loads(row[0]) if row else None
