import re
from collections.abc import Mapping
from pathlib import Path

from memfabric.clients.hooks.agents.agent import Agent, Event, Json, Kind


class Cursor(Agent):
    """Its transcript has no published format, so the conversation comes from the events alone."""

    name = "cursor"
    title = "Cursor"
    events: Mapping[str, Kind] = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "postToolUse": "edit",
        "afterAgentResponse": "reply",
    }
    edit_tools = ("Write", "Edit", "StrReplace")
    reply_field = "text"
    recalls_on_prompt = False

    def event(self, payload: Json) -> Event | None:
        # It runs the user's hooks in its own folder, which is no project. On Windows a root is written /c:/code.
        root = re.sub(r"^/(?=[A-Za-z]:)", "", next(iter(payload.get("workspace_roots") or ()), "")) or str(Path.home())
        session = payload.get("conversation_id") or payload.get("session_id")
        return super().event({**payload, "cwd": root, "session_id": session, "transcript_path": None})

    def output(self, payload: Json, context: str) -> Json:
        return {"additional_context": context}
