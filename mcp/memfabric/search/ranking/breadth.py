"""The last pass of a search: many chats before the depths of one, and the user before the assistant."""

from collections import Counter
from collections.abc import Sequence

from memfabric.search.fulltext import ARCHIVED
from memfabric.search.query import Query
from memfabric.search.ranking.scoring import Ranked
from memfabric.search.ranking.weights import Weights

CHATS = 20  # So many chats are sure of a place for their best turn, if it is good enough:
_GOOD_ENOUGH = 0.25  # of the best score.
_TURNS_A_CHAT = 3


def across_chats(ranked: Sequence[Ranked], query: Query, by_assistant: set[int], weights: Weights) -> dict[int, float]:
    """The scores, best first, once each turn has lost by the better ones of its chat and of the assistant."""
    turns: Counter[str] = Counter()
    advice = 0
    scores, leaders = {}, []
    for id, name, score in ranked:
        if id & ARCHIVED:
            if not turns[name] and score >= _GOOD_ENOUGH * ranked[0].score:
                leaders.append(id)
            score /= 1 + weights.depth * turns[name]
            turns[name] += 1
            if id in by_assistant and query.asks_for != "assistant":
                score /= 1 + weights.advice * advice
                advice += 1
        scores[id] = score
    order = sorted(scores, key=lambda id: -scores[id])
    falling = [scores[id] for id in order]
    # No chat's best turn waits behind more than a few further turns of each chat before it.
    for number, leader in enumerate(leaders[:CHATS] if weights.depth else ()):
        deeper = [place for place, id in enumerate(order) if id & ARCHIVED and id not in leaders]
        allowed = _TURNS_A_CHAT * number
        if number and deeper[allowed:] and deeper[allowed] < order.index(leader):
            order.remove(leader)
            order.insert(deeper[allowed], leader)
    return dict(zip(order, falling, strict=True))
