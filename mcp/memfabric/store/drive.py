"""Whether the memory dir is there. A drive that is unplugged must not look like the deletion of every file."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from memfabric.errors import Unreadable
from memfabric.store import disk


class Drive:
    """Knows the memory dir by its device and inode, since an unplugged drive leaves an empty mount point behind."""

    def __init__(self, root: Path, record: Path, had_notes: Callable[[], bool]) -> None:
        self._root = root
        self._record = record
        self._mounts_file = record.with_name("mounts.json")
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

    def note_mounts(self, in_use: Mapping[str, str]) -> None:
        """Record which subfolders are drives of their own. `in_use` has the place of each that is not empty."""
        before = self._mounts()
        mounts = before - in_use.keys() | {directory for directory, place in in_use.items() if os.path.ismount(place)}
        if mounts != before:
            with suppress(OSError):
                disk.write(self._mounts_file, json.dumps(sorted(mounts)).encode())

    def require_mount_of(self, path: str) -> None:
        """Refuse a missing file as unreadable if the drive of a folder above it is away."""
        for directory in filter(path.startswith, self._mounts()):
            place = self._root / directory
            with suppress(OSError):
                if not (os.path.ismount(place) or os.listdir(place)):
                    raise Unreadable(
                        f"{path} cannot be read: the drive at {directory} seems to be missing. Connect it, or delete "
                        "that empty folder if its files are gone for good."
                    )

    def accept(self) -> None:
        """Take the directory that is there now for the memory dir."""
        with suppress(OSError):
            disk.write(self._record, self._identity())

    def _mounts(self) -> set[str]:
        with suppress(OSError, ValueError):
            return set(json.loads(self._mounts_file.read_bytes()))
        return set()

    def _identity(self) -> bytes:
        try:
            status = os.stat(f"{self._root}/.")
        except OSError:
            raise Unreadable(f"The memory folder {self._root} is missing. Reconnect its drive, or create it.") from None
        return os.fsencode(f"{status.st_dev} {status.st_ino}\n{self._root}")
