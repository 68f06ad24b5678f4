"""Pairs of topics that cover the same ground, by their names or by what they say."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations

from memfabric.errors import Message, Unreadable
from memfabric.markdown.similar_names import different_subjects
from memfabric.operations.view.view import View
from memfabric.results.files import FileInfo
from memfabric.results.limits import COMFORTABLE_BYTES
from memfabric.search import words

_MOST_READ = 100  # The newest topics, which is where a new overlap can be.
_SYNONYMS = (
    "career job work employment",
    "hobby interest leisure pastime",
    "friend friendship",
    "travel trip",
    "car vehicle",
    "movie film",
    "book reading",
    "health medical",
    "finance money",
    "exercise fitness workout",
    "preference favorite favourite",
)
_FILLERS = frozenset({"and", "my", "the", "of", "info", "notes", "other"})

Pair = tuple[FileInfo, FileInfo, str]  # The file to keep, the one to merge into it, and why.


def overlapping_files(view: View, newest_first: Sequence[FileInfo]) -> Iterator[Pair]:
    # Merging into a pinned file would put the other into every listing.
    files = [file for file in newest_first if not file.pinned and file.name != file.path]
    yield from _named_alike(files)
    yield from _saying_the_same(view, files)


def _named_alike(files: Sequence[FileInfo]) -> Iterator[Pair]:
    by_meaning: dict[frozenset[str], list[FileInfo]] = defaultdict(list)
    for file in files:
        by_meaning[frozenset(_meaning(word) for word in file.name.split("-") if word not in _FILLERS)].append(file)
    narrower = defaultdict(list)
    for meaning, (first, *others) in by_meaning.items():
        for other in others if meaning else ():
            yield *_larger_first(first, other), Message("advice.same_names")
        for word in meaning:
            if len(meaning) > 2 and word.isalpha() and meaning - {word} in by_meaning:
                narrower[meaning - {word}].append(first)
    # Several narrower files are a way of sorting. A single small one is a stray.
    for meaning, (stray, *siblings) in narrower.items():
        broad = by_meaning[meaning][0]
        same_subject = broad.name.partition("-")[0] == stray.name.partition("-")[0]
        same_words = set(broad.name.split("-")) < set(stray.name.split("-"))
        if same_subject and same_words and not siblings and broad.size + stray.size <= COMFORTABLE_BYTES:
            yield broad, stray, Message("advice.stray")


def _saying_the_same(view: View, files: Sequence[FileInfo]) -> Iterator[Pair]:
    terms = {}
    for info in [file for file in files if file.size <= 2 * COMFORTABLE_BYTES][:_MOST_READ]:
        with suppress(Unreadable):
            if file := view.files.read(info.path):
                terms[info] = set(words.terms("\n".join(entry.content for entry in file.document.entries)))
    is_subject = cache(view.catalog.is_subject)
    for (one, its), (other, theirs) in combinations(terms.items(), 2):
        shared = len(its & theirs)
        alike = shared >= 5 and shared >= 0.75 * min(len(its), len(theirs)) and shared >= 0.3 * len(its | theirs)
        if alike and not (_of_a_series(one, other) or different_subjects(one.name, other.name, is_subject)):
            yield *_larger_first(one, other), Message("advice.same_text")


def _of_a_series(one: FileInfo, other: FileInfo) -> bool:
    """As `trip-2024` and `trip-2025` are."""
    return re.sub(r"\d+", "0", one.name) == re.sub(r"\d+", "0", other.name)


def _larger_first(one: FileInfo, other: FileInfo) -> tuple[FileInfo, FileInfo]:
    return (one, other) if (one.size, other.name) > (other.size, one.name) else (other, one)


def _meaning(word: str) -> str:
    if word.isdecimal():
        return word
    stem = words.stem(word)
    return _synonyms().get(stem, stem)


@cache
def _synonyms() -> dict[str, str]:
    return {words.stem(word): group.split()[0] for group in _SYNONYMS for word in group.split()}
