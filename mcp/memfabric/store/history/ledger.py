"""Recording changes and reading their texts: one current copy of each file, and deltas that lead back from it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import TypeVar

from memfabric.markdown.header import read_header
from memfabric.markdown.identity import version_of
from memfabric.store.changes import OUTSIDE, Edit, Origin
from memfabric.store.file import StoredFile
from memfabric.store.history import delta, entries, renames
from memfabric.store.records import Record

T = TypeVar("T")
Row = tuple[int, str, str]

_ROWS_PER_PAUSE = 8


def record(
    db: Connection,
    origin: Origin,
    edits: Iterable[Edit],
    *,
    undoes: Sequence[int] = (),
    successors: Mapping[str, str] | None = None,
    records: Iterable[Record] | None = None,
) -> int:
    """Add a change, which is pending until it is marked as finished. Records are derived unless they are given."""
    pending, nonce = origin.action != "edit", os.urandom(8).hex()
    number = db.execute(
        "INSERT INTO changes (at, client, action, batch, request, pending, nonce) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (origin.at, origin.client, origin.action, origin.batch, origin.request, pending, nonce),
    ).lastrowid
    assert number is not None
    edits = list(edits)
    for edit in edits or _unaltered(db, undoes):
        _put_edit(db, number, edit)
        put_copy(db, edit.path, edit.after)
    entries.add_records(db, number, entries.derive_records(db, edits) if records is None else records)
    for path, successor in (successors or {}).items():
        renames.set_successor(db, number, path, successor)
    db.executemany("UPDATE changes SET undone_by = ? WHERE number = ?", [(number, each) for each in undoes])
    return number


def add_to_latest(db: Connection, records: Sequence[Record]) -> bool:
    """Store records with the latest change, so that they use up no number. Return False if they need a change.

    A removal needs one, since its time decides which grants may know of it.
    """
    (latest,) = db.execute("SELECT max(number) FROM changes").fetchone()
    if latest is None or any(record.state != "live" for record in records):
        return False
    entries.add_records(db, latest, records)
    return True


def notice(db: Connection, files: Mapping[str, StoredFile | None], at: float, *, forgets: bool = True) -> None:
    """Record each file that differs from history's copy as edited outside, and what it lost as forgotten."""
    appeared, deleted = set(), set()
    edits, number = [], 0
    for path, file in files.items():
        before, after = copy_of(db, path), file.text if file else None
        if before == after:
            continue
        if file and before is None and _predates_history(db, file):
            put_copy(db, path, after)
            db.execute("UPDATE started SET adopted = adopted + 1")
        else:
            edits.append(Edit(path, before, after))
            number = record(db, Origin(OUTSIDE, "edit", at), edits[-1:], records=[])
        if before is None:
            db.execute("UPDATE files SET appeared = ? WHERE path = ?", (at, path))
            appeared.add(path)
        elif after is None:
            deleted.add(path)
    if forgets:  # The edits are taken together, so that an entry which was moved by hand is not forgotten on its way.
        entries.add_records(db, number, entries.derive_records(db, edits))
    renames.guess_outside(db, appeared, deleted, at)


def memory_dir(db: Connection) -> str | None:
    """Return the folder that history's copies of the files came from."""
    folder: bytes | None = db.execute("SELECT memory_dir FROM started").fetchone()[0]
    return os.fsdecode(folder) if folder else None


def set_memory_dir(db: Connection, folder: str) -> None:
    db.execute("UPDATE started SET memory_dir = ?", (os.fsencode(folder),))


def finish(db: Connection, number: int) -> None:
    db.execute("UPDATE changes SET pending = 0 WHERE number = ?", (number,))


def retract(db: Connection, number: int) -> None:
    """Drop the latest change, whose files are as they were."""
    for edit in reversed(edits_of(db, number)):
        put_copy(db, edit.path, edit.before)
    db.execute("UPDATE changes SET undone_by = NULL WHERE undone_by = ?", (number,))
    db.execute("DELETE FROM changes WHERE number = ?", (number,))


def pending(db: Connection) -> int | None:
    number: int | None = db.execute("SELECT min(number) FROM changes WHERE pending").fetchone()[0]
    return number


def last_number(db: Connection) -> int:
    return int(db.execute("SELECT seq FROM sqlite_sequence").fetchone()[0])


def first_since(db: Connection, at: float) -> int:
    """Return the number after that of the last change before a time."""
    row = db.execute("SELECT number FROM changes WHERE at < ? ORDER BY at DESC, number DESC LIMIT 1", (at,)).fetchone()
    return row[0] + 1 if row else 0


def skip_to(db: Connection, number: int) -> None:
    """Make sure that the next change gets a higher number than this."""
    db.execute("UPDATE sqlite_sequence SET seq = max(seq, ?)", (number,))


def undone_by(db: Connection, number: int) -> int | None:
    """Return the undo that stands against a change. One that was itself undone does not."""
    chain = [number]
    while undo := db.execute("SELECT undone_by FROM changes WHERE number = ?", chain[-1:]).fetchone()[0]:
        chain.append(undo)
    return chain[1] if len(chain) % 2 == 0 else None


def versions(db: Connection) -> dict[str, str]:
    """Return the fingerprint of each file's current text, by path."""
    return dict(db.execute("SELECT path, version FROM files INDEXED BY versions"))


def paths(db: Connection) -> list[str]:
    """Return every path that history knows, deleted files included."""
    return sorted({*versions(db), *(path for path, _ in deletions(db))})


def deletions(db: Connection) -> list[tuple[str, int]]:
    """Return the path and the change of every edit that deleted a file."""
    return db.execute("SELECT path, change FROM edits INDEXED BY deletions WHERE kind = 'deleted'").fetchall()


def touched(db: Connection, number: int) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM edits WHERE change = ? ORDER BY rowid", (number,))]


def edits_of(db: Connection, number: int) -> list[Edit]:
    return [edit_of(db, number, path) for path in touched(db, number)]


def edit_of(db: Connection, number: int, path: str) -> Edit:
    return next(lineage(db, path, until=number))[1]


def lineage(db: Connection, path: str, *, until: int | None = None) -> Iterator[tuple[int, Edit]]:
    """Yield a file's edits, the newest first: all, or those up to a change. Each costs a copy of the file."""
    return rewind(path, copy_of(db, path), deltas(db, path), until)


def rewind(path: str, copy: str | None, rows: Iterable[Row], until: int | None) -> Iterator[tuple[int, Edit]]:
    """Do as `lineage` does, with a copy and deltas that have been read already."""
    version = delta.Rewinder(copy or "")
    for change, kind, back in paced(rows):
        if until is not None and change > until:
            version.back(back)
            continue
        after = None if kind == "deleted" else version.text
        version.back(back)
        yield change, Edit(path, None if kind == "created" else version.text, after)


def deltas(db: Connection, path: str) -> Iterator[Row]:
    """Yield the change, the kind and the delta of each of a file's edits, the newest first."""
    return db.execute("SELECT change, kind, back FROM edits WHERE path = ? ORDER BY change DESC", (path,))


def paced(rows: Iterable[T]) -> Iterator[T]:
    """Yield rows with pauses, so that a long walk does not keep other threads' reads waiting for seconds.

    sqlite3 drops the GIL for each row: too briefly for them to take it, yet so often that Python never forces a
    switch.
    """
    for count, row in enumerate(rows, 1):
        if count % _ROWS_PER_PAUSE == 0:
            time.sleep(0)
        yield row


def copy_of(db: Connection, path: str) -> str | None:
    row = db.execute("SELECT text FROM files WHERE path = ?", (path,)).fetchone()
    return row[0] if row else None


def put_copy(db: Connection, path: str, text: str | None) -> None:
    entries.set_held(db, path, text)
    if text is None:
        db.execute("DELETE FROM files WHERE path = ?", (path,))
    else:
        db.execute(
            "INSERT INTO files (path, version, text) VALUES (?1, ?2, ?3) "
            "ON CONFLICT DO UPDATE SET version = ?2, text = ?3",
            (path, version_of(text), text),
        )


def _unaltered(db: Connection, changes: Sequence[int]) -> list[Edit]:
    """Return an empty edit for each file of these changes, so that an undo that writes nothing shows in their logs."""
    copies = {path: copy_of(db, path) for number in changes for path in touched(db, number)}
    return [Edit(path, text, text) for path, text in copies.items() if text is not None]


def _predates_history(db: Connection, file: StoredFile) -> bool:
    known = db.execute("SELECT 1 FROM edits WHERE path = ?", (file.path,)).fetchone()
    return not known and file.modified <= db.execute("SELECT at FROM started").fetchone()[0]


def _put_edit(db: Connection, number: int, edit: Edit) -> None:
    before, after = edit.before or "", edit.after or ""
    kind = "created" if edit.before is None else "deleted" if edit.after is None else "changed"
    pinned = read_header(after).pinned
    repinned = pinned if pinned != read_header(before).pinned else None
    growth = len(after.encode()) - len(before.encode())
    db.execute(
        "INSERT INTO edits (change, path, kind, pinned, growth, back) VALUES (?, ?, ?, ?, ?, ?)",
        (number, edit.path, kind, repinned, growth, delta.delta(after, before)),
    )
