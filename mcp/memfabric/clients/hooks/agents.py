"""One adapter for each coding agent: its events, the shape of its output, and how its transcript is read."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memfabric import transcripts
from memfabric.transcripts import Record, Todos, Turn

Kind = Literal["start", "prompt", "edit", "reply", "end"]
Json = Mapping[str, Any]


class Event(NamedTuple):
    kind: Kind
    session: str
    folder: Path
    transcript: Path | None
    text: str  # The prompt or the reply.
    files: list[str]  # The files that were edited.
    subagent: str  # The id of the subagent that caused the event, if one did.
    continues: bool  # Whether a start is that of a compacted or resumed session, and not of a new one.


class Agent:
    """The defaults are Claude Code's shape of events, which most agents follow."""

    name: str
    title: str
    edit_tools: tuple[str, ...]
    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "edit",
        "Stop": "reply",
        "SessionEnd": "end",
    }
    reply_field = "last_assistant_message"
    start_folder_variable = ""  # It says where the session began, if the event's folder follows a `cd`.
    compaction_mark = b"\0"  # The transcript has this where the model's context starts anew.
    todo_marks: tuple[bytes, ...] = ()  # Each record that changes the to-dos has one of these.

    def event(self, payload: Json) -> Event | None:
        """Translate what the agent sent. Return None if the hook has nothing to do with it."""
        kind = self.events.get(payload.get("hook_event_name", ""))
        if not kind or (kind == "edit" and payload.get("tool_name") not in self.edit_tools):
            return None
        text = self.typed(payload.get("prompt") or "") if kind == "prompt" else payload.get(self.reply_field) or ""
        return Event(
            kind,
            session=payload.get("session_id") or "",
            folder=Path(payload.get("cwd") or ".").absolute(),
            transcript=Path(path) if (path := payload.get("transcript_path")) else None,
            text=text.strip(),
            files=self.edited(payload.get("tool_input")) if kind == "edit" else [],
            subagent=payload.get("agent_id") or "",
            continues=payload.get("source") in ("compact", "resume"),
        )

    def output(self, payload: Json, context: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": context}}

    def edited(self, tool_input: object) -> list[str]:
        """Return the files that a call of one of `edit_tools` changed."""
        match tool_input:
            case {"file_path": str(path)} | {"notebook_path": str(path)} | {"path": str(path)}:
                return [path]
        return []

    def typed(self, prompt: str) -> str:
        """Return a prompt without what the agent added to it."""
        return prompt

    def as_recorded(self, context: str) -> str:
        """Return a hook's text as the transcript has it."""
        return context

    def turn(self, record: Record) -> Turn | None:
        """Return what the user or the agent said in a record of the transcript, if anything."""
        return None

    def todos(self, record: Record, before: Todos) -> Todos:
        return before


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    start_folder_variable = "CLAUDE_PROJECT_DIR"
    compaction_mark = b'"compact_boundary"'
    todo_marks = (b'"TodoWrite"', b'"TaskUpdate"', b'"task":')
    typed = staticmethod(transcripts.claude_code_prompt)
    turn = staticmethod(transcripts.claude_code_turn)
    todos = staticmethod(transcripts.claude_code_todos)

    def event(self, payload: Json) -> Event | None:
        # Cursor and Devin run Claude Code's hooks too, but the folders and the capture were granted to Claude Code.
        if "cursor_version" in payload or os.environ.get("DEVIN_PROJECT_DIR"):
            return None
        return super().event(payload)


class Codex(Agent):
    """Its transcript's format is not stable. If that changes, the events still give each prompt and final reply."""

    name = "codex"
    title = "Codex"
    edit_tools = ("apply_patch",)
    compaction_mark = b'"type":"compacted"'
    todo_marks = (b'"update_plan"',)
    turn = staticmethod(transcripts.codex_turn)
    todos = staticmethod(transcripts.codex_todos)

    def edited(self, tool_input: object) -> list[str]:
        match tool_input:
            case {"command": str(patch)}:
                return re.findall(r"(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+?)\s*$", patch)
        return []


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
    typed = staticmethod(transcripts.gemini_prompt)
    turn = staticmethod(transcripts.gemini_turn)
    todos = staticmethod(transcripts.gemini_todos)

    def as_recorded(self, context: str) -> str:
        return context.replace("<", "&lt;").replace(">", "&gt;")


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

    def event(self, payload: Json) -> Event | None:
        # Cursor runs hooks in its own folder, not in the workspace. On Windows it writes a root as /c:/code.
        root = re.sub(r"^/(?=[A-Za-z]:)", "", next(iter(payload.get("workspace_roots") or ()), "")) or str(Path.home())
        session = payload.get("conversation_id") or payload.get("session_id")
        return super().event({**payload, "cwd": root, "session_id": session, "transcript_path": None})

    def output(self, payload: Json, context: str) -> Json:
        if payload["hook_event_name"] == "beforeSubmitPrompt":
            return {"continue": True, "additional_context": context}
        return {"additional_context": context}


AGENTS: dict[str, Agent] = {agent.name: agent for agent in (ClaudeCode(), Codex(), Gemini(), Cursor())}
