"""Rewriting history, which only a purge does."""

from collections.abc import Callable, Iterable
from sqlite3 import Connection

from memfabric.results.changes import Edit
from memfabric.store.history import delta
from memfabric.store.history.ledger import copy_of, last_number, lineage, paths, put_copy


def erase_files(db: Connection, paths: Iterable[str]) -> dict[str, str]:
    """Forget all that these files ever held, and so those that went into them. Returns the last text of each."""
    last_texts: dict[str, str] = {}
    todo = [(path, last_number(db)) for path in paths]
    while todo:
        path, until = todo.pop()
        if until == last_number(db) and (text := copy_of(db, path)):
            last_texts[path] = text
        for number, edit in [step for step in lineage(db, path) if step[0] <= until]:
            last_texts.setdefault(path, edit.after or edit.before or "")
            db.execute("UPDATE changes SET purged = 1, irreversible = 1, request = NULL WHERE number = ?", (number,))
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
        current = copy_of(db, path)
        changed = current is not None and clean(current) != current
        rewritten = []
        for number, edit in lineage(db, path):
            cleaned = Edit(path, edit.before and clean(edit.before), edit.after and clean(edit.after))
            if cleaned != edit:
                rewritten.append((delta.delta(cleaned.after or "", cleaned.before or ""), number, path))
        db.executemany("UPDATE edits SET back = ? WHERE change = ? AND path = ?", rewritten)
        if changed:
            put_copy(db, path, clean(current or ""))
        count += changed or bool(rewritten)
    db.execute("UPDATE changes SET request = NULL")
    return count
