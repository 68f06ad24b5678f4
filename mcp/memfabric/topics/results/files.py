"""Files, as they are listed and read."""

from dataclasses import dataclass
from datetime import date, datetime

from memfabric.markdown.document import Document, Entry, Heading
from memfabric.markdown.header import Header
from memfabric.markdown.names import RULES, is_archived
from memfabric.search.results import FileInfo, FolderInfo
from memfabric.store.changes import Change
from memfabric.store.rules import Rules
from memfabric.store.spaces import Spaces
from memfabric.topics.agenda import Todo, Upcoming
from memfabric.view.project import Project

__all__ = [
    "RULES",
    "Day",
    "Entry",
    "File",
    "Header",
    "Overview",
    "is_archived",
]


@dataclass(frozen=True)
class File:
    name: str
    text: str
    version: str
    size: int
    updated: datetime
    header: Header
    entries: tuple[Entry, ...]
    backlinks: tuple[str, ...] = ()
    broken_links: tuple[str, ...] = ()

    @property
    def title(self) -> Heading | None:
        return Document(self.text).title


@dataclass(frozen=True)
class Overview:
    now: datetime  # In the user's time zone.
    topics: int
    archived: int
    recent: tuple[FileInfo, ...]  # Pinned topics, then the most recently changed.
    pinned: tuple[File, ...]
    rules: Rules | None  # None if they cannot be read, which is among the problems.
    rule_and_pin_changes: tuple[Change, ...]  # Of the last week.
    problems: tuple[str, ...]
    tidying_due: str  # The sentences that say that a review or tidying is due, or empty.
    spaces: Spaces
    todos: tuple[Todo, ...] = ()
    coming_up: tuple[Upcoming, ...] = ()  # The next 14 days, the soonest first.
    project: Project | None = None
    # For the listing of one folder:
    folder: str | None = None
    topics_here: int = 0  # Without those of the folders below.
    folders: tuple[FolderInfo, ...] = ()  # The other branches.


Day = date | str | None  # A date, or an ISO date or timestamp.
