"""The days that an entry is about or is due (`when`), and how they come round again (`repeats`)."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import count, islice
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memfabric.markdown.dates import Period

_ADVERBS = {"daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year"}
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_CALENDAR_UNITS = ("month", "year")
_LONGEST_UNIT_IN_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_WHEN = re.compile(r"(\d{4}-\d\d-\d\d)(?:(?: ?/ ?| to )(\d{4}-\d\d-\d\d))?")
_INTERVAL = re.compile(r"(?:every )?(?:([1-9]\d{0,2}) ?)?(day|week|month|year)s?")
# A short month's last day cannot show which day it stands for, so the interval says that: `monthly on the 31st`.
_LATE_DAYS = {29: " on the 29th", 30: " on the 30th", 31: " on the 31st"}


class _Interval(NamedTuple):
    number: int
    unit: str
    late_day: int | None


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
    interval = _interval(" ".join(text.lower().split()))
    return _spelled(interval) if interval else None


def repeats_in_words(repeats: str) -> str:
    """Return `weekly` as it is, and `every 2 weeks` for `2 weeks`."""
    return f"every {repeats}" if repeats[0].isdigit() else repeats


def occurrences(when: Period, repeats: str | None, since: date) -> Iterator[Period]:
    """Yield each time that is not over before `since`, the soonest first. The first time of all is `when`."""
    if not (interval := _interval(repeats or "")):
        if when.last >= since:
            yield when
        return
    number, unit, _ = interval
    day = _day_of_month(when.first, interval)
    surely_over = max(0, (since - when.last).days // (number * _LONGEST_UNIT_IN_DAYS[unit]))
    step = number * _UNITS[unit]
    with suppress(ValueError, OverflowError):  # The calendar ends with the year 9999.
        for times in count(surely_over):
            # Each time is counted from the first, so the 31st falls on a shorter month's last day and then comes back.
            first = when.first + (times * step + relativedelta(day=day))
            last = first if when.last == when.first else max(first, when.last + times * step)
            if last >= since:
                yield Period(first, last)


def after_next(when: Period, repeats: str, today: date) -> tuple[Period, str] | None:
    """Return the `when` and `repeats` that leave out the next time and keep every later one, if there is one."""
    interval, following = _interval(repeats), next(islice(occurrences(when, repeats, today), 1, None), None)
    if not (interval and following):
        return None
    day = _day_of_month(when.first, interval)
    return following, _spelled(interval._replace(late_day=None if day == following.first.day else day))


def _day_of_month(first: date, interval: _Interval) -> int | None:
    """Return the day that months and years come round on. A late day counts only while `first` stands for it."""
    if interval.unit not in _CALENDAR_UNITS:
        return None
    late_day = interval.late_day
    return late_day if late_day and first + relativedelta(day=late_day) == first else first.day


def _interval(repeats: str) -> _Interval | None:
    late_day = next((day for day, words in _LATE_DAYS.items() if repeats.endswith(words)), None)
    bare = repeats.removesuffix(_LATE_DAYS[late_day]) if late_day else repeats
    found = _INTERVAL.fullmatch(_ADVERBS.get(bare, bare))
    if not found or (late_day and found[2] not in _CALENDAR_UNITS):
        return None
    return _Interval(int(found[1] or 1), found[2], late_day)


def _spelled(interval: _Interval) -> str:
    number, unit, late_day = interval
    adverb = next(adverb for adverb, its_unit in _ADVERBS.items() if its_unit == unit)
    words = f"{number} {unit}s" if number > 1 else adverb
    return words + _LATE_DAYS[late_day] if late_day else words
