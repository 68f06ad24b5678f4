"""The days that an entry is about: reading them, and finding those of a period in the index.

An entry's `when` says them. Without it, its text gives a day only where that is written out. A wrong day is worse than
none, so what reads two ways is left out, and nothing is worked out from a verb's tense.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from memfabric.markdown import schedule
from memfabric.markdown.dates import PartialDate, Period
from memfabric.markdown.document import Entry
from memfabric.search import periods, words
from memfabric.search.results import HEADER
from memfabric.text import WIDE_STOPS

_LONGEST_DAYS = 62  # A text about a lease or a course gives the days that it starts and ends, not each between.
_LONG = ""  # A longer `when` has this for `repeats`, as `overlapping` reads all such rows however early they start.
_THREE_MONTHS = 92  # A date with no year is read only if it is this many days or fewer from the day it was told.
_LEAP_YEAR = 1904  # A birthday is recorded as first falling in this year, which has every date.
_DAYS_IN_400_YEARS = 146_097
_MOST_DATES = 400
_LONGEST_SENTENCE = 1000

_BOOKKEEPING = r"(?im)^[^:\n]*(?:creat(?:ed|ion)|updated|modified|imported|published|source|last)[^:\n]*:.*"
_DIGIT = re.compile("[0-9]")
_NO_PROSE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|\w://\S*[\w/]"
_SENTENCE = rf"[^\n{WIDE_STOPS}]+?(?:$|[{WIDE_STOPS}]|[!?;](?= )|{words.FULL_STOP})"
_MOVED = r"\b(?:moved|rescheduled|postponed|changed|pushed|shifted|extended|brought forward)\b.*\bfrom (?:the )?\Z"
# After these words a date is not the day itself, as in "on 8 May, not 5 May" and "the week before 5 May".
_NOT_THE_DAY = (
    r"\b(?:not|instead of|rather than|(?:days?|weeks?|fortnight|months?) (?:before|after))(?: on)?(?: the)? \Z"
)
# A date with no year, beside these words, may be of any year.
_ANOTHER_YEAR = r"\bin ((?:19|20)\d\d)\b|\byears? ago\b"
_BIRTH = r"\b(?:born|date of birth|birth ?date|dob)\b[^\d,;]{0,30}\Z"
_DEATH = r"\b(?:died|death|late|passed away)\b"
_YEARLY = (
    r"\b(?:every year|each year|annually|jedes jahr)\b|\bborn\b(?!.*\d{4})|誕生日|生日|생일|"
    r"\byearly\b(?! (?!on\b)[a-z])|"  # A "yearly renewal" may be only this year's.
    r"\b(?:birthday|b-?day|anniversary|name day|geburtstag|hochzeitstag|anniversaire|cumpleaños)s?\b"
    r"(?! (?:part|dinner|lunch|brunch|drink|present|gift|cake|card|trip|celebration|surprise|weekend))"
)
_LIST_OF_BIRTHDAYS = r"\W*(?:\w+ )?(?:birthdays|anniversaries|geburtstage)\W*(?::|\n)"
_ONE_OCCASION = r"\b(?:for|celebrat\w+|\d+(?:st|nd|rd|th)) (?:\S+ ){0,2}(?:birthday|anniversary)"
_CLAUSE_END = r",|\band\b|\bbut\b|\bso\b"
_NAMED_YEARS = {"last": -1, "this": 0, "next": 1}
# After these words a time is not counted from today, as in "my last week there" and "the world of tomorrow".
_NOT_FROM_TODAY = r"\b(?:the|my|his|her|our|their|its|every|each|\w+['’]s) \Z"
_NOT_THE_NAMED_DAY = r"\bof \Z"


class Days(NamedTuple):
    """Some days that an entry is about."""

    period: Period
    repeats: str | None = None
    vague: bool = False  # The entry is about some time in the period, which is a month.
    sentence: str = ""  # The sentence that gives them, unless the entry's `when` does.


def of_entry(entry: Entry, *, in_chat: bool = False, said: list[str] | None = None) -> list[Days]:
    """Return the days that an entry is about. `said` are its words, if they are at hand."""
    if entry.when:
        return [Days(entry.when, entry.repeats or (_LONG if is_long(entry.when) else None))]
    text = re.sub(_BOOKKEEPING, "", entry.text) if entry.label == HEADER and not entry.end else entry.content
    if not (_DIGIT.search(text) or (in_chat and _has_time_word(said or words.split(text)))):
        return []
    return in_text(text, entry.date, in_chat=in_chat)


def in_text(text: str, told: date | None, *, in_chat: bool = False) -> list[Days]:
    """Return the days that a text gives. Words such as "last Friday" count only in a chat, which has its own day."""
    return list(dict.fromkeys(islice(_in_sentences(text, told, in_chat=in_chat), _MOST_DATES)))


def overlapping(run: Callable[[str], list[Any]], asked: Period, source: str) -> list[tuple[Any, ...]]:
    """Return the days and the other columns of each row that falls in a period, the earliest first.

    `source` is the rest of a query, as in `entry FROM about WHERE true`. A row that repeats comes once, at its first
    time in the period. "In March" answers only a period that has all of March.
    """
    low, high = asked.first.toordinal(), asked.last.toordinal()
    select = f"SELECT first, last, repeats, {source}"
    rows = run(
        f"{select} AND repeats IS NULL AND first BETWEEN {low - _LONGEST_DAYS} AND {high} AND last >= {low} "
        f"AND (NOT vague OR first >= {low} AND last <= {high})"
    )
    # There may be thousands of birthdays, so SQLite passes over those that fall at another time of the year.
    is_in_season = f"({high + 2} - first) * 400 % {_DAYS_IN_400_YEARS} <= ({high - low + 4} + last - first) * 400"
    rows += run(f"{select} AND repeats IS NOT NULL AND (repeats != 'yearly' OR {is_in_season})")
    found = []
    for first, last, repeats, *columns in rows:
        # With no start given, a yearly date is shown at its last time.
        since = date.fromordinal(max(1, high - 365)) if repeats == "yearly" and low == 1 else asked.first
        time = next(schedule.occurrences(Period(date.fromordinal(first), date.fromordinal(last)), repeats, since), None)
        if time and time.first <= asked.last:
            found.append((replace(time, yearly=repeats == "yearly"), *columns))
    return sorted(found)


def _has_time_word(said: list[str]) -> bool:
    return not periods.TIME_WORDS.isdisjoint(said)


def _in_sentences(text: str, told: date | None, *, in_chat: bool) -> Iterator[Days]:
    prose = re.sub(_NO_PROSE, lambda code: " " * len(code[0]), text)
    all_yearly = bool(re.match(_LIST_OF_BIRTHDAYS, prose, re.I))
    for place in re.finditer(_SENTENCE, prose, re.M):
        sentence = _plain(place[0])
        ranges = periods.date_ranges(sentence, strict=True)
        found = list(_by_calendar(sentence, ranges, told, all_yearly=all_yearly))
        # Beside a date, "next Friday" says the same again or was copied from another day.
        if in_chat and told and not any(last.day for _, last in ranges) and _has_time_word(words.split(sentence)):
            found += _by_distance(periods.without_titles(sentence), told)
        yield from (days._replace(sentence=_plain(text[place.start() : place.end()])) for days in found)


def _plain(sentence: str) -> str:
    return " ".join(sentence[:_LONGEST_SENTENCE].replace("*", "").split()).removeprefix("- ")


def _by_calendar(
    sentence: str, ranges: list[tuple[PartialDate, PartialDate]], told: date | None, *, all_yearly: bool
) -> Iterator[Days]:
    position = 0
    for first, last in ranges:
        before, after = sentence[position : first.start], sentence[last.end :]
        clause = re.split(_CLAUSE_END, before)[-1] if position else before
        clause += sentence[first.start : last.end] + re.split(_CLAUSE_END, after)[0]
        position = last.end
        is_moved = re.search(_MOVED, sentence[: first.start], re.I)
        if re.search(_NOT_THE_DAY, before, re.I) or (is_moved and first == last and len(ranges) > 1):
            continue
        if is_moved:
            first = last
        is_yearly = all_yearly or (re.search(_YEARLY, clause, re.I) and not re.search(_ONE_OCCASION, clause, re.I))
        repeats = "yearly" if is_yearly and last.day else None
        year = _LEAP_YEAR if repeats else periods.written_year(first, last) or _year(first, clause, sentence, told)
        if not (year and (period := periods.period_of(first, last, year))):
            continue
        yield from (Days(part, repeats, vague=not last.day) for part in _whole_or_ends(period))
        # A date of birth is that day, and a birthday in each later year.
        is_past_day = period.first == period.last and period.last <= (told or date.max)
        if is_past_day and not repeats and re.search(_BIRTH, before, re.I) and not re.search(_DEATH, sentence, re.I):
            birthday = period.first.replace(year=_LEAP_YEAR)
            yield Days(Period(birthday, birthday), "yearly")


def _year(written: PartialDate, clause: str, sentence: str, told: date | None) -> int | None:
    """Return the year of a date that has none: the one that "last year" names, or that which puts it near."""
    if not told:
        return None
    if named := re.search(r"\b(last|this|next) year\b", clause.lower()):
        return told.year + _NAMED_YEARS[named[1]]
    other = re.search(_ANOTHER_YEAR, sentence, re.I)
    for year in range(told.year - 1, told.year + 2):
        period = periods.period_of(written, written, year)
        if period and abs((period.first - told).days) <= _THREE_MONTHS:
            return None if other and other[1] != str(year) else year
    return None


def _by_distance(sentence: str, told: date) -> Iterator[Days]:
    for match, readings in periods.counted_from(told, sentence):
        parts, before = match.groupdict(), sentence[max(0, match.start() - 24) : match.start()]
        if re.search(_NOT_THE_NAMED_DAY if parts.get("name") else _NOT_FROM_TODAY, before):
            continue
        # "Built it in 3 days" names no day, and "a few days ago" no certain one.
        if parts.get("ahead") or parts.get("count") in ("few", "couple of") or len(readings) != 1:
            continue
        (period,) = readings
        length = (period.last - period.first).days
        # The day that an entry was told is known anyway, and so are its week and month.
        if length <= _LONGEST_DAYS and not period.first <= told <= period.last:
            yield Days(period, vague=length > 7)


def is_long(period: Period) -> bool:
    return (period.last - period.first).days > _LONGEST_DAYS


def _whole_or_ends(period: Period) -> list[Period]:
    if not is_long(period):
        return [period]
    return [Period(period.first, period.first), Period(period.last, period.last)]
