"""Words for a time, read as periods: "in May 2023", "21 to 28 December", "next week", "two months ago".

markdown/dates.py reads the dates themselves. This module adds what needs a day to count from.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from memfabric.markdown import schedule
from memfabric.markdown.dates import MONTHS, PartialDate, Period, partial_dates
from memfabric.store.limits import COMING_UP_DAYS

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_MOST_MENTIONS = 4  # A query with more dates than this is not asking about a time.
_YEARS_BACK = 5  # A month with no year may mean that month in any of this many years.

# The words are English, German, French and Spanish. `morgen` and `mañana` are left out, as they also mean the morning.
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
# Whatever `counted_from` reads has one of these words.
TIME_WORDS = frozenset((*_WEEKDAYS, *_UNITS, *re.findall(r"\w+", " ".join(_NAMED_DAYS)))) - {"before", "after", "last"}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_OTHER_COUNTS = {"a": 1, "an": 1, "einer": 1, "einem": 1, "zwei": 2, "drei": 3, "couple of": 2, "few": 3}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}

_UNIT = f"(?P<unit>{'|'.join(_UNITS)})"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_COUNTS, *_OTHER_COUNTS])})"
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_TO = r"\.?,? ?(?:[-–—~〜]|to|until|till|through|thru|bis(?: zum)?|au|al|から|至|到) ?(?:\w{3,6}day,? )?(?:the )?"
_FIRST_MONTH = f"(?P<first_month>{'|'.join(MONTHS)})"
_WHOLE_MONTH = rf"{_MONTH}(?!\.? (?:the )?\d\d?(?!\d))(?: {_YEAR})?"  # No day follows it.

# With a capital inside a sentence, these words belong to a title, such as "Edge of Tomorrow" or "Last Week Tonight".
_IN_A_TITLE = r"(?<=\w )(?:Today|Tonight|Tomorrow|Yesterday|Last|Next|This)\b"
# After these words a time is only where the counting starts, as in "a week from tomorrow" or "two days before Friday".
_COUNTED_FROM = r"\b(?:days?|weeks?|fortnight|months?|years?) (?:from|after|before|ago) \Z"
_NO_NAMED_DAY = r"\b(?:no|week|fortnight) \Z"  # As in "there is no tomorrow" and "a week tomorrow".

_Parts = dict[str, str]
_Reader = Callable[[_Parts, date], list[Period]]
_Spelling = tuple[str, _Reader]
_Reading = tuple[re.Match[str], tuple[Period, ...]]


@dataclass(frozen=True, slots=True)
class Mention:
    """Some words of a query, in lower case, and the periods that they may mean, the likeliest first."""

    words: str
    periods: tuple[Period, ...]
    relative: bool = False  # On another day, the same words would mean another time.


def mentions(query: str, today: date) -> list[Mention]:
    """Return the times that a query names."""
    text = without_titles(" ".join(query.replace("’", "'").split()))
    # These spellings are slow to compile, and few queries name a month.
    names_a_month = not MONTHS.keys().isdisjoint(re.findall(r"\w+", text))
    spans, text = _take(_AROUND_MONTHS if names_a_month else (), text, today)
    found = []
    for first, last in date_ranges(text, strict=False):
        found.append(Mention(text[first.start : last.end], tuple(_in_each_year(first, last, today))))
        text = _blanked(text, first.start, last.end)
    by_calendar, text = _take(_BY_CALENDAR, text, today)
    stretches, text = _take(_STRETCHES, text, today)
    found += [Mention(match[0], periods) for match, periods in (*spans, *by_calendar)]
    found += [Mention(match[0], periods, relative=True) for match, periods in (*stretches, *counted_from(today, text))]
    return [mention for mention in found if mention.periods] if len(found) <= _MOST_MENTIONS else []


def date_ranges(text: str, *, strict: bool) -> list[tuple[PartialDate, PartialDate]]:
    """Return the two ends of each range of dates in a text. A single date is both ends of its range."""
    waiting, ranges = partial_dates(text, strict=strict)[::-1], []
    while waiting:
        first = last = waiting.pop()
        if waiting and first.day and waiting[-1].day:
            before, between = text[: first.start].lower(), text[first.end : waiting[-1].start].lower()
            is_iso = schedule.parse_when(text[first.start : waiting[-1].end])
            is_between = between in (" and ", " and the ") and "between" in before[-12:]
            if is_iso or is_between or re.fullmatch(_TO, between):
                last = waiting.pop()
        ranges.append((first, last))
    return ranges


def written_year(first: PartialDate, last: PartialDate) -> int | None:
    """Return the year in which a range starts, if either end gives one."""
    if first.year or not last.year:
        return first.year
    return last.year - 1 if last.month < first.month else last.year


def period_of(first: PartialDate, last: PartialDate, year: int) -> Period | None:
    """Return the days of a range that starts in a year, or None if there are no such days or they read two ways."""
    if first.is_ambiguous or last.is_ambiguous:
        return None
    years_later = last.year - first.year if first.year and last.year else int(last.month < first.month)
    with suppress(ValueError, OverflowError):
        if not (first.day and last.day):
            return _months(year, first.month)
        start, end = date(year, first.month, first.day), date(year + years_later, last.month, last.day)
        return Period(start, end) if start <= end else None
    return None


def without_titles(text: str) -> str:
    """Return a text in lower case, without the words for a time that are part of a title."""
    return re.sub(_IN_A_TITLE, ";", text).lower()


def counted_from(day: date, text: str) -> Iterator[_Reading]:
    """Yield each time that a text in lower case names by its distance from a day, with all that it may mean."""
    for match, periods in _take(_FROM_TODAY, text, day)[0]:
        before = text[max(0, match.start() - 24) : match.start()]
        if not (re.search(_COUNTED_FROM, before) or (match.lastgroup == "name" and re.search(_NO_NAMED_DAY, before))):
            yield match, periods


def coming_up(today: date) -> Period:
    return Period(today, today + timedelta(COMING_UP_DAYS))


def _months(year: int, month: int, count: int = 1) -> Period:
    first, following = (date(year + at // 12, at % 12 + 1, 1) for at in (month - 1, month - 1 + count))
    return Period(first, following - timedelta(1))


def _take(spellings: Iterable[_Spelling], text: str, today: date) -> tuple[list[_Reading], str]:
    """Read the times that some spellings find. Return them, and the text without them."""
    found = []
    for spelling in spellings:
        for match in re.finditer(rf"\b(?:{spelling[0]})\b", text):
            found.append((match, _read(spelling, match, today)))
            text = _blanked(text, *match.span())
    return found, text


def _blanked(text: str, start: int, end: int) -> str:
    return f"{text[:start]}{';' * (end - start)}{text[end:]}"


def _read(spelling: _Spelling, match: re.Match[str], today: date) -> tuple[Period, ...]:
    with suppress(ValueError, OverflowError):  # The calendar has no such day.
        return tuple(spelling[1]({name: part for name, part in match.groupdict().items() if part}, today))
    return ()


def _possible_years(year: int | None, month: int, today: date) -> list[int]:
    """Without a year, a month may be that of each recent year, or else the next one to come."""
    if year:
        return [year]
    recent = list(range(today.year, today.year - _YEARS_BACK, -1))
    return [*recent, today.year + 1] if month <= today.month else recent


def _in_each_year(first: PartialDate, last: PartialDate, today: date) -> list[Period]:
    years = _possible_years(written_year(first, last), first.month, today)
    return [period for year in years if (period := period_of(first, last, year))]


def _calendar(parts: _Parts, today: date) -> list[Period]:
    """Read a year, a season or a month."""
    if "season" in parts:
        first, count = _SEASONS[parts["season"]], 3
    elif "month" in parts:
        first, count = MONTHS[parts["month"]], 1
    else:
        first, count = 1, 12
    return [_months(year, first, count) for year in _possible_years(int(parts.get("year", 0)), first, today)]


def _from_month_to_month(parts: _Parts, today: date) -> list[Period]:
    """Read "March to May". A year after it is that of its end."""
    count = (MONTHS[parts["month"]] - MONTHS[parts["first_month"]]) % 12 + 1
    return [_months(end.first.year, end.first.month - count + 1, count) for end in _calendar(parts, today)]


def _from_year_to_year(parts: _Parts, _: date) -> list[Period]:
    first, last = sorted((int(parts["first_year"]), int(parts["year"])))
    return [Period(date(first, 1, 1), date(last, 12, 31))]


def _just_before(parts: _Parts, today: date) -> list[Period]:
    """Read "before March" as February, and "before 2020" as 2019, since what held then is what is asked for."""
    return [_shifted("month" if "month" in parts else "year", -1, period.first) for period in _calendar(parts, today)]


def _nearest(parts: _Parts, today: date) -> list[Period]:
    return [min(_calendar(parts, today), key=lambda period: max(period.first - today, today - period.last))]


def _latest(parts: _Parts, today: date) -> list[Period]:
    return [period for period in _calendar(parts, today) if period.last < today][:1]


def _soonest(parts: _Parts, today: date) -> list[Period]:
    return [period for period in _calendar(parts, today) if period.first > today][:1]


def _named_day(parts: _Parts, today: date) -> list[Period]:
    return [_shifted("day", _NAMED_DAYS[parts["name"]], today)]


def _weekday(parts: _Parts, today: date) -> list[Period]:
    """`on Friday` may be the last or the next, and `next Friday`, said on a Tuesday, this week's or the next's."""
    this_week = _WEEKDAYS.index(parts["weekday"]) - today.weekday()
    last, coming = -(-this_week % 7 or 7), this_week % 7 or 7
    shifts = {
        "last": [last],
        "this past": [last],
        "this": [this_week % 7, this_week],
        "this coming": [coming],
        "next": [coming, this_week + 7],
        "on": [last, this_week % 7],
    }
    return [_shifted("day", shift, today) for shift in dict.fromkeys(shifts[parts["which"]])]


def _away(direction: int) -> _Reader:
    return lambda parts, today: [_shifted(_UNITS[parts["unit"]], direction * _count(parts), today)]


def _stretch(direction: int) -> _Reader:
    def read(parts: _Parts, today: date) -> list[Period]:
        days = {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}[_UNITS[parts["unit"]]]
        other = today + timedelta(direction * days * _count(parts))
        return [Period(min(today, other), max(today, other))]

    return read


def _shifted(unit: str, count: int, today: date) -> Period:
    """Return the calendar's day, week, month or year that lies `count` after today's."""
    if unit == "day":
        return Period(today + timedelta(count), today + timedelta(count))
    if unit == "month":
        return _months(today.year, today.month + count)
    if unit == "year":
        return _months(today.year + count, 1, 12)
    monday = today + timedelta(7 * count - today.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _count(parts: _Parts) -> int:
    count = parts.get("count", "one")
    return _COUNTS.index(count) + 1 if count in _COUNTS else _OTHER_COUNTS.get(count) or int(count)


# The more words a spelling takes, the earlier it stands.
_AROUND_MONTHS: tuple[_Spelling, ...] = (
    (rf"(?:between|from) {_FIRST_MONTH} (?:and|to|until) {_WHOLE_MONTH}", _from_month_to_month),
    (rf"before {_WHOLE_MONTH}", _just_before),
)
_BY_CALENDAR: tuple[_Spelling, ...] = (
    (rf"(?:between|from) (?P<first_year>(?:19|20)\d\d) (?:and|to|until) {_YEAR}", _from_year_to_year),
    (rf"before {_YEAR}", _just_before),
    (rf"{_SEASON},? (?:of )?{_YEAR}", _calendar),
    (rf"last {_MONTH}", _latest),
    (rf"next {_MONTH}", _soonest),
    (rf"(?:in|of|during|early|late|mid|this|im|en|em)[ -]{_MONTH}", _calendar),
    (rf"{_YEAR}(?![-/]\d\d?\b)", _calendar),
)
_STRETCHES: tuple[_Spelling, ...] = (
    (rf"last {_SEASON}", _latest),
    (rf"next {_SEASON}", _soonest),
    (rf"this {_SEASON}", _nearest),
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
    (rf"(?:last|letzte[nms]?|vorige[nms]?) {_UNIT}(?! of\b| ;)", _away(-1)),  # Not "last week of May".
    (rf"{_UNIT} (?:dernier|dernière|pasad[oa])", _away(-1)),
    (rf"(?:next|nächste[nms]?|próxim[oa]) {_UNIT}", _away(1)),
    (rf"{_UNIT} (?:prochaine?|que viene)", _away(1)),
    (rf"(?:this|diese[nms]?|ce|cette|est[ea]) {_UNIT}", _away(0)),
    (rf"(?P<which>last|this past|this coming|this|next|on) {_WEEKDAY}", _weekday),
    (f"(?P<name>{'|'.join(_NAMED_DAYS)})", _named_day),
)
