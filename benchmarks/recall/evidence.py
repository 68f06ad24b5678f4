"""How much of a question's evidence a reply shows."""

import re
from collections import Counter
from functools import cached_property

from benchmarks.datasets import Conversation, Question, Turn

_RUN_WORDS = 6
_RUNS_NEEDED = 5

Run = tuple[str, ...]


class Evidence:
    """A turn is shown if the reply has all of it.

    BEAM's turns are too long for that, so there it takes five runs of six words that no other turn has.
    """

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation

    def shown(self, question: Question, reply: str) -> float:
        if self._conversation.dataset == "BEAM":
            runs = _runs(reply)
            count = sum(len(self._own_runs[turn] & runs) >= _RUNS_NEEDED for turn in question.evidence)
        else:
            count = sum(f" {turn.entry}\n" in f"{reply}\n" for turn in question.evidence)
        return count / (len(question.evidence) or 1)

    @cached_property
    def _own_runs(self) -> dict[Turn, set[Run]]:
        cited = {turn: _runs(turn.text) for question in self._conversation.questions for turn in question.evidence}
        wanted = set[Run]().union(*cited.values())
        turns = (turn for session in self._conversation.sessions for turn in session.turns)
        holders = Counter(run for turn in turns for run in _runs(turn.text) & wanted)
        return {turn: {run for run in runs if holders[run] == 1} for turn, runs in cited.items()}


def _runs(text: str) -> set[Run]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(_RUN_WORDS)), strict=False))
