"""What sync reports, and what the two sides tell each other."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

ROUTE = "/api/sync/v1"
WAIT_SECONDS = 25  # How long a hub holds a request for news. Proxies cut one off after 30 s or more.
LARGEST_MESSAGE = 48 << 20  # Room for the largest file, as JSON writes it.

# Why a file stays as it is on one side.
Problem = Literal["hidden", "read_only", "append_only", "bad_name", "clash", "unreadable", "too_large", "stale"]
Reason = Literal[Problem, "unsent", "purged_on_hub", "purged_here"]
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


@dataclass(frozen=True, slots=True)
class Position:
    """A place in one side's history. A restored history uses a number again, but not with the same `nonce`."""

    number: int
    nonce: str
    scope: str = ""  # Changes when files come into view, or leave it, with no change in history.


@dataclass(frozen=True, slots=True)
class FileState:
    path: str
    sha: str | None = None  # None if there is no such file.
    size: int = 0
    text: str | None = None  # Left out of a listing.
    purges: tuple[str, ...] = ()  # A random mark for each purge that cut its text or its past.
    clients: dict[str, int] = field(default_factory=dict)  # Who changed it, each with their latest change.
    problem: Problem | None = None


@dataclass(frozen=True, slots=True)
class Move:
    """A rename or a merge, and the change that made it."""

    number: int
    source: str
    target: str


@dataclass(frozen=True)
class Changes:
    position: Position
    files: list[FileState]
    moves: list[Move]
    complete: bool  # Whether every file is listed, changed or not.
    is_owner: bool = False
    spaces: tuple[str, ...] = ()  # The caller's, unless it has all.


@dataclass(frozen=True)
class PastWanted:
    paths: list[str]
    since: int
    shas: list[str]


@dataclass(frozen=True)
class Past:
    texts: list[str]  # The versions that were asked for by SHA-256, as far as history has them.
    additions: list[str]  # Entries that were added since, as opposed to made by correcting an older one.


@dataclass(frozen=True, slots=True)
class Put:
    """Set a file to `text`, or delete it, provided that it is still the version `expected`."""

    path: str
    expected: str | None
    text: str | None
    moved_to: str | None = None


@dataclass(frozen=True, slots=True)
class Ticket:
    """Names a write, so that its sender can learn later whether it was made: the batch's next change `after`."""

    batch: str
    after: int


@dataclass(frozen=True)
class Write:
    ticket: Ticket
    client: str  # Whose work it carries.
    puts: list[Put]


@dataclass(frozen=True)
class Written:
    """A write is made whole, or not at all."""

    number: int | None
    refused: dict[str, Problem]


@dataclass(frozen=True, slots=True)
class PurgeMark:
    key: str  # A hash of the path, as a purged file's name must not be kept.
    nonce: str
