"""Edits to a file's text. Each changes what it is asked to and keeps every other character."""

import datetime
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any

from memfabric.markdown import header, ids, marks
from memfabric.markdown.document import UNDATED, Document, Entry, outline

_HEADING_LINE = re.compile(r" {0,3}##[ \t]*(?P<words>[^\r\n]*)")
_LINE_END = re.compile(r"\r\n?|\n")
_REST_OF_LINE = re.compile(rf"[ \t]*(?:{_LINE_END.pattern})")
_BULLET = re.compile(r"(?P<indent>[ \t]*)(?:[-*+]|\d{1,3}[.)])[ \t]+(?:\[.\] )?")
_UP_TO_NEXT_WORDS = re.compile(r"(?P<spaces>[ \t]*)(?:\s*[\r\n]|\Z)(?P<indent>[ \t]*)")
_MOST_PLACES = 100


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def trimmed(text: str) -> str:
    """Remove the blank lines around a text. The first line's indentation is part of the text."""
    return re.sub(r"\A\s*\n", "", plain_newlines(text)).rstrip()


def in_style_of(document: Document, text: str) -> str:
    """Give a text the document's kind of line end."""
    return plain_newlines(text).replace("\n", document.newline)


def as_entry_text(content: str) -> str:
    """Make `content` safe inside one entry: its headings are demoted, and an open fence is closed."""
    content = trimmed(content)
    found = outline(content)
    demoted = splice(content, {(heading.start, heading.end): f"### {heading.text}\n" for heading in found.headings})
    return f"{demoted}\n{found.open_fence}".rstrip()


def new_entry(text: str, date: datetime.date | None, *, entry_id: str | None = None, **fields: Any) -> str:
    """Write an entry with these fields of `Marks`. It gets a random id unless one is given."""
    heading = marks.with_marks(str(date or UNDATED), **fields)
    return f"## {marks.with_id(heading, entry_id or ids.new_id())}\n{text}\n"


def portable(document: Document, entry: Entry) -> str:
    """Return an entry word for word, with a heading so that it stays one entry, of its section, wherever it is put."""
    if not entry.has_heading:
        heading = f"{entry.section or UNDATED} {_last_lines(document, entry)[1]}".rstrip()
        return closed(f"## {heading}\n{entry.text}")
    start, end = _heading_span(document, entry)
    heading = _stamped(document.text[start:end], entry)
    opening = f"## {entry.section}: " if entry.section else document.text[entry.start : start]
    return closed(opening + heading + document.text[end : entry.end])


def closed(text: str) -> str:
    """End a text with a newline, outside any code fence."""
    text = plain_newlines(text).strip("\n")
    return f"{text}\n{outline(text).open_fence}".rstrip("\n") + "\n"


def append(document: Document, blocks: Iterable[str]) -> str:
    """Add blocks of text at the end, each after a blank line."""
    end = plain_newlines(document.text[-4:])
    gap = "\n" if end and not end.endswith("\n") else ""
    if fence := document.outline.open_fence:
        gap += f"{fence}\n\n"
    elif end and not end.endswith("\n\n"):
        gap += "\n"
    return document.text + in_style_of(document, gap + "\n".join(blocks))


def remove(document: Document, entries: Iterable[Entry]) -> str:
    """Take out entries, each with the blank lines before it."""
    text = document.text
    for entry in sorted(set(entries), key=lambda entry: -entry.start):
        kept = len(text[: entry.start].rstrip())
        line_end = _REST_OF_LINE.match(text, kept)
        stays_apart = not text[entry.end : entry.end + 1].strip()
        start = line_end.end() if line_end and kept and stays_apart else entry.start
        text = text[:start] + text[entry.end :]
    return text


def set_marks(document: Document, entries: Iterable[Entry], *, stamp: bool = True, **changes: Any) -> str:
    """Set fields of `Marks` on entries. None or False takes a mark off.

    A dated entry's handle is written as its id, unless `stamp` is false. With no changes, only that is done.
    """
    return set_each(document, dict.fromkeys(entries, changes), stamp=stamp)


def set_each(document: Document, changes: Mapping[Entry, Mapping[str, Any]], *, stamp: bool = True) -> str:
    """Do as `set_marks` does, with different changes for each entry."""
    replacements = {}
    for entry, fields in changes.items():
        if entry.has_heading:
            start, end = _heading_span(document, entry)
            heading = marks.with_marks(document.text[start:end], **fields)
            replacements[start, end] = _stamped(heading, entry) if stamp else heading
        elif fields:  # A heading here would swallow the paragraphs that follow.
            start, written = _last_lines(document, entry)
            line = marks.with_marks(written, **fields)
            replacements[start, _text_end(document, entry)] = document.newline + line if line else ""
    return splice(document.text, replacements)


def set_ids(document: Document, new_ids: Mapping[Entry, str | None]) -> str:
    """Write these ids into the entries' headings, or for None take the written one off. A paragraph can have none."""
    replacements = {}
    for entry, new_id in new_ids.items():
        if entry.has_heading:
            start, end = _heading_span(document, entry)
            replacements[start, end] = marks.with_id(document.text[start:end], new_id)
    return splice(document.text, replacements)


def splice(text: str, replacements: Mapping[tuple[int, int], str]) -> str:
    """Replace spans of a text. Where they overlap, all of each goes."""
    parts, position = [], 0
    for (start, end), new in sorted(replacements.items()):
        parts += [text[position:start], new]
        position = max(position, end)
    return "".join(parts) + text[position:]


def set_heading(document: Document, entry: Entry, date: datetime.date | None, label: str) -> str:
    """Change an entry's date and label. A paragraph gets a heading, so it moves to the end of the file."""
    if not entry.has_heading:
        moved = Document(portable(document, entry))
        return append(Document(remove(document, [entry])), [set_heading(moved, moved.entries[0], date, label)])
    start, end = _heading_span(document, entry)
    heading = marks.with_words(_stamped(document.text[start:end], entry), date, label)
    return f"{document.text[: entry.start]}## {heading}{document.text[end:]}"


def set_text(document: Document, entry: Entry, text: str, *, stamp: bool = True) -> str:
    """Give an entry new text under the heading or the marks that it has. A dated entry keeps its handle as its id."""
    lines = f"{as_entry_text(text)}\n"
    if not entry.has_heading:
        if written := _last_lines(document, entry)[1]:
            lines += f"{written}\n"
        return splice(document.text, {(entry.start, entry.end): in_style_of(document, lines)})
    replacements = {(_heading_end(document.text, entry), entry.end): in_style_of(document, f"\n{lines}")}
    if stamp:
        start, end = _heading_span(document, entry)
        replacements[start, end] = _stamped(document.text[start:end], entry)
    return splice(document.text, replacements)


def body_of(document: Document, entry: Entry) -> tuple[int, int]:
    """Return the span of an entry's own lines, without its heading or its marks."""
    if entry.has_heading:
        return _heading_end(document.text, entry), entry.end
    # The last line has its line end like any other, or cutting it would leave a blank line that parts the marks.
    start, written = _last_lines(document, entry)
    line_end = _LINE_END.match(document.text, start)
    return entry.start, line_end.end() if written and line_end else entry.end


def set_header(document: Document, *, description: str | None = None, pinned: bool | None = None) -> str:
    text = document.text
    for key, value in ("description", description), ("pinned", pinned):
        if value is not None and value != getattr(document.header, key):
            text = header.set_field(text, key, header.field_line(key, value), document.newline)
    return text


def with_header_of(document: Document, text: str) -> str:
    """Return a file's new text with its old header, unless the text has one of its own."""
    if document.header.present and not Document(text).header.present:
        return document.text[: document.header.end].rstrip("\r\n") + document.newline + text
    return text


def find_exactly(text: str, quote: str) -> list[tuple[int, int]]:
    """Find the first places where a quote occurs, overlaps included, whatever the line ends and Unicode form."""
    lines, wanted = plain_newlines(text), plain_newlines(quote)
    spans: list[tuple[int, int]] = []
    for spelling in {wanted, *(unicodedata.normalize(form, wanted) for form in ("NFC", "NFD"))}:
        start = lines.find(spelling)
        while start >= 0 and len(spans) < _MOST_PLACES:
            spans.append((start, start + len(spelling)))
            start = lines.find(spelling, start + 1)
    # Where in `lines` a line end stands for two characters of `text`.
    doubled = [found.start() - count for count, found in enumerate(re.finditer("\r\n", text))]
    return sorted((start + bisect_left(doubled, start), end + bisect_left(doubled, end)) for start, end in spans)


def cut(document: Document, start: int, end: int) -> str:
    """Take out a span, and the heading of an entry that it leaves empty."""
    text = document.text
    for entry in document.entries:
        body = _heading_end(text, entry) if entry.has_heading else entry.start
        inside = entry.start <= start and not text[entry.end : end].strip()
        if inside and start < entry.end and not entry.label:
            left = text[min(body, start) : start] + text[end : entry.end]
            if not any(c.isalnum() or unicodedata.category(c) in ("So", "Sc") for c in left):  # ★ and € tell too.
                return remove(document, [entry])
    start, end = _with_emptied_bullet(text, start, end)
    starts_line = text[start - 1 : start] in ("", "\r", "\n")
    if starts_line and (own_id := ids.IN_HEADING.match(text, end)):  # A quote of a heading ends before its id.
        end = own_id.end()
    if starts_line and text[end - 1] not in "\r\n" and (line_end := _LINE_END.match(text, end)):
        end = line_end.end()  # A whole line goes with its line end, as a blank line would split a paragraph in two.
    return text[:start] + text[end:]


def _with_emptied_bullet(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span that is all of a list item's words to its line, unless other lines stand under that item."""
    line_start = max(text.rfind("\n", 0, start), text.rfind("\r", 0, start)) + 1
    bullet, rest = _BULLET.fullmatch(text, line_start, start), _UP_TO_NEXT_WORDS.match(text, end)
    if bullet and rest and text[end - 1] not in "\r\n" and len(rest["indent"]) <= len(bullet["indent"]):
        return line_start, rest.end("spaces")
    return start, end


def _text_end(document: Document, entry: Entry) -> int:
    return entry.start + len(document.text[entry.start : entry.end].rstrip())


def _last_lines(document: Document, entry: Entry) -> tuple[int, str]:
    """Return where a paragraph's marks start, with the line end before them, and the marks as one line."""
    paragraph = document.text[entry.start : _text_end(document, entry)]
    start = marks.start_of_last_lines(paragraph)
    return entry.start + start, " ".join(paragraph[start:].split())


def _stamped(heading: str, entry: Entry) -> str:
    """Write a dated entry's handle as its id. Other hand-written text gets none, and a copy loses the one it shows."""
    if entry.has_id:
        return heading
    return marks.with_id(heading, entry.id if entry.date else None)


def _heading_span(document: Document, entry: Entry) -> tuple[int, int]:
    """Return the span of a heading's words, without the hashes before or after them."""
    line = _HEADING_LINE.match(document.text, entry.start)
    assert line
    words = line["words"].rstrip().removesuffix(" ##").removesuffix(" #").rstrip()
    return line.start("words"), line.start("words") + len(words)


def _heading_end(text: str, entry: Entry) -> int:
    return entry.start + len(re.split(r"[\r\n]", text[entry.start : entry.end], maxsplit=1)[0].rstrip())
