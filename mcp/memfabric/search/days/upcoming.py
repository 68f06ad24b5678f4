"""The days that topics are about, kept with the catalog so that a listing never waits for the text's index."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from memfabric.markdown.dates import Period, day_in_name
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.passages import excerpt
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
    entry_id TEXT NOT NULL,
    text TEXT NOT NULL,
    holds_until INTEGER,
    {days.COLUMNS}
);
CREATE INDEX upcoming_by_day ON upcoming (yearly, first);
CREATE INDEX upcoming_repeating ON upcoming (repeats) WHERE repeats IS NOT NULL;
CREATE INDEX upcoming_by_file ON upcoming (file)
"""

_WHOLE_CHARACTERS = 160  # Of a longer entry, only the sentence with the date is kept.


def put(db: sqlite3.Connection, file_id: int, name: str, document: Document, *, unchanged: int = 0) -> None:
    """Record a topic's days as they are now. Its first `unchanged` characters are as they were last time."""
    named_day = day_in_name(name)
    # An append may have lengthened the last of the old entries.
    since = next((entry.start for entry in reversed(document.entries) if entry.start < unchanged), 0)
    rows = [
        (file_id, entry.start, entry.id, text, entry.expires and entry.expires.toordinal(), *columns)
        for entry in [*outside_entries.stand_ins(name, document), *document.entries]
        if entry.start >= since and not entry.superseded
        for text, columns in _days_ahead(entry, entry.date or named_day)
    ]
    db.execute("DELETE FROM upcoming WHERE file = ? AND start >= ?", (file_id, since))
    db.executemany("INSERT INTO upcoming VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _days_ahead(entry: Entry, told: date | None) -> Iterator[tuple[str, tuple[object, ...]]]:
    """Yield the days that an entry looks ahead to as the table's columns, each after the words to show for them."""
    if entry.when:
        text = excerpt(entry.content, _WHOLE_CHARACTERS)
        yield from ((text, columns) for columns in days.columns_of_when(entry.when, entry.repeats))
    elif may_have_days(entry.content):
        found = entry_about(replace(entry, date=told))
        for period, sentence, vague in found:
            if not vague and (period.yearly or not told or _was_ahead(period, told, sentence)):
                is_short = entry.end and len(entry.content) <= _WHOLE_CHARACTERS and len(found) == 1
                yield " ".join(entry.content.split()) if is_short else sentence, days.columns(period)


def _was_ahead(period: Period, told: date, sentence: str) -> bool:
    return period.last > told or (period.last == told and tense.direction(sentence) >= 0)


def within(catalog: Catalog, period: Period) -> list[Upcoming]:
    """The soonest first, without what has expired by the period's start."""
    current = f"coalesce(holds_until >= {period.first.toordinal()}, true)"
    source = f"shown, text, start, entry_id FROM upcoming CROSS JOIN files ON id = file WHERE {current} AND {{visible}}"
    found = days.overlapping(catalog.rows, period, source)
    return [Upcoming(when, catalog.spaces.shown(name), *entry) for when, name, *entry in dict.fromkeys(found)]
