"""Where a file stands among the folders."""

from collections.abc import Iterable
from dataclasses import dataclass

from memfabric.markdown import names
from memfabric.markdown.names import folder_of, is_archived
from memfabric.search.results import FolderInfo

__all__ = ["Branch", "folder_of", "is_archived", "leaf", "name_in", "tree", "way_to"]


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


def leaf(name: str) -> str:
    return names.stem(name)


def name_in(folder: str, name: str, *, archived: bool = False) -> str:
    return names.join(folder, "archive" if archived else "", name.strip())


def way_to(folder: str) -> list[str]:
    parts = names.parts(folder)
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
