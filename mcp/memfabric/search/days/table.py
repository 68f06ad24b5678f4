"""How the index keeps the days that a text is about, and finds those of a period."""

import sqlite3
from datetime import date
from typing import Any

from memfabric.markdown.dates import LEAP_YEAR, Period

LONGEST_DAYS = 62  # A lease or a course of study is about the days that it starts and ends, not each between.
COLUMNS = "first INTEGER NOT NULL, last INTEGER NOT NULL, yearly INTEGER NOT NULL, vague INTEGER NOT NULL"

_LEAP_YEAR = date(LEAP_YEAR, 1, 1).toordinal(), date(LEAP_YEAR, 12, 31).toordinal()
_A_YEAR = 365


def columns(period: Period, *, vague: bool = False) -> tuple[int, int, bool, bool]:
    return period.first.toordinal(), period.last.toordinal(), period.yearly, vague


def overlapping(db: sqlite3.Connection, asked: Period, source: str, where: str) -> list[tuple[Any, ...]]:
    """Each row's days and other columns, the earliest first. "In March" answers only a period with all of March.

    `source` is those columns and their table, as in `entry FROM about`.
    """
    low, high = asked.first.toordinal(), asked.last.toordinal()
    select = f"SELECT first, last, yearly, {source} WHERE {where} AND first BETWEEN ?1 AND ?2"
    once = f"{select} AND last >= ?3 AND NOT yearly AND (NOT vague OR first >= ?3 AND last <= ?2)"
    rows = db.execute(once, (low - LONGEST_DAYS, high, low)).fetchall()
    rows += db.execute(f"{select} AND yearly", _LEAP_YEAR)
    # With no start given, a yearly date is shown at its last time.
    start = asked.first if asked.first > date.min else date.fromordinal(max(1, high - _A_YEAR))
    found = [
        (Period(date.fromordinal(first), date.fromordinal(last), bool(yearly)).next_from(start), *values)
        for first, last, yearly, *values in rows
    ]
    return sorted(
        (each for each in found if each[0].first <= asked.last and each[0].last >= asked.first),
        key=lambda each: each[0],
    )
