"""Starts what each client's configuration names, as the client would, and checks that it answers."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from memfabric.clients import mismatch, places, plugin
from memfabric.clients.doctor import responses
from memfabric.clients.doctor.checks import Check
from memfabric.clients.doctor.hook_checks import check_hooks
from memfabric.clients.doctor.processes import TIMEOUT_SECONDS, environment, last_line
from memfabric.clients.doctor.space_checks import check_bindings, check_spaces
from memfabric.clients.places import Hosted, Local, Place
from memfabric.clients.setup import entries
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS, Client
from memfabric.errors import MemFabricError
from memfabric.settings import Settings, addresses
from memfabric.sync.replies import status_lines

_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "doctor", "version": "1"},
}
_MESSAGES = (
    {"id": 1, "method": "initialize", "params": _HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


class _Failed(Exception):
    pass


def check_clients() -> Iterator[Check]:
    users: dict[Place, list[str]] = {}
    start = cache(_start)  # Most clients have the same command, and it takes seconds.
    for client in CLIENTS.values():
        try:
            config = Configuration(client)
            if place := entries.place_of(config.servers, client):
                users.setdefault(place, []).append(client.title)
                yield _server(client, config.servers, place, start)
                yield from check_spaces(config, place)
            if client.hooks:
                yield from check_hooks(config, has_server=bool(place))
            if config.has_plugin() and place:
                yield Check("plugin", "warning", *plugin.installed_twice(has_own_hooks=bool(config.hooks())))
            elif config.has_plugin():
                user = f"{client.title}'s plugin"
                users.setdefault(Local.from_env(os.environ), []).append(user)
        except MemFabricError as error:
            yield Check(client.name, "warning", str(error))
    try:
        if saved := places.saved():
            users.setdefault(saved, []).append("saved by setup")
        astray = mismatch.find(Settings.from_env(), even_if_named=True)
    except MemFabricError as error:
        saved = astray = None
        yield Check("clients", "failed", str(error))
    yield from check_bindings(users)
    yield from _replicas(users)
    yield _one_memory(users)
    if astray:  # With a saved server it is so by design.
        yield Check("commands", "ok" if saved else "warning", *astray)


def _replicas(in_use: Iterable[Place]) -> Iterator[Check]:
    for place in dict.fromkeys([Local.from_env(os.environ), *in_use]):
        if isinstance(place, Local) and place.exists():
            with suppress(MemFabricError), place.open("doctor") as memory:  # Another check has said why not.
                status = memory.sync.status()
                if status and status.failure:
                    yield Check("sync", "failed", " ".join(status_lines(status)), "Try again with: memfabric sync")
                elif status:
                    is_stuck = memory.sync.cut_off_since() or any(each.reason != "unsent" for each in status.waiting)
                    yield Check("sync", "warning" if is_stuck else "ok", " ".join(status_lines(status)))


def _one_memory(users: Mapping[Place, Sequence[str]]) -> Check:
    listed = " and ".join(f"{place} ({', '.join(titles)})" for place, titles in users.items())
    if not users:
        return Check("clients", "ok", "None on this machine has MemFabric yet. See: memfabric setup --help")
    if len(set(map(places.origin, users))) == 1:
        return Check("clients", "ok", f"They use one memory: {listed}.")
    remedy = "For one memory, run `memfabric setup CLIENT` again for each, with the same options and variables."
    return Check("clients", "warning", f"These are not joined: {listed}.", remedy)


def _server(client: Client, file: ConfigFile, place: Place, start: Callable[..., str]) -> Check:
    entry = entries.server(file, client)
    try:
        if "command" in entry:
            detail = start(tuple(entries.command_of(entry)), frozenset(entries.variables(file, client).items()))
        elif client.beside_url is None:
            raise _Failed(f"{file.path} has a URL, which {client.title} does not take from there.")
        else:
            detail = _health(place)
    except _Failed as failure:
        remedy = f"Run: memfabric setup {client.name}"
        if isinstance(place, Hosted) and addresses.server_of(place.url):
            remedy = f"Check the server with: memfabric doctor {place.url}"
        return Check(client.name, "failed", str(failure), remedy)
    return Check(client.name, "ok", detail)


def _start(command: tuple[str, ...], variables: frozenset[tuple[str, str]]) -> str:
    started = time.monotonic()
    tools = _tools_of(command, dict(variables))
    return f"Its command starts, and offers {tools} tools ({time.monotonic() - started:.1f} s)."


def _tools_of(command: Sequence[str], variables: Mapping[str, str]) -> int:
    with tempfile.TemporaryFile() as log:
        try:
            server = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment(variables),
                cwd=Path.home() if Path.home().is_dir() else None,  # Not this directory, which may be bound.
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise _Failed(f"{command[0]} cannot be started ({cause}).") from None
        names: list[object] = []
        # In a thread, as no system offers a read from a pipe that gives up.
        talk = threading.Thread(target=lambda: names.extend(_list_tools(server)), daemon=True)
        talk.start()
        talk.join(TIMEOUT_SECONDS)
        timed_out = talk.is_alive()
        with suppress(subprocess.TimeoutExpired):
            server.wait(0 if timed_out else 5)
        server.kill()
        server.wait()
        if timed_out:
            raise _Failed(f"{command[0]} gave no answer in {TIMEOUT_SECONDS} s.")
        if "remember" not in names:
            log.seek(0)
            said = last_line(log.read())
            raise _Failed((f"{command[0]} does not answer as MemFabric does. {said}").strip())
    return len(names)


def _list_tools(server: "subprocess.Popen[bytes]") -> list[object]:
    assert server.stdin and server.stdout
    with suppress(OSError, ValueError, LookupError, TypeError, StopIteration), server.stdout, server.stdin:
        for message in _MESSAGES:
            server.stdin.write(f"{json.dumps({'jsonrpc': '2.0', **message})}\n".encode())
            server.stdin.flush()
            if "id" in message:
                reply = next(each for each in map(json.loads, server.stdout) if "id" in each)
        return [tool["name"] for tool in reply["result"]["tools"]]
    return []


def _health(place: Place) -> str:
    import httpx2  # Slow to import, and a local memory needs none.

    if isinstance(place, Local) or not addresses.server_of(place.url):
        raise _Failed("Its URL is not a server's address, such as https://memory.example.com/mcp.")
    try:
        response = httpx2.get(f"{place.url}/health", timeout=10)
    except httpx2.HTTPError as error:
        raise _Failed(f"No answer from {place.url} ({error}).") from None
    if response.status_code != 200:
        raise _Failed(f"{place.url}/health answered {response.status_code}.")
    if not responses.is_health(response.content):
        raise _Failed(f"What answers at {place.url} is not a MemFabric server.")
    return f"{place.url} is up ({response.elapsed.total_seconds():.1f} s)."
