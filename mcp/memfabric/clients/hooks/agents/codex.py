import json
import re
from collections.abc import Mapping
from contextlib import suppress

from memfabric.clients.hooks.agents.agent import Agent, Json, Kind, Todos, Turn, joined, listed, texts
from memfabric.clients.hooks.agents.claude_code import ClaudeCode

_PATCHED_FILE = r"(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+?)\s*$"


class Codex(Agent):
    name = "codex"
    title = "Codex"
    events: Mapping[str, Kind] = ClaudeCode.events
    edit_tools = ("apply_patch",)
    compaction_mark = b'"type":"compacted"'
    todo_marks = (b'"update_plan"',)

    def edited(self, tool_input: object) -> list[str]:
        match tool_input:
            case {"command": str(patch)}:
                return re.findall(_PATCHED_FILE, patch)
        return []

    def turn(self, record: Json) -> Turn | None:
        """The format is not stable. Where it has changed, the events still give each prompt and final reply."""
        match record.get("payload"):
            case {"type": "item_completed", "item": {"type": "UserMessage" | "AgentMessage" as kind} as item}:
                text, at, id = joined(texts(item.get("content"))), record.get("timestamp"), item.get("id")
                return Turn("User" if kind == "UserMessage" else "Assistant", text, str(at or ""), str(id or ""))
        return None

    def todos(self, record: Json, before: Todos) -> Todos:
        match record.get("payload"):
            case {"name": "update_plan", "arguments": str(arguments)}:
                with suppress(LookupError, TypeError, ValueError):
                    return listed(json.loads(arguments)["plan"], "step")
        return before
