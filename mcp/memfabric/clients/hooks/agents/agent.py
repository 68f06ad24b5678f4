"""What the agents' hooks have in common. Most follow Claude Code's shape."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

Kind = Literal["start", "prompt", "edit", "reply", "end"]
Json = Mapping[str, Any]
Todos = dict[str, tuple[str, str]]  # By id, each one's text and status.


class Event(NamedTuple):
    kind: Kind
    session: str
    folder: Path
    transcript: Path | None
    text: str  # The prompt, or the reply.
    files: list[str]  # Those that were edited.


class Turn(NamedTuple):
    speaker: Literal["User", "Assistant"]
    text: str
    at: str = ""  # An ISO timestamp.
    id: str = ""  # The same wherever the agent copies the message to.


class Agent:
    name: str
    title: str
    events: Mapping[str, Kind]
    edit_tools: tuple[str, ...]
    reply_field = "last_assistant_message"
    recalls_on_prompt = True  # Whether that hook can add to the context.
    first_folder_variable = ""  # Where the session began, if the event's folder follows a `cd`.
    compaction_mark = b"\0"  # In the transcript, where the model's context starts anew.
    todo_marks: tuple[bytes, ...] = ()  # One of them is in each record that changes the to-dos.

    def event(self, payload: Json) -> Event | None:
        kind = self.events.get(payload.get("hook_event_name", ""))
        if not kind or (kind == "edit" and payload.get("tool_name") not in self.edit_tools):
            return None
        text = self.typed(payload.get("prompt") or "") if kind == "prompt" else payload.get(self.reply_field) or ""
        return Event(
            kind,
            payload.get("session_id") or "",
            Path(payload.get("cwd") or ".").absolute(),
            Path(path) if (path := payload.get("transcript_path")) else None,
            text.strip(),
            self.edited(payload.get("tool_input")) if kind == "edit" else [],
        )

    def output(self, payload: Json, context: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": context}}

    def edited(self, tool_input: object) -> list[str]:
        match tool_input:
            case {"file_path": str(path)} | {"notebook_path": str(path)} | {"path": str(path)}:
                return [path]
        return []

    def typed(self, prompt: str) -> str:
        """A prompt without what the agent added to it."""
        return prompt

    def as_recorded(self, context: str) -> str:
        """A hook's text as the transcript has it."""
        return context

    def turn(self, record: Json) -> Turn | None:
        """What the user typed or the assistant wrote, without tools or thinking."""
        return None

    def todos(self, record: Json, before: Todos) -> Todos:
        return before


def texts(content: object) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"thought": True}:
                pass
            case str(text) | {"text": str(text)}:
                yield text


def joined(parts: Iterator[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))


def listed(todos: object, text_field: str) -> Todos:
    """From a tool that is given the whole list each time."""
    items = enumerate(todos if isinstance(todos, list) else [])
    return {
        str(number): (str(item[text_field]), str(item.get("status")))
        for number, item in items
        if isinstance(item, dict) and text_field in item
    }
