"""Text from elsewhere, made into entries that keep every word."""

import re
from collections.abc import Iterator
from datetime import date

from memfabric.markdown import edits, marks
from memfabric.markdown.document import UNDATED, Document, Entry, outline
from memfabric.text import printable_line

LABEL_CHARACTERS = 80

# Entries are known again by their text, so with another size a repeated import would add long turns twice.
_ENTRY_CHARACTERS = 8000
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LONGEST_FENCE = 20


def as_entries(text: str, label: str, day: date | None, expires: date | None = None) -> Iterator[str]:
    """Yield one entry, or several for a long text, each under its own heading."""
    # Brackets in a heading would be read as marks, and a caret as an id.
    label = one_line(re.sub(r"[()\[\]#]|\^(?=m-)", " ", label), LABEL_CHARACTERS)
    for position, piece in enumerate(pieces(text, _ENTRY_CHARACTERS)):
        continued = "(continued)" if position else ""
        heading = " ".join(filter(None, (str(day or ""), label, continued))) or UNDATED
        if expires:
            heading += f" {marks.written(marks.Marks(expires=expires))}"
        yield f"## {heading}\n{edits.as_entry_text(piece)}\n"


def pieces(text: str, size: int) -> Iterator[str]:
    """Cut text at its most natural breaks. A code block that is cut is opened again in the next piece."""
    text = edits.trimmed(_NOT_TEXT.sub("\ufffd", text))
    start, fence = 0, ""
    while start < len(text):
        end = start + size if len(text) - start <= size else _break(text, start + size // 2, start + size)
        piece = edits.trimmed(f"{fence}\n{text[start:end]}")
        start, fence = end, outline(piece).open_fence[:_LONGEST_FENCE]
        if piece:
            yield piece


def fenced(code: str) -> str:
    """Return code as a code block, in which a comment is not taken for a heading."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}\n{edits.trimmed(code)}\n{fence}" if code.strip() else ""


def one_line(text: str, length: int) -> str:
    line = printable_line(text[: 4 * length])
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def _break(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (position := text.rfind(mark, earliest, latest)) >= 0:
            return position + len(mark.rstrip("#"))
    return latest


def excerpt(text: str, limit: int = 80) -> str:
    """Return the start of a text, on one line."""
    line = " ".join(text[: 4 * limit].split())
    if len(line) <= limit and len(text) <= 4 * limit:
        return line
    head = line[:limit]
    return f"{head.rpartition(' ')[0] if ' ' in head[limit // 2 :] else head}…"


def shortened(text: str, limit: int) -> str:
    """Keep a long text's start and its end, which is where a message says what it is about."""
    if len(text) <= limit:
        return text
    start, end = text[: limit * 3 // 4], text[-(limit // 4) :]
    return f"{start} […{len(text) - len(start) - len(end):,} characters…] {end}"


def user_turns(document: Document) -> list[Entry]:
    """Return what the user wrote in a chat, without what they attached."""
    return [entry for entry in document.entries if entry.label in ("User", "User (continued)") and entry.text]


def unread_turns(document: Document) -> list[Entry]:
    """Return the user's turns that no digest has read."""
    return [turn for turn in user_turns(document) if not turn.digested]
