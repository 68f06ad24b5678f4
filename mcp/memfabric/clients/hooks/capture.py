"""Sending a conversation's new text to the archive. A bookmark moves on only once the text is there."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from memfabric.clients.hooks import bookmarks, seen, transcript
from memfabric.clients.hooks.agents import AGENTS, Event
from memfabric.clients.hooks.bookmarks import Bookmark, Unfinished
from memfabric.clients.hooks.calls import Call, Said
from memfabric.clients.hooks.hook import Hook
from memfabric.masking import mask
from memfabric.settings.projects import Project
from memfabric.transcripts import Turn

_ABANDONED_SECONDS = 86400
_MOST_AHEAD = 8
_MOST_TODOS = 50
_CLOSED = ("completed", "cancelled", "deleted")


def capture(hook: Hook, event: Event, project: Project) -> None:
    chat = bookmarks.chat_of(event.session)
    if not (bookmark := bookmarks.read(chat)):
        bookmark = Bookmark(project.name, next(iter(project.ids()), ""), str(event.folder))
        bookmarks.write(chat, bookmark)
    if not hook.binding_at(bookmark.folder):  # The session may have moved into a bound directory.
        bookmark = bookmark._replace(folder=str(event.folder))
    if event.transcript:
        bookmarks.mark_unfinished(
            Unfinished(chat, bookmark.repository, hook.client, hook.arguments(), str(event.transcript))
        )
    if event.kind == "start":
        return
    text, now = transcript.shortened(event.text), datetime.now(UTC).isoformat()
    latest = Turn("User" if event.kind == "prompt" else "Assistant", text, now) if text else None
    branch = project.branch() if bookmark.repository in project.ids() else ""
    if _send(hook, chat, bookmark, event.transcript, latest, branch) and event.kind != "prompt":
        bookmarks.mark_finished(chat)


def catch_up(session: Unfinished) -> None:
    """Archive what a session said after its last hook. It may have been killed, or be running still."""
    file, bookmark = Path(session.transcript), bookmarks.read(session.chat)
    if not bookmark or not file.is_file():
        return
    status = file.stat()
    if status.st_size != bookmark.offset:
        last_active = datetime.fromtimestamp(status.st_mtime, UTC).isoformat()
        _send(Hook.parse(session.arguments), session.chat, bookmark, file, last_active=last_active)
    elif status.st_mtime < time.time() - _ABANDONED_SECONDS:
        bookmarks.mark_finished(session.chat)


def _send(
    hook: Hook,
    chat: str,
    bookmark: Bookmark,
    file: Path | None,
    latest: Turn | None = None,
    branch: str = "",
    last_active: str = "",
) -> bool:
    """`latest` is the event's own text, which the transcript may lack. Returns whether all of that was read."""
    reading = transcript.read(AGENTS[hook.client], file, bookmark.offset)
    # A forked session's transcript starts with copies of its parent's turns.
    keys = {turn: f"{hook.place} {turn}" for turn in reading.turns if turn.id}
    copies = seen.among(keys.values())
    turns, ahead = _without_ahead([turn for turn in reading.turns if keys.get(turn) not in copies], bookmark.ahead)
    if latest and reading.finished and not _ends_with(reading.turns, latest) and ahead[-1:] != [_fingerprint(latest)]:
        turns.append(latest)
        ahead.append(_fingerprint(latest))
    todos = _open_todos(hook, file) if file and reading.todos_changed else None
    if turns or todos is not None:
        hook.ask(
            Call(
                "Stop",
                bookmark.project,
                chat=bookmark.repository + chat,
                turns=tuple(Said(turn.speaker, mask(turn.text), turn.at) for turn in turns),
                binding=hook.binding_at(bookmark.folder),
                branch=branch,
                todos=todos,
                last_active=last_active,
            )
        )
    bookmarks.write(chat, bookmark._replace(offset=reading.offset, ahead=ahead[-_MOST_AHEAD:]))
    seen.add(keys.values())
    return reading.finished


def _without_ahead(turns: list[Turn], ahead: Sequence[str]) -> tuple[list[Turn], list[str]]:
    """The turns that are not archived yet, and the fingerprints that the transcript has still to catch up with."""
    new = []
    for turn in turns:
        if (fingerprint := _fingerprint(turn)) in ahead:
            ahead = ahead[ahead.index(fingerprint) + 1 :]
        else:
            new.append(turn)
    return new, list(ahead)


def _fingerprint(turn: Turn) -> str:
    return seen.fingerprint(turn.speaker + _squeezed(turn.text))


def _ends_with(turns: list[Turn], latest: Turn) -> bool:
    """A reply may have been recorded in several parts, of which the first were read before."""
    said = _squeezed("".join(turn.text if turn.speaker == latest.speaker else "\0" for turn in turns))
    text = _squeezed(latest.text)
    return said.endswith(text) or (latest.speaker == "Assistant" and bool(said) and text.endswith(said))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _open_todos(hook: Hook, file: Path) -> tuple[str, ...]:
    todos = transcript.todos(AGENTS[hook.client], file).values()
    return tuple(mask(text[:2000])[:500] for text, status in todos if status not in _CLOSED)[:_MOST_TODOS]
