"""Runs a data set, and lays out its tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.datasets import Conversation
from benchmarks.recall.asking import BM25, MEMFABRIC, SIGNALS, Outcome, ask
from benchmarks.recall.scoring import scores
from benchmarks.tables import table

# The weights were chosen on these conversations, and on nothing else.
TUNED_ON = {
    "BEAM": ("500K-1", "500K-7", "500K-11", "500K-19", "500K-24"),
    "LoCoMo": ("conv-26", "conv-41", "conv-43", "conv-47", "conv-49"),
}
_HEADLINES = ("any@1", "any@10", "evidence")


def report(conversations: Sequence[Conversation], *, signals: bool = False) -> Iterator[str]:
    groups: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    dataset = conversations[0].dataset
    for conversation in conversations:
        half = ["tuned on" if conversation.id in TUNED_ON[dataset] else "held out"] if dataset in TUNED_ON else []
        for system, outcomes in ask(conversation, signals=SIGNALS if signals else ()).items():
            for outcome in outcomes:
                for group in ("all", *half, outcome.question.category):
                    groups[group][system].append(outcome)

    halves = [group for group in ("all", "tuned on", "held out") if group in groups]
    rows = [
        (group, system, len(groups[group][system]), scores(groups[group][system]))
        for group in [*halves, *sorted(groups.keys() - halves)]
        for system in (MEMFABRIC, BM25)
    ]
    columns = ["Questions", "Search", "n", *rows[0][3]]
    yield table(dataset, columns, ([*row, *(f"{value:.1f}" for value in found.values())] for *row, found in rows))

    if signals:
        shown = halves[1:] or halves
        columns = ["Signal", *(f"{name}, {group}" for group in shown for name in _HEADLINES)]
        gains = ([signal, *(gain for group in shown for gain in _gains(groups[group], signal))] for signal in SIGNALS)
        yield table(f"{dataset}: points that each signal adds to all the others", columns, gains)


def _gains(systems: dict[str, list[Outcome]], signal: str) -> list[str]:
    whole, without = scores(systems[MEMFABRIC]), scores(systems[signal])
    return [f"{whole[name] - without[name]:+z.1f}" for name in _HEADLINES]
