"""What a search asks of the index: which entries hold which tokens, and then the entries themselves."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from memfabric.markdown import marks
from memfabric.markdown.dates import Period
from memfabric.search import chats, days
from memfabric.search.catalog.entries import ARCHIVED, COLUMNS, FOLDER_BITS, WITH_FILE, entry_from
from memfabric.search.results import Hit

_WANTED = "json_each(?) AS wanted CROSS JOIN entries ON entries.id = wanted.value"
_DAYS_OF_WANTED = "json_each(?) AS wanted CROSS JOIN entries INDEXED BY days_of_entries ON entries.id = wanted.value"
_WITH_WORDS = "CROSS JOIN words ON words.id = entries.id"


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
        """Count the entries that hold each token, leaving out those that none does.

        In some folders only, they are counted one by one. That may stop once there are `at_most`.
        """
        if self._folders is None and not self._only_archive:
            query = "SELECT token, entries FROM json_each(?) AS wanted CROSS JOIN vocabulary ON token = wanted.value"
        else:
            holders = f"""postings('"' || value || '"') WHERE {self._sees("rowid")}"""
            count = f"SELECT count(*) FROM {f'(SELECT 1 FROM {holders} LIMIT {at_most})' if at_most else holders}"
            query = f"SELECT value, ({count}) FROM json_each(?)"
        return {token: count for token, count in self._db.execute(query, (_json(tokens),)) if count}

    def possible_starting(self, start: str) -> list[str]:
        """Return the tokens with this start. They may be another folder's, so only `counts` says that one is there."""
        query = "SELECT token FROM vocabulary WHERE token BETWEEN ? AND ? AND entries"
        return self._column(query, "token", start, f"{start}\U0010ffff")

    def possible_around(self, part: str) -> list[str]:
        """Return the long stems that have this inside. These too may be another folder's."""
        query = "SELECT token FROM vocabulary WHERE letters > length(?1) AND instr(token, ?1)"
        return self._column(query, "token", part)

    def holders(self, *groups: Iterable[str], archive: bool = True) -> list[int]:
        """Return the ids of the entries that hold a token of each group."""
        where = self._sees("rowid") + ("" if archive else f" AND NOT rowid & {ARCHIVED}")
        query = f"SELECT rowid AS id FROM postings(?) WHERE {where}"
        return self._column(query, "id", " AND ".join(map(_any_of, groups)))

    def has_holder_without(self, tokens: Iterable[str], other: str) -> bool:
        """Tell whether any entry holds one of some tokens, and lacks another."""
        query = f"SELECT 1 FROM postings(?) WHERE {self._sees('rowid')} LIMIT 1"
        return bool(self._db.execute(query, (f'{_any_of(tokens)} NOT "{other}"',)).fetchone())

    def with_phrase(self, tokens: str) -> list[int]:
        """Return the ids of the entries that have these tokens one after another."""
        query = f"SELECT entries.id FROM {_WANTED} {_WITH_WORDS} WHERE instr(terms, ?)"
        return self._column(query, "id", _json(self.holders(*([token] for token in tokens.split()))), tokens)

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
            SELECT entries.id FROM dated AS entries {WITH_FILE}
            WHERE day IN (SELECT day FROM dated ORDER BY day {way} LIMIT ?2)
            ORDER BY day {way}, shown, entries.id {way} LIMIT ?2"""
        return [id for (id,) in self._db.execute(query, (_json(sorted(ids)), limit))]

    def paths(self, ids: Iterable[int]) -> set[str]:
        return set(self._column(f"SELECT files.path FROM {_WANTED} {WITH_FILE}", "path", _json(ids)))

    def profiles(self, ids: Iterable[int]) -> list[Profile]:
        query = f"""SELECT entries.id, terms, file_terms, answers, substance, speaker, day, superseded, expires, kind,
            shown FROM {_WANTED} {_WITH_WORDS} {WITH_FILE}"""
        return list(map(Profile._make, self._db.execute(query, (_json(ids),))))

    def hits(
        self, scores: dict[int, float], coverage: dict[int, float] | None = None, about: dict[int, Period] | None = None
    ) -> dict[int, Hit]:
        """Return the entries themselves, in the order of `scores`."""
        query = f"SELECT entries.id, shown, speaker, {COLUMNS} FROM {_WANTED} {WITH_FILE}"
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


def _any_of(tokens: Iterable[str]) -> str:
    return "(" + " OR ".join(f'"{token}"' for token in tokens) + ")"


def _json(values: Iterable[object]) -> str:
    return json.dumps(list(values), ensure_ascii=False)
