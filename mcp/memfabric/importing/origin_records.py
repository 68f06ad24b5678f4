"""What history knows of where files came from, and of how far a digest has read them."""

import re
import zlib
from collections import Counter
from typing import NamedTuple

EARLIER_RELEASE = "release:"  # Opens the source of a note that was imported before sources were recorded.

_SOURCE = re.compile(r"\ufeff?---\s*\n(?:(?!---).*\n)*?source:[ \"']*(?P<id>.*?)[ \"']*\r?\n")
_ID = re.compile(r"(?:chatgpt|claude|claude-project|document|purged):[\w-]+")


class Record(NamedTuple):
    """That an import brought something to a file."""

    key: str  # What the source calls it: a chat's id, a topic's name, a note's path.
    path: str
    folder: str = ""  # The name of the folder that the import went into.
    source: str | None = None  # For a note, which collection of notes it is from.
    part: str = ""  # For a fact, its id.
    base: str | None = None  # The text that was brought, unless that is just what the change added.
    replaces: int | None = None  # The id of the note's previous record.


class Imported(NamedTuple):
    """A record, and what has become of it."""

    id: int
    key: str
    folder: str
    source: str | None
    part: str
    replaces: int | None
    paths: tuple[str, ...]  # The file's paths in turn. Empty if it was purged whole.
    purged: Counter[str]  # The shapes of the lines that were purged from it.
    stands: bool  # Not if the import was undone.


class Reading(NamedTuple):
    """That a digest has read the first of the user's turns in a file, as it was after a change."""

    path: str
    since: int
    turns: int
    is_current: bool  # Whether the file is still as it was then.


def source_in(text: str) -> str:
    """The `source` in the header of a chat or a document. It goes with the file into a backup or a replica."""
    return found["id"] if (found := _SOURCE.match(text[:4096])) else ""


def blurred(key: str) -> str:
    """What is kept of a purged name: its length and 16 bits, which countless other names have too."""
    return key if _ID.fullmatch(key) else f"purged:{len(key)}-{zlib.crc32(key.encode(errors='replace')) & 0xFFFF}"
