"""What a purge takes out of one text, whether that is a file of today or a version from history."""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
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


class Part(NamedTuple):
    """A header, a title or an entry: what is left of it, and of each item that is cut."""

    entry: Entry | None
    left: str
    cuts: list[tuple[Item, str]]


@dataclass(frozen=True)
class Redaction:
    phrase: Phrase | None = None
    whole: bool = False  # With this, an item that has the phrase goes whole.
    ids: frozenset[str] = frozenset()  # Every wording of these entries goes, except for those in `kept`.
    kept: frozenset[Wording] = frozenset()  # The memory still has these wordings after the purge.
    wordings: frozenset[Wording] = frozenset()  # These go too, though the other wordings of their entries stay.
    new_ids: Mapping[str, str] = field(default_factory=dict)  # A random id replaces each one derived from cut text.

    @cached_property
    def gone_ids(self) -> frozenset[str]:
        return self.ids - {wording.id for wording in self.kept}

    @cached_property
    def _has_handles(self) -> bool:
        return any(map(ids.is_derived, self.ids))

    def depends_on_gone(self, entry: Entry) -> bool:
        """Tell whether an entry was made from one that is gone, or is its other wording in a conflict."""
        is_rival = entry.rival in self.gone_ids and ids.is_derived(entry.id) and not self.phrase
        return is_rival or entry.source in self.gone_ids

    def clean(self, text: str) -> str:
        if self._concerns(text):
            text = "".join(part.left for section in sections(text) for part in self.parts_of(section))
        return ANY_ID.sub(lambda found: self.new_ids.get(found[0], found[0]), text) if self.new_ids else text

    def parts_of(self, section: str) -> list[Part]:
        """Judge each part of a section. The phrase may run from one part into the next."""
        if not self._concerns(section):
            return [Part(None, section, [])]
        spans = self.phrase.spans(section) if self.phrase else []
        judged, start = [], 0
        for text in parts(section):
            entry = entry_of(text)
            is_taken = entry and self._takes(entry)
            found = items(text) if is_taken or spans else []
            lefts = [""] * len(found) if is_taken else list(self._cut_phrase(found, spans, start))
            cuts = [(item, left) for item, left in zip(found, lefts, strict=True) if left != item.text]
            judged.append(Part(entry, joined(found, lefts) if cuts else text, cuts))
            start += len(text)
        return judged

    def _concerns(self, text: str) -> bool:
        """Tell, without parsing a text, whether it may lose anything. A handle is written nowhere."""
        has_phrase = self.phrase and self.phrase.spans(text)
        return bool(self._has_handles or self.wordings or has_phrase or self.ids.intersection(ANY_ID.findall(text)))

    def _takes(self, entry: Entry) -> bool:
        wording = Wording.of(entry)
        is_meant = entry.id in self.ids or wording in self.wordings or self.depends_on_gone(entry)
        return is_meant and wording not in self.kept

    def _cut_phrase(self, found: list[Item], spans: list[Span], start: int) -> Iterator[str]:
        """Yield what is left of each item. One that goes whole takes those under it along."""
        parent: Item | None = None
        for item in found:
            end = start + len(item.text)
            reaching = [(low, high) for low, high in spans if low < end and high > start]
            own = [(max(low, start) - start, min(high, end) - start) for low, high in reaching]
            left = self.phrase.cut_from(item, own) if self.phrase else item.text
            can_go_whole = item.kind not in ("field", "title") or is_description(item)
            if parent and item.depth > parent.depth:
                left = ""
            elif self.whole and left != item.text and can_go_whole:
                left, parent = "", item
            else:
                parent = None
            yield left
            start = end


class Erasure(NamedTuple):
    """What a purge is about to erase, for the features that keep text of their own."""

    paths: set[str]  # The text or the past of these files is cut.
    deleted: set[str]  # These files are erased whole, so their names go too, also earlier ones.
    clean: Callable[[str], str]  # It takes the purged phrase and entries out of any text.
    phrase: bool = False  # A purged phrase may also stand in a name, or in another file's text.
    by_id: frozenset[str] = frozenset()  # These of the paths lose only whole entries with random ids.
    followed: bool = False  # A followed purge was made on another machine.


def entry_of(part: str) -> Entry | None:
    return next(iter(Document(part).entries), None)


def entries_in(text: str) -> list[Entry]:
    """Read each entry by itself, so that its id does not depend on what stands beside it."""
    return list(filter(None, map(entry_of, parts(text))))
