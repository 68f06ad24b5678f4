"""The words of a query that the memory lacks, which a reply must name: a match of the rest proves nothing of them."""

import re

from memfabric.search import excerpts, words
from memfabric.search.fulltext import Corpus
from memfabric.search.query import Query
from memfabric.search.ranking.candidates import Found, Spread
from memfabric.search.results import Absent

_GUESSES_NAMED = 3


def words_of(corpus: Corpus, query: Query, found: Found, ranking: list[int]) -> tuple[Absent, ...]:
    spreads = {spread.term.word: spread for spread in found.spreads}
    absent = []
    for word in query.absent:
        # Most pairs of characters in a script without spaces are no word.
        if not (words.is_unspaced(word) and query.terms):
            guesses = _guesses(corpus, spreads[word], ranking) if word in spreads else ()
            absent.append(Absent(_as_typed(word, query.text), guesses))
    if found.by_assistant and query.asks_for != "assistant":
        for term in query.terms:
            itself = [token for token, form in term.forms.items() if form.closeness == 1]
            if itself and not words.is_unspaced(term.word) and corpus.only_assistant_has(itself):
                absent.append(Absent(_as_typed(term.word, query.text), assistant_has=True))
    return tuple(
        each for each in absent if each.guesses or len(query.terms) < 2 or not words.is_filler(each.word.lower())
    )


def _guesses(corpus: Corpus, spread: Spread, ranking: list[int]) -> tuple[str, ...]:
    """As the best entries write them, since the index has only stems."""
    best = [id for id in ranking if id in spread.holders][:_GUESSES_NAMED]
    hits = corpus.hits(dict.fromkeys(best, 0.0)).values()
    written = (
        word for hit in hits for word in excerpts.words_for(f"{hit.entry.content} {hit.name}", spread.term.forms)
    )
    return tuple({word.lower(): word for word in written}.values() or spread.term.forms)[:_GUESSES_NAMED]


def _as_typed(word: str, text: str) -> str:
    return next((typed for typed in re.findall(r"\w+", text) if words.split(typed) == [word]), word)
