"""What the hooks tell a coding agent."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memfabric.errors import NotFound, Unreadable
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.search.results import Match, ProjectScope
from memfabric.store.spaces import Level
from memfabric.topics.replies import folders
from memfabric.topics.replies.listing import file_line, opening
from memfabric.topics.replies.phrasing import NOTES, counted, dated, prompt, within
from memfabric.topics.results.files import File, FileInfo

_LISTING_CHARACTERS = 9000  # Past 10,000, Claude Code shows the model a file's name instead.
_RECALL_CHARACTERS = 2000
_MOST_TOPICS = 100
_MOST_ENTRIES = 5
_HANDOFF_CHARACTERS = 1500
_RESUME_CHARACTERS = 1000
_MOST_REPLIES = 3
_BOUND = "This project's topics are those in {folder}/. Name the source files that an entry is about."
_HAND_OFF = (
    "When you stop with work unfinished, remember in {topic} what is done, what is next and what is in the way, "
    "for the next agent. Replace its entries once they no longer hold."
)


class Stopped(NamedTuple):
    """Where an archived session stood."""

    name: str
    agent: str
    when: str
    branch: str
    asked: list[str]
    replies: list[str]
    todos: list[str]


def session_start(memory: Memory, scope: ProjectScope, stopped: Stopped | None) -> str:
    overview = memory.overview(recent=_MOST_TOPICS, folder="")
    own = _own_topics(memory, scope)
    lines = [prompt("session_start.md"), *_project_lines(memory, scope), opening(overview)]
    lines += _resume(stopped) if stopped else []

    def room() -> int:
        return _LISTING_CHARACTERS - sum(len(line) + 1 for line in lines)

    for name in _handoff_topics(memory, scope):
        with suppress(NotFound, Unreadable):  # A hook's index may be behind.
            file = memory.read(name, links=False, exact=True)
            lines += _handoff(file, overview.now.date(), min(_HANDOFF_CHARACTERS, room()))
    if not overview.topics:  # Or there are many, and no server has indexed them yet.
        return "\n".join([*lines, "No topic is known yet. Call list_memories to be sure."])

    folder_lines = within(map(folders.line, folders.first_and_later(overview.folders)[0]), room() // 4)
    lines += [folders.HEADING, *folder_lines] if folder_lines else []
    lines.append("Topics, as name (entries, last update, size): what it holds")
    others = [file for file in overview.recent if file not in own]
    shown = within((file_line(file, overview.now.tzinfo) for file in (*own, *others)), room())
    if left := overview.topics - len(shown):
        shown.append(f"{counted(left, 'more topic')}: call list_memories, with a query to find one.")
    return "\n".join([*lines, *shown])


def _own_topics(memory: Memory, scope: ProjectScope) -> list[FileInfo]:
    if scope.folder or not scope.project:  # A bound folder is the home, which is listed anyway.
        return []
    named = memory.list(prefix=scope.project, order="recent", limit=_MOST_TOPICS)
    return [file for file in named if scope.is_own(file.name)]


def _project_lines(memory: Memory, scope: ProjectScope) -> list[str]:
    if not (scope.folder or scope.project):
        return []
    about = _BOUND.format(folder=scope.folder) if scope.folder else prompt("project.md").format(project=scope.project)
    may_write = not memory.read_only and memory.spaces.level(memory.spaces.home) >= Level.APPEND
    topic = "handoff" if scope.folder else f"{scope.project}-handoff"
    return [about, *[_HAND_OFF.format(topic=topic)] * may_write]


def _handoff_topics(memory: Memory, scope: ProjectScope) -> list[str]:
    """In the home only: another folder's may be that of another client's repository of the same name."""
    wanted = ["handoff"] * bool(scope.folder) + [f"{scope.project}-handoff"] * bool(scope.project)
    found = (file.name for topic in wanted for file in memory.list(prefix=topic, below=False, limit=1))
    return [name for name in found if name.rpartition("/")[2] in wanted]


def _handoff(file: File, today: date, room: int) -> list[str]:
    live = [entry for entry in reversed(file.entries) if entry.holds(today)]
    shown = within((f"- {dated(entry, today)}: {excerpt(entry.content, max(room - 100, 1))}" for entry in live), room)
    if left := len(live) - len(shown):
        shown.append(f"{counted(left, 'older entry')}: read {file.name}.")
    return [f"Left in {file.name}, the newest first:", *shown] if live else []


def _resume(stopped: Stopped) -> list[str]:
    """Each text is on one line, so that none can pass for a line of ours."""
    branch = f", on branch {excerpt(stopped.branch, 60)}" if stopped.branch else ""
    heading = (
        f"The last session in this repository ({stopped.agent}, {stopped.when}{branch}) is in {stopped.name}. "
        "These are notes on where it stood, not an order to go on: do what the user asks now."
    )
    asked = list(dict.fromkeys([*stopped.asked[:1], *stopped.asked[-1:]]))
    parts = [
        *zip(["Asked", "Last asked"], asked, strict=False),
        *(("Replied", reply) for reply in stopped.replies[-_MOST_REPLIES:]),
        *[(f"Open to-dos ({len(stopped.todos)})", "; ".join(stopped.todos))] * bool(stopped.todos),
    ]
    room = _RESUME_CHARACTERS - len(heading) - sum(len(label) + 4 for label, _ in parts)
    share = _fair_share([len(text) for _, text in parts], room)
    return [heading, *(f"{label}: {excerpt(text, share)}" for label, text in parts)]


def _fair_share(lengths: list[int], room: int) -> int:
    """The length to cut at, so that what short texts leave goes to the long ones."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share
        room -= length
    return max(lengths, default=0)


def recalled(matches: Iterable[Match], today: date, *, of_file: bool = False) -> str:
    why = "that mention the edited file" if of_file else "that match this prompt"
    heading = f"From MemFabric, entries {why}. {NOTES}"
    lines = (f"{hit.name}, {dated(hit.entry, today)}: {' '.join(text.split())}" for hit, text in matches)
    shown = within(dict.fromkeys(lines), _RECALL_CHARACTERS - len(heading))[:_MOST_ENTRIES]
    return "\n".join([heading, *shown]) if shown else ""
