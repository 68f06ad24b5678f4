"""Runs each client's hooks, and looks for what would keep the client from running them."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from memfabric.clients.doctor.checks import Check
from memfabric.clients.doctor.processes import TIMEOUT_SECONDS, environment, last_line
from memfabric.clients.hooks.agents import AGENTS
from memfabric.clients.setup.configuration import Configuration


def check_hooks(config: Configuration, *, has_server: bool) -> Iterator[Check]:
    client, installed = config.client, config.hooks()
    remedy = f"To install anew: memfabric setup {client.name}"
    if has_server and not installed and not config.has_plugin():
        yield Check("setup", "warning", f"{client.title} has no hooks, so its model must think of asking.", remedy)
    for command in dict.fromkeys(tuple(command) for _, command in installed):
        events = ", ".join(event for event, words in installed if tuple(words) == command)
        if fault := _fault(client.name, command):
            detail = f"{client.title}'s {events}: {fault}"
            yield Check("hooks", "failed", detail, remedy)
        else:
            yield Check("hooks", "ok", f"{client.title}'s {events}: the command answers.")
    if installed:
        yield from _obstacles(config)


def _fault(client: str, command: tuple[str, ...]) -> str:
    agent = AGENTS[client]
    start = next(event for event, kind in agent.events.items() if kind == "start")
    # An event that changes nothing, in a folder that is no project.
    event = {"hook_event_name": start, "cwd": str(Path.home())}
    try:
        done = subprocess.run(
            command,
            input=json.dumps(event).encode(),
            capture_output=True,
            env=environment({}),
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return f"{command[0]} cannot be run ({getattr(error, 'strerror', error)})."
    answered = all(json.dumps(key).encode() in done.stdout for key in agent.output(event, ""))
    return "" if answered else last_line(done.stderr) or ("It gave no answer that the client would read.")


def _obstacles(config: Configuration) -> Iterator[Check]:
    client, servers, settings = config.client, config.servers, config.settings
    switches = {
        ("disableAllHooks", settings.path): settings.table().get("disableAllHooks") is True,
        ("hooksConfig.enabled", settings.path): settings.table("hooksConfig").get("enabled") is False,
        ("hooksConfig.disabled", settings.path): "memfabric" in (settings.table("hooksConfig").get("disabled") or ()),
        ("features.hooks", servers.path): client.name == "codex" and servers.table("features").get("hooks") is False,
    }
    for key, file in (switch for switch, is_off in switches.items() if is_off):
        remedy = f"Change {key} in {file}"
        yield Check("hooks", "warning", f"{client.title}'s are turned off.", remedy)
    # Codex records trust under a hook's file and place in it. Whether its hash is current, only Codex can tell.
    if client.name == "codex" and not any(
        key.startswith(f"{settings.path}:") for key in servers.table("hooks", "state")
    ):
        yield Check("hooks", "warning", "Codex has no record that you trust its hooks.", client.approval())
