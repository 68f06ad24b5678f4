"""The days that a query speaks of: "in May 2023", "on 3 June", "last week", "two months ago"."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from memfabric.markdown.dates import MONTHS, find_date

_MOST = 4  # Text with more dates than this is not asking about a time.
_YEARS_BACK = 5  # How far a month with no year reaches.

# English, then German, French and Spanish.
_DAYS_BACK = {"today": 0, "yesterday": 1, "last night": 1, "heute": 0, "gestern": 1, "vorgestern": 2}
_DAYS_BACK |= {"aujourd'hui": 0, "hoy": 0, "ayer": 1}
_UNITS = {
    "day": "days? tag(?:en?)? jours? días?",
    "weekend": "weekends? wochenende",
    "week": "weeks? wochen? semaines? semanas?",
    "month": "months? monat(?:en?)? mois mes(?:es)?",
    "year": "years? jahr(?:en?)? ans? années? años?",
}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_VAGUE_COUNTS = {"a": 1, "an": 1, "einer": 1, "einem": 1, "zwei": 2, "drei": 3, "couple of": 2, "few": 3}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_UNIT = f"(?P<unit>{'|'.join(' '.join(_UNITS.values()).split())})"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_COUNTS, *_VAGUE_COUNTS])})"
_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date


@dataclass(frozen=True, slots=True)
class Mention:
    """Words of a query, and the periods that they may mean."""

    words: str
    periods: tuple[Period, ...]
    relative: bool = False  # In an entry of another day, the same words mean another time.


def mentions(query: str, today: date) -> list[Mention]:
    found: list[Mention] = []
    text = " ".join(query.lower().split())
    while len(found) <= _MOST and (written := find_date(text)):
        days = (Period(written.day, written.day),) if written.day else ()
        found.append(Mention(text[written.start : written.end], days))
        text = f"{text[: written.start]};{text[written.end :]}"
    for spelling, read, relative in _SPELLINGS:
        while len(found) <= _MOST and (match := re.search(rf"\b(?:{spelling})\b", text)):
            with suppress(ValueError, OverflowError):  # No such day.
                found.append(Mention(match[0], tuple(read(match.groupdict(), today)), relative))
            text = f"{text[: match.start()]};{text[match.end() :]}"
    return [mention for mention in found if mention.periods] if len(found) <= _MOST else []


def _calendar(parts: dict[str, str], today: date) -> list[Period]:
    """A year, season, month or day. With no year, that of each recent one."""
    month = parts.get("month", "")
    first = _SEASONS.get(parts.get("season", "")) or MONTHS.get(month) or int(month or 1)
    if not 1 <= first <= 12:
        return []
    years = [int(parts["year"])] if "year" in parts else range(today.year, today.year - _YEARS_BACK, -1)
    if "day" in parts:
        days = (_months(year, first, 1).first + timedelta(int(parts["day"]) - 1) for year in years)
        return [Period(day, day) for day in days if day.month == first]
    return [_months(year, first, 3 if "season" in parts else 1 if month else 12) for year in years]


def _latest(parts: dict[str, str], today: date) -> list[Period]:
    return [period for period in _calendar(parts, today) if period.last < today][:1]


def _named_day(parts: dict[str, str], today: date) -> list[Period]:
    weekday = parts.get("weekday")
    back = (today.weekday() - _WEEKDAYS.index(weekday) - 1) % 7 + 1 if weekday else _DAYS_BACK[parts["name"]]
    return [_back("day", back, today)]


def _this(parts: dict[str, str], today: date) -> list[Period]:
    return [_back(_unit(parts), 0, today)]


def _last(parts: dict[str, str], today: date) -> list[Period]:
    return [_back(_unit(parts), 1, today)]


def _ago(parts: dict[str, str], today: date) -> list[Period]:
    return [_back(_unit(parts), _count(parts), today)]


def _past(parts: dict[str, str], today: date) -> list[Period]:
    days = {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}[_unit(parts)]
    return [Period(today - timedelta(days * _count(parts)), today)]


def _back(unit: str, count: int, today: date) -> Period:
    """The calendar's day, week, month or year that lies `count` before today's."""
    if unit == "day":
        return Period(today - timedelta(count), today - timedelta(count))
    if unit == "month":
        return _months(today.year, today.month - count, 1)
    if unit == "year":
        return _months(today.year - count, 1, 12)
    monday = today - timedelta(today.weekday() + 7 * count)
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _months(year: int, month: int, count: int) -> Period:
    first, following = (date(year + at // 12, at % 12 + 1, 1) for at in (month - 1, month - 1 + count))
    return Period(first, following - timedelta(1))


def _unit(parts: dict[str, str]) -> str:
    return next(unit for unit, forms in _UNITS.items() if re.fullmatch(forms.replace(" ", "|"), parts["unit"]))


def _count(parts: dict[str, str]) -> int:
    count = parts.get("count", "one")
    return _COUNTS.index(count) + 1 if count in _COUNTS else _VAGUE_COUNTS.get(count) or int(count)


# The more words a spelling takes, the earlier it stands.
_SPELLINGS: tuple[tuple[str, Callable[[dict[str, str], date], list[Period]], bool], ...] = (
    (rf"{_MONTH}\.?,? ?(?:of |de )?{_YEAR}", _calendar, False),
    (rf"{_YEAR}[-/年](?P<month>\d\d?)(?:月\w*)?", _calendar, False),
    (rf"{_SEASON},? (?:of )?{_YEAR}", _calendar, False),
    (rf"{_DAY} (?:of |de )?{_MONTH}", _calendar, False),
    (rf"{_MONTH}\.? {_DAY}", _calendar, False),
    (rf"last {_MONTH}", _latest, False),
    (rf"last {_SEASON}", _latest, True),
    (rf"(?:in|of|during|early|late|mid|this|im|en)[ -]{_MONTH}", _calendar, False),
    (_YEAR, _calendar, False),
    (rf"{_COUNT} {_UNIT} ago", _ago, True),
    (rf"(?:vor|il y a|hace) {_COUNT} {_UNIT}", _ago, True),
    (rf"(?:last|past|letzten) {_COUNT} {_UNIT}", _past, True),
    (rf"(?:past|in the last) {_UNIT}", _past, True),
    (rf"(?:last|letzte[nms]?|vorige[nms]?) {_UNIT}", _last, True),
    (rf"{_UNIT} (?:dernier|dernière|pasad[oa])", _last, True),
    (rf"(?:this|diese[nms]?|ce|cette|est[ea]) {_UNIT}", _this, True),
    (rf"last (?P<weekday>{'|'.join(_WEEKDAYS)})", _named_day, True),
    (f"(?P<name>{'|'.join(_DAYS_BACK)})", _named_day, True),
)
