"""The first, cheap pass of a search: which entries hold which terms, from ids alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from typing import NamedTuple

from memfabric.markdown.dates import Period
from memfabric.search.catalog.entries import ARCHIVED, PASSAGE_BITS
from memfabric.search.corpus import Corpus
from memfabric.search.indexing import BY_ASSISTANT, LESSON
from memfabric.search.query import Forms, Query, Term, idf
from memfabric.search.results import Dates
from memfabric.search.weights import K1, Weights, saturated

# Once this many ids are read and enough entries found, commoner words only rank those, as if stop words.
_IDS_TO_READ = 3000
_ENOUGH = 500
# What happened is often told some days later, and what is planned a little before.
_TOLD_BEFORE, _TOLD_AFTER = 2, 7
_ASSISTANT_SHARE = 0.3  # Its turns are long, so they hold many of the words, and would take every close look.


class Scope:
    """The entries that a search is narrowed to."""

    def __init__(self, corpus: Corpus, period: Period | None, dates: Dates, *, archive: bool) -> None:
        self._corpus, self._period, self._archive = corpus, period, archive
        self._told = period if dates != "about" else None
        self.about = corpus.about(period) if period and dates != "told" else {}

    def keep(self, ids: list[int]) -> list[int]:
        if not self._archive:
            ids = [id for id in ids if not id & ARCHIVED]
        if not self._period:
            return ids
        told = set(self._corpus.those_told_in(ids, self._told) if self._told else ())
        return [id for id in ids if id in told or id in self.about]

    def everything(self) -> list[int]:
        ids = {*self.about, *(self._corpus.told_in(self._told) if self._told else ())}
        return [id for id in ids if self._archive or not id & ARCHIVED]


class Occurrences:
    """Where a term occurs."""

    def __init__(self, term: Term, holders_of: Callable[[Forms], list[int]], all_passages: int) -> None:
        self.term, self._all_passages = term, all_passages
        self.holders: dict[int, float] = {}  # The entries that hold it, and how closely.
        self._by_closeness: dict[float, list[int]] = {}
        for closeness in sorted({form.closeness for form in term.forms.values()}, reverse=True):
            ids = holders_of({token: form for token, form in term.forms.items() if form.closeness == closeness})
            if self.holders:
                ids = [id for id in ids if id not in self.holders]
            self.holders.update(dict.fromkeys(ids, closeness))
            self._by_closeness[closeness] = ids

    def add_worth(self, worths: dict[int, float]) -> None:
        """Add what the term is worth to each entry that holds it."""
        before = {id: worths[id] for id in worths.keys() & self.holders.keys()}
        for closeness, ids in self._by_closeness.items():
            worths.update(dict.fromkeys(ids, self.term.idf * closeness))
        for id, worth in before.items():
            worths[id] += worth

    @cached_property
    def in_passages(self) -> tuple[dict[int, float], float]:
        """Return the closenesses summed by passage, and the term's IDF among passages."""
        passages: dict[int, float] = {}
        holding = reach = 0.0
        for closeness, ids in self._by_closeness.items():
            counted, before = Counter([id >> PASSAGE_BITS for id in ids]), len(passages)
            if closeness == 1:
                passages.update(counted)
            else:
                passages.update({at: passages.get(at, 0) + closeness * times for at, times in counted.items()})
            holding += closeness * len(ids)
            reach += closeness * (len(passages) - before)
        # A common term's holders are only sampled, as are those of a narrowed search.
        return passages, idf(reach * max(1, self.term.entries / (holding or 1)), self._all_passages)


class Timing(NamedTuple):
    """The entries that belong to the query's periods, each with a worth that grows as fewer do."""

    told: dict[int, float]  # In or around them.
    planned: dict[int, float]  # For days that are not over.
    about: dict[int, Period]
    within: set[int]
    past: Period | None  # The latest time that the query names and that is over.


@dataclass(frozen=True, slots=True)
class Candidates:
    """What the first pass has learned."""

    occurrences: list[Occurrences]
    passages: dict[int, float]  # BM25 for the archive's passages.
    timing: Timing
    by_assistant: set[int]
    with_phrase: dict[int, int]  # The entries that have quoted phrases of the query, and how many of them.
    absent_phrases: tuple[str, ...]
    scores: dict[int, float]  # Every entry that matches, roughly scored.


def find(corpus: Corpus, query: Query, scope: Scope, today: date, weights: Weights) -> Candidates:
    occurrences = []
    held: dict[int, float] = {}
    rarer: list[str] = []
    read = 0.0
    for term in sorted(query.terms, key=lambda term: term.entries):
        read += term.entries
        if read > _IDS_TO_READ and len(held) >= _ENOUGH:
            holders = partial(_holders_among, corpus, found=held, found_by=rarer)
        else:
            holders = partial(_holders_in, corpus, scope=scope)
            rarer += term.forms
        occurrences.append(Occurrences(term, holders, all_passages=corpus.totals[1]))
        occurrences[-1].add_worth(held)

    passages: dict[int, float] = defaultdict(float)
    if any(map(ARCHIVED.__and__, held)):
        for times, passage_idf in (each.in_passages for each in occurrences):
            for passage in filter((ARCHIVED >> PASSAGE_BITS).__and__, times):
                passages[passage] += passage_idf * saturated(times[passage])

    per_word, per_passage = weights.own + weights.near, weights.passage
    per_topic_word, for_topic = per_word + per_passage * (K1 + 1), weights.topic
    scores = {
        id: per_word * worth + per_passage * passages[id >> PASSAGE_BITS]
        if id & ARCHIVED
        else per_topic_word * worth + for_topic
        for id, worth in held.items()
    }
    timing = _timing(corpus, query, scope, today)
    for id in timing.told.keys() & held.keys():
        scores[id] += weights.period * timing.told[id]
    for id in timing.within - held.keys():
        scores[id] = 0.0 if id & ARCHIVED else for_topic
    for id, worth in timing.planned.items():
        scores[id] += weights.period * worth + weights.share

    by_assistant = held.keys() & corpus.holders(rarer, [BY_ASSISTANT]) if passages else set()
    if query.asks_for != "assistant":
        scores.update({id: scores[id] * _ASSISTANT_SHARE for id in by_assistant})
    for id in held.keys() & corpus.holders([LESSON]):
        scores[id] += weights.lesson

    by_phrase = {phrase: corpus.with_phrase(tokens) for phrase, tokens in query.quoted.items()}
    with_phrase = Counter(id for ids in by_phrase.values() for id in scope.keep(ids))
    lead = max(scores.values(), default=0.0) + 1
    scores.update({id: scores.get(id, 0.0) + lead * phrases for id, phrases in with_phrase.items()})
    absent_phrases = tuple(phrase for phrase, ids in by_phrase.items() if not ids)
    return Candidates(occurrences, passages, timing, by_assistant, with_phrase, absent_phrases, scores)


def best(corpus: Corpus, scores: dict[int, float], count: int) -> list[int]:
    """Return the entries with the highest scores, in no order. Of those that tie, the newest win."""
    if len(scores) <= count:
        return list(scores)
    bar = sorted(scores.values())[-count]
    enough = [id for id, score in scores.items() if score >= bar]
    above, tied = [id for id in enough if scores[id] > bar], [id for id in enough if scores[id] == bar]
    return above + corpus.by_date(tied, count - len(above), newest_first=True)


def in_order(corpus: Corpus, scores: dict[int, float], count: int) -> list[int]:
    """Return the entries with the highest scores, best first."""
    newest = corpus.by_date(best(corpus, scores, count), count, newest_first=True)
    return sorted(newest, key=lambda id: -scores[id])


def _holders_in(corpus: Corpus, forms: Forms, *, scope: Scope) -> list[int]:
    return scope.keep(corpus.holders(forms))


def _holders_among(corpus: Corpus, forms: Forms, *, found: Collection[int], found_by: list[str]) -> list[int]:
    """Return those of the entries found so far that hold one of some forms."""
    is_common = sum(form.entries for form in forms.values()) > len(found) / 2
    ids = corpus.holders(forms, found_by) if is_common else corpus.holders(forms)  # This reads fewer ids.
    return [id for id in ids if id in found]


def _timing(corpus: Corpus, query: Query, scope: Scope, today: date) -> Timing:
    timing = Timing(defaultdict(float), defaultdict(float), {}, set(), _past(query, today))
    size, _ = corpus.totals
    for mention in query.mentions:
        for widened in (True, False):
            told = [id for period in mention.periods for id in _told(corpus, period, today, widened=widened)]
            for id in (kept := scope.keep(told)):
                timing.told[id] += idf(len(told), size)
        timing.within.update(kept)
        about = {id: days for period in reversed(mention.periods) for id, days in corpus.about(period).items()}
        for id in scope.keep(list(about)):
            worths = timing.planned if about[id].last >= today else timing.told
            worths[id] = max(worths[id], idf(len(about) + len(told), size))
            timing.about[id] = about[id]
            timing.within.add(id)
    return timing


def _past(query: Query, today: date) -> Period | None:
    """Return the latest time that the query may name and that is over, unless it may also name the present."""
    periods = [period for mention in query.mentions for period in mention.periods]
    if any(period.first <= today <= period.last for period in periods):
        return None
    return max((period for period in periods if period.last < today), default=None)


def _told(corpus: Corpus, period: Period, today: date, *, widened: bool) -> list[int]:
    first, last = period.first.toordinal(), period.last.toordinal()
    if period.last > today <= period.first:  # Only a note that is written ahead, such as a day's own, is told then.
        first = max(first, today.toordinal() + 1)
    elif widened:
        first, last = max(first - _TOLD_BEFORE, 1), min(last + _TOLD_AFTER, date.max.toordinal())
    return corpus.told_in(Period(date.fromordinal(first), date.fromordinal(last)))
