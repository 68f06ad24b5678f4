"""The catalog's tables, and keeping them in step with the files."""

from collections.abc import Iterable
from sqlite3 import Connection, DatabaseError
from typing import NamedTuple

from memfabric.markdown import conflicts, names
from memfabric.markdown.passages import unread_turns
from memfabric.search import indexing
from memfabric.search.catalog import entries, links, tidying
from memfabric.search.catalog.entries import ARCHIVED, FILE_BITS, FOLDER_BITS, MOST_FILES, MOST_FOLDERS, Contents
from memfabric.search.catalog.queries import NEWEST_NAMES
from memfabric.store.file import StoredFile

SCHEMA = f"""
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
    current INTEGER NOT NULL, -- The entries that the opening may show, as long as none has expired.
    first_expiry INTEGER,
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
    file_words TEXT NOT NULL,
    first_entry INTEGER AS ((folder << {FOLDER_BITS}) + (id << {FILE_BITS}) + archived * {ARCHIVED}),
    -- The table `entries` has `stored` rows of the file, and the words of the first `indexed` are in the index.
    stored INTEGER NOT NULL,
    fingerprint BLOB NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0,
    searchable INTEGER NOT NULL
);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_shown_name ON files (shown);
CREATE INDEX files_by_age ON files (archived, pinned, age DESC, shown, folder);
CREATE INDEX files_by_folder ON files (folder, archived, age DESC, shown);
CREATE INDEX files_by_stem ON files (stem, folder);
CREATE INDEX files_by_size ON files (archived, size, folder);
CREATE INDEX files_to_review ON files (review_from, modified DESC, folder, path) WHERE review_from IS NOT NULL;
CREATE INDEX files_by_last_told ON files (last_told);
CREATE INDEX files_copied ON files (id) WHERE sync_copy;
CREATE INDEX files_in_conflict ON files (id) WHERE conflicts;
CREATE INDEX files_in_trouble ON files (path) WHERE problem != '' OR shown != name;
CREATE INDEX files_unsearchable ON files (archived, size) WHERE NOT searchable;
{entries.SCHEMA}; {tidying.SCHEMA}; {links.SCHEMA}
"""

_SUMMARY_CHARACTERS = 300


class _Known(NamedTuple):
    """What the catalog has of a file, as far as a change needs it."""

    id: int
    version: str
    first_entry: int
    stored: int
    fingerprint: bytes
    indexed: int
    file_words: str


def put(db: Connection, file: StoredFile, *, problem: str = "") -> int | None:
    """Record a file as it is now, and return its id if its text has changed.

    A file that cannot be read comes with no text, and its `problem`.
    """
    row = db.execute(f"SELECT {', '.join(_Known._fields)} FROM files WHERE path = ?", (file.path,)).fetchone()
    known, folder = row and _Known._make(row), _folder_id(db, names.folder_of(file.path))
    file_id = None
    if not known:
        file_id = _add(db, file, folder, problem)
    elif problem or known.version != file.version:
        file_id = _change(db, file, known, problem)
    else:
        db.execute("UPDATE files SET stamp = ?, modified = ? WHERE id = ?", (file.stamp, file.modified, known.id))
    _recount(db, folder, names.is_archived(file.path), 0 if known else 1)
    return file_id


def drop(db: Connection, paths: Iterable[str]) -> None:
    query = "DELETE FROM files WHERE path = ? RETURNING folder, first_entry"
    for path in paths:
        for folder, first_entry in db.execute(query, (path,)).fetchall():
            entries.remove(db, first_entry)
            indexing.remove(db, first_entry)
            _update_shown_name(db, names.fold(path))
            _recount(db, folder, names.is_archived(path), -1)


def empty_folders(db: Connection) -> set[str]:
    """Return the folders with nothing in them. They are listed, unlike one that has only attachments."""
    return {name for (name,) in db.execute("SELECT name FROM folders WHERE is_empty")}


def set_empty_folders(db: Connection, folders: Iterable[str]) -> None:
    db.execute("UPDATE folders SET is_empty = 0")
    db.executemany("UPDATE folders SET is_empty = 1 WHERE id = ?", [(_folder_id(db, name),) for name in folders])


def stamps(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, stamp FROM files"))


def versions(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, version FROM files"))


def _add(db: Connection, file: StoredFile, folder: int, problem: str) -> int:
    name, contents = names.fold(file.path), Contents.of(file)
    place = {"path": file.path, "name": name, "shown": name or file.path, "folder": folder, "stem": names.stem(name)}
    facts = place | _facts(file, contents, problem)
    db.execute(f"INSERT INTO files ({', '.join(facts)}) VALUES ({', '.join('?' * len(facts))})", tuple(facts.values()))
    *twins, (file_id, first_entry) = db.execute("SELECT id, first_entry FROM files WHERE name = ? ORDER BY id", (name,))
    if folder >= MOST_FOLDERS or file_id >= MOST_FILES:
        raise DatabaseError("out of ids")  # The index starts over, and counts from 1 again.
    if twins:
        _update_shown_name(db, name)
    entries.add(db, first_entry, contents, kept=0)
    links.put(db, file_id, file, is_new=True)
    return int(file_id)


def _change(db: Connection, file: StoredFile, known: _Known, problem: str) -> int:
    contents, first = Contents.of(file), known.first_entry
    facts = _facts(file, contents, problem)
    if contents.fingerprint(known.stored) == known.fingerprint:  # The file has only been appended to.
        entries.add(db, first, contents, kept=known.stored)
    else:
        said = entries.wordings(db, first, known.indexed)
        entries.remove(db, first)
        entries.add(db, first, contents, kept=0)
        # Retiring or marking a topic's entry leaves its words as they are. The archive's days are read with its words.
        is_same = contents.file_words == known.file_words and entries.wordings(db, first, known.indexed) == said
        if facts["archived"] or not is_same:
            indexing.remove(db, first)
            facts["indexed"] = 0
    db.execute(f"UPDATE files SET {' = ?, '.join(facts)} = ? WHERE id = ?", (*facts.values(), known.id))
    links.put(db, known.id, file, is_new=False)
    return known.id


def _facts(file: StoredFile, contents: Contents, problem: str) -> dict[str, object]:
    """Return the columns of `files` that come from a file's text."""
    document, archived = file.document, names.is_archived(file.path)
    has_facts = any(entry.is_plain and not entry.superseded for entry in document.entries)
    told = max((entry.date for entry in document.entries if entry.date), default=contents.note_day)
    turns = unread_turns(document) if archived else []
    current = [entry for entry in contents.entries if not entry.superseded and entries.characters_of(entry)]
    return {
        "archived": archived,
        "stamp": file.stamp,
        "version": "" if problem else file.version,
        "modified": file.modified,
        "size": file.size,
        "entries": len(document.entries),
        "current": len(current),
        "first_expiry": min((entry.expires.toordinal() for entry in current if entry.expires), default=None),
        "unread_turns": len(turns),
        "last_turn": max((str(turn.date or "") for turn in turns), default=""),
        "pinned": document.header.pinned,
        "description": document.header.description[:_SUMMARY_CHARACTERS],
        "first_line": document.first_line[:_SUMMARY_CHARACTERS],
        "review_from": 0 if has_facts and not archived else None,
        "told": told and told.isoformat(),
        "last_told": (last := document.last_told) and str(last.date),
        "sync_copy": bool(names.original_of_sync_copy(file.path)),
        "conflicts": conflicts.has_any(document),
        "is_plain": bool(document.entries) and all(entry.is_plain for entry in document.entries),
        "problem": problem or _problem_in(file),
        "file_words": contents.file_words,
        "stored": len(contents.entries),
        "fingerprint": contents.fingerprint(len(contents.entries)),
        "searchable": False,
    }


def _problem_in(file: StoredFile) -> str:
    if file.document.has_merge_markers:
        return (
            f"{file.path} holds git's conflict markers (<<<<<<<), so both sides read as true. Keep what holds, and "
            "remove them."
        )
    if unclear := file.document.unclear_date:
        return (
            f"{file.path} has a heading that could be day-first or month-first ({unclear[:40]}), so that entry counts "
            "as undated. Write the date as YYYY-MM-DD."
        )
    return ""


def _update_shown_name(db: Connection, name: str) -> None:
    """Have a file go by its name if it has that to itself, and otherwise by its path."""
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
