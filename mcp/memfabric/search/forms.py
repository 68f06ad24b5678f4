"""The words in the index that may stand for a word of the query."""

import sqlite3
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memfabric.search import fulltext, words
from memfabric.search.weights import Weights
from memfabric.search.words import BACKWARDS

_PART = 4  # The fewest letters of a compound's part.
_ROOT = 5  # The fewest that two words must share to be taken for forms of one.
_ENDING = 2  # The most that an ending may have.
_MOST = 24
_LONGEST_MISSPELLING = 24


class Form(NamedTuple):
    closeness: float  # 1 for the word itself.
    entries: int


def exact(db: sqlite3.Connection, tokens: tuple[str, ...]) -> dict[str, Form]:
    return _forms(1, fulltext.counts(db, tokens))


def related(db: sqlite3.Connection, word: str, weights: Weights, *, guess: bool) -> dict[str, Form]:
    """Synonyms, other endings and compounds. With `guess`, also what an unknown word may be meant as."""
    if words.is_unspaced(word):
        alone = [part for part in words.characters(word) if guess and not words.is_stop_word(part)]
        return _forms(weights.form, fulltext.counts(db, alone))
    term = words.stem(word)
    if not term.isalpha():
        return {}
    found: dict[str, Form] = {}
    if len(term) >= (2 if guess else _PART):
        nearby = fulltext.counts_from(db, term[: 1 if guess and len(word) >= _ROOT else _PART])
        akin = {other: count for other, count in nearby.items() if _akin(term, other, guess=guess)}
        found |= _forms(weights.form, akin | _compounds_ending_in(db, term))
        if guess:
            ends = [term[len(start) + joint :] for start in akin if term.startswith(start) for joint in (0, 1)]
            found |= _forms(weights.form, fulltext.counts(db, [end for end in ends if len(end) >= _PART]))
            meant = set(_corrections(word, set("".join(nearby)))) & nearby.keys()
            found |= _forms(weights.misspelling, {other: nearby[other] for other in meant})
    return found | _forms(weights.synonym, fulltext.counts(db, _synonyms().get(term, ())))


def _akin(term: str, other: str, *, guess: bool) -> bool:
    shared = next((at for at, letter in enumerate(term) if other[at : at + 1] != letter), len(term))
    if shared == len(term):  # `Zahnarzt` in `Zahnarzttermin`, or a word not yet typed to its end.
        return shared >= _PART or guess
    if shared == len(other) == _PART:  # `Hunden` and `Hund`.
        return len(term) - shared <= _ENDING or guess
    return shared >= max(_ROOT, min(len(term), len(other)) - _ENDING)


def _compounds_ending_in(db: sqlite3.Connection, term: str) -> dict[str, int]:
    if len(term) < _PART:
        return {}
    ends = fulltext.counts_from(db, BACKWARDS + term[::-1])
    return {token[:0:-1]: count for token, count in ends.items() if len(token) > len(term) + _ENDING + 1}


def _corrections(word: str, alphabet: set[str]) -> Iterator[str]:
    """The stems of all that is one slip of the fingers away, after the first letter."""
    if not _ROOT <= len(word) <= _LONGEST_MISSPELLING:
        return
    letters = [letter for letter in alphabet if letter.isalpha()]
    for at in range(1, len(word) + 1):
        start, rest = word[:at], word[at:]
        endings = [rest[1:], rest[1:2] + rest[:1] + rest[2:]]
        endings += [letter + tail for letter in letters for tail in (rest, rest[1:])]
        yield from words.stems([start + ending for ending in endings])


def _forms(closeness: float, counts: dict[str, int]) -> dict[str, Form]:
    commonest = sorted(counts, key=lambda token: (-counts[token], token))[:_MOST]
    return {token: Form(closeness, counts[token]) for token in commonest if closeness}


@cache
def _synonyms() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for group in words.table("synonyms.txt").split(","):
        stems = set(words.stems(group.split()))
        for stem in stems:
            found.setdefault(stem, set()).update(stems - {stem})
    return found
