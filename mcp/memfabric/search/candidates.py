"""The first, cheap pass of a search: which entries hold which terms, from ids alone."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memfabric.search import fulltext
from memfabric.search.fulltext import ARCHIVED, PASSAGE_BITS
from memfabric.search.periods import Mention
from memfabric.search.query import Query, Term, idf
from memfabric.search.weights import K1, Weights, saturated

# Once this many ids are read and enough entries found, commoner words only rank those, as if stop words.
_IDS_TO_READ = 5000
_ENOUGH = 500
# What happened is often told some days later, and what is planned a little before.
_TOLD_BEFORE, _TOLD_AFTER = 2, 7


@dataclass(frozen=True, slots=True)
class Scope:
    since: date | None
    until: date | None
    archive: bool

    @property
    def days(self) -> tuple[int, int]:
        return (self.since or date.min).toordinal(), (self.until or date.max).toordinal()

    def keep(self, db: sqlite3.Connection, ids: list[int]) -> list[int]:
        if not self.archive:
            ids = [id for id in ids if not id & ARCHIVED]
        return fulltext.those_between(db, ids, *self.days) if self.since or self.until else ids


class Spread(NamedTuple):
    """Where a term occurs."""

    term: Term
    holders: dict[int, float]  # The entries that hold it, and how closely.
    passages: dict[int, float]  # The same, summed.
    passage_idf: float


@dataclass(frozen=True, slots=True)
class Found:
    spreads: list[Spread]
    passages: dict[int, float]  # BM25 for the archive's passages.
    timely: dict[int, float]  # The entries told in or around the query's periods, and how rare that is.
    scores: dict[int, float]  # Every entry that matches, roughly scored.


def find(db: sqlite3.Connection, query: Query, scope: Scope, weights: Weights) -> Found:
    entry_count, passage_count = fulltext.totals(db)
    spreads = []
    held: dict[int, float] = {}
    rarer: list[str] = []
    read = 0.0
    for term in sorted(query.terms, key=lambda term: term.entries):
        read += term.entries
        too_common = read > _IDS_TO_READ and len(held) >= _ENOUGH
        spread = _spread(db, term, scope, passage_count, beside=rarer if too_common else [])
        spreads.append(spread)
        if not too_common:
            rarer += term.forms
        so_far, worth = held.get, term.idf
        held.update({id: so_far(id, 0.0) + worth * closeness for id, closeness in spread.holders.items()})

    passages: dict[int, float] = defaultdict(float)
    for spread in spreads:
        for passage in filter((ARCHIVED >> PASSAGE_BITS).__and__, spread.passages):
            passages[passage] += spread.passage_idf * saturated(spread.passages[passage])

    per_word, per_passage = weights.own + weights.near, weights.passage
    per_topic_word, for_topic = per_word + per_passage * (K1 + 1), weights.topic
    scores = {
        id: per_word * worth + per_passage * passages[id >> PASSAGE_BITS]
        if id & ARCHIVED
        else per_topic_word * worth + for_topic
        for id, worth in held.items()
    }
    timely: dict[int, float] = defaultdict(float)
    for mention in query.mentions:
        for widened in (True, False):
            told = _told(db, mention, widened=widened)
            worth = idf(len(told), entry_count)
            for id in scope.keep(db, told):
                timely[id] += worth
                if id in held:
                    scores[id] += weights.period * worth
                elif not widened:
                    scores[id] = for_topic * (not id & ARCHIVED)
    return Found(spreads, passages, timely, scores)


def best(db: sqlite3.Connection, scores: dict[int, float], count: int) -> list[int]:
    """The entries with the highest scores, in no order. Of those that tie for the last places, the newest."""
    if len(scores) <= count:
        return list(scores)
    bar = sorted(scores.values())[-count]
    enough = [id for id, score in scores.items() if score >= bar]
    above, tied = [id for id in enough if scores[id] > bar], [id for id in enough if scores[id] == bar]
    return above + fulltext.by_date(db, tied, count - len(above), newest_first=True)


def in_order(db: sqlite3.Connection, scores: dict[int, float], count: int) -> list[int]:
    """The same, best first."""
    newest = fulltext.by_date(db, best(db, scores, count), count, newest_first=True)
    return sorted(newest, key=lambda id: -scores[id])


def _spread(db: sqlite3.Connection, term: Term, scope: Scope, among: int, *, beside: list[str]) -> Spread:
    holders: dict[int, float] = {}
    passages: dict[int, float] = {}
    holding = reach = 0.0
    for closeness in sorted({form.closeness for form in term.forms.values()}, reverse=True):
        tokens = [token for token, form in term.forms.items() if form.closeness == closeness]
        ids = scope.keep(db, fulltext.holders(db, tokens, *([beside] if beside else [])))
        if holders:
            ids = [id for id in ids if id not in holders]
        holders.update(dict.fromkeys(ids, closeness))
        counted, before = Counter([id >> PASSAGE_BITS for id in ids]), len(passages)
        if closeness == 1:
            passages.update(counted)
        else:
            passages.update({at: passages.get(at, 0) + closeness * times for at, times in counted.items()})
        holding += closeness * len(ids)
        reach += closeness * (len(passages) - before)
    # A common term's holders are only sampled, as are those of a narrowed search.
    return Spread(term, holders, passages, idf(reach * max(1, term.entries / (holding or 1)), among))


def _told(db: sqlite3.Connection, mention: Mention, *, widened: bool) -> list[int]:
    before, after = (_TOLD_BEFORE, _TOLD_AFTER) if widened else (0, 0)
    spans = ((span.first.toordinal() - before, span.last.toordinal() + after) for span in mention.periods)
    return [id for span in spans for id in fulltext.told_between(db, *span)]
