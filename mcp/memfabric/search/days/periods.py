"""Words for a time, read as periods: "in May 2023", "on 3 June", "next week", "two months ago"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from memfabric.markdown.dates import MONTHS, Period, find_date
from memfabric.store.limits import COMING_UP_DAYS

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_MOST = 4  # A query with more dates than this is not asking about a time.
_YEARS_BACK = 5  # How far a month with no year reaches.

# English, then German, French and Spanish. `morgen` and `mañana` also mean the morning.
_NAMED_DAYS = {"day before yesterday": -2, "day after tomorrow": 2, "yesterday": -1, "last night": -1}
_NAMED_DAYS |= {"today": 0, "tonight": 0, "tomorrow": 1, "heute": 0, "gestern": -1, "vorgestern": -2, "übermorgen": 2}
_NAMED_DAYS |= {"aujourd'hui": 0, "après-demain": 2, "demain": 1, "hoy": 0, "ayer": -1}
_UNIT_NAMES = (
    "day days tag tage tagen jour jours día días",
    "weekend weekends wochenende",
    "week weeks woche wochen semaine semaines semana semanas",
    "month months monat monate monaten mois mes meses",
    "year years jahr jahre jahren ans année années año años",
)
_UNITS = {name: names.split()[0] for names in _UNIT_NAMES for name in names.split()}
# Whatever `counted_from` reads has one of these.
TIME_WORDS = frozenset((*WEEKDAYS, *_UNITS, *re.findall(r"\w+", " ".join(_NAMED_DAYS)))) - {"before", "after", "last"}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_OTHER_COUNTS = {"a": 1, "an": 1, "einer": 1, "einem": 1, "zwei": 2, "drei": 3, "couple of": 2, "few": 3}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_COUNTS, *_OTHER_COUNTS])})"
_WEEKDAY = f"(?P<weekday>{'|'.join(WEEKDAYS)})"
_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"

_Parts = dict[str, str]
_Spelling = tuple[str, Callable[[_Parts, date], list[Period]]]


@dataclass(frozen=True, slots=True)
class Mention:
    """Words of a text, in lower case, and the periods that they may mean."""

    words: str
    periods: tuple[Period, ...]
    relative: bool = False  # On another day, the same words mean another time.


def mentions(query: str, today: date) -> list[Mention]:
    found: list[Mention] = []
    text = " ".join(query.lower().split())
    while len(found) <= _MOST and (written := find_date(text)):
        days = (Period(written.day, written.day),) if written.day else ()
        found.append(Mention(text[written.start : written.end], days))
        text = f"{text[: written.start]};{text[written.end :]}"
    for spelling in (*_BY_CALENDAR, *_STRETCHES, *_FROM_TODAY):
        while len(found) <= _MOST and (match := re.search(rf"\b(?:{spelling[0]})\b", text)):
            found.append(Mention(match[0], _read(spelling, match, today), spelling not in _BY_CALENDAR))
            text = f"{text[: match.start()]};{text[match.end() :]}"
    return [mention for mention in found if mention.periods] if len(found) <= _MOST else []


def counted_from(day: date, text: str) -> Iterator[tuple[re.Match[str], Period]]:
    """Each day, week, month or year that a text in lower case names by its distance from `day`."""
    for spelling in _FROM_TODAY:
        for match in re.finditer(rf"\b(?:{spelling[0]})\b", text):
            yield from ((match, period) for period in _read(spelling, match, day))
            text = f"{text[: match.start()]}{';' * len(match[0])}{text[match.end() :]}"


def coming_up(today: date) -> Period:
    return Period(today, today + timedelta(COMING_UP_DAYS))


def months(year: int, month: int, count: int = 1) -> Period:
    first, following = (date(year + at // 12, at % 12 + 1, 1) for at in (month - 1, month - 1 + count))
    return Period(first, following - timedelta(1))


def _read(spelling: _Spelling, match: re.Match[str], today: date) -> tuple[Period, ...]:
    with suppress(ValueError, OverflowError):  # No such day.
        return tuple(spelling[1](match.groupdict(), today))
    return ()


def _calendar(parts: _Parts, today: date) -> list[Period]:
    """A year, season, month or day. With no year, that of each recent one, and then the next."""
    month = parts.get("month", "")
    first = _SEASONS.get(parts.get("season", "")) or MONTHS.get(month) or int(month or 1)
    if not 1 <= first <= 12:
        return []
    years = [int(parts["year"])] if "year" in parts else [*range(today.year, today.year - _YEARS_BACK, -1)]
    if "year" not in parts and first <= today.month:
        years.append(today.year + 1)
    if "day" in parts:
        days = (date(year, first, 1) + timedelta(int(parts["day"]) - 1) for year in years)
        return [Period(day, day) for day in days if day.month == first]
    return [months(year, first, 3 if "season" in parts else 1 if month else 12) for year in years]


def _latest(parts: _Parts, today: date) -> list[Period]:
    return [period for period in _calendar(parts, today) if period.last < today][:1]


def _soonest(parts: _Parts, today: date) -> list[Period]:
    return [period for period in _calendar(parts, today) if period.first > today][:1]


def _named_day(parts: _Parts, today: date) -> list[Period]:
    return [_shifted("day", _NAMED_DAYS[parts["name"]], today)]


def _weekday(parts: _Parts, today: date) -> list[Period]:
    """`on Friday` may be the last or the next, and `next Friday`, said on a Tuesday, this week's or the next's."""
    ahead = WEEKDAYS.index(parts["weekday"]) - today.weekday()
    last, coming = -(-ahead % 7 or 7), ahead % 7 or 7
    shifts = {"last": [last], "this past": [last], "this": [ahead % 7], "next": [coming, ahead + 7]}
    chosen = shifts.get(parts["which"], [coming] if "coming" in parts["which"] else [last, ahead % 7])
    return [_shifted("day", shift, today) for shift in dict.fromkeys(chosen)]


def _away(way: int) -> Callable[[_Parts, date], list[Period]]:
    return lambda parts, today: [_shifted(_UNITS[parts["unit"]], way * _count(parts), today)]


def _stretch(way: int) -> Callable[[_Parts, date], list[Period]]:
    def read(parts: _Parts, today: date) -> list[Period]:
        days = {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}[_UNITS[parts["unit"]]]
        other = today + timedelta(way * days * _count(parts))
        return [Period(min(today, other), max(today, other))]

    return read


def _shifted(unit: str, count: int, today: date) -> Period:
    """The calendar's day, week, month or year that lies `count` after today's."""
    if unit == "day":
        return Period(today + timedelta(count), today + timedelta(count))
    if unit == "month":
        return months(today.year, today.month + count)
    if unit == "year":
        return months(today.year + count, 1, 12)
    monday = today + timedelta(7 * count - today.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _count(parts: _Parts) -> int:
    count = parts.get("count", "one")
    return _COUNTS.index(count) + 1 if count in _COUNTS else _OTHER_COUNTS.get(count) or int(count)


# The more words a spelling takes, the earlier it stands.
_BY_CALENDAR: tuple[_Spelling, ...] = (
    (rf"{_MONTH}\.?,? ?(?:of |de )?{_YEAR}", _calendar),
    (rf"{_YEAR}[-/年](?P<month>\d\d?)(?:月\w*)?", _calendar),
    (rf"{_SEASON},? (?:of )?{_YEAR}", _calendar),
    (rf"{_DAY} (?:of |de )?{_MONTH}", _calendar),
    (rf"{_MONTH}\.? {_DAY}", _calendar),
    (rf"last {_MONTH}", _latest),
    (rf"next {_MONTH}", _soonest),
    (rf"(?:in|of|during|early|late|mid|this|im|en)[ -]{_MONTH}", _calendar),
    (_YEAR, _calendar),
)
_STRETCHES: tuple[_Spelling, ...] = (
    (rf"last {_SEASON}", _latest),
    (rf"next {_SEASON}", _soonest),
    (rf"(?:last|past|letzten) {_COUNT} {_UNIT}", _stretch(-1)),
    (rf"(?:past|in the last) {_UNIT}", _stretch(-1)),
    (rf"(?:next|coming|nächsten) {_COUNT} {_UNIT}", _stretch(1)),
    (rf"(?:the coming|in the next) {_UNIT}", _stretch(1)),
    ("coming up(?! with)|upcoming", lambda _, today: [coming_up(today)]),
)
_FROM_TODAY: tuple[_Spelling, ...] = (
    (rf"{_COUNT} {_UNIT} ago", _away(-1)),
    (rf"(?:vor|il y a|hace) {_COUNT} {_UNIT}", _away(-1)),
    (rf"(?P<ahead>in) {_COUNT} {_UNIT}(?! of)", _away(1)),
    (rf"(?:last|letzte[nms]?|vorige[nms]?) {_UNIT}", _away(-1)),
    (rf"{_UNIT} (?:dernier|dernière|pasad[oa])", _away(-1)),
    (rf"(?:next|nächste[nms]?|próxim[oa]) {_UNIT}", _away(1)),
    (rf"{_UNIT} (?:prochaine?|que viene)", _away(1)),
    (rf"(?:this|diese[nms]?|ce|cette|est[ea]) {_UNIT}", _away(0)),
    (rf"(?P<which>last|this past|this coming|this|next|on) {_WEEKDAY}", _weekday),
    (f"(?P<name>{'|'.join(_NAMED_DAYS)})", _named_day),
)
