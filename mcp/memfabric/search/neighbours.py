"""The entries that a new one may repeat or replace."""

import sqlite3

from memfabric.results.search import Hit
from memfabric.search import fulltext, words
from memfabric.search.candidates import best
from memfabric.search.query import idf

_MOST_CHARACTERS = 2000
_MOST_TERMS = 24
_IDS_TO_READ = 200


def candidates(db: sqlite3.Connection, text: str, *, limit: int = 20) -> list[Hit]:
    """Entries of topics that share the text's rarest words, best first."""
    terms = list(dict.fromkeys(words.terms(text[:_MOST_CHARACTERS])))[:_MOST_TERMS]
    counts = fulltext.counts(db, terms)
    size, _ = fulltext.totals(db)
    rarest = sorted(counts, key=counts.__getitem__)
    scores: dict[int, float] = {}
    read = 0
    for term in rarest:
        read += counts[term]
        if scores and read > _IDS_TO_READ:
            break
        # When even the rarest word is common, an entry must have the next rarest too.
        together = {term, *rarest[:3]} if counts[term] > _IDS_TO_READ else {term}
        worth = idf(counts[term], size)
        for id in fulltext.holders(db, *([each] for each in together), archive=False):
            scores[id] = scores.get(id, 0.0) + worth
        if len(together) > 1:
            break
    found = fulltext.fetch(db, best(db, scores, limit))
    hits = [Hit(name, entry, scores[id]) for id, (name, entry) in found.items()]
    return sorted(hits, key=lambda hit: (-hit.score, hit.name, hit.entry.start))


def topics_with_words(db: sqlite3.Connection, quote: str) -> set[str]:
    """The paths of topics in which one entry has the quote's words."""
    terms = list(dict.fromkeys(words.terms(quote)))[:_MOST_TERMS]
    return fulltext.paths(db, fulltext.holders(db, *([term] for term in terms), archive=False)) if terms else set()
