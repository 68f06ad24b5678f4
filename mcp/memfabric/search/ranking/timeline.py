"""Choosing the entries that show a subject's whole course, when more match than can be shown."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from memfabric.search.fulltext import ARCHIVED, Corpus
from memfabric.search.ranking.scoring import Ranked

_STRETCHES = 10
_LOOKS_A_STRETCH = 40
_CROWDING = 0.1  # What an entry loses by each better one of its stretch of time, or of its chat.


def stretches(corpus: Corpus, scores: dict[int, float]) -> list[list[int]]:
    """The best of each stretch of time, oldest first. Each stretch has as many matches."""
    ids = corpus.by_date(scores, len(scores), newest_first=False)
    cuts = [len(ids) * number // _STRETCHES for number in range(_STRETCHES + 1)]
    parts = [ids[start:end] for start, end in pairwise(cuts)]
    parts[-1].reverse()  # Of equal entries, the very last are kept.
    return [sorted(part, key=lambda id: -scores[id])[:_LOOKS_A_STRETCH] for part in parts]


def over_time(ranked: Sequence[Ranked], parts: list[list[int]]) -> dict[int, float]:
    """The scores, best first. Of equal entries, those nearer the subject's start or end come first."""
    stretch = {id: number for number, part in enumerate(parts) for id in part}
    age = {entry.id: place if stretch[entry.id] >= _STRETCHES / 2 else -place for place, entry in enumerate(ranked)}
    firsts: Counter[int] = Counter()  # By stretch: a topic's entries, and each chat's best turn.
    turns: Counter[str] = Counter()
    scores = {}
    for id, name, score in sorted(ranked, key=lambda entry: (-entry.score, age[entry.id])):
        scores[id] = score / (1 + _CROWDING * (firsts[stretch[id]] + turns[name]))
        firsts[stretch[id]] += not turns[name]
        turns[name] += bool(id & ARCHIVED)
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
