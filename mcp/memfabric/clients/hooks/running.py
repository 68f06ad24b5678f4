"""From an agent's event to a call, and from the answer to its output. No failure may hold the user up."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NoReturn

from memfabric.clients.hooks import bookmarks, seen, transcript
from memfabric.clients.hooks.agents import AGENTS, Event, Json
from memfabric.clients.hooks.calls import MOST_FILES, Call
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.places import Hosted
from memfabric.errors import Invalid, MemFabricError
from memfabric.settings import projects

_DEADLINE_SECONDS = 3
_PROMPT_CHARACTERS = 2000
_MOST_MEBIBYTES = 32  # An edit's event may hold the whole file, twice.


def run(arguments: Sequence[str]) -> NoReturn:
    # For whatever is stuck, be it a lock, a disk or a name server. The store is made to survive a kill.
    threading.Timer(_DEADLINE_SECONDS, _give_up).start()
    with _complaining():
        if "--plugin" in arguments:
            from memfabric.clients import plugin

            hook = plugin.hook()
        else:
            hook = Hook.parse(arguments)
        payload = _read_payload()
        if hook and (event := AGENTS[hook.client].event(payload)):
            with _complaining():
                if context := respond(hook, event):
                    print(json.dumps(AGENTS[hook.client].output(payload, context)), flush=True)
            archive(hook, event)
    _end()


def respond(hook: Hook, event: Event) -> str:
    """What to add to the model's context, if anything."""
    if event.kind in ("reply", "end"):
        return ""
    project = projects.project_at(event.folder)
    # The agent's server keeps the binding of the folder that it was started in, wherever the agent goes.
    binding = hook.binding_at(os.environ.get(AGENTS[hook.client].start_folder_variable, ""))
    binding = binding or hook.binding_at(str(event.folder))
    call = Call("SessionStart", project.name, projects.other_repositories(project), binding=binding)
    if event.kind == "start":
        ids = project.ids()
        for session in (each for each in bookmarks.unfinished() if each.repository in ids):
            from memfabric.clients.hooks.capture import catch_up

            with _complaining():
                catch_up(session)
        return hook.ask(replace(call, chat=bookmarks.chat_of(event.session), repository_ids=ids))
    if event.files:
        first, *others = map(project.path_of, event.files[:MOST_FILES])
        return _news(hook, event, replace(call, event="PostToolUse", file=first, other_files=tuple(others)))
    if event.kind == "prompt" and event.text:
        return _news(hook, event, replace(call, event="UserPromptSubmit", prompt=_gist(hook, event.text)))
    return ""


def archive(hook: Hook, event: Event) -> None:
    if hook.capturing and event.session and event.kind != "edit":
        from memfabric.clients.hooks.capture import capture

        capture(hook, event, projects.project_at(event.folder))
    elif event.kind == "prompt":  # Capture may have been turned off since the session began.
        bookmarks.mark_finished(bookmarks.chat_of(event.session))


def _read_payload() -> Json:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MOST_MEBIBYTES * 2**20 + 1)
    if len(data) > _MOST_MEBIBYTES * 2**20:
        raise Invalid(f"The event is over {_MOST_MEBIBYTES} MiB, and is passed over.")
    try:
        payload = json.loads(data)
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise Invalid("It needs an event as JSON on standard input. Install it with: memfabric setup CLIENT")
    return payload


def _gist(hook: Hook, text: str) -> str:
    """Around a long paste, the request is at the start or at the end."""
    if isinstance(hook.place, Hosted):
        from memfabric.masking import mask

        text = mask(transcript.shortened(text))
    half = _PROMPT_CHARACTERS // 2
    return text if len(text) <= _PROMPT_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _news(hook: Hook, event: Event, call: Call) -> str:
    """The answer, without the entries that the model has been given already."""
    heading, *entries = hook.ask(call).split("\n")
    if entries and event.transcript:
        entries = transcript.not_shown_yet(AGENTS[hook.client], entries, event.transcript)
    elif entries and event.session:
        shown = seen.among(event.session + entry for entry in entries)
        entries = [entry for entry in entries if event.session + entry not in shown]
        seen.add(event.session + entry for entry in entries)
    return "\n".join([heading, *entries]) if entries else ""


@contextmanager
def _complaining() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Other errors may quote the conversation.
        _complain(str(error) if isinstance(error, MemFabricError | OSError) else type(error).__name__)


def _complain(complaint: str) -> None:
    with suppress(OSError):
        print(f"memfabric hook: {complaint}", file=sys.stderr, flush=True)


def _give_up() -> NoReturn:
    _complain(f"No answer within {_DEADLINE_SECONDS} s. Check with: memfabric doctor")
    _end()


def _end() -> NoReturn:
    """Always with 0: the agents show any other code as an error, and on 2 they drop the prompt."""
    os._exit(0)  # Python's own exit would wait for threads, and spend a while on freeing memory.
