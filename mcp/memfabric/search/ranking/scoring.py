"""The second pass of a search: a close look at the most promising entries."""

from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from math import log
from typing import NamedTuple

from memfabric.search import speakers
from memfabric.search.fulltext import ARCHIVED, PASSAGE_BITS, Corpus, Profile
from memfabric.search.query import Query
from memfabric.search.ranking import cues
from memfabric.search.ranking.candidates import Found
from memfabric.search.ranking.weights import K1, Weights, saturated

# In a chat or a document, a subject that is named once goes on for some entries. By distance from the name:
_CARRIES = ((2, 0.6), (1, 0.5), (3, 0.3), (4, 0.3), (-1, 0.3), (-2, 0.3))
# For a user's turn to an assistant: its own words, the question before, and the user's turns beside it.
_USERS_OWN, _USER_ANSWERS, _USERS_NEXT = 0.7, 0.25, 0.1
_USUAL_CHARACTERS, _REPLY_CHARACTERS = 150, 2500
# Past this length a text holds words by chance: one twice as long makes each word half as rare.
_LONG_CHARACTERS = 400
_LEAST_LEFT = 0.3
_FILE_TERM_COUNTS = 2  # In the archive, a word of the file's name or description against one of the entry.
_NAME_ALONE, _NAME_TOO = 0.8, 1.2  # The same for a topic.
_ELSEWHERE_IN_TOPIC = 0.5
_APART = 3  # How far apart two words may be and still be near each other.
_OUT_OF_ORDER = 0.7
_NOT_THE_WORD = 0.5  # What is left, where one word is asked for, for an entry that has only one like it.
_ONLY_THE_DAY = 0.25  # What is left of a period's worth for an entry that has none of the words.


class Ranked(NamedTuple):
    id: int
    name: str
    score: float


def rank(corpus: Corpus, query: Query, found: Found, ids: Iterable[int], today: date, weights: Weights) -> list[Ranked]:
    """These entries, best first, less any that neither matches nor answers a question that does."""
    entries = {entry.id: entry for entry in corpus.profiles(ids)}
    scorer = _Scorer(query, found, weights)
    newest = scorer.newest_to_say_it_all(entries.values())
    scored = []
    for entry in entries.values():
        if entry.id in found.scores or scorer.is_answer(entry):
            score = max(scorer.score(entry, entries.get(entry.id + 1)), 0.01) * scorer.share_left(entry)
            score += weights.newest * (entry.id == newest)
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

    def newest_to_say_it_all(self, entries: Iterable[Profile]) -> int | None:
        """The user's last turn that has every word: nobody marks what a chat's later turn outdates."""
        whole = (
            (entry.day or 0, entry.name, entry.id)
            for entry in entries
            if entry.speaker and speakers.role(entry.speaker) == "user"
            if all(spread.holders.get(entry.id) == 1 for spread in self._found.spreads)
        )
        return max(whole, default=(0, "", None))[2] if self._spreads and self._query.asks_for != "assistant" else None

    def share_left(self, entry: Profile) -> float:
        is_guess = len(self._spreads) == 1 and 0 < self._found.spreads[0].holders.get(entry.id, 0) < 1
        share = _NOT_THE_WORD if is_guess else 1.0
        role, wanted = entry.speaker and speakers.role(entry.speaker), self._query.asks_for
        if role and role != (wanted or "user"):
            share *= 1 - (self._weights.other_speaker if wanted else self._weights.user_first)
        return share

    def score(self, entry: Profile, following: Profile | None) -> float:
        weights, id, terms = self._weights, entry.id, entry.terms
        archived, its_passage = id & ARCHIVED, id >> PASSAGE_BITS
        own = near = opens = 0.0
        by_user = bool(entry.speaker) and speakers.role(entry.speaker) == "user"
        passage = self._found.passages[its_passage] if archived else 0.0
        for token, idf, holders, passages, passage_idf in self._spreads:
            if its_passage not in passages:
                continue
            if closeness := holders.get(id, 0.0):
                times = terms.count(token) + _FILE_TERM_COUNTS * (token in entry.file_terms)
                if archived:
                    own += idf * closeness * saturated(times or 1, len(terms) / _USUAL_CHARACTERS)
                    opens = opens or terms.startswith(token)
                else:
                    own += idf * closeness * _topic_fit(token, entry)
                if (length := len(terms) / _LONG_CHARACTERS / (times or 1)) > 1:
                    closeness *= max(_LEAST_LEFT, 1 - weights.length * log(length) / idf)
            if not archived:  # A topic's entry stands alone: its words get all that context could add.
                passage += passage_idf * max(closeness * (K1 + 1), _ELSEWHERE_IN_TOPIC)
                closeness *= max(1, weights.question)
            elif by_user:
                closeness = self._in_exchange(token, holders, entry, following)
            elif token in entry.answers:
                closeness = max(closeness, weights.question)
            elif closeness < 1:
                for distance, share in _CARRIES:
                    if id - distance in holders:
                        closeness = max(closeness, weights.neighbour * share * holders[id - distance])
            near += idf * closeness
        return (
            weights.own * own
            + self._per_near * near
            + weights.passage * passage
            + weights.phrase * self._phrases(terms)
            + (self._timeliness(id, has_words=near > 0) if self._query.mentions else 0)
            + weights.speaker * opens
            + weights.quoted * any(phrase in terms for phrase in self._query.quoted)
            + weights.substance * entry.substance
            + weights.wish * (by_user and cues.states_a_wish(terms))
            + weights.topic * (not archived)
        )

    def _in_exchange(self, token: str, holders: dict[int, float], turn: Profile, reply: Profile | None) -> float:
        """How far a user's turn is about a word. The reply has many words once, but repeats the subject's."""
        weights, id = self._weights, turn.id
        about = _USERS_OWN * holders.get(id, 0.0) * _fit(token, turn.terms, _LONG_CHARACTERS)
        if not about and token in turn.answers:
            about = weights.question * _USER_ANSWERS
        if reply and reply.id in holders:
            about += weights.reply * holders[reply.id] * _fit(token, reply.terms, _REPLY_CHARACTERS)
        return about + weights.neighbour * _USERS_NEXT * (holders.get(id - 2, 0) + holders.get(id + 2, 0))

    def _timeliness(self, id: int, *, has_words: bool) -> float:
        """What is planned for the days asked about answers the question, in whatever words."""
        weights, timing = self._weights, self._found.timing
        told = timing.told.get(id, 0.0) * (1 if has_words or not self._spreads else _ONLY_THE_DAY)
        return weights.period * (told + timing.planned.get(id, 0.0)) + weights.share * (id in timing.planned)

    def _phrases(self, terms: str) -> float:
        """The worth of the query's neighbouring terms that stand together here too."""
        worth = 0.0
        for first, second, idf in self._pairs:
            if first in terms and second in terms:
                worth += idf * _togetherness(terms, first.strip(), second.strip())
        return worth


def _fit(token: str, terms: str, usual_characters: int) -> float:
    return saturated(terms.count(token) or 1, len(terms) / usual_characters)


def _topic_fit(token: str, entry: Profile) -> float:
    """Neither length nor repetition counts: of two facts that have the word, the newer should come first."""
    if token not in entry.file_terms:
        return 1
    return _NAME_TOO if token in entry.terms else _NAME_ALONE


def _togetherness(terms: str, first: str, second: str) -> float:
    said = terms.split()
    places = [place for place, term in enumerate(said) if term == first]
    if any(second in said[place + 1 : place + 2] for place in places):
        return 1
    return _OUT_OF_ORDER * any(second in said[max(0, place - _APART) : place + _APART + 1] for place in places)
