"""What the opening asks of the catalog: the entries of topics that hold today, and the days that they look ahead to."""

import json
from collections.abc import Collection, Iterable
from datetime import date
from typing import Any, NamedTuple

from memfabric.markdown.dates import Period
from memfabric.markdown.marks import Kind
from memfabric.search import days
from memfabric.search.catalog.entries import ARCHIVED, COLUMNS, LAST_PLACE, WITH_FILE, entry_from
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import Hit

_HOLDS = "NOT superseded AND coalesce(expires >= :today, true)"
_IN_FILE = f"entries.id BETWEEN first_entry AND first_entry + {LAST_PLACE}"
_IS_SHOWN = f"{_IN_FILE} AND characters AND {_HOLDS}"
_TOPICS = "json_each(:names) AS wanted CROSS JOIN files ON files.shown = wanted.value AND NOT archived"
_HIT = f"shown, {COLUMNS}"
_MOST_OF_A_KIND = 2000


class Ahead(NamedTuple):
    """An entry, and some days that it looks ahead to."""

    days: Period
    hit: Hit
    sentence: str  # The sentence that gives the days, unless the entry's `when` does.


def of_kind(catalog: Catalog, kind: Kind, today: date) -> list[Hit]:
    """Return the entries of a kind that hold today, the oldest first."""
    query = f"""SELECT {_HIT} FROM entries {WITH_FILE} WHERE kind = :kind AND NOT archived AND {_HOLDS} AND {{visible}}
        ORDER BY day, shown, start LIMIT {_MOST_OF_A_KIND}"""
    return _hits(catalog, catalog.rows(query, kind=kind, today=today.toordinal()))


def counts(catalog: Catalog, topics: Iterable[str], today: date) -> dict[str, int]:
    """Return how many entries each of some topics has that hold today, by name."""
    counted_now = f"SELECT count(*) FROM entries WHERE {_IS_SHOWN}"
    query = f"SELECT shown, iif(first_expiry < :today, ({counted_now}), current) FROM {_TOPICS} WHERE {{visible}}"
    return {catalog.spaces.shown(name): count for name, count in _of_topics(catalog, query, topics, today)}


def characters(catalog: Catalog, topics: Iterable[str], today: date) -> int:
    """Return the length of all the entries of some topics that hold today."""
    query = f"SELECT total(characters) FROM {_TOPICS} CROSS JOIN entries WHERE {_IS_SHOWN} AND {{visible}}"
    return int(_of_topics(catalog, query, topics, today)[0][0])


def pinned(catalog: Catalog, today: date) -> list[Hit]:
    """Return the entries of the pinned topics that hold today, in the order of their files.

    A topic that has no entries gives its description, which is the one row that has no label and takes no room.
    """
    query = f"""SELECT {_HIT} FROM files CROSS JOIN entries WHERE archived = 0 AND pinned = 1 AND {_IN_FILE}
        AND (characters OR label = '') AND {_HOLDS} AND {{visible}} ORDER BY +shown, start"""
    return _hits(catalog, catalog.rows(query, today=today.toordinal()))


def everything(catalog: Catalog, topics: Iterable[str], today: date) -> list[Hit]:
    """Return all the entries of some topics that hold today."""
    query = f"SELECT {_HIT} FROM {_TOPICS} CROSS JOIN entries WHERE {_IS_SHOWN} AND {{visible}}"
    return _hits(catalog, _of_topics(catalog, query, topics, today))


def newest(
    catalog: Catalog, topics: Iterable[str], today: date, *, offset: int, limit: int, lessons_first: bool
) -> list[Hit]:
    """Return the entries of some topics that hold today, the newest first. An undated one is as old as its topic."""
    order = f"coalesce(day, age / 86400 + {date(1970, 1, 1).toordinal()}) DESC, shown, entries.id DESC"
    if lessons_first:
        order = f"coalesce(kind IN ('decision', 'lesson'), false) DESC, {order}"
    query = f"""SELECT entries.id FROM {_TOPICS} CROSS JOIN entries WHERE {_IS_SHOWN} AND {{visible}}
        ORDER BY {order} LIMIT :limit OFFSET :offset"""
    rows = _of_topics(catalog, query, topics, today, limit=limit, offset=offset)
    return list(_by_id(catalog, [id for (id,) in rows]).values())


def ahead(catalog: Catalog, period: Period) -> list[Ahead]:
    """Return what falls in a period, the soonest first, without what has expired by its start."""
    # Without `when` there is a sentence, and the days in it look ahead only if they came after the entry was told.
    is_ahead = "NOT vague AND (sentence = '' OR repeats IS NOT NULL OR last > coalesce(day, 0))"
    source = f"""shown, start, sentence, entry FROM about CROSS JOIN entries ON entries.id = entry {WITH_FILE}
        WHERE NOT entry & {ARCHIVED} AND {is_ahead} AND {_HOLDS} AND {{visible}}"""
    rows = days.overlapping(lambda query: catalog.rows(query, today=period.first.toordinal()), period, source)
    hits = _by_id(catalog, {id for *_, id in rows})
    return [Ahead(when, hits[id], sentence) for when, _, _, sentence, id in dict.fromkeys(rows)]


def _of_topics(catalog: Catalog, query: str, topics: Iterable[str], today: date, **values: object) -> list[Any]:
    stored_names = json.dumps([name.removeprefix("/") for name in topics])  # This undoes `Spaces.shown`.
    return catalog.rows(query, names=stored_names, today=today.toordinal(), **values)


def _by_id(catalog: Catalog, ids: Collection[int]) -> dict[int, Hit]:
    if not ids:
        return {}
    query = f"""SELECT entries.id, {_HIT}
        FROM json_each(:ids) AS wanted CROSS JOIN entries ON entries.id = wanted.value {WITH_FILE}"""
    rows = catalog.rows(query, ids=json.dumps(list(ids)))
    return dict(zip((row[0] for row in rows), _hits(catalog, (row[1:] for row in rows)), strict=True))


def _hits(catalog: Catalog, rows: Iterable[tuple[Any, ...]]) -> list[Hit]:
    return [Hit(catalog.spaces.shown(name), entry_from(columns), 0.0) for name, *columns in rows]
