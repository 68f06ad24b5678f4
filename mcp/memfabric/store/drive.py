"""Whether the memory dir is there. A drive that is unplugged must not look like the deletion of every file."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memfabric.errors import Unreadable
from memfabric.store import disk


class Drive:
    """Knows the memory dir by its device and inode, since an unplugged drive leaves an empty mount point behind."""

    def __init__(self, root: Path, record: Path, had_notes: Callable[[], bool]) -> None:
        self._root = root
        self._record = record
        self._had_notes = had_notes
        self._accepted = b""

    def require(self) -> None:
        if (identity := self._identity()) == self._accepted:
            return
        recorded = b""
        with suppress(OSError):
            recorded = self._record.read_bytes()
        if recorded != identity:
            same_path = recorded.partition(b"\n")[2] == identity.partition(b"\n")[2]
            if same_path and not any(self._root.rglob("*.md")) and self._had_notes():
                raise Unreadable(
                    f"The memory folder {self._root} is empty and is not the one that was there, so its drive seems to "
                    "be missing. Connect it. To go on with this folder instead, put any .md file in it."
                )
            self.accept()
        self._accepted = identity

    def accept(self) -> None:
        """Take the directory that is there now for the memory dir."""
        with suppress(OSError):
            disk.write(self._record, self._identity())

    def _identity(self) -> bytes:
        try:
            status = os.stat(f"{self._root}/.")
        except OSError:
            raise Unreadable(f"The memory folder {self._root} is missing. Reconnect its drive, or create it.") from None
        return os.fsencode(f"{status.st_dev} {status.st_ino}\n{self._root}")
