"""How far each conversation has been archived, and which are in the middle of a turn.

Nothing here is durable: without its bookmark a conversation is sent again, and what is known of it left out.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memfabric.clients.hooks import seen
from memfabric.settings import own_folder

_BOOKMARK_SECONDS = 180 * 86400  # The agents delete their transcripts well before.


class Bookmark(NamedTuple):
    # A session can move to another folder, and still goes on in one file.
    project: str
    repository: str = ""
    folder: str = ""
    offset: int = 0
    ahead: Sequence[str] = ()  # Fingerprints of turns that were archived before the transcript had them.


class Unfinished(NamedTuple):
    """All that another agent's hook needs to archive the rest, as this session's own would have."""

    chat: str
    repository: str
    client: str
    arguments: list[str]
    transcript: str


def chat_of(session: str) -> str:
    return session and seen.fingerprint(session)[:10]


def read(chat: str) -> Bookmark | None:
    with suppress(OSError, ValueError, TypeError):
        bookmark = Bookmark(**_load("captured", chat))
        return bookmark if bookmark.offset >= 0 else None
    return None


def write(chat: str, bookmark: Bookmark) -> None:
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
