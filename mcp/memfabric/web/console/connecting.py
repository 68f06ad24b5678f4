"""How to connect each client, and who has."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from starlette.responses import Response

from memfabric.clients.places import Local
from memfabric.clients.setup.plan import program
from memfabric.errors import NotFound
from memfabric.web.console.page_request import PageRequest


def steps(request: PageRequest, *, is_empty: bool = False) -> Response:
    settings, connections = request.authenticator.settings, request.authenticator.grants.connections()
    arrivals = [(each.last_used or each.created, each.name) for each in connections if each.client_id or each.last_used]
    arrivals += [(each.at, each.client) for each in request.memory.seen()]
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
    """A line for this machine's shell, which needs neither the PATH nor the variables that this server was given."""
    words = ["memfabric", *arguments]
    with suppress(NotFound):
        words[0] = os.fspath(program())
    return (_for_powershell if sys.platform == "win32" else _for_sh)(words, variables or {})


def _for_sh(words: Sequence[str], variables: Mapping[str, str]) -> str:
    return " ".join([*(f"{name}={shlex.quote(value)}" for name, value in variables.items()), shlex.join(words)])


def _for_powershell(words: Sequence[str], variables: Mapping[str, str]) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    settings = (f"$env:{name}={quoted(value)};" for name, value in variables.items())
    return " ".join([*settings, "&", *map(quoted, words)])
