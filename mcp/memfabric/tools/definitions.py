"""What the server says of itself, in MCP's own JSON. It takes no fastmcp, so that `stdio` can say it early."""

import tomllib
from functools import cache
from importlib.metadata import version
from typing import Any

from memfabric.tools.calls import CALLS
from memfabric.topics.phrasing import prompt


def server_info() -> dict[str, str]:
    return {"name": "MemFabric", "version": version("memfabric-mcp")}


def prompts() -> dict[str, str]:
    return {
        "tidy": "Tidy your memory, losing nothing.",
        "onboard": "Set up a new memory.",
        "digest": "Turn imported chats into lasting memories.",
    }


@cache
def tools() -> list[dict[str, Any]]:
    return [_tool(name, text) for name, text in tomllib.loads(prompt("tools.toml")).items()]


def _tool(name: str, text: dict[str, Any]) -> dict[str, Any]:
    schema = CALLS[name].input_schema()
    for argument, description in text.get("arguments", {}).items():
        schema["properties"][argument]["description"] = description
    tool = {
        "name": name,
        "title": text["title"],
        "description": text["description"],
        "inputSchema": schema,
        "annotations": {
            "title": text["title"],
            "readOnlyHint": text["effect"] == "reads",
            "destructiveHint": text["effect"] == "overwrites",
            "idempotentHint": text["effect"] != "overwrites",
            "openWorldHint": False,
        },
    }
    # Claude Code otherwise hides a tool's description until the model goes looking for it.
    if name in ("list_memories", "read_memory", "remember"):
        tool["_meta"] = {"anthropic/alwaysLoad": True}
    return tool
