"""Sending a conversation's new text to the archive. A bookmark moves on only once the text is there."""

import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from memfabric import masking, transcripts
from memfabric.clients.hooks import state
from memfabric.clients.hooks.agents import AGENTS, Agent, Event
from memfabric.clients.hooks.calls import Call, Message
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.hooks.state import Bookmark, Unfinished
from memfabric.settings.repositories import Repository, checkouts_at
from memfabric.transcripts import Todos, Turn

# One event reads this much, and leaves the rest to the next. Together they stay within a request's limit.
_MOST_BYTES = 16 << 20
_MOST_CHARACTERS = 200_000
_LONGEST_TURN = 400_000
_ABANDONED_SECONDS = 86400
_MOST_AHEAD = 8
_MOST_TODOS = 50
_CLOSED = ("completed", "cancelled", "deleted")


class _NewTurns(NamedTuple):
    turns: list[Turn]
    offset: int
    reached_end: bool = True
    todos_changed: bool = False


def capture(hook: Hook, event: Event) -> None:
    """Archive a session's new turns, and note it as unfinished until the agent has replied."""
    chat = transcripts.chat_id(event.session)
    checkout = next(iter(checkouts_at(event.folder)), None)
    repository = checkout.repository() if checkout else Repository("")
    if not (bookmark := state.read_bookmark(chat)):
        id = next(iter(repository.ids()), "")
        bookmark = Bookmark(repository.name, id, str(event.folder), origin=repository.origin, path=repository.path)
        state.write_bookmark(chat, bookmark)
    if not hook.binding_at(bookmark.folder):  # The session may have moved into a bound directory.
        bookmark = bookmark._replace(folder=str(event.folder))
    if event.transcript:
        session = Unfinished(chat, bookmark.repository, hook.client, hook.arguments(), str(event.transcript))
        state.mark_unfinished(session)
    if event.kind == "start":
        return
    latest = None
    if text := shortened(event.text):
        latest = Turn("User" if event.kind == "prompt" else "Assistant", text, datetime.now(UTC).isoformat())
    branch = checkout.branch() if checkout and bookmark.repository in repository.ids() else ""
    if _send(hook, chat, bookmark, event.transcript, latest=latest, branch=branch) and event.kind != "prompt":
        state.mark_finished(chat)


def catch_up(session: Unfinished) -> None:
    """Archive what a session said after its last hook. It may have been killed, or be running still."""
    file, bookmark = Path(session.transcript), state.read_bookmark(session.chat)
    if not bookmark or not file.is_file():
        return
    status = file.stat()
    if status.st_size != bookmark.offset:
        last_active = datetime.fromtimestamp(status.st_mtime, UTC).isoformat()
        _send(Hook.parse(session.arguments), session.chat, bookmark, file, last_active=last_active)
    elif status.st_mtime < time.time() - _ABANDONED_SECONDS:
        state.mark_finished(session.chat)


def shortened(text: str) -> str:
    if len(text) <= _LONGEST_TURN:
        return text
    return f"{text[:_LONGEST_TURN]}\n[{len(text) - _LONGEST_TURN:,} more characters were not archived.]"


def tail(file: Path, size: int) -> bytes:
    """Return a file's last bytes, or none if it cannot be read."""
    try:
        with file.open("rb") as opened:
            opened.seek(max(0, os.fstat(opened.fileno()).st_size - size))
            return opened.read()
    except OSError:
        return b""


def _send(
    hook: Hook,
    chat: str,
    bookmark: Bookmark,
    file: Path | None,
    *,
    latest: Turn | None = None,
    branch: str = "",
    last_active: str = "",
) -> bool:
    """Archive a transcript's new turns, and return whether it was read to its end.

    `latest` is the event's own text, which the transcript may still lack.
    """
    new = _read(AGENTS[hook.client], file, bookmark.offset)
    # A forked session's transcript starts with copies of its parent's turns.
    keys = {turn: f"{hook.place} {turn}" for turn in new.turns if turn.id}
    copies = state.seen_among(keys.values())
    turns, ahead = _without_ahead([turn for turn in new.turns if keys.get(turn) not in copies], bookmark.ahead)
    if latest and new.reached_end and not _ends_with(new.turns, latest) and ahead[-1:] != [_fingerprint(latest)]:
        turns.append(latest)
        ahead.append(_fingerprint(latest))
    messages = tuple(Message(turn.speaker, text, turn.at) for turn in turns if (text := masking.for_archive(turn.text)))
    todos = _open_todos(AGENTS[hook.client], file) if file and new.todos_changed else None
    if messages or todos is not None:
        hook.ask(
            Call(
                "archive",
                (Repository(bookmark.project, bookmark.origin, bookmark.path),),
                binding=hook.binding_at(bookmark.folder),
                chat=bookmark.repository + chat,
                turns=messages,
                branch=branch,
                todos=todos,
                last_active=last_active,
            )
        )
    state.write_bookmark(chat, bookmark._replace(offset=new.offset, ahead=ahead[-_MOST_AHEAD:]))
    state.mark_seen(keys.values())
    return new.reached_end


def _read(agent: Agent, file: Path | None, offset: int) -> _NewTurns:
    """Read the turns after `offset`. An agent may start its transcript only after the first prompt."""
    if not file or not file.is_file():
        return _NewTurns([], offset)
    turns: dict[str, Turn] = {}  # They are kept by id, as a message may be recorded again with more in it.
    characters, todos_changed = 0, False
    with file.open("rb") as lines:
        start = offset = lines.seek(offset if offset <= os.fstat(lines.fileno()).st_size else 0)
        for line in lines:
            if offset - start > _MOST_BYTES or characters > _MOST_CHARACTERS:
                return _NewTurns([*turns.values()], offset, reached_end=False, todos_changed=todos_changed)
            if not (record := transcripts.record(line)) and not line.endswith(b"\n"):  # It is still being written.
                break
            offset += len(line)
            todos_changed = todos_changed or _mentions_todos(agent, line)
            if (turn := agent.turn(record)) and turn.text:
                turns[turn.id or str(offset)] = turn._replace(text=shortened(turn.text))
                characters += len(turn.text)
    return _NewTurns([*turns.values()], offset, todos_changed=todos_changed)


def _without_ahead(turns: list[Turn], ahead: Sequence[str]) -> tuple[list[Turn], list[str]]:
    """Return the turns that are not archived yet, and the fingerprints of those that the transcript still lacks."""
    new = []
    for turn in turns:
        if (fingerprint := _fingerprint(turn)) in ahead:
            ahead = ahead[ahead.index(fingerprint) + 1 :]
        else:
            new.append(turn)
    return new, list(ahead)


def _fingerprint(turn: Turn) -> str:
    return state.fingerprint(turn.speaker + _without_spaces(turn.text))


def _ends_with(turns: list[Turn], latest: Turn) -> bool:
    """Tell whether the turns have the latest text. A reply may come in parts, of which the first were read before."""
    said = _without_spaces("".join(turn.text if turn.speaker == latest.speaker else "\0" for turn in turns))
    text = _without_spaces(latest.text)
    return said.endswith(text) or (latest.speaker == "Assistant" and bool(said) and text.endswith(said))


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _open_todos(agent: Agent, file: Path) -> tuple[str, ...]:
    """Read the to-dos anew, as an update may name only an id. To keep them would keep text that no purge reaches."""
    todos: Todos = {}
    for line in tail(file, _MOST_BYTES).split(b"\n"):
        if _mentions_todos(agent, line):
            todos = agent.todos(transcripts.record(line), todos)
    texts = (masking.for_archive(text[:2000])[:500] for text, status in todos.values() if status not in _CLOSED)
    return tuple(filter(None, texts))[:_MOST_TODOS]


def _mentions_todos(agent: Agent, line: bytes) -> bool:
    return any(mark in line for mark in agent.todo_marks)
