"""Reading a judge's reply, and the two measures that need no judge."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import Literal

Label = Literal["correct", "partly", "wrong", "unreadable"]

CREDIT: dict[Label, float] = {"correct": 1, "partly": 0.5, "wrong": 0, "unreadable": 0}

_LABELLED = re.compile(r"""["']label["']\s*:\s*["']([^"']*)["']""", re.I)
_ARTICLES = {"a", "an", "the"}


def label_in(reply: str, *, partly: bool = False) -> Label:
    """The one label that a reply gives, in a JSON object or as its only word. Prose is not guessed at."""
    said = {label.lower() for label in _LABELLED.findall(reply) or [reply.strip("\"'`*. \n")]}
    if said == {"correct"}:
        return "correct"
    if said == {"partly"} and partly:
        return "partly"
    return "wrong" if said == {"wrong"} else "unreadable"


def overall(points: Sequence[Label]) -> Label:
    """One label for all the points of a rubric."""
    if "unreadable" in points:
        return "unreadable"
    return points[0] if len(set(points)) == 1 else "partly"


def token_f1(answer: str, reference: str) -> float:
    """Shared words, from 0 to 1, with no regard to case, punctuation or articles."""
    ours, theirs = _words(answer), _words(reference)
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


def wilson_interval(correct: float, total: int) -> tuple[float, float]:
    """The 95% confidence interval of a share, which holds for few questions and near 0 and 1 too."""
    z = NormalDist().inv_cdf(0.975)
    middle = (correct + z**2 / 2) / (total + z**2)
    reach = z * sqrt(correct * (total - correct) / total + z**2 / 4) / (total + z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def _words(text: str) -> Counter[str]:
    plain = "".join(c for c in text.casefold() if unicodedata.category(c)[0] not in "PS")
    return Counter(word for word in plain.split() if word not in _ARTICLES)
