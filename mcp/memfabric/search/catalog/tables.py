"""The index's facts about whole files: enough to list, link and tidy them without reading any."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from sqlite3 import Connection
from typing import Literal

from memfabric.markdown import names
from memfabric.markdown.links import linked_names
from memfabric.store.folder import StoredFile

SCHEMA = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    shown TEXT NOT NULL DEFAULT '',
    archived INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    version TEXT NOT NULL,
    modified REAL NOT NULL,
    size INTEGER NOT NULL,
    entries INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    description TEXT NOT NULL,
    first_line TEXT NOT NULL,
    expires TEXT,
    sync_copy INTEGER NOT NULL,
    problem TEXT NOT NULL,
    searchable INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_age ON files (archived, pinned, modified DESC, shown);
CREATE INDEX files_by_size ON files (archived, size);
CREATE INDEX files_expiring ON files (expires) WHERE expires IS NOT NULL;
CREATE INDEX files_copied ON files (id) WHERE sync_copy;
CREATE INDEX files_in_trouble ON files (path) WHERE problem != '' OR shown != name;
CREATE INDEX files_unsearchable ON files (archived, size) WHERE NOT searchable;
CREATE VIEW listed AS SELECT id, path, shown AS name, archived, modified, size, entries, pinned FROM files;
CREATE TABLE links (
    target TEXT NOT NULL,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (target, file)
) WITHOUT ROWID;
CREATE INDEX links_by_file ON links (file)
"""

Order = Literal["name", "recent", "oldest", "largest"]

_ORDERS = {
    "name": "shown",
    "recent": "modified DESC, shown",
    "oldest": "modified, shown",
    "largest": "size DESC, shown",
}
_SUMMARY_CHARACTERS = 300


@dataclass(frozen=True, slots=True)
class FileInfo:
    """A file's line in the listing."""

    name: str
    path: str
    entries: int
    size: int
    updated: datetime
    pinned: bool
    description: str
    first_line: str


def put(db: Connection, file: StoredFile, *, problem: str = "") -> int:
    """Record a file as it is now. One that cannot be read comes with no text, and its `problem`."""
    document, readable = file.document, not problem
    if unclear := document.unclear_date:
        problem = (
            f"{file.path} has a heading that could be day-first or month-first ({unclear[:40]}), so that entry "
            "counts as undated. Write the date as YYYY-MM-DD."
        )
    expires = min((entry.expires for entry in document.entries if entry.expires), default=None)
    facts = {
        "name": names.fold(file.path),
        "archived": names.is_archived(file.path),
        "stamp": file.stamp,
        "version": file.version if readable else "",
        "modified": file.modified,
        "size": file.size,
        "entries": len(document.entries),
        "pinned": document.header.pinned,
        "description": document.header.description[:_SUMMARY_CHARACTERS],
        "first_line": document.first_line[:_SUMMARY_CHARACTERS],
        "expires": expires and expires.isoformat(),
        "sync_copy": bool(names.original_of_sync_copy(file.path)),
        "problem": problem,
        "searchable": False,
    }
    ((file_id, shown),) = db.execute(
        f"INSERT INTO files (path, {', '.join(facts)}) VALUES (?{', ?' * len(facts)}) ON CONFLICT (path) "
        f"DO UPDATE SET {', '.join(f'{column} = excluded.{column}' for column in facts)} RETURNING id, shown",
        (file.path, *facts.values()),
    )
    if not shown:
        _settle_name(db, names.fold(file.path))
    db.execute("DELETE FROM links WHERE file = ?", (file_id,))
    db.executemany("INSERT INTO links VALUES (?, ?)", [(name, file_id) for name in linked_names(document)])
    return int(file_id)


def restamp(db: Connection, file: StoredFile) -> bool:
    """Note a file's new stamp if its text is as recorded, and say whether it was."""
    update = "UPDATE files SET stamp = ?, modified = ? WHERE path = ? AND version = ?"
    return bool(db.execute(update, (file.stamp, file.modified, file.path, file.version)).rowcount)


def drop(db: Connection, path: str) -> int | None:
    rows = db.execute("DELETE FROM files WHERE path = ? RETURNING id", (path,)).fetchall()
    _settle_name(db, names.fold(path))
    return rows[0][0] if rows else None


def stamps(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, stamp FROM files"))


def versions(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, version FROM files"))


def files(
    db: Connection,
    *,
    archive: bool = False,
    pinned: bool | None = None,
    prefix: str = "",
    order: Order = "name",
    limit: int | None = None,
    offset: int = 0,
) -> list[FileInfo]:
    where = f"archived = {archive:d}" + ("" if pinned is None else f" AND pinned = {pinned:d}")
    span = (prefix, f"{prefix}\U0010ffff") if prefix else ()
    if span:
        where += " AND id IN (SELECT id FROM files WHERE name BETWEEN ? AND ?)"
    page = -1 if limit is None else limit, offset
    return _select(db, f"{where} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?", *span, *page)


def count(db: Connection, *, archive: bool) -> int:
    """How many can be read. Counted as a difference, as indexes answer both halves."""
    troubled = "(problem != '' OR shown != name) AND version = '' AND +archived = ?1"
    query = f"SELECT count(*) - (SELECT count(*) FROM files WHERE {troubled}) FROM files WHERE archived = ?1"
    return int(db.execute(query, (archive,)).fetchone()[0])


def totals(db: Connection, *, archive: bool) -> tuple[int, int, int]:
    """Files, entries and bytes."""
    query = "SELECT count(*), total(entries), total(size) FROM files WHERE archived = ? AND version != ''"
    files, entries, size = db.execute(query, (archive,)).fetchone()
    return files, int(entries), int(size)


def larger_than(db: Connection, size: int, limit: int) -> list[FileInfo]:
    """Topics of several entries that are past a size, the largest first."""
    return _select(db, "archived = 0 AND size > ? AND entries > 1 ORDER BY size DESC, shown LIMIT ?", size, limit)


def with_expired_entries(db: Connection, today: date, limit: int) -> list[FileInfo]:
    return _select(db, "expires < ? AND NOT archived ORDER BY expires, shown LIMIT ?", today.isoformat(), limit)


def sync_copies(db: Connection, limit: int) -> list[FileInfo]:
    return _select(db, "id IN (SELECT id FROM files WHERE sync_copy) ORDER BY +path LIMIT ?", limit)


def named(db: Connection, wanted: Sequence[str]) -> list[FileInfo]:
    return _select(db, f"name IN ({','.join('?' * len(wanted))}) ORDER BY shown", *wanted)


def is_subject(db: Connection, word: str) -> bool:
    """Whether several names start with this word, as they do with a person's or a project's."""
    query = "SELECT 1 FROM files WHERE name > ?1 || '-' AND name < ?1 || '.' LIMIT 1 OFFSET 1"
    return bool(db.execute(query, (word,)).fetchone())


def backlinks(db: Connection, name: str) -> dict[str, str]:
    """The other files that link to a name: their names by path."""
    query = "SELECT path, shown FROM links JOIN files ON id = file WHERE target = ?1 AND name != ?1 ORDER BY shown"
    return dict(db.execute(query, (name,)))


def broken_links(db: Connection, *, path: str | None = None, limit: int = -1) -> list[tuple[str, str]]:
    """Links that lead nowhere, from one file or from every topic: the file's name, and the target."""
    return db.execute(
        f"SELECT shown, target FROM links JOIN files ON id = file WHERE {'path = ?' if path else 'archived = ?'} "
        "AND target NOT IN (SELECT name FROM files) ORDER BY shown, target LIMIT ?",
        (path or False, limit),
    ).fetchall()


def problems(db: Connection) -> list[str]:
    rows = db.execute("SELECT path, name, problem FROM files WHERE problem != '' OR shown != name ORDER BY path")
    return [problem or _name_problem(path, name) for path, name, problem in rows]


def _name_problem(path: str, name: str) -> str:
    cause = f"shares the name {name} with another file" if name else "has no letter or digit in its name"
    return f"{path} {cause}, so it goes by that exact file name. Rename or merge it."


def _settle_name(db: Connection, name: str) -> None:
    alone = name and db.execute("SELECT count(*) FROM files WHERE name = ?", (name,)).fetchone()[0] == 1
    db.execute(f"UPDATE files SET shown = {'name' if alone else 'path'} WHERE name = ?", (name,))


def _select(db: Connection, clauses: str, *values: object) -> list[FileInfo]:
    columns = "shown, path, entries, size, modified, pinned, description, first_line"
    return [
        FileInfo(name, path, entries, size, datetime.fromtimestamp(modified, UTC), bool(pinned), *summaries)
        for name, path, entries, size, modified, pinned, *summaries in db.execute(
            f"SELECT {columns} FROM files WHERE version != '' AND {clauses}", values
        )
    ]
