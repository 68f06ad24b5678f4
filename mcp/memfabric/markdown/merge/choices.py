"""What a merge reports where both sides changed one thing, and how its caller chooses."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

T = TypeVar("T")

Keep = Literal["both", "ours", "theirs"]
Kind = Literal["field", "entry", "line"]


@dataclass(frozen=True, slots=True)
class Conflict:
    """Both sides changed something, each in its own way. A side that removed it has an empty text."""

    number: int  # From 0, and the same whenever the same texts are merged.
    kind: Kind
    base: str
    ours: str
    theirs: str
    path: str = ""
    ids: tuple[str, ...] = ()  # The entries that stay because of it.


Chooser = Keep | Callable[[Conflict], Keep]


@dataclass
class Choices:
    """Collects the conflicts of one merge, and asks the caller what to keep of each."""

    keep: Chooser
    mark: bool
    conflicts: list[Conflict] = field(default_factory=list)

    def ask(self, kind: Kind, path: str, base: str, ours: str, theirs: str, ids: tuple[str, ...] = ()) -> Keep:
        base, ours, theirs = (text.strip("\n") for text in (base, ours, theirs))
        conflict = Conflict(len(self.conflicts), kind, base, ours, theirs, path, ids)
        self.conflicts.append(conflict)
        return self.keep if isinstance(self.keep, str) else self.keep(conflict)


@dataclass
class FileChoices:
    """The choices for one file's lines and fields. It numbers the marks that it writes in that file."""

    choices: Choices
    path: str
    last_number: int  # The highest that a mark in the file has.

    def ask(self, kind: Kind, base: str, ours: str, theirs: str) -> Keep:
        return self.choices.ask(kind, self.path, base, ours, theirs)

    def next_number(self) -> int | None:
        """Return the number for a new mark, or None if conflicts are not marked."""
        self.last_number += 1
        return self.last_number if self.choices.mark else None


def changed(base: T, ours: T, theirs: T) -> T:
    """Return the version that differs from the base. If both do, it is theirs."""
    return ours if theirs == base else theirs


def collide(base: T, ours: T, theirs: T) -> bool:
    """Say whether both sides changed something, and differently."""
    return base != ours != theirs != base
