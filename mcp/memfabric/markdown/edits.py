"""Edits to a file's text. Each changes what it is asked to and keeps every other character."""

import datetime
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable

from memfabric.markdown import header, marks
from memfabric.markdown.document import UNDATED, Document, Entry, outline


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def trimmed(text: str) -> str:
    """Without blank lines around it. The first line's indentation is part of the text."""
    return re.sub(r"\A\s*\n", "", plain_newlines(text)).rstrip()


def in_style_of(document: Document, text: str) -> str:
    """`text` with the document's kind of line end."""
    return plain_newlines(text).replace("\n", document.newline)


def as_entry_text(content: str) -> str:
    """Make `content` safe inside one entry: its headings are demoted, and an open fence is closed."""
    content = trimmed(content)
    found = outline(content)
    parts, position = [], 0
    for heading in found.headings:
        parts += [content[position : heading.start], f"### {heading.text}\n"]
        position = heading.end
    return f"{''.join(parts)}{content[position:]}\n{found.open_fence}".rstrip()


def new_entry(
    text: str, date: datetime.date | None, expires: datetime.date | None = None, *, superseded: bool = False
) -> str:
    heading = marks.with_mark(marks.with_mark(str(date or UNDATED), "expires", expires), "superseded", superseded)
    return f"## {heading}\n{text}\n"


def portable(document: Document, entry: Entry) -> str:
    """An entry word for word, with a heading so that it stays one entry, of its section, wherever it is put."""
    if entry.has_heading:
        block = document.text[entry.start : entry.end]
        return closed(f"## {entry.section}: {block.lstrip()[2:].lstrip()}" if entry.section else block)
    return closed(f"## {entry.section or UNDATED} {_last_lines(document, entry)[1]}".rstrip() + f"\n{entry.text}")


def closed(text: str) -> str:
    """`text` ending in a newline, outside any code fence."""
    text = plain_newlines(text).strip("\n")
    return f"{text}\n{outline(text).open_fence}".rstrip("\n") + "\n"


def append(document: Document, blocks: Iterable[str]) -> str:
    """Add blocks of text at the end, each after a blank line."""
    end = plain_newlines(document.text[-4:]).removeprefix(header.BOM)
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
        line_end = re.compile(r"[ \t]*(?:\r\n?|\n)").match(text, kept)
        stays_apart = not text[entry.end : entry.end + 1].strip()
        start = line_end.end() if line_end and kept and stays_apart else entry.start
        text = text[:start] + text[entry.end :]
    return text


def supersede(document: Document, entries: Iterable[Entry], date: datetime.date) -> str:
    return set_mark(document, entries, "superseded", date)


def mark_conflict(document: Document, entries: Iterable[Entry]) -> str:
    return set_mark(document, entries, "conflict", True)


def settle(document: Document, entries: Iterable[Entry]) -> str:
    return set_mark(document, entries, "conflict", False)


def settle_edited(before: Document, text: str) -> str:
    """`text`, without the conflict mark on the entries that it has changed, or on their rivals."""
    if "conflict" not in before.text:
        return text
    after = Document(text)
    marked = [entry for entry in after.entries if entry.conflict]
    kept = {_written(after, entry) for entry in marked}
    still_open = {
        _written(before, entry)
        for entry in before.entries
        if entry.conflict and _written(before, rival(before, entry) or entry) in kept
    }
    return settle(after, [entry for entry in marked if _written(after, entry) not in still_open])


def rival(document: Document, entry: Entry) -> Entry | None:
    """The other wording of an entry in conflict. It stands beside it, as may those of other conflicts."""

    def likest(own: Entry) -> Entry | None:
        place = bisect_left(document.entries, own.start, key=lambda each: each.start)
        beside = document.entries[max(place - 1, 0) : place + 2]
        marked = [each for each in beside if each != own and each.conflict and each.date == own.date]
        return max(marked, key=lambda each: len({*each.content.split()} & {*own.content.split()}), default=None)

    other = likest(entry) if entry.conflict else None
    return other if other and likest(other) == entry else None


def set_mark(document: Document, entries: Iterable[Entry], kind: marks.Kind, value: datetime.date | bool | None) -> str:
    """Give entries a mark, with a date or for True without. False or None takes it off."""
    text = document.text
    for entry in sorted(set(entries), key=lambda entry: -entry.start):
        if entry.has_heading:
            start, end = entry.start, _heading_end(text, entry)
            marked = marks.with_mark(text[start:end], kind, value)
        else:  # A heading here would swallow the paragraphs that follow.
            (start, written), end = _last_lines(document, entry), _text_end(document, entry)
            line = marks.with_mark(written, kind, value).strip()
            marked = line and document.newline + line
        text = text[:start] + marked + text[end:]
    return text


def set_expiry(document: Document, entry: Entry, expires: datetime.date | None) -> str:
    return set_mark(document, [entry], "expires", expires)


def set_date(document: Document, entry: Entry, date: datetime.date | None) -> str:
    """A paragraph needs a heading for it, and so moves to the end, where that swallows nothing."""
    if not entry.has_heading:
        moved = Document(portable(document, entry))
        return append(Document(remove(document, [entry])), [set_date(moved, moved.entries[0], date)])
    end = _heading_end(document.text, entry)
    heading = marks.with_date(document.text[entry.start : end].lstrip(" #"), date)
    return f"{document.text[: entry.start]}## {heading}{document.text[end:]}"


def set_text(document: Document, entry: Entry, text: str) -> str:
    """Give an entry new text under the heading or the marks that it has."""
    start, lines = entry.start, f"{as_entry_text(text)}\n"
    if entry.has_heading:
        start, lines = _heading_end(document.text, entry), f"\n{lines}"
    elif written := _last_lines(document, entry)[1]:
        lines += f"{written}\n"
    return document.text[:start] + in_style_of(document, lines) + document.text[entry.end :]


def body_of(document: Document, entry: Entry) -> tuple[int, int]:
    """The span of an entry's own lines, without its heading or its marks."""
    if entry.has_heading:
        return _heading_end(document.text, entry), entry.end
    start, written = _last_lines(document, entry)
    return entry.start, start if written else entry.end


def set_header(document: Document, *, description: str | None = None, pinned: bool | None = None) -> str:
    text = document.text
    for key, value in ("description", description), ("pinned", pinned):
        if value is not None and value != getattr(document.header, key):
            text = header.set_field(text, key, header.field_line(key, value), document.newline)
    return text


def rewrite(document: Document, content: str, *, keep_header: bool) -> str:
    """All new text, with the file's byte order mark and line ends. The header stays if none is given."""
    content = in_style_of(document, content.removeprefix(header.BOM))
    if keep_header and document.header.present and not Document(content).header.present:
        return document.text[: document.header.end].rstrip("\r\n") + document.newline + content
    return header.BOM + content if document.text.startswith(header.BOM) else content


def find_exactly(text: str, quote: str) -> list[tuple[int, int]]:
    """Where `quote` occurs, overlaps included, whatever the line ends and Unicode form. Stops at 100."""
    lines, wanted = plain_newlines(text), plain_newlines(quote)
    spans: list[tuple[int, int]] = []
    for spelling in {wanted, *(unicodedata.normalize(form, wanted) for form in ("NFC", "NFD"))}:
        start = lines.find(spelling)
        while start >= 0 and len(spans) < 100:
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
    if text[start - 1 : start] in ("", "\r", "\n") and text[end - 1] not in "\r\n":
        # A whole line goes with its line end, as a blank line would split a paragraph in two.
        end += len(text[end : end + 2]) - len(text[end : end + 2].removeprefix("\r").removeprefix("\n"))
    return text[:start] + text[end:]


def _written(document: Document, entry: Entry) -> str:
    return plain_newlines(document.text[entry.start : entry.end]).rstrip()


def _text_end(document: Document, entry: Entry) -> int:
    return entry.start + len(document.text[entry.start : entry.end].rstrip())


def _last_lines(document: Document, entry: Entry) -> tuple[int, str]:
    """Where a paragraph's marks start, with the line end before them, and the marks as one line."""
    end = _text_end(document, entry)
    found = marks.LAST_LINES.search(document.text, entry.start, end)
    return (found.start(), " ".join(found[0].split())) if found else (end, "")


def _heading_end(text: str, entry: Entry) -> int:
    return entry.start + len(re.split(r"[\r\n]", text[entry.start : entry.end], maxsplit=1)[0].rstrip())
