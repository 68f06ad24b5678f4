"""The second pass of a search, which scores the most promising entries by all that is known of them."""

from collections.abc import Iterable
from datetime import date
from math import log
from typing import NamedTuple

from memfabric.markdown.dates import Period
from memfabric.search import chats
from memfabric.search.candidates import Candidates
from memfabric.search.catalog.entries import ARCHIVED, PASSAGE_BITS
from memfabric.search.corpus import Corpus, Profile
from memfabric.search.query import Query
from memfabric.search.weights import K1, Weights, saturated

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
_NOT_THE_WORD = 0.4  # What is left, where one word is asked for, for an entry that has only one like it.
_ONLY_THE_DAY = 0.25  # What is left of a period's worth for an entry that has none of the words.


class Ranked(NamedTuple):
    id: int
    name: str
    score: float


def rank(
    corpus: Corpus, query: Query, found: Candidates, ids: Iterable[int], today: date, weights: Weights
) -> list[Ranked]:
    """Return these entries, best first, without any that neither matches nor answers a question that does."""
    entries = {entry.id: entry for entry in corpus.profiles(ids)}
    scorer = _Scorer(query, found, weights, today)
    scores = {
        id: max(scorer.score(entry, entries.get(id + 1)), 0.01) * scorer.share_left(entry)
        for id, entry in entries.items()
        if id in found.scores or scorer.is_answer(entry)
    }
    lead = max(scores.values(), default=0.0)  # An entry with a quoted phrase comes before all that lack it.
    ranked = [
        Ranked(id, entries[id].name, round(score + lead * found.with_phrase.get(id, 0), 6))
        for id, score in scores.items()
    ]
    return sorted(ranked, key=lambda each: (-each.score, -(entries[each.id].day or 0), each.name, -each.id))


def with_less_advice(ranked: Iterable[Ranked], query: Query, found: Candidates, weights: Weights) -> dict[int, float]:
    """Return the scores, best first, once each turn of an assistant has lost by its better ones."""
    scores, advice = {}, 0
    for id, _, score in ranked:
        if id in found.by_assistant and query.asks_for != "assistant":
            score /= 1 + weights.advice * advice
            advice += 1
        scores[id] = score
    return dict(sorted(scores.items(), key=lambda item: (-found.with_phrase.get(item[0], 0), -item[1])))


class _Scorer:
    def __init__(self, query: Query, found: Candidates, weights: Weights, today: date) -> None:
        self._query, self._found, self._weights, self._today = query, found, weights, today
        self._occurrences = [
            (f" {each.term.stem} ", each.term.idf, each.holders, *each.in_passages) for each in found.occurrences
        ]
        # An entry gains by a word's IDF, and again by the share of the query that the word is.
        self._per_near = weights.near + weights.share / (sum(term.idf for term in query.terms) or 1)

    def is_answer(self, entry: Profile) -> bool:
        return bool(self._weights.question) and any(each[0] in entry.answers for each in self._occurrences)

    def share_left(self, entry: Profile) -> float:
        """Return the share of its score that an entry keeps, given its speaker and the time at which it held."""
        is_guess = len(self._occurrences) == 1 and 0 < self._found.occurrences[0].holders.get(entry.id, 0) < 1
        share = _NOT_THE_WORD if is_guess else 1.0
        role, wanted = entry.speaker and chats.role(entry.speaker), self._query.asks_for
        if role and role != (wanted or "user"):
            share *= 1 - (self._weights.other_speaker if wanted else self._weights.user_first)
        return share * self._share_by_time(entry)

    def _share_by_time(self, entry: Profile) -> float:
        """What held at the time asked about comes first. Unless the query names a past time, that is today."""
        timing, today = self._found.timing, self._today
        asked = timing.past or Period(today, today)
        is_told_later = bool(timing.past) and (entry.day or 0) > asked.last.toordinal()
        is_superseded = entry.superseded and (not timing.past or entry.superseded <= asked.first.toordinal())
        has_expired = entry.expires and entry.expires < asked.first.toordinal()
        if is_superseded or has_expired or (entry.superseded and is_told_later):
            return self._weights.outdated
        is_then = entry.id in timing.told or entry.id in timing.planned
        return self._weights.told_later if is_told_later and not (is_then or entry.id & ARCHIVED) else 1.0

    def score(self, entry: Profile, following: Profile | None) -> float:
        weights, id, terms = self._weights, entry.id, entry.terms
        archived, its_passage = id & ARCHIVED, id >> PASSAGE_BITS
        own, near, opens = 0.0, 0.0, False
        by_user = bool(entry.speaker) and chats.role(entry.speaker) == "user"
        passage = self._found.passages[its_passage] if archived else 0.0
        for token, idf, holders, passages, passage_idf in self._occurrences:
            if its_passage not in passages:
                continue
            if closeness := holders.get(id, 0.0):
                times = terms.count(token) + (_FILE_TERM_COUNTS if token in entry.file_terms else 0)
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
        score = weights.own * own + self._per_near * near + weights.passage * passage
        score += weights.substance * entry.substance
        if self._query.mentions:
            score += self._timeliness(id, has_words=near > 0)
        if opens:
            score += weights.speaker
        if by_user and chats.states_a_wish(terms):
            score += weights.wish
        if not archived:
            score += weights.topic
        if entry.kind in ("decision", "lesson"):
            score += weights.lesson
        return score

    def _in_exchange(self, token: str, holders: dict[int, float], turn: Profile, reply: Profile | None) -> float:
        """Rate how far a user's turn is about a word. A reply has many words once, but repeats the subject's."""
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
        told = timing.told.get(id, 0.0) * (1 if has_words or not self._occurrences else _ONLY_THE_DAY)
        planned = weights.period * timing.planned[id] + weights.share if id in timing.planned else 0.0
        return weights.period * told + planned


def _fit(token: str, terms: str, usual_characters: int) -> float:
    return saturated(terms.count(token) or 1, len(terms) / usual_characters)


def _topic_fit(token: str, entry: Profile) -> float:
    """Neither length nor repetition counts: of two facts that have the word, the newer should come first."""
    if token not in entry.file_terms:
        return 1
    return _NAME_TOO if token in entry.terms else _NAME_ALONE
