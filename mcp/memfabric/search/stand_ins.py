"""What a file says outside its entries, in the shape of entries, so that a search finds that too."""

import re

from memfabric.markdown.document import Document, Entry
from memfabric.markdown.header import fields

HEADER, TITLE = "header", "title"  # These are their labels. A description has none.

_COUNT_FOR_EVERY_ENTRY = ("title", "description", "aliases", "tags")


def stand_ins(name: str, document: Document, *, whole_header: bool = False) -> list[Entry]:
    """Return a file's description, header or title as entries with no place in its text. So no file has nothing."""
    header, found = document.header, []
    if header.description and not document.entries:
        found.append(Entry(header.description, has_heading=False))
    known = ("pinned",) if whole_header or not (found or document.entries) else ("pinned", *_COUNT_FOR_EVERY_ENTRY)
    if lines := _other_fields(document, known):
        found.append(Entry(lines.rstrip(), label=HEADER, has_heading=False))
    if not (found or document.entries):
        headings = "; ".join(heading.text for heading in document.outline.headings)
        found.append(Entry(headings or name.rpartition("/")[2], label=TITLE, has_heading=False))
    return found


def _other_fields(document: Document, known: tuple[str, ...]) -> str:
    starts = ("---", *(f"{key}:" for key in known))
    header = re.sub(r"\r\n?", "\n", document.text[: document.header.end])
    if all(line.startswith(starts) for line in header.splitlines()):
        return ""  # This holds for most headers, and saves parsing them again.
    return "".join(text for key, text in fields(header).items() if key not in known)
