"""The days that topics are about, kept with the catalog so that a listing never waits for the text's index."""

import sqlite3
from dataclasses import replace
from datetime import date

from memfabric.markdown.dates import Period, day_in_name
from memfabric.markdown.document import Document
from memfabric.search import outside_entries
from memfabric.search.catalog.queries import Catalog
from memfabric.search.days import table as days
from memfabric.search.days import tense
from memfabric.search.days.about import entry_about, may_have_days
from memfabric.search.results import Upcoming

SCHEMA = f"""
CREATE TABLE upcoming (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    start INTEGER NOT NULL,
    text TEXT NOT NULL,
    holds_until INTEGER,
    {days.COLUMNS}
);
CREATE INDEX upcoming_by_day ON upcoming (yearly, first);
CREATE INDEX upcoming_by_file ON upcoming (file)
"""

_WHOLE_CHARACTERS = 160  # Of a longer entry, only the sentence with the date is kept.


def put(db: sqlite3.Connection, file_id: int, name: str, document: Document) -> None:
    """Record a topic's days as they are now."""
    named_day, rows = day_in_name(name), []
    entries = [*outside_entries.stand_ins(name, document), *document.entries]
    for entry in entries if may_have_days(" ".join([entry.content for entry in entries])) else ():
        told = entry.date or named_day
        found = entry_about(replace(entry, date=told)) if not entry.superseded and may_have_days(entry.content) else []
        for period, sentence, vague in found:
            if not vague and (period.yearly or not told or _was_ahead(period, told, sentence)):
                is_short = entry.end and len(entry.content) <= _WHOLE_CHARACTERS and len(found) == 1
                text, expires = " ".join(entry.content.split()) if is_short else sentence, entry.expires
                rows.append((file_id, entry.start, text, expires and expires.toordinal(), *days.columns(period)))
    db.execute("DELETE FROM upcoming WHERE file = ?", (file_id,))
    db.executemany("INSERT INTO upcoming VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _was_ahead(period: Period, told: date, sentence: str) -> bool:
    return period.last > told or (period.last == told and tense.direction(sentence) >= 0)


def within(catalog: Catalog, period: Period) -> list[Upcoming]:
    """The soonest first, without what has expired by the period's start."""
    current = f"coalesce(holds_until >= {period.first.toordinal()}, true)"
    source = f"shown, start, text FROM upcoming CROSS JOIN files ON id = file WHERE {current} AND {{visible}}"
    found = days.overlapping(catalog.rows, period, source)
    return [Upcoming(when, catalog.spaces.shown(name), text, start) for when, name, start, text in dict.fromkeys(found)]
