import re
from collections.abc import Mapping

from memfabric.clients.hooks.agents.agent import Agent, Event, Json, Kind, Todos, Turn, joined, listed, texts

_NOT_CONVERSATION = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_ADDED_BY_CLIENT = (
    r"(?s)\s*+(?:<(system-reminder|local-command-\w+|command-message|bash-\w+|ide_\w+|task-notification)>.*?</\1>"
    r"|<(command-name|command-args)>(?P<typed>.*?)</\2>"
    r"|\[Request interrupted by user[^\]]*\])"
)


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    events: Mapping[str, Kind] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "edit",
        "Stop": "reply",
        "SessionEnd": "end",
    }
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    first_folder_variable = "CLAUDE_PROJECT_DIR"
    compaction_mark = b'"compact_boundary"'
    todo_marks = (b'"TodoWrite"', b'"TaskUpdate"', b'"task":')

    def event(self, payload: Json) -> Event | None:
        # Cursor runs Claude Code's hooks as well as its own.
        return None if "cursor_version" in payload else super().event(payload)

    def typed(self, prompt: str) -> str:
        """The client's tags are before and after the message. The same tags within it are the user's."""
        added_by_client = re.compile(_ADDED_BY_CLIENT)
        command, start, end = [], 0, len(prompt)
        while (last := prompt.rfind("\n<system-reminder>", 0, end)) >= 0:
            added = added_by_client.match(prompt, last, end)
            if not added or prompt[added.end() : end].strip():
                break
            end = last
        while added := added_by_client.match(prompt, start, end):
            command.append(added["typed"])
            start = added.end()
        return " ".join(filter(None, [*command, prompt[start:end].strip()])).strip()

    def turn(self, record: Json) -> Turn | None:
        match record:
            case {"type": "user" | "assistant" as role, "message": {"content": content}}:
                origin = record.get("origin")
            # What the user types while the assistant is at work.
            case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": content} as queued}:
                role, origin = "user", queued.get("origin")
            case _:
                return None
        if any(map(record.get, _NOT_CONVERSATION)) or (isinstance(origin, dict) and origin.get("kind") != "human"):
            return None
        at, id = str(record.get("timestamp") or ""), str(record.get("uuid") or "")
        if role == "user":
            return Turn("User", joined(map(self.typed, texts(content))), at, id)
        return Turn("Assistant", joined(texts(content)), at, id)

    def todos(self, record: Json, before: Todos) -> Todos:
        match record:
            case {"isSidechain": True}:
                pass
            case {"toolUseResult": {"task": {"id": str(id), "subject": str(subject)} as task}}:
                return before | {id: (subject, str(task.get("status", "pending")))}
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    match block:
                        case {"name": "TodoWrite", "input": {"todos": todos}}:
                            before = listed(todos, "content")
                        case {"name": "TaskUpdate", "input": {"taskId": str(id)} as update} if id in before:
                            text, status = before[id]
                            before = before | {
                                id: (str(update.get("subject", text)), str(update.get("status", status)))
                            }
        return before
