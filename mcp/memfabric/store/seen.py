"""When each client that has no grant was last seen. A file each, so that no lock holds up its call."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memfabric.markdown.identity import version_of

if TYPE_CHECKING:
    from memfabric.topics.results.status import Seen

_PRECISION_SECONDS = 60
_MOST = 50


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


def everyone(system_dir: Path) -> "list[Seen]":
    """Return the clients that were noted, the latest first."""
    from memfabric.topics.results.status import Seen  # A hook, which only notes itself, has no time for it.

    found = []
    for file in system_dir.glob("seen/*"):
        with suppress(OSError, ValueError, TypeError):
            client, via, spaces = map(str, json.loads(file.read_bytes()))
            found.append(Seen(client, datetime.fromtimestamp(file.stat().st_mtime, UTC), tuple(spaces.split(",")), via))
    return sorted(found, key=lambda each: each.at, reverse=True)
