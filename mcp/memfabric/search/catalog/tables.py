"""The catalog's tables, and keeping them in step with the files."""

from collections.abc import Iterable
from sqlite3 import Connection

from memfabric.markdown import conflicts, names
from memfabric.markdown.dates import day_of_note
from memfabric.markdown.identity import version_of
from memfabric.markdown.passages import unread_turns
from memfabric.search.catalog import entry_ids, links, live, tidying
from memfabric.search.catalog.queries import NEWEST_NAMES
from memfabric.store.file import StoredFile

SCHEMA = (
    """
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    is_empty INTEGER NOT NULL DEFAULT 0,
    topics INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    modified REAL NOT NULL DEFAULT 0,
    newest TEXT NOT NULL DEFAULT ''
);
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    folder INTEGER NOT NULL,
    stem TEXT NOT NULL,
    shown TEXT NOT NULL,
    archived INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    version TEXT NOT NULL,
    modified REAL NOT NULL,
    size INTEGER NOT NULL,
    entries INTEGER NOT NULL,
    unread_turns INTEGER NOT NULL,
    last_turn TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    description TEXT NOT NULL,
    first_line TEXT NOT NULL,
    review_from INTEGER, -- The day, as an ordinal, from which it may need a review. See `tidying`.
    told TEXT,
    -- Copying a folder makes every file new, so the newest dated entry says more about its age.
    -- 36 hours are added, so that the entry's day is over in every time zone.
    age REAL AS (min(modified, coalesce(strftime('%s', told) + 36 * 3600, modified))),
    last_told TEXT,
    sync_copy INTEGER NOT NULL,
    conflicts INTEGER NOT NULL,
    is_plain INTEGER NOT NULL,
    problem TEXT NOT NULL,
    searchable INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_age ON files (archived, pinned, age DESC, shown, folder);
CREATE INDEX files_by_folder ON files (folder, archived, age DESC, shown);
CREATE INDEX files_by_stem ON files (stem, folder);
CREATE INDEX files_by_size ON files (archived, size, folder);
CREATE INDEX files_to_review ON files (review_from, modified DESC, folder) WHERE review_from IS NOT NULL;
CREATE INDEX files_by_last_told ON files (last_told);
CREATE INDEX files_copied ON files (id) WHERE sync_copy;
CREATE INDEX files_in_conflict ON files (id) WHERE conflicts;
CREATE INDEX files_in_trouble ON files (path) WHERE problem != '' OR shown != name;
CREATE INDEX files_unsearchable ON files (archived, size) WHERE NOT searchable;
CREATE VIEW listed AS SELECT id, path, folder, shown AS name, archived, modified, size, entries, pinned FROM files;
CREATE TABLE ignoring AS SELECT '' AS signature;
"""
    + f"{live.SCHEMA}; {entry_ids.SCHEMA}; {tidying.SCHEMA};"
    + links.SCHEMA
)


_SUMMARY_CHARACTERS = 300
_LONG_FILE_BYTES = 20_000


def put(db: Connection, file: StoredFile, *, problem: str = "") -> int:
    """Record a file as it is now. One that cannot be read comes with no text, and its `problem`."""
    document, readable = file.document, not problem
    if unclear := document.unclear_date:
        problem = (
            f"{file.path} has a heading that could be day-first or month-first ({unclear[:40]}), so that entry counts "
            "as undated. Write the date as YYYY-MM-DD."
        )
    if document.has_merge_markers:
        problem = (
            f"{file.path} holds git's conflict markers (<<<<<<<), so both sides read as true. Keep what holds, and "
            "remove them."
        )
    has_facts = any(entry.is_plain and not entry.superseded for entry in document.entries)
    folder, name = _folder_id(db, names.folder_of(file.path)), names.fold(file.path)
    told = max((entry.date for entry in document.entries if entry.date), default=None) or day_of_note(
        name, document.text[: document.header.end]
    )
    turns = unread_turns(document) if names.is_archived(file.path) else []
    facts = {
        "name": name,
        "folder": folder,
        "stem": names.stem(name),
        "archived": names.is_archived(file.path),
        "stamp": file.stamp,
        "version": file.version if readable else "",
        "modified": file.modified,
        "size": file.size,
        "entries": len(document.entries),
        "unread_turns": len(turns),
        "last_turn": max((str(turn.date or "") for turn in turns), default=""),
        "pinned": document.header.pinned,
        "description": document.header.description[:_SUMMARY_CHARACTERS],
        "first_line": document.first_line[:_SUMMARY_CHARACTERS],
        "review_from": 0 if has_facts and not names.is_archived(file.path) else None,
        "told": told and told.isoformat(),
        "last_told": (last := document.last_told) and str(last.date),
        "sync_copy": bool(names.original_of_sync_copy(file.path)),
        "conflicts": conflicts.has_any(document),
        "is_plain": bool(document.entries) and all(entry.is_plain for entry in document.entries),
        "problem": problem,
        "searchable": False,
    }
    unchanged = _unchanged_start(db, file)
    twins = dict(db.execute("SELECT path, id FROM files WHERE name = ?", (name,)))
    if is_new := file.path not in twins:
        insert = f"INSERT INTO files (path, shown, {', '.join(facts)}) VALUES (?, ?{', ?' * len(facts)})"
        file_id = db.execute(insert, (file.path, name or file.path, *facts.values())).lastrowid or 0
        if twins:
            _update_shown_name(db, name)
    else:
        file_id = twins[file.path]
        db.execute(f"UPDATE files SET {' = ?, '.join(facts)} = ? WHERE id = ?", (*facts.values(), file_id))
    if not facts["archived"]:
        live.put(db, file_id, name, document, unchanged=unchanged)
    entry_ids.put(db, file_id, document, is_new=is_new)
    links.put(db, file_id, file, is_new=is_new)
    _recount(db, folder, names.is_archived(file.path), is_new)
    return file_id


def restamp(db: Connection, file: StoredFile) -> bool:
    """Note a file's new stamp if its text is as recorded, and say whether it was."""
    rows = db.execute(
        "SELECT id, folder FROM files WHERE path = ? AND version = ?", (file.path, file.version)
    ).fetchall()
    for file_id, folder in rows:
        db.execute("UPDATE files SET stamp = ?, modified = ? WHERE id = ?", (file.stamp, file.modified, file_id))
        _recount(db, folder, False, 0)
    return bool(rows)


def drop(db: Connection, path: str) -> int | None:
    for file_id, folder in db.execute("DELETE FROM files WHERE path = ? RETURNING id, folder", (path,)).fetchall():
        _update_shown_name(db, names.fold(path))
        _recount(db, folder, names.is_archived(path), -1)
        return int(file_id)
    return None


def empty_folders(db: Connection) -> set[str]:
    """Return the folders with nothing in them. They are listed, unlike one that has only attachments."""
    return {name for (name,) in db.execute("SELECT name FROM folders WHERE is_empty")}


def set_empty_folders(db: Connection, folders: Iterable[str]) -> None:
    db.execute("UPDATE folders SET is_empty = 0")
    db.executemany("UPDATE folders SET is_empty = 1 WHERE id = ?", [(_folder_id(db, name),) for name in folders])


def ignoring(db: Connection) -> str:
    """Return the signature of the ignore rules that the catalog follows."""
    return str(db.execute("SELECT signature FROM ignoring").fetchone()[0])


def set_ignoring(db: Connection, signature: str) -> None:
    db.execute("UPDATE ignoring SET signature = ?", (signature,))


def stamps(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, stamp FROM files"))


def versions(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, version FROM files"))


def _unchanged_start(db: Connection, file: StoredFile) -> int:
    """Return the length of the recorded text if a long file has only been appended to, and otherwise 0."""
    query = "SELECT size, version FROM files WHERE path = ? AND size > ?"
    for size, version in db.execute(query, (file.path, _LONG_FILE_BYTES)) if file.size > _LONG_FILE_BYTES else ():
        start = file.text.encode()[:size].decode(errors="ignore")
        if version_of(start) == version:
            return len(start)
    return 0


def _update_shown_name(db: Connection, name: str) -> None:
    alone = name and db.execute("SELECT count(*) FROM files WHERE name = ?", (name,)).fetchone()[0] == 1
    db.execute(f"UPDATE files SET shown = {'name' if alone else 'path'} WHERE name = ?", (name,))


def _folder_id(db: Connection, name: str) -> int:
    known = db.execute("SELECT id FROM folders WHERE name = ?", (name,)).fetchone()
    return int(known[0] if known else db.execute("INSERT INTO folders (name) VALUES (?)", (name,)).lastrowid or 0)


def _recount(db: Connection, folder: int, archived: bool, added: int) -> None:
    """Update a folder's summary. The listing has a line for each folder, and no time to look into hundreds."""
    newest = f"""SELECT age AS modified, shown FROM files WHERE folder = ?1 AND archived = 0 AND version != ''
        ORDER BY age DESC, shown LIMIT {NEWEST_NAMES}"""
    db.execute(
        f"""UPDATE folders SET topics = topics + ?2, archived = archived + ?3, (modified, newest) =
        (SELECT coalesce(max(modified), 0), coalesce(group_concat(printf('%015.3f %s', modified, shown), char(10)), '')
         FROM ({newest}))
        WHERE id = ?1""",
        (folder, 0, added) if archived else (folder, added, 0),
    )
