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
from memfabric.web.console.page_request import Visit


def steps(visit: Visit, *, is_empty: bool = False) -> Response:
    settings, connections = visit.gate.settings, visit.gate.grants.connections()
    arrivals = [(each.last_used or each.created, each.name) for each in connections if each.client_id or each.last_used]
    arrivals += [(each.at, each.client) for each in visit.memory.seen()]
    here = Local(visit.memory.data_dir, visit.memory.memory_dir, settings.timezone)
    return visit.show(
        "connect",
        server=visit.gate.url(visit.request),
        is_empty=is_empty,
        connected=list(dict.fromkeys(name for _, name in sorted(arrivals, reverse=True))),
        learned=visit.memory.list(order="recent", limit=1),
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
