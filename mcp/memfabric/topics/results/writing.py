"""What a write did, and what it noticed."""

import datetime
from dataclasses import dataclass, field

from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.store.limits import COMFORTABLE_BYTES


@dataclass(frozen=True)
class Placed:
    """An entry, and the name of its file."""

    name: str
    entry: Entry


@dataclass(frozen=True)
class Marks:
    """What an entry's heading is to say."""

    date: datetime.date | None
    expires: datetime.date | None = None
    superseded: bool = False


@dataclass(frozen=True)
class Listed:
    """What a write means for every listing."""

    cut_pins: tuple[str, ...] = ()  # The pinned files that it cannot show whole.
    cut_rules: tuple[str, ...] = ()  # The lines of the rules that it leaves out.
    outdated_pins: tuple[Placed, ...] = ()  # Pinned lines that seem to say what has just been changed.
    outdated_descriptions: tuple[Placed, ...] = ()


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
    date: datetime.date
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
    known_as: Entry | None = None
    settled: bool = False  # What it had was marked as in conflict, and no longer is.
    superseded_item: bool = False  # It was one item of an entry, whose others still hold.
    as_history: bool = False  # The call has marked its own entry as superseded.
    told_ahead: Entry | None = None  # An entry of the file with a date that is still to come.
    listed: Listed = field(default_factory=Listed)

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
    merged: bool = False  # Someone else had changed the file, and both changes are kept.
    listed: Listed = field(default_factory=Listed)
