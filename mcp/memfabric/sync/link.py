"""Which hub and which folder a replica syncs, and how its last round went. It is quick to import, for the listing."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memfabric.errors import StorageError
from memfabric.markdown import names
from memfabric.store import disk
from memfabric.store.lock import Lock
from memfabric.store.spaces import MAIN, Level, Spaces

FOLDER_MARKER = ".memfabric-folder"

_NOTE_BYTES = 4000
_LONGEST_FAILURE = 600


@dataclass(frozen=True)
class Link:
    url: str
    token: str | None = field(repr=False)
    # The marker in the synced folder says this. A path or an inode would not follow a folder that is moved or copied.
    folder: str = ""
    spaces: str = ""  # The token had these at the last round. It is empty if the token had all.
    read_only: bool = False


@dataclass(frozen=True)
class LastRound:
    at: float | None = None  # The two sides were last known to be in step then.
    failure: str | None = None  # It says why the latest attempt failed.


class LinkFiles:
    def __init__(self, data_dir: Path, memory_dir: Path) -> None:
        self._link, self._last_round = data_dir / "system" / "sync.json", data_dir / "system" / "sync.status"
        self._marker = memory_dir / FOLDER_MARKER

    def exists(self) -> bool:
        return self._link.exists()

    def load(self) -> Link | None:
        try:
            match json.loads(self._link.read_bytes()):
                case {"url": str(url), "token": str() | None as token, **more}:
                    folder = str(more.get("folder") or "")
                    return Link(url, token, folder, str(more.get("spaces", "")), bool(more.get("read_only")))
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            pass
        raise StorageError("system/sync.json cannot be read. Join the hub again with `memfabric sync URL`.")

    def save(self, link: Link) -> None:
        try:
            with suppress(FileNotFoundError):  # A file that is replaced keeps its mode.
                self._link.chmod(0o600)
            disk.write(self._link, json.dumps(asdict(link), indent=2).encode(), mode=0o600)
        except OSError as error:
            raise disk_failure(error) from error

    def remove(self) -> None:
        for file in self._link, self._last_round, self._marker:
            file.unlink(missing_ok=True)

    def folder(self) -> str | None:
        """Return what the marker in the memory dir says, if there is one."""
        with suppress(OSError):
            return self._marker.read_bytes().decode(errors="replace").strip()
        return None

    def mark_folder(self, lock: Lock) -> str:
        if not (marker := self.folder()):
            marker = os.urandom(8).hex()
            try:
                with lock.held():
                    disk.write(self._marker, f"{marker}\n".encode())
            except OSError as error:
                raise disk_failure(error) from error
        return marker

    def last_round(self) -> LastRound:
        with suppress(OSError, ValueError):
            match json.loads(self._last_round.read_bytes()):
                case {"last_round": float() | None as at, "failure": str() | None as failure}:
                    return LastRound(at, failure)
        return LastRound()

    def note_success(self, at: float) -> None:
        self._note(LastRound(float(at)))

    def note_failure(self, error: Exception) -> None:
        self._note(LastRound(self.last_round().at, str(error)[:_LONGEST_FAILURE]))

    def _note(self, last: LastRound) -> None:
        """The file is written over itself at one size, so that it can still say that the disk is full."""
        fields = {"last_round": last.at, "failure": last.failure}
        with suppress(OSError), open(os.open(self._last_round, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            file.write(json.dumps(fields, ensure_ascii=False).encode(errors="replace").ljust(_NOTE_BYTES))


def level_in(spaces: Spaces, path: str) -> Level:
    """Return what a token with these spaces may do to a file."""
    return spaces.level(MAIN if path == names.RULES else names.folder_of(path))


def disk_failure(error: OSError) -> StorageError:
    return StorageError(f"Sync cannot keep its state on this disk: {error.strerror}. Check its space and permissions.")
