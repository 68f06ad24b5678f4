"""What a hook asks of a memory. It travels to a hosted one as JSON, so fields may be added but never changed."""

from dataclasses import dataclass
from typing import Literal

ROUTE = "/hook"
MOST_FILES = 8  # Of one edit. Each takes a search.


@dataclass(frozen=True)
class Said:
    speaker: Literal["User", "Assistant"]
    text: str
    at: str = ""  # An ISO timestamp.


@dataclass(frozen=True)
class Call:
    event: Literal["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"]
    project: str = ""
    repositories: tuple[str, ...] = ()  # The others that are known on the user's machine.
    prompt: str = ""
    file: str = ""  # The edited file's path within the project.
    chat: str = ""  # What tells this conversation from others.
    turns: tuple[Said, ...] = ()
    client: str = "claude-code"
    spaces: tuple[str, ...] = ()  # These narrow what the caller was granted,
    binding: tuple[str, ...] = ()  # and so do those that the working directory is bound to.
    repository_ids: tuple[str, ...] = ()  # The `chat` of a conversation in this repository starts with one.
    other_files: tuple[str, ...] = ()  # If one edit changed several.
    branch: str = ""
    todos: tuple[str, ...] | None = None  # The open ones, if they have changed.
    last_active: str = ""  # An ISO timestamp, if the turns are sent late.


@dataclass(frozen=True)
class Strict:
    """A call that the first release would get wrong by ignoring its new fields. Wrapped like this, it refuses it."""

    call: Call


def for_sending(call: Call) -> Call | Strict:
    is_strict = call.spaces or call.binding or (call.event == "Stop" and call.client != "claude-code")
    return Strict(call) if is_strict else call
