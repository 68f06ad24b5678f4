"""Cutting phrases out of a text and leaving its dates and its structure whole."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memfabric.markdown import header
from memfabric.markdown.dates import MONTHS, find_dates
from memfabric.markdown.document import Document
from memfabric.markdown.parts import Item
from memfabric.purge.phrase import Phrase, Span

_HEADING_LINE = re.compile(r"\s*[^\r\n]*(?:\r\n?|\n)?")
_IN_HEADING = re.compile(
    r"\A\s*#+ ?|\bundated\b|\((?:superseded|expire[sd]|conflict|continued)[^()]*\)|\^m-\w{10}|\s+\Z", re.I
)
_MARK_LINE = re.compile(r"\((?:(?:superseded|expires) [\d-]+|conflict)\)")
_KEY = re.compile(r"\A\s*(?:pinned\s*:.*|[^:]*:)|\s+\Z")
_MONTH_OF_YEAR = re.compile(rf"\b(?:(?:{'|'.join(MONTHS)})\.?,? \d{{4}}|(?:19|20)\d\d-(?:0[1-9]|1[0-2]))\b", re.I)
_BULLET = re.compile(r"\A\s*(?:\d+[.)]|[-*+] \[.\])")


class Cut(NamedTuple):
    left: str  # Empty if the item goes whole.
    matches: int = 0


@dataclass(frozen=True)
class Cutter:
    phrases: Sequence[Phrase] = ()
    whole: bool = False  # Whether an item that has a match goes whole.

    def spans(self, text: str) -> list[Span]:
        """The matches in order, with those that overlap made one."""
        merged: list[Span] = []
        for start, end in sorted(span for phrase in self.phrases for span in phrase.spans(text)):
            if merged and start < merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def may_reach_into(self, lines: str) -> bool:
        return any(phrase.may_reach_into(lines) for phrase in self.phrases)

    def cut(self, item: Item, spans: Sequence[Span]) -> Cut:
        """`spans` are the matches that reach into the item, counted from its start."""
        spans = _outside_dates(item.text, spans)
        pieces = _outside_structure(item, item.text, spans)
        if item.kind == "field" and item.content.startswith("description:"):
            return self._cut_description(item)
        if not pieces:
            return Cut(item.text)
        if self.whole and item.kind not in ("field", "title"):
            return Cut("", len(spans))
        text = item.text
        while pieces:  # A cut can join two halves into a new match.
            text = _without(text, pieces)
            pieces = _outside_structure(item, text, _outside_dates(text, self.spans(text)))
        return Cut(text if _stands(item, text) else "", len(spans))

    def _cut_description(self, item: Item) -> Cut:
        """Cut in place, what is left of it might no longer be YAML."""
        description = header.read_header(f"---\n{item.text}---\n").description
        left, count = self.cut(Item("text", description), self.spans(description))
        if not count:
            return Cut(item.text)
        line = header.field_line("description", left.strip()) if left else ""
        return Cut(line.replace("\n", Document(item.text).newline), count)


def within(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Of matches in order, those that reach into a stretch of the text, counted from its start."""
    near = spans[max(0, bisect_left(spans, (start,)) - 1) : bisect_left(spans, (end,))]
    return [(max(low, start) - start, min(high, end) - start) for low, high in near if high > start]


def _dates(text: str) -> Iterator[Span]:
    yield from ((date.start, date.end) for date in find_dates(text))
    yield from (found.span() for found in _MONTH_OF_YEAR.finditer(text))


def _outside_dates(text: str, spans: Iterable[Span]) -> list[Span]:
    """Without the matches that are only a piece of a date."""

    def is_in_a_date(start: int, end: int) -> bool:
        near = max(0, start - 30)
        dates = [(near + low, near + high) for low, high in _dates(text[near : end + 30])]
        return any(low <= start and end <= high and end - start < high - low for low, high in dates)

    return [
        (start, end) for start, end in spans if not (re.search(r"\d", text[start:end]) and is_in_a_date(start, end))
    ]


def _structure(item: Item, text: str) -> list[Span]:
    if item.kind == "frame":
        return [(0, len(text))]
    if item.kind in ("field", "text"):
        return [found.span() for found in (_KEY if item.kind == "field" else _MARK_LINE).finditer(text)]
    line = found[0] if (found := _HEADING_LINE.match(text)) else ""
    dates = [] if item.kind == "title" else [(date.start, date.end) for date in find_dates(line)]
    return sorted([*dates, *(found.span() for found in _IN_HEADING.finditer(line))])


def _outside_structure(item: Item, text: str, spans: Sequence[Span]) -> list[Span]:
    """What can be cut of the matches. One that starts or ends in the middle of a date or a key is an accident."""
    pieces = []
    structure = _structure(item, text) if spans else []
    for start, end in spans:
        if any(low < edge < high and text[low:edge].strip() for low, high in structure for edge in (start, end)):
            continue
        for low, high in [*structure, (end, end)]:
            if text[start : min(low, end)].strip():
                pieces.append((start, min(low, end)))
            start = max(start, high)
    return pieces


def _without(text: str, spans: Iterable[Span]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
        if text[start - 1 : start] in ("", "\r", "\n") and text[end - 1] not in "\r\n":
            # A whole line goes with its line end, as a blank line would split a paragraph in two.
            position += 2 if text.startswith("\r\n", end) else text.startswith(("\r", "\n"), end)
    return "".join(kept) + text[position:]


def _stands(item: Item, text: str) -> bool:
    """Whether what is left of an item still says something."""
    if item.kind == "field" and not header.read_header(f"---\n{text}---\n").present:
        return False
    said = _BULLET.sub("", _without(text, _structure(item, text)))
    return item.kind == "title" or any(c.isalnum() or unicodedata.category(c) in ("So", "Sc") for c in said)  # ★, €.
