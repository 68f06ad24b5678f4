"""An entry's heading: its date, its label, the marks in brackets, and its id. Only this module reads or writes one.

    ## 2026-05-10 (superseded 2026-09-01 by ^m-2d7fe4kq9x) ^m-p4h8zc3n7a
    ## 2026-12-02 (todo, on 2027-01-06, repeats yearly) (expires 2030-01-01) ^m-w9k2tb6r5e
    ## 2026-05-10 (from ^m-p4h8zc3n7a) (conflict with ^m-5hq2v8ne3k) ^m-7c1xw4gd9s

The functions here take a heading without its `##`. docs/architecture.md says how to add a mark.
"""

import datetime
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from memfabric.markdown import ids, schedule
from memfabric.markdown.dates import Period, find_date

UNDATED = "undated"

Kind = Literal["always", "todo", "decision", "lesson"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# Each mark is named for the first of the fields that it sets. They are written in this order.
FIELDS = {
    "kind": ("kind",),
    "when": ("when",),
    "repeats": ("repeats",),
    "source": ("source",),
    "expires": ("expires",),
    "superseded": ("superseded", "superseded_on", "successor"),
    "conflict": ("conflict", "rival"),
    "digested": ("digested",),
}

NAMING_FIELDS = ("successor", "source", "rival")  # These fields hold the id of another entry.
KIND_AND_DAYS = ("kind", "when", "repeats")  # These share one pair of brackets.
_NOT_INHERITED = ("when", "repeats", "source", "superseded", "conflict", "digested")
_BOOKKEEPING = ("source", "digested")  # Replies leave these marks out.

_all_fields = attrgetter(*(field for fields in FIELDS.values() for field in fields))

_PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_BRACKETS = re.compile(r"( ?)[(\[]([^()\[\]]*)[)\]]")
_BETWEEN_MARKS = re.compile(r"[,;](?!\s*\d)")
_WITH_A_DATE = re.compile(r"(superseded|expire[sd])\b((?:(?!superseded|expire).)*)", re.I)
_NAMING_AN_ENTRY = re.compile(rf"(.*?) ?\b(by|with|from) \^({ids.PATTERN})")
_DATE_COMPANY = re.compile(
    r"(?:[\s,.:|*_()\[\]–—-]|T?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[ap]m|Z|UTC|[+-]\d\d:?\d\d)?"
    r"|(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b)*+",
    re.I,
)
_LAST_LINE_OF_BRACKETS = re.compile(r"(?:\r\n?|\n)(?:\([^()\r\n]{1,100}\) ?){1,8}\Z")


@dataclass(frozen=True, slots=True, kw_only=True)
class Marks:
    """What an entry's heading says about it, beside its date and its id."""

    kind: Kind | None = None
    when: Period | None = None  # The days that the entry is about, or is due.
    repeats: str | None = None  # How often `when` comes round: "yearly", or such as "2 weeks".
    source: str | None = None  # The id of the entry that this one was made from a part of.
    expires: datetime.date | None = None
    superseded: bool = False
    superseded_on: datetime.date | None = None
    successor: str | None = None  # The id of the entry that superseded this one.
    conflict: bool = False  # Two sides changed the entry, and nobody has said yet which wording holds.
    rival: str | None = None  # The id of the other wording.
    digested: bool = False  # The entry is a turn of an archived chat, and a model has taken its facts from it.

    @property
    def has_marks(self) -> bool:
        return any(_all_fields(self))

    def mark(self, name: str) -> dict[str, Any]:
        """Return the fields of one mark, to compare with another entry's or to pass to `edits.set_marks`."""
        return {field: getattr(self, field) for field in FIELDS[name]}

    def inherited_fields(self) -> dict[str, Any]:
        """Return the fields of the marks that also hold for the part of an entry that is kept when it is retired."""
        return {field: getattr(self, field) for name in FIELDS if name not in _NOT_INHERITED for field in FIELDS[name]}

    def mark_fields(self) -> dict[str, Any]:
        """Return the fields of all marks."""
        return {field: getattr(self, field) for fields in FIELDS.values() for field in fields}


class Reading(NamedTuple):
    """What a heading says."""

    date: datetime.date | None
    label: str  # The heading's own words, unless those are only the date.
    fields: dict[str, Any]  # The fields of `Marks` that it sets. The dict is shared, and must not be changed.
    id: str | None = None


def read(heading: str) -> Reading:
    if "^m-" in heading and (written := ids.IN_HEADING.search(heading)):
        day, label, fields, _ = _read(ids.IN_HEADING.sub("", heading))
        return Reading(day, label, fields, written[1])
    return _read(heading)


def with_marks(heading: str, **changes: Any) -> str:
    """Set fields of `Marks`, and leave the other marks as they are written. None or False takes a mark off."""
    reading = read(heading)
    before, after = Marks(**reading.fields), Marks(**(reading.fields | changes))
    changed = {name for name in FIELDS if _wording(before, name) != _wording(after, name)}
    if not changed:
        return heading
    if not changed.isdisjoint(KIND_AND_DAYS):
        changed.update(KIND_AND_DAYS)
    rest, _ = _take(ids.IN_HEADING.sub("", heading), changed)
    return with_id(f"{rest.rstrip()} {written(after, changed)}".strip(), reading.id)


def with_id(heading: str, entry_id: str | None) -> str:
    """Put an id at the heading's end in place of any that it has, or for None take that off."""
    bare = ids.IN_HEADING.sub("", heading).rstrip()
    return f"{bare} ^{entry_id}".lstrip() if entry_id else bare


def with_words(heading: str, day: datetime.date | None, label: str) -> str:
    """Change the heading's date and label. Its marks and id stay."""
    _, _, fields, entry_id = read(heading)
    if (found := find_date(label[:200])) and found.day:  # The date is part of the label, as in "Visit of 3 March 2026".
        heading = f"{label[: found.start]}{day or ''}{label[found.end :]}".strip()
    else:
        heading = f"{day or ''} {label}".strip() or UNDATED
    return with_id(with_marks(heading, **fields), entry_id)


def written(marks: Marks, names: Collection[str] = FIELDS) -> str:
    """Write out an entry's marks, or only the named ones, with their brackets."""
    if not marks.has_marks:
        return ""
    wordings = {name: wording for name in FIELDS if name in names and (wording := _wording(marks, name))}
    together = ", ".join(wordings.pop(name) for name in KIND_AND_DAYS if name in wordings)
    return " ".join(f"({wording})" for wording in (together, *wordings.values()) if wording)


def shown(marks: Marks, *, besides: Collection[str] = ()) -> list[str]:
    """Word the marks as replies show them: all but the bookkeeping, and without the ids of other entries."""
    if not marks.has_marks:
        return []
    no_ids: dict[str, Any] = dict.fromkeys(NAMING_FIELDS)
    plain = Marks(**(marks.mark_fields() | no_ids))
    wanted = (name for name in FIELDS if name not in _BOOKKEEPING and name not in besides)
    return [wording for name in wanted if (wording := _wording(plain, name))]


def start_of_last_lines(paragraph: str) -> int:
    """Find the marks of a paragraph, which has no heading and so has them on its last lines.

    Returns the position of the line end before them, or the paragraph's length if it has none.
    """
    start = len(paragraph)
    while paragraph[start - 1 : start] in (")", " "):
        line = _LAST_LINE_OF_BRACKETS.search(paragraph, max(0, start - 1000), start)
        if not line or _take(line[0], FIELDS)[0].strip():
            break
        start = line.start()
    return start


@lru_cache(maxsize=4096)
def _read(heading: str) -> Reading:
    if _PLAIN_DATE.fullmatch(heading):  # Nearly every heading is one, and this reads it ten times as fast.
        with suppress(ValueError):
            return Reading(datetime.date.fromisoformat(heading), "", {})
    label, fields = _take(heading, FIELDS)
    label = label.strip()
    found = find_date(label[:200])
    if found and found.day and _DATE_COMPANY.fullmatch(label, 0, found.start):
        rest = label[found.end :]
        label = "" if _DATE_COMPANY.fullmatch(rest) else rest.lstrip(" ,:|*_])–—-")
    if label.lower() == UNDATED:
        label = ""
    return Reading(found.day if found else None, label, fields)


def _take(heading: str, names: Collection[str]) -> tuple[str, dict[str, Any]]:
    """Return the heading without the named marks, and the fields that those set."""
    fields: dict[str, Any] = {}

    def take(brackets: re.Match[str]) -> str:
        parts, others = _BETWEEN_MARKS.split(brackets[2]), []
        for part in map(str.strip, parts):
            mark = _read_mark(part)
            if mark and next(iter(mark)) in names:
                fields.update(mark)
            else:
                others.append(part)
        if len(others) == len(parts):
            return brackets[0]
        return f"{brackets[1]}({', '.join(others)})" if others else ""

    return _BRACKETS.sub(take, heading), fields


def _read_mark(words: str) -> dict[str, Any]:
    """Return the fields that some words in brackets set, which are none if the words are no mark."""
    words = " ".join(words.split())
    naming = _NAMING_AN_ENTRY.fullmatch(words)
    words, link, other = naming.groups() if naming else (words, None, None)
    if words == "conflict" and link in (None, "with"):
        return {"conflict": True, "rival": other}
    if dated := _WITH_A_DATE.fullmatch(words):
        found = find_date(dated[2][:200])
        if dated[2] and not found:
            return {}
        day = found.day if found else None
        if dated[1].lower() == "superseded":
            return {"superseded": True, "superseded_on": day, "successor": other}
        return {"expires": day}
    if link:
        return {"source": other} if (words, link) == ("", "from") else {}
    if words == "digested":
        return {"digested": True}
    words = words.lower().replace("to-do", "todo")  # People type these marks by hand.
    if words in KINDS:
        return {"kind": words}
    keyword, _, value = words.partition(" ")
    if keyword == "on" and (when := schedule.parse_when(value)):
        return {"when": when}
    if keyword == "repeats" and (repeats := schedule.parse_repeats(value)):
        return {"repeats": repeats}
    return {}


def _wording(marks: Marks, name: str) -> str:
    """Return the words of one mark, which are empty if it is not set."""
    match name:
        case "kind" if marks.kind:
            return marks.kind
        case "when" if marks.when:
            return f"on {schedule.format_when(marks.when)}"
        case "repeats" if marks.repeats:
            return f"repeats {schedule.repeats_in_words(marks.repeats)}"
        case "source" if marks.source:
            return f"from ^{marks.source}"
        case "expires" if marks.expires:
            return f"expires {marks.expires}"
        case "superseded" if marks.superseded:
            words = f"superseded {marks.superseded_on}" if marks.superseded_on else "superseded"
            return f"{words} by ^{marks.successor}" if marks.successor else words
        case "conflict" if marks.conflict:
            return f"conflict with ^{marks.rival}" if marks.rival else "conflict"
        case "digested" if marks.digested:
            return "digested"
    return ""
