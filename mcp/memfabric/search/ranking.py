"""The second pass of a search: a close look at the most promising entries."""

import sqlite3
from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from math import log
from typing import NamedTuple

from memfabric.search import fulltext, words
from memfabric.search.candidates import Found
from memfabric.search.fulltext import ARCHIVED, PASSAGE_BITS, Profile
from memfabric.search.query import Query
from memfabric.search.weights import K1, Weights, saturated

# In a chat or a document, a subject that is named once goes on for some entries. By distance from the name:
_CARRIES = ((2, 0.6), (1, 0.5), (3, 0.3), (4, 0.3), (-1, 0.3), (-2, 0.3))
_USUAL_CHARACTERS = 150
# Past this length a text holds words by chance: one twice as long makes each word half as rare.
_LONG_CHARACTERS = 400
_LEAST_LEFT = 0.3
_FILE_TERM_COUNTS = 2  # A word of the file's name or description, against one of the entry.
_ELSEWHERE_IN_TOPIC = 0.5
_APART = 3  # How far apart two words may be and still be near each other.
_OUT_OF_ORDER = 0.7
_ONLY_THE_DAY = 0.25  # What is left of a period's worth for an entry that has none of the words.


class Ranked(NamedTuple):
    id: int
    name: str
    score: float


def rank(
    db: sqlite3.Connection, query: Query, found: Found, ids: Iterable[int], today: date, weights: Weights
) -> list[Ranked]:
    """These entries, best first, less any that neither matches nor answers a question that does."""
    scorer = _Scorer(query, found, weights)
    scored = []
    for entry in fulltext.profiles(db, ids):
        if entry.id in found.scores or scorer.is_answer(entry):
            score = max(scorer.score(entry), 0.01)
            if entry.superseded or (entry.expires and entry.expires < today.toordinal()):
                score *= weights.outdated
            scored.append((-round(score, 6), -(entry.day or 0), entry.name, -entry.id))
    return [Ranked(-id, name, -score) for score, _, name, id in sorted(scored)]


class _Scorer:
    def __init__(self, query: Query, found: Found, weights: Weights) -> None:
        self._query, self._found, self._weights = query, found, weights
        self._spreads = [(f" {spread.term.stem} ", spread.term.idf, *spread[1:]) for spread in found.spreads]
        self._pairs = [
            (f" {first.stem} ", f" {second.stem} ", min(first.idf, second.idf))
            for first, second in pairwise(query.terms)
        ]
        # An entry gains by a word's IDF, and again by the share of the query that the word is.
        self._per_near = weights.near + weights.share / (sum(term.idf for term in query.terms) or 1)

    def is_answer(self, entry: Profile) -> bool:
        return bool(self._weights.question) and any(spread[0] in entry.answers for spread in self._spreads)

    def score(self, entry: Profile) -> float:
        weights, id, terms = self._weights, entry.id, entry.terms
        archived, its_passage = id & ARCHIVED, id >> PASSAGE_BITS
        own = near = opens = 0.0
        passage = self._found.passages[its_passage] if archived else 0.0
        for token, idf, holders, passages, passage_idf in self._spreads:
            if its_passage not in passages:
                continue
            if closeness := holders.get(id, 0.0):
                times = terms.count(token) + _FILE_TERM_COUNTS * (token in entry.file_terms)
                own += idf * closeness * saturated(times or 1, len(terms) / _USUAL_CHARACTERS)
                opens = opens or terms.startswith(token)
                if (length := len(terms) / _LONG_CHARACTERS / (times or 1)) > 1:
                    closeness *= max(_LEAST_LEFT, 1 - weights.length * log(length) / idf)
            if not archived:  # A topic's entry stands alone: its words get all that context could add.
                passage += passage_idf * max(closeness * (K1 + 1), _ELSEWHERE_IN_TOPIC)
                closeness *= max(1, weights.question)
            elif token in entry.answers:
                closeness = max(closeness, weights.question)
            elif closeness < 1:
                for distance, share in _CARRIES:
                    if id - distance in holders:
                        closeness = max(closeness, weights.neighbour * share * holders[id - distance])
            near += idf * closeness
        timely = self._found.timely.get(id, 0.0) * (1 if near or not self._spreads else _ONLY_THE_DAY)
        return (
            weights.own * own
            + self._per_near * near
            + weights.passage * passage
            + weights.phrase * self._phrases(terms)
            + weights.period * timely
            + weights.speaker * (opens and archived > 0)
            + weights.quoted * any(phrase in terms for phrase in self._query.quoted)
            + weights.substance * entry.substance
            + weights.topic * (not archived)
        )

    def _phrases(self, terms: str) -> float:
        """The worth of the query's neighbouring terms that stand together here too."""
        worth = 0.0
        for first, second, idf in self._pairs:
            if first in terms and second in terms:
                worth += idf * _togetherness(terms, first.strip(), second.strip())
        return worth


def _togetherness(terms: str, first: str, second: str) -> float:
    said = [term for term in terms.split() if term[0] != words.BACKWARDS]
    places = [place for place, term in enumerate(said) if term == first]
    if any(second in said[place + 1 : place + 2] for place in places):
        return 1
    return _OUT_OF_ORDER * any(second in said[max(0, place - _APART) : place + _APART + 1] for place in places)
