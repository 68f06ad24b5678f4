"""The days that an entry's text is about. A wrong day is worse than none, so what reads two ways is left out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple

from memfabric.markdown.dates import LEAP_YEAR, Period
from memfabric.markdown.document import Entry
from memfabric.search import words
from memfabric.search.days import periods, tense
from memfabric.search.days.table import LONGEST_DAYS
from memfabric.search.days.written import Written, dates_in
from memfabric.search.outside_entries import HEADER

_MOST = 400
_LONGEST_SENTENCE = 1000

_BOOKKEEPING = r"(?im)^[^:\n]*(?:created|updated|modified|imported|published|source|last)[^:\n]*:.*"
_HAS_DIGIT = re.compile("[0-9]")
_NO_PROSE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|\w://\S+"
_SENTENCE_END = r"\n|[。！？]|(?<!\b\d)(?<!\b\d\d)[.!?;] +(?=\D)"
_TO = r"\.?,? ?(?:[-–—]|to|until|till|through|thru|bis(?: zum)?|au|al) ?(?:\w{3,6}day,? )?(?:the )?"
_MOVED = r"\b(?:moved|rescheduled|postponed|changed|pushed|shifted|extended|brought forward)\b.*\bfrom (?:the )?\Z"
_YEARLY = (
    r"\b(?:every year|each year|yearly|annually|jedes jahr)\b|\bborn\b(?!.*\d{4})|誕生日|生日|생일|"
    r"\b(?:birthday|b-?day|anniversary|name day|geburtstag|hochzeitstag|anniversaire|cumpleaños)s?\b"
    r"(?! (?:part|dinner|lunch|brunch|drink|present|gift|cake|card|trip|celebration|surprise|weekend))"
)
_ONE_OCCASION = r"\b(?:for|celebrat\w+|\d+(?:st|nd|rd|th)) (?:\S+ ){0,2}(?:birthday|anniversary)"
_CLAUSE_END = r",|\band\b|\bbut\b|\bso\b"
_NOT_FROM_TODAY = r"\b(?:the|my|his|her|our|their|its|every|each|\w+['’]s) \Z"  # The last week of term.


class About(NamedTuple):
    period: Period
    sentence: str
    vague: bool = False  # Some time in the period, which is a month.


def may_have_days(text: str, said: list[str] | None = None) -> bool:
    """A quick test that most text fails. `said` are its words, if they are at hand."""
    return bool(_HAS_DIGIT.search(text)) or not periods.TIME_WORDS.isdisjoint(said or words.split(text))


def entry_about(entry: Entry, *, relative: bool = True) -> list[About]:
    is_header = entry.label == HEADER and not entry.end
    return days_about(
        re.sub(_BOOKKEEPING, "", entry.text) if is_header else entry.content, entry.date, relative=relative
    )


def days_about(text: str, told: date | None, *, relative: bool = True) -> list[About]:
    """`relative` says that the text was written on the day that it was told, so that "tomorrow" can be read."""
    relative = relative and told is not None
    return list(dict.fromkeys(islice(_in_text(re.sub(_NO_PROSE, " ", text), told, relative=relative), _MOST)))


def _has_time_word(sentence: str) -> bool:
    return not periods.TIME_WORDS.isdisjoint(words.split(sentence))


def _in_text(text: str, told: date | None, *, relative: bool) -> Iterator[About]:
    listed = bool(re.match(r"\W*(?:\w+ )?(?:birthdays|anniversaries|geburtstage)\W*(?::|\n)", text, re.I))
    for whole in filter(may_have_days, re.split(_SENTENCE_END, text)):
        sentence = " ".join(whole[:_LONGEST_SENTENCE].replace("*", "").split()).removeprefix("- ")
        written = dates_in(sentence) if _HAS_DIGIT.search(sentence) else []
        yield from _by_calendar(sentence, written, told, all_yearly=listed)
        # Beside a date, "next Friday" says the same again or was copied from another day.
        if told and relative and not any(each.day for each in written) and _has_time_word(sentence):
            yield from _by_distance(sentence, told)


def _by_calendar(sentence: str, written: list[Written], told: date | None, *, all_yearly: bool) -> Iterator[About]:
    position = 0
    for first, last in _ranges(sentence, written):
        before, after = sentence[position : first.start], sentence[last.end :]
        clause = re.split(_CLAUSE_END, before)[-1] if position else before
        clause += sentence[first.start : last.end] + re.split(_CLAUSE_END, after)[0]
        position = last.end
        with suppress(ValueError, OverflowError):  # No such day.
            if last.day is None:
                yield About(periods.months(last.year or 0, last.month), sentence, vague=True)
            elif all_yearly or (re.search(_YEARLY, clause, re.I) and not re.search(_ONE_OCCASION, clause, re.I)):
                yield from (About(replace(part, yearly=True), sentence) for part in _period(first, last, LEAP_YEAR))
            elif year := _first_year(first, last) or (told and tense.year_of(first, told, sentence)):
                yield from (About(part, sentence) for part in _period(first, last, year))


def _ranges(sentence: str, written: list[Written]) -> Iterator[tuple[Written, Written]]:
    """The ends of each range. A single date is both."""
    waiting = written[::-1]
    while waiting:
        first = last = waiting.pop()
        if waiting and first.day and waiting[-1].day:
            before, between = sentence[: first.start].lower(), sentence[first.end : waiting[-1].start].lower()
            if re.fullmatch(_TO, between) or (between in (" and ", " and the ") and "between" in before[-12:]):
                last = waiting.pop()
                first = last if re.search(_MOVED, before) else first
        yield first, last


def _first_year(first: Written, last: Written) -> int | None:
    return first.year or (last.year and last.year - (last.month < first.month))


def _period(first: Written, last: Written, year: int) -> list[Period]:
    last_year = last.year if last.year and year != LEAP_YEAR else year + (last.month < first.month)
    start, end = date(year, first.month, first.day or 0), date(last_year, last.month, last.day or 0)
    return [Period(start, end)] if 0 <= (end - start).days <= LONGEST_DAYS else [Period(start, start), Period(end, end)]


def _by_distance(sentence: str, told: date) -> Iterator[About]:
    lowered = sentence.lower()
    readings: dict[re.Match[str], list[Period]] = {}
    for match, period in periods.counted_from(told, lowered):
        readings.setdefault(match, []).append(period)
    for match, candidates in readings.items():
        parts, way = match.groupdict(), tense.direction(sentence)
        if not parts.get("name") and re.search(_NOT_FROM_TODAY, lowered[max(0, match.start() - 24) : match.start()]):
            continue
        if parts.get("count") in ("few", "couple of") or (parts.get("ahead") and way <= 0):  # Built it in 3 days.
            continue
        if parts.get("which") == "on":
            candidates = [period for period in candidates if (period.first - told).days * way > 0]
        elif parts.get("which") == "this" and way < 0:
            before = (period.first - timedelta(7) for period in candidates if period.first > told)
            candidates = [Period(day, day) for day in before]
        if len(candidates) == 1:
            days = (candidates[0].last - candidates[0].first).days
            # The day that an entry was told is known anyway, and so are its week and month.
            if days <= LONGEST_DAYS and not candidates[0].first <= told <= candidates[0].last:
                yield About(candidates[0], sentence, vague=days > 7)
