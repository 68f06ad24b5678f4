"""The memory's size, health and activity."""

from dataclasses import dataclass
from datetime import date, datetime

from memfabric.search.results import FileInfo, Totals
from memfabric.store.changes import Change, Event
from memfabric.sync.results import SyncStatus
from memfabric.topics.results.reorganizing import TidyStep


@dataclass(frozen=True)
class Status:
    now: datetime
    topics: Totals
    archive: Totals
    files_since_reorganize: int
    last_reorganize: date | None
    last_download: datetime | None
    largest: tuple[FileInfo, ...]
    oldest: tuple[FileInfo, ...]
    recent_changes: tuple[Change, ...]
    problems: tuple[str, ...]
    tidy_plan: tuple[TidyStep, ...]
    recent_events: tuple[Event, ...] = ()  # With an import or a captured conversation as one.
    sync: SyncStatus | None = None  # If this memory is a replica.
    chats_to_digest: int = 0
    is_confined: bool = False  # It then tells of some folders only, and not of backups.


@dataclass(frozen=True)
class DayOfActivity:
    day: date
    changes: int
    size: int  # Of all files, at the day's end.


@dataclass(frozen=True)
class Seen:
    """A client that needs no grant: one on this machine, or one that has the owner's secret."""

    client: str
    at: datetime
    spaces: tuple[str, ...]
    via: str  # stdio, hook or http.
