"""An agent's record of a session: a JSON object a line, of which only some are the conversation."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memfabric.clients.hooks.agents import Agent, Json
from memfabric.transcripts import Todos, Turn

# One event reads this much, and leaves the rest to the next. Together they stay within a request's limit.
_MOST_BYTES = 16 << 20
_MOST_CHARACTERS = 200_000
_LONGEST_TURN = 400_000
_TAIL_BYTES = 2 << 20


class Reading(NamedTuple):
    turns: list[Turn]
    offset: int
    finished: bool = True
    todos_changed: bool = False


def read(agent: Agent, file: Path | None, offset: int) -> Reading:
    """The turns after `offset`. An agent may start its transcript only after the first prompt."""
    if not file or not file.is_file():
        return Reading([], offset)
    turns: dict[str, Turn] = {}  # By id, as a message may be recorded again with more in it.
    characters, todos_changed = 0, False
    with file.open("rb") as lines:
        start = offset = lines.seek(offset if offset <= os.fstat(lines.fileno()).st_size else 0)
        for line in lines:
            if offset - start > _MOST_BYTES or characters > _MOST_CHARACTERS:
                return Reading([*turns.values()], offset, False, todos_changed)
            if not (record := _record(line)) and not line.endswith(b"\n"):  # Still being written.
                break
            offset += len(line)
            todos_changed = todos_changed or _mentions_todos(agent, line)
            if (turn := agent.turn(record)) and turn.text:
                turns[turn.id or str(offset)] = turn._replace(text=shortened(turn.text))
                characters += len(turn.text)
    return Reading([*turns.values()], offset, True, todos_changed)


def todos(agent: Agent, file: Path) -> Todos:
    """Worked out anew, as an update may name only an id. Keeping them would keep text where no purge reaches it."""
    found: Todos = {}
    for line in _tail(file, _MOST_BYTES).split(b"\n"):
        if _mentions_todos(agent, line):
            found = agent.todos(_record(line), found)
    return found


def not_shown_yet(agent: Agent, lines: list[str], file: Path) -> list[str]:
    """Without those that a hook gave lately, and that the model therefore still has."""
    tail = _tail(file, _TAIL_BYTES).rpartition(agent.compaction_mark)[2]
    recorded = (json.dumps(agent.as_recorded(line), ensure_ascii=False)[1:-1].encode() for line in lines)
    return [line for line, record in zip(lines, recorded, strict=True) if record not in tail]


def shortened(text: str) -> str:
    if len(text) <= _LONGEST_TURN:
        return text
    return f"{text[:_LONGEST_TURN]}\n[{len(text) - _LONGEST_TURN:,} more characters were not archived.]"


def _mentions_todos(agent: Agent, line: bytes) -> bool:
    return any(mark in line for mark in agent.todo_marks)


def _record(line: bytes) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(line), dict):
            return record
    return {}


def _tail(file: Path, size: int) -> bytes:
    try:
        with file.open("rb") as opened:
            opened.seek(max(0, os.fstat(opened.fileno()).st_size - size))
            return opened.read()
    except OSError:
        return b""
