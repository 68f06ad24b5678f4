"""The few facts that belong neither to the files nor to their history.

Most are in `system/status.json`. When each client without a grant was last seen is in `system/seen/`, a file for each,
so that no lock holds up its call.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memfabric.errors import StorageError
from memfabric.markdown.identity import version_of
from memfabric.store import disk
from memfabric.store.lock import Lock

_NOTICE_SECONDS = 14 * 86400

_SEEN_PRECISION_SECONDS = 60
_MOST_SEEN = 50


class State:
    def __init__(self, file: Path, lock: Lock) -> None:
        self._file = file
        self._lock = lock

    def get(self, key: str, kind: type[Any]) -> Any:
        """Return a value, or None if it is absent or of another type."""
        value = self._load().get(key)
        return value if isinstance(value, kind) else None

    def set(self, **values: object) -> None:
        """Store values. A failure is ignored, as nothing here is worth refusing a call for."""
        with suppress(OSError, StorageError), self._lock.held(for_reader=True):
            disk.write(self._file, json.dumps(self._load() | values, indent=2).encode())

    def notices(self) -> dict[str, float]:
        """Return what the owner should hear about for a while, each with its time."""
        notices = self.get("notices", dict) or {}
        oldest = time.time() - _NOTICE_SECONDS
        return {text: at for text, at in notices.items() if isinstance(at, float) and at > oldest}

    def notify(self, message: str) -> None:
        self.set(notices=self.notices() | {message: time.time()})

    def mend(self) -> None:
        """Create the file, or replace a damaged one."""
        if not self._file.exists() or self._load() != self._parse():
            self.set()

    def _load(self) -> dict[str, Any]:
        values = self._parse()
        if values is None:
            message = "system/status.json was damaged and has been started anew. No memory is affected."
            return {"notices": {message: time.time()}}
        return values

    def _parse(self) -> dict[str, Any] | None:
        try:
            values = json.loads(self._file.read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValueError):
            return None
        return values if isinstance(values, dict) else None


@dataclass(frozen=True)
class Seen:
    """A client that needs no grant: one on this machine, or one that has the owner's secret."""

    client: str
    at: datetime
    spaces: tuple[str, ...]
    via: str  # stdio, hook or http.


def note_seen(system_dir: Path, client: str, via: str, spaces: str, now: float) -> None:
    """Record that a client is calling. A failure is not worth refusing its call for."""
    record = json.dumps([client, via, spaces])
    file = system_dir / "seen" / version_of(record)
    with suppress(OSError):
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-_MOST_SEEN]:
                old.unlink()
        elif abs(now - file.stat().st_mtime) < _SEEN_PRECISION_SECONDS:
            return
        file.write_text(record, encoding="ascii")
        os.utime(file, (now, now))


def seen_clients(system_dir: Path) -> list[Seen]:
    """Return the clients that were noted, the latest first."""
    found = []
    for file in system_dir.glob("seen/*"):
        with suppress(OSError, ValueError, TypeError):
            client, via, spaces = map(str, json.loads(file.read_bytes()))
            found.append(Seen(client, datetime.fromtimestamp(file.stat().st_mtime, UTC), tuple(spaces.split(",")), via))
    return sorted(found, key=lambda each: each.at, reverse=True)
