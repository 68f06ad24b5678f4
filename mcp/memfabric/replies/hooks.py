"""What the hooks tell a coding agent."""

from collections.abc import Iterable
from datetime import date

from memfabric.memory import Memory
from memfabric.replies.listing import file_line, opening
from memfabric.replies.phrasing import NOTES, counted, dated, prompt, within
from memfabric.results.search import Match, ProjectScope

_LISTING_CHARACTERS = 9000  # Past 10,000, Claude Code shows the model a file's name instead.
_RECALL_CHARACTERS = 2000
_MOST_TOPICS = 100
_MOST_ENTRIES = 5


def session_start(memory: Memory, scope: ProjectScope) -> str:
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


def recalled(matches: Iterable[Match], today: date, *, of_file: bool = False) -> str:
    why = "that mention the edited file" if of_file else "that match this prompt"
    heading = f"From MemFabric, entries {why}. {NOTES}"
    lines = (f"{hit.name}, {dated(hit.entry, today)}: {' '.join(text.split())}" for hit, text in matches)
    shown = within(lines, _RECALL_CHARACTERS - len(heading))[:_MOST_ENTRIES]
    return "\n".join([heading, *shown]) if shown else ""
