"""What each import brought and which file it went to, so that a repeated import brings only what has changed.

For a note the record holds its text, which is the base of the next merge. For chats and facts it holds a fingerprint
of each entry. A purge takes both out, and leaves the record marked as purged.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import wording
from memfabric.store.changes import undo_batch
from memfabric.store.history import ledger, renames
from memfabric.store.history.schema import FeatureTables
from memfabric.view.view import View

if TYPE_CHECKING:
    from memfabric.purge.redaction import Erasure

T = TypeVar("T")

ERASED = "-@"  # It stands for the fingerprint of an entry in a file that has been purged since.
ATTACHMENT = "MemFabric attachment"  # The `source` of a restored file that is not text. Its key is its path.
HEADER_CHARACTERS = 4096

_SOURCE_IN_HEADER = re.compile(r"---\s*\n(?:(?!---).*\n)*?source:[ \"']*(?P<id>.*?)[ \"']*\r?\n")
_OPAQUE_KEY = re.compile(r"[a-z-]+:[\w-]+")  # Such as a chat's id, which tells nothing of its text.
_CAPTURED_SESSION = re.compile(r"archive/.*-(?=\d*[a-f])[0-9a-f]{6}([0-9a-f]{10})$")  # It ends in a hash of its id.

_CREATE = """
    CREATE TABLE imports (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL, path TEXT, folder TEXT NOT NULL, source TEXT NOT NULL, part TEXT NOT NULL,
        brought TEXT NOT NULL, marks TEXT NOT NULL, purged INTEGER NOT NULL,
        batch TEXT, -- The id of the import.
        change INTEGER REFERENCES changes ON DELETE CASCADE, -- It is NULL if the import left every file as it was.
        since INTEGER NOT NULL -- The file had this path after this change.
    );
    CREATE INDEX imports_by_key ON imports (key);
    CREATE INDEX imports_by_change ON imports (change);
    CREATE TABLE memory_id AS SELECT hex(randomblob(8)) AS id;
    CREATE TABLE digest_batches (
        batch TEXT NOT NULL, path TEXT NOT NULL, since INTEGER NOT NULL,
        turns TEXT NOT NULL, -- The fingerprints of the turns that were handed out.
        change INTEGER -- The change that marked them as digested.
    )
"""


def _take_over_older_tables(db: Connection) -> None:
    from memfabric.importing import migration  # It runs once, and is slow to import.

    migration.run(db)


TABLES = FeatureTables("importing", [_CREATE, _take_over_older_tables])


class ImportRecord(NamedTuple):
    """What one import brought to one file."""

    key: str  # What the source calls it: a chat's id, a topic's name or a note's path.
    path: str  # It is empty once the file has been purged whole.
    folder: str = ""  # The folder that the import went into.
    source: str = ""  # For a note, the collection that it is from.
    part: str = ""  # A fact has the source's id here, and a restored file has its backup's `snapshot`.
    brought: str = ""  # A note's text, or else the fingerprints of entries with spaces between them.
    marks: str = ""  # The purge marks that the file had already, with spaces between them.
    is_purged: bool = False
    # These two are worked out when a record is read.
    paths: tuple[str, ...] = ()  # The path, and those that the file has been renamed to or merged into since.
    stands: bool = True  # It is False once the import has been undone.


# Fingerprints


def content_hash(entry: Entry) -> str:
    """Return a hash of what an entry says, whenever it was said."""
    return hashlib.sha256(wording(entry).encode()).hexdigest()[:16]


def fingerprint(entry: Entry) -> str:
    return f"{content_hash(entry)}@{entry.date or ''}"


def fingerprints(text: str) -> Counter[str]:
    return Counter(map(fingerprint, Document(text).entries))


def hash_in(fingerprint: str) -> str:
    return fingerprint.partition("@")[0]


def source_in(text: str) -> str:
    """Return the `source` in the header of a chat or a document. It goes with the file into a backup or a replica."""
    return found["id"] if (found := _SOURCE_IN_HEADER.match(text[:HEADER_CHARACTERS])) else ""


# Storing and finding records


def read(view: View, query: Callable[[Connection], T]) -> T:
    """Run a query on the tables of importing."""
    return view.store.history.read(query, TABLES)


def write(view: View, update: Callable[[Connection], T]) -> T:
    """Change the tables of importing in a transaction of their own."""

    def updated(db: Connection) -> T:
        TABLES.update(db)
        return update(db)

    with view.store.lock.held():
        return view.store.history.write(updated)


def add(
    db: Connection, change: int | None, *, records: Iterable[ImportRecord], batch: str | None, since: int = 0
) -> None:
    since = since or change or ledger.last_number(db)
    query = """
        INSERT INTO imports (key, path, folder, source, part, brought, marks, purged, batch, change, since)
        VALUES (:key, nullif(:path, ''), :folder, :source, :part, :brought, :marks, :is_purged, :batch, :change, :since)
    """
    db.executemany(query, [each._asdict() | {"batch": batch, "change": change, "since": since} for each in records])


def with_key(view: View, key: str) -> list[ImportRecord]:
    """Return the records for one chat, topic or note, from any source. The oldest is first."""
    return _select(view, "key IN (?, ?)", key, redacted_key(key))


def with_key_ending(view: View, ending: str) -> list[ImportRecord]:
    return _select(view, "source = '' AND key LIKE '%' || ?", ending)


def of_source(view: View, source: str) -> list[ImportRecord]:
    return _select(view, "source = ?", source)


def of_import(view: View, batch: str) -> list[ImportRecord]:
    return _select(view, "batch = ?", batch)


def _select(view: View, where: str, *values: str) -> list[ImportRecord]:
    """Return the records that the view may see, each with the paths that its file has had since."""
    columns = "key, coalesce(path, ''), folder, source, part, brought, marks, purged"
    query = f"SELECT change, since, {columns} FROM imports WHERE {where} ORDER BY id"

    def select(db: Connection) -> Iterator[ImportRecord]:
        for change, since, *fields in db.execute(query, values).fetchall():
            record = ImportRecord(*fields)
            if not record.path:
                if view.spaces.level(record.folder):
                    yield record
            elif paths := tuple(takewhile(view.access.sees, paths_since(db, record.path, since))):
                yield record._replace(paths=paths, stands=not change or stands(db, change, record.path))

    return read(view, lambda db: list(select(db)))


# What history knows of an imported file


def snapshot(db: Connection) -> str:
    """Name a memory as it is now, by a random id and its latest change. A later snapshot sorts after an earlier."""
    return f"{memory_id(db)}-{ledger.last_number(db):019}"


def memory_id(db: Connection) -> str:
    return str(db.execute("SELECT id FROM memory_id").fetchone()[0])


def restored_from(db: Connection, memory: str) -> dict[str, int]:
    """Return the files that a restore created from a backup of that memory, each with the backup's latest change."""
    query = "SELECT path, part FROM imports JOIN edits USING (change, path) WHERE kind = 'created' AND source != ''"
    snapshots = ((path, *part.partition("-")[::2]) for path, part in db.execute(f"{query} ORDER BY change"))
    return {path: int(number) for path, its_memory, number in snapshots if its_memory == memory}


def restored_text(db: Connection, path: str, snapshot: str) -> str | None:
    """Return a file's text as a restore created it, if that was from an earlier backup of the snapshot's memory."""
    query = """
        SELECT max(change) FROM imports JOIN edits USING (change, path)
        WHERE path = ? AND kind = 'created' AND source != '' AND part > ? AND part <= ?
    """
    (change,) = db.execute(query, (path, snapshot.partition("-")[0], snapshot)).fetchone()
    return ledger.edit_of(db, change, path).after if change else None


def is_deleted(view: View, path: str) -> bool:
    """Tell whether a file was deleted, as against renamed, merged, split or undone, where its text is still wanted."""
    query = """
        SELECT kind = 'deleted' AND successor IS NULL AND action != 'undo' AND NOT (
            action = 'reorganize' AND EXISTS (SELECT 1 FROM edits WHERE change = number AND kind = 'created')
        )
        FROM edits JOIN changes ON change = number WHERE path = ? ORDER BY change DESC LIMIT 1
    """
    row = view.store.history.read(lambda db: db.execute(query, (path,)).fetchone())
    return bool(row and row[0] and view.access.sees(path))


def stands(db: Connection, change: int, path: str) -> bool:
    """Tell whether an import's change still holds for a file. A whole import is taken back file by file."""
    (batch,) = db.execute("SELECT batch FROM changes WHERE number = ?", (change,)).fetchone()
    query = "SELECT number FROM edits JOIN changes ON change = number WHERE path = ? AND batch = ?"
    undos = db.execute(query, (path, undo_batch(batch))).fetchall() if batch else ()
    return not ledger.undone_by(db, change) and all(ledger.undone_by(db, undo) for (undo,) in undos)


def paths_since(db: Connection, path: str, since: int) -> tuple[str, ...]:
    """Return a path, and those that its file has been renamed to or merged into after a change."""
    return path, *renames.later_paths(db, path, since, skip=partial(ledger.undone_by, db))


# Purging


def redacted_key(key: str) -> str:
    """Return what is kept of a purged name: its length and 16 bits, which countless other names have too."""
    if _OPAQUE_KEY.fullmatch(key):
        return key
    if captured := _CAPTURED_SESSION.search(key):
        return f"purged:{captured[1]}"
    return f"purged:{len(key)}-{zlib.crc32(key.encode(errors='replace')) & 0xFFFF}"


def erase(view: View, erasure: "Erasure") -> list[str]:
    """Take what is being purged out of the records. A purge calls this before it changes any file."""
    write(view, partial(_erase, erasure=erasure))
    return []


def _erase(db: Connection, erasure: "Erasure") -> None:
    now = ledger.last_number(db)
    for id, key, path, since, source, brought in db.execute(
        "SELECT id, key, path, since, source, brought FROM imports"
    ).fetchall():
        paths = paths_since(db, path, since) if path else ()
        is_whole = not erasure.deleted.isdisjoint([key] if source == ATTACHMENT else paths)
        # A note's record may hold a wording that the memory never took.
        if is_whole or not erasure.paths.isdisjoint(paths) or (source and erasure.clean(brought) != brought):
            # The number of entries is kept for a session that goes on, and the path as its renames leave history.
            kept = "" if source else " ".join(ERASED for _ in brought.split())
            update = "UPDATE imports SET purged = 1, brought = ?, path = ?, since = ? WHERE id = ?"
            db.execute(update, (kept, None if is_whole else paths[-1], now, id))
        if is_whole or erasure.clean(key) != key:
            db.execute("UPDATE imports SET key = ? WHERE id = ?", (redacted_key(key), id))
        if source and (is_whole or erasure.clean(source) != source):
            db.execute("UPDATE imports SET source = ? WHERE id = ?", (redacted_key(source), id))
    for (path,) in db.execute("SELECT DISTINCT path FROM digest_batches").fetchall():
        if path in erasure.paths | erasure.deleted or erasure.clean(path) != path:
            db.execute("DELETE FROM digest_batches WHERE path = ?", (path,))
