"""Sending a conversation's new text to the archive. A bookmark moves on only once the text is there."""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from memfabric.clients.hooks import transcript
from memfabric.clients.hooks.calls import Call, Said
from memfabric.clients.hooks.masking import mask
from memfabric.settings import own_folder

_BOOKMARK_SECONDS = 180 * 86400  # Claude Code deletes its transcripts well before.


def capture(ask: Callable[[Call], str], session: str, file: Path, project: str, last_message: str) -> None:
    chat = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:10]
    bookmark = own_folder() / "captured" / f"{chat}.json"
    # A session can move to another folder, and still goes on in one file.
    offset, project = _read(bookmark) or (0, project)
    turns, offset, finished = transcript.read(file, offset)
    last = transcript.shortened(last_message.strip())
    if last and finished and not _ends_with(turns, last):
        # The transcript lags. When it has caught up, the archive knows the message again and adds nothing.
        turns.append(Said("Assistant", last, datetime.now(UTC).isoformat()))
    if turns:
        masked = tuple(replace(turn, text=mask(turn.text)) for turn in turns)
        ask(Call("Stop", project, chat=chat, turns=masked))
    _write(bookmark, offset, project)


def _ends_with(turns: list[Said], message: str) -> bool:
    """One message may have been recorded in several parts."""
    said = "".join(turn.text if turn.speaker == "Assistant" else "\0" for turn in turns[-10:])
    return "".join(said.split()).endswith("".join(message.split()))


def _read(bookmark: Path) -> tuple[int, str] | None:
    with suppress(OSError, ValueError):
        match json.loads(bookmark.read_bytes()):
            case {"offset": int(offset), "project": str(project)} if offset >= 0:
                return offset, project
    return None


def _write(bookmark: Path, offset: int, project: str) -> None:
    """Not durable: without its bookmark a conversation is sent again, and what is known of it left out."""
    if not bookmark.exists():
        bookmark.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in bookmark.parent.glob("*.json"):
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _BOOKMARK_SECONDS:
                    old.unlink()
    bookmark.write_text(json.dumps({"offset": offset, "project": project}), encoding="utf-8")
