"""`system/status.json`: the few facts that belong neither to the files nor to their history."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memfabric.errors import StorageError
from memfabric.store import disk
from memfabric.store.lock import Lock

_NOTICE_SECONDS = 14 * 86400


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
