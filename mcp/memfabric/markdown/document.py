"""The file format: any markdown, read as a header, a title and entries."""

import datetime
import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memfabric.markdown import ids, marks
from memfabric.markdown.dates import find_date
from memfabric.markdown.header import PROPERTY, Header, read_header

UNDATED = marks.UNDATED

_LONGEST_SECTION = 200
_WORTH_KEEPING = range(20_000, 2_000_000)  # The lengths of the texts whose parse is kept for the next append.
_STRUCTURE = re.compile(
    r"^ {0,3}(?:(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})|(?P<hashes>##?)(?=\s|$)|(?P<tight>##)(?=\d{4}-))"
    r"(?P<rest>.*)\n?",
    re.M,
)
_PARAGRAPH = re.compile(r"^[^\S\n]*\S.*\n?(?:[^\S\n]*\S.*\n?)*", re.M)
_RULE = re.compile(r"[-*_ ]{3,}")
_MERGE_MARKERS = re.compile(r"^(?:<{7}|>{7}) \S", re.M)


@dataclass(frozen=True, slots=True)
class Entry(marks.Marks):
    """One fact: a `##` section, or a paragraph outside any. It has the fields of `Marks` too."""

    text: str
    date: datetime.date | None = None
    label: str = ""  # What the heading says, unless that is only the date, known marks and the id.
    start: int = 0  # The entry's place in the file's text, from its heading to its last line's end.
    end: int = 0
    has_heading: bool = True
    section: str = ""  # For an undated note in a file of several `#` headings, the one that it stands under.
    id: str = ""  # The id in its heading, or else its handle. No two entries of one file have the same.
    has_id: bool = False  # The id is written in its heading.

    @property
    def content(self) -> str:
        """Return all that the entry says, which is its label and its text."""
        return _content(self.label, self.text)

    @property
    def is_plain(self) -> bool:
        """Tell whether the entry is as the tools write them, under a heading with no words of its own."""
        return self.has_heading and not self.label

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


class _Block(NamedTuple):
    """An entry before it has been given its id."""

    text: str
    heading: marks.Reading
    start: int
    end: int
    has_heading: bool
    section: str


class _Parsed(NamedTuple):
    """A long text that was parsed lately, and what of that still holds once more is appended to it."""

    text: str
    copied: frozenset[str]
    body_start: int
    settled: int  # Where its last heading starts. An append can change nothing before that.
    outline: Outline  # This and the entries go up to that place.
    entries: tuple[Entry, ...]


# One `remember` meets the same file several times, and a long one takes far longer to parse than to write.
_lately_parsed: deque[_Parsed] = deque(maxlen=4)


class Document:
    """A file's text, parsed as far as it is asked about. Positions count characters of `text`.

    `copied` are ids that another file is known to hold. An entry here that has one is a copy, and goes by its handle.
    """

    def __init__(self, text: str, *, copied: Collection[str] = ()) -> None:
        self.text = text
        self.copied = frozenset(copied)
        # This has the same length as the text, so positions hold in both.
        self._lines = re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text

    def with_text(self, text: str) -> "Document":
        """Return the same file after an edit."""
        return Document(text, copied=self.copied)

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
        if not (start := self._parsed_start):
            return outline(self.body, offset=self.header.end)
        rest = outline(self._lines[start.settled :], offset=start.settled)
        return Outline(start.outline.headings + rest.headings, start.outline.code + rest.code, rest.open_fence)

    @property
    def title(self) -> Heading | None:
        """Return the `#` heading that opens the file."""
        first = next(iter(self.outline.headings), None)
        opens = first and first.level == 1 and not self.text[self.header.end : first.start].strip()
        return first if opens else None

    @cached_property
    def has_sections(self) -> bool:
        """Tell whether the file has a `#` heading besides its title, so that entries take meaning from their place."""
        title = self.title
        return any(heading.level == 1 and heading != title for heading in self.outline.headings)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        entries = self._entries_by_appending() or tuple(_identified(list(self._blocks()), self.copied))
        if len(self.text) in _WORTH_KEEPING and self.text.endswith("\n") and not self.has_sections:
            self._keep(entries)
        return entries

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.entries}

    @property
    def first_line(self) -> str:
        """Return the first line that says something, for a file with no description.

        The line is shown without its entry's marks, so it comes from no entry that is superseded or will expire.
        """
        current = (entry for entry in self.entries if not (entry.superseded or entry.expires))
        lines = (line.strip() for entry in current for line in (entry.text or entry.label).splitlines())
        telling = (line for line in lines if re.search(r"\w", line) and line[0] not in "#`")
        return next((line for line in telling if not (PROPERTY.match(line) or _MERGE_MARKERS.match(line))), "")

    @property
    def has_merge_markers(self) -> bool:
        """Tell whether git has left its `<<<<<<<` or `>>>>>>>` lines in the file, other than in a code block."""
        if "<<<<<<< " not in self.text and ">>>>>>> " not in self.text:
            return False
        places = (marker.start() for marker in _MERGE_MARKERS.finditer(self._lines))
        return any(not any(start <= place < end for start, end in self.outline.code) for place in places)

    @property
    def unclear_date(self) -> str:
        """Return the first heading whose date could be day-first or month-first."""
        undated = (entry.label for entry in self.entries if not entry.date)
        return next((label for label in undated if label and find_date(label[:200])), "")

    @property
    def last_told(self) -> Entry | None:
        """Return the current entry with the latest date. One with a label may be a plan, and is left out."""
        facts = (entry for entry in self.entries if entry.date and not (entry.label or entry.superseded))
        return max(facts, key=lambda entry: entry.date or datetime.date.min, default=None)

    @cached_property
    def _parsed_start(self) -> _Parsed | None:
        """Find the kept parse of a text that this one starts with."""
        for parsed in tuple(_lately_parsed) if len(self.text) in _WORTH_KEEPING else ():
            if self.text.startswith(parsed.text) and (parsed.copied, parsed.body_start) == (
                self.copied,
                self.header.end,
            ):
                return parsed
        return None

    def _entries_by_appending(self) -> tuple[Entry, ...] | None:
        """Parse only the end of the text, if its start has been parsed and what follows leaves that as it was."""
        if not (start := self._parsed_start) or self.has_sections:
            return None
        blocks, taken = list(self._blocks(len(start.outline.headings))), {entry.id for entry in start.entries}
        if any(block.heading.id in taken for block in blocks):  # An earlier entry may have to give up its handle.
            return None
        return (*start.entries, *_identified(blocks, self.copied | taken))

    def _keep(self, entries: tuple[Entry, ...]) -> None:
        headings, code, _ = self.outline
        if len(headings) > 1 and not (self._parsed_start and self._parsed_start.text == self.text):
            settled = headings[-1].start
            before = Outline(headings[:-1], code[: bisect_left(code, (settled,))], "")
            count = bisect_left(entries, settled, key=lambda entry: entry.start)
            _lately_parsed.appendleft(
                _Parsed(self.text, self.copied, self.header.end, settled, before, entries[:count])
            )

    def _blocks(self, first_heading: int = 0) -> Iterator[_Block]:
        headings = self.outline.headings[first_heading:]
        ends = [heading.start for heading in headings] + [len(self.text)]
        if not first_heading:
            yield from self._paragraphs(self.header.end, ends[0])
        section = ""
        for heading, end in zip(headings, ends[1:], strict=True):
            if heading.level == 1:
                section = heading.text[:_LONGEST_SECTION] if self.has_sections else ""
                yield from self._paragraphs(heading.end, end, section)
                continue
            reading, text = marks.read(heading.text), self._lines[heading.end : end].rstrip()
            if text or reading.label:
                last = heading.end + len(text) if text else heading.start
                # The tools append under a date or `undated`, whatever `#` heading happens to be the last.
                its_section = section if reading.label and not reading.date else ""
                yield _Block(_tidy(text), reading, heading.start, self._line_end(last), True, its_section)

    def _paragraphs(self, start: int, end: int, section: str = "") -> Iterator[_Block]:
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
                split = marks.start_of_last_lines(words)
                span = start + match.start(), start + match.end()
                yield _Block(words[:split], marks.read(words[split:]), *span, False, section)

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


def _identified(blocks: list[_Block], held_elsewhere: frozenset[str]) -> Iterator[Entry]:
    """Give each entry its id. The first to have a written id keeps it, and the others get handles that are free."""
    written = {block.heading.id for block in blocks}
    taken = set(held_elsewhere)
    repeats: Counter[tuple[datetime.date | None, str]] = Counter()
    for text, (day, label, fields, entry_id), start, end, has_heading, section in blocks:
        has_id = entry_id is not None and entry_id not in taken
        while not entry_id or entry_id in taken or (entry_id in written and not has_id):
            said = day, _content(label, text)
            entry_id = ids.handle(*said, repeats[said])
            repeats[said] += 1
        taken.add(entry_id)
        yield Entry(text, day, label, start, end, has_heading, section, entry_id, has_id, **fields)


def _content(label: str, text: str) -> str:
    return f"{label}\n{text}".strip() if label else text


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").lstrip("\n")
