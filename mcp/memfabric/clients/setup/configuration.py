"""A client's configuration as a whole: its server and its hooks, which may share a file."""

from functools import cached_property
from itertools import pairwise

from memfabric.clients.places import SPACES, split_spaces
from memfabric.clients.setup import entries, handlers
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.known import Client


class Configuration:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.servers = ConfigFile(client.file())

    @cached_property
    def settings(self) -> ConfigFile:
        """The file with the hooks."""
        path = self.client.hooks.file() if self.client.hooks else self.servers.path
        return self.servers if path == self.servers.path else ConfigFile(path)

    def files(self) -> list[ConfigFile]:
        return list(dict.fromkeys([self.servers, self.settings]))

    def hooks(self) -> list[tuple[str, list[str]]]:
        return list(handlers.installed(self.settings))

    def spaces(self) -> tuple[str, ...]:
        """Those of the server or, with a hosted memory, of the hooks."""
        words = next((words for _, words in self.hooks()), [])
        of_hooks = [value for option, value in pairwise(words) if option == "--space"]
        return split_spaces([entries.variables(self.servers, self.client).get(SPACES, "")]) or tuple(of_hooks)

    def has_plugin(self) -> bool:
        plugins = self.settings.table("enabledPlugins")
        return any(enabled and name.startswith("memfabric@") for name, enabled in plugins.items())
