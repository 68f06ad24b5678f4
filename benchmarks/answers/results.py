"""What became of each conversation and each question."""

from dataclasses import dataclass, field
from statistics import fmean

from pydantic import BaseModel

from benchmarks.answers.dialogue import Dialogue
from benchmarks.answers.grading import CREDIT, Label
from benchmarks.datasets import Conversation, Question


class Built(BaseModel):
    """A conversation's memory, as it was when the questions were asked."""

    sessions: list[Dialogue] = []
    topics: int = 0
    topic_bytes: int = 0
    archived: int = 0
    problems: list[str] = []


class Graded(BaseModel):
    answer: Dialogue
    verdicts: dict[str, Dialogue]  # By standard, or by a rubric's point.
    labels: dict[str, Label]  # By standard.
    points: list[Label] = []  # A rubric's.

    def credit(self, standard: str) -> float:
        return fmean(CREDIT[label] for label in self.points or [self.labels[standard]])


@dataclass
class Outcome:
    conversation: Conversation
    built: Built | None = None
    graded: dict[Question, Graded] = field(default_factory=dict)
    errors: dict[Question, str] = field(default_factory=dict)

    @property
    def unasked(self) -> list[Question]:
        done = self.graded.keys() | self.errors.keys()
        return [question for question in self.conversation.questions if question not in done]
