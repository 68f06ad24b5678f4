"""Which repository has which name, and which topics are its own.

A project's topics start with its name, as `api-handoff` does. Two repositories may both be called `api`, so the
memory records who has the name, and gives the second repository another. The record is an ordinary archived file in
the view's home. It therefore syncs, is in every backup, and can be corrected by hand.

A name alone does not make a topic a project's: `job-search` has nothing to do with a repository called `job`. The
record also names such topics, which are found by who created them.
"""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from memfabric.errors import MemFabricError, Unreadable
from memfabric.markdown import names
from memfabric.search.catalog.queries import Catalog
from memfabric.settings.repositories import Repository, checkouts_at, plain_origin
from memfabric.store.changes import OUTSIDE, Origin
from memfabric.store.file import StoredFile
from memfabric.topics.phrasing import some
from memfabric.view.project import Project
from memfabric.view.view import View

RECORD = "archive/repositories"

_HEADING = """\
# Repositories

Each line gives a repository the name that its topics start with. A topic after `not` only shares that name, and \
is not shown to the repository's agents. To give it to them, change `not` to `topic`.
"""
_LINE = r"\W*([^:`]+):(.*)"
_KEY = r"\b(origin|path|clone|topic|not)\s+(?:`([^`]+)`|([^\s,`]+))"
_LONGEST_NAME = 60
_MOST_CLONES = 8  # Of one project. An agent in the cloud makes a new clone for every session.
_CODING_AGENT = (
    r"(?i)claude.?code|codex|gemini.?cli|cursor|vs.?code|visual studio|windsurf|devin|\bzed\b|opencode|antigravity"
)
# History has these names for the owner, and "hub" for what a replica received without an author.
_OWNER = ("cli", "library", "console", "owner", OUTSIDE, "hub")
_SESSION = r"-(?:claude-code|codex|gemini|cursor)-([0-9a-f]{6})[0-9a-f]{10}\b"

Record = dict[str, set[str]]  # This maps a project's name to the origins, paths and clones that it is known by.


def find(view: View, repositories: tuple[Repository, ...], *, is_bound: bool = False) -> Project:
    """Return the project of a repository and its submodules. One that is not recorded gets the name it would get."""
    project = Project(folder=view.spaces.home, is_bound=is_bound and bool(view.spaces.home), repositories=repositories)
    try:
        return _as_recorded(view, project, _text(view))[0]
    except Unreadable:
        return project  # Nothing is known to be its own, so nothing is shown.


def current(view: View) -> Project | None:
    """Return a long-running server's project as it is now, as topics may have been made elsewhere since its start."""
    project = view.project
    return find(view, project.repositories) if project and project.repositories and not project.is_bound else project


def of_server(view: View, directory: Path, *, is_bound: bool) -> Project | None:
    """Return the project of a server that a client has started in a directory.

    Desktop apps start servers anywhere, so a directory outside git is a project only if a hook has recorded it.
    """
    checkouts = checkouts_at(directory)
    repositories = tuple(checkout.repository() for checkout in checkouts)
    project = find(view, repositories, is_bound=is_bound)
    if is_bound or any(checkout.is_git for checkout in checkouts) or project.name in recorded_names(view):
        return project
    return None


def record(view: View, repositories: tuple[Repository, ...]) -> None:
    """Record what is new about repositories and their topics. A view that may not write leaves that to the next one."""
    project = Project(folder=view.spaces.home, repositories=repositories)
    _append(view, lambda text: _as_recorded(view, project, text)[1])


def record_topics(view: View, name: str, topics: Iterable[str], *, batch: str | None = None) -> None:
    """Record that these topics of the view's home are those of the project with this name."""
    stems = sorted(names.stem(names.fold(topic)) for topic in topics)

    def lines(text: str) -> list[str]:
        decided = _decisions(text)
        return [f"- {name}: topic `{stem}`" for stem in stems if not decided.get(stem)]

    _append(view, lines, batch)


def for_topic(view: View, name: str) -> View:
    """Return the view for a write to a topic.

    A write from within a repository records the project, and makes a topic with its name its own. A hosted server is
    not told where an agent works, so it takes a coding agent that writes to a project's topic to be in that project.
    """
    if not view.project:
        return view
    name = view.files.likely_name(name)
    project = view.project if view.project.repositories or view.project.is_bound else _named_in(view, name)
    if not (project and project.is_named_in(name)):
        return view
    record(view, project.repositories)
    if project.is_bound:
        return view
    takes_over = project.repositories and not project.owns(name)
    is_unknown_creator = not view.files.find(name) and not _speaks_for_projects(view.client)
    if takes_over or is_unknown_creator:
        record_topics(view, project.name, [name])
        project = replace(project, namesakes=project.namesakes - {names.fold(name)})
    return replace(view, project=project) if project.owns(name) else view


def introduction(project: Project) -> str:
    """Tell a model which topics are the project's."""
    others = "Other topics are only named: read or search them when the task needs them."
    if project.is_bound:
        return (
            f"This project's topics are those in {project.folder}/. Name the source files that an entry is about. "
            + others
        )
    if not project.repositories:
        return "The server does not know which project you are in, so topics are only named. Read or search them."
    if not project.name:
        return f"Which project this is cannot be told, as {RECORD} cannot be read. {others}"
    text = (
        f"This project is {project.name}. The names of its topics start with that, as in {project.name}-architecture. "
        f"Name new ones the same way, and name the source files that an entry is about. {others}"
    )
    if (taken := project.repositories[0].name) in project.other_names:
        text += f" The name {taken} is another repository's, as {RECORD} records."
    if project.namesakes:
        text += (
            f" {some(sorted(project.namesakes), 5)} did not come from this project. Remember in such a topic only if "
            "it is about this project, as it is then shown here."
        )
    return text


def recorded_names(view: View) -> frozenset[str]:
    with suppress(Unreadable):
        return frozenset(_parse(_text(view)))
    return frozenset()


# The record


def _file(view: View) -> StoredFile | None:
    # To find a file by its name would list the whole archive, so its usual path is tried first.
    if file := view.files.read(names.join(view.spaces.home, f"{RECORD}.md")):
        return file
    return view.files.read(path) if (path := view.files.find(RECORD)) else None


def _text(view: View) -> str:
    return file.text if (file := _file(view)) else ""


def _append(view: View, lines_for: Callable[[str], list[str]], batch: str | None = None) -> None:
    with suppress(MemFabricError):
        if lines_for(_text(view)):
            with view.change("record project", batch=batch) as draft:
                text = _text(view) or _HEADING  # Another process may have written since.
                draft.write(draft.path_for(RECORD), text + "".join(f"\n{line}\n" for line in lines_for(text)))


def _lines(text: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """Return each line's name, and the kind and value of each thing that it says."""
    lines = filter(None, (re.match(_LINE, line) for line in text.splitlines()))
    return [
        (names.kebab(line[1]), [(kind, quoted or bare) for kind, quoted, bare in re.findall(_KEY, line[2])])
        for line in lines
    ]


def _decisions(text: str) -> dict[str, bool]:
    """Say of each topic in the record whether it is its project's. The last line about it holds."""
    said = (each for _, line in _lines(text) for each in line)
    return {names.fold(topic): kind == "topic" for kind, topic in said if kind in ("topic", "not")}


def _parse(text: str) -> Record:
    """If two replicas gave one name to different repositories, the first line keeps it."""
    record: Record = {}
    for name, line in _lines(text):
        keys = {_key(kind, value) for kind, value in line if kind not in ("topic", "not")}
        if name and keys and (name not in record or record[name] & keys):
            record[name] = record.get(name, set()) | keys
    return record


def _key(kind: str, value: str) -> str:
    value = plain_origin(value) if kind == "origin" else value  # The owner may have pasted a whole address.
    safe = "".join(c if c.isprintable() and c != "`" else quote(c, errors="replace") for c in value[:1000])
    return f"{kind} `{safe}`"


def _keys(repository: Repository) -> set[str]:
    return {_key(kind, value) for kind, value in (("origin", repository.origin), ("path", repository.path)) if value}


# Names


def _names_of(repository: Repository, record: Record) -> list[str]:
    """The origin decides, then the clone. The path does only if the repository or the project has no origin."""
    for key in _key("origin", repository.origin), _key("clone", repository.clone):
        if found := [name for name, keys in record.items() if key in keys]:
            return found
    return [
        name
        for name, keys in record.items()
        if _key("path", repository.path) in keys
        and not (repository.origin and any(key.startswith("origin") for key in keys))
    ]


def _add(view: View, record: Record, repositories: tuple[Repository, ...]) -> list[str]:
    """Put what is new about the repositories into the record, and return the lines that say so."""
    lines = []

    def add(name: str, *keys: str) -> None:
        record.setdefault(name, set()).update(keys)
        lines.append(f"- {name}: {', '.join(keys)}")

    for repository in filter(_keys, repositories):
        origin, path = _key("origin", repository.origin), _key("path", repository.path)
        key = origin if repository.origin else path
        known = _names_of(repository, record)
        wanted = names.kebab(repository.name[:_LONGEST_NAME]) or "project"
        clone = [_key("clone", repository.clone)] if repository.clone else []
        for name in known:
            has_room = sum(each.startswith("clone") for each in record[name]) < _MOST_CLONES
            if key not in record[name] or (has_room and not record[name].issuperset(clone)):
                # A line counts only if it repeats something that the name is known by.
                known_by = record[name] & {origin, path, *clone}
                add(name, *sorted({*known_by, key, *clone}, key=lambda each: (each in clone, each)))
        if not known:
            is_free = _is_free(view, record, wanted, repository)
            add(wanted if is_free else _other_name(record, wanted, repository), key, *clone)
        elif wanted in repository.earlier_names and _is_free(view, record, wanted, repository):
            add(wanted, key)  # This clone has kept topics under the name of its own directory.
    return lines


def _is_free(view: View, record: Record, name: str, repository: Repository) -> bool:
    """Before names were recorded, archived sessions show which repositories have used one."""
    if name in record:
        return False
    users = _session_ids(view, name)
    return not users or not users.isdisjoint(repository.ids())


def _session_ids(view: View, name: str) -> set[str]:
    """Return the ids of the repositories whose sessions are archived under a name."""
    prefix = names.kebab(name[:30])
    sessions = view.survey(lambda catalog: catalog.files(archive=True, prefix=prefix, directly_in=view.spaces.home))
    found = (re.match(re.escape(prefix) + _SESSION, names.stem(file.name)) for file in sessions)
    return {session[1] for session in found if session}


def _other_name(record: Record, wanted: str, repository: Repository) -> str:
    """Return a name such as `birch-api`, after the repository's owner or else the directory above it."""
    owner = "".join(re.split(r"[/\\]", repository.origin or repository.path)[-2:-1])
    name = names.kebab(f"{owner[:_LONGEST_NAME]}-{wanted}")
    if name == wanted or name in record:
        name = f"{wanted}-{repository.ids()[0]}"
    while name in record:
        name += "-2"
    return name


# Topics


def _as_recorded(view: View, project: Project, text: str) -> tuple[Project, list[str]]:
    """Give a project its names and its namesakes. Also return the lines that the record lacks."""
    record, repositories = _parse(text), project.repositories
    earlier = {name for each in repositories for name in each.earlier_names}
    used_before = {*record, *earlier}
    lines = _add(view, record, repositories)
    own = tuple(dict.fromkeys(name for each in repositories for name in _names_of(each, record)))
    project = replace(project, names=own, other_names=frozenset({*record, *earlier} - set(own)))
    if project.is_bound:
        return project, lines
    new = [name for name in own if name not in used_before and not _session_ids(view, name)]
    project, more = _with_namesakes(view, project, text, new)
    return project, lines + more


def _named_in(view: View, topic: str) -> Project | None:
    """Return the recorded project that a topic is named after."""
    recorded = recorded_names(view)
    candidates = (Project((each,), recorded, view.spaces.home) for each in recorded if each in topic)
    project = next((each for each in candidates if each.is_named_in(topic)), None)
    return _with_namesakes(view, project, _text(view))[0] if project else None


def _with_namesakes(view: View, project: Project, text: str, new: Collection[str] = ()) -> tuple[Project, list[str]]:
    """Find the topics that only share a project's name. `new` has those of its names that it has never worked under."""
    decided, namesakes, lines = _decisions(text), set(), []
    started = view.history.creation(file.path) if (file := _file(view)) else None
    for name in project.names:
        for topic in view.survey(partial(Catalog.files, prefix=name, directly_in=project.folder)):
            stem = names.stem(names.fold(topic.name))
            if not project.is_named_in(topic.name) or decided.get(stem, stem == f"{name}-handoff"):
                continue
            if stem in decided:
                namesakes.add(names.fold(topic.name))
            elif not _was_made_for_project(view.history.creation(topic.path), started, is_new=name in new):
                namesakes.add(names.fold(topic.name))
                lines.append(f"- {name}: not `{stem}`")
    return replace(project, namesakes=frozenset(namesakes)), lines


def _was_made_for_project(made: Origin | None, record_started: Origin | None, *, is_new: bool) -> bool:
    """Judge a topic that the record does not name by how it was created."""
    if not made:
        return not is_new
    if made.action == "import":  # A backup brings the record with it, and other imports know nothing of projects.
        return bool(record_started and record_started.batch == made.batch) and not is_new
    if is_new:
        # Since there has been a record, an agent that wrote in this repository would have put it there.
        return bool(re.search(_CODING_AGENT, made.client)) and not (record_started and record_started.at < made.at)
    return _speaks_for_projects(made.client)


def _speaks_for_projects(client: str) -> bool:
    """The owner and coding agents name a topic after a project on purpose. A chat does not know the projects."""
    return client.partition(" via ")[0] in _OWNER or bool(re.search(_CODING_AGENT, client))
