"""What each hook tells the model, or stores. The local hook and a server's route both end here."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from memfabric.clients.hooks import sessions
from memfabric.clients.hooks.calls import MOST_FILES, Call
from memfabric.markdown import names
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.search.results import Hit
from memfabric.store.file import StoredFile
from memfabric.store.spaces import Level, Spaces
from memfabric.topics import projects
from memfabric.topics.replies import folders
from memfabric.topics.replies.listing import file_line, opening
from memfabric.topics.replies.phrasing import NOTES, counted, dated, within
from memfabric.view.project import Project
from memfabric.view.view import View

_START_CHARACTERS = 9000  # Past 10,000, Claude Code shows the model a file's name instead.
_RECALL_CHARACTERS = 2000
_HANDOFF_CHARACTERS = 1500
_MOST_TOPICS = 100
_MOST_ENTRIES = 5
_CANDIDATES = 300  # The search covers other topics too, whose entries are then dropped.

_INTRODUCTION = (
    "This is MemFabric, the user's long-term memory, as list_memories would list it. Call read_memory on the topics "
    "that bear on the task, and save lasting facts, decisions and preferences with remember, without being asked."
)


def answer(memory: Memory, client: str, call: Call) -> str:
    """Return the text for the model, which may be empty."""
    memory = memory.as_client(client, spaces=call.spaces or None)
    # These spaces are not checked: a binding may name folders that this caller was not granted, and leaves it the rest.
    memory = memory.as_client(client, spaces=Spaces.parse(call.binding or None))
    if call.event == "start":
        projects.record(memory.view, call.repositories)
    project = projects.find(memory.view, call.repositories, is_bound=bool(call.binding))
    if call.event == "archive":
        sessions.archive(memory.view, project, call)
        return ""
    if call.repositories or call.binding or call.event != "start":  # Outside any project, a start lists every topic.
        memory.view = replace(memory.view, project=project)
    return _start(memory, project, call) if call.event == "start" else _recall(memory.view, project, call)


def _start(memory: Memory, project: Project, call: Call) -> str:
    overview = memory.overview(recent=_MOST_TOPICS, folder="")
    view = memory.view
    lines = [
        _INTRODUCTION,
        *_how_to_hand_off(view, project),
        opening(memory.view, overview),
        *sessions.resume(view, project, call),
    ]

    def room() -> int:
        return _START_CHARACTERS - sum(len(line) + 1 for line in lines)

    for file in _handoff_files(view, project):
        lines += _handoff(view.files.name_of(file.path), file, view.today(), min(_HANDOFF_CHARACTERS, room()))
    if not overview.topics:  # There may also be many, which no server has indexed yet.
        return "\n".join([*lines, "No topic is known yet. Call list_memories to be sure."])

    if folder_lines := within(map(folders.line, folders.first_and_later(overview.folders)[0]), room() // 4):
        lines += [folders.HEADING, *folder_lines]
    lines.append("Topics, as name (entries, last update, size): what it holds")
    shown = within((file_line(file, overview.now.tzinfo) for file in overview.recent), room())
    if left := overview.topics - len(shown):
        shown.append(f"{counted(left, 'more topic')}: call list_memories, with a query to find one.")
    return "\n".join([*lines, *shown])


def _handoff_topics(project: Project) -> list[str]:
    """Return the topics that hand work over. The first is the one to write to."""
    topics = [f"{name}-handoff" for name in project.names]
    return ["handoff", *topics] if project.is_bound else topics


def _how_to_hand_off(view: View, project: Project) -> list[str]:
    topics = _handoff_topics(project)
    if not topics or view.read_only or view.spaces.level(project.folder) < Level.APPEND:
        return []
    return [
        f"When you stop with work unfinished, remember in {topics[0]} what is done, what is next and what is in the "
        "way, for the next agent. Replace its entries once they no longer hold."
    ]


def _handoff_files(view: View, project: Project) -> Iterator[StoredFile]:
    wanted = [names.join(project.folder, topic) for topic in _handoff_topics(project)]
    return view.files.read_these(file.path for file in view.catalog.named(wanted))


def _handoff(name: str, file: StoredFile, today: date, room: int) -> list[str]:
    live = [entry for entry in reversed(file.document.entries) if entry.holds(today)]
    shown = within((f"- {dated(entry, today)}: {excerpt(entry.content, max(room - 100, 1))}" for entry in live), room)
    if left := len(live) - len(shown):
        shown.append(f"{counted(left, 'older entry')}: read {name}.")
    return [f"Left in {name}, the newest first:", *shown] if live else []


def _recall(view: View, project: Project, call: Call) -> str:
    """Return a heading, and then one line for each entry that bears on the prompt or the edited files."""
    # The other hooks have no time to load the search.
    from memfabric.search import relevance
    from memfabric.topics.search import search

    today = view.today()

    def find(query: str) -> list[Hit]:
        # The archive is left out, as old chats are full of the very requests that are being made again.
        hits = search(view, query, limit=_CANDIDATES, archive=False).hits
        allowed = [hit for hit in hits if hit.entry.holds(today) and view.volunteers(hit.name, hit.entry)]
        return sorted(allowed, key=lambda hit: not project.owns(hit.name))

    if call.event == "edit":
        heading = f"From MemFabric, entries that mention the edited file. {NOTES}"
        matches = [match for file in call.files[:MOST_FILES] for match in relevance.mentioning_file(find, file)]
    else:
        heading = f"From MemFabric, entries that match this prompt. {NOTES}"
        matches = relevance.matching_prompt(find, call.prompt, project.name)
    lines = (f"{hit.name}, {dated(hit.entry, today)}: {' '.join(text.split())}" for hit, text in matches)
    shown = within(dict.fromkeys(lines), _RECALL_CHARACTERS - len(heading))[:_MOST_ENTRIES]
    return "\n".join([heading, *shown]) if shown else ""
