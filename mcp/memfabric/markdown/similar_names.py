"""Names that are nearly the same. They give a hint or a warning, and never decide what becomes of a file."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from memfabric.markdown.names import ARCHIVE

_MOST_CANDIDATES = 40


def close_names(name: str, names: Sequence[str], *, loosely: bool = False) -> list[str]:
    """Return up to three names that `name` may mean. With `loosely`, one shared word can be enough."""
    scores = {other: _name_similarity(name, other) for other in _candidates(name, names) if other != name}
    enough = 0.9
    if loosely:
        scores = {other: max(score, SequenceMatcher(None, name, other).ratio()) for other, score in scores.items()}
        enough = max(0.5, max(scores.values(), default=0) - 0.15)
    return sorted((other for other in scores if scores[other] >= enough), key=lambda other: -scores[other])[:3]


def different_subjects(one: str, other: str, is_subject: Callable[[str], bool]) -> bool:
    """Tell whether two files are about different people or projects.

    That is true of `tom-pets` and `sarah-pets`, and also of `shop-architecture` and `shop-api-architecture`.
    """
    words, other_words = (name.rpartition("/")[2].split("-") for name in (one, other))
    if min(len(words), len(other_words)) > 1 and words[-1] == other_words[-1] and words != other_words:
        return True
    if words[0] in other_words or other_words[0] in words:
        return False
    return is_subject(words[0]) and is_subject(other_words[0])


def _candidates(name: str, names: Sequence[str]) -> list[str]:
    """Return the names that share the rarest starts or ends of a name's words. To score every name would be slow."""
    words, everything = name.removeprefix(ARCHIVE).split("-"), " ".join(names)
    counts = {clue: everything.count(clue) for word in words if word for clue in (word[:3], word[-3:])}
    found: dict[str, None] = {}
    for _, clue in sorted((count, clue) for clue, count in counts.items() if count)[:3]:
        if len(found) < _MOST_CANDIDATES:
            found |= dict.fromkeys(sorted(other for other in names if clue in other)[:_MOST_CANDIDATES])
    return list(found)


def _name_similarity(one: str, other: str) -> float:
    """Score 1 for the same words in any order or spelling, 0.9 for one word more, and else the share in common."""
    few, many = sorted((re.split("[-/]", one), re.split("[-/]", other)), key=len)
    shared = sum(any(_same_word(word, each) for each in many) for word in few)
    numbers, other_numbers = re.findall(r"\d+", one), re.findall(r"\d+", other)
    if numbers == other_numbers or not (numbers and other_numbers):  # 2026-03-04 is not 2026-04-03.
        if shared == len(many) or "".join(few) == "".join(many):
            return 1
        if shared == len(few) == len(many) - 1:
            return 0.9
    return min(0.8, 2 * shared / (len(few) + len(many)))


def _same_word(one: str, other: str) -> bool:
    if one == other or one.removesuffix("s") == other.removesuffix("s"):
        return True
    # Numbers and short words that differ at all are different things: 2024 and 2025, Tim and Tom.
    if min(len(one), len(other)) < 4 or not (one + other).isalpha() or one[0] != other[0]:
        return False
    if abs(len(one) - len(other)) > 2 or len(set(one) ^ set(other)) > 3:
        return False
    return sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= 0.76
