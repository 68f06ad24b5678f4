"""The index's tables of entries and their terms, and what is asked of them."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from memfabric.markdown import marks
from memfabric.markdown.dates import Period
from memfabric.markdown.document import Entry
from memfabric.search import chats, days
from memfabric.search.results import Hit

# An entry's id is its folder's id, its file's, a bit for the archive, and its place in the file. So ids alone
# show who may see an entry, which entries are neighbours, and which share a passage of 64.
FOLDER_BITS = 47
FILE_BITS = 21
ARCHIVED = 1 << 20
PASSAGE_BITS = 6

# No word gives these tokens. They mark an assistant's turn, and a decision or a lesson.
BY_ASSISTANT, LESSON = "~assistant", "~lesson"
LONG_STEM = 8  # A stem of this many letters may be a compound, and is in no other word by chance.

# `superseded` is 0, or the ordinal of the day on which the entry was, or 1 if that day is not known.
ENTRY_SCHEMA = """
    day INTEGER,
    superseded INTEGER NOT NULL,
    expires INTEGER,
    kind TEXT,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    has_heading INTEGER NOT NULL,
    section TEXT NOT NULL,
    marks TEXT NOT NULL,
    entry_id TEXT NOT NULL,
    has_id INTEGER NOT NULL,
    label TEXT NOT NULL,
    text TEXT NOT NULL
"""
ENTRY_COLUMNS = tuple(column.split()[0] for column in ENTRY_SCHEMA.split(","))

SCHEMA = f"""
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    terms TEXT NOT NULL,
    file_terms TEXT NOT NULL,
    answers TEXT NOT NULL,
    substance REAL NOT NULL,
    speaker TEXT NOT NULL,
    {ENTRY_SCHEMA}
);
CREATE INDEX entries_by_day ON entries (day);
CREATE INDEX days_of_entries ON entries (id, day);
CREATE TABLE about (entry INTEGER NOT NULL, {days.COLUMNS});
CREATE INDEX about_by_day ON about (repeats, first, last, vague, entry);
CREATE INDEX about_by_entry ON about (entry);
CREATE TABLE indexed (
    id INTEGER PRIMARY KEY, first INTEGER NOT NULL, entries INTEGER NOT NULL, fingerprint BLOB NOT NULL
);
CREATE TABLE totals (folder INTEGER PRIMARY KEY, entries INTEGER NOT NULL, passages INTEGER NOT NULL);
CREATE TABLE long_stems (letters INTEGER, stem TEXT, PRIMARY KEY (letters, stem)) WITHOUT ROWID;
CREATE VIRTUAL TABLE postings USING fts5 (
    terms, file_terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '+#~'"
);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (postings, row)
"""

_FILE = f"(({{}} >> {FILE_BITS}) & {(1 << FOLDER_BITS - FILE_BITS) - 1})"
_ENTRY = ", ".join(ENTRY_COLUMNS)
_WANTED = "json_each(?) AS wanted CROSS JOIN entries {} ON entries.id = wanted.value"
_DAYS_OF_WANTED = _WANTED.format("INDEXED BY days_of_entries")
_WITH_FILE = f"CROSS JOIN listed ON listed.id = {_FILE.format('entries.id')}"


class Profile(NamedTuple):
    """What ranking knows of an entry. Terms have a space on both sides, and days are ordinals."""

    id: int
    terms: str
    file_terms: str  # Those of its file's name, aliases, tags and description, and of its `#` heading.
    answers: str  # Those of the questions in the entry before.
    substance: float
    speaker: str
    day: int | None
    superseded: int
    expires: int | None
    kind: marks.Kind | None
    name: str


class Corpus:
    """The entries of some folders, or with None of all. No id or count that it gives depends on another folder."""

    def __init__(
        self,
        db: sqlite3.Connection,
        folders: Collection[int] | None = None,
        *,
        only_archive: bool = False,
        shown: Callable[[str], str] = str,
    ) -> None:
        self.shown = shown  # What the caller knows a file as.
        self._db, self._only_archive = db, only_archive
        self._folders = None if folders is None else sorted(folders)

    @cached_property
    def totals(self) -> tuple[int, int]:
        """Return how many entries and passages there are."""
        query = (
            f"SELECT total(entries), total(passages) FROM totals WHERE {self._in_folders(f'(folder << {FOLDER_BITS})')}"
        )
        entries, passages = self._db.execute(query).fetchone()
        return int(entries), int(passages)

    def counts(self, tokens: Iterable[str], *, at_most: int | None = None) -> dict[str, int]:
        """Count the entries that hold each token, leaving out those that none does. A common token takes longer."""
        if self._folders is None and not self._only_archive and not at_most:
            query = "SELECT term, doc FROM json_each(?) AS wanted CROSS JOIN vocabulary ON term = wanted.value"
        else:
            holders = f"""postings('"' || value || '"') WHERE {self._sees("rowid")}"""
            count = f"SELECT count(*) FROM {f'(SELECT 1 FROM {holders} LIMIT {at_most})' if at_most else holders}"
            query = f"SELECT value, ({count}) FROM json_each(?)"
        return {token: count for token, count in self._db.execute(query, (_json(tokens),)) if count}

    def possible_starting(self, start: str) -> list[str]:
        """Return the tokens with this start. They may be another folder's, so only `counts` says that one is there."""
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term <= ?"
        return self._column(query, "term", start, f"{start}\U0010ffff")

    def possible_around(self, part: str) -> list[str]:
        """Return the long stems that have this inside. These too may be another folder's."""
        return self._column("SELECT stem FROM long_stems WHERE letters > length(?1) AND instr(stem, ?1)", "stem", part)

    def holders(self, *groups: Iterable[str], archive: bool = True) -> list[int]:
        """Return the ids of the entries that hold a token of each group."""
        where = self._sees("rowid") + ("" if archive else f" AND NOT rowid & {ARCHIVED}")
        query = f"SELECT rowid AS id FROM postings(?) WHERE {where}"
        return self._column(query, "id", " AND ".join(map(_any_of, groups)))

    def has_holder(self, *groups: Iterable[str]) -> bool:
        """Tell whether any entry holds a token of each group."""
        query = f"SELECT 1 FROM postings(?) WHERE {self._sees('rowid')} LIMIT 1"
        return bool(self._db.execute(query, (" AND ".join(map(_any_of, groups)),)).fetchone())

    def with_phrase(self, tokens: str) -> list[int]:
        """Return the ids of the entries that have these tokens one after another."""
        query = f"SELECT entries.id FROM {_WANTED.format('')} WHERE instr(terms, ?)"
        return self._column(query, "id", _json(self.holders(*([token] for token in tokens.split()))), tokens)

    def only_assistant_has(self, tokens: Iterable[str]) -> bool:
        query = f"SELECT 1 FROM postings(?) WHERE {self._sees('rowid')} LIMIT 1"
        return not self._db.execute(query, (f'{_any_of(tokens)} NOT "{BY_ASSISTANT}"',)).fetchone()

    def told_in(self, period: Period) -> list[int]:
        query = f"SELECT id FROM entries WHERE day BETWEEN ? AND ? AND {self._sees('+id')}"
        return self._column(query, "id", period.first.toordinal(), period.last.toordinal())

    def about(self, period: Period) -> dict[int, Period]:
        """Return the entries that are about days of a period, each with the earliest such days."""
        source = f"entry FROM about WHERE {self._sees('+entry')}"
        found = days.overlapping(lambda query: self._db.execute(query).fetchall(), period, source)
        return {id: when for when, id in reversed(found)}

    # The methods below take ids that those above gave.

    def those_told_in(self, ids: Iterable[int], period: Period) -> list[int]:
        query = f"SELECT entries.id FROM {_DAYS_OF_WANTED} WHERE day BETWEEN ? AND ?"
        return self._column(query, "id", _json(ids), period.first.toordinal(), period.last.toordinal())

    def by_date(self, ids: Collection[int], limit: int, *, newest_first: bool) -> list[int]:
        """Return the first few by date, then name, then place. That order does not depend on the files' ids."""
        way = "DESC" if newest_first else "ASC"
        # Names are looked up only for the days that can be among them.
        query = f"""WITH dated AS MATERIALIZED (SELECT entries.id, coalesce(day, 0) AS day FROM {_DAYS_OF_WANTED})
            SELECT entries.id FROM dated AS entries {_WITH_FILE}
            WHERE day IN (SELECT day FROM dated ORDER BY day {way} LIMIT ?2)
            ORDER BY day {way}, name, entries.id {way} LIMIT ?2"""
        return [id for (id,) in self._db.execute(query, (_json(sorted(ids)), limit))]

    def paths(self, ids: Iterable[int]) -> set[str]:
        query = f"SELECT path FROM listed WHERE id IN (SELECT {_FILE.format('value')} FROM json_each(?))"
        return set(self._column(query, "path", _json(ids)))

    def profiles(self, ids: Iterable[int]) -> list[Profile]:
        query = f"SELECT entries.{', '.join(Profile._fields)} FROM {_WANTED.format('')} {_WITH_FILE}"
        return list(map(Profile._make, self._db.execute(query, (_json(ids),))))

    def hits(
        self, scores: dict[int, float], coverage: dict[int, float] | None = None, about: dict[int, Period] | None = None
    ) -> dict[int, Hit]:
        """Return the entries themselves, in the order of `scores`."""
        query = f"SELECT entries.id, name, speaker, {_ENTRY} FROM {_WANTED.format('')} {_WITH_FILE}"
        shares, periods = coverage or {}, about or {}
        return {
            id: Hit(
                self.shown(name),
                entry_from(rest),
                scores[id],
                shares.get(id, 0.0),
                who,
                chats.role(who),
                periods.get(id),
            )
            for id, name, who, *rest in self._db.execute(query, (_json(scores),))
        }

    def _sees(self, id: str) -> str:
        return f"{self._in_folders(id)} AND {id} & {ARCHIVED}" if self._only_archive else self._in_folders(id)

    def _in_folders(self, id: str) -> str:
        if self._folders is None:
            return "true"
        if not self._folders:
            return "false"
        # The range lets FTS5 pass over most of what the list would refuse.
        low, high = self._folders[0] << FOLDER_BITS, (self._folders[-1] + 1 << FOLDER_BITS) - 1
        within = f"{id} BETWEEN {low} AND {high}"
        if len(self._folders) > self._folders[-1] - self._folders[0]:
            return within
        return f"{within} AND {id} >> {FOLDER_BITS} IN ({','.join(map(str, self._folders))})"

    def _column(self, query: str, name: str, *values: object) -> list[Any]:
        # One row of JSON crosses into Python several times faster than a row for each value.
        (row,) = self._db.execute(f"SELECT json_group_array({name}) FROM ({query})", values).fetchone()
        column: list[Any] = json.loads(row)
        return column


def entry_columns(entry: Entry) -> tuple[object, ...]:
    """Return an entry as `ENTRY_COLUMNS`. Ranking reads the first four, and `marks` is as a heading has them."""
    superseded = (entry.superseded_on or date.min).toordinal() if entry.superseded else 0
    ranked = entry.date and entry.date.toordinal(), superseded, entry.expires and entry.expires.toordinal()
    place = entry.start, entry.end, entry.has_heading, entry.section
    return *ranked, entry.kind, *place, marks.written(entry), entry.id, entry.has_id, entry.label, entry.text


def entry_from(columns: Sequence[Any]) -> Entry:
    day, _, _, _, start, end, has_heading, section, written, entry_id, has_id, label, text = columns
    place = start, end, bool(has_heading), section
    return Entry(text, _day(day), label, *place, entry_id, bool(has_id), **marks.read(written).fields)


def _day(ordinal: int | None) -> date | None:
    return date.fromordinal(ordinal) if ordinal else None


def _any_of(tokens: Iterable[str]) -> str:
    return "(" + " OR ".join(f'"{token}"' for token in tokens) + ")"


def _json(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)
