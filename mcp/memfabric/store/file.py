"""A file's text, as it was read or as it will be written."""

import os
import time
from dataclasses import dataclass
from functools import cached_property

from memfabric.markdown.document import Document
from memfabric.markdown.identity import version_of

_CLOCK_TICK_NS = 50_000_000


@dataclass(frozen=True)
class StoredFile:
    path: str
    text: str
    modified: float = 0.0
    stamp: str = ""
    has_bom: bool = False  # The file on the disk starts with a byte order mark, which is no part of its text.
    copied: frozenset[str] = frozenset()  # Ids in its text that another file holds, and that so count for nothing.

    @cached_property
    def document(self) -> Document:
        return Document(self.text, copied=self.copied)

    @cached_property
    def version(self) -> str:
        return version_of(self.text)

    @cached_property
    def size(self) -> int:
        return len(self.text.encode())


def stamp_of(status: os.stat_result) -> str:
    """Return a value that changes when a file does, without reading it. An empty one means that it must be read."""
    # A second edit within one tick of the file system's clock would leave the same stamp.
    now = time.time_ns()
    if abs(now - status.st_mtime_ns) < _CLOCK_TICK_NS or abs(now - status.st_ctime_ns) < _CLOCK_TICK_NS:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
