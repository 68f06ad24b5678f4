"""Dates as people write them in headings and in the names of files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january jan januar jänner janvier enero gennaio janeiro januari",
    "february feb februar février febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre diciembre dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
LEAP_YEAR = 2000  # A date that comes every year is kept in this one, which has them all.

_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:\d{4})?(?!\d)")
_SPELLINGS = (
    r"(?<!\d)(?P<year>\d{4}) ?[-–‑/._年년] ?(?P<month>\d{1,2}) ?[-–‑/._月월] ?(?P<day>\d{1,2})(?!\d)[日일]?",
    r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)\b",
    rf"\b{_DAY}[\s-](?:of |de )?{_MONTH},?[\s-](?:de )?(?P<year>\d{{4}})\b",
    rf"\b{_MONTH}\s{_DAY},?\s(?P<year>\d{{4}})\b",
    r"(?<![\d.])(?P<day>\d{1,2})\. ?(?P<month>\d{1,2})\. ?(?P<year>\d{4})\b",
    r"^(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)\b",
    r"(?<![\d/-])(?P<day>\d{1,2})(?P<either>[-/])(?P<month>\d{1,2})[-/](?P<year>\d{4}|\d\d)\b",
)


@dataclass(frozen=True, slots=True)
class WrittenDate:
    """A date and its place in a text. `day` is None when it reads two ways, as 03/04/2026 does."""

    day: date | None
    start: int
    end: int


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """Some days, with both ends."""

    first: date
    last: date
    yearly: bool = False

    def next_from(self, day: date) -> "Period":
        """For a yearly period, the first time that is not over before `day`."""
        if not self.yearly:
            return self
        length = self.last.year - self.first.year
        years = range(max(day.year - length, date.min.year), min(day.year + 1, date.max.year - length) + 1)
        times = (Period(_in_year(self.first, year), _in_year(self.last, year + length), True) for year in years)
        return next((time for time in times if time.last >= day), self)


def day_in_name(name: str) -> date | None:
    """The date in a file's name, or else in its folders': `daily/2026-03-04`, `2026/03/04`, `mar-4th-2026`."""
    if not _YEAR.search(name):
        return None
    last = name.rpartition("/")[2]
    for text in (last, last.replace("-", " "), name, re.sub(r".*\b(?=\d{8}\b)", "", last)):
        if written := find_date(text):
            return written.day
    return None


def find_date(text: str) -> WrittenDate | None:
    return next(find_dates(text), None)


def find_dates(text: str) -> Iterator[WrittenDate]:
    """Every date, those in the least ambiguous spellings first."""
    for spelling in _SPELLINGS:
        for match in re.finditer(spelling, text):
            if readings := _readings(match):
                yield WrittenDate(readings.pop() if len(readings) == 1 else None, *match.span())


def _readings(match: re.Match[str]) -> set[date]:
    year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)
    day = int(match["day"])
    month = int(match["month"]) if match["month"].isdecimal() else MONTHS.get(match["month"].lower(), 0)
    orders = [(month, day), (day, month)] if "either" in match.groupdict() else [(month, day)]
    return {valid for order in orders if (valid := _date(year, *order))}


def _in_year(day: date, year: int) -> date:
    return _date(year, day.month, day.day) or date(year, 2, 28)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
