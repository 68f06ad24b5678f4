"""History as sync reads it: where it stands, what has changed since, and which versions a file has had."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.store.changes import Edit
from memfabric.store.history import ledger
from memfabric.sync.messages import MOST_VERSIONS, VERSION, Changes, ChangesWanted, FileVersion, Move, Position, WriteId
from memfabric.view.view import View


class _Touch(NamedTuple):
    path: str
    number: int
    client: str


class Feed:
    """A hub answers through its caller's view, so all of this stays within the caller's grant."""

    def __init__(self, view: View) -> None:
        self._view, self._read = view, view.store.history.read

    def position(self) -> Position:
        return self._read(self._position)

    def has(self, position: Position) -> bool:
        """Tell whether this history has been through a position."""
        return self._read(lambda db: _has(db, position))

    def has_purge_after(self, number: int) -> bool:
        return self._read(lambda db: _has_purge_after(db, number))

    def has_copy(self, path: str) -> bool:
        return self._read(lambda db: bool(db.execute("SELECT 1 FROM files WHERE path = ?", (path,)).fetchone()))

    def deleted(self) -> set[str]:
        """Return the paths that have a past, and no file now."""
        query = "SELECT DISTINCT path FROM edits EXCEPT SELECT path FROM files"
        return self._read(lambda db: {path for (path,) in db.execute(query) if self._sees(path)})

    def has_news(self, since: Position) -> bool:
        def look(db: Connection) -> bool:
            if not self._continues(db, since) or _has_purge_after(db, since.number):
                return True
            return bool(self._touches(db, since.number) or self._view.history.records(after=_records_known(db, since)))

        self._view.refresh()
        return self._read(look)

    def number_of(self, write: WriteId) -> int | None:
        """Return the change that a write became, or None if it was not made."""
        query = "SELECT min(number) FROM changes WHERE number > ? AND batch = ?"
        number: int | None = self._read(lambda db: db.execute(query, (write.after, write.batch)).fetchone()[0])
        return number

    def changes(self, wanted: ChangesWanted) -> Changes:
        """List the files that have changed, or all of them where history cannot say which."""
        return self._read(lambda db: self._changes(db, wanted))

    def moves(self, after: int) -> list[Move]:
        """Return the renames and merges of files after a change, except those that were undone."""

        def select(db: Connection) -> list[Move]:
            query = "SELECT change, path, successor FROM edits WHERE successor NOT NULL AND change > ?"
            moves = (Move(*row) for row in db.execute(query, (after,)).fetchall())
            return [move for move in moves if self.shows(move) and not ledger.undone_by(db, move.number)]

        return self._read(select)

    def shows(self, move: Move) -> bool:
        return self._sees(move.target) and self._sees_change(move.source, move.number)

    def earlier_versions(self, path: str) -> list[tuple[int, str]]:
        """Return a file's texts before its latest edits, newest first, each with a change after which it stood."""

        def texts(edits: Iterator[tuple[int, Edit]]) -> list[tuple[int, str]]:
            latest = islice(edits, MOST_VERSIONS)
            return [(number - 1, edit.before) for number, edit in latest if edit.before is not None]

        return self._view.history.lineage(path, texts)

    def text_at(self, path: str, number: int) -> str | None:
        """Return a file's text as it was after a change."""

        def rewind(edits: Iterator[tuple[int, Edit]]) -> str | None:
            text = self._read(lambda db: ledger.copy_of(db, path))
            for _, edit in takewhile(lambda each: each[0] > number, edits):
                text = edit.before
            return text

        return self._view.history.lineage(path, rewind)

    def _position(self, db: Connection) -> Position:
        row = db.execute("SELECT number FROM changes WHERE NOT pending ORDER BY number DESC LIMIT 1").fetchone()
        number = row[0] if row else 0
        return Position(number, _nonce(db, number), self._scope(db), _nonce(db, 0), _count_records(db, number))

    def _scope(self, db: Connection) -> str:
        # History adopts a file that is older than itself without recording a change, and only counts it.
        (adopted,) = db.execute("SELECT adopted FROM started").fetchone()
        return _digest(f"{VERSION} {_nonce(db, 0)} {adopted} {self._view.access.signature}")

    def _continues(self, db: Connection, since: Position) -> bool:
        return _has(db, since) and since.scope == self._scope(db)

    def _touches(self, db: Connection, after: int) -> list[_Touch]:
        query = (
            "SELECT path, number, client FROM changes JOIN edits ON change = number WHERE number > ? AND NOT pending"
        )
        touches = map(_Touch._make, db.execute(f"{query} ORDER BY number", (after,)).fetchall())
        return [touch for touch in touches if self._sees_change(touch.path, touch.number)]

    def _changes(self, db: Connection, wanted: ChangesWanted) -> Changes:
        since = wanted.since
        after = since.number if since and _has(db, since) else 0
        continues = since is not None and self._continues(db, since)
        complete = not continues or _has_purge_after(db, after)
        touches = self._touches(db, after)
        clients: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for touch in touches:
            clients[touch.path][touch.client] = touch.number
        paths = {*clients, *filter(self._sees, wanted.also)}
        files = {path: FileVersion(path, clients=clients[path]) for path in paths}
        for path, data in _copies(db, None if complete else paths):
            if self._sees(path):
                files[path] = FileVersion(path, hashlib.sha256(data).hexdigest(), len(data), clients=clients[path])
        moves = self.moves(after if wanted.moves_after is None else min(after, wanted.moves_after))
        records = self._view.history.records(after=_records_known(db, since) if since and continues else 0)
        return Changes(self._position(db), [files[path] for path in sorted(files)], moves, records, complete)

    def _sees(self, path: str) -> bool:
        return self._view.access.sees(path)

    def _sees_change(self, path: str, number: int) -> bool:
        """A grant shows a folder's history only from when it was given."""
        return self._sees(path) and (not self._view.grants or number >= self._view.history.first_change(path))


def _copies(db: Connection, paths: Iterable[str] | None) -> Iterator[tuple[str, bytes]]:
    """Return history's current text of these files, or of all."""
    query = "SELECT path, CAST(text AS BLOB) FROM files"
    if paths is None:
        return db.execute(query)
    return db.execute(f"{query} WHERE path IN (SELECT value FROM json_each(?))", (json.dumps(list(paths)),))


def _count_records(db: Connection, number: int) -> int:
    return int(db.execute("SELECT count(*) FROM records WHERE change = ?", (number,)).fetchone()[0])


def _records_known(db: Connection, since: Position) -> int:
    """Return the last change whose records were all there at a position."""
    return since.number if _count_records(db, since.number) == since.records else since.number - 1


def _has_purge_after(db: Connection, number: int) -> bool:
    return bool(db.execute("SELECT 1 FROM changes WHERE number > ? AND action = 'purge'", (number,)).fetchone())


def _has(db: Connection, position: Position) -> bool:
    return position.nonce == _nonce(db, position.number)


def _nonce(db: Connection, number: int) -> str:
    """Return what tells a change from one that has its number in another history, or in this one after a restore."""
    query = "SELECT at, (SELECT coalesce(nonce, changes.at) FROM changes WHERE number = ?) FROM started"
    return _digest(repr(db.execute(query, (number,)).fetchone()))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
