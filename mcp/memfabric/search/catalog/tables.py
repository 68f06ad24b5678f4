"""The catalog's tables, and keeping them in step with the files."""

from sqlite3 import Connection

from memfabric.errors import Message
from memfabric.markdown import names
from memfabric.markdown.links import linked_names
from memfabric.store.file import StoredFile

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


_SUMMARY_CHARACTERS = 300


def put(db: Connection, file: StoredFile, *, problem: str = "") -> int:
    """Record a file as it is now. One that cannot be read comes with no text, and its `problem`."""
    document, readable = file.document, not problem
    if unclear := document.unclear_date:
        problem = Message("files.unclear_date", path=file.path, unclear=unclear[:40])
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


def _settle_name(db: Connection, name: str) -> None:
    alone = name and db.execute("SELECT count(*) FROM files WHERE name = ?", (name,)).fetchone()[0] == 1
    db.execute(f"UPDATE files SET shown = {'name' if alone else 'path'} WHERE name = ?", (name,))
