"""Which repository has which name.

A project's topics start with its name, as `api-handoff` does. Two repositories may both be called `api`, so the
memory records who has the name, and gives the second repository another. The record is an ordinary archived file in
the view's home. It therefore syncs, is in every backup, and can be corrected by hand.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from memfabric.errors import MemFabricError, Unreadable
from memfabric.markdown import names
from memfabric.settings.repositories import Repository, checkouts_at, plain_origin
from memfabric.view.project import Project
from memfabric.view.view import View

RECORD = "archive/repositories"

_HEADING = """\
# Repositories

Each line gives a repository the name that its topics start with. If a repository has moved, put its new origin or \
path on its line.
"""
_LINE = r"\W*([^:`]+):(.*)"
_KEY = r"\b(origin|path)\s+(?:`([^`]+)`|([^\s,`]+))"
_LONGEST_NAME = 60
_SESSION = r"-(?:claude-code|codex|gemini|cursor)-([0-9a-f]{6})[0-9a-f]{10}\b"

Record = dict[str, set[str]]  # This maps a project's name to the origins and paths that it is known by.


def find(view: View, repositories: tuple[Repository, ...], *, is_bound: bool = False) -> Project:
    """Return the project of a repository and its submodules. One that is not recorded gets the name it would get."""
    project = Project(folder=view.spaces.home, is_bound=is_bound and bool(view.spaces.home), repositories=repositories)
    try:
        record = _parse(_text(view))
    except Unreadable:
        return project  # Nothing is known to be its own, so nothing is shown.
    _add(view, record, repositories)
    own = tuple(dict.fromkeys(name for each in repositories for name in _names_of(each, record)))
    others = {*record, *(name for each in repositories for name in each.earlier_names)}
    return replace(project, names=own, other_names=frozenset(others - set(own)))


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
    """Record the names of repositories that are new. A view that may not write leaves that to the next one."""
    with suppress(MemFabricError):
        if _add(view, _parse(_text(view)), repositories):
            with view.change("record project") as draft:
                text = _text(view) or _HEADING  # Another process may have written since.
                lines = _add(view, _parse(text), repositories)
                draft.write(draft.path_for(RECORD), text + "".join(f"\n{line}\n" for line in lines))


def for_topic(view: View, name: str) -> View:
    """Return the view for a write to a topic.

    A server that an agent started in a repository records the project when it first gets a topic. A hosted server is
    not told where an agent works, so it takes a coding agent that writes to a project's topic to be in that project.
    """
    if not view.project:
        return view
    name = view.files.likely_name(name)
    if view.project.repositories or view.project.is_bound:
        if view.project.owns(name):
            record(view, view.project.repositories)
        return view
    recorded = recorded_names(view)
    candidates = (Project((each,), recorded, view.spaces.home) for each in recorded if each in name)
    return replace(view, project=next((each for each in candidates if each.owns(name)), view.project))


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
    return text


def recorded_names(view: View) -> frozenset[str]:
    with suppress(Unreadable):
        return frozenset(_parse(_text(view)))
    return frozenset()


def _text(view: View) -> str:
    # To find a file by its name would list the whole archive, so its usual path is tried first.
    file = view.files.read(names.join(view.spaces.home, f"{RECORD}.md"))
    if not file and (path := view.files.find(RECORD)):
        file = view.files.read(path)
    return file.text if file else ""


def _parse(text: str) -> Record:
    """If two replicas gave one name to different repositories, the first line keeps it."""
    record: Record = {}
    for line in filter(None, (re.match(_LINE, line) for line in text.splitlines())):
        name = names.kebab(line[1])
        keys = {_key(kind, quoted or bare) for kind, quoted, bare in re.findall(_KEY, line[2])}
        if name and keys and (name not in record or record[name] & keys):
            record[name] = record.get(name, set()) | keys
    return record


def _key(kind: str, value: str) -> str:
    value = plain_origin(value) if kind == "origin" else value  # The owner may have pasted a whole address.
    safe = "".join(c if c.isprintable() and c != "`" else quote(c, errors="replace") for c in value[:1000])
    return f"{kind} `{safe}`"


def _keys(repository: Repository) -> set[str]:
    return {_key(kind, value) for kind, value in (("origin", repository.origin), ("path", repository.path)) if value}


def _names_of(repository: Repository, record: Record) -> list[str]:
    """The path decides only if the repository or the recorded project has no origin."""
    if by_origin := [name for name, keys in record.items() if _key("origin", repository.origin) in keys]:
        return by_origin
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
        for name in known:
            if key not in record[name]:  # It was known by its path, and has gained an origin.
                add(name, path, origin)
        if not known:
            add(wanted if _is_free(view, record, wanted, repository) else _other_name(record, wanted, repository), key)
        elif wanted in repository.earlier_names and _is_free(view, record, wanted, repository):
            add(wanted, key)  # This clone has kept topics under the name of its own directory.
    return lines


def _is_free(view: View, record: Record, name: str, repository: Repository) -> bool:
    """Before names were recorded, archived sessions show which repositories have used one."""
    if name in record:
        return False
    prefix = names.kebab(name[:30])
    sessions = view.survey(lambda catalog: catalog.files(archive=True, prefix=prefix, directly_in=view.spaces.home))
    found = (re.match(re.escape(prefix) + _SESSION, names.stem(file.name)) for file in sessions)
    users = {session[1] for session in found if session}
    return not users or not users.isdisjoint(repository.ids())


def _other_name(record: Record, wanted: str, repository: Repository) -> str:
    """Return a name such as `birch-api`, after the repository's owner or else the directory above it."""
    owner = "".join(re.split(r"[/\\]", repository.origin or repository.path)[-2:-1])
    name = names.kebab(f"{owner[:_LONGEST_NAME]}-{wanted}")
    if name == wanted or name in record:
        name = f"{wanted}-{repository.ids()[0]}"
    while name in record:
        name += "-2"
    return name
