"""The ways into this memory: how to connect a client, what each may see and change, and how to end one."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from starlette.responses import Response

from memfabric.auth.records import Connection
from memfabric.clients.places import Local
from memfabric.clients.setup.plan import program
from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.memory import Memory
from memfabric.store.spaces import Spaces
from memfabric.topics import folders
from memfabric.topics.rules import save_rules
from memfabric.web import access_form, cuts
from memfabric.web.authentication import Caller
from memfabric.web.console.page_request import PageRequest, done, redirect
from memfabric.web.places import url


def connections(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    grants = request.authenticator.grants
    found = grants.connections()
    shut_out = filter(None, (each.why_shut_out(request.memory) for each in found))
    return request.show(
        "connections",
        refusal=refusal,
        connections=found,
        local=[(each, folders.granted(Spaces.parse(each.spaces))) for each in request.memory.view.seen()],
        problems=[*grants.database.problems(), *shut_out],
        folders=access_form.offered(request.memory),
    )


def make_token(request: PageRequest) -> Response:
    name = request.text("name").strip()
    try:
        permissions = access_form.chosen(request.form, request.memory)
        token = request.authenticator.grants.create_token(name, permissions)
    except (Invalid, Conflict, NotFound) as refusal:
        return connections(request, refusal)
    granted = folders.granted(permissions.spaces, read_only=permissions.read_only)
    return request.show("token", name=name, token=token, granted=granted)


def revoke(request: PageRequest) -> Response:
    ended = request.authenticator.grants.revoke(request.number("number"))
    return redirect(url("/connections", revoked=request.number("number"), called=ended and ended.name))


def access(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    connection = _connection(request)
    return request.show(
        "connection",
        refusal=refusal,
        connection=connection,
        folders=access_form.offered(request.memory, connection.grant),
        given=request.form or access_form.fields(connection.grant, read_only=connection.read_only),
    )


def change_access(request: PageRequest) -> Response:
    connection = _connection(request)
    try:
        permissions = access_form.chosen(request.form, request.memory)
    except (Invalid, NotFound) as refusal:
        return access(request, refusal)
    request.authenticator.grants.set_access(connection.id, permissions)
    return redirect(url("/connections", changed=connection.id))


def sees(request: PageRequest) -> Response:
    """Show the listing of a connection, or of a client on this computer with the spaces that it last had."""
    name, memory = _as_client(request)
    return request.show(
        "sees",
        name=name,
        granted=folders.granted(memory.view.spaces, read_only=memory.view.read_only),
        page=cuts.opening_and_cuts(memory, request.memory, request.text("about")),
        home=memory.view.spaces.home,
    )


def give_rules(request: PageRequest) -> Response:
    """Copy the ticked lines of the owner's rules to the rules of a confined client's home folder."""
    if not (lines := request.texts("rule")):
        raise Invalid("Tick the rules to give.")
    _, client = _as_client(request)
    folder = request.memory.as_client("console", spaces=[client.view.spaces.home])
    rules = folder.rules()
    added = [line for line in lines if line not in rules.own_lines]
    result = save_rules(folder.view, "\n".join([rules.text.rstrip(), *added, ""]), rules.version)
    return done(request.address(), result.change)


def _as_client(request: PageRequest) -> tuple[str, Memory]:
    """Return the name of the client that the address names, and the memory as that client has it."""
    if request.text("number"):
        connection = _connection(request)
        return connection.name, Caller.of(connection).view_of(request.memory)
    name, spaces = request.text("client"), Spaces.parse(request.texts("space") or None)
    return name, request.memory.as_client(name, spaces=spaces)


def _connection(request: PageRequest) -> Connection:
    for each in request.authenticator.grants.connections():
        if each.id == request.number("number"):
            return each
    raise NotFound("There is no such connection. It may have been revoked.")


def connect(request: PageRequest, *, is_empty: bool = False) -> Response:
    settings, connections = request.authenticator.settings, request.authenticator.grants.connections()
    arrivals = [(each.last_used or each.created, each.name) for each in connections if each.client_id or each.last_used]
    arrivals += [(each.at, each.client) for each in request.memory.view.seen()]
    here = Local(request.memory.data_dir, request.memory.memory_dir, settings.timezone)
    return request.show(
        "connect",
        server=request.authenticator.url(request.http),
        is_empty=is_empty,
        connected=list(dict.fromkeys(name for _, name in sorted(arrivals, reverse=True))),
        learned=request.memory.list(order="recent", limit=1),
        command_here=partial(command, variables=here.variables),
    )


def command(*arguments: str, variables: Mapping[str, str] | None = None) -> str:
    """Write a line for this machine's shell that works without this server's PATH and variables."""
    words = ["memfabric", *arguments]
    with suppress(NotFound):
        words[0] = os.fspath(program())
    write = _for_powershell if sys.platform == "win32" else _for_sh
    return write(words, variables or {})


def _for_sh(words: Sequence[str], variables: Mapping[str, str]) -> str:
    return " ".join([*(f"{name}={shlex.quote(value)}" for name, value in variables.items()), shlex.join(words)])


def _for_powershell(words: Sequence[str], variables: Mapping[str, str]) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    settings = (f"$env:{name}={quoted(value)};" for name, value in variables.items())
    return " ".join([*settings, "&", *map(quoted, words)])
