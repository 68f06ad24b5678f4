"""Where things are: a file among the folders, and a page among the console's addresses."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.search.results import FolderInfo
from memfabric.store.changes import Event


@dataclass
class Branch:
    """A folder, with the files of those below it counted in."""

    name: str
    topics: int = 0
    archived: int = 0


def tree(folders: Iterable[FolderInfo]) -> list[Branch]:
    """Return every folder but the top, each before those below it, even one that holds only folders."""
    branches: dict[str, Branch] = {}
    for folder in folders:
        for name in way_to(folder.name):
            branch = branches.setdefault(name, Branch(name))
            branch.topics += folder.topics
            branch.archived += folder.archived
    return sorted(branches.values(), key=lambda branch: branch.name.split("/"))


def name_in(folder: str, name: str, *, archived: bool = False) -> str:
    return names.join(folder, "archive" if archived else "", name.strip())


def way_to(folder: str) -> list[str]:
    parts = names.parts(folder)
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def url(address: str, /, **query: object) -> str:
    """Add the parameters that have a value to an address."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    separator = "&" if "?" in address else "?"
    return address + separator + given if given else address


def file_url(name: str, view: str = "memory", /, **query: object) -> str:
    if names.is_rules(name):
        return url("/rules", folder="" if name == names.RULES else names.folder_of(name), **query)
    return url(f"/{view}/{quote(name.removeprefix('./'))}", **query)


def entry_url(name: str, entry: Entry) -> str:
    """Return the address of an entry in its file's page. What a search found outside any entry has no id."""
    return f"{file_url(name, entry=entry.id)}#{entry.id}" if entry.id else file_url(name)


def folder_url(folder: str, *, archive: bool = False, **query: object) -> str:
    return url("/archive" if archive else "/topics", folder=folder, **query)


def event_url(event: Event) -> str:
    """Return the address of the change, or of the list of all that an event stands for."""
    if event.changes == 1 and event.kind != "import":
        return f"/history/{event.latest.number}"
    if event.latest.batch:
        return url("/history", **{"import": event.latest.batch})
    name = event.files[0] if event.kind == "capture" and event.files else None
    return url("/history", each="yes", before=event.latest.number + 1, name=name)
