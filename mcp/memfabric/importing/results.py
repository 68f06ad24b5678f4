"""What an import did."""

from dataclasses import dataclass

from memfabric.importing.sources import Skip
from memfabric.markdown.document import Entry


@dataclass(frozen=True)
class Archived:
    name: str
    change: int | None  # None if every turn was there already.
    added: int
    known: int


@dataclass(frozen=True)
class ImportReport:
    """What an import did or, in a dry run, would do."""

    id: str | None  # For `undo_import`. None if nothing was changed.
    format: str
    dry_run: bool
    topics_created: int
    topics_extended: int
    archive_files_created: int
    archive_files_extended: int
    entries_added: int
    entries_known: int  # Left out because the memory has them, or had them from an earlier import.
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]
    updated: tuple[str, ...] = ()  # The names of the files in which the source changed or removed something.
    folder: str = ""  # That it went into.
    flattened: bool = False  # Whether the source had folders that were not kept.
    chats_to_digest: int = 0


@dataclass(frozen=True)
class ImportUndone:
    id: str
    files: tuple[str, ...]  # Those that were deleted, or put back as they were.
    kept_in: tuple[str, ...]  # Those of them that were added to since, and keep those entries.
    left: tuple[Skip, ...]  # What could not be taken back.


@dataclass(frozen=True)
class UnreadChat:
    name: str
    title: str
    turns: tuple[Entry, ...]  # The user's, with long ones shortened.


@dataclass(frozen=True)
class DigestBatch:
    id: str | None  # For `mark_digested`. None if no chat is due.
    chats: tuple[UnreadChat, ...]  # The newest first.
    due: int  # Chats that have unread turns, these included.


@dataclass(frozen=True)
class Digested:
    change: int
    chats: int
    already: bool  # Whether the batch had been marked before.
    due: int
