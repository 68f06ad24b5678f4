"""The clients that setup knows, each a row of data: where it keeps its servers, and how it wants them written."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from memfabric.settings import typed_path

Name = Literal[
    "claude-desktop",
    "claude-code",
    "codex",
    "gemini",
    "cursor",
    "vscode",
    "windsurf",
    "devin",
    "zed",
    "opencode",
    "openclaw",
    "antigravity",
]

SERVER = "memfabric"  # Our server's name in every client.

_HOOK = {"type": "command", "timeout": 10}  # A last resort: the hook gives up sooner by itself.


@dataclass(frozen=True, kw_only=True)
class Servers:
    """A file in which a client lists its MCP servers, and the form of an entry there."""

    file: Callable[[], Path]
    section: tuple[str, ...] = ("mcpServers",)  # The keys that lead to the servers.
    is_json5: bool = False
    beside_command: Mapping[str, object] = field(default_factory=dict)  # What else a local server's entry holds.
    command_is_list: bool = False  # Whether `command` holds the arguments too.
    env_key: str = "env"
    url_key: str | None = "url"  # None if the file takes no URL.
    beside_url: Mapping[str, object] = field(default_factory=dict)
    headers_key: str = "headers"


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """The file in which a client lists its hooks, and the form of a hook there."""

    file: Callable[[], Path]
    beside_command: Mapping[str, object]
    by_kind: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    beside_hooks: Mapping[str, object] = field(default_factory=dict)
    grouped: bool = True  # Whether an event lists groups of hooks, or the hooks themselves.


@dataclass(frozen=True, kw_only=True)
class Client:
    name: Name
    title: str
    program: str = ""  # Its command, if it has one of its own on the PATH.
    servers: tuple[Servers, ...]  # It reads all of these. A new user gets the first.
    shares_folder: bool = False  # Whether its file's folder may be there without it.
    # Given an entry, this returns the arguments with which the client's own command adds it.
    add_arguments: Callable[[Mapping[str, Any]], list[str]] | None = None
    # How its server gets the proxy and certificate variables. An app that starts from the desktop lacks the shell's.
    network_variables: Literal["inherited", "by name", "by value"] = "by value"
    starts_in_home: bool = False
    sign_in: str  # How the user signs in to a hosted memory, whose address is `{url}`.
    approval: str = ""  # What the user must do before the client uses what setup wrote.
    hooks: Hooks | None = None

    def is_installed(self) -> bool:
        if self.program and shutil.which(self.program):
            return True
        files = [servers.file() for servers in self.servers]
        return any(os.path.exists(file if self.shares_folder else file.parent) for file in files)


def _folder(variable: str, *default: str) -> Path:
    """Return the folder that a variable names, or else the default one within the home folder."""
    return typed_path(os.environ.get(variable, "").strip() or Path.home().joinpath(*default)).absolute()


def _dot_config(platform: str = sys.platform) -> Path:
    """Return the folder for the settings of a program that treats macOS as it does Linux."""
    return _folder("APPDATA", "AppData", "Roaming") if platform == "win32" else _folder("XDG_CONFIG_HOME", ".config")


def _app_config(platform: str = sys.platform) -> Path:
    """Return the folder for the settings of a desktop app."""
    return Path.home() / "Library/Application Support" if platform == "darwin" else _dot_config(platform)


def desktop_file(platform: str = sys.platform) -> Path:
    name = "Claude/claude_desktop_config.json"
    if platform != "win32":
        return _app_config(platform) / name
    # The packaged app reads its own copy of the folder first, and the ordinary one only if that lacks the file.
    packages = sorted(_folder("LOCALAPPDATA", "AppData", "Local").glob("Packages/Claude_*"))
    files = [*(package / "LocalCache/Roaming" / name for package in packages), _app_config(platform) / name]
    return next((file for file in files if file.exists()), files[0])


def claude_settings_file() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"


def _gemini_file() -> Path:
    return _folder("GEMINI_CLI_HOME") / ".gemini/settings.json"


def _openclaw_file() -> Path:
    folder = _folder("OPENCLAW_STATE_DIR", str(_folder("OPENCLAW_HOME") / ".openclaw"))
    return _folder("OPENCLAW_CONFIG_PATH", str(folder / "openclaw.json"))


def _opencode_servers(name: str, *section: str) -> Servers:
    return Servers(
        file=lambda: _folder("XDG_CONFIG_HOME", ".config") / "opencode" / name,
        section=section,
        beside_command={"type": "local"},
        command_is_list=True,
        env_key="environment",
        beside_url={"type": "remote"},
    )


def _opencode_add(entry: Mapping[str, Any]) -> list[str]:
    if "url" in entry:
        return ["mcp", "add", SERVER, "--url", entry["url"]]
    variables = [f"--env={name}={value}" for name, value in entry["environment"].items()]
    return ["mcp", "add", SERVER, *variables, "--", *entry["command"]]


_ROWS = (
    Client(
        name="claude-desktop",
        title="Claude Desktop",
        servers=(Servers(file=desktop_file, url_key=None),),
        sign_in="In Claude, open Customize, then Connectors, and add a custom connector with the URL {url}",
    ),
    Client(
        name="claude-code",
        title="Claude Code",
        program="claude",
        servers=(
            Servers(
                file=lambda: _folder("CLAUDE_CONFIG_DIR") / ".claude.json",
                # It then waits for the server, and shows the model every tool.
                beside_command={"type": "stdio", "alwaysLoad": True},
                beside_url={"type": "http"},
            ),
        ),
        shares_folder=True,
        network_variables="inherited",
        sign_in="Sign in with: claude mcp login memfabric",
        approval="Claude Code asks before it uses a tool. To allow all, add mcp__memfabric in /permissions.",
        hooks=Hooks(file=claude_settings_file, beside_command=_HOOK),
    ),
    Client(
        name="codex",
        title="Codex",
        program="codex",
        servers=(
            Servers(
                file=lambda: _folder("CODEX_HOME", ".codex") / "config.toml",
                section=("mcp_servers",),
                headers_key="http_headers",
                beside_command={
                    "startup_timeout_sec": 30,  # A first start, which compiles the libraries, can pass the usual 10.
                    "omit_tools_from": ["deferred"],  # Or the model sees no tool until it searches for one.
                },
            ),
        ),
        network_variables="by name",
        sign_in="Sign in with: codex mcp login memfabric",
        approval="Codex runs no hook until you trust it in /hooks. Do that now, and whenever setup changes one.",
        hooks=Hooks(
            file=lambda: _folder("CODEX_HOME", ".codex") / "hooks.json",
            beside_command=_HOOK,
            # It cuts a listing at 2,500 tokens, and warns of a last hook that may take over 3 s.
            by_kind={"start": {"additionalContextLimit": 10_000}, "end": {"timeout": 3}},
        ),
    ),
    Client(
        name="gemini",
        title="Gemini CLI",
        program="gemini",
        servers=(Servers(file=_gemini_file, beside_url={"type": "http"}),),
        shares_folder=True,  # With Antigravity.
        sign_in="Sign in, within Gemini CLI, with: /mcp auth memfabric",
        approval="Gemini CLI turns servers off in a folder until you trust it, which /permissions does.",
        # It counts milliseconds.
        hooks=Hooks(file=_gemini_file, beside_command=_HOOK | {"name": "memfabric", "timeout": 10_000}),
    ),
    Client(
        name="cursor",
        title="Cursor",
        program="cursor",
        servers=(Servers(file=lambda: Path.home() / ".cursor/mcp.json"),),
        sign_in="Sign in when Cursor asks.",
        approval="Cursor asks before it uses a tool, and may need the server switched on in its MCP settings.",
        hooks=Hooks(
            file=lambda: Path.home() / ".cursor/hooks.json",
            beside_command={"timeout": _HOOK["timeout"]},
            beside_hooks={"version": 1},
            grouped=False,
        ),
    ),
    # `code --add-mcp` is not used: VS Code's forks install a `code` too, and the wrong editor would get the memory.
    Client(
        name="vscode",
        title="VS Code",
        servers=(
            Servers(
                file=lambda: _app_config() / "Code/User/mcp.json",
                section=("servers",),
                beside_command={"type": "stdio"},
                beside_url={"type": "http"},
            ),
        ),
        sign_in="Sign in when VS Code asks.",
        approval="VS Code asks you to trust the server when it first starts it.",
    ),
    Client(
        name="windsurf",
        title="Devin (Windsurf)",
        program="devin",
        servers=(
            Servers(file=lambda: _dot_config() / "devin/mcp_config.json", beside_url={"transport": "http"}),
            Servers(file=lambda: Path.home() / ".codeium/windsurf/mcp_config.json", url_key="serverUrl"),
        ),
        sign_in="Sign in when Devin asks.",
    ),
    Client(
        name="zed",
        title="Zed",
        servers=(
            Servers(
                file=lambda: _dot_config() / ("Zed" if sys.platform == "win32" else "zed") / "settings.json",
                section=("context_servers",),
            ),
        ),
        sign_in="Sign in when Zed asks.",
    ),
    Client(
        name="opencode",
        title="opencode",
        program="opencode",
        servers=(
            _opencode_servers("opencode.json", "mcp"),
            _opencode_servers("opencode.jsonc", "mcp"),
            # Version 2 has this form too.
            _opencode_servers("opencode.json", "mcp", "servers"),
            _opencode_servers("opencode.jsonc", "mcp", "servers"),
        ),
        add_arguments=_opencode_add,
        network_variables="inherited",
        sign_in="Sign in with: opencode mcp auth memfabric",
    ),
    Client(
        name="openclaw",
        title="OpenClaw",
        program="openclaw",
        servers=(
            Servers(
                file=_openclaw_file,
                section=("mcp", "servers"),
                is_json5=True,
                beside_url={"transport": "streamable-http", "auth": "oauth"},
            ),
        ),
        add_arguments=lambda entry: ["mcp", "set", SERVER, json.dumps(entry)],
        starts_in_home=True,  # Its workspace is a git repository, in which the server would show only that project.
        sign_in="Sign in with: openclaw mcp login memfabric",
        approval=(
            "OpenClaw hides a server's tools until its model searches for them. Add this to its AGENTS.md: "
            '"Start each conversation by calling memfabric__list_memories through tool_call."'
        ),
    ),
    Client(
        name="antigravity",
        title="Antigravity",
        program="agy",
        servers=(Servers(file=lambda: Path.home() / ".gemini/config/mcp_config.json", url_key="serverUrl"),),
        sign_in="Sign in when Antigravity asks.",
    ),
)
CLIENTS = {client.name: client for client in _ROWS}


def named(name: Name) -> Client:
    """Return the client of this name. Windsurf was renamed Devin, and answers to both."""
    return CLIENTS["windsurf" if name == "devin" else name]
