"""Reading and rewriting the texts in history, which only a purge ever changes.

History holds each file's current text, and a delta for each edit that leads back to the text before it. These
functions go back through a file section by section, so that an edit costs only as much as the sections it touched.
Cleaning every version whole would take time in the square of a topic's length, with the memory locked.
"""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown import ids
from memfabric.markdown.document import outline
from memfabric.markdown.parts import sections
from memfabric.store.history import delta, entries, ledger
from memfabric.store.history.renames import Stretch

_REMOVED_TEXT = "instr(back, '\"')"  # A delta holds a string only if its edit took text out of the file.


class _StepBack(NamedTuple):
    change: int
    place: slice  # Which of the newer version's sections the edit may have touched.
    newer: list[str]
    older: list[str]


def past_sections(db: Connection, stretch: Stretch) -> Iterator[str]:
    """Yield the sections that the edits of a stretch changed or removed, as they were before."""
    for step in _steps_back(db, stretch.path):
        if stretch.after < step.change <= stretch.until:
            unchanged = set(step.newer)
            yield from (section for section in step.older if section not in unchanged)


def last_text(db: Connection, path: str) -> str:
    """Return a file's text as it is now, or as it was when it was deleted."""
    edit = next((edit for _, edit in ledger.lineage(db, path)), None)
    return (edit.after or edit.before if edit else ledger.copy_of(db, path)) or ""


def texts(db: Connection) -> Iterator[tuple[str, str]]:
    """Yield every line that history holds, with its path: each file's text, and what each edit took out."""
    yield from db.execute("SELECT path, text FROM files")
    for path, back in db.execute(f"SELECT path, back FROM edits WHERE {_REMOVED_TEXT}"):
        yield path, delta.inserted(back)


def holders(db: Connection, holds: Callable[[str], object]) -> set[str]:
    return {path for path, text in texts(db) if holds(text)}


def sources(db: Connection, path: str) -> set[str]:
    """Find the files from which a change may have moved text to this one."""
    query = f"SELECT path FROM edits WHERE change IN (SELECT change FROM edits WHERE path = ?) AND {_REMOVED_TEXT}"
    return {source for (source,) in db.execute(query, (path,))}


def has_removed_text(db: Connection, path: str) -> bool:
    query = f"SELECT 1 FROM edits WHERE (path = ?1 OR successor = ?1) AND {_REMOVED_TEXT}"
    return bool(db.execute(query, (path,)).fetchone())


def rewrite(db: Connection, path: str, clean: Callable[[str], str]) -> None:
    """Pass each section of each version of a file through `clean`, and store the deltas between the results.

    The deltas then lead back from the cleaned current text, which the caller must store.
    """
    clean = cache(clean)
    lengths = [len(clean(section)) for section in sections(ledger.copy_of(db, path) or "")]
    deltas, irreversible = [], []
    for step in _steps_back(db, path):
        newer, older = list(map(clean, step.newer)), list(map(clean, step.older))
        start, end = sum(lengths[: step.place.start]), sum(lengths[: step.place.stop])
        middle = delta.steps_between("".join(newer), "".join(older))
        middle = [each if isinstance(each, str) else [start + each[0], start + each[1]] for each in middle]
        deltas.append((delta.encode([[0, start], *middle, [end, sum(lengths)]]), step.change, path))
        lengths[step.place] = map(len, older)
        # An undo of an edit that replaced erased text with other text would leave neither.
        if older.count("") > newer.count("") and set(newer) - {"", *older}:
            irreversible.append((step.change,))
    db.executemany("UPDATE edits SET back = ? WHERE change = ? AND path = ?", deltas)
    db.executemany("UPDATE changes SET purged = 1, irreversible = 1 WHERE number = ?", irreversible)


def drop(db: Connection, stretches: Sequence[Stretch]) -> None:
    """Delete the edits of these stretches, and keep the rest of their changes. The current texts stay."""
    within = "FROM edits WHERE path = ? AND change > ? AND change <= ?"
    changes, lost_text = set(), set()
    for stretch in stretches:
        for change, removed_text in db.execute(f"SELECT change, {_REMOVED_TEXT} {within}", stretch).fetchall():
            changes.add(change)
            if removed_text:
                lost_text.add(change)
        db.execute(f"DELETE {within}", stretch)
    db.executemany("UPDATE changes SET purged = 1 WHERE number = ?", [(each,) for each in changes])
    # An undo would take out the text that went from here to another file, and have nowhere to put it back.
    db.executemany(
        "UPDATE changes SET irreversible = 1 WHERE number = ?1 AND EXISTS (SELECT 1 FROM edits WHERE change = ?1 "
        "AND growth > 0 AND path NOT IN (SELECT successor FROM edits WHERE change = ?1 AND successor NOT NULL))",
        [(each,) for each in lost_text],
    )


def forget_hashes(db: Connection, derived_ids: set[str]) -> None:
    """Delete what would confirm a guess at purged text: the records of derived ids, and the hashes of requests."""
    # An id that a file still shows gives nothing more away, and its entry may live by its record.
    derived_ids = derived_ids - entries.holders(db, derived_ids).keys()
    # A record's id may have more in it than the entry's.
    recorded = db.execute("SELECT DISTINCT id FROM records").fetchall() if derived_ids else []
    telling = [row for row in recorded if derived_ids.intersection(re.findall(ids.PATTERN, row[0]))]
    db.executemany("DELETE FROM records WHERE id = ?", telling)
    db.execute("UPDATE changes SET request = NULL WHERE request NOT NULL")


def _steps_back(db: Connection, path: str) -> Iterator[_StepBack]:
    """Go back through a file's edits, the newest first."""
    text = ledger.copy_of(db, path) or ""
    version = sections(text)
    lengths = list(map(len, version))
    for change, _, back in ledger.paced(ledger.deltas(db, path)):
        older_text = delta.apply(text, back)
        same_start, same_end = _same_ends(delta.decode(back), text)
        starts = [0, *accumulate(lengths)]
        # Take one more section on each side, since the edit may have touched the heading that ends one.
        first = max(0, bisect_right(starts, same_start) - 2)
        last = min(len(version), max(first, bisect_left(starts, len(text) - same_end)) + 1)
        middle = older_text[starts[first] : len(older_text) - (len(text) - starts[last])]
        if outline(middle).open_fence:  # The headings after it are code in the older version.
            last, middle = len(version), older_text[starts[first] :]
        place, older = slice(first, last), sections(middle)
        yield _StepBack(change, place, version[place], older)
        text, version[place], lengths[place] = older_text, older, map(len, older)


def _same_ends(steps: Sequence[delta.Step], text: str) -> tuple[int, int]:
    """Return how many characters a delta leaves as they are at the start of a text, and at its end.

    A delta spells out short lines, such as a title, instead of copying them, so those are compared with the text.
    """
    rest, start, end = deque(steps), 0, len(text)
    while rest and _stands_at(rest[0], text, start):
        start += _length(rest.popleft())
    while rest and _stands_at(rest[-1], text, end - _length(rest[-1])):
        end -= _length(rest.pop())
    return start, len(text) - max(start, end)


def _stands_at(step: delta.Step, text: str, position: int) -> bool:
    return position >= 0 and (text.startswith(step, position) if isinstance(step, str) else step[0] == position)


def _length(step: delta.Step) -> int:
    return len(step) if isinstance(step, str) else step[1] - step[0]
