"""What each hook says or stores. The local hook and a server's route both end here."""

from datetime import datetime

from memfabric.clients.hooks.calls import Call, Said
from memfabric.memory import Memory
from memfabric.replies import hooks
from memfabric.results.search import ProjectScope
from memfabric.results.sources import Passage
from memfabric.settings.projects import project_name


def answer(memory: Memory, call: Call) -> str:
    """The text for the model, or none. Recalled entries take a line each, after a line that marks them."""
    project = project_name(call.project[:255])
    scope = ProjectScope(project, frozenset(call.repositories))
    match call.event:
        case "SessionStart":
            return hooks.session_start(memory, scope)
        case "UserPromptSubmit":
            return hooks.recalled(memory.recall(scope, prompt=call.prompt), memory.now().date())
        case "PostToolUse":
            return hooks.recalled(memory.recall(scope, file=call.file), memory.now().date(), of_file=True)
        case "Stop":
            name = f"{project[:30]} claude code {call.chat[:16]}"
            # No description: the name says it, and a header would have every Stop load the YAML parser.
            memory.archive_turns(name, map(_passage, call.turns), latest=True)
            return ""


def _passage(turn: Said) -> Passage:
    try:
        return Passage(turn.text, turn.speaker, datetime.fromisoformat(turn.at))
    except ValueError:
        return Passage(turn.text, turn.speaker)
