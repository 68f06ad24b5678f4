"""Moving in: one module per source format parses, and the memory's own rules take the result in."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO

from memfabric.errors import TooLarge
from memfabric.importing.formats.detect import recognize
from memfabric.importing.plan import ImportReport, check_free_space
from memfabric.memory import Memory
from memfabric.results.sources import Skip
from memfabric.search.index import Progress

__all__ = ["MAX_UPLOAD_BYTES", "ImportReport", "Skip", "check_free_space", "check_upload_size", "import_file"]

MAX_UPLOAD_BYTES = 1024**3


def import_file(
    memory: Memory,
    file: Path | IO[bytes],
    *,
    name: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """Import a local file or folder, or an open file that can seek. Nothing that it mentions is fetched.

    `name` is what the user calls the file, if it was saved under another. `progress` gets the number of chats,
    topics and notes done, and their total, which is 0 for as long as the source is being checked.
    """
    with ExitStack() as stack:
        source = recognize(file, name, stack)
        return memory.take_in(source.format, source.read, dry_run=dry_run, progress=progress)


def check_upload_size(size: int) -> None:
    """Refuse an upload or a download, by its announced size or by what has arrived so far."""
    if size > MAX_UPLOAD_BYTES:
        raise TooLarge("A file sent over the network may have 1 GB at most. Import it from a local disk.")
