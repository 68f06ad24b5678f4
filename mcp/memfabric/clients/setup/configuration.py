"""MemFabric in one client's configuration: its server's entry and its hooks, which may share a file."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from memfabric import network
from memfabric.clients.places import SPACES, VARIABLES, Hosted, Local, Place, split_spaces
from memfabric.clients.setup import handlers
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.known import CLIENTS, SERVER, Client, Servers
from memfabric.errors import MemFabricError
from memfabric.settings import addresses
from memfabric.view.project import CODING_AGENT_HEADER

_URL_KEYS = ("url", "httpUrl", "serverUrl")
_LOCAL_KEYS = {"type", "transport", "command", "args", "env", "environment", "env_vars", "cwd"}
# These include the credentials, which must not follow the name to another server.
_HOSTED_KEYS = {*_URL_KEYS, "type", "transport", "headers", "http_headers", "env_http_headers", "headersHelper"}
_HOSTED_KEYS |= {"auth", "oauth", "bearer_token_env_var"}
_COMMAND_SECONDS = 90


class Configuration:
    """One client's files. They are changed in memory, until `write`."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.form, self.servers = max(map(_opened, client.servers), key=lambda each: _signs_of_use(*each))
        self._keys = *self.form.section, SERVER  # They lead to our entry.
        self._is_new = not self.server()

    @cached_property
    def settings(self) -> ConfigFile:
        """The file with the hooks."""
        path = self.client.hooks.file() if self.client.hooks else self.servers.path
        return self.servers if path == self.servers.path else ConfigFile(path)

    def files(self) -> list[ConfigFile]:
        return list(dict.fromkeys([self.servers, self.settings]))

    # Reading

    def server(self) -> dict[str, Any]:
        return self.servers.table(*self._keys)

    def url(self) -> str | None:
        return next((url for url in map(self.server().get, _URL_KEYS) if isinstance(url, str)), None)

    def command(self) -> list[str]:
        return handlers.command_of(entry) if "command" in (entry := self.server()) else []

    def variables(self) -> dict[str, str]:
        """Return the server's variables as it gets them. In VS Code a value may be a number, or null for none."""
        return {name: str(value) for name, value in self._written_variables().items() if value is not None}

    def _written_variables(self) -> dict[str, Any]:
        return self.servers.table(*self._keys, self.form.env_key)

    def place(self) -> Place | None:
        """Return the memory that the client's server uses, whoever wrote the entry."""
        if (url := self.url()) is not None:
            return Hosted(addresses.server_of(url) or "an address that is not a MemFabric server's")
        if not self.command():
            return None
        # A bridge, such as mcp-remote, has the address among its arguments.
        if bridged := next(filter(None, map(addresses.server_of, self.command())), None):
            return Hosted(bridged)
        return Local.from_env(self.variables())

    def hooks(self) -> list[tuple[str, list[str]]]:
        return list(handlers.installed(self.settings)) if self.client.hooks else []

    def spaces(self) -> tuple[str, ...]:
        """Return the spaces that the server is given or, with a hosted memory, those that the hooks are."""
        words = next((words for _, words in self.hooks()), [])
        of_hooks = [value for option, value in pairwise(words) if option == "--space"]
        return split_spaces([self.variables().get(SPACES, "")]) or tuple(of_hooks)

    def has_plugin(self) -> bool:
        plugins = self.settings.table("enabledPlugins") if self.client.name == "claude-code" else {}
        return any(enabled and name.startswith("memfabric@") for name, enabled in plugins.items())

    def installed_twice(self) -> tuple[str, str]:
        """Return the warning for a client that has both the plugin and our server, and its remedy."""
        link = ". Its hooks stand aside, but" if self.hooks() else ", so"
        warning = f"Claude Code has the plugin as well{link} the model is offered each tool twice."
        return warning, "Keep one: claude plugin uninstall memfabric, or memfabric setup claude-code --remove"

    # Changing. What the user added to the entry stays, such as a time limit or a list of trusted tools.

    def put_local(self, place: Local, spaces: tuple[str, ...], program: Path, *, is_replica: bool) -> None:
        variables = _without(self._written_variables(), {*VARIABLES.values(), SPACES}) | place.variables
        if spaces:
            variables[SPACES] = ",".join(spaces)
        entry = {**self.form.beside_command, **_without(self.server(), _HOSTED_KEYS)}
        if self.form.command_is_list:
            entry["command"] = [str(program), "stdio"]
        else:
            entry |= {"command": str(program), "args": ["stdio"]}
        if self.client.starts_in_home:
            entry.setdefault("cwd", str(Path.home()))
        if self.client.network_variables == "by name":
            names = entry["env_vars"] if isinstance(entry.get("env_vars"), list) else []
            entry["env_vars"] = names + [name for name in network.VARIABLES if name not in names]
        elif self.client.network_variables == "by value":
            variables = _with_network_variables(variables, passwords=is_replica)
        self.servers.put(self._keys, entry | {self.form.env_key: variables})

    def put_hosted(self, hosted: Hosted) -> None:
        if self.form.url_key is None:
            self.servers.remove(self._keys)
            return
        obsolete = set(_URL_KEYS) - {self.form.url_key} if self.place() == hosted else _HOSTED_KEYS
        entry = {**self.form.beside_url, **_without(self.server(), _LOCAL_KEYS | obsolete)}
        headers = entry.get(self.form.headers_key, {})
        if isinstance(headers, dict) and not self.client.starts_in_home:
            entry[self.form.headers_key] = headers | {CODING_AGENT_HEADER: "true"}
        self.servers.put(self._keys, entry | {self.form.url_key: f"{hosted.url}/mcp"})

    def remove(self) -> None:
        self.servers.remove(self._keys)
        if self.client.hooks:
            handlers.remove(self.settings)

    def write(self, file: ConfigFile) -> Path | None:
        """Write one of `files`, and return its backup if it existed."""
        backup = file.back_up()
        if file is self.servers and (command := self._own_command()):
            # It runs in an empty folder, as some versions write to the project that they are started in.
            with tempfile.TemporaryDirectory() as folder, suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(
                    command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS
                )
            # The file says whether that worked. Whatever the command did not do is edited in.
            afterwards = Configuration(self.client)
            afterwards.servers.put(afterwards._keys, self.server())
            if afterwards.servers.changed:
                afterwards.servers.write()
        else:
            file.write()
        return backup

    def _own_command(self) -> list[str] | None:
        """Return the client's own command for adding the server, where that is safe to use."""
        program = shutil.which(self.client.program) if self.client.add_arguments else None
        if not (program and self.client.add_arguments and self._is_new and self.server()):
            return None
        # It may drop the file's comments, others can read its arguments, and Windows gives a batch file's to a shell.
        has_password = any(map(_has_password, self.variables().values()))
        if not self.servers.is_plain_json or has_password or program.lower().endswith((".cmd", ".bat")):
            return None
        return [program, *self.client.add_arguments(self.server())]


def in_use() -> Iterator[tuple[Client, Place]]:
    """Yield the clients that have a MemFabric server, with the memory of each."""
    for client in CLIENTS.values():
        with suppress(MemFabricError):  # Doctor reports a file that cannot be read.
            if place := Configuration(client).place():
                yield client, place


def _opened(form: Servers) -> tuple[Servers, ConfigFile]:
    return form, ConfigFile(form.file(), is_json5=form.is_json5)


def _signs_of_use(form: Servers, file: ConfigFile) -> tuple[int, ...]:
    """Rank a client's files: the one that has our server wins, then the one that has others, then one that exists."""
    servers = file.table(*form.section)
    # Where one section lies within another, the inner one holds the servers.
    return SERVER in servers, len(form.section) if servers else 0, file.path.exists(), file.path.parent.exists()


def _with_network_variables(variables: dict[str, str], *, passwords: bool) -> dict[str, str]:
    """Add this shell's proxy and certificates. A blank variable is taken out, and one that is not set stays."""
    passed = dict(variables)
    for name in network.VARIABLES:
        value = os.environ.get(name)
        if value is None or (_has_password(value) and not passwords):
            continue
        if not value.strip():
            passed.pop(name, None)
        else:
            # The client starts the server in another folder.
            passed[name] = os.path.abspath(value) if name == "SSL_CERT_FILE" else value
    return passed


def _has_password(value: str) -> bool:
    """Tell whether a value may be a proxy's address with a user name and a password before an `@`."""
    return "@" in value and not os.path.isabs(value)


def _without(entry: Mapping[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in keys}
