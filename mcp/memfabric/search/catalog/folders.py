"""The catalog's folders: which of them some spaces show, and their lines in a listing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from memfabric.store.spaces import Spaces
from memfabric.topics.results.files import FolderInfo

# The ids of the folders in the JSON list `:spaces`, and of those below them. "0" is the character after "/".
FOLDERS_IN = """SELECT folders.id FROM json_each(:spaces) CROSS JOIN folders
    WHERE name >= value AND name < value || '0' AND (name = value OR substr(name, length(value) + 1, 1) = '/')"""

NEWEST_NAMES = 3


class FolderRow(NamedTuple):
    name: str
    topics: int
    archived: int
    modified: float
    newest: str  # A line for each of the newest topics: its time, at a fixed width, and its name.


def folder_lines(rows: Sequence[FolderRow], spaces: Spaces, beside: str | None) -> list[FolderInfo]:
    """By name. With `beside`, each branch of the tree is one line, except the way down to that folder."""
    branches: dict[str, list[FolderRow]] = defaultdict(list)
    for row in rows:
        if row.name != beside and (row.name or row.topics or row.archived):
            branches[row.name if beside is None else _branch(row.name, spaces, beside)].append(row)
    return [_line(name, its_rows, spaces) for name, its_rows in sorted(branches.items())]


def _branch(folder: str, spaces: Spaces, beside: str) -> str:
    for slash in (place for place, character in enumerate(folder) if character == "/") if "/" in folder else ():
        if spaces.level(above := folder[:slash]) and not f"{beside}/".startswith(f"{above}/"):
            return above
    return folder


def _line(name: str, rows: Sequence[FolderRow], spaces: Spaces) -> FolderInfo:
    _, topics, archived, modified, newest = rows[0]
    lines = newest.split("\n")
    if rows[1:]:
        topics, archived = sum(row.topics for row in rows), sum(row.archived for row in rows)
        modified = max(row.modified for row in rows)
        lines = sorted((line for row in rows for line in row.newest.split("\n")), reverse=True)[:NEWEST_NAMES]
    names = [line.partition(" ")[2] for line in lines if line]
    updated = datetime.fromtimestamp(modified, UTC) if names else None
    return FolderInfo(
        name, topics, archived, updated, tuple(names if name else map(spaces.shown, names)), spaces.level(name)
    )
