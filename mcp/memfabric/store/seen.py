"""When each client that has no grant was last seen. A file each, so that no lock holds up its call."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memfabric.markdown.identity import version_of

_PRECISION_SECONDS = 60
_MOST = 50


@dataclass(frozen=True)
class Seen:
    """A client that needs no grant: one on this machine, or one that has the owner's secret."""

    client: str
    at: datetime
    spaces: tuple[str, ...]
    via: str  # stdio, hook or http.


def note(system_dir: Path, client: str, via: str, spaces: str, now: float) -> None:
    """Record that a client is calling. A failure is not worth refusing its call for."""
    record = json.dumps([client, via, spaces])
    file = system_dir / "seen" / version_of(record)
    with suppress(OSError):
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-_MOST]:
                old.unlink()
        elif abs(now - file.stat().st_mtime) < _PRECISION_SECONDS:
            return
        file.write_text(record, encoding="ascii")
        os.utime(file, (now, now))


def everyone(system_dir: Path) -> list[Seen]:
    """Return the clients that were noted, the latest first."""
    found = []
    for file in system_dir.glob("seen/*"):
        with suppress(OSError, ValueError, TypeError):
            client, via, spaces = map(str, json.loads(file.read_bytes()))
            found.append(Seen(client, datetime.fromtimestamp(file.stat().st_mtime, UTC), tuple(spaces.split(",")), via))
    return sorted(found, key=lambda each: each.at, reverse=True)
