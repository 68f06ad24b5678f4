"""How to start each coding agent with one MCP server and no other tool.

What the agent reads may have been planted, so it gets no shell, no files, no web and none of the user's other servers.
It keeps the user's sign-in and choice of model. Each agent reads its prompt from standard input.
"""

import json
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import tomlkit

from memfabric.errors import Invalid

Name = Literal["claude-code", "codex", "gemini"]

# The name differs from that of the server that setup installs, so that the two entries are not merged.
SERVER = "memfabric-tidy"

_QUESTION_SECONDS = 60


@dataclass(frozen=True)
class Launch:
    program: str  # The path of the agent's command.
    directory: Path  # An empty directory, in which the agent works and its settings for this run are kept.
    server: Mapping[str, object]  # The server's `command`, `args` and `env`.

    def write(self, name: str, text: str) -> str:
        file = self.directory / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return str(file)

    def ask(self, *arguments: str) -> str:
        """Return what one of the agent's own subcommands prints."""
        done = subprocess.run(
            [self.program, *arguments],
            cwd=self.directory,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=_QUESTION_SECONDS,
            check=True,
        )
        return done.stdout


@dataclass(frozen=True)
class Agent:
    """What a run needs to know of a client, beyond what setup does."""

    sign_in: str  # The command with which the user signs in.
    arguments: Callable[[Launch], list[str]]
    variables: Mapping[str, str] = field(default_factory=dict)


def _claude_code(launch: Launch) -> list[str]:
    servers = {"mcpServers": {SERVER: {**launch.server, "alwaysLoad": True}}}
    settings = {"disableAllHooks": True, "autoMemoryEnabled": False}
    return [
        *("--print", "--no-session-persistence", "--disable-slash-commands"),
        *("--tools=", "--permission-mode", "dontAsk", "--allowedTools", f"mcp__{SERVER}"),
        *("--strict-mcp-config", "--mcp-config", launch.write("servers.json", json.dumps(servers))),
        *("--settings", launch.write("settings.json", json.dumps(settings))),
    ]


def _codex(launch: Launch) -> list[str]:
    """Turn Codex's tools off one by one. They come from its features, its list of models and the user's servers."""
    try:
        features = re.findall(r"(?m)^(\w+) +(?!removed)\w.* true$", launch.ask("features", "list"))
        others = [server["name"] for server in json.loads(launch.ask("--disable", "plugins", "mcp", "list", "--json"))]
        catalog = json.loads(launch.ask("debug", "models"))
        for model in catalog["models"]:
            model.update(apply_patch_tool_type=None, experimental_supported_tools=[])
            model.update(tool_mode=None, multi_agent_version=None)
    except (subprocess.SubprocessError, LookupError, TypeError, ValueError):
        features = []
    if not features:
        raise Invalid(
            "Codex did not list its features, servers and models, so its other tools cannot be turned off. "
            "Check that `codex debug models` works, and upgrade Codex if it does not."
        )
    ours = {"required": True, "startup_timeout_sec": 60, "default_tools_approval_mode": "approve"}
    settings = {
        "mcp_servers": {name: {"enabled": False} for name in others}
        | {SERVER: {**launch.server, **ours, "omit_tools_from": ["deferred"]}},
        "model_catalog_json": launch.write("models.json", json.dumps(catalog)),
        "approval_policy": "never",
        "web_search": "disabled",
        "notify": [],
        "agents.enabled": False,
        "skills.include_instructions": False,
        "tools.update_plan.enabled": False,
        "tools.experimental_request_user_input.enabled": False,
    }
    options = [word for key, value in settings.items() for word in ("--config", f"{key}={_inline_toml(value)}")]
    # The features that only say how Codex connects and signs in stay as they are.
    options += [f"--disable={name}" for name in features if not re.search("proxy|auth_storage", name)]
    return ["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", *options, "-"]


def _inline_toml(value: object) -> str:
    """Write a value on one line. tomlkit does so for a table only inside an array, whose brackets are cut off."""
    holder = tomlkit.array()
    holder.append(value)
    return holder.as_string()[1:-1]


def _gemini(launch: Launch) -> list[str]:
    settings = {
        "mcpServers": {SERVER: launch.server},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False},
        "tools": {"sandbox": False},
    }
    rules = [
        {"toolName": "*", "decision": "deny", "priority": 998},
        {"toolName": "*", "mcpName": SERVER, "decision": "allow", "priority": 999},
    ]
    launch.write(".gemini/settings.json", json.dumps(settings))
    return [
        *("--approval-mode", "default", "--extensions", "none"),
        *("--allowed-mcp-server-names", SERVER),
        *("--policy", launch.write("policy.toml", tomlkit.dumps({"rule": rules}))),
    ]


AGENTS: dict[str, Agent] = {
    "claude-code": Agent("claude auth login", _claude_code),
    "codex": Agent("codex login", _codex),
    # It reads the settings in its working directory only if it trusts that.
    "gemini": Agent("gemini", _gemini, {"GEMINI_CLI_TRUST_WORKSPACE": "true"}),
}
