"""A text cut into pieces that join up to it again: sections, their parts, and the items of a part.

A *section* runs from one `#` or `##` heading to the next. A *part* is the header, an entry or a `#` heading. An *item*
is the least that says one thing: a whole entry as the tools write it, and otherwise a header's field, a heading, or an
item as `items.py` finds them.

Each piece starts with the blank lines before it, so that an append adds parts and alters none.
"""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from memfabric.markdown import identity
from memfabric.markdown.document import UNDATED, Document, outline
from memfabric.markdown.items import BULLET, starts

_FIELD = re.compile(r"^(?!- )\S|(?<=---\n)|(?<=---\r\n)", re.M)
_BULLET_LINE = re.compile(f"^{BULLET.pattern}", re.M)
_NOT_IN_A_LIST = re.compile(rf"^(?!{BULLET.pattern})\S", re.M)
_LINE_END = re.compile(r"[ \t]*(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class Item:
    kind: Literal["frame", "field", "title", "heading", "entry", "text"]  # The frame is a header's dashes.
    text: str
    content: str = ""  # What it says, without its date and marks.
    date: datetime.date | None = None
    depth: int = 0  # The deeper items that follow it stand under it.

    @property
    def body(self) -> str:
        """Return what it says without an entry's label, which a move may add."""
        return self.text.strip().partition("\n")[2] if self.kind == "entry" else self.content

    @cached_property
    def key(self) -> tuple[datetime.date | None, str]:
        """Return a key that is the same for two copies, whatever has been marked on them."""
        return self.date, identity.normalize(self.content)


def sections(text: str) -> list[str]:
    return _split(text, (heading.start for heading in Document(text).outline.headings))


def parts(text: str) -> list[str]:
    document = Document(text)
    places = [each.start for each in document.outline.headings] + [each.start for each in document.entries]
    return _split(text, [document.header.end, *places])


def items(part: str) -> list[Item]:
    document = Document(part)
    if document.header.present:
        opening, *fields, closing = _split(part, (each.start() for each in _FIELD.finditer(part, part.find("---") + 1)))
        return [Item("frame", opening), *(Item("field", each, each.strip()) for each in fields), Item("frame", closing)]
    heading, entry = next(iter(document.outline.headings), None), next(iter(document.entries), None)
    if not entry or (heading and heading.level == 1):
        return [Item("title", part, heading.text) if heading else Item("text", part, part.strip())]
    body = heading.end if heading else 0
    if heading and (entry.date or not entry.label) and _NOT_IN_A_LIST.search(part, body):
        return [Item("entry", part, entry.content, entry.date)]
    pieces = _split(part, [body, *starts(document, entry)])
    found = [Item("heading", pieces.pop(0), entry.label, entry.date, depth=-1)] if heading else []
    for piece in pieces:
        code = outline(piece).code
        bullets = [each for each in _BULLET_LINE.finditer(piece) if not any(a < each.start() < b for a, b in code)]
        for place, text in enumerate(_split(piece, (each.start() for each in bullets))):
            line = text.removeprefix(_gap(text)).expandtabs(4)
            depth = 1 + len(line) - len(line.lstrip()) if place else 0
            found.append(Item("text", text, text.strip(), entry.date, depth))
    return found


def only_in(text: str, other: str, *, marks: bool = False) -> list[Item]:
    """Return the items of a text that another lacks, or with `marks` does not have character for character."""
    ours, theirs = parts(text), parts(other)
    shared = set(ours) & set(theirs)

    def key(item: Item) -> object:
        return tuple(item.text.strip().splitlines()) if marks else item.key

    known = {key(item) for part in theirs if part not in shared for item in items(part)}
    mine = (item for part in ours if part not in shared for item in items(part))
    return [item for item in mine if item.content and key(item) not in known]


def joined(found: Sequence[Item], texts: Sequence[str]) -> str:
    """Return a part with new texts for its items. A bare date stays only if there is text under it."""
    first, rest = found[0], "".join(texts[1:])
    if first.kind == "frame":
        return texts[0] + rest if any(texts[1:-1]) or not found[2:] else ""
    if first.kind == "heading" and rest and not texts[0]:
        return re.sub(r"##[^\r\n]*", f"## {first.date or UNDATED}", first.text, count=1) + rest
    if first.kind == "heading" and found[1:] and not rest and not first.content:
        return ""
    if first.kind == "text" and rest and not texts[0]:  # The gap before the first item keeps the part apart.
        return _gap(first.text) + rest.removeprefix(_gap(rest))
    return texts[0] + rest


def _gap(text: str) -> str:
    """Return the blank lines that a text starts with."""
    return text[: text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1]


def _split(text: str, places: Iterable[int]) -> list[str]:
    """Cut before each of these places, or before the blank lines that lead up to it."""
    cuts = {0, len(text)}
    for start in places:
        while start and text[start - 1].isspace():
            start -= 1
        line_end = _LINE_END.match(text, start)
        if start and line_end:
            cuts.add(line_end.end())
    return [text[start:end] for start, end in pairwise(sorted(cuts))]
