"""What a purge takes out of one text, whether that is a file of today or a version from history."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memfabric.markdown import ids
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.parts import Item, items, joined, parts, sections
from memfabric.purge.phrase import Phrase, Span, is_description

ANY_ID = re.compile(ids.PATTERN)  # It finds an entry's own id, and those that marks and links name.


class Wording(NamedTuple):
    """One text that an entry has or had. Its marks make no difference."""

    id: str
    date: datetime.date | None
    content: str

    @classmethod
    def of(cls, entry: Entry) -> "Wording":
        return cls(entry.id, entry.date, entry.content)


class Cut(NamedTuple):
    item: Item
    left: str  # Nothing is left of an item that goes whole.


class Part(NamedTuple):
    """A header, a title or an entry, with what is left of each of its items."""

    text: str
    entry: Entry | None
    cuts: list[Cut]

    @property
    def left(self) -> str:
        return joined([cut.item for cut in self.cuts], [cut.left for cut in self.cuts]) if self.altered else self.text

    @property
    def altered(self) -> list[Cut]:
        return [cut for cut in self.cuts if cut.left != cut.item.text]


@dataclass
class Redaction:
    phrase: Phrase | None = None
    whole: bool = False  # With this, an item that has the phrase goes whole.
    ids: set[str] = field(default_factory=set)  # Every wording of these entries goes, except for those in `kept`.
    kept: set[Wording] = field(default_factory=set)  # Entries that stay in the memory have these wordings today.
    # Each is a path, a section of it and a wording that goes from there, even if the same is kept somewhere else.
    chosen: set[tuple[str, str, Wording]] = field(default_factory=set)
    new_ids: dict[str, str] = field(default_factory=dict)  # A random id replaces each one derived from purged text.

    def clean(self, text: str, path: str = "") -> str:
        if self.ids or (self.phrase and self.phrase.spans(text)):
            text = "".join(part.left for section in sections(text) for part in self.parts_of(section, path))
        return ANY_ID.sub(lambda found: self.new_ids.get(found[0], found[0]), text) if self.new_ids else text

    def parts_of(self, section: str, path: str) -> Iterator[Part]:
        """Judge each part of a section. The phrase may run from one part into the next."""
        spans = self.phrase.spans(section) if self.phrase else []
        start = 0
        for text in parts(section):
            entry = entry_of(text)
            if entry and self._takes(path, section, Wording.of(entry)):
                yield Part(text, entry, [Cut(item, "") for item in items(text)])
            else:
                yield Part(text, entry, self._cut_phrase(text, _within(spans, start, start + len(text))))
            start += len(text)

    def _takes(self, path: str, section: str, wording: Wording) -> bool:
        return (path, section, wording) in self.chosen or (wording.id in self.ids and wording not in self.kept)

    def _cut_phrase(self, part: str, spans: list[Span]) -> list[Cut]:
        if not (self.phrase and spans):
            return []
        cuts, start = [], 0
        parent: Item | None = None  # An item that goes whole takes those under it along.
        for item in items(part):
            left = self.phrase.cut_from(item, _within(spans, start, start + len(item.text)))
            can_go_whole = item.kind not in ("field", "title") or is_description(item)
            if parent and item.depth > parent.depth:
                left = ""
            elif self.whole and left != item.text and can_go_whole:
                left, parent = "", item
            else:
                parent = None
            cuts.append(Cut(item, left))
            start += len(item.text)
        return cuts


def entry_of(part: str) -> Entry | None:
    return next(iter(Document(part).entries), None)


def entries_in(section: str) -> tuple[Entry, ...]:
    """Read each entry by itself, so that its id does not depend on what stands beside it."""
    entries = Document(section).entries
    return tuple(filter(None, map(entry_of, parts(section)))) if entries[1:] else entries


def _within(spans: list[Span], start: int, end: int) -> list[Span]:
    """Return the matches that reach into a stretch of the text, counted from its start."""
    return [(max(low, start) - start, min(high, end) - start) for low, high in spans if low < end and high > start]
