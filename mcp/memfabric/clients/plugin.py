"""The Claude Code plugin, whose hooks run `memfabric hook --plugin`."""

import os

from memfabric.clients import places
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.setup import handlers
from memfabric.clients.setup.config_file import ConfigFile
from memfabric.clients.setup.known import claude_settings_file


def hook() -> Hook | None:
    """Return the plugin's hook, or None if setup has installed hooks too, as those know the user's choices."""
    if any(handlers.installed(ConfigFile(claude_settings_file()))):
        return None
    # The same memory as the plugin's server, which goes by the variables alone.
    place, spaces = places.Local.from_env(os.environ), places.split_spaces([os.environ.get(places.SPACES, "")])
    return Hook("claude-code", place, spaces, capturing=os.environ.get("CLAUDE_PLUGIN_OPTION_CAPTURE") == "true")


def installed_twice(*, has_own_hooks: bool) -> tuple[str, str]:
    """Return the warning for a client that has both the plugin and our server, and its remedy."""
    warning = (
        "Claude Code has the plugin as well. Its hooks stand aside, but the model is offered each tool twice."
        if has_own_hooks
        else "Claude Code has the plugin as well, so the model is offered each tool twice."
    )
    return warning, ("Keep one: claude plugin uninstall memfabric, or memfabric setup claude-code --remove")
