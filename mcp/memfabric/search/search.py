"""Finding the entries that match a query, best first."""

import sqlite3
from datetime import date

from memfabric.results.search import Hit, Matches
from memfabric.search import candidates, fulltext, ranking
from memfabric.search.candidates import Found, Scope
from memfabric.search.fulltext import ARCHIVED
from memfabric.search.query import Query, read
from memfabric.search.weights import WEIGHTS

BEST_FILES = 10
_CLOSE_LOOKS = 200  # Entries beyond these keep the order of the first pass.


def search(
    db: sqlite3.Connection,
    query: str,
    *,
    today: date,
    since: date | None = None,
    until: date | None = None,
    offset: int = 0,
    limit: int = 100,
    archive: bool = True,
) -> Matches:
    """The entries that match any text, or with no text those of the period in date order."""
    scope = Scope(since, until, archive)
    if not query.strip():
        return _period(db, scope, offset, limit) if since or until else Matches((), 0)
    wanted = read(db, query, today, WEIGHTS)
    found = candidates.find(db, wanted, scope, WEIGHTS)

    promising = candidates.best(db, found.scores, _CLOSE_LOOKS)
    following = scope.keep(db, [id + 1 for id in promising if id & ARCHIVED])
    ranked = ranking.rank(db, wanted, found, {*promising, *following}, today, WEIGHTS)
    scores = {entry.id: entry.score for entry in ranked}
    rest = found.scores.copy()
    for id in scores:
        rest.pop(id, None)

    order = list(scores)
    if offset + limit > len(order) and rest:
        order += candidates.in_order(db, rest, offset + limit - len(order))
    page = fulltext.fetch(db, order[offset : offset + limit])
    return Matches(
        hits=tuple(Hit(*page[id], scores.get(id, 0.0), _coverage(id, wanted, found)) for id in page),
        total=len(scores) + len(rest),
        files=_best_files(db, [entry.name for entry in ranked], rest),
        terms={token: term.idf * form.closeness for term in wanted.terms for token, form in term.forms.items()},
    )


def _period(db: sqlite3.Connection, scope: Scope, offset: int, limit: int) -> Matches:
    told = Scope(None, None, scope.archive).keep(db, fulltext.told_between(db, *scope.days))
    order = fulltext.by_date(db, told, min(offset + limit, len(told)), newest_first=False)
    hits = tuple(Hit(name, entry, 0.0, 1.0) for name, entry in fulltext.fetch(db, order[offset:]).values())
    return Matches(hits, len(told))


def _best_files(db: sqlite3.Connection, ranked: list[str], rest: dict[int, float]) -> tuple[str, ...]:
    names = dict.fromkeys(ranked)
    if len(names) < BEST_FILES and rest:  # A few long files took every close look.
        leaders = {id >> fulltext.FILE_BITS: id for id in sorted(rest, key=lambda id: (rest[id], id))}
        best = candidates.in_order(db, {id: rest[id] for id in leaders.values()}, 2 * BEST_FILES)
        names |= dict.fromkeys(entry.name for entry in fulltext.profiles(db, best))
    return tuple(names)[:BEST_FILES]


def _coverage(id: int, query: Query, found: Found) -> float:
    if not query.idf:
        return 1.0  # The query is a period and no more.
    held = sum(spread.term.idf * spread.holders.get(id, 0.0) for spread in found.spreads)
    return min(1.0, held / query.idf)
