"""History's queries: one current copy of each file, and deltas that lead back from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from sqlite3 import Connection

from memfabric.markdown import identity, names
from memfabric.markdown.header import read_header
from memfabric.markdown.identity import version_of
from memfabric.results.changes import OUTSIDE, Change, Edit, Origin, Touch
from memfabric.store.file import StoredFile
from memfabric.store.history import delta

_LARGEST_INTEGER = 2**63 - 1  # In SQLite.
_RENAME_CHANGES, _RENAME_SECONDS = 100, 60  # How far apart the halves of an outside rename may be.


def record(
    db: Connection,
    origin: Origin,
    edits: Iterable[Edit],
    *,
    undoes: Sequence[int] = (),
    successors: Mapping[str, str] | None = None,
) -> int:
    """Add a change, which is pending until it is marked as finished."""
    number = db.execute(
        "INSERT INTO changes (at, client, action, batch, request, pending) VALUES (?, ?, ?, ?, ?, ?)",
        (origin.at, origin.client, origin.action, origin.batch, origin.request, origin.action != "edit"),
    ).lastrowid
    assert number is not None
    for edit in edits:
        _put_edit(db, number, edit)
        _put_copy(db, edit.path, edit.after)
    for path, successor in (successors or {}).items():
        set_successor(db, number, path, successor)
    db.executemany("UPDATE changes SET undone_by = ? WHERE number = ?", [(number, each) for each in undoes])
    return number


def notice(db: Connection, files: Mapping[str, StoredFile | None], at: float) -> None:
    """Record each file that differs from history's copy as edited outside."""
    for path, file in files.items():
        before, after = _copy(db, path), file.text if file else None
        if before == after:
            continue
        if file and before is None and _predates_history(db, file):
            _put_copy(db, path, after)
        else:
            number = record(db, Origin(OUTSIDE, "edit", at), [Edit(path, before, after)])
            if after is None:
                guess_outside_rename(db, number)


def guess_outside_rename(db: Connection, number: int) -> None:
    """An outside rename is seen as a deletion and a creation, a moment apart."""
    created = db.execute(
        "SELECT path, change FROM edits JOIN changes ON number = change WHERE kind = 'created' AND action = 'edit' "
        "AND number BETWEEN ?1 - ?2 AND ?1 + ?2 AND abs(at - (SELECT at FROM changes WHERE number = ?1)) < ?3",
        (number, _RENAME_CHANGES, _RENAME_SECONDS),
    ).fetchall()
    for gone in edits_of(db, number) if created else ():
        texts = {path: edits_of(db, change)[0].after or "" for path, change in created if path != gone.path}
        set_successor(db, number, gone.path, identity.guess_successor(gone.before or "", texts))


def set_successor(db: Connection, number: int, path: str, successor: str | None) -> None:
    update = "UPDATE edits SET successor = ? WHERE change = ? AND path = ? AND kind = 'deleted'"
    db.execute(update, (successor, number, path))


def finish(db: Connection, number: int) -> None:
    db.execute("UPDATE changes SET pending = 0 WHERE number = ?", (number,))


def retract(db: Connection, number: int) -> None:
    """Drop the latest change, whose files are as they were."""
    for edit in edits_of(db, number):
        _put_copy(db, edit.path, edit.before)
    db.execute("UPDATE changes SET undone_by = NULL WHERE undone_by = ?", (number,))
    db.execute("DELETE FROM changes WHERE number = ?", (number,))


def pending(db: Connection) -> int | None:
    number: int | None = db.execute("SELECT min(number) FROM changes WHERE pending").fetchone()[0]
    return number


def last_number(db: Connection) -> int:
    return int(db.execute("SELECT seq FROM sqlite_sequence").fetchone()[0])


def skip_to(db: Connection, number: int) -> None:
    db.execute("UPDATE sqlite_sequence SET seq = max(seq, ?)", (number,))


def versions(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, version FROM files INDEXED BY versions"))


def paths(db: Connection) -> list[str]:
    """Every path that history knows, deleted files included."""
    return [path for (path,) in db.execute("SELECT path FROM files UNION SELECT path FROM edits")]


def edits_of(db: Connection, number: int) -> list[Edit]:
    touched = db.execute("SELECT path FROM edits WHERE change = ? ORDER BY rowid", (number,)).fetchall()
    return [next(edit for change, edit in lineage(db, path) if change == number) for (path,) in touched]


def lineage(db: Connection, path: str) -> Iterator[tuple[int, Edit]]:
    """A file's edits, the newest first."""
    text = _copy(db, path)
    rows = db.execute("SELECT change, kind, back FROM edits WHERE path = ? ORDER BY change DESC", (path,))
    for change, kind, back in rows:
        before = None if kind == "created" else delta.apply(text or "", back)
        yield change, Edit(path, before, text)
        text = before


def changes(
    db: Connection,
    *,
    limit: int | None = None,
    before: int | None = None,
    paths: Sequence[str] | None = None,
    batch: str | None = None,
    request: str | None = None,
) -> list[Change]:
    """The newest changes that meet every condition given."""
    most = limit if limit is not None and 0 <= limit <= _LARGEST_INTEGER else -1
    before = before and max(0, min(before, _LARGEST_INTEGER))
    conditions: dict[str, Sequence[object]] = {"1": ()}
    for condition, value in ("number < ?", before), ("batch = ?", batch), ("request = ?", request):
        if value is not None:
            conditions[condition] = (value,)
    if paths is not None:
        conditions[f"number IN (SELECT change FROM edits WHERE path IN ({','.join('?' * len(paths))}))"] = paths
    values = [value for each in conditions.values() for value in each]
    return _select(db, " AND ".join(conditions), values, most)


def change(db: Connection, number: int) -> Change | None:
    return next(iter(_select(db, "number = ?", [number], 1)), None) if 0 < number <= _LARGEST_INTEGER else None


def changes_to_rules_and_pins(db: Connection, since: float, limit: int) -> list[Change]:
    touching = "SELECT change FROM edits WHERE path = ? UNION SELECT change FROM edits WHERE pinned IS NOT NULL"
    return _select(db, f"number IN ({touching}) AND at >= ?", [names.RULES, since], limit)


def last_reorganize(db: Connection) -> Change | None:
    return next(iter(_select(db, "action = 'reorganize'", [], 1)), None)


def latest_imports(db: Connection) -> list[str]:
    query = "SELECT batch FROM changes WHERE batch NOT NULL GROUP BY batch ORDER BY max(number) DESC LIMIT 5"
    return [batch for (batch,) in db.execute(query)]


def topics_created(db: Connection, after: int) -> int:
    """How many of today's topics were created after a change."""
    created = db.execute(
        "SELECT DISTINCT path FROM edits JOIN files USING (path) WHERE change > ? AND kind = 'created'",
        (after,),
    )
    return sum(path != names.RULES and not names.is_archived(path) for (path,) in created)


def activity(db: Connection, since: float) -> list[tuple[float, int]]:
    """Each change's time, and the bytes by which it made the memory grow."""
    return db.execute(
        "SELECT at, (SELECT coalesce(sum(growth), 0) FROM edits WHERE change = number AND path != ?) "
        "FROM changes WHERE at >= ?",
        (names.RULES, since),
    ).fetchall()


def erase_files(db: Connection, paths: Iterable[str]) -> dict[str, str]:
    """Forget all that these files ever held, and so those that went into them. Returns the last text of each."""
    last_texts: dict[str, str] = {}
    todo = [(path, last_number(db)) for path in paths]
    while todo:
        path, until = todo.pop()
        if until == last_number(db) and (text := _copy(db, path)):
            last_texts[path] = text
        for number, edit in [step for step in lineage(db, path) if step[0] <= until]:
            last_texts.setdefault(path, edit.after or edit.before or "")
            db.execute("UPDATE changes SET purged = 1, request = NULL WHERE number = ?", (number,))
        todo += db.execute("SELECT path, change FROM edits WHERE successor = ? AND change <= ?", (path, until))
        db.execute("DELETE FROM edits WHERE path = ? AND change <= ?", (path, until))
        db.execute("DELETE FROM files WHERE path = ?1 AND ?1 NOT IN (SELECT path FROM edits)", (path,))
    return last_texts


def once_held(db: Connection, holds: Callable[[str], bool]) -> set[str]:
    """The paths of files from which lines were taken out that `holds` is true of."""
    return {path for path, back in db.execute("SELECT path, back FROM edits") if holds(delta.apply("", back))}


def erase_text(db: Connection, clean: Callable[[str], str]) -> int:
    """Pass every version of every file through `clean`. Returns how many files had a version change."""
    count = 0
    for path in paths(db):
        current = _copy(db, path)
        changed = current is not None and clean(current) != current
        rewritten = []
        for number, edit in lineage(db, path):
            cleaned = Edit(path, edit.before and clean(edit.before), edit.after and clean(edit.after))
            if cleaned != edit:
                rewritten.append((_back(cleaned), number, path))
        db.executemany("UPDATE edits SET back = ? WHERE change = ? AND path = ?", rewritten)
        if changed:
            _put_copy(db, path, clean(current or ""))
        count += changed or bool(rewritten)
    db.execute("UPDATE changes SET request = NULL")
    return count


def _select(db: Connection, where: str, values: Sequence[object], limit: int) -> list[Change]:
    rows = db.execute(
        f"SELECT number, at, client, action, batch, purged FROM changes WHERE {where} ORDER BY number DESC LIMIT ?",
        (*values, limit),
    ).fetchall()
    return [
        Change(
            number,
            datetime.fromtimestamp(at, UTC),
            client,
            action,
            _touches(db, number),
            batch,
            _undone_by(db, number),
            bool(purged),
        )
        for number, at, client, action, batch, purged in rows
    ]


def _touches(db: Connection, number: int) -> tuple[Touch, ...]:
    rows = db.execute("SELECT path, kind, pinned, successor FROM edits WHERE change = ? ORDER BY rowid", (number,))
    return tuple(Touch(path, kind, None if pinned is None else bool(pinned), into) for path, kind, pinned, into in rows)


def _undone_by(db: Connection, number: int) -> int | None:
    """The undo that stands against a change. One that was itself undone does not."""
    chain = [number]
    while undo := db.execute("SELECT undone_by FROM changes WHERE number = ?", chain[-1:]).fetchone()[0]:
        chain.append(undo)
    return chain[1] if len(chain) % 2 == 0 else None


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
        "INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, NULL)",
        (number, edit.path, kind, repinned, growth, _back(edit)),
    )


def _back(edit: Edit) -> str:
    return delta.delta(edit.after or "", edit.before or "")


def _copy(db: Connection, path: str) -> str | None:
    row = db.execute("SELECT text FROM files WHERE path = ?", (path,)).fetchone()
    return row[0] if row else None


def _put_copy(db: Connection, path: str, text: str | None) -> None:
    if text is None:
        db.execute("DELETE FROM files WHERE path = ?", (path,))
    else:
        db.execute(
            "INSERT INTO files VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET version = ?2, text = ?3",
            (path, version_of(text), text),
        )
