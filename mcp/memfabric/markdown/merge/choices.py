"""What a merge reports where both sides changed one thing, and how its caller chooses."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

T = TypeVar("T")

Keep = Literal["both", "ours", "theirs"]
Kind = Literal["field", "entry", "line"]


@dataclass(frozen=True, slots=True)
class Conflict:
    """Both sides changed something, each in its own way. A side that removed it has an empty text."""

    number: int  # It counts from 0, and is the same whenever the same texts are merged.
    kind: Kind
    base: str
    ours: str
    theirs: str
    path: str = ""


Chooser = Keep | Callable[[Conflict], Keep]


@dataclass
class Choices:
    """Collects the conflicts of one merge, and asks the caller what to keep of each."""

    keep: Chooser
    mark: bool = False
    conflicts: list[Conflict] = field(default_factory=list)
    path: str = ""
    last_mark: int = 0  # The highest number that a conflict's mark in the file has.

    def in_file(self, path: str, last_mark: int = 0) -> "Choices":
        """Return the choices for one file. They add to the same list of conflicts."""
        return replace(self, path=path, last_mark=last_mark)

    def ask(self, kind: Kind, base: str, ours: str, theirs: str) -> Keep:
        base, ours, theirs = (text.strip("\n") for text in (base, ours, theirs))
        conflict = Conflict(len(self.conflicts), kind, base, ours, theirs, self.path)
        self.conflicts.append(conflict)
        return self.keep if isinstance(self.keep, str) else self.keep(conflict)

    def next_mark(self) -> int | None:
        """Return the number for a new mark in the file, or None if conflicts are not marked."""
        self.last_mark += 1
        return self.last_mark if self.mark else None


def changed(base: T, ours: T, theirs: T) -> T:
    """Return the version that differs from the base. If both do, it is theirs."""
    return ours if theirs == base else theirs


def collide(base: T, ours: T, theirs: T) -> bool:
    """Tell whether both sides changed something, and differently."""
    return ours != base and theirs != base and ours != theirs
