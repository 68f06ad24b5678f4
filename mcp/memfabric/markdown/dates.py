"""Dates as people write them. This one grammar reads headings, file names, the text of entries, and queries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from typing import NamedTuple

# The names are in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero gennaio janeiro januari",
    "february feb februar février fevrier févr febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril avr abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug août aout agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre decembre déc diciembre dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_ORDINAL = r"(?!\d)(?:st|nd|rd|th|er|º)?"
_DAY, _OTHER_DAY = rf"(?P<day>\d\d?){_ORDINAL}", rf"(?P<other_day>\d\d?){_ORDINAL}"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\b"
_YEAR = r"(?:\.?,?[\s-](?:of |de )?(?P<year>\d{4})(?![\w%]))"
_TO = r"(?P<to> ?[-–—] ?| (?:to|until|till|through|thru|and|&|bis(?: zum)?|und|au|et|al|y) (?:the )?)"
_NO_AMOUNT = r"(?![\w%$€£°/]|[.,:]\d| ?[ap]\.?m\b| (?:km|kg|mg|min|percent|people|euro|usd|eur)\b)"
# In "at 9 March 3rd" and "week 9 Mar. 3, 2026", the day is the 3rd.
_NO_DAY_FOLLOWS = rf"(?! \d\d?{_ORDINAL}{_NO_AMOUNT}(?! ?[-–h]| uhr)|\. \d\d?{_ORDINAL},? \d{{4}})"

# The least ambiguous spellings come first, and a later one never takes text that an earlier one has read.
_SPELLINGS = (
    r"(?<!\d)(?P<year>\d{4}) ?[-–‑/._年년] ?(?P<month>\d\d?) ?[-–‑/._月월] ?(?P<day>\d\d?)(?!\d)[日号일]?",
    r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)\b",
    rf"\b(?:{_OTHER_DAY}\.?{_TO})?{_DAY}\.?[\s-]?(?:of |de )?{_MONTH}{_NO_DAY_FOLLOWS}{_YEAR}?",
    rf"\b{_MONTH}\.?\s(?:the )?{_DAY}{_NO_AMOUNT}"
    rf"(?:{_TO}{_OTHER_DAY}{_NO_AMOUNT}(?! (?:{'|'.join(MONTHS)}|[a-z]{{3,}}s)\b))?{_YEAR}?",
    r"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})\b",
    r"^(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)\b",
    r"(?<![\d/-])(?P<day>\d\d?)(?P<either_order>[-/])(?P<month>\d\d?)[-/](?P<year>\d{4}|\d\d)\b",
    r"(?<!\d)(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号일]",
    r"(?<=\bam )(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?!\d)",
    rf"\b{_MONTH}\.?,? ?(?:of |de )?(?P<year>(?:19|20)\d\d)\b",
    r"(?<!\d)(?P<year>(?:19|20)\d\d) ?[-/年년] ?(?P<month>\d\d?)(?:[月월]|\b)",
)

# In running text, a number is more often a price, a version or a time. These patterns tell the two apart.
_PLAIN_DIGITS = r"\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?\.\d\d?\."
_ATTACHED_BEFORE = r"(?:[a-z\d$€£¥#/=+.:_-]|\d,)(?<!\d\d-\d\d-)\Z"
_ATTACHED_AFTER = r"(?!T\d)[a-z\d_]|[/.-]\w"
_NUMBERED = r"\b(?:v|version|release|build|chapter|page|step|room|no|number)\.?:? \Z"
# A house number before a month's name is no day, and neither is a street that is named after a day.
_STREET_AFTER = r" (?:Street|Road|Rd|Lane|Avenue|Ave|Close|Drive|Way|Place|Court|Terrace|Square|St(?! [A-Z]))\b"
_STREET_BEFORE = r"\b(?:(?:rue|avenue|place|stra(?:ß|ss)e|platz) d(?:u|es)|calle|avenida|rua|piazza) (?:\d\d? )?\Z"
_INTRODUCED = r"\b(?:on|by|from|until|till|since|before|after|between|due|is|am|vom|bis|le|du|el|\w{3,6}day,?) \Z"
_ALSO_OTHER_WORDS = {"may", "march", "mar", "mars", "mai", "mayo", "august", "sep", "dec", "oct", "dez"}

_YEAR_IN_NAME = re.compile(r"(?<!\d)(?:19|20)\d\d(?:\d{4})?(?!\d)")
_CREATED_KEY = r"creat(?:ed|ion)[ _-]?(?:at|on|date|time)|created|date[ _-]?created"
_CREATED = re.compile(rf"""[\r\n]["']?(?:{_CREATED_KEY})["']? *:([^\r\n]*)""", re.I)
_UNIX_TIME = r"(1\d{9})(?:\d{3})?"  # In seconds or milliseconds, from 2001 to 2033.
_COMPACT_TIME = r"(?<=^\d{8})T?\d{4}.*"  # As in 202504020900 and 20250402T090000Z.


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """A run of days, with both ends. `yearly` says that the same days come round in other years."""

    first: date
    last: date
    yearly: bool = False


@dataclass(frozen=True, slots=True)
class WrittenDate:
    """A whole date and its place in a text. `day` is None when it reads two ways, as 03/04/2026 does."""

    day: date | None
    start: int
    end: int


class PartialDate(NamedTuple):
    """A date as far as a text gives it, and its place there."""

    start: int
    end: int
    year: int | None
    month: int
    day: int | None
    is_ambiguous: bool = False  # The day and the month could be the other way round.
    is_borrowed: bool = False  # Its month or year is written at the other end of a range.


def find_date(text: str) -> WrittenDate | None:
    return next(find_dates(text), None)


def find_dates(text: str) -> Iterator[WrittenDate]:
    """Yield every date that is written with its day, month and year, the least ambiguous spellings first."""
    for found in _scan(text, strict=False):
        if found.year and found.day and not found.is_borrowed and (day := _date(found.year, found.month, found.day)):
            yield WrittenDate(None if found.is_ambiguous else day, found.start, found.end)


def partial_dates(text: str, *, strict: bool) -> list[PartialDate]:
    """Return the dates of a text in its order. `21 to 28 December` is two, with the `to` between them.

    `strict` is for running text. It leaves out what could as well be a version, a price or a verb.
    """
    return sorted(_scan(text, strict=strict), key=lambda found: found.start)


def day_of_note(name: str, header: str) -> date | None:
    """Return the day on which a note's undated text was told: that in its name, or when its header says it was made."""
    created = _CREATED.search(header)
    return day_in_name(name) or (_day_of_timestamp(created[1][:100].strip(" \"'[]")) if created else None)


def day_in_name(name: str) -> date | None:
    """Return the date in a file's name, or else in its folders': `daily/2026-03-04`, `2026/03/04`, `mar-4th-2026`."""
    if not _YEAR_IN_NAME.search(name):
        return None
    last = name.rpartition("/")[2]
    for text in (last, last.replace("-", " "), name, re.sub(r".*\b(?=\d{8}\b)", "", last)):
        if written := find_date(text):
            return written.day
    return None


def _day_of_timestamp(text: str) -> date | None:
    if seconds := re.fullmatch(_UNIX_TIME, text):
        return datetime.fromtimestamp(int(seconds[1]), UTC).date()
    written = find_date(re.sub(_COMPACT_TIME, "", text))
    return written.day if written else None


def _scan(text: str, *, strict: bool) -> Iterator[PartialDate]:
    if not re.search(r"\d", text):
        return
    taken: list[tuple[int, int]] = []
    for spelling in _SPELLINGS:
        # The spellings with names are slow to compile and to run, and most texts name no month.
        if _MONTH in spelling and MONTHS.keys().isdisjoint(re.findall(r"[^\W\d_]+", text.lower())):
            continue
        for match in _compiled(spelling).finditer(text):
            is_free = not any(match.start() < end and start < match.end() for start, end in taken)
            if is_free and (not strict or _is_surely_a_date(match)) and (found := _read(match)):
                taken.append(match.span())
                yield from found


def _read(match: re.Match[str]) -> list[PartialDate]:
    parts = {name: value for name, value in match.groupdict().items() if value}
    month = int(parts["month"]) if parts["month"].isdecimal() else MONTHS.get(parts["month"].lower(), 0)
    day = int(parts["day"]) if "day" in parts else None
    year = int(parts["year"]) if "year" in parts else None
    if year is not None and len(parts["year"]) == 2:
        year += 2000
    if "either_order" in parts and day and month > 12:
        day, month = month, day
    if not (1 <= month <= 12 and (day is None or 1 <= day <= 31)):
        return []
    is_ambiguous = "either_order" in parts and day != month and (day or 0) <= 12
    whole = PartialDate(*match.span(), year, month, day, is_ambiguous)
    if "other_day" not in parts:
        return [whole]
    starts_with_other = match.start("other_day") < match.start("day")
    first, second = (int(parts[name]) for name in sorted(("day", "other_day"), key=match.start))
    before = whole._replace(end=match.start("to"), day=first, is_borrowed=True)
    after = whole._replace(start=match.end("to"), day=second, is_borrowed=not starts_with_other)
    if 0 < first < second:
        return [before, after]
    return [after if starts_with_other else before]


def _is_surely_a_date(match: re.Match[str]) -> bool:
    month, year = match["month"], match.groupdict().get("year")
    before, after = match.string[max(0, match.start() - 16) : match.start()], match.string[match.end() :][:16]
    if re.search(_NUMBERED, before, re.I) or (year and not year.startswith(("19", "20"))):
        return False
    if not month.isdecimal() and (re.match(_STREET_AFTER, after) or re.search(_STREET_BEFORE, before, re.I)):
        return False
    if month.isdecimal() and re.search("[月월]", match[0]):
        return True
    if match[0][0].isdecimal() and re.search(_ATTACHED_BEFORE, before, re.I):
        return False
    if month.isdecimal():
        return bool(re.fullmatch(_PLAIN_DIGITS, match[0])) and not re.match(_ATTACHED_AFTER, after, re.I)
    if year or re.search(r"\d(?:st|nd|rd|th|er)", match[0]):
        return True
    if month in _ALSO_OTHER_WORDS and re.match(r" (?:be|have|not|also|well|or|still)\b", after):
        return False
    counts_things = match[0][-1].isdecimal() and re.match(r" [a-z]{3,}s\b", after)  # As in "gave Jan 3 books".
    return bool(re.search(_INTRODUCED, before, re.I)) or not (counts_things or month in _ALSO_OTHER_WORDS)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


@cache
def _compiled(spelling: str) -> re.Pattern[str]:
    return re.compile(spelling, re.I)
