"""Finding the entries that match a query, best first."""

from datetime import date
from functools import partial

from memfabric.markdown.dates import Period
from memfabric.search import absent
from memfabric.search.fulltext import ARCHIVED, BY_ASSISTANT, FILE_BITS, Corpus
from memfabric.search.query import Query, read
from memfabric.search.ranking import breadth, candidates, scoring
from memfabric.search.ranking.candidates import Found, Scope
from memfabric.search.ranking.timeline import over_time, stretches
from memfabric.search.ranking.weights import WEIGHTS
from memfabric.search.results import Dates, Matches, oldest_first

BEST_FILES = 10
_CLOSE_LOOKS = 200  # Entries beyond these keep the order of the first pass.
_TOPIC_LOOKS = 120  # Enough where only topics match, as the first pass is nearly right about them.
_ASSISTANT_LOOKS = 20


def search(
    corpus: Corpus,
    query: str,
    *,
    today: date,
    since: date | None = None,
    until: date | None = None,
    dates: Dates = "told",
    timeline: bool = False,
    offset: int = 0,
    limit: int = 100,
    archive: bool = True,
) -> Matches:
    """The entries that match any text, or with no text those of the period in date order."""
    period = Period(since or date.min, until or date.max) if since or until else None
    scope = Scope(corpus, period, dates, archive=archive)
    if not query.strip():
        return _period(corpus, scope, offset, limit, timeline=timeline)
    wanted = read(corpus, query, today, WEIGHTS)
    found = candidates.find(corpus, wanted, scope, today, WEIGHTS)

    rank = partial(scoring.rank, corpus, wanted, found, today=today, weights=WEIGHTS)
    if timeline:
        rest = _without_advice(found, wanted)
        parts = stretches(corpus, rest)
        ranked = rank(id for part in parts for id in part)
        scores = over_time(ranked, parts)
    else:
        rest = found.scores.copy()
        ranked = rank(_promising(corpus, found, scope))
        scores = breadth.across_chats(ranked, wanted, found.by_assistant, WEIGHTS)
    for id in scores:
        rest.pop(id, None)

    order = list(scores)
    if offset + limit > len(order) and rest:
        order += candidates.in_order(corpus, rest, offset + limit - len(order))
    page = {id: scores.get(id, 0.0) for id in order[offset : offset + limit]}
    coverage = {id: _coverage(id, wanted, found) for id in page}
    hits = corpus.hits(page, coverage, found.timing.about | scope.about).values()
    return Matches(
        hits=tuple(oldest_first(hits) if timeline else hits),
        total=len(scores) + len(rest),
        files=_best_files(corpus, [entry.name for entry in ranked], rest),
        terms={token: term.idf * form.closeness for term in wanted.terms for token, form in term.forms.items()},
        absent=absent.words_of(corpus, wanted, found, list(scores)),
        periods={each.words: each.periods[0] for each in wanted.mentions if each.relative and not each.periods[1:]},
        asks_for=wanted.asks_for,
    )


def _period(corpus: Corpus, scope: Scope, offset: int, limit: int, *, timeline: bool) -> Matches:
    """Those that are about its days come first: a week's chats would bury its one appointment.

    A timeline has them all in the order they were told, without the assistant's turns.
    """
    ids = set(scope.everything())
    if timeline:
        ids.difference_update(corpus.holders([BY_ASSISTANT]))
    about = [id for id in ids if id in scope.about and not timeline]
    order = sorted(corpus.by_date(about, len(about), newest_first=False), key=scope.about.__getitem__)
    order += corpus.by_date(ids.difference(about), min(offset + limit, len(ids)), newest_first=False)
    page = order[offset : offset + limit]
    hits = corpus.hits(dict.fromkeys(page, 0.0), dict.fromkeys(page, 1.0), scope.about)
    return Matches(tuple(hits.values()), len(ids))


def _without_advice(found: Found, query: Query) -> dict[int, float]:
    """The assistant's turns stay only if they are asked for, or if nothing else matches."""
    others = {id: score for id, score in found.scores.items() if id not in found.by_assistant}
    return others if others and query.asks_for != "assistant" else found.scores.copy()


def _promising(corpus: Corpus, found: Found, scope: Scope) -> set[int]:
    """The best of the first pass, of the assistant's turns and of each chat, and the turn after each."""
    if not found.passages and not found.timing.within:
        return set(candidates.best(corpus, found.scores, _TOPIC_LOOKS))
    ids = set(candidates.best(corpus, found.scores, _CLOSE_LOOKS))
    if len(found.scores) > _CLOSE_LOOKS:
        ids.update(candidates.best(corpus, {id: found.scores[id] for id in found.by_assistant}, _ASSISTANT_LOOKS))
        archived = {id: score for id, score in found.scores.items() if id & ARCHIVED}
        ids.update(candidates.best(corpus, _best_of_each_file(archived), breadth.CHATS))
    return ids.union(scope.keep([id + 1 for id in ids if id & ARCHIVED]))


def _best_of_each_file(scores: dict[int, float]) -> dict[int, float]:
    leaders = {id >> FILE_BITS: id for id in sorted(scores, key=lambda id: (scores[id], id))}
    return {id: scores[id] for id in leaders.values()}


def _best_files(corpus: Corpus, ranked: list[str], rest: dict[int, float]) -> tuple[str, ...]:
    names = dict.fromkeys(ranked)
    if len(names) < BEST_FILES and rest:  # A few long files took every close look.
        best = candidates.in_order(corpus, _best_of_each_file(rest), 2 * BEST_FILES)
        names |= dict.fromkeys(entry.name for entry in corpus.profiles(best))
    return tuple(map(corpus.shown, list(names)[:BEST_FILES]))


def _coverage(id: int, query: Query, found: Found) -> float:
    if not query.idf:
        return 1.0  # The query is a period and no more.
    held = sum(spread.term.idf * spread.holders.get(id, 0.0) for spread in found.spreads)
    return min(1.0, held / query.idf)
