"""The catalog's folders: which of them some spaces show, and their lines in a listing."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from memfabric.results.files import FolderInfo
from memfabric.results.spaces import Spaces

# The ids of the folders in the JSON list `:spaces`, and of those below them. "0" is the character after "/".
FOLDERS_IN = """SELECT folders.id FROM json_each(:spaces) CROSS JOIN folders
    WHERE name >= value AND name < value || '0' AND (name = value OR substr(name, length(value) + 1, 1) = '/')"""

NEWEST_NAMES = 3


class FolderRow(NamedTuple):
    name: str
    topics: int
    archived: int
    modified: float
    newest: str  # JSON: the newest topics, each as its negated time and its name.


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
    latest = sorted(rows, key=lambda row: -row.modified)[:NEWEST_NAMES] if rows[1:] else rows
    newest = sorted(pair for row in latest for pair in json.loads(row.newest))[:NEWEST_NAMES]
    return FolderInfo(
        name,
        topics=sum(row.topics for row in rows),
        archived=sum(row.archived for row in rows),
        updated=datetime.fromtimestamp(-newest[0][0], UTC) if newest else None,
        newest=tuple(spaces.shown(each) for _, each in newest),
        level=spaces.level(name),
    )
