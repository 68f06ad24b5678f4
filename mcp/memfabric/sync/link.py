"""Which hub a replica belongs to, and how its last round went. Quick to import, as every listing asks."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memfabric.errors import StorageError
from memfabric.store import disk

_NOTE_BYTES = 4000
_LONGEST_FAILURE = 600


@dataclass(frozen=True)
class Link:
    url: str
    token: str | None = field(repr=False)


@dataclass(frozen=True)
class Note:
    last_round: float | None = None
    failure: str | None = None


class LinkFiles:
    def __init__(self, data_dir: Path) -> None:
        self._link, self._note = data_dir / "system" / "sync.json", data_dir / "system" / "sync.status"

    def exists(self) -> bool:
        return self._link.exists()

    def load(self) -> Link | None:
        try:
            match json.loads(self._link.read_bytes()):
                case {"url": str(url), "token": str() | None as token}:
                    return Link(url, token)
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
            raise StorageError(
                f"Sync cannot keep its records on this disk: {error.strerror}. Check its free space and permissions."
            ) from error

    def remove(self) -> None:
        self._link.unlink(missing_ok=True)
        self._note.unlink(missing_ok=True)

    def note(self) -> Note:
        with suppress(OSError, ValueError):
            match json.loads(self._note.read_bytes()):
                case {"last_round": float() | None as last_round, "failure": str() | None as failure}:
                    return Note(last_round, failure)
        return Note()

    def set_note(self, note: Note) -> None:
        """Written over itself at one size, so that it can still say that the disk is full."""
        fields = {"last_round": note.last_round, "failure": note.failure and note.failure[:_LONGEST_FAILURE]}
        with suppress(OSError), open(os.open(self._note, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            file.write(json.dumps(fields, ensure_ascii=False).encode(errors="replace").ljust(_NOTE_BYTES))
