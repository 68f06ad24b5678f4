"""Reading and writing the clients' files, as their users do."""

import json
import tomllib
from pathlib import Path

from memfabric.clients.setup import known

URL = "https://memory.example.com"
DESKTOP = "claude-desktop"
FILES = {
    "claude-code": ".claude.json",
    "cursor": ".cursor/mcp.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
}
EVERY = [DESKTOP, *FILES]


def file_of(client):
    return known.desktop_file() if client == DESKTOP else Path.home() / FILES[client]


def settings_file():
    return Path.home() / ".claude/settings.json"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def servers(client):
    text = file_of(client).read_text(encoding="utf-8-sig")
    return tomllib.loads(text).get("mcp_servers", {}) if client == "codex" else json.loads(text)["mcpServers"]


def hooks():
    return json.loads(settings_file().read_text()).get("hooks", {})


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def theirs(client):
    if client == "codex":
        return '# Mine\nmodel = "o9"  # Fast\n\n[mcp_servers.docs]\ncommand = "npx"\n'
    return '{\n    "größe": 1.50,\n    "mcpServers": {\n        "docs": {"command": "npx"}\n    }\n}\n'
