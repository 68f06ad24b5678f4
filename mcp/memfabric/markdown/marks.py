"""An entry's heading: its date, its label, and the marks in brackets."""

import datetime
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from memfabric.markdown.dates import find_date

UNDATED = "undated"

Kind = Literal["superseded", "expires", "conflict"]

# A paragraph has no heading, so its marks go on lines of their own at its end.
LAST_LINES = re.compile(r"(?:(?:\r\n?|\n)(?:\((?:(?:superseded|expires) [\d-]+|conflict)\) ?)+)+\Z")

_BRACKETS = re.compile(r"( ?)[(\[]([^()\[\]]*)[)\]]")
_MARK = re.compile(r"(superseded|expire[sd]|(?-i:conflict)\Z)\b((?:(?!superseded|expire).)*)", re.I)
_KINDS: dict[str, Kind] = {"s": "superseded", "e": "expires", "c": "conflict"}
_DATE_COMPANY = re.compile(
    r"(?:[\s,.:|*_()\[\]–—-]|T?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[ap]m|Z|UTC|[+-]\d\d:?\d\d)?"
    r"|(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b)*+",
    re.I,
)


class Facts(NamedTuple):
    date: datetime.date | None
    label: str
    superseded: bool
    superseded_on: datetime.date | None
    expires: datetime.date | None
    conflict: bool


@lru_cache(maxsize=4096)
def read(heading: str) -> Facts:
    label, marks = _take(heading, tuple(_KINDS.values()))
    label = label.strip()
    written = find_date(label[:200])
    if written and written.day and _DATE_COMPANY.fullmatch(label, 0, written.start):
        rest = label[written.end :]
        label = "" if _DATE_COMPANY.fullmatch(rest) else rest.lstrip(" ,:|*_])–—-")
    if label.lower() == UNDATED:
        label = ""
    day = written.day if written else None
    return Facts(day, label, "superseded" in marks, marks.get("superseded"), marks.get("expires"), "conflict" in marks)


def with_mark(heading: str, kind: Kind, value: datetime.date | bool | None) -> str:
    """With a mark that has a date, with a bare one for True, or else without it."""
    mark = "" if not value else f" ({kind})" if value is True else f" ({kind} {value})"
    return _take(heading, (kind,))[0].rstrip() + mark


def with_date(heading: str, day: datetime.date | None) -> str:
    """`heading` is without its `##`. A label and marks stay."""
    unmarked, marks = _take(heading, tuple(_KINDS.values()))
    label = read(unmarked).label
    if (written := find_date(label[:200])) and written.day:  # As in "Visit of 3 March 2026".
        heading = f"{label[: written.start]}{day or ''}{label[written.end :]}".strip()
    else:
        heading = f"{day or ''} {label}".strip() or UNDATED
    for kind, value in marks.items():
        heading = with_mark(heading, kind, value or True)
    return heading


def _take(heading: str, kinds: tuple[Kind, ...]) -> tuple[str, dict[Kind, datetime.date | None]]:
    """The heading without its marks of these kinds, and their dates."""
    marks: dict[Kind, datetime.date | None] = {}

    def take(brackets: re.Match[str]) -> str:
        parts, others = re.split(r"[,;](?!\s*\d)", brackets[2]), []
        for part in map(str.strip, parts):
            mark = _MARK.fullmatch(part)
            written = mark and find_date(mark[2][:200])
            if mark and (written or not mark[2]) and (kind := _KINDS[part[0].lower()]) in kinds:
                marks[kind] = written.day if written else None
            else:
                others.append(part)
        if len(others) == len(parts):
            return brackets[0]
        return f"{brackets[1]}({', '.join(others)})" if others else ""

    return _BRACKETS.sub(take, heading), marks
