"""What reorganizing did, and what is still worth tidying."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from memfabric.store.changes import Edit
from memfabric.topics.results.writing import Losses


@dataclass(frozen=True)
class Outcome:
    """What one operation did."""

    type: str
    sources: tuple[str, ...]
    targets: tuple[str, ...] = ()
    entries: int = 0  # How many were carried over word for word.
    repeats: int = 0  # How many more were left out, as another source had them too.
    blurred: tuple[str, ...] = ()  # Subjects whose entries can no longer be told apart.
    lost: Losses = field(default_factory=Losses)
    relinked: tuple[str, ...] = ()
    broken_links_in: tuple[str, ...] = ()
    left_empty: bool = False
    undone: int | None = None
    removed: tuple[str, ...] = ()  # By an undo.
    outdated: int = 0  # Entries of a conflict copy that stay out, as the original has since lost or changed them.
    conflicts: int = 0  # Entries of a merge's result that are marked as in conflict.


@dataclass(frozen=True)
class Reorganized:
    change: int | None
    outcomes: tuple[Outcome, ...]
    undescribed: tuple[str, ...]  # Topics that were given other entries, and have no description.
    cut_pins: tuple[str, ...] = ()  # If it wrote to a pinned file, those that a listing cannot show whole.


@dataclass(frozen=True)
class Preview:
    """What a reorganization would do."""

    outcomes: tuple[Outcome, ...]
    edits: tuple[Edit, ...]
    versions: Mapping[str, str]  # Of the files that would change, for the first operation to carry.


Kind = Literal[
    "conflict-copy", "conflict", "reconcile", "broken-link", "expired", "merge", "split", "vague-name", "archive"
]


@dataclass(frozen=True)
class TidyStep:
    kind: Kind
    files: tuple[str, ...]
    reason: str
    tool: str  # The call that mends it.
    arguments: Mapping[str, Any]
    needs_judgement: bool = False  # An argument is a <placeholder>, and the call is refused until that is filled in.
