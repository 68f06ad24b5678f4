"""The index's tables of entries and their terms, and what is asked of them."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

from memfabric.markdown.document import Entry

# An entry's id is its file's id, a bit for the archive, and its place in the file. So ids alone show which
# entries are neighbours, and which share a passage of 64.
FILE_BITS = 25
ARCHIVED = 1 << 24
PASSAGE_BITS = 6

SCHEMA = """
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    terms TEXT NOT NULL,
    file_terms TEXT NOT NULL,
    answers TEXT NOT NULL,
    substance REAL NOT NULL,
    day INTEGER,
    superseded INTEGER NOT NULL,
    superseded_on INTEGER,
    expires INTEGER,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    has_heading INTEGER NOT NULL,
    section TEXT NOT NULL,
    label TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX entries_by_day ON entries (day);
CREATE INDEX days_of_entries ON entries (id, day);
CREATE TABLE indexed (id INTEGER PRIMARY KEY, entries INTEGER NOT NULL, fingerprint BLOB NOT NULL);
CREATE TABLE totals AS SELECT 0 AS entries, 0 AS passages;
CREATE VIRTUAL TABLE postings USING fts5 (
    terms, file_terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '+#~'"
);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (postings, row)
"""

_ENTRY = "day, superseded, superseded_on, expires, start, stop, has_heading, section, label, text"
_WANTED = "json_each(?) AS wanted CROSS JOIN entries {} ON entries.id = wanted.value"
_DAYS_OF_WANTED = _WANTED.format("INDEXED BY days_of_entries")
_WITH_FILE = f"CROSS JOIN listed ON listed.id = entries.id >> {FILE_BITS}"


class Profile(NamedTuple):
    """What ranking knows of an entry. Terms have a space on both sides, and days are ordinals."""

    id: int
    terms: str
    file_terms: str  # Those of its file's name, aliases, tags and description, and of its `#` heading.
    answers: str  # Those of the questions in the entry before.
    substance: float
    day: int | None
    superseded: bool
    expires: int | None
    name: str


def totals(db: sqlite3.Connection) -> tuple[int, int]:
    """How many entries and passages there are."""
    entries, passages = db.execute("SELECT entries, passages FROM totals").fetchone()
    return entries, passages


def counts(db: sqlite3.Connection, tokens: Iterable[str]) -> dict[str, int]:
    """How many entries hold each token, for those that any does."""
    query = "SELECT term, doc FROM json_each(?) AS wanted CROSS JOIN vocabulary ON term = wanted.value"
    return dict(db.execute(query, (_json(tokens),)))


def counts_from(db: sqlite3.Connection, start: str) -> dict[str, int]:
    """The same for every token that has this start."""
    query = "SELECT term, doc FROM vocabulary WHERE term >= ? AND term <= ?"
    return dict(db.execute(query, (start, f"{start}\U0010ffff")))


def holders(db: sqlite3.Connection, *groups: Iterable[str], archive: bool = True) -> list[int]:
    """The ids of the entries that hold a token of each group."""
    match = " AND ".join("(" + " OR ".join(f'"{token}"' for token in group) + ")" for group in groups)
    where = "" if archive else f"AND NOT rowid & {ARCHIVED}"
    return _ids(db, f"SELECT rowid AS id FROM postings WHERE postings MATCH ? {where}", match)


def paths(db: sqlite3.Connection, ids: Iterable[int]) -> set[str]:
    query = f"SELECT path FROM listed WHERE id IN (SELECT value >> {FILE_BITS} FROM json_each(?))"
    return {path for (path,) in db.execute(query, (_json(ids),))}


def told_between(db: sqlite3.Connection, first: int, last: int) -> list[int]:
    return _ids(db, "SELECT id FROM entries WHERE day BETWEEN ? AND ?", first, last)


def those_between(db: sqlite3.Connection, ids: Iterable[int], first: int, last: int) -> list[int]:
    query = f"SELECT entries.id FROM {_DAYS_OF_WANTED} WHERE day BETWEEN ? AND ?"
    return _ids(db, query, _json(ids), first, last)


def by_date(db: sqlite3.Connection, ids: Collection[int], limit: int, *, newest_first: bool) -> list[int]:
    """The first few by date, then name, then place: an order that does not depend on the files' ids."""
    way = "DESC" if newest_first else "ASC"
    query = f"SELECT entries.id FROM {_DAYS_OF_WANTED} {_WITH_FILE} ORDER BY day {way}, name, entries.id {way} LIMIT ?"
    return [id for (id,) in db.execute(query, (_json(sorted(ids)), limit))]


def profiles(db: sqlite3.Connection, ids: Iterable[int]) -> list[Profile]:
    query = f"SELECT entries.{', '.join(Profile._fields)} FROM {_WANTED.format('')} {_WITH_FILE}"
    return list(map(Profile._make, db.execute(query, (_json(ids),))))


def fetch(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, tuple[str, Entry]]:
    """Entries with their files' names, in the order of `ids`."""
    query = f"SELECT entries.id, name, {_ENTRY} FROM {_WANTED.format('')} {_WITH_FILE}"
    return {id: (name, _entry(columns)) for id, name, *columns in db.execute(query, (_json(ids),))}


def entry_columns(entry: Entry) -> tuple[object, ...]:
    day, on, expires = entry.date, entry.superseded_on, entry.expires
    marks = entry.superseded, on and on.toordinal(), expires and expires.toordinal()
    place = entry.start, entry.end, entry.has_heading, entry.section
    return day and day.toordinal(), *marks, *place, entry.label, entry.text


def _entry(columns: Sequence[Any]) -> Entry:
    day, superseded, on, expires, start, end, has_heading, section, label, text = columns
    marks = bool(superseded), _day(on), _day(expires)
    return Entry(text, _day(day), label, *marks, start, end, bool(has_heading), section)


def _day(ordinal: int | None) -> date | None:
    return date.fromordinal(ordinal) if ordinal else None


def _ids(db: sqlite3.Connection, query: str, *values: object) -> list[int]:
    # One row of JSON crosses into Python several times faster than a row for each id.
    ids: list[int] = json.loads(db.execute(f"SELECT json_group_array(id) FROM ({query})", values).fetchone()[0])
    return ids


def _json(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)
