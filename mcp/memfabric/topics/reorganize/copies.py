"""Merging a sync tool's conflict copy three ways. No such tool records the base, so history is searched for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from memfabric.markdown import edits, identity, names
from memfabric.markdown.document import Document
from memfabric.markdown.merge import merge
from memfabric.store.changes import OUTSIDE, Edit
from memfabric.view.view import View

_MOST_VERSIONS = 500
_MOST_CHARACTERS = 20_000_000  # Of all those versions together.
_MOST_PAIRS = 2500
_REWORDED = 0.8

_Key = tuple[date | None, str, str]


class Original(NamedTuple):
    path: str  # Where it was when the copy was made.
    heir: str | None  # Where its text is now. None if it was deleted.


def original_of(view: View, copy_path: str) -> Original | None:
    """None for a file that is no conflict copy, or that is all there is of its original."""
    if not (name := names.original_of_sync_copy(copy_path)):
        return None
    if path := view.files.find(view.spaces.shown(name)):
        return Original(path, path)
    for path in view.history.paths_named(view.spaces.shown(name)):
        last = view.history.lineage(path, lambda lineage: next(lineage, (0, None))[0])
        later = view.history.later_paths(path, last - 1)
        if last and copy_path not in later:  # A sync may have moved the file aside, and not yet fetched the other.
            return Original(path, later[-1] if later and view.files.exists(later[-1]) else None)
    return None


class _Version:
    def __init__(self, text: str, *, outside: bool = False) -> None:
        self.document = Document(text)
        self.outside = outside  # An editor or a sync wrote it.

    @cached_property
    def lines(self) -> Counter[str]:
        return _lines(self.document.text)

    @cached_property
    def statements(self) -> Counter[str]:
        """Without headings and header fields, which two sides often write alike without having seen each other's."""
        return Counter({line: count for line, count in _lines(self.document.body).items() if line[0] != "#"})

    def ancestor_in(self, versions: Sequence["_Version"]) -> int:
        """The oldest of the versions that explain most of this text with the fewest removals."""

        def likelihood(position: int) -> tuple[int, int, int]:
            other = versions[position]
            kept, removed = self.statements.keys() & other.statements.keys(), other.statements - self.statements
            return len(kept), -removed.total(), -((self.lines - other.lines) + (other.lines - self.lines)).total()

        return max(range(len(versions)), key=likelihood)


def merged_with_copy(view: View, original_path: str, current: str, copy: str) -> str:
    """The `current` text of the original, with what the copy has changed since the two parted."""
    versions, ours, theirs = _versions(view, original_path), Document(current), _Version(copy)
    ancestor = theirs.ancestor_in(versions)
    was_ours = theirs.lines == versions[ancestor].lines
    fork = min([ancestor, *_overwritten_from(versions, after=ancestor, surely=was_ours)])
    base = versions[fork].document.text
    if fork == 1 and versions[fork].outside:
        # They may have parted before history began, so what the copy lacks may never have been in it.
        copy = merge("", base, copy).text
    merged = Document(merge(base, current, copy, mark=True).text)

    doubtful = _rewordings(ours, theirs.document, among=merged)
    if fork < ancestor and not was_ours:  # Either a sync overwrote these, or the owner took them out.
        doubtful |= _only_in(versions[ancestor].document, ours)
    return edits.mark_conflict(merged, [entry for entry in merged.entries if identity.key(entry) in doubtful])


def _versions(view: View, path: str) -> list[_Version]:
    """The empty text, then the file's latest versions, the oldest first."""
    changes = view.history.changes(paths=[path], limit=_MOST_VERSIONS)
    our_own = {change.number for change in changes if change.client != OUTSIDE}

    def latest(lineage: Iterator[tuple[int, Edit]]) -> list[_Version]:
        found, room, first = [], _MOST_CHARACTERS, None
        for number, edit in islice(lineage, _MOST_VERSIONS):
            found.append(_Version(edit.after or "", outside=number not in our_own))
            first = edit.before
            if (room := room - len(edit.after or "")) < 0:
                break
        return [*found, _Version(first or "", outside=True)]

    versions = view.history.lineage(path, latest)[::-1]
    if (file := view.files.read(path)) and file.text != versions[-1].document.text:
        versions.append(_Version(file.text, outside=True))
    return [_Version(""), *(version for version in versions if version.document.text)]


def _overwritten_from(versions: Sequence[_Version], *, after: int, surely: bool) -> Iterator[int]:
    """A sync may put ours in the copy, and the other machine's text in the file. This finds what that grew from."""
    position = next((n for n in range(after + 1, len(versions)) if versions[n].outside), None)
    if position is not None:
        new, old = versions[position], versions[position - 1]
        start = new.ancestor_in(versions[:position])
        is_correction = not surely and _rewordings(old.document, new.document)
        if new.lines != versions[start].lines and not is_correction:
            yield start


def _rewordings(one: Document, other: Document, among: Document | None = None) -> set[_Key]:
    """Entries of one date, one from each text, that differ so little that either may be a correction."""
    left = set(map(identity.key, among.entries)) if among else None
    own, others = (
        [key for key in _only_in(*pair) if left is None or key in left] for pair in ((one, other), (other, one))
    )
    pairs = islice(((a, b) for a, b in product(own, others) if a[:2] == b[:2]), _MOST_PAIRS)
    return {
        key for a, b in pairs if SequenceMatcher(None, a[2][:500], b[2][:500]).ratio() >= _REWORDED for key in (a, b)
    }


def _only_in(one: Document, other: Document) -> set[_Key]:
    return set(map(identity.key, one.entries)) - set(map(identity.key, other.entries))


def _lines(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.splitlines() if re.search(r"\w", line))
