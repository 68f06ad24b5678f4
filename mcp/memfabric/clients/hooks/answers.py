"""What each hook says or stores. The local hook and a server's route both end here."""

from memfabric.clients.hooks import replies as hooks
from memfabric.clients.hooks import sessions
from memfabric.clients.hooks.calls import MOST_FILES, Call
from memfabric.memory import Memory
from memfabric.search.results import ProjectScope
from memfabric.settings.projects import project_name
from memfabric.store.spaces import Spaces


def answer(memory: Memory, client: str, call: Call) -> str:
    """The text for the model, or none. Recalled entries take a line each, after a line that marks them."""
    memory = memory.as_client(client, spaces=call.spaces or None)
    # Unchecked, as a binding may name folders that this caller was not granted, and leaves it the others.
    memory = memory.as_client(client, spaces=Spaces.parse(call.binding or None))
    folder = memory.spaces.home if call.binding else ""
    scope = ProjectScope(project_name(call.project[:255]), frozenset(call.repositories), folder)
    match call.event:
        case "SessionStart":
            return hooks.session_start(memory, scope, sessions.last(memory, call))
        case "UserPromptSubmit":
            return hooks.recalled(memory.recall(scope, prompt=call.prompt), memory.now().date())
        case "PostToolUse":
            files = (call.file, *call.other_files)[:MOST_FILES]
            matches = (match for file in files for match in memory.recall(scope, file=file))
            return hooks.recalled(matches, memory.now().date(), of_file=True)
        case "Stop":
            sessions.archive(memory, call)
            return ""
