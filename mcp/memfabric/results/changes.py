"""What history is made of."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memfabric.markdown import names

OUTSIDE = "outside"  # The client of an edit that was made without MemFabric.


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
    purged: bool = False

    @property
    def is_erased(self) -> bool:
        """Whether history lacks its text, so that it cannot be undone."""
        return self.purged or self.action == "purge" or not self.files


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
    kept_in: tuple[str, ...]  # Files that were added to since, and keep those entries.
