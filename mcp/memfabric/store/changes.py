"""What history is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memfabric.markdown import names

OUTSIDE = "outside"  # The client of an edit that was made without MemFabric.

RECORDS_ONLY = "records"  # The action of a change that stores records and touches no file. No log shows it.
TIDY_PREFIX = "tidy-"  # Starts the batch of an unattended run.
EventKind = Literal["change", "import", "sync", "capture", "undos", "tidy"]


@dataclass(frozen=True, slots=True)
class Edit:
    """One file's text before and after a change. None means that the file did not exist."""

    path: str
    before: str | None
    after: str | None

    @property
    def name(self) -> str:
        return names.label(self.path)


@dataclass(frozen=True, slots=True)
class Touch:
    """What a change did to one file, without its text."""

    path: str
    kind: Literal["created", "changed", "deleted"]
    pinned: bool | None = None  # Set only if the change pinned or unpinned the file.
    into: str | None = None  # The path that a deleted file was renamed to, or merged into.

    @property
    def name(self) -> str:
        return names.label(self.path)


@dataclass(frozen=True, slots=True)
class Change:
    number: int
    at: datetime
    client: str
    action: str
    files: tuple[Touch, ...]
    batch: str | None = None
    undone_by: int | None = None
    purged: bool = False  # Some of what it did has left history.
    irreversible: bool = False  # What it replaced has, so an undo would only lose text.

    @property
    def is_erased(self) -> bool:
        """Tell whether history lacks its text, so that it cannot be undone."""
        return self.irreversible or self.action == "purge" or not self.files


@dataclass(frozen=True, slots=True)
class Event:
    """A change, or all those of one import, one round of sync, one captured conversation, or the undo of a batch."""

    kind: EventKind
    latest: Change
    first: int  # The number of its first change.
    changes: int
    undone: int  # How many of them stand undone.
    state: Literal["standing", "partly undone", "undone"]
    files: tuple[str, ...]  # The names of the first few.
    file_count: int

    @staticmethod
    def kind_of(change: Change) -> EventKind:
        if change.batch and change.batch.startswith(TIDY_PREFIX):
            return "tidy"
        if change.batch:
            return "undos" if change.action == "undo" else "sync" if change.action == "sync" else "import"
        return "capture" if change.action == "archive" else "change"


@dataclass(frozen=True, slots=True)
class Deleted:
    """A file that is gone, and the change that deleted it."""

    path: str
    change: Change
    name_taken: bool = False  # Another file has been made under its name since.

    @property
    def name(self) -> str:
        return names.label(self.path)


@dataclass(frozen=True, kw_only=True)
class Filter:
    """What a change must meet. None stands for any."""

    before: int | None = None  # This and `after` are the numbers of changes.
    after: int | None = None
    since: float | None = None
    client: str | None = None
    action: str | None = None
    batch: str | None = None
    request: str | None = None
    numbers: Sequence[int] | None = None
    text: str | None = None  # Words of a line that it added or removed, or of a file's path.


def undo_batch(batch: str) -> str:
    """Return the batch of the changes that take another back."""
    return f"undo-{batch}"


@dataclass(frozen=True, slots=True)
class Origin:
    """Who made a change, and why."""

    client: str
    action: str
    at: float
    batch: str | None = None
    request: str | None = None  # A fingerprint of the call, to know it if it is sent again.


@dataclass(frozen=True)
class Undone:
    change: int | None
    undone: int
    files: tuple[str, ...]
    kept_in: tuple[str, ...]  # Files that have been changed since, and keep those changes.
