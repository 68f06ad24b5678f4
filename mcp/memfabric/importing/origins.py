"""Where imported files came from, so that a repeated import knows what it brought last time.

The text that was brought is read from history's own edits. A record holds a text only where those cannot tell it.
Of a purged line only its shape is kept, which is enough to know it again in its source, and too little to guess it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from sqlite3 import Connection

from memfabric.importing.origin_records import EARLIER_RELEASE, Imported, Record, blurred, source_in
from memfabric.importing.purged_lines import masked, shape
from memfabric.markdown import names
from memfabric.markdown.merge import merge
from memfabric.store.changes import undo_batch
from memfabric.store.history import delta, ledger

_TABLE = """
    CREATE TABLE origins (
        id INTEGER PRIMARY KEY, replaces INTEGER,
        key TEXT NOT NULL, path TEXT, folder TEXT NOT NULL, source TEXT, part TEXT NOT NULL, base TEXT,
        change INTEGER REFERENCES changes ON DELETE CASCADE, -- None if the import left the file as it was.
        since INTEGER NOT NULL, -- The last change at that time.
        purged TEXT NOT NULL DEFAULT '' -- The shapes of the lines that were purged from the file.
    );
    CREATE INDEX origins_by_key ON origins (key);
    CREATE INDEX origins_by_path ON origins (path);
    CREATE INDEX origins_by_change ON origins (change)
"""


def create(db: Connection) -> None:
    """Version 1 recorded no origins, so its imports are known by their headers, or by the names that they gave."""
    for statement in _TABLE.split(";"):
        db.execute(statement)
    query = (
        "SELECT path, number, batch FROM edits JOIN changes ON change = number "
        "WHERE action = 'import' OR action = 'archive' AND kind = 'created' ORDER BY number"
    )
    for path, number, batch in db.execute(query).fetchall():
        key = source_in(ledger.copy_of(db, path) or ledger.edit_of(db, number, path).after or "")
        record = Record(
            key or names.fold(path), path, source=f"{EARLIER_RELEASE}{batch}" if batch and not key else None
        )
        last = db.execute("SELECT id, source, change FROM origins WHERE path = ? ORDER BY id DESC", (path,)).fetchone()
        if record.source and last and _stands(db, last[2], path):  # A note that grew.
            record = record._replace(replaces=last[0], source=last[1])
        add(db, [record], number)


def add(db: Connection, records: Iterable[Record], change: int | None) -> None:
    since = change or ledger.last_number(db)
    db.executemany(
        "INSERT INTO origins (key, path, folder, source, part, base, replaces, change, since) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(*record, change, since) for record in records],
    )


def with_keys(db: Connection, keys: Sequence[str]) -> list[Imported]:
    wanted = [*keys, *map(blurred, keys)]
    return _select(db, f"key IN ({','.join('?' * len(wanted))})", wanted)


def of_notes(db: Connection) -> list[Imported]:
    return _select(db, "source NOT NULL", [])


def base(db: Connection, id: int) -> str:
    """The text that an import brought."""
    text, path, since = db.execute("SELECT base, path, since FROM origins WHERE id = ?", (id,)).fetchone()
    return brought(db, path, until=since) if text is None else str(text)


def brought(db: Connection, path: str, *, until: int | None = None) -> str:
    """A file as it would be if only imports had written to it, since it was last deleted."""
    version = delta.Rewinder(ledger.copy_of(db, path) or "")
    # The newest first: a text before and after, or no text and what was appended.
    steps: list[tuple[str | None, str]] = []
    query = "SELECT number, action, kind, back FROM edits JOIN changes ON change = number WHERE path = ?"
    for number, action, kind, back in db.execute(f"{query} ORDER BY change DESC", (path,)).fetchall():
        if until is not None and number > until:
            version.back(back)
        elif action in ("import", "archive") and (until or _stands(db, number, path)):
            if kind == "created" or _is_append(back):
                steps.append((None, version.dropped(back)))
                version.back(back)
            else:
                after = version.text
                version.back(back)
                steps.append((version.text, after))
            if kind == "created" and until:
                break
        elif kind == "deleted" and _only_deletes(db, number):
            break
        else:
            version.back(back)
    parts: list[str] = []
    for before, after in reversed(steps):
        if before is not None:
            parts = [merge(before, "".join(parts), after, keep="theirs").text]
        else:
            parts.append(after)
    return "".join(parts)


def lines_ever(db: Connection, path: str) -> set[str]:
    """Those of every version of a file."""
    texts = [ledger.copy_of(db, path) or "", *(delta.inserted(back) for *_, back in ledger.deltas(db, path))]
    return {line for text in texts for line in text.splitlines()}


def paths_since(db: Connection, path: str, since: int) -> tuple[str, ...]:
    """A path, and those that its file has been renamed to or merged into after a change."""
    query = "SELECT change, successor FROM edits WHERE path = ? AND change > ? AND successor NOT NULL ORDER BY change"
    for change, successor in db.execute(query, (path, since)).fetchall():
        if not ledger.undone_by(db, change):
            return path, *paths_since(db, successor, change)
    return (path,)


@contextmanager
def purging(db: Connection, paths: Iterable[str], clean: Callable[[str], str] | None) -> Iterator[None]:
    """Around a purge of these paths: take its text out of the records, and note what must stay out of the files."""
    imported = [path for path in set(paths) if db.execute("SELECT 1 FROM origins WHERE path = ?", (path,)).fetchone()]
    for path in imported:
        query = "SELECT id FROM origins WHERE path = ? AND source NOT NULL AND base IS NULL"
        for (id,) in db.execute(query, (path,)).fetchall():
            db.execute("UPDATE origins SET base = ? WHERE id = ?", (base(db, id), id))
    before = {path: lines_ever(db, path) for path in imported}
    yield
    gone = {path: before.pop(path) - lines_ever(db, path) for path in imported}
    for path, lines in gone.items():
        shapes = "".join(f"{shape(line)} " for line in lines if line.strip())
        db.execute("UPDATE origins SET purged = purged || ? WHERE path = ? AND part = ''", (shapes, path))
        _forget_if_erased(db, path)
    for (id,) in db.execute("SELECT id FROM origins").fetchall():
        query = "SELECT key, path, source, base FROM origins WHERE id = ?"
        key, path, source, text = row = db.execute(query, (id,)).fetchone()
        if text and (clean or gone.get(path)):
            text = masked(text, gone.get(path, set()), clean(text) if clean else text)
        if clean:
            key, source = key if clean(key) == key else blurred(key), source and clean(source)
        if (key, path, source, text) != row:
            db.execute("UPDATE origins SET key = ?, source = ?, base = ? WHERE id = ?", (key, source, text, id))
    db.execute("DELETE FROM digests WHERE path NOT IN (SELECT path FROM files UNION SELECT path FROM edits)")


def _forget_if_erased(db: Connection, path: str) -> None:
    """The record of a file that was purged whole stays, without its text and its names."""
    edits = db.execute("SELECT change, kind FROM edits WHERE path = ? ORDER BY change LIMIT 1", (path,)).fetchone()
    if edits[1] == "created" if edits else ledger.copy_of(db, path) is None:
        query = "SELECT id, key FROM origins WHERE path = ? AND since < ?"
        for id, key in db.execute(query, (path, edits[0] if edits else ledger.last_number(db) + 1)).fetchall():
            update = "UPDATE origins SET key = ?, path = NULL, base = NULL, source = substr(source, 0, 0) WHERE id = ?"
            db.execute(update, (blurred(key), id))


def _select(db: Connection, where: str, values: Sequence[str]) -> list[Imported]:
    """The oldest first."""
    query = f"SELECT id, key, folder, source, part, replaces, path, change, since, purged FROM origins WHERE {where}"
    found = []
    for *facts, path, change, since, purged in sorted(db.execute(query, values)):
        paths, stands = paths_since(db, path, since) if path else (), not (path and change) or _stands(db, change, path)
        found.append(Imported._make([*facts, paths, Counter(purged.split()), stands]))
    return found


def _is_append(back: str) -> bool:
    first, *others = delta.decode(back) or [""]
    return not others and first[:1] == [0]


def _stands(db: Connection, number: int, path: str) -> bool:
    """Whether an import's change still holds for a file. A whole import is taken back file by file."""
    (batch,) = db.execute("SELECT batch FROM changes WHERE number = ?", (number,)).fetchone()
    query = "SELECT number FROM edits JOIN changes ON change = number WHERE path = ? AND batch = ?"
    undos = db.execute(query, (path, undo_batch(batch))).fetchall() if batch else ()
    return not ledger.undone_by(db, number) and all(ledger.undone_by(db, undo) for (undo,) in undos)


def _only_deletes(db: Connection, number: int) -> bool:
    """As against a rename, a merge or a split, after which the text lives on."""
    query = "SELECT 1 FROM edits WHERE change = ? AND (kind != 'deleted' OR successor NOT NULL)"
    is_undo = db.execute("SELECT action = 'undo' FROM changes WHERE number = ?", (number,)).fetchone()[0]
    return not (is_undo or db.execute(query, (number,)).fetchone() or ledger.undone_by(db, number))
