"""An agent's session in the archive: adding to it, and reading back where the last one stood."""

from contextlib import suppress
from datetime import datetime, time

from memfabric.clients.hooks.agents import AGENTS
from memfabric.clients.hooks.calls import Call
from memfabric.clients.hooks.replies import Stopped
from memfabric.errors import Invalid, NotFound, Unreadable
from memfabric.memory import Memory
from memfabric.settings.projects import project_name
from memfabric.topics.results.files import File, FileInfo

# The labels of entries that are not turns. The last of each holds.
_BRANCH, _TODOS, _LAST_ACTIVE = "Branch", "Open to-dos", "Last active"
_MOST_READ = 3


def archive(memory: Memory, call: Call) -> None:
    from memfabric.importing.sources import Passage  # Slow to import, and most hooks store nothing.

    if call.client not in AGENTS:
        raise Invalid("This server does not know that client. Upgrade it.")
    turns = [Passage(turn.text, turn.speaker, _moment(turn.at)) for turn in call.turns]
    todos = "\n".join(f"- [ ] {' '.join(each.split())}" for each in call.todos or ()) or "None."
    last_active = _moment(call.last_active)
    notes = {
        _BRANCH: call.branch,
        _TODOS: "" if call.todos is None else todos,
        _LAST_ACTIVE: last_active.isoformat(" ", "seconds") if last_active else "",
    }
    # No description: the name says it, and a header would have every hook load the YAML parser.
    memory.archive_turns(_name(call, call.client, call.chat), turns, latest=True, notes=notes)


def last(memory: Memory, call: Call) -> Stopped | None:
    """The latest session in the caller's repository, unless that is the caller's own."""
    candidates = [
        (file, client)
        for client in AGENTS
        for id in filter(None, call.repository_ids[:2])
        for file in memory.list(archive=True, prefix=_name(call, client, id), order="recent", limit=_MOST_READ)
    ]
    latest: tuple[datetime, Stopped] | None = None
    for info, client in sorted(candidates, key=lambda each: each[0].updated, reverse=True)[:_MOST_READ]:
        if latest and latest[0] >= info.updated:
            break
        with suppress(NotFound, Unreadable):  # A hook's index may be behind.
            found = _stopped(memory, info, client)
            latest = found if not latest or found[0] > latest[0] else latest
    return latest[1] if latest and not (call.chat and call.chat in latest[1].name) else None


def _name(call: Call, client: str, chat: str) -> str:
    return f"{project_name(call.project[:255])[:30]} {client} {chat[:16]}"


def _stopped(memory: Memory, info: FileInfo, client: str) -> tuple[datetime, Stopped]:
    file = memory.read(info.name, links=False, exact=True)

    def texts(label: str) -> list[str]:
        return [entry.text for entry in file.entries if entry.label == label and not entry.superseded]

    branch, todos = ("".join(texts(label)[-1:]) for label in (_BRANCH, _TODOS))
    open_todos = [line.removeprefix("- [ ] ") for line in todos.splitlines() if line.startswith("- [ ] ")]
    moment, when = _last_active(file, info.updated.astimezone(memory.now().tzinfo))
    return moment, Stopped(file.name, AGENTS[client].title, when, branch, texts("User"), texts("Assistant"), open_todos)


def _last_active(file: File, updated: datetime) -> tuple[datetime, str]:
    """A file is written later than its session if that was killed, and again by a sync, an edit or a restore."""
    entry = file.entries[-1] if file.entries else None
    if entry and entry.label == _LAST_ACTIVE and (noted := _moment(entry.text)):
        updated = noted.astimezone(updated.tzinfo)
    elif entry and entry.date and entry.date < updated.date():
        return datetime.combine(entry.date, time.max, updated.tzinfo), str(entry.date)
    return updated, f"{updated:%Y-%m-%d %H:%M}"


def _moment(timestamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(timestamp)
    except ValueError:
        return None
