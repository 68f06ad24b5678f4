"""The commands for coding agents: `tidy`, which starts one, and `hook`, which one calls."""

import signal
import sys
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import open_memory, show, warn
from memfabric.clients.hooks import running
from memfabric.clients.tidy import run as tidying
from memfabric.clients.tidy.agents import AGENTS, Name
from memfabric.errors import Invalid
from memfabric.memory import Memory


def tidy(
    *,
    client: Annotated[Name | None, Parameter(name="--with")] = None,
    minutes: float = 20,
    batches: int = 10,
    daily: bool = False,
    last: bool = False,
) -> int:
    """Have your own agent do the reviews and digests that are due. It cannot lose a word, and a run is one undo.

    Parameters
    ----------
    client
        The agent that does it, with your sign-in. It gets MemFabric's tools and no others.
    minutes
        Stop after this long.
    batches
        Stop after this many batches.
    daily
        Do nothing if there has been a run within a day.
    last
        Show what the last run did, and start none.
    """
    if last and not client:
        return _show_last()
    if last or not client:
        raise Invalid(f"Give either --last, or --with and one of {', '.join(AGENTS)}.")
    # The agent must not be left running when this process is told to end.
    for name in ("SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, signal.default_int_handler)
    place, limits = tidying.memory_of(client)
    with place.open("cli") as memory:
        for spaces in limits:
            memory = memory.as_client("cli", spaces=spaces)
        if run := tidying.tidy(memory, place, client, minutes=minutes, batches=batches, daily=daily, say=_say):
            return _report(memory, run)
    show("No run is due." if daily else "Nothing is due: there is nothing to review or to digest.")
    return 0


def _show_last() -> int:
    with open_memory() as memory:
        if run := tidying.last_run(memory):
            show(f"The last run began on {run.started}, with {run.client}.")
            return _report(memory, run)
    show("This memory has not been tidied on this machine.")
    return 0


def _report(memory: Memory, run: tidying.Run) -> int:
    _say("\n".join(tidying.report(memory, run)))
    if run.problem:
        warn(f"memfabric: {run.problem}")
    return 1 if run.problem else 0


def _say(line: str) -> None:
    show(line)
    sys.stdout.flush()


def hook(
    *,
    client: str = "claude-code",
    data_dir: str | None = None,
    memory_dir: str | None = None,
    timezone: str | None = None,
    space: list[str] | None = None,
    capture: bool = False,
    auto_tidy: bool = False,
    plugin: bool = False,
) -> None:
    """Answer a coding agent's hook, read from standard input. `setup` installs it.

    Parameters
    ----------
    client
        Whose event it is: claude-code, codex, gemini or cursor.
    data_dir
        Use the local memory in this folder, even if a hosted one is saved.
    memory_dir
        As MEMFABRIC_MEMORY_DIR.
    timezone
        As MEMFABRIC_TIMEZONE.
    space
        As MEMFABRIC_SPACES.
    capture
        Add the conversation's new text to the archive.
    auto_tidy
        When a session ends, start `memfabric tidy --daily` in the background.
    plugin
        For the Claude Code plugin: go by the variables alone, and do nothing if setup has installed hooks.
    """
    # The signature is for the help. The hook reads its options itself, so that a wrong one cannot block a prompt.
    running.run(sys.argv[2:])
