"""Reading and writing the clients' files, as their users do."""

import json
import os
import tomllib
from pathlib import Path

from memfabric.clients.setup import known

URL = "https://memory.example.com"
HEADERS = {"MemFabric-Coding-Agent": "true"}
DESKTOP = "claude-desktop"
FILES = {
    "claude-code": ".claude.json",
    "cursor": ".cursor/mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "antigravity": ".gemini/config/mcp_config.json",
    "openclaw": ".openclaw/openclaw.json",
}
IN_CONFIG_FOLDER = {
    "vscode": "Code/User/mcp.json",
    "windsurf": "devin/mcp_config.json",
    "zed": "zed/settings.json",
    "opencode": "opencode/opencode.json",
}
SECTIONS = {
    "codex": ["mcp_servers"],
    "vscode": ["servers"],
    "zed": ["context_servers"],
    "opencode": ["mcp"],
    "openclaw": ["mcp", "servers"],
}
EVERY = [DESKTOP, *FILES, *IN_CONFIG_FOLDER]


def file_of(client):
    if client in IN_CONFIG_FOLDER:
        return Path(os.environ["XDG_CONFIG_HOME"], IN_CONFIG_FOLDER[client])
    return known.desktop_file() if client == DESKTOP else Path.home() / FILES[client]


def settings_file():
    return Path.home() / ".claude/settings.json"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def servers(client):
    text = file_of(client).read_text(encoding="utf-8-sig")
    found = tomllib.loads(text) if client == "codex" else json.loads(text)
    for key in SECTIONS.get(client, ["mcpServers"]):
        found = found.get(key, {})
    return found


def hooks():
    return json.loads(settings_file().read_text()).get("hooks", {})


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def theirs(client):
    if client == "codex":
        return '# Mine\nmodel = "o9"  # Fast\n\n[mcp_servers.docs]\ncommand = "npx"\n'
    text = '{\n        "docs": {"command": "npx"}\n    }'
    outer, *inner = SECTIONS.get(client, ["mcpServers"])
    for key in inner:
        text = f'{{"{key}": {text}}}'
    return f'{{\n    "größe": 1.50,\n    "{outer}": {text}\n}}\n'
