"""Dates in running text. Unlike in a heading, a number there is more often something else."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memfabric.markdown.dates import MONTHS, find_date

_DAY = r"(?P<{}>[0-3]?\d)(?!\d)(?:st|nd|rd|th|er|º)?"
_TO = r"(?: ?[-–—] ?| (?:to|until|till|through|thru|and|&|bis(?: zum)?|und|au|et|al|y) (?:the )?)"
_MONTHS = "|".join(MONTHS)
_MONTH = rf"(?P<month>{_MONTHS})\b"
_YEAR = r"(?:\.?,? (?:of |de )?(?P<year>(?:19|20)\d\d)(?![\d%]|[.,]\d))?"
_APART = r"(?<![\w$€£¥#/=+.:-])(?<!\d,)"  # Not the end of a price, a version, a time or an address.
_NO_AMOUNT = r"(?![\w%$€£°/]|[.,:]\d| ?[ap]\.?m\b| (?:km|kg|mg|min|percent|people|euro|usd|eur)\b)"
_SPELLINGS = (
    rf"{_APART}(?:{_DAY.format('other')}\.?(?P<to>{_TO}))?{_DAY.format('day')}(?:\.? |-)?(?:of |de )?{_MONTH}"
    rf"(?:-(?P<tight>(?:19|20)\d\d)\b|(?! \d\d?(?:st|nd|rd|th)?{_NO_AMOUNT}(?! ?[-–h]| uhr)){_YEAR})",
    rf"\b{_MONTH}\.? (?:the )?{_DAY.format('day')}{_NO_AMOUNT}"
    rf"(?:(?P<to>{_TO}){_DAY.format('other')}{_NO_AMOUNT}(?! (?:{_MONTHS}|[a-z]{{3,}}s)\b))?{_YEAR}",
    r"(?:(?P<year>\d{4}) ?[年년] ?)?(?<!\d)(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号일]",
    r"(?<=\bam )(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?!\d)",
    rf"\b{_MONTH}\.?,? (?:of |de )?(?P<year>(?:19|20)\d\d)\b",
)
_IN_DIGITS = (
    rf"(?:{_APART}|(?<=\d\d-\d\d-))(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)"
    r"(?=T\d|\W|$)(?![/.-]\w)"
)
_NUMBERED = r"\b(?:v|version|release|build|chapter|page|step|room|no|number)\.?:? \Z"
_INTRODUCED = r"\b(?:on|by|from|until|till|since|before|after|between|due|is|am|vom|bis|le|du|el|\w{3,6}day,?) \Z"
# Also a verb, a name or a sea.
_OTHER_WORDS = {"may", "march", "mar", "mars", "mai", "mayo", "august", "sep", "dec", "oct", "dez"}


class Written(NamedTuple):
    """A date as far as it is given, and its place in the text."""

    start: int
    end: int
    year: int | None
    month: int
    day: int | None


def dates_in(text: str) -> list[Written]:
    """In the text's order. `21 to 28 December` is two, with the `to` between them."""
    found: list[Written] = []
    for match in re.finditer(_IN_DIGITS, text) if "20" in text or "19" in text else ():
        written = find_date(match[0])
        if written and written.day and not _follows(_NUMBERED, text, match.start()):
            found.append(Written(*match.span(), written.day.year, written.day.month, written.day.day))
    has_month = not (text.isascii() and MONTHS.keys().isdisjoint(re.findall("[a-z]+", text.lower())))
    for spelling in _spellings() if has_month or re.search(r"m \d\d?\.\d", text) else ():
        for match in spelling.finditer(text):
            if _is_a_date(match) and not any(match.start() < each.end and each.start < match.end() for each in found):
                found += _dates_of(match)
    return sorted(found, key=lambda each: each.start)


def _is_a_date(match: re.Match[str]) -> bool:
    text, month = match.string, match["month"]
    if _follows(_NUMBERED, text, match.start()):
        return False
    if month.isdigit() or match["year"] or re.search(r"\d(?:st|nd|rd|th)", match[0]):
        return True
    if month in _OTHER_WORDS and re.match(r" (?:be|have|not|also|well|or|still)\b", text[match.end() :]):
        return False
    counts_things = match[0][-1].isdigit() and re.match(r" [a-z]{3,}s\b", text[match.end() :])  # Gave Jan 3 books.
    return _follows(_INTRODUCED, text, match.start()) or not (counts_things or month in _OTHER_WORDS)


def _dates_of(match: re.Match[str]) -> Iterator[Written]:
    parts = {name: value for name, value in match.groupdict().items() if value}
    month = int(parts["month"]) if parts["month"].isdigit() else MONTHS.get(parts["month"].lower(), 0)
    year = int(parts.get("year") or parts.get("tight") or 0) or None
    if "other" not in parts:
        yield Written(*match.span(), year, month, int(parts["day"]) if "day" in parts else None)
        return
    first, second = (int(parts[name]) for name in sorted(("day", "other"), key=match.start))
    if first < second:
        yield Written(match.start(), match.start("to"), year, month, first)
        yield Written(match.end("to"), match.end(), year, month, second)
    else:
        yield Written(*match.span(), year, month, int(parts["day"]))


def _follows(words: str, text: str, position: int) -> bool:
    return re.search(words, text[max(0, position - 16) : position], re.I) is not None


@cache
def _spellings() -> list[re.Pattern[str]]:
    return [re.compile(spelling, re.I) for spelling in _SPELLINGS]
