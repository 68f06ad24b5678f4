"""Starts the server and the hooks that each client's configuration names, as the client would, to see them answer."""

import json
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TextIO

import anyio
from mcp import ClientSession, Implementation, MCPError, StdioServerParameters, stdio_client

from memfabric import network
from memfabric.clients import places
from memfabric.clients.doctor.checks import Check, Failure, check_health
from memfabric.clients.doctor.memory_checks import check_memories
from memfabric.clients.hooks.agents import AGENTS
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from memfabric.errors import MemFabricError
from memfabric.settings import addresses
from memfabric.store.spaces import Spaces
from memfabric.topics.folders import granted

TIMEOUT_SECONDS = 30


def check_clients() -> Iterator[Check]:
    users: dict[Place, list[str]] = {}  # For each memory, the titles of the clients that use it.
    start = cache(_start_server)  # Most clients have the same command, and it takes seconds.
    for client in CLIENTS.values():
        try:
            config = Configuration(client)
            if place := config.place():
                users.setdefault(place, []).append(client.title)
                yield _check_server(config, place, start)
                yield from _check_spaces(config, place)
                yield from check_network_variables(config, place)
            if client.hooks:
                yield from _check_hooks(config)
            if config.has_plugin() and place:
                yield Check("plugin", "warning", *config.installed_twice())
            elif config.has_plugin():
                users.setdefault(Local.from_env(os.environ), []).append(f"{client.title}'s plugin")
        except MemFabricError as error:
            yield Check(client.name, "warning", str(error))
    yield from check_memories(users)


# Servers


def _check_server(config: Configuration, place: Place, start: Callable[..., str]) -> Check:
    client = config.client
    server = addresses.server_of(place.url) if isinstance(place, Hosted) else None
    try:
        if command := config.command():
            detail = start(tuple(command), frozenset(config.variables().items()))
        elif config.form.url_key is None:
            raise Failure(f"{config.servers.path} has a URL, which {client.title} does not take from there.")
        elif not server:
            raise Failure("Its URL is not a server's address, such as https://memory.example.com/mcp.")
        else:
            started = time.monotonic()
            check_health(server)
            detail = f"{server} is up ({time.monotonic() - started:.1f} s)."
    except Failure as failure:
        if server:
            return Check(client.name, "failed", failure.detail, f"Check the server with: memfabric doctor {server}")
        return Check(client.name, "failed", failure.detail, f"Run: memfabric setup {client.name}")
    return Check(client.name, "ok", detail)


def _start_server(command: tuple[str, ...], variables: frozenset[tuple[str, str]]) -> str:
    started = time.monotonic()
    tools = _count_tools(command, dict(variables))
    return f"Its command starts, and offers {tools} tools ({time.monotonic() - started:.1f} s)."


def _count_tools(command: Sequence[str], variables: Mapping[str, str]) -> int:
    server = StdioServerParameters(
        command=command[0],
        args=list(command[1:]),
        env=_environment(variables),
        cwd=Path.home() if Path.home().is_dir() else None,  # Not this directory, which may be bound.
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            names = anyio.run(_list_tools, server, log)
        except (OSError, ValueError) as error:
            raise Failure(f"{command[0]} cannot be started ({getattr(error, 'strerror', error)}).") from None
        if names is None:
            raise Failure(f"{command[0]} gave no answer in {TIMEOUT_SECONDS} s.")
        if "remember" not in names:
            log.seek(0)
            raise Failure(f"{command[0]} does not answer as MemFabric does. {_last_line(log.read())}".strip())
    return len(names)


async def _list_tools(server: StdioServerParameters, log: TextIO) -> list[str] | None:
    """Return the names of a server's tools, or None if its time is up."""
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # It would print a traceback for each line that is not MCP.
    doctor = Implementation(name="doctor", version="1")
    async with stdio_client(server, log) as streams, ClientSession(*streams, client_info=doctor) as session:
        with anyio.move_on_after(TIMEOUT_SECONDS):
            try:
                await session.initialize()
                return [tool.name for tool in (await session.list_tools()).tools]
            except (MCPError, RuntimeError, ValueError):
                return []
    return None


def _check_spaces(config: Configuration, place: Place) -> Iterator[Check]:
    """Show which folders a client can see and change. A memory without folders has nothing to show."""
    title, given = config.client.title, config.spaces()
    rights = granted(Spaces.parse(given or None))
    if isinstance(place, Local) and (given or _has_folders(place)):
        yield Check("spaces", "ok", f"{title}: {rights}")
    elif given:
        detail = f"{title}'s hooks: {rights} Its tools have what the server's Connections page shows."
        yield Check("spaces", "ok", detail)


def check_network_variables(config: Configuration, place: Place) -> Iterator[Check]:
    """Warn if a replica's server, which syncs in the background, lacks this shell's proxy or certificates."""
    client = config.client
    given = [*config.variables(), *(config.server().get("env_vars") or ())]
    missing = [name for name in network.VARIABLES if os.environ.get(name, "").strip() and name not in given]
    if missing and client.network_variables != "inherited" and places.origin(place) != place:
        detail = f"{client.title} does not give its server {', '.join(missing)}, which sync may need."
        yield Check("network", "warning", detail, f"Run: memfabric setup {client.name}")


def _has_folders(place: Local) -> bool:
    if not place.data_dir.is_dir():
        return False
    with place.open("doctor") as memory:
        return any(folder.name for folder in memory.view.folders.all())


# Hooks


def _check_hooks(config: Configuration) -> Iterator[Check]:
    client, installed = config.client, config.hooks()
    remedy = f"To install anew: memfabric setup {client.name}"
    if config.place() and not installed and not config.has_plugin():
        yield Check("setup", "warning", f"{client.title} has no hooks, so its model must think of asking.", remedy)
    for command in dict.fromkeys(tuple(command) for _, command in installed):
        events = ", ".join(event for event, words in installed if tuple(words) == command)
        try:
            _run_hook(client.name, command)
        except Failure as failure:
            yield Check("hooks", "failed", f"{client.title}'s {events}: {failure.detail}", remedy)
        else:
            yield Check("hooks", "ok", f"{client.title}'s {events}: the command answers.")
    if installed:
        yield from _check_hooks_are_on(config)


def _run_hook(client: str, command: tuple[str, ...]) -> None:
    agent = AGENTS[client]
    start = next(event for event, kind in agent.events.items() if kind == "start")
    # This event changes nothing, and its folder is no project.
    event = {"hook_event_name": start, "cwd": str(Path.home())}
    try:
        done = subprocess.run(
            command,
            input=json.dumps(event).encode(),
            capture_output=True,
            env=_environment({}),
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise Failure(f"{command[0]} cannot be run ({getattr(error, 'strerror', error)}).") from None
    if not all(json.dumps(key).encode() in done.stdout for key in agent.output(event, "")):
        raise Failure(
            _last_line(done.stderr.decode(errors="replace")) or "It gave no answer that the client would read."
        )


def _check_hooks_are_on(config: Configuration) -> Iterator[Check]:
    client, servers, settings = config.client, config.servers, config.settings
    switches = {
        ("disableAllHooks", settings.path): settings.table().get("disableAllHooks") is True,
        ("hooksConfig.enabled", settings.path): settings.table("hooksConfig").get("enabled") is False,
        ("hooksConfig.disabled", settings.path): "memfabric" in (settings.table("hooksConfig").get("disabled") or ()),
        ("features.hooks", servers.path): client.name == "codex" and servers.table("features").get("hooks") is False,
    }
    for (key, file), is_off in switches.items():
        if is_off:
            yield Check("hooks", "warning", f"{client.title}'s are turned off.", f"Change {key} in {file}")
    if client.name == "codex":
        # Codex records trust under a hook's file and place in it. Whether its hash is current, only Codex can tell.
        trusted = servers.table("hooks", "state")
        if not any(key.startswith(f"{settings.path}:") for key in trusted):
            yield Check("hooks", "warning", "Codex has no record that you trust its hooks.", client.approval)


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the environment of a client that is started from the desktop, which lacks the shell's settings."""
    return {name: value for name, value in os.environ.items() if not name.startswith("MEMFABRIC_")} | {**variables}


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][:300]
