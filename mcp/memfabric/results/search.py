"""What a search finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from memfabric.markdown.document import Entry
from memfabric.markdown.names import fold

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Hit:
    name: str
    entry: Entry
    score: float  # Comparable within one search only.
    coverage: float = 0.0  # The share of the query that the entry holds, 0 to 1. Rare words count for more.

    @property
    def is_description(self) -> bool:
        """A file with no entries is found by its description, which has no place among them."""
        return not self.entry.end


@dataclass(frozen=True, slots=True)
class Matches:
    hits: tuple[Hit, ...]  # The part of the ranking that was asked for.
    total: int
    files: tuple[str, ...] = ()  # The ten best, whatever the offset.
    terms: dict[str, float] = field(default_factory=dict)  # The stems looked for, and what each is worth.


class Match(NamedTuple):
    hit: Hit
    text: str  # The entry, or of a long one the part that matches.


@dataclass(frozen=True)
class ProjectScope:
    """A topic belongs to the repository with the longest name that its own starts with."""

    project: str
    repositories: frozenset[str]

    def is_own(self, name: str) -> bool:
        return bool(self.project) and self._owner(name) == self.project

    def is_foreign(self, name: str) -> bool:
        return self._owner(name) not in ("", self.project)

    def _owner(self, name: str) -> str:
        parts = fold(name).split("-")
        starts = ("-".join(parts[:length]) for length in range(len(parts), 0, -1))
        known = (start for start in starts if start == self.project or start in self.repositories)
        # This one name gives away a repository that the machine has never had.
        return next(known, "-".join(parts[:-1]) if parts[-1] == "architecture" else "")
