"""The file format: any markdown, read as a header, a title and entries."""

import datetime
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from memfabric.markdown import marks
from memfabric.markdown.dates import find_date
from memfabric.markdown.header import PROPERTY, Header, read_header

UNDATED = marks.UNDATED

_LONGEST_SECTION = 200
_STRUCTURE = re.compile(
    r"^ {0,3}(?:(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})|(?P<hashes>##?)(?=\s|$)|(?P<tight>##)(?=\d{4}-))"
    r"(?P<rest>.*)\n?",
    re.M,
)
_PARAGRAPH = re.compile(r"^[^\S\n]*\S.*\n?(?:[^\S\n]*\S.*\n?)*", re.M)
_RULE = re.compile(r"[-*_ ]{3,}")
_MERGE_MARKERS = re.compile(r"^(?:<{7}|>{7}) \S", re.M)


@dataclass(frozen=True, slots=True)
class Entry:
    """One fact: a `##` section, or a paragraph outside any."""

    text: str
    date: datetime.date | None = None
    label: str = ""  # What the heading says, unless that is only the date and known marks.
    superseded: bool = False
    superseded_on: datetime.date | None = None
    expires: datetime.date | None = None
    start: int = 0  # The entry's place in the file's text, from its heading to its last line's end.
    end: int = 0
    has_heading: bool = True
    section: str = ""  # For an undated note in a file of several `#` headings, the one that it stands under.
    conflict: bool = False  # Two sides of a sync changed it, and nobody has said yet which wording holds.

    @property
    def content(self) -> str:
        """All that the entry says: its label and its text."""
        return f"{self.label}\n{self.text}".strip() if self.label else self.text

    def expired(self, today: datetime.date) -> bool:
        return self.expires is not None and self.expires < today

    def holds(self, today: datetime.date) -> bool:
        return not (self.superseded or self.expired(today))


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


class Outline(NamedTuple):
    headings: list[Heading]
    code: list[tuple[int, int]]
    open_fence: str  # What would close a code block that runs to the end of the text.


class Document:
    """A file's text, parsed as far as it is asked about. Positions count characters of `text`."""

    def __init__(self, text: str) -> None:
        self.text = text
        # The same length, so positions hold.
        self._lines = re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text

    @cached_property
    def header(self) -> Header:
        return read_header(self._lines)

    @cached_property
    def newline(self) -> str:
        first = re.search(r"\r\n?|\n", self.text)
        return first[0] if first else "\n"

    @property
    def body(self) -> str:
        return self._lines[self.header.end :]

    @cached_property
    def outline(self) -> Outline:
        return outline(self.body, offset=self.header.end)

    @property
    def title(self) -> Heading | None:
        """The `#` heading that opens the file."""
        first = next(iter(self.outline.headings), None)
        opens = first and first.level == 1 and not self.text[self.header.end : first.start].strip()
        return first if opens else None

    @cached_property
    def has_sections(self) -> bool:
        """Whether it has a `#` heading other than its title, so that entries take meaning from their place."""
        title = self.title
        return any(heading.level == 1 and heading != title for heading in self.outline.headings)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        headings = self.outline.headings
        ends = [heading.start for heading in headings] + [len(self.text)]
        entries = list(self._paragraphs(self.header.end, ends[0]))
        section = ""
        for heading, end in zip(headings, ends[1:], strict=True):
            if heading.level == 1:
                section = heading.text[:_LONGEST_SECTION] if self.has_sections else ""
                entries += self._paragraphs(heading.end, end, section)
            elif (entry := self._headed(heading, end)).text or entry.label:
                # The tools append under a date or `undated`, whatever `#` heading happens to be the last.
                entries.append(replace(entry, section=section) if section and entry.label and not entry.date else entry)
        return tuple(entries)

    @property
    def first_line(self) -> str:
        """The first line that says something, for a file with no description."""
        current = sorted(self.entries, key=lambda entry: entry.superseded)
        lines = (line.strip() for entry in current for line in (entry.text or entry.label).splitlines())
        telling = (line for line in lines if re.search(r"\w", line) and line[0] not in "#`")
        return next((line for line in telling if not (PROPERTY.match(line) or _MERGE_MARKERS.match(line))), "")

    @property
    def has_merge_markers(self) -> bool:
        """Whether git has left its `<<<<<<<` or `>>>>>>>` lines in it, other than in a code block."""
        if "<<<<<<< " not in self.text and ">>>>>>> " not in self.text:
            return False
        places = (marker.start() for marker in _MERGE_MARKERS.finditer(self._lines))
        return any(not any(start <= place < end for start, end in self.outline.code) for place in places)

    @property
    def unclear_date(self) -> str:
        """The first heading whose date could be day-first or month-first."""
        undated = (entry.label for entry in self.entries if not entry.date)
        return next((label for label in undated if label and find_date(label[:200])), "")

    @property
    def last_told(self) -> Entry | None:
        """The current entry with the latest date. One whose heading says more may be a plan, and is left out."""
        facts = (entry for entry in self.entries if entry.date and not (entry.label or entry.superseded))
        return max(facts, key=lambda entry: entry.date or datetime.date.min, default=None)

    def _headed(self, heading: Heading, end: int) -> Entry:
        text = self._lines[heading.end : end].rstrip()
        last = heading.end + len(text) if text else heading.start
        return _entry(_tidy(text), marks.read(heading.text), heading.start, self._line_end(last))

    def _paragraphs(self, start: int, end: int, section: str = "") -> Iterator[Entry]:
        text = self._lines[start:end]
        if not text.strip():
            return
        # Blank lines inside a code block do not end a paragraph.
        solid, position = [], start
        code = self.outline.code
        for low, high in code[bisect_left(code, (start,)) : bisect_left(code, (end,))]:
            solid += [self._lines[position:low], "x" * (high - low - 1)]
            position = high - 1
        for match in _PARAGRAPH.finditer("".join(solid) + self._lines[position:end]):
            words = _tidy(text[match.start() : match.end()].rstrip())
            if not _RULE.fullmatch(words):
                mark = marks.LAST_LINES.search(words) if words.endswith(")") else None
                facts = marks.read(mark[0] if mark else "")
                words = words[: mark.start()] if mark else words
                span = start + match.start(), start + match.end()
                yield _entry(words, facts, *span, has_heading=False, section=section)

    def _line_end(self, position: int) -> int:
        return self._lines.find("\n", position) + 1 or len(self._lines)


def outline(text: str, *, offset: int = 0) -> Outline:
    """Find the `#` and `##` headings outside code fences, and the fenced blocks."""
    headings, code = [], []
    fence, opened = "", 0
    for line in _STRUCTURE.finditer(text):
        start, end = line.start() + offset, line.end() + offset
        if fence:
            if (line["fence"] or "").startswith(fence) and not line["rest"].strip():
                code.append((opened, end))
                fence = ""
        elif line["fence"]:
            fence, opened = line["fence"], start
        else:
            words = line["rest"].strip().removesuffix(" ##").removesuffix(" #")
            headings.append(Heading(len(line["hashes"] or line["tight"]), words, start, end))
    if fence:
        code.append((opened, len(text) + offset))
    return Outline(headings, code, fence)


def _entry(
    text: str, facts: marks.Facts, start: int, end: int, *, has_heading: bool = True, section: str = ""
) -> Entry:
    date, label, superseded, superseded_on, expires, conflict = facts
    return Entry(text, date, label, superseded, superseded_on, expires, start, end, has_heading, section, conflict)


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").lstrip("\n")
