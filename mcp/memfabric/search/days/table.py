"""How the index keeps the days that a text is about, and finds those of a period."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any

from memfabric.markdown import schedule
from memfabric.markdown.dates import LEAP_YEAR, Period

LONGEST_DAYS = 62  # A lease or a course of study is about the days that it starts and ends, not each between.
COLUMNS = "first INTEGER NOT NULL, last INTEGER NOT NULL, yearly INTEGER NOT NULL, vague INTEGER NOT NULL, repeats TEXT"

_A_YEAR = 365


def columns(period: Period, *, vague: bool = False, repeats: str | None = None) -> tuple[object, ...]:
    return period.first.toordinal(), period.last.toordinal(), period.yearly, vague, repeats


def columns_of_when(when: Period, repeats: str | None) -> list[tuple[object, ...]]:
    """Return the rows for an entry's own `when`, which takes the place of any days in its text."""
    is_long = (when.last - when.first).days > LONGEST_DAYS
    periods = [Period(when.first, when.first), Period(when.last, when.last)] if is_long else [when]
    return [columns(period, repeats=repeats) for period in periods]


def overlapping(run: Callable[[str], list[Any]], asked: Period, source: str) -> list[tuple[Any, ...]]:
    """Each row's days and other columns, the earliest first. "In March" answers only a period with all of March.

    `source` is the rest of a query, as in `entry FROM about WHERE true`.
    """
    low, high = asked.first.toordinal(), asked.last.toordinal()
    select = f"SELECT first, last, yearly, {source}"
    rows = run(
        f"{select} AND yearly = 0 AND first BETWEEN {low - LONGEST_DAYS} AND {high} AND last >= {low} "
        f"AND repeats IS NULL AND (NOT vague OR first >= {low} AND last <= {high})"
    )
    # The same days in the year that yearly dates are kept in, with one to spare for 29 February.
    since = asked.first.replace(year=LEAP_YEAR).toordinal()
    until = since + high - low + 1
    wraps = f"first + {_A_YEAR} <= {until} OR last - {_A_YEAR} >= {since}"
    rows += run(f"{select} AND yearly = 1 AND (first <= {until} AND last >= {since} OR {wraps})")
    # With no start given, a yearly date is shown at its last time.
    start = asked.first if asked.first > date.min else date.fromordinal(max(1, high - _A_YEAR))
    found = [
        (Period(date.fromordinal(first), date.fromordinal(last), bool(yearly)).next_from(start), *values)
        for first, last, yearly, *values in rows
    ]
    for first, last, repeats, *values in run(f"SELECT first, last, repeats, {source} AND repeats IS NOT NULL"):
        times = schedule.occurrences(Period(date.fromordinal(first), date.fromordinal(last)), repeats, asked.first)
        found += [(replace(time, yearly=repeats == "yearly"), *values) for time in islice(times, 1)]
    return sorted(each for each in found if each[0].first <= asked.last and each[0].last >= asked.first)
