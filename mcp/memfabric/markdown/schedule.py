"""The days that an entry is about or is due (`when`), and how they come round again (`repeats`)."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import count

from dateutil.relativedelta import relativedelta

from memfabric.markdown.dates import Period

_ADVERBS = {"daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_LONGEST_UNIT_IN_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_WHEN = re.compile(r"(\d{4}-\d\d-\d\d)(?:(?: ?/ ?| to )(\d{4}-\d\d-\d\d))?")
_INTERVAL = re.compile(r"(?:every )?(?:([1-9]\d{0,2}) ?)?(day|week|month|year)s?")


def parse_when(text: str) -> Period | None:
    """Read `2027-01-05` or `2026-12-21/2026-12-28`. Anything else gives None."""
    if found := _WHEN.fullmatch(text.strip()):
        with suppress(ValueError):
            first, last = date.fromisoformat(found[1]), date.fromisoformat(found[2] or found[1])
            return Period(first, last) if first <= last else None
    return None


def format_when(when: Period) -> str:
    return f"{when.first}" if when.first == when.last else f"{when.first}/{when.last}"


def parse_repeats(text: str) -> str | None:
    """Return the one spelling of an interval, such as `weekly` or `2 weeks`, or None if the text is no interval."""
    if not (interval := _interval(" ".join(text.lower().split()))):
        return None
    number, unit = interval
    if number > 1:
        return f"{number} {unit}s"
    return next(adverb for adverb, its_unit in _ADVERBS.items() if its_unit == unit)


def occurrences(when: Period, repeats: str | None, since: date) -> Iterator[Period]:
    """Yield each time that is not over before `since`, the soonest first. The first time of all is `when`."""
    if not (interval := _interval(repeats or "")):
        if when.last >= since:
            yield when
        return
    number, unit = interval
    surely_over = max(0, (since - when.last).days // (number * _LONGEST_UNIT_IN_DAYS[unit]))
    step = number * _UNITS[unit]
    with suppress(ValueError, OverflowError):  # The calendar ends with the year 9999.
        for times in count(surely_over):
            # Each time is counted from the first, so the 31st falls on a shorter month's last day and then comes back.
            first = when.first + times * step
            last = when.last + times * step if unit == "year" else first + (when.last - when.first)
            if last >= since:
                yield Period(first, last)


def _interval(repeats: str) -> tuple[int, str] | None:
    found = _INTERVAL.fullmatch(_ADVERBS.get(repeats, repeats))
    return (int(found[1] or 1), found[2]) if found else None
