"""Dates as people write them in headings."""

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

_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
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


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
