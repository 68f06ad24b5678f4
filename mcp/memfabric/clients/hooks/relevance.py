"""Choosing the entries that a hook gives unasked, among those that it may give.

A wrong entry costs tokens and attention on every prompt, and a missed one is still a search away. So when in doubt,
none is chosen.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from memfabric.search import words
from memfabric.search.excerpts import around_match
from memfabric.search.results import Hit
from memfabric.text import STOPS, WIDE_STOPS

Find = Callable[[str], list[Hit]]  # It returns the entries that match a query and may be given, best first.

_CANDIDATES = 60
_MOST_CHARACTERS = 4000
_MOST_WORDS = 60
_ENTRY_CHARACTERS = 600
_RARE = 4  # A word that more entries than this hold points to none of them.
_NEAR_THE_BEST = 0.6

_SENTENCE_END = rf"(?<=[{STOPS}])\s+|(?<=[{WIDE_STOPS}\n])"
_IDENTIFIER = r"\b(?:[A-Za-z]\w*(?:_\w+|\.[a-z]{2,4}\b)|[A-Z]?[a-z]+[A-Z][a-z]\w*|[A-Z]{2,}-\d+)"
_NAME = r"(?<=[a-z,] )[A-Z]\w+"


class Match(NamedTuple):
    hit: Hit
    text: str  # The entry, or the part of a long one that matches.


def matching_prompt(find: Find, prompt: str, project: str) -> list[Match]:
    """Return the entries that share an identifier with the prompt, or distinctive words with one of its sentences."""
    prompt = prompt[:_MOST_CHARACTERS]
    common = words.vocabulary("filler_words.txt") | words.vocabulary("coding_words.txt") | {*words.terms(project)}
    keywords = [word for word in dict.fromkeys(words.split(prompt)) if _is_distinctive(word, common)][:_MOST_WORDS]
    if not keywords:
        return []
    wanted = set(map(words.stem, keywords))
    sentences = [_Sentence.of(text, wanted) for text in re.split(_SENTENCE_END, prompt)]
    identifiers = set(re.findall(_IDENTIFIER, prompt))
    hits = find(" ".join(keywords))[:_CANDIDATES]
    held = [set(words.terms(f"{hit.name} {hit.entry.content[:_MOST_CHARACTERS]}")) for hit in hits]
    holders = {term: sum(term in terms for terms in held) for term in wanted}
    rare = {term for term, count in holders.items() if count <= _RARE}
    matching = [
        hit
        for hit, terms in zip(hits, held, strict=True)
        if any(identifier in hit.entry.content for identifier in identifiers)
        or any(sentence.matches(terms, rare) for sentence in sentences)
    ]
    worth = {term: 1 / count for term, count in holders.items() if count}
    return [
        Match(hit, around_match(hit.entry.content, worth, _ENTRY_CHARACTERS))
        for hit in matching
        if hit.score >= _NEAR_THE_BEST * matching[0].score
    ]


def mentioning_file(find: Find, path: str) -> list[Match]:
    """`cart.py` mentions `src/cart.py`, but `old/cart.py` and `minicart.py` do not."""
    name = path[-_MOST_CHARACTERS:].rpartition("/")[2]
    if not words.split(name):
        return []
    mention = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", re.A)
    worth = dict.fromkeys(words.terms(name), 1.0)
    matches = []
    for hit in find(name):
        text = hit.entry.content
        if any(_could_be(path, text[max(0, at.start() - 300) : at.start()]) for at in mention.finditer(text)):
            matches.append(Match(hit, around_match(text, worth, _ENTRY_CHARACTERS)))
    return matches


class _Sentence(NamedTuple):
    keywords: set[str]  # The stems of its distinctive words.
    names: set[str]  # The keywords that have a capital. A rare one counts twice.

    @classmethod
    def of(cls, text: str, wanted: set[str]) -> "_Sentence":
        names = words.terms(" ".join(re.findall(_NAME, text)))
        return cls(wanted.intersection(words.terms(text)), wanted.intersection(names))

    def matches(self, terms: set[str], rare: set[str]) -> bool:
        shared = self.keywords & terms
        if len(self.keywords) == 1:
            return bool(shared & rare)
        return len(shared) + len(shared & self.names & rare) >= max(2, min(len(self.keywords) / 3, 4))


def _is_distinctive(word: str, common: frozenset[str]) -> bool:
    is_short = word.isascii() and (len(word) < 2 or (word.isdigit() and len(word) < 3))
    return not (is_short or words.is_stop_word(word) or words.stem(word) in common)


def _could_be(path: str, before: str) -> bool:
    """Tell whether the folders written just before a file's name are those of `path`, as far as both go."""
    written = re.split(r"""[\s`'"(),:;<>*“”‘’]""", before.replace("\\", "/"))[-1]
    folders = [part for part in written.split("/")[:-1] if part not in ("", ".", "..", "~", "@")]
    pairs = zip(reversed(folders), reversed(path.split("/")[:-1]), strict=False)
    return all(theirs.strip("[]") == ours.strip("[]") for theirs, ours in pairs)
