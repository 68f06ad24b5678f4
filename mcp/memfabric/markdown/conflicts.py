"""Conflicts as they stand in a file: finding them, and settling one.

The two wordings of an entry name each other in their headings (see `marks`). Other lines carry a mark at their end,
with a number that is the same for one conflict and a letter for each wording:

    # Budget for 2026 (conflict 1a)
    # Household budget (conflict 1b)
    - lantern, with spare batteries (conflict 2)

A mark without a letter is on a line that one side changed and the other removed. A header cannot hold a field twice, so
the second wording of a field is a comment under the first.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from memfabric.markdown import edits, header
from memfabric.markdown.document import Document, Entry

Span = tuple[int, int]

# It goes before a block id, which must stay the last thing on its line.
_MARK = re.compile(r" \(conflict (?P<number>\d{1,6})(?P<letter>[ab]?)\)(?=(?: \^[\w-]+)?[ \t]*(?:[\r\n]|\Z))")
_LINE_END = re.compile(r"(?: \^[\w-]+)?[ \t]*\Z")
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?")


@dataclass(frozen=True)
class Wording:
    """One side of a conflict: a whole entry, or some lines."""

    text: str
    entry: Entry | None = None
    lines: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Pair:
    """An open conflict. It has one wording if the other side removed the text, or if the other is not in this file."""

    key: str  # It is an entry's id, or the number in the lines' marks.
    kind: Literal["entry", "line", "field"]
    wordings: tuple[Wording, ...]


def marked(line: str, label: str) -> str:
    return _LINE_END.sub(rf" (conflict {label})\g<0>", unmarked(line), count=1)


def unmarked(text: str) -> str:
    return _MARK.sub("", text) if "(conflict " in text else text


def is_marked(text: str) -> bool:
    return "(conflict " in text and bool(_MARK.search(text))


def last_number(text: str) -> int:
    return max((int(mark["number"]) for mark in _MARK.finditer(text)), default=0)


def has_any(document: Document) -> bool:
    return "conflict" in document.text and (is_marked(document.text) or any(each.conflict for each in document.entries))


def find(document: Document) -> list[Pair]:
    return [*_line_pairs(document), *_entry_pairs(document)] if has_any(document) else []


def _entry_pairs(document: Document) -> Iterator[Pair]:
    for entry in (each for each in document.entries if each.conflict):
        rival = document.by_id.get(entry.rival or "")
        if not (rival and rival.rival == entry.id):
            yield Pair(entry.id, "entry", (Wording(entry.content, entry),))
        elif entry.start < rival.start:
            yield Pair(entry.id, "entry", (Wording(entry.content, entry), Wording(rival.content, rival)))


def _line_pairs(document: Document) -> Iterator[Pair]:
    text = document.text
    lines = [(mark, line) for line in _LINE.finditer(text) if (mark := _MARK.search(line[0]))]
    seen: Counter[str] = Counter()
    for number, same in groupby(lines, key=lambda each: each[0]["number"]):
        by_letter = groupby(same, key=lambda each: each[0]["letter"])
        spans = [tuple(line.span() for _, line in its_lines) for _, its_lines in by_letter]
        seen[number] += 1
        key = number if seen[number] == 1 else f"{number}.{seen[number]}"  # Someone may have copied a mark.
        wordings = [Wording(unmarked("".join(text[a:b] for a, b in each)).rstrip(), lines=each) for each in spans]
        if spans[0][0][0] < document.header.end and wordings[0].text.startswith("# "):
            yield Pair(key, "field", _field_wordings(document, wordings[0]))
        else:
            yield Pair(key, "line", tuple(wordings))


def _field_wordings(document: Document, comment: Wording) -> tuple[Wording, ...]:
    second = Wording(re.sub(r"^# ", "", edits.plain_newlines(comment.text), flags=re.M), lines=comment.lines)
    first = header.fields(document.text).get(second.text.partition(":")[0].rstrip())
    return (Wording(first.rstrip()), second) if first else (second,)


def settle(document: Document, pair: Pair, keep: int | None) -> str:
    """Keep one wording, by its index, and remove the other. With None, remove all."""
    kept = pair.wordings[keep] if keep is not None else None
    others = [each for each in pair.wordings if each is not kept]
    if pair.kind == "entry":
        staying = [kept.entry] if kept and kept.entry else []
        return _with_entries_settled(document, staying, [each.entry for each in others if each.entry])
    if pair.kind == "field":
        text = edits.splice(document.text, dict.fromkeys(pair.wordings[-1].lines, ""))
        if kept is not pair.wordings[-1]:
            return text
        return header.set_field(text, kept.text.partition(":")[0].rstrip(), f"{kept.text}\n", document.newline)
    going = [span for each in others for span in each.lines]
    # A blank of the mark's length takes its place first, so that the positions of the other lines hold.
    blanks = {span: _MARK.sub(_blank, document.text[slice(*span)]) for span in (kept.lines if kept else ())}
    return without_lines(Document(edits.splice(document.text, blanks)), going).replace("\0", "")


def _blank(mark: re.Match[str]) -> str:
    return "\0" * len(mark[0])


def _with_entries_settled(document: Document, staying: Sequence[Entry], going: Sequence[Entry]) -> str:
    positions = [document.entries.index(entry) for entry in going]
    confirmed = document.with_text(edits.set_marks(document, staying, stamp=False, conflict=False, rival=None))
    return edits.remove(confirmed, [confirmed.entries[position] for position in positions])


def confirm(document: Document, start: int, end: int) -> str:
    """Take the mark off the wordings in a span. Any other wording keeps its mark, until it is removed or confirmed."""

    def touches(wording: Wording) -> bool:
        spans = [(wording.entry.start, wording.entry.end)] if wording.entry else wording.lines
        return any(low < end and start < high for low, high in spans)

    touched = (replace(pair, wordings=tuple(filter(touches, pair.wordings))) for pair in find(document))
    return _without_marks(document, [pair for pair in touched if pair.kind != "field"])


def settle_edited(before: Document, text: str) -> str:
    """Take the marks off each conflict that an edit has settled, by changing, retiring or removing a wording."""
    if not has_any(before):
        return text
    after = before.with_text(text)
    lines = plain_lines(text)

    def is_unchanged(wording: Wording) -> bool:
        if wording.entry:
            return _is_unchanged(wording.entry, after.by_id.get(wording.entry.id))
        return plain_lines(wording.text) <= lines

    untouched = (pair for pair in find(before) if all(map(is_unchanged, pair.wordings)))
    still_open = {wording.text for pair in untouched for wording in pair.wordings}
    settled = [pair for pair in find(after) if any(wording.text not in still_open for wording in pair.wordings)]
    return _without_marks(after, settled)


def settle_halved(before: Document, after: Document) -> str:
    """Take the mark off the lines of each conflict whose other wording was deleted, as an editor leaves it on."""
    whole = {pair.key for pair in find(before) if pair.kind == "line" and len(pair.wordings) == 2}
    old_lines = set(before.text.splitlines())

    def stands_alone(wording: Wording) -> bool:
        """A new line beside it is the other wording, which was changed and not deleted."""
        above, below = after.text[: wording.lines[0][0]], after.text[wording.lines[-1][1] :]
        return old_lines.issuperset(filter(None, [*above.splitlines()[-1:], *below.splitlines()[:1]]))

    halved = (pair for pair in find(after) if pair.key in whole and len(pair.wordings) == 1)
    return _without_marks(after, [pair for pair in halved if stands_alone(pair.wordings[0])])


def _is_unchanged(was: Entry, now: Entry | None) -> bool:
    return bool(now and (now.content, now.superseded) == (was.content, was.superseded))


def plain_lines(text: str) -> set[str]:
    """Return a text's lines as they were before a merge marked them, or made a comment of a field."""
    return {line.strip().removeprefix("# ") for line in unmarked(text).splitlines()}


def _without_marks(document: Document, pairs: Sequence[Pair]) -> str:
    lines = {}
    for pair in pairs:
        for start, end in (span for wording in pair.wordings for span in wording.lines):
            line = unmarked(document.text[start:end])
            has_lost_its_words = not line.strip("-*+ \t\r\n")
            lines[start, end] = "" if pair.kind == "field" or has_lost_its_words else line
    positions = [document.entries.index(each.entry) for pair in pairs for each in pair.wordings if each.entry]
    document = document.with_text(edits.splice(document.text, lines))
    entries = [document.entries[position] for position in positions]
    return edits.set_marks(document, entries, stamp=False, conflict=False, rival=None)


def closed_rivals(versions: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Find the entries in conflict that edits changed, retired or removed, and return their ids by their rivals' ids.

    `versions` has each file's text before and after.
    """
    marked = [each for old, _ in versions if "(conflict with" in old for each in Document(old).entries if each.rival]
    after = {each.id: each for _, new in versions for each in Document(new).entries} if marked else {}
    return {each.rival: each.id for each in marked if each.rival and not _is_unchanged(each, after.get(each.id))}


def without_lines(document: Document, spans: Iterable[Span]) -> str:
    """Take out whole lines, with the blank lines left over, and the date of an entry that they leave empty."""
    text, going = document.text, set(spans)
    starts = {start for start, _ in going}
    for entry in document.entries:
        body = [line.span() for line in _LINE.finditer(text, *edits.body_of(document, entry)) if line[0].strip()]
        if body and not entry.label and all(start in starts for start, _ in body):
            going = {span for span in going if not entry.start <= span[0] < entry.end} | {(entry.start, entry.end)}
    for start, end in sorted(going, reverse=True):
        before, after = text[:start], text[end:]
        gap = re.search(r"(?:\A|\r\n?|\n)((?:[ \t]*(?:\r\n?|\n))*)\Z", before[-200:])
        if gap and (gap[1] or not before):
            if not after.strip():
                before = before.removesuffix(gap[1])
            else:
                after = re.sub(r"\A(?:[ \t]*(?:\r\n?|\n))+", "", after)
        text = before + after
    return text
