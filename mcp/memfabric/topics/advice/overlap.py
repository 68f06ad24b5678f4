"""Pairs of topics that cover the same ground, by their names or by what they say."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from memfabric.errors import Unreadable
from memfabric.markdown import names
from memfabric.search import words
from memfabric.search.results import FileInfo
from memfabric.store.limits import COMFORTABLE_BYTES
from memfabric.topics.advice.closeness import Statement
from memfabric.topics.advice.subjects import Subjects, described_apart
from memfabric.view.view import View

_MOST_READ = 100  # The newest topics, which is where a new overlap can be.
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "career job work employment",
        "hobby hobbies interests leisure pastime",
        "friend friendship",
        "travel trips",
        "car vehicle",
        "movie film",
        "book reading",
        "health medical",
        "finance money",
        "exercise fitness workout",
        "preference favorite favourite",
    )
    for word in group.split()
}
_FILLERS = frozenset({"and", "my", "the", "of", "info", "notes"})


class Overlap(NamedTuple):
    keeper: FileInfo
    other: FileInfo
    why: str
    is_sure: bool = True


def overlapping_files(view: View, newest_first: Sequence[FileInfo]) -> Iterator[Overlap]:
    # Merging into a pinned file would put the other into every listing.
    files = [file for file in newest_first if not file.pinned and file.name != file.path]
    subjects = Subjects(view)
    for each in _named_alike(files):
        if not subjects.of_two_repositories(each.keeper.name, each.other.name):
            yield each
    for found in _strays(files), _saying_the_same(view, files):
        yield from (each for each in found if not subjects.differ(each.keeper.name, each.other.name))


def _named_alike(files: Sequence[FileInfo]) -> Iterator[Overlap]:
    by_meaning: dict[tuple[str, ...], list[FileInfo]] = defaultdict(list)
    for file in files:
        if meaning := _meaning(file.name):
            by_meaning[names.folder_of(file.name), *meaning].append(file)
    for (folder, *meaning), (first, *others) in by_meaning.items():
        # Order mostly matters (`london-paris`), but `career-sarah` is `sarah-career`.
        if len(meaning) == 2 and meaning[1] in _SYNONYMS and meaning[0] not in _SYNONYMS:
            others += by_meaning.get((folder, *reversed(meaning)), ())
        yield from (Overlap(*_larger_first(first, other), "have names that mean the same") for other in others)


def _strays(files: Sequence[FileInfo]) -> Iterator[Overlap]:
    """Several narrower files are a way of sorting, and so is one with a description of its own."""
    by_name = {file.name: file for file in files}
    narrower = defaultdict(list)
    for file in files:
        start, _, last = file.name.rpartition("-")
        if start in by_name and "-" in names.stem(start):
            narrower[by_name[start]].append((file, last))
    for broad, ((stray, last), *siblings) in narrower.items():
        is_small = broad.size + stray.size <= COMFORTABLE_BYTES
        if is_small and not siblings and last.isalpha() and not described_apart(broad.description, stray.description):
            yield Overlap(broad, stray, "are small, and may be on one topic by their names", is_sure=False)


def _saying_the_same(view: View, files: Sequence[FileInfo]) -> Iterator[Overlap]:
    terms = {}
    for info in [file for file in files if file.size <= 2 * COMFORTABLE_BYTES][:_MOST_READ]:
        with suppress(Unreadable):
            if file := view.files.read(info.path):
                said = (Statement(entry.content, entry.date).text for entry in file.document.entries)
                terms[info] = set(words.terms("\n".join(said)))
    for (one, its), (other, theirs) in combinations(terms.items(), 2):
        shared = len(its & theirs)
        alike = shared >= 5 and shared >= 0.75 * min(len(its), len(theirs)) and shared >= 0.3 * len(its | theirs)
        if alike and names.folder_of(one.name) == names.folder_of(other.name) and not _of_a_series(one, other):
            yield Overlap(*_larger_first(one, other), "say much the same", is_sure=False)


def _of_a_series(one: FileInfo, other: FileInfo) -> bool:
    """As `trip-2024` and `trip-2025` are, or the notes of two days."""
    numbers, other_numbers = (re.findall(r"\d+", file.name) for file in (one, other))
    return bool(numbers and other_numbers) and numbers != other_numbers


def _larger_first(one: FileInfo, other: FileInfo) -> tuple[FileInfo, FileInfo]:
    return (one, other) if (one.size, other.name) > (other.size, one.name) else (other, one)


def _meaning(name: str) -> list[str]:
    """A name's words, without plurals and synonyms. A stemmer would take Danielle for Daniel."""
    said = [word for word in names.stem(name).split("-") if word not in _FILLERS]
    meaning = [_SYNONYMS.get(word) or _SYNONYMS.get(word.removesuffix("s")) or word for word in said]
    # Only the last word is a plural: `andreas-career` is not `andrea-career`.
    return [*meaning[:-1], *(word.removesuffix("s") for word in meaning[-1:])]
