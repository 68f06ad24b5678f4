"""Telling JSON exports apart by the shape of their records, since their file names clash."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol

from memfabric.errors import Invalid
from memfabric.importing.formats import (
    chatgpt_chats,
    chatgpt_memories,
    claude_chats,
    claude_memory,
    mem0,
    openmemory,
    server_memory,
)
from memfabric.importing.formats.bundle import Member
from memfabric.importing.formats.records import Record, records
from memfabric.importing.sources import Item, Skip


class Format(Protocol):
    """A module that reads one kind of record."""

    FORMAT: str

    def recognizes(self, record: Record) -> bool: ...

    def read(self, records: Iterable[Record]) -> Iterator[Item]: ...


# The first that fits is taken.
_FORMATS: tuple[Format, ...] = (
    chatgpt_chats,
    claude_chats,
    claude_memory,
    server_memory,
    mem0,
    openmemory,
    chatgpt_memories,
)
CHATS: tuple[Format, ...] = (chatgpt_chats, claude_chats)
_RECORDS_TRIED = 20


def format_of(member: Member) -> Format:
    sample = (record for record in islice(records(member), _RECORDS_TRIED) if not isinstance(record, Skip))
    cause = "holds no records"
    for record in sample:
        if found := next((each for each in _FORMATS if each.recognizes(record)), None):
            return found
        cause = "is JSON of an unknown format"
        if ".zip" in str(record):
            cause = "only lists the zips of an export. Download those into a folder, and import that"
    raise Invalid(f"{member.path} {cause}.")


def read(format: Format, members: Sequence[Member]) -> Iterator[Item]:
    skipped: list[Skip] = []

    def fitting() -> Iterator[Record]:
        for member in members:
            for position, record in enumerate(records(member), 1):
                if isinstance(record, Skip):
                    skipped.append(record)
                elif format.recognizes(record):
                    yield record
                else:
                    skipped.append(Skip(f"{member.path}, item {position}", "It is not shaped like the others."))

    yield from format.read(fitting())
    yield from skipped
