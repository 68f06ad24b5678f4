import re
from collections.abc import Mapping

from memfabric.clients.hooks.agents.agent import Agent, Json, Kind, Todos, Turn, joined, listed, texts

_ADDED_BY_CLIENT = r"(?s)\A(?:\s*<(hook_context|session_context)>.*?</\1>)+"


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterTool": "edit",
        "AfterAgent": "reply",
        "SessionEnd": "end",
    }
    edit_tools = ("write_file", "replace")
    reply_field = "prompt_response"
    compaction_mark = b"<state_snapshot>"
    todo_marks = (b'"write_todos"',)

    def typed(self, prompt: str) -> str:
        # The files that a prompt names with @ are appended to it.
        return re.sub(_ADDED_BY_CLIENT, "", prompt).partition("\n--- Content from referenced files ---")[0].strip()

    def as_recorded(self, context: str) -> str:
        return context.replace("<", "&lt;").replace(">", "&gt;")

    def turn(self, record: Json) -> Turn | None:
        at, id = str(record.get("timestamp") or ""), str(record.get("id") or "")
        content = record.get("displayContent") or record.get("content")
        match record.get("type"):
            case "user":
                return Turn("User", self.typed(next(texts(content), "")), at, id)
            case "gemini":
                return Turn("Assistant", joined(texts(content)), at, id)
        return None

    def todos(self, record: Json, before: Todos) -> Todos:
        for call in record.get("toolCalls") or ():
            match call:
                case {"name": "write_todos", "args": {"todos": todos}}:
                    before = listed(todos, "description")
        return before
