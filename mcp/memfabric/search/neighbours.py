"""The entries that a new one may repeat or replace."""

from memfabric.search import words
from memfabric.search.candidates import best
from memfabric.search.corpus import Corpus
from memfabric.search.query import idf
from memfabric.search.results import Hit

_MOST_CHARACTERS = 2000
_USUAL_CHARACTERS = 130
_MOST_TERMS = 24
_IDS_TO_READ = 200
_TERMS_OF_A_QUOTE = 4


def candidates(corpus: Corpus, text: str, *, limit: int = 20) -> list[Hit]:
    """Return the entries of topics that share the text's rarest words, best first."""
    terms = list(dict.fromkeys(words.terms(text[:_MOST_CHARACTERS])))[:_MOST_TERMS]
    counts = corpus.counts(terms, at_most=_IDS_TO_READ + 1)
    if min(counts.values(), default=0) > _IDS_TO_READ:  # Only then does it matter how common the common ones are.
        counts = corpus.counts(terms)
    size, _ = corpus.totals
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
        for id in corpus.holders(*([each] for each in together), archive=False):
            scores[id] = scores.get(id, 0.0) + worth
        if len(together) > 1:
            break
    hits = corpus.hits({id: scores[id] for id in best(corpus, scores, limit)}).values()
    entries = (hit for hit in hits if not hit.is_description)
    # A long entry shares more words by chance.
    return sorted(
        entries, key=lambda hit: (-hit.score / (len(hit.entry.content) + _USUAL_CHARACTERS), hit.name, hit.entry.start)
    )


def topics_with_words(corpus: Corpus, quote: str) -> set[str]:
    """Return the paths of the topics in which one entry has the quote's rarest words."""
    terms = list(dict.fromkeys(words.terms(quote)))[:_MOST_TERMS]
    counts = corpus.counts(terms, at_most=_IDS_TO_READ)
    if not terms or len(counts) < len(terms):
        return set()
    rarest = sorted(counts, key=counts.__getitem__)[:_TERMS_OF_A_QUOTE]
    return corpus.paths(corpus.holders(*([term] for term in rarest), archive=False))
