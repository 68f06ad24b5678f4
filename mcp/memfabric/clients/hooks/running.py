"""The `memfabric hook` process: from an agent's event to a call, and from the answer to the agent's output.

No failure may hold the user up, so the process ends within a few seconds, and always with 0.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from memfabric import masking
from memfabric.clients import places, tidy
from memfabric.clients.hooks import capture, state
from memfabric.clients.hooks.agents import AGENTS, Event, Json
from memfabric.clients.hooks.calls import MOST_FILES, Call
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.places import Hosted, Local
from memfabric.errors import Invalid, MemFabricError
from memfabric.settings.repositories import checkouts_at
from memfabric.transcripts import chat_id

_DEADLINE_SECONDS = 3
_PROMPT_CHARACTERS = 2000
_MOST_MEBIBYTES = 32  # An edit's event may hold the whole file, twice.
_RECENT_TRANSCRIPT_BYTES = 2 << 20


def run(arguments: Sequence[str]) -> NoReturn:
    # The timer is for whatever may be stuck: a lock, a disk or a name server. The store is made to survive a kill.
    threading.Timer(_DEADLINE_SECONDS, _give_up).start()
    with _reporting_errors():
        spaces = os.environ.get(places.SPACES, "")
        hook = _plugin_hook(spaces) if "--plugin" in arguments else Hook.parse(arguments, default_spaces=spaces)
        payload = _read_payload()
        if hook and not os.environ.get(tidy.UNATTENDED) and (event := AGENTS[hook.client].event(payload)):
            with _reporting_errors():
                if context := respond(hook, event):
                    print(json.dumps(AGENTS[hook.client].output(payload, context)), flush=True)
            with _reporting_errors():
                archive(hook, event)
            _tidy_after_session(hook, event)
    _exit()


def respond(hook: Hook, event: Event) -> str:
    """Return what to add to the model's context, which may be nothing."""
    if event.kind in ("reply", "end"):
        return ""
    checkouts = checkouts_at(event.folder)
    # The agent's server keeps the binding of the folder that it was started in, wherever the agent goes.
    binding = hook.binding_at(os.environ.get(AGENTS[hook.client].start_folder_variable, ""))
    binding = binding or hook.binding_at(str(event.folder))
    call = Call("start", tuple(checkout.repository() for checkout in checkouts), binding=binding)
    if event.kind == "start":
        ids = [id for repository in call.repositories for id in repository.ids()]
        for session in (each for each in state.unfinished() if each.repository in ids):
            with _reporting_errors():
                capture.catch_up(session)
        return hook.ask(replace(call, chat=chat_id(event.session), continues=event.continues))
    if event.files:
        root = checkouts[0].root if checkouts else event.folder
        files = tuple(_path_within(root, Path(file)) for file in event.files[:MOST_FILES])
        return _not_shown_yet(hook, event, hook.ask(replace(call, event="edit", files=files)))
    if event.kind == "prompt" and (prompt := _prompt_to_match(hook, event.text)):
        return _not_shown_yet(hook, event, hook.ask(replace(call, event="prompt", prompt=prompt)))
    return ""


def archive(hook: Hook, event: Event) -> None:
    """Archive what the conversation has added, if capture is on."""
    if event.subagent:  # Its prompts come from the main agent, not from the user.
        return
    if hook.capturing and event.session and event.kind != "edit":
        capture.capture(hook, event)
    elif event.kind == "prompt":  # Capture may have been turned off since the session began.
        state.mark_finished(chat_id(event.session))


def _plugin_hook(spaces: str) -> Hook | None:
    """Return the Claude Code plugin's hook, or None if setup has installed hooks too, which know the user's choices."""
    from memfabric.clients.setup import handlers
    from memfabric.clients.setup.config_file import ConfigFile
    from memfabric.clients.setup.known import claude_settings_file

    if any(handlers.installed(ConfigFile(claude_settings_file()))):
        return None
    # This is the memory of the plugin's server, which goes by the variables alone.
    place, capturing = Local.from_env(os.environ), os.environ.get("CLAUDE_PLUGIN_OPTION_CAPTURE") == "true"
    return Hook("claude-code", place, places.split_spaces([spaces]), capturing)


def _tidy_after_session(hook: Hook, event: Event) -> None:
    place = hook.place
    if hook.auto_tidy and event.kind == "end" and isinstance(place, Local) and not tidy.is_too_soon(place.data_dir):
        tidy.start_in_background(hook.client, place.environment(",".join(hook.spaces)))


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


def _path_within(root: Path, file: Path) -> str:
    return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def _prompt_to_match(hook: Hook, text: str) -> str:
    """Return the start and the end of a long prompt, as a request stands before or after what was pasted."""
    if isinstance(hook.place, Hosted):
        text = masking.for_archive(capture.shortened(text))
    half = _PROMPT_CHARACTERS // 2
    return text if len(text) <= _PROMPT_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _not_shown_yet(hook: Hook, event: Event, answer: str) -> str:
    """Leave out the recalled entries that the model still has in its context."""
    heading, *entries = answer.split("\n")
    agent = AGENTS[hook.client]
    if entries and event.transcript and not event.subagent:  # A subagent's event names the main agent's transcript.
        context = capture.tail(event.transcript, _RECENT_TRANSCRIPT_BYTES).rpartition(agent.compaction_mark)[2]
        recorded = {each: json.dumps(agent.as_recorded(each), ensure_ascii=False)[1:-1].encode() for each in entries}
        entries = [entry for entry in entries if recorded[entry] not in context]
    elif entries and event.session:
        keys = {entry: event.session + event.subagent + entry for entry in entries}
        shown = state.seen_among(keys.values())
        entries = [entry for entry in entries if keys[entry] not in shown]
        state.mark_seen(keys[entry] for entry in entries)
    return "\n".join([heading, *entries]) if entries else ""


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # The text of any other error may quote the conversation.
        _report(str(error) if isinstance(error, MemFabricError | OSError) else type(error).__name__)


def _report(message: str) -> None:
    with suppress(OSError):
        print(f"memfabric hook: {message}", file=sys.stderr, flush=True)


def _give_up() -> NoReturn:
    _report(f"No answer within {_DEADLINE_SECONDS} s. Check with: memfabric doctor")
    _exit()


def _exit() -> NoReturn:
    """Exit with 0, as the agents show any other code as an error, and on 2 they drop the prompt."""
    os._exit(0)  # Python's own exit would wait for threads, and spend a while on freeing memory.
