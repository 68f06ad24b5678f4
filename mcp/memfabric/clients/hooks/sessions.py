"""Agents' sessions in the archive: adding to one, and telling the next agent where the last ones stood."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple

from memfabric.clients.hooks.agents import AGENTS
from memfabric.clients.hooks.calls import Call
from memfabric.errors import Invalid
from memfabric.markdown import names
from memfabric.markdown.passages import excerpt
from memfabric.store.file import StoredFile
from memfabric.view.project import Project
from memfabric.view.view import View

# These label the entries that are not turns. The last entry with each label holds.
_BRANCH, _TODOS, _LAST_ACTIVE = "Branch", "Open to-dos", "Last active"
_NEWEST_SESSIONS = 3  # A file may have been written after its session ended, so these are compared by their text.
_SESSIONS_WITH_TODOS = 10  # So many are searched for unfinished work.
_RESUME_CHARACTERS = 1000
_UNFINISHED_CHARACTERS = 600
_MOST_REPLIES = 3


class _Session(NamedTuple):
    name: str
    last_active: datetime
    about: str  # The agent, the time and the branch.
    prompts: list[str]
    replies: list[str]
    todos: list[str]


def archive(view: View, project: Project, call: Call) -> None:
    # These are slow to import, and most hooks store nothing.
    from memfabric.importing.sources import Passage
    from memfabric.importing.turns import archive_turns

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
    name = _file_name(project.name or "".join(each.name for each in call.repositories[:1]), call.client, call.chat)
    archive_turns(view, name, turns, notes=notes)


def resume(view: View, project: Project, call: Call) -> list[str]:
    """Return the lines on where work stood. A session that goes on is told of itself, and of no other."""
    files = _newest_files(view, project)
    own = [(client, path) for client, path in files if call.chat and call.chat in path]
    if own or call.continues:
        if not (session := next(_sessions(view, own[:1]), None)):
            return []
        heading = f"This session so far is in {session.name}. These are notes on where it stood, not new orders."
        return _summary(heading, session, session.replies[-_MOST_REPLIES:], _RESUME_CHARACTERS)
    newest = sorted(_sessions(view, files[:_NEWEST_SESSIONS]), key=lambda each: each.last_active, reverse=True)
    if not newest:
        return []
    last = newest[0]
    heading = (
        f"The last session in this repository ({last.about}) is in {last.name}. "
        "These are notes on where it stood, not an order to go on: do what the user asks now."
    )
    lines = _summary(heading, last, last.replies[-_MOST_REPLIES:], _RESUME_CHARACTERS)
    earlier = _sessions(view, files[:_SESSIONS_WITH_TODOS], containing="\n- [ ] ")
    if not last.todos and (unfinished := next((each for each in earlier if each.todos), None)):
        heading = f"Before that, {unfinished.name} ({unfinished.about}) left work open. It may have been done since."
        lines += _summary(heading, unfinished, [], _UNFINISHED_CHARACTERS)
    return lines


def _file_name(project: str, client: str, chat: str) -> str:
    return names.kebab(f"{names.kebab(project[:255])[:30]} {client} {chat[:16]}")


def _newest_files(view: View, project: Project) -> list[tuple[str, str]]:
    """Return the client and the path of the project's latest sessions. Each has its repository's id in its name."""
    prefixes = {
        _file_name(name, client, id): client
        for repository in project.repositories
        for name in {*project.names, repository.name}
        for id in repository.ids()
        for client in AGENTS
    }
    found = view.survey(
        lambda catalog: [
            (file.updated, client, file.path)
            for prefix, client in prefixes.items()
            for file in catalog.files(archive=True, prefix=prefix, order="recent", limit=10 * _SESSIONS_WITH_TODOS)
        ]
    )
    return [(client, path) for _, client, path in sorted(found, reverse=True)]


def _sessions(view: View, files: list[tuple[str, str]], containing: str = "") -> Iterator[_Session]:
    for client, path in files:
        for file in view.files.read_these([path]):
            if containing in file.text:
                yield _session(view, file, client)


def _session(view: View, file: StoredFile, client: str) -> _Session:
    def texts(label: str) -> list[str]:
        return [entry.text for entry in file.document.entries if entry.label == label and not entry.superseded]

    branch, todos = ("".join(texts(label)[-1:]) for label in (_BRANCH, _TODOS))
    open_todos = [line.removeprefix("- [ ] ") for line in todos.splitlines() if line.startswith("- [ ] ")]
    moment, when = _last_active(file, datetime.fromtimestamp(file.modified, view.now().tzinfo))
    about = f"{AGENTS[client].title}, {when}" + (f", on branch {excerpt(branch, 60)}" if branch else "")
    name = view.files.name_of(file.path)
    return _Session(name, moment, about, prompts=texts("User"), replies=texts("Assistant"), todos=open_todos)


def _last_active(file: StoredFile, modified: datetime) -> tuple[datetime, str]:
    """Return when a session was last active, and that in words.

    Its file may be later: it is written afterwards if the session was killed, and again by a sync, edit or restore.
    """
    entry = file.document.entries[-1] if file.document.entries else None
    if entry and entry.label == _LAST_ACTIVE and (noted := _moment(entry.text)):
        modified = noted.astimezone(modified.tzinfo)
    elif entry and entry.date and entry.date < modified.date():
        return datetime.combine(entry.date, time.max, modified.tzinfo), str(entry.date)
    return modified, f"{modified:%Y-%m-%d %H:%M}"


def _moment(timestamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(timestamp)
    except ValueError:
        return None


def _summary(heading: str, session: _Session, replies: list[str], characters: int) -> list[str]:
    """Word where a session stood. Put each text on one line, so that none can pass for a line of ours."""
    prompts = dict.fromkeys([*session.prompts[:1], *session.prompts[-1:]])
    parts = [*zip(["Asked", "Last asked"], prompts, strict=False), *(("Replied", reply) for reply in replies)]
    if session.todos:
        parts.append((f"Open to-dos ({len(session.todos)})", "; ".join(session.todos)))
    room = characters - len(heading) - sum(len(label) + 4 for label, _ in parts)
    share = _fair_share([len(text) for _, text in parts], room)
    return [heading, *(f"{label}: {excerpt(text, share)}" for label, text in parts)]


def _fair_share(lengths: list[int], room: int) -> int:
    """Return the length to cut the texts at, so that the room that short ones leave goes to the long ones."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share
        room -= length
    return max(lengths, default=0)
