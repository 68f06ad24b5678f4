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
from memfabric.store.limits import LEAST_OPENING_CHARACTERS
from memfabric.store.spaces import Level, Spaces
from memfabric.topics import projects
from memfabric.topics.opening.lines import Key, cost
from memfabric.topics.phrasing import NOTES, counted, dated, within
from memfabric.view.project import Project
from memfabric.view.view import View

_START_CHARACTERS = 9000  # Past 10,000, Claude Code shows the model a file's name instead.
_RECALL_CHARACTERS = 2000
_HANDOFF_CHARACTERS = 1500
_MOST_ENTRIES = 5
_CANDIDATES = 300  # The search covers other topics too, whose entries are then dropped.

_INTRODUCTION = (
    "This is MemFabric, the user's long-term memory, as list_memories would give it. Call that with about only for "
    "what is not shown here. Save lasting facts, decisions and preferences with remember, without being asked."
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
    """Return the opening, and after it where work stood. Both together keep within what a client accepts."""
    view = memory.view
    view.refresh()
    before, after = [_INTRODUCTION, *_how_to_hand_off(view, project)], sessions.resume(view, project, call)
    handed_off: set[Key] = set()
    for file in _handoff_files(view, project):
        room = min(_HANDOFF_CHARACTERS, _START_CHARACTERS - LEAST_OPENING_CHARACTERS - cost(*before, *after))
        after += _handoff(view.files.name_of(file.path), file, view.today(), room, handed_off)
    room = max(min(_START_CHARACTERS - cost(*before, *after), view.opening_characters), LEAST_OPENING_CHARACTERS)
    return "\n".join([*before, memory.opening(characters=room, besides=handed_off), *after])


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


def _handoff(name: str, file: StoredFile, today: date, room: int, whole: set[Key]) -> list[str]:
    """Return the lines for a handoff topic, and add the entries that they show in full to `whole`."""
    live = [entry for entry in reversed(file.document.entries) if entry.holds(today)]
    shown = within((f"- {dated(entry, today)}: {excerpt(entry.content, max(room - 100, 1))}" for entry in live), room)
    whole.update((name, entry.id) for entry in live[: len(shown)] if len(entry.content) <= room - 100)
    if left := len(live) - len(shown):
        shown.append(f"{counted(left, 'older entry')}: read {name}.")
    return [f"Left in {name}, the newest first:", *shown] if live else []


def _recall(view: View, project: Project, call: Call) -> str:
    """Return a heading, and then one line for each entry that bears on the prompt or the edited files."""
    # The other hooks have no time to load the search.
    from memfabric.clients.hooks import relevance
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
