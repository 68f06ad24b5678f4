"""What the index answers: the entries that a search finds, and the facts about files and folders."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from memfabric.markdown.dates import Period
from memfabric.markdown.document import Entry
from memfabric.store.spaces import Level

Progress = Callable[[int, int], None]
Dates = Literal["told", "about", "both"]  # What a period goes by: the day an entry was told, or those it is about.
Order = Literal["name", "recent", "oldest", "largest"]
Role = Literal["user", "assistant", ""]

# A hit with one of these labels, and no place in its file, stands for the file's header or its title.
HEADER, TITLE = "header", "title"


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
    has_phrase: bool = False  # Whether it has a phrase that the query put in quotation marks.

    @property
    def is_description(self) -> bool:
        """Tell whether this is a file's description, header or title, as its label says, and not an entry."""
        return not self.entry.end


def oldest_first(hits: Iterable[Hit]) -> list[Hit]:
    """Sort hits by the day that they were told, the undated first."""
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
    absent_phrases: tuple[str, ...] = ()  # The quoted phrases that no entry has.
    periods: dict[str, Period] = field(default_factory=dict)  # How words such as "next week" were read.
    asks_for: Role = ""  # Whose words the query is after, where it says so.


@dataclass(frozen=True, slots=True)
class FileInfo:
    """What the listing says about a file."""

    name: str
    path: str
    entries: int
    size: int
    updated: datetime
    pinned: bool
    description: str
    first_line: str
    told: date | None = None  # The day of its newest dated entry, or else that in its name.


@dataclass(frozen=True, slots=True)
class FolderInfo:
    """What the listing says about a folder."""

    name: str  # Empty for the top.
    topics: int
    archived: int
    updated: datetime | None
    newest: tuple[str, ...]  # The names of the topics that were changed last.
    level: Level


@dataclass(frozen=True)
class Totals:
    files: int
    entries: int
    size: int
