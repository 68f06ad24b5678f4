"""The clients that setup knows: where each keeps its servers, and how it wants them written."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from memfabric.settings import typed_path

Name = Literal["claude-desktop", "claude-code", "cursor", "codex", "gemini"]

_HOOK = {"type": "command", "timeout": 10}  # A last resort: the hook gives up sooner by itself.


@dataclass(frozen=True, kw_only=True)
class Hooks:
    file: Callable[[], Path]
    beside_command: Mapping[str, object]
    by_kind: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    beside_hooks: Mapping[str, object] = field(default_factory=dict)
    grouped: bool = True  # Whether an event lists groups of hooks, or the hooks themselves.


@dataclass(frozen=True, kw_only=True)
class Client:
    name: Name
    title: str
    file: Callable[[], Path]
    section: str = "mcpServers"
    beside_command: Mapping[str, object] = field(default_factory=dict)
    beside_url: Mapping[str, object] | None = field(default_factory=dict)  # None if its file takes no URL.
    sign_in: Callable[[str], str]  # Takes the URL. These two are functions, so that importing reads no messages.
    approval: Callable[[], str] = lambda: ""  # What the user must do before the client runs what setup wrote.
    hooks: Hooks | None = None


def _folder(variable: str, *default: str) -> Path:
    return typed_path(os.environ.get(variable, "").strip() or Path.home().joinpath(*default)).absolute()


def desktop_file(platform: str = sys.platform) -> Path:
    name = "Claude/claude_desktop_config.json"
    if platform == "darwin":
        return Path.home() / "Library/Application Support" / name
    if platform != "win32":
        return _folder("XDG_CONFIG_HOME", ".config") / name
    # The packaged app reads its own copy of the folder first, and the ordinary one only if that lacks the file.
    packages = sorted(_folder("LOCALAPPDATA", "AppData", "Local").glob("Packages/Claude_*"))
    packaged = (package / "LocalCache/Roaming" / name for package in packages)
    files = [*packaged, _folder("APPDATA", "AppData", "Roaming") / name]
    return next((file for file in files if file.exists()), files[0])


def claude_settings_file() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"


def _gemini_file() -> Path:
    return _folder("GEMINI_CLI_HOME") / ".gemini/settings.json"


CLIENTS = {
    client.name: client
    for client in (
        Client(
            name="claude-desktop",
            title="Claude Desktop",
            file=desktop_file,
            beside_url=None,
            sign_in=lambda url: f"In Claude's settings, under Connectors, add a custom connector with the URL {url}",
        ),
        Client(
            name="claude-code",
            title="Claude Code",
            file=lambda: _folder("CLAUDE_CONFIG_DIR") / ".claude.json",
            # It then waits for the server, and shows the model every tool.
            beside_command={"type": "stdio", "alwaysLoad": True},
            beside_url={"type": "http"},
            sign_in=lambda url: "Sign in with: claude mcp login memfabric",
            approval=lambda: (
                "Claude Code asks before it uses a tool. To allow all, add mcp__memfabric in /permissions."
            ),
            hooks=Hooks(file=claude_settings_file, beside_command=_HOOK),
        ),
        Client(
            name="cursor",
            title="Cursor",
            file=lambda: Path.home() / ".cursor/mcp.json",
            sign_in=lambda url: "Sign in when Cursor asks.",
            approval=lambda: (
                "Cursor asks before it uses a tool, and may need the server switched on in its MCP settings."
            ),
            hooks=Hooks(
                file=lambda: Path.home() / ".cursor/hooks.json",
                beside_command={"timeout": _HOOK["timeout"]},
                beside_hooks={"version": 1},
                grouped=False,
            ),
        ),
        Client(
            name="codex",
            title="Codex",
            file=lambda: _folder("CODEX_HOME", ".codex") / "config.toml",
            section="mcp_servers",
            beside_command={
                "startup_timeout_sec": 30,  # A first start, which compiles the libraries, can pass the usual 10.
                "omit_tools_from": ["deferred"],  # Or the model sees no tool until it searches for one.
            },
            sign_in=lambda url: "Sign in with: codex mcp login memfabric",
            approval=lambda: (
                "Codex runs no hook until you trust it in /hooks. Do that now, and whenever setup changes one."
            ),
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
            file=_gemini_file,
            beside_url={"type": "http"},
            sign_in=lambda url: "Sign in, within Gemini CLI, with: /mcp auth memfabric",
            approval=lambda: "Gemini CLI turns servers off in a folder until you trust it, which /permissions does.",
            # It counts milliseconds.
            hooks=Hooks(file=_gemini_file, beside_command=_HOOK | {"name": "memfabric", "timeout": 10_000}),
        ),
    )
}
