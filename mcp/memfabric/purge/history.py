"""Reading and rewriting the texts in history, which only a purge ever changes.

History holds each file's current text, and a delta for each edit that leads back to the text before it. These
functions go back through a file section by section, so that an edit costs only as much as the sections it touched.
Building every version whole would take time in the square of a topic's length, with the memory locked.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown import ids
from memfabric.markdown.document import outline
from memfabric.markdown.parts import sections
from memfabric.purge.redaction import ANY_ID
from memfabric.store.history import delta, entries, ledger
from memfabric.store.history.renames import Stretch

_REMOVED_TEXT = "instr(back, '\"')"  # A delta holds a string only if its edit took text out of the file.


class _StepBack(NamedTuple):
    """One edit, as the sections that it may have touched. `first` counts the sections before them."""

    change: int
    first: int
    newer: list[str]
    older: list[str]


class _Version:
    """A file's text as a list of sections, which is taken back one delta at a time."""

    def __init__(self, text: str) -> None:
        self._sections, self._length = sections(text), len(text)
        self._starts = [0]  # Where each section starts, as far as that has been needed since the last edit.

    def back(self, change: int, steps: deque[delta.Step]) -> _StepBack:
        start, end = 0, self._length
        while steps and self._repeats(steps[0], start):
            start += _length(steps.popleft())
        while steps and (place := end - _length(steps[-1])) >= start and self._repeats(steps[-1], place):
            end -= _length(steps.pop())
        # Take one more section on each side, since the edit may have touched the heading that ends one.
        first, last = max(0, self._index(start) - 1), self._index(end - 1) + 2
        newer = self._sections[first:last]
        newer_text, offset = "".join(newer), self._starts[first]
        changed = "".join(each if isinstance(each, str) else self._read(*each) for each in steps)
        text = newer_text[: start - offset] + changed + newer_text[end - offset :]
        self._length += len(text) - len(newer_text)
        if outline(text).open_fence:  # The headings after it are code in the older version.
            newer, text = self._sections[first:], text + "".join(self._sections[last:])
        self._sections[first : first + len(newer)] = older = sections(text)
        del self._starts[first + 1 :]
        return _StepBack(change, first, newer, older)

    def _repeats(self, step: delta.Step, place: int) -> bool:
        """Tell whether a step gives the text that stands at a place. A delta may spell out a line that it keeps."""
        return self._read(place, place + len(step)) == step if isinstance(step, str) else step[0] == place

    def _read(self, start: int, end: int) -> str:
        first = self._index(start)
        text = "".join(self._sections[first : self._index(end) + 1])
        return text[start - self._starts[first] : end - self._starts[first]]

    def _index(self, place: int) -> int:
        """Return the number of the section that a place is in."""
        starts = self._starts
        while starts[-1] <= place and (more := self._sections[len(starts) - 1 : len(starts) + 99]):
            starts += accumulate(map(len, more), initial=starts.pop())
        return bisect_right(starts, place) - 1


def _length(step: delta.Step) -> int:
    return len(step) if isinstance(step, str) else step[1] - step[0]


def _steps_back(db: Connection, stretch: Stretch) -> Iterator[_StepBack]:
    """Go back through the edits of a stretch, the newest first."""
    version = _Version(ledger.copy_of(db, stretch.path) or "")
    for change, _, back in ledger.paced(ledger.deltas(db, stretch.path)):
        step = version.back(change, deque(delta.decode(back)))
        if stretch.after < change <= stretch.until:
            yield step


def all_sections(db: Connection, stretch: Stretch) -> Iterator[str]:
    """Yield each section that a file has had during a stretch. One may come more than once."""
    if stretch == Stretch(stretch.path):
        yield from sections(ledger.copy_of(db, stretch.path) or "")
    for step in _steps_back(db, stretch):
        unchanged = set(step.newer)
        yield from (section for section in step.older if section not in unchanged)


def last_text(db: Connection, path: str) -> str:
    """Return a file's text as it is now, or as it was when it was deleted."""
    return ledger.copy_of(db, path) or next((edit.before for _, edit in ledger.lineage(db, path)), None) or ""


def texts(db: Connection) -> Iterator[tuple[str, str]]:
    """Yield every line that history holds, with its path: each file's text, and what each edit took out."""
    yield from ledger.paced(db.execute("SELECT path, text FROM files"))
    for path, back in ledger.paced(db.execute(f"SELECT path, back FROM edits WHERE {_REMOVED_TEXT}")):
        yield path, delta.inserted(back)


def holders(db: Connection, holds: Callable[[str], object]) -> set[str]:
    return {path for path, text in texts(db) if holds(text)}


def naming(db: Connection, wanted: frozenset[str]) -> set[str]:
    """Return the files whose text or past has one of these ids written in it."""
    return holders(db, lambda text: not wanted.isdisjoint(ANY_ID.findall(text))) if wanted else set()


def sources(db: Connection, path: str) -> set[str]:
    """Find the files from which a change may have moved text to this one."""
    query = f"SELECT path FROM edits WHERE change IN (SELECT change FROM edits WHERE path = ?) AND {_REMOVED_TEXT}"
    return {source for (source,) in db.execute(query, (path,))}


def arrivals(db: Connection, stretch: Stretch) -> Iterator[tuple[str, str, list[str]]]:
    """Yield what may be moves into a file, apart from renames, which its past already covers.

    Each is another file, the text that a change took out of it, and the sections that the same change wrote here.
    """
    query = (
        "SELECT change, path, back FROM edits WHERE change IN (SELECT change FROM edits WHERE path = ?1) "
        f"AND path != ?1 AND successor IS NOT ?1 AND {_REMOVED_TEXT}"
    )
    removals = defaultdict(list)
    for change, source, back in db.execute(query, (stretch.path,)):
        removals[change].append((source, back))
    for step in _steps_back(db, stretch) if removals else ():
        for source, back in removals[step.change]:
            yield source, delta.inserted(back), [each for each in step.newer if each not in step.older]


def forgotten_from(db: Connection, path: str) -> set[str]:
    """Return the ids of the entries that were in this file when they were forgotten."""
    query = "SELECT id, back FROM edits JOIN records USING (change) WHERE path = ? AND state = 'forgotten'"
    return {each for each, back in db.execute(query, (path,)) if each in back}


def has_removed_text(db: Connection, path: str) -> bool:
    query = f"SELECT 1 FROM edits WHERE (path = ?1 OR successor = ?1) AND {_REMOVED_TEXT}"
    return bool(db.execute(query, (path,)).fetchone())


def recorded_handles(db: Connection) -> dict[str, str]:
    """Return the derived id in each record's id that has one. A record's id may have more in it than the entry's."""
    found = (ANY_ID.search(each) for (each,) in db.execute("SELECT DISTINCT id FROM records"))
    return {each.string: each[0] for each in found if each and ids.is_derived(each[0])}


def rewrite(db: Connection, path: str, clean: Callable[[str], str]) -> None:
    """Pass each section of each version of a file through `clean`, and store the results in their place."""
    text = ledger.copy_of(db, path) or ""
    version = list(map(clean, sections(text)))
    copy, lengths = "".join(version), list(map(len, version))
    total = len(copy)
    for step in _steps_back(db, Stretch(path)):
        place = slice(step.first, step.first + len(step.newer))
        newer = version[place]
        cleaned = dict(zip(step.newer, newer, strict=True))
        older = [cleaned[each] if each in cleaned else clean(each) for each in step.older]
        start, length = sum(lengths[: step.first]), sum(lengths[place])
        middle = delta.steps_between("".join(newer), "".join(older))
        middle = [each if isinstance(each, str) else [start + each[0], start + each[1]] for each in middle]
        back = delta.encode([[0, start], *middle, [start + length, total]])
        db.execute("UPDATE edits SET back = ? WHERE change = ? AND path = ?", (back, step.change, path))
        version[place], lengths[place] = older, map(len, older)
        total += sum(map(len, older)) - length
        # An undo of an edit that replaced erased text with other text would leave neither.
        if older.count("") > newer.count("") and set(newer) - {"", *older}:
            db.execute("UPDATE changes SET purged = 1, irreversible = 1 WHERE number = ?", (step.change,))
    if copy != text:  # The file itself was not cut, as it is ignored or cannot be read.
        ledger.put_copy(db, path, copy)


def drop(db: Connection, stretches: Iterable[Stretch]) -> None:
    """Delete the edits of these stretches, and keep the rest of their changes. The current texts stay."""
    delete = "DELETE FROM edits WHERE path = ? AND change > ? AND change <= ?"
    returning = f"RETURNING change, {_REMOVED_TEXT}, growth > 0"
    deleted = [row for stretch in stretches for row in db.execute(f"{delete} {returning}", stretch)]
    # Half a move cannot be undone. Text that left this file would be lost, and text that came to it would be doubled.
    renamed_to = "SELECT successor FROM edits WHERE change = ?1 AND successor NOT NULL"
    other_half = f"(?2 AND growth > 0 AND path NOT IN ({renamed_to})) OR (?3 AND {_REMOVED_TEXT})"
    db.executemany(
        "UPDATE changes SET purged = 1, irreversible = irreversible "
        f"OR EXISTS (SELECT 1 FROM edits WHERE change = ?1 AND ({other_half})) WHERE number = ?1",
        deleted,
    )


def forget_hashes(db: Connection, handles: set[str]) -> None:
    """Delete what would confirm a guess at purged text: the records of these handles, and the hashes of requests."""
    # An id that a file still shows gives nothing more away, and its entry may live by its record.
    handles = handles - entries.holders(db, handles).keys()
    telling = [(record,) for record, handle in recorded_handles(db).items() if handle in handles]
    db.executemany("DELETE FROM records WHERE id = ?", telling)
    db.execute("UPDATE changes SET request = NULL WHERE request NOT NULL")
