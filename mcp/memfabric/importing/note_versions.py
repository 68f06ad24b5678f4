"""A note beside a file of the memory: whether it is the same note at another time, and what it has that is new."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import product
from typing import NamedTuple

from memfabric.markdown import edits, header, links, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import normalize
from memfabric.markdown.links import as_wikilinks

_ONLY_TAGS = re.compile(r"(?:#[\w/-]++[\s,]*+)+")


class _Shape(NamedTuple):
    """An entry with its links set apart, since each import may write them differently."""

    words: str
    targets: list[str]
    day: date | None


class SourceNote:
    def __init__(self, text: str, written: str) -> None:
        """`text` is the note with its links rewritten, and `written` as its author has it."""
        self.document = Document(text)
        self._written = written

    def similarity(self, version: Document) -> float:
        """The share of entries in common, or 0 for an unrelated note. Those of one template have some in common."""
        if version.text == self.document.text:
            return 1
        titles = [_words(each.title.text) for each in (self.document, version) if each.title]
        if len(titles) == 2 and titles[0] not in _headings(version) and titles[1] not in _headings(self.document):
            return 0
        own, its = _telling(self.document), _telling(version)
        common = len(self._found_in(version, own))
        share = (common + 1) / (max(len(own), len(its)) + 1)
        if 2 * common > len(its) or 2 * common > max(len(own), 2):
            return share
        starts = _words(self.document.text), _words(edits.set_header(self.document, pinned=False))
        return share if common == len(own) and _words(version.text).startswith(starts) else 0

    def not_in(self, versions: Iterable[Document], entries: Sequence[Entry]) -> list[Entry]:
        """Those of the note's `entries` that no version of a file has."""
        found = {entry for version in versions for entry in self._found_in(version, entries)}
        return [entry for entry in entries if entry not in found]

    def fields_not_in(self, versions: Sequence[Document]) -> dict[str, str]:
        had = {_words(lines) for version in versions for lines in header.fields(version.text).values()}
        fields = header.fields(self.document.text)
        return {key: lines for key, lines in fields.items() if key != "pinned" and _words(lines) not in had}

    def headings_not_in(self, versions: Sequence[Document]) -> list[str]:
        """Its `#` headings that are not even the start of an entry's heading."""
        had = {heading for version in versions for heading in _headings(version)}
        own = (heading.text for heading in self.document.outline.headings if heading.level == 1)
        return [
            text
            for text in own
            if (words := _words(text)) not in had and not any(each.startswith(f"{words}:") for each in had)
        ]

    def _found_in(self, version: Document, entries: Sequence[Entry]) -> set[Entry]:
        """Each entry of `version` accounts for one of `entries`, and the closest pairs are made first."""
        if version.text == self.document.text:
            return set(entries)
        spare = set(version.entries)
        by_words: dict[str, list[tuple[Entry, _Shape]]] = defaultdict(list)
        for other in version.entries:
            for shape in _shapes(version, other):
                by_words[shape.words].append((other, shape))
        todo = {entry: _shapes(self.document, entry) for entry in entries}
        for form, exactly in product((-1, 0), (True, False)):
            for entry, shapes in list(todo.items()):
                alike = by_words[shapes[form].words]
                for position, (other, shape) in enumerate(alike):
                    if other in spare and self._fits(shapes[form], shape, exactly):
                        spare.remove(other)
                        del todo[entry], alike[position]
                        break
        return set(entries) - todo.keys()

    def _fits(self, own: _Shape, other: _Shape, exactly: bool) -> bool:
        if exactly:
            return own == other
        same_day = own.day == other.day or not (own.day and other.day)
        return same_day and all(map(self._may_have_been, own.targets, other.targets))

    def _may_have_been(self, target: str, earlier: str) -> bool:
        """An earlier import may have left a link as written, or put a folder before its name or a number after."""
        forms = {f"-{earlier}", "-" + re.sub(r"-\d{1,3}$", "", earlier)}
        return any(form.replace("/", "-").endswith(f"-{each}") for form in forms for each in self._spellings[target])

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        spellings: dict[str, set[str]] = defaultdict(set)
        for target, written in zip(_targets(self.document.text), _targets(self._written), strict=False):
            stem = re.sub(r"\.[A-Za-z]+$", "", file := posixpath.basename(written))
            spellings[names.fold(target)] |= {names.kebab(each) for each in (target, file, stem)}
        return spellings


def _shapes(document: Document, entry: Entry) -> list[_Shape]:
    """The entry alone, and then as it is with the `#` heading that it stands under."""
    forms = [entry, *(Document(edits.portable(document, entry)).entries[:1] if entry.section else ())]
    return [_Shape(_words(each.content), list(map(names.fold, _targets(each.content))), each.date) for each in forms]


def _words(text: str) -> str:
    document = Document(as_wikilinks(text, str))
    return normalize(links.rewrite(document, lambda link: link.pointing_to("") if link.kind == "wiki" else None))


def _targets(text: str) -> list[str]:
    return [link.file for link in links.find(Document(as_wikilinks(text, str))) if link.kind == "wiki"]


def _headings(document: Document) -> set[str]:
    return {_words(heading.text) for heading in document.outline.headings}


def _telling(document: Document) -> list[Entry]:
    return [entry for entry in document.entries if not _ONLY_TAGS.fullmatch(entry.content)]
