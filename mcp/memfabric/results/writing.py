"""What a write did, and what it noticed."""

from dataclasses import dataclass, field
from datetime import date

from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.results.limits import COMFORTABLE_BYTES


@dataclass(frozen=True)
class Placed:
    """An entry, and the name of its file."""

    name: str
    entry: Entry


@dataclass(frozen=True)
class Losses:
    entries: int = 0  # How many entries are no longer there word for word.
    details: tuple[str, ...] = ()  # The names, numbers and dates that no longer appear, the surest first.
    revived: int = 0  # Entries that have lost their superseded or expires mark.
    unpinned: bool = False

    def __bool__(self) -> bool:
        return bool(self.entries or self.details or self.revived or self.unpinned)


@dataclass(frozen=True)
class Remembered:
    name: str
    change: int | None  # None if nothing had to change.
    date: date
    added: bool
    known: bool  # The file had this text on this date already.
    outdated: bool  # What it had is superseded, and stays so.
    created: bool
    entries: int
    size: int
    version: str
    said_before: Entry | None  # The same text in the same file, on another date.
    superseded: tuple[Placed, ...]
    superseded_before: bool  # `replaces` found only what was superseded already.
    overfills_pin: bool  # The file is pinned, and too long for a listing to show whole.
    similar: tuple[Placed, ...]
    close_names: tuple[str, ...]
    namesakes: tuple[str, ...] = ()  # The files of other folders that have the new file's name.

    @property
    def should_split(self) -> bool:
        return self.size > COMFORTABLE_BYTES and self.entries > 1 and not names.is_archived(self.name)


@dataclass(frozen=True)
class Updated:
    name: str
    change: int | None  # None if the text was like this already.
    version: str
    entries: int
    size: int
    description: str
    lost: Losses = field(default_factory=Losses)
    still_in: tuple[str, ...] | None = None  # After forgetting: the files in which the text still occurs.
