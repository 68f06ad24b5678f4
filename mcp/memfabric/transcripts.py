"""Reading the transcripts that coding agents keep on disk.

A transcript has one JSON record on each line, and only some records are the conversation. The readers here return what
the user typed and what the assistant wrote, without tool calls, thinking, or text that the agent itself added.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

Record = Mapping[str, Any]
Todos = dict[str, tuple[str, str]]  # This maps a to-do's id to its text and its status.


class Turn(NamedTuple):
    speaker: Literal["User", "Assistant"]
    text: str
    at: str = ""  # An ISO timestamp.
    id: str = ""  # A message keeps its id when the agent records it again, or copies it into a fork.


def chat_id(session_id: str) -> str:
    """Return the ten characters that end the name of a captured session's file."""
    return session_id and hashlib.sha256(session_id.encode(errors="replace")).hexdigest()[:10]


def record(line: bytes) -> Record:
    """Parse one line. A broken line gives an empty record."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(line), dict):
            return parsed
    return {}


def turns(transcript: Iterable[Record], read_turn: Callable[[Record], Turn | None]) -> list[Turn]:
    """Return the conversation. Of a message that was recorded twice, the later record counts, as it may hold more."""
    found = (turn for turn in map(read_turn, transcript) if turn and turn.text)
    return list({turn.id or number: turn for number, turn in enumerate(found)}.values())


# Claude Code

_NOT_CONVERSATION = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_ADDED_BY_CLAUDE_CODE = (
    r"(?s)\s*+(?:<(system-reminder|local-command-\w+|command-message|bash-\w+|ide_\w+|task-notification"
    r"|teammate-message|agent-message|cross-session-message)(?:\s[^\n]*?)?>.*?</\1>"
    r"|<(command-name|command-args)>(?P<typed>.*?)</\2>"
    r"|Another Claude session sent a message[^:\n]*:\n.*"
    r"|\[Request interrupted by user[^\]]*\])"
)


def claude_code_prompt(prompt: str) -> str:
    """Remove the tags that Claude Code puts before and after a message. The same tags within it are the user's."""
    added_by_client = re.compile(_ADDED_BY_CLAUDE_CODE)
    command, start, end = [], 0, len(prompt)
    while (last := prompt.rfind("\n<system-reminder>", 0, end)) >= 0:
        added = added_by_client.match(prompt, last, end)
        if not added or prompt[added.end() : end].strip():
            break
        end = last
    while added := added_by_client.match(prompt, start, end):
        command.append(added["typed"])
        start = added.end()
    return " ".join(filter(None, [*command, prompt[start:end].strip()])).strip()


def claude_code_turn(record: Record) -> Turn | None:
    match record:
        case {"type": "user" | "assistant" as role, "message": {"content": content}}:
            origin = record.get("origin")
        # This is what the user types while the assistant is at work.
        case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": content} as queued}:
            role, origin = "user", queued.get("origin")
        case _:
            return None
    if any(map(record.get, _NOT_CONVERSATION)) or (isinstance(origin, dict) and origin.get("kind") != "human"):
        return None
    at, id = str(record.get("timestamp") or ""), str(record.get("uuid") or "")
    if role == "user":
        return Turn("User", _joined(map(claude_code_prompt, _texts(content))), at, id)
    return Turn("Assistant", _joined(_texts(content)), at, id)


def claude_code_todos(record: Record, before: Todos) -> Todos:
    match record:
        case {"isSidechain": True}:
            pass
        case {"toolUseResult": {"task": {"id": str(id), "subject": str(subject)} as task}}:
            return before | {id: (subject, str(task.get("status", "pending")))}
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            for block in blocks:
                match block:
                    case {"name": "TodoWrite", "input": {"todos": todos}}:
                        before = _whole_list(todos, "content")
                    case {"name": "TaskUpdate", "input": {"taskId": str(id)} as update} if id in before:
                        text, status = before[id]
                        before = before | {id: (str(update.get("subject", text)), str(update.get("status", status)))}
    return before


# Codex


def codex_turn(record: Record) -> Turn | None:
    match record.get("payload"):
        case {"type": "item_completed", "item": {"type": "UserMessage" | "AgentMessage" as kind} as item}:
            text, at, id = _joined(_texts(item.get("content"))), record.get("timestamp"), item.get("id")
            return Turn("User" if kind == "UserMessage" else "Assistant", text, str(at or ""), str(id or ""))
    return None


def codex_todos(record: Record, before: Todos) -> Todos:
    match record.get("payload"):
        case {"name": "update_plan", "arguments": str(arguments)}:
            with suppress(LookupError, TypeError, ValueError):
                return _whole_list(json.loads(arguments)["plan"], "step")
    return before


# Gemini CLI

_ADDED_BY_GEMINI = r"(?s)\A(?:\s*<(hook_context|session_context)>.*?</\1>)+"


def gemini_prompt(prompt: str) -> str:
    """Remove the context that Gemini CLI puts before a message, and the files that it appends for each `@name`."""
    return re.sub(_ADDED_BY_GEMINI, "", prompt).partition("\n--- Content from referenced files ---")[0].strip()


def gemini_turn(record: Record) -> Turn | None:
    at, id = str(record.get("timestamp") or ""), str(record.get("id") or "")
    content = record.get("displayContent") or record.get("content")
    match record.get("type"):
        case "user":
            return Turn("User", gemini_prompt(next(_texts(content), "")), at, id)
        case "gemini":
            return Turn("Assistant", _joined(_texts(content)), at, id)
    return None


def gemini_todos(record: Record, before: Todos) -> Todos:
    for call in record.get("toolCalls") or ():
        match call:
            case {"name": "write_todos", "args": {"todos": todos}}:
                before = _whole_list(todos, "description")
    return before


def _texts(content: object) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"thought": True}:
                pass
            case str(text) | {"text": str(text)}:
                yield text


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))


def _whole_list(todos: object, text_field: str) -> Todos:
    """Read the to-dos of a tool that is given the whole list each time."""
    items = enumerate(todos if isinstance(todos, list) else [])
    return {
        str(number): (str(item[text_field]), str(item.get("status")))
        for number, item in items
        if isinstance(item, dict) and text_field in item
    }
