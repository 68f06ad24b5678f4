"""What each hook says or stores. The local hook and a server's route both end here."""

from collections.abc import Iterable
from datetime import date, datetime

from memfabric.clients.hooks.calls import Call, Said
from memfabric.markdown.names import ARCHIVE, kebab
from memfabric.memory import Memory
from memfabric.replies.listing import file_line, opening
from memfabric.replies.phrasing import NOTES, counted, dated, prompt, within
from memfabric.results.sources import Passage
from memfabric.search import relevance
from memfabric.search.relevance import Match

_LISTING_CHARACTERS = 9000  # Past 10,000, Claude Code shows the model a file's name instead.
_RECALL_CHARACTERS = 2000
_MOST_TOPICS = 100
_MOST_ENTRIES = 5


def answer(memory: Memory, call: Call) -> str:
    """The text for the model, or none. Recalled entries take a line each, after a line that marks them."""
    project = kebab(call.project[:255])
    scope = relevance.Scope(project, frozenset(call.repositories))
    match call.event:
        case "SessionStart":
            return _listing(memory, scope)
        case "UserPromptSubmit":
            matches = relevance.matching_prompt(memory, scope, call.prompt)
            return _recalled("that match this prompt", matches, memory.now().date())
        case "PostToolUse":
            matches = relevance.mentioning_file(memory, scope, call.file)
            return _recalled("that mention the edited file", matches, memory.now().date())
        case "Stop":
            name = ARCHIVE + kebab(f"{project[:30]} claude code {call.chat[:16]}")
            # No description: the name says it, and a header would have every Stop load the YAML parser.
            memory.archive_turns(name, map(_passage, call.turns), latest=True)
            return ""


def _listing(memory: Memory, scope: relevance.Scope) -> str:
    overview = memory.overview(recent=_MOST_TOPICS)
    lines = [prompt("session_start.md")]
    own = []
    if scope.project:
        lines.append(prompt("project.md").format(project=scope.project))
        named = memory.list(prefix=scope.project, order="recent", limit=_MOST_TOPICS)
        own = [file for file in named if scope.is_own(file.name)]
    lines.append(opening(overview))
    if not overview.topics:  # Or there are many, and no server has indexed them yet.
        return "\n".join([*lines, "No topic is known yet. Call list_memories to be sure."])

    lines.append("Topics, as name (entries, last update, size): what it holds")
    room = _LISTING_CHARACTERS - sum(len(line) + 1 for line in lines)
    others = [file for file in overview.recent if file not in own]
    shown = within((file_line(file, overview.now.tzinfo) for file in (*own, *others)), room)
    if left := overview.topics - len(shown):
        shown.append(f"{counted(left, 'more topic')}: call list_memories, with a query to find one.")
    return "\n".join([*lines, *shown])


def _recalled(why: str, matches: Iterable[Match], today: date) -> str:
    heading = f"From MemFabric, entries {why}. {NOTES}"
    lines = (f"{hit.name}, {dated(hit.entry, today)}: {' '.join(text.split())}" for hit, text in matches)
    shown = within(lines, _RECALL_CHARACTERS - len(heading))[:_MOST_ENTRIES]
    return "\n".join([heading, *shown]) if shown else ""


def _passage(turn: Said) -> Passage:
    try:
        return Passage(turn.text, turn.speaker, datetime.fromisoformat(turn.at))
    except ValueError:
        return Passage(turn.text, turn.speaker)
