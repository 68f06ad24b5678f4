"""What sync reports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

# Why one side cannot give or take a file.
Problem = Literal[
    "hidden", "read_only", "append_only", "bad_name", "clash", "unreadable", "too_large", "being_saved", "stale"
]
Reason = Literal[Problem, "unsent", "too_large_to_send", "left_grant", "purged_on_hub", "purged_here"]
Where = Literal["hub", "local"]


@dataclass(frozen=True, slots=True)
class Waiting:
    """A file that differs between the two sides, and why."""

    path: str
    reason: Reason
    side: Where  # Where the cause lies.


@dataclass(frozen=True)
class SyncRound:
    """What a round did, or in a dry run would do. Files are given by path."""

    url: str
    received: tuple[str, ...] = ()
    sent: tuple[str, ...] = ()
    deleted_here: tuple[str, ...] = ()
    deleted_on_hub: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    waiting: tuple[Waiting, ...] = ()
    batch: str | None = None  # In the history of each side that changed.
    first: bool = False
    hub_replaced: bool = False  # Its history was replaced or rolled back, so this was a first round again.
    dry_run: bool = False
    spaces: tuple[str, ...] = ()  # The token's, unless it has all.

    @property
    def moved(self) -> bool:
        return bool(self.received or self.sent or self.deleted_here or self.deleted_on_hub)


@dataclass(frozen=True)
class SyncStatus:
    url: str
    last_round: datetime | None  # When the hub and this memory were last known to be in step.
    waiting: tuple[Waiting, ...] = ()
    failure: str | None = None  # Why the latest attempt failed.


@dataclass(frozen=True)
class HubPurge:
    """What came of a replica's purge on its hub."""

    url: str
    outcome: Literal["erased", "in_history", "not_sent"]
    failure: str | None = None
