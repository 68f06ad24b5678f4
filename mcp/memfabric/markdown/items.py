"""The items of an entry that holds several facts: list items, table rows, and a hand-written note's lines."""

import datetime
import re
import textwrap
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

from memfabric.markdown import edits, ids
from memfabric.markdown.document import Document, Entry, outline
from memfabric.markdown.identity import normalize
from memfabric.markdown.shown_ids import without_ids
from memfabric.text import STOPS, WIDE_STOPS

BULLET = re.compile(r"(?P<indent>[ \t>]*)(?:[-*+•–]|\d{1,3}[.)])[ \t]+(?:\[.\] )?")

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?")
_SUBHEADING = re.compile(r"#{3,6}(?= )")
_TABLE_RULE = re.compile(r"\|[-:| ]+\s*")
_BOLD_TITLE = re.compile(r"\*\*\w+(?: \w+)?\*\*")
_KEY = re.compile(r"[\w* ]{1,30}::?\** ")
_SENTENCE_END = tuple(STOPS + WIDE_STOPS)
_SHORTEST_WRAPPED_LINE = 60
_MOST_FOUND = 100
_PLAIN = -1  # The depth of a line of prose: subheadings are above it, and list items, by their indentation, below.


@dataclass
class _Line:
    """A line that starts an item, with those that continue it."""

    start: int
    end: int
    depth: int
    is_label: bool  # It only says what the lines under it are about.
    leads: bool = True  # Deeper lines that follow belong to it.


class Selection(NamedTuple):
    """Some items of an entry, or all of it."""

    entry: Entry  # The items as they would read alone, with their place in the file.
    whole: Entry


def quoted(document: Document, entry: Entry, quote: str) -> list[Selection]:
    """Return the fewest items of an entry that hold a quote, for each place that does. That may be the whole entry."""
    lines = _lines(document, entry)
    words = [normalize(document.text[line.start : line.end]) for line in lines]
    ends = list(accumulate(len(each) + 1 for each in words))
    heading = without_ids(document.text[entry.start : edits.body_of(document, entry)[0]])
    wanted = normalize(quote).removeprefix(normalize(heading))
    if not wanted or len(lines) < 2:
        return [Selection(entry, entry)]
    found = {}
    for match in re.finditer(re.escape(wanted.strip()), " ".join(words)):
        first, last = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1)
        last = max(_last_under(lines, place) for place in range(first, last + 1))
        if all(line.is_label for line in (*lines[:first], *lines[last + 1 :])):
            return [Selection(entry, entry)]
        start, end = lines[first].start, lines[last].end
        labels = "".join(document.text[line.start : line.end] for line in _labels_over(lines, first))
        text = edits.trimmed(labels + textwrap.dedent(edits.plain_newlines(document.text[start:end])))
        found[start] = Selection(replace(entry, text=text, start=start, end=end), entry)
        if len(found) == _MOST_FOUND:
            break
    return list(found.values()) or [Selection(entry, entry)]


def starts(document: Document, entry: Entry) -> list[int]:
    """Return where each item begins that does not belong to the one before it."""
    lines, found, place = _lines(document, entry), [], 0
    while place < len(lines):
        found.append(lines[place].start)
        place = (place if lines[place].is_label else _last_under(lines, place)) + 1
    return found


def supersede(
    document: Document, items: Sequence[Selection], date: datetime.date | None, successor: str | None = None
) -> str:
    """Mark whole entries. An item leaves its entry for one of its own, which follows it and takes the mark."""
    mark: dict[str, Any] = {"superseded": True, "superseded_on": date, "successor": successor}
    replacements = {}
    for whole in {item.whole for item in items}:
        alone = Document(document.text[whole.start : whole.end])
        own = [item.entry for item in items if item.whole == whole]
        entry = replace(whole, start=0, end=len(alone.text))
        if whole in own:
            written = edits.set_marks(alone, [entry], **mark)
        else:
            rest = edits.splice(alone.text, {(item.start - whole.start, item.end - whole.start): "" for item in own})
            rest = edits.set_marks(Document(rest), [replace(entry, end=len(rest))])
            retired = (_on_its_own(alone, entry, text, mark) for text in dict.fromkeys(item.text for item in own))
            written = edits.append(Document(rest), retired)
        replacements[whole.start, whole.end] = edits.in_style_of(document, written)
    return edits.splice(document.text, replacements)


def remove(document: Document, items: Sequence[Selection]) -> str:
    """Take out whole entries, and items from their entries. An entry that loses every item goes too."""
    text = document.text
    for whole in sorted({item.whole for item in items}, key=lambda entry: -entry.start):
        spans = {(item.entry.start, item.entry.end) for item in items if item.whole == whole}
        lines = (line for line in _lines(document, whole) if not line.is_label)
        if all(any(start <= line.start < end for start, end in spans) for line in lines):
            text = edits.remove(Document(text), [whole])
        else:
            text = edits.set_marks(Document(edits.splice(text, dict.fromkeys(spans, ""))), [whole])
    return text


def _on_its_own(document: Document, whole: Entry, text: str, mark: dict[str, Any]) -> str:
    """Write an item as a marked entry under a copy of its entry's heading. It names that entry, if that has an id."""
    copy = Document(edits.set_text(document, whole, text, stamp=False))
    if whole.has_id or (whole.has_heading and whole.date):
        copy = Document(edits.set_ids(copy, {copy.entries[0]: ids.new_id()}))
        mark = mark | {"source": whole.id}
    return edits.set_marks(copy, copy.entries, **mark)


def _lines(document: Document, entry: Entry) -> list[_Line]:
    """Cut an entry into items. What the tools write is one fact, however many lines it takes, unless it is a list."""
    by_hand = bool(entry.label) or not entry.has_heading
    start, end = edits.body_of(document, entry)
    code = iter(outline(document.text[start:end], offset=start).code)
    block = next(code, None)
    lines: list[_Line] = []
    previous, previous_end = "", start
    for found in _LINE.finditer(document.text, start, end):
        while block and block[1] <= found.start():
            block = next(code, None)
        if not (text := found[0].rstrip()):
            continue
        in_code, after_gap = bool(block and block[0] <= found.start()), found.start() > previous_end
        if not lines:
            lines.append(_Line(found.start(), found.end(), _PLAIN if in_code else _depth(text), _is_label(text)))
        elif not in_code and _TABLE_RULE.fullmatch(text):  # The row before it names the columns.
            lines[-1] = _Line(lines[-1].start, found.end(), _PLAIN, is_label=True)
        elif in_code or not _starts_item(lines[-1], previous, text, after_gap=after_gap, by_hand=by_hand):
            lines[-1].end, lines[-1].is_label = found.end(), _is_label(text)
        else:
            if by_hand and lines[-1].depth == _PLAIN and not lines[-1].is_label:
                lines[-1].leads = not (after_gap or previous.endswith(_SENTENCE_END))
            lines.append(_Line(found.start(), found.end(), _depth(text), _is_label(text)))
        previous, previous_end = text, found.end()
    return lines


def _depth(line: str) -> int:
    if bullet := BULLET.match(line):
        return len(bullet["indent"].expandtabs(4))
    if subheading := _SUBHEADING.match(line):
        return _PLAIN - 7 + len(subheading[0])  # Even `######` is above prose.
    return 0 if line.startswith("|") else _PLAIN


def _is_label(line: str) -> bool:
    return bool(_SUBHEADING.match(line) or _BOLD_TITLE.fullmatch(line)) or line.rstrip("*_").endswith(":")


def _starts_item(last: _Line, previous: str, line: str, *, after_gap: bool, by_hand: bool) -> bool:
    """Tell whether a line says something new, rather than going on where the last was wrapped."""
    if _depth(line) != _PLAIN:
        return True
    if line[0].isspace():
        return False
    if last.depth < _PLAIN or (last.depth > _PLAIN and after_gap):  # Under a subheading, or after a list.
        return True
    if not by_hand or previous.endswith((",", ":")):
        return False
    ended = previous.endswith(_SENTENCE_END) or len(previous) < _SHORTEST_WRAPPED_LINE
    return after_gap or bool(_KEY.match(line)) or (ended and not line[0].islower())


def _last_under(lines: Sequence[_Line], place: int) -> int:
    """Return the position of the last line that belongs to the one at `place`."""
    last = place
    while lines[place].leads and last + 1 < len(lines) and lines[last + 1].depth > lines[place].depth:
        last += 1
    return last


def _labels_over(lines: Sequence[_Line], place: int) -> list[_Line]:
    """Return the labels that the line at `place` stands under, the outermost first."""
    labels, depth = [], lines[place].depth
    for line in reversed(lines[:place]):
        if line.depth < depth:
            depth = line.depth
            if line.is_label:
                labels.append(line)
    return labels[::-1]
