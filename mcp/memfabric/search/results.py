"""What a search finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from memfabric.markdown.dates import Period
from memfabric.markdown.document import Entry

Progress = Callable[[int, int], None]
Dates = Literal["told", "about", "both"]  # What a period goes by: the day an entry was told, or those it is about.
Role = Literal["user", "assistant", ""]


@dataclass(frozen=True, slots=True)
class Successor:
    """The entry that took a superseded one's place."""

    name: str
    entry: Entry


@dataclass(frozen=True, slots=True)
class Hit:
    name: str
    entry: Entry
    score: float  # Comparable within one search only.
    coverage: float = 0.0  # The share of the query that the entry holds, 0 to 1. Rare words count for more.
    speaker: str = ""  # Of a turn in the archive.
    role: Role = ""
    about: Period | None = None  # The days of the period asked for that its text is about.
    successors: tuple[Successor, ...] = ()  # The one that replaced it, then whatever replaced that.

    @property
    def is_description(self) -> bool:
        """Whether it is a file's description, or as its label says its header or title, and so none of its entries."""
        return not self.entry.end


def oldest_first(hits: Iterable[Hit]) -> list[Hit]:
    """By the day that they were told, the undated first."""
    return sorted(hits, key=lambda hit: (hit.entry.date or date.min, hit.name, hit.entry.start))


@dataclass(frozen=True, slots=True)
class Absent:
    """A word of the query that no entry has, or only the assistant's."""

    word: str
    guesses: tuple[str, ...] = ()  # The words that were matched in its place.
    assistant_has: bool = False


@dataclass(frozen=True, slots=True)
class Matches:
    hits: tuple[Hit, ...]  # The part of the ranking that was asked for.
    total: int
    files: tuple[str, ...] = ()  # The ten best, whatever the offset.
    terms: dict[str, float] = field(default_factory=dict)  # The stems looked for, and what each is worth.
    absent: tuple[Absent, ...] = ()
    periods: dict[str, Period] = field(default_factory=dict)  # How words such as "next week" were read.
    asks_for: Role = ""  # Whose words the query is after, where it says so.


@dataclass(frozen=True, slots=True)
class Upcoming:
    """Days that a topic's entry is about."""

    days: Period
    name: str
    text: str  # The entry, or of a long one the sentence with the date.
    start: int  # The entry's place in its file.
    id: str = ""  # The id of the entry. Days in the header of a file have none.
