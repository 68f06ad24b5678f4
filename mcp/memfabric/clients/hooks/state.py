"""What the hooks keep on this machine: how far each session is archived, and what has been sent or shown.

None of it holds a conversation's text, and none of it is durable. Without its bookmark a conversation is sent again,
and the memory leaves out the turns that it has.
"""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memfabric.settings import own_folder

_BOOKMARK_SECONDS = 180 * 86400  # The agents delete their transcripts well before this.
_MOST_SEEN_BYTES = 1 << 20  # That is about 60,000 fingerprints.


class Bookmark(NamedTuple):
    """How far a session is archived. It stays with the project that it began in, so that it has one file."""

    project: str  # The repository's name, origin and path are those of `Repository`.
    repository: str = ""  # The repository's id.
    folder: str = ""  # The directory whose binding holds for the session.
    offset: int = 0
    ahead: Sequence[str] = ()  # The fingerprints of turns that were archived before the transcript had them.
    origin: str = ""
    path: str = ""


class Unfinished(NamedTuple):
    """A session in the middle of a turn, with all that another agent's hook needs to archive the rest of it."""

    chat: str
    repository: str
    client: str
    arguments: list[str]
    transcript: str


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def read_bookmark(chat: str) -> Bookmark | None:
    with suppress(OSError, ValueError, TypeError):
        bookmark = Bookmark(**_load("captured", chat))
        return bookmark if bookmark.offset >= 0 else None
    return None


def write_bookmark(chat: str, bookmark: Bookmark) -> None:
    _save("captured", chat, bookmark)


def mark_unfinished(session: Unfinished) -> None:
    _save("unfinished", session.chat, session)


def mark_finished(chat: str) -> None:
    _file("unfinished", chat).unlink(missing_ok=True)


def forget_unfinished(client: str) -> None:
    for session in unfinished():
        if session.client == client:
            mark_finished(session.chat)


def unfinished() -> Iterator[Unfinished]:
    for file in (own_folder() / "unfinished").glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            yield Unfinished(**_load("unfinished", file.stem))


def seen_among(keys: Iterable[str]) -> set[str]:
    """Return the keys that a hook on this machine has lately passed to `mark_seen`."""
    try:
        known = (own_folder() / "seen.txt").read_bytes()
    except OSError:
        return set()
    return {key for key in keys if fingerprint(key).encode() in known}


def mark_seen(keys: Iterable[str]) -> None:
    path = own_folder() / "seen.txt"
    with suppress(OSError):  # At worst something is given twice.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write("".join(f"{fingerprint(key)}\n" for key in keys).encode())
        if path.stat().st_size > _MOST_SEEN_BYTES:
            path.write_bytes(path.read_bytes()[_MOST_SEEN_BYTES // 2 :])


def _file(kind: str, chat: str) -> Path:
    return own_folder() / kind / f"{chat}.json"


def _load(kind: str, chat: str) -> dict[str, Any]:
    return dict(json.loads(_file(kind, chat).read_bytes()))


def _save(kind: str, chat: str, fields: Bookmark | Unfinished) -> None:
    file = _file(kind, chat)
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in file.parent.glob("*.json"):
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _BOOKMARK_SECONDS:
                    old.unlink()
    file.write_text(json.dumps(fields._asdict()), encoding="utf-8")
