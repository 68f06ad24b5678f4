"""The entries of topics that are not superseded, and the days that they look ahead to.

They are kept with the catalog, so that the opening of a conversation never waits for the words to be indexed.
"""

import json
from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import replace
from datetime import date
from sqlite3 import Connection
from typing import Any, NamedTuple

from memfabric.markdown.dates import Period, day_of_note
from memfabric.markdown.document import Document
from memfabric.markdown.marks import Kind
from memfabric.search import days
from memfabric.search.catalog.queries import Catalog
from memfabric.search.fulltext import ENTRY_COLUMNS, ENTRY_SCHEMA, entry_columns, entry_from
from memfabric.search.results import Hit
from memfabric.search.stand_ins import HEADER, stand_ins

SCHEMA = f"""
CREATE TABLE live (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    characters INTEGER NOT NULL,
    {ENTRY_SCHEMA}
);
CREATE INDEX live_by_file ON live (file, start, day, expires, characters, kind, entry_id);
CREATE INDEX live_by_kind ON live (kind) WHERE kind IS NOT NULL;
CREATE TABLE days_ahead (
    entry INTEGER NOT NULL REFERENCES live ON DELETE CASCADE,
    sentence TEXT NOT NULL,
    {days.COLUMNS}
);
CREATE INDEX days_ahead_by_day ON days_ahead (repeats, first);
CREATE INDEX days_ahead_by_entry ON days_ahead (entry)
"""

_HOLDS = "coalesce(live.expires >= :today, true)"
_WITH_FILE = "CROSS JOIN files ON files.id = live.file"
_OF_PATHS = (
    "json_each(:paths) AS wanted CROSS JOIN files ON files.path = wanted.value CROSS JOIN live ON file = files.id"
)
_HIT = ", ".join(["shown", *(f"live.{column}" for column in ENTRY_COLUMNS)])
_MOST_OF_A_KIND = 2000
# As many of the newest entries are looked at as would fit if all were short, and some more, as some are passed over.
_SHORT_ENTRY, _SPARE = 30, 100


class Size(NamedTuple):
    """How much a topic has that holds today."""

    entries: int = 0
    characters: int = 0


class Ahead(NamedTuple):
    """An entry, and some days that it looks ahead to."""

    days: Period
    hit: Hit
    sentence: str  # The sentence that gives the days, unless the entry's `when` does.


def put(db: Connection, file_id: int, name: str, document: Document, *, unchanged: int = 0) -> None:
    """Record a topic's entries as they are now. Its first `unchanged` characters are as they were last time."""
    note_day = day_of_note(name, document.text[: document.header.end])
    # An append may have lengthened the last of the old entries.
    since = next((entry.start for entry in reversed(document.entries) if entry.start < unchanged), 0)
    entries = {}
    for entry in (*stand_ins(name, document), *document.entries):
        if entry.start >= since and not entry.superseded:
            entry = replace(entry, date=note_day) if note_day and not entry.date else entry
            entries[entry_columns(entry)] = entry
    columns = ", ".join(ENTRY_COLUMNS)
    stored = db.execute(f"SELECT id, {columns} FROM live WHERE file = ? AND start >= ?", (file_id, since)).fetchall()
    db.executemany("DELETE FROM live WHERE id = ?", [row[:1] for row in stored if not entries.pop(row[1:], None)])
    insert = f"INSERT INTO live (file, characters, {columns}) VALUES (?, ?{', ?' * len(ENTRY_COLUMNS)})"
    for row, entry in entries.items():
        # A title or a description stands in a topic's line already. It is here only for its days.
        characters = len(entry.content) if entry.end or entry.label == HEADER else 0
        row_id = db.execute(insert, (file_id, characters, *row)).lastrowid
        for each in days.of_entry(entry):
            if not each.vague and (entry.when or each.repeats or each.period.last > (entry.date or date.min)):
                db.execute("INSERT INTO days_ahead VALUES (?, ?, ?, ?, ?, ?)", (row_id, each.sentence, *each.columns()))


def of_kind(catalog: Catalog, kind: Kind, today: date) -> list[Hit]:
    """Return the entries of a kind that hold today, the oldest first."""
    query = f"""SELECT {_HIT} FROM live {_WITH_FILE} WHERE kind = :kind AND {_HOLDS} AND {{visible}}
        ORDER BY day, shown, start LIMIT {_MOST_OF_A_KIND}"""
    return _hits(catalog, catalog.rows(query, kind=kind, today=today.toordinal()))


def sizes(catalog: Catalog, paths: Iterable[str], today: date) -> dict[str, Size]:
    """Return how much each of some topics has, by path. A topic that has nothing is left out."""
    query = f"""SELECT files.path, count(*), sum(characters) FROM {_OF_PATHS}
        WHERE characters AND {_HOLDS} AND {{visible}} GROUP BY wanted.key"""
    rows = catalog.rows(query, paths=json.dumps(list(paths)), today=today.toordinal())
    return {path: Size(*size) for path, *size in rows}


def pinned(catalog: Catalog, today: date) -> list[Hit]:
    """Return the entries of the pinned topics that hold today, in the order of their files."""
    query = f"""SELECT {_HIT} FROM files CROSS JOIN live ON live.file = files.id
        WHERE archived = 0 AND pinned = 1 AND characters AND {_HOLDS} AND {{visible}} ORDER BY +shown, start"""
    return _hits(catalog, catalog.rows(query, today=today.toordinal()))


def everything(catalog: Catalog, paths: Iterable[str], today: date) -> list[Hit]:
    """Return all the entries of some topics that hold today."""
    query = f"SELECT {_HIT} FROM {_OF_PATHS} WHERE characters AND {_HOLDS} AND {{visible}}"
    return _hits(catalog, catalog.rows(query, paths=json.dumps(list(paths)), today=today.toordinal()))


def newest(
    catalog: Catalog,
    paths: Collection[str],
    today: date,
    *,
    room: int,
    size: Callable[[int], int],
    besides: Container[tuple[str, str]],
    lessons_first: bool = False,
) -> list[Hit]:
    """Return the newest entries of some topics that fit in `room`. `size` says what so many characters take of it.

    `besides` has the names and ids of entries to pass over. An undated entry is as old as its topic.
    """
    if not paths or room < size(1):
        return []
    order = "coalesce(day, age / 86400 + 719163) DESC, shown, start DESC"  # The number is the ordinal of 1970-01-01.
    if lessons_first:
        order = f"coalesce(kind IN ('decision', 'lesson'), false) DESC, {order}"
    query = f"""SELECT live.id, shown, entry_id, characters FROM {_OF_PATHS}
        WHERE characters AND {_HOLDS} AND {{visible}} ORDER BY {order} LIMIT :most"""
    rows = catalog.rows(
        query, paths=json.dumps(list(paths)), today=today.toordinal(), most=room // size(_SHORT_ENTRY) + _SPARE
    )
    ids = []
    for id, name, entry_id, characters in rows:
        if (catalog.spaces.shown(name), entry_id) not in besides:
            if (room := room - size(characters)) < 0:
                break
            ids.append(id)
    return list(_by_id(catalog, ids).values())


def ahead(catalog: Catalog, period: Period) -> list[Ahead]:
    """Return what falls in a period, the soonest first, without what has expired by its start."""
    source = f"""shown, start, sentence, entry FROM days_ahead CROSS JOIN live ON live.id = entry {_WITH_FILE}
        WHERE {_HOLDS} AND {{visible}}"""
    rows = days.overlapping(lambda query: catalog.rows(query, today=period.first.toordinal()), period, source)
    hits = _by_id(catalog, {id for *_, id in rows})
    return [Ahead(when, hits[id], sentence) for when, _, _, sentence, id in dict.fromkeys(rows)]


def _by_id(catalog: Catalog, ids: Iterable[int]) -> dict[int, Hit]:
    query = f"""SELECT live.id, {_HIT}
        FROM json_each(:ids) AS wanted CROSS JOIN live ON live.id = wanted.value {_WITH_FILE}"""
    rows = catalog.rows(query, ids=json.dumps(list(ids)))
    return dict(zip((row[0] for row in rows), _hits(catalog, (row[1:] for row in rows)), strict=True))


def _hits(catalog: Catalog, rows: Iterable[tuple[Any, ...]]) -> list[Hit]:
    return [Hit(catalog.spaces.shown(name), entry_from(columns), 0.0) for name, *columns in rows]
