"""From Claude Code's event to a call, and from the answer to its output. No failure may hold the user up."""

import json
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from memfabric.clients import places
from memfabric.clients.hooks import transcript
from memfabric.clients.hooks.calls import Call
from memfabric.clients.places import Hosted, Local, Place
from memfabric.errors import Invalid, MemFabricError
from memfabric.settings import projects

_DEADLINE_SECONDS = 3
_PROMPT_CHARACTERS = 2000
_READING_TOOLS = ("Read", "NotebookRead")


def run(arguments: Sequence[str]) -> NoReturn:
    # For whatever is stuck, be it a lock, a disk or a name server. The store is made to survive a kill.
    late = f"No answer within {_DEADLINE_SECONDS} s. Check with: memfabric doctor"
    threading.Timer(_DEADLINE_SECONDS, _end, [late]).start()
    try:
        variables, capturing = _options(arguments)
        event = _read_event()
        if context := respond(event, _place(variables), capturing=capturing):
            output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
            print(json.dumps({"hookSpecificOutput": output}), flush=True)
    except BaseException as error:
        # Other errors may quote the conversation.
        _end(str(error) if isinstance(error, MemFabricError | OSError) else type(error).__name__)
    _end()


def respond(event: Mapping[str, Any], place: Place, *, capturing: bool = False) -> str:
    """What to add to the model's context, if anything."""
    project = projects.project_at(Path(event.get("cwd") or ".").absolute())
    record = Path(event.get("transcript_path") or "")
    call = partial(Call, project=project.name, repositories=projects.other_repositories(project))
    match event:
        case {"hook_event_name": "SessionStart"}:
            return ask(place, call("SessionStart"))
        case {"hook_event_name": "UserPromptSubmit", "prompt": str(prompt)}:
            text = _gist(prompt, hosted=isinstance(place, Hosted))
            return _news(ask(place, call("UserPromptSubmit", prompt=text)), record) if text else ""
        case {
            "hook_event_name": "PostToolUse",
            "tool_input": {"file_path": str(path)} | {"notebook_path": str(path)},
        } if event.get("tool_name") not in _READING_TOOLS:
            return _news(ask(place, call("PostToolUse", file=project.path_of(path))), record)
        case {"hook_event_name": "Stop", "session_id": str(session)} if capturing:
            from memfabric.clients.hooks.capture import capture

            capture(partial(ask, place), session, record, project.name, event.get("last_assistant_message") or "")
    return ""


def ask(place: Place, call: Call) -> str:
    # Either of the two takes a good part of a hook's time to import.
    if isinstance(place, Hosted):
        from memfabric.clients.hooks import remote

        return remote.ask(place, call)
    from memfabric.clients.hooks.answers import answer
    from memfabric.memory import Memory

    with Memory(
        place.data_dir,
        memory_dir=place.memory_dir,
        timezone=place.timezone,
        client="claude-code",
        hurried=True,
    ) as memory:
        return answer(memory, call)


def _options(arguments: Sequence[str]) -> tuple[dict[str, str], bool]:
    variables, capturing = {}, False
    words = iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if word == "--capture":
            capturing = True
        elif option in places.VARIABLES and (value := value or next(words, "")):
            variables[places.VARIABLES[option]] = value
        else:
            raise Invalid(f"{word!r} is not an option, or lacks its value. See: memfabric hook --help")
    return variables, capturing


def _place(variables: Mapping[str, str]) -> Place:
    if "MEMFABRIC_DATA_DIR" in variables:  # As setup wrote it, and the same as the server's.
        return Local.from_env(variables)
    return places.saved() or Local.from_env({**os.environ, **variables})


def _read_event() -> dict[str, Any]:
    try:
        event = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise Invalid("It needs an event as JSON on standard input. Install it with: memfabric setup claude-code")
    return event


def _gist(prompt: str, *, hosted: bool) -> str:
    """Around a long paste, the request is at the start or at the end."""
    text = transcript.typed(prompt)
    if hosted:
        from memfabric.clients.hooks.masking import mask

        text = mask(transcript.shortened(text))
    half = _PROMPT_CHARACTERS // 2
    return text if len(text) <= _PROMPT_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _news(context: str, record: Path) -> str:
    heading, *entries = context.split("\n")
    new = entries and transcript.not_shown_yet(entries, record)
    return "\n".join([heading, *new]) if new else ""


def _end(complaint: str = "") -> NoReturn:
    """Always with 0: Claude Code shows any other code as an error, and on 2 it erases the prompt."""
    try:
        if complaint:
            print(f"memfabric hook: {complaint}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # Python's own exit would wait for threads, and spend a while on freeing memory.
