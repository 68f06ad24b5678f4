"""Outcomes as percentages."""

from collections.abc import Sequence
from statistics import fmean

from benchmarks.recall.asking import Outcome


def measures(outcome: Outcome) -> dict[str, float]:
    gold = outcome.question.sessions
    shares = {depth: len(gold.intersection(outcome.files[:depth])) / len(gold) for depth in (1, 5, 10)}
    return {
        **{f"any@{depth}": share > 0 for depth, share in shares.items()},
        **{f"share@{depth}": share for depth, share in shares.items()},
        **{f"all@{depth}": share == 1 for depth, share in shares.items()},
        "evidence": outcome.evidence,
        "any in 10 entries": not gold.isdisjoint(outcome.files_of_ten_entries),
    }


def scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    each = [measures(outcome) for outcome in outcomes]
    return {name: 100 * fmean(measured[name] for measured in each) for name in each[0]}
