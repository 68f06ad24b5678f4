"""MemFabric's own server in a client's configuration."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memfabric.clients.places import SPACES, VARIABLES, Hosted, Local, Place
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.known import Client
from memfabric.settings import addresses

SERVER = "memfabric"

_LOCAL_KEYS = {"type", "command", "args", "env", "cwd"}
# With the credentials, which must not follow the name to another server.
_HOSTED_KEYS = {"type", "url", "httpUrl", "headers", "http_headers", "env_http_headers", "headersHelper"}
_HOSTED_KEYS |= {"auth", "oauth", "bearer_token_env_var"}


def server(file: ConfigFile, client: Client) -> dict[str, Any]:
    return file.table(client.section, SERVER)


def place_of(file: ConfigFile, client: Client) -> Place | None:
    """The memory that the client's server uses, whoever wrote the entry."""
    entry = server(file, client)
    if isinstance(url := entry.get("url") or entry.get("httpUrl"), str):
        return Hosted(addresses.server_of(url) or ("an address that is not a MemFabric server's"))
    if "command" not in entry:
        return None
    # A bridge, such as mcp-remote, has the address among its arguments.
    if bridged := next(filter(None, map(addresses.server_of, command_of(entry))), None):
        return Hosted(bridged)
    return Local.from_env(variables(file, client))


def variables(file: ConfigFile, client: Client) -> dict[str, str]:
    return {name: str(value) for name, value in file.table(client.section, SERVER, "env").items()}


def command_of(entry: Mapping[str, Any]) -> list[str]:
    arguments = entry.get("args")
    return [str(word) for word in (entry["command"], *(arguments if isinstance(arguments, list) else ()))]


def put_server(file: ConfigFile, client: Client, place: Place, spaces: tuple[str, ...], program: Path) -> None:
    """What the user added to the entry stays, such as a time limit or a list of trusted tools."""
    old = server(file, client)
    if isinstance(place, Local):
        env = _without(variables(file, client), {*VARIABLES.values(), SPACES}) | place.variables
        if spaces:
            env[SPACES] = ",".join(spaces)
        ours: dict[str, object] = {"command": str(program), "args": ["stdio"], "env": env}
        entry = {**client.beside_command, **_without(old, _HOSTED_KEYS), **ours}
    elif client.beside_url is None:
        file.remove((client.section, SERVER))
        return
    else:
        obsolete = {"httpUrl"} if place_of(file, client) == place else _HOSTED_KEYS
        entry = {**_without(old, _LOCAL_KEYS | obsolete), **client.beside_url, "url": f"{place.url}/mcp"}
    file.put((client.section, SERVER), entry)


def _without(entry: Mapping[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in keys}
