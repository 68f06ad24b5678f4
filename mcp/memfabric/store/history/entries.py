"""What history knows of entries: which file holds each id, and which entries have been removed."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from sqlite3 import Connection
from sys import maxsize

from memfabric.markdown import ids, names
from memfabric.markdown.document import Document
from memfabric.store.changes import Edit
from memfabric.store.records import Record, id_in_file, winners

_IN_LIST = "IN (SELECT value FROM json_each(?))"


def set_held(db: Connection, path: str, text: str | None) -> None:
    """Note the ids that a file has now. The first file to have an id holds it, and in any other it is a copy."""
    now = set(ids.written_in(text or ""))
    before = {each for (each,) in db.execute("SELECT id FROM holders WHERE path = ?", (path,))}
    for gone in before - now:
        deleted = db.execute("DELETE FROM holders WHERE path = ? AND id = ? RETURNING is_copy", (path, gone))
        if deleted.fetchall() == [(0,)]:
            # A move writes the new file first, so the latest copy is where the entry went.
            latest = "SELECT max(rowid) FROM holders WHERE id = ?"
            db.execute(f"UPDATE holders SET is_copy = 0 WHERE rowid = ({latest})", (gone,))
    db.executemany(
        "INSERT INTO holders VALUES (?1, ?2, EXISTS (SELECT 1 FROM holders WHERE id = ?1))",
        [(each, path) for each in now - before],
    )


def holders(db: Connection, wanted: Iterable[str]) -> dict[str, str]:
    """Return the path of the file that holds each of these ids."""
    query = f"SELECT id, path FROM holders WHERE id {_IN_LIST} AND NOT is_copy"
    return dict(db.execute(query, (json.dumps(list(wanted)),)))


def copies(db: Connection) -> dict[str, frozenset[str]]:
    """Return, by path, the ids that were copied there from the file that holds them."""
    found = defaultdict(set)
    for path, copied in db.execute("SELECT path, id FROM holders WHERE is_copy"):
        found[path].add(copied)
    return {path: frozenset(copied) for path, copied in found.items()}


def records(
    db: Connection,
    entry_ids: Iterable[str] | None = None,
    *,
    after: int = 0,
    until: int = maxsize,
    in_folder: Callable[[str], object] = lambda folder: True,
) -> list[Record]:
    """Return the winning records of some entries or of all, among those that some changes have stored."""
    columns = "records.id, folder, counter, state"
    if entry_ids is None:
        rows = db.execute(f"SELECT {columns} FROM records WHERE change > ? AND change <= ?", (after, until))
    else:
        # The range takes in `ID` and every `ID@FILE`.
        rows = db.execute(
            f"SELECT {columns} FROM json_each(?) CROSS JOIN records "
            "ON records.id >= value AND records.id < value || 'A' "
            "WHERE change > ? AND change <= ? AND (records.id = value OR records.id GLOB value || '@*')",
            (json.dumps(list(entry_ids)), after, until),
        )
    found = (Record(*row) for row in rows)
    return list(winners(record for record in found if in_folder(record.folder)).values())


def add_records(db: Connection, change: int, new: Iterable[Record]) -> None:
    """Store records. Rows are only ever added, so a change that is retracted takes its own with it."""
    rows = [(change, record.id, record.folder, record.counter, record.state) for record in new]
    db.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)


def derive_records(db: Connection, edits: Sequence[Edit]) -> list[Record]:
    """Return the records for what a change removed or brought back. Call this after `set_held` for its files."""
    edits = [edit for edit in edits if not names.is_rules(edit.path)]
    left = [entry for edit in edits for entry in _only_in(edit.path, edit.before, edit.after)]
    if not left and not db.execute("SELECT 1 FROM records LIMIT 1").fetchone():
        return []
    arrived = [entry for edit in edits for entry in _only_in(edit.path, edit.after, edit.before)]
    staying = {entry.entry_id for entry in arrived} | holders(db, (entry.entry_id for entry in left)).keys()
    known = defaultdict(list)
    for record in records(db, {entry.entry_id for entry in left + arrived}):
        known[record.entry_id].append(record)

    def next_counter(entry: Record) -> int:
        return max((record.counter for record in known[entry.entry_id]), default=0) + 1

    new = [Record(e.id, e.folder, next_counter(e), "forgotten") for e in left if e.entry_id not in staying]
    for entry in arrived:
        for record in known[entry.entry_id]:
            is_about_twin = "@" in record.id and "@" in entry.id and record.id != entry.id
            if record.state == "forgotten" and not is_about_twin:
                new.append(Record(record.id, entry.folder, next_counter(entry), "live"))
    return list(dict.fromkeys(new))


def _only_in(path: str, text: str | None, other: str | None) -> list[Record]:
    """Return a blank record for each dated or identified entry that one text has and the other has not, as written."""
    text, other = text or "", other or ""
    # An append is the usual change, and must not cost a reading of the whole topic.
    if other.startswith(text) and _adds_only_sections(other[len(text) :]):
        return []
    if text.startswith(other) and _adds_only_sections(text[len(other) :]):
        found = _record_ids(path, text[len(other) :])
    else:
        found = {each for section in _sections(text) - _sections(other) for each in _record_ids(path, section)}
        if any("@" in each for each in found):  # A handle depends on the identical entries before it.
            found = _record_ids(path, text) - _record_ids(path, other)
    return [Record(each, names.folder_of(path), 0, "live") for each in sorted(found)]


def _record_ids(path: str, text: str) -> set[str]:
    entries = (entry for entry in Document(text).entries if entry.has_id or entry.date)
    return {entry.id if entry.has_id else id_in_file(entry.id, path) for entry in entries}


def _adds_only_sections(addition: str) -> bool:
    return not addition.strip() or addition.lstrip("\r\n").startswith("## ")


def _sections(text: str) -> set[str]:
    from memfabric.markdown.parts import sections  # An append does not need it, and a hook has no time to spare.

    return {section.strip() for section in sections(text) if section.lstrip().startswith("##")}
