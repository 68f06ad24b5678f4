"""What each client has learned or changed, entry by entry."""

from dataclasses import dataclass
from typing import Literal

from memfabric.markdown.document import Entry
from memfabric.store.changes import Event


@dataclass(frozen=True)
class EntryChange:
    kind: Literal["learned", "corrected", "superseded", "forgot"]
    name: str  # Of the file, as it is called now.
    entry: Entry
    was: Entry | None = None
    key: str | None = None  # As `File.key_of` gives it, if the file still has the entry as this change left it.


@dataclass(frozen=True)
class NewsItem:
    event: Event
    entries: tuple[EntryChange, ...]  # None for an import, a captured conversation, a rename or the rules.
    more_entries: int = 0


@dataclass(frozen=True)
class ClientNews:
    client: str
    items: tuple[NewsItem, ...]  # The newest first.
    has_more: bool
