"""What can be asked of the catalog. Every query is confined to the folders of some spaces."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from sqlite3 import Connection
from typing import Any, NamedTuple, Self

from memfabric.markdown import names
from memfabric.search.results import FileInfo, FolderInfo, Order, Totals
from memfabric.store.spaces import Spaces

# This selects the folders in the JSON list `:spaces`, and those below them. "0" is the character after "/".
_FOLDERS_IN = """SELECT folders.id FROM json_each(:spaces) CROSS JOIN folders
    WHERE name >= value AND name < value || '0' AND (name = value OR substr(name, length(value) + 1, 1) = '/')"""

NEWEST_NAMES = 3

_ORDERS = {
    "name": "shown",
    "recent": "age DESC, shown",
    "oldest": "age, shown",
    "largest": "size DESC, shown",
}
_IN_TROUBLE = "(problem != '' OR shown != name)"


@dataclass(frozen=True)
class Catalog:
    _run: Callable[[str, Mapping[str, object]], list[Any]]
    spaces: Spaces
    _folder: str | None = None

    def within(self, folder: str | None) -> Self:
        """Return a catalog of only one folder and those below it."""
        return replace(self, _folder=folder)

    def files(
        self,
        *,
        archive: bool = False,
        pinned: bool | None = None,
        prefix: str = "",
        directly_in: str | None = None,
        order: Order = "name",
        limit: int | None = None,
        offset: int = 0,
    ) -> list[FileInfo]:
        """List files. `prefix` is the start of a name's last part, and `directly_in` leaves out subfolders."""
        where = f"archived = {archive:d}"
        if directly_in is not None:
            where += " AND folder = (SELECT id FROM folders WHERE name = :folder)"
        if pinned is not None:
            # Within one folder, the plus keeps SQLite on the index by folder.
            where += f" AND pinned = {pinned:d}" if directly_in is None else f" AND +pinned = {pinned:d}"
        if prefix:
            where += " AND id IN (SELECT id FROM files WHERE stem BETWEEN :prefix AND :prefix || char(1114111))"
        return self.select(where, _ORDERS[order], limit, offset=offset, folder=directly_in, prefix=prefix)

    def count(self, *, archive: bool, directly_in: str | None = None) -> int:
        """Count the files that can be read."""
        folders = "{folders}" + ("" if directly_in is None else " AND name = :folder")
        unreadable = f"SELECT count(*) FROM files WHERE {_IN_TROUBLE} AND version = '' AND +archived = {archive:d}"
        query = f"""SELECT total({"archived" if archive else "topics"})
            - ({unreadable} AND +folder IN (SELECT id FROM folders WHERE {folders})) FROM folders WHERE {folders}"""
        return int(self.rows(query, folder=directly_in)[0][0])

    def folders(self, beside: str | None = None) -> list[FolderInfo]:
        """List every folder that has files or is empty. `beside` a folder, each other branch is summed up."""
        query = "SELECT name, topics, archived, modified, newest FROM folders WHERE {folders}"
        rows = self.rows(f"{query} AND (topics OR archived OR is_empty) ORDER BY name")
        return _folder_lines(list(map(_FolderRow._make, rows)), self._visible, beside)

    def totals(self, *, archive: bool) -> Totals:
        query = "SELECT count(*), total(entries), total(size) FROM files WHERE archived = :archive AND version != ''"
        return Totals(*map(int, self.rows(query + " AND {visible}", archive=archive)[0]))

    def chats(self) -> list[tuple[str, int, str]]:
        """Return each archived chat that is due for a digest: its path, its unread turns, and the last one's day."""
        return self.rows(
            "SELECT path, unread_turns, last_turn FROM files WHERE archived = 1 AND unread_turns AND {visible}"
        )

    def named(self, wanted: Sequence[str]) -> list[FileInfo]:
        return self.select("name IN (SELECT value FROM json_each(:wanted))", "shown", None, wanted=json.dumps(wanted))

    def ending_in(self, name: str, limit: int) -> list[FileInfo]:
        """Return the files of any folder whose names end in these parts."""
        where = "stem = :stem AND substr('/' || name, -length(:name) - 1) = '/' || :name"
        return self.select(where, "+shown", limit, stem=names.stem(name), name=name)

    def is_subject(self, word: str) -> bool:
        """Tell whether several names start with this word, as they do with a person's or a project's."""
        query = "SELECT 1 FROM files WHERE stem > :word || '-' AND stem < :word || '.' AND NOT +archived AND {visible}"
        return bool(self.rows(f"{query} LIMIT 1, 1", word=names.stem(word)))

    def unreadable_paths(self) -> list[str]:
        return [
            path
            for (path,) in self.rows(f"SELECT path FROM files WHERE {_IN_TROUBLE} AND version = '' AND {{visible}}")
        ]

    def unreadable(self) -> list[str]:
        """Return a sentence for each file that cannot be read."""
        query = f"SELECT problem FROM files WHERE {_IN_TROUBLE} AND version = '' AND {{visible}} ORDER BY path"
        return [problem for (problem,) in self.rows(query)]

    def problems(self, today: date) -> list[str]:
        return [sentence for _, sentence in self.problems_by_path(today)]

    def problems_by_path(self, today: date) -> list[tuple[str, str]]:
        """Return what is wrong with files, each as a path and a sentence."""
        found = []
        query = f"SELECT path, name, problem FROM files WHERE {_IN_TROUBLE} AND {{visible}} ORDER BY path"
        for path, name, problem in self.rows(query):
            cause = f"shares the name {name} with another file" if name else "has no letter or digit in its name"
            found.append((path, problem or f"{path} {cause}, so it goes by that exact file name. Rename it."))
        # Tomorrow is today in some time zone.
        query = "SELECT path, last_told FROM files WHERE last_told > :day AND {visible} ORDER BY +path"
        for path, told in self.rows(query, day=str(today + timedelta(1))):
            advice = "An entry's date is the day it was told: correct it, or the clock."
            found.append(
                (path, f"{path} has an entry dated {told}, in the future, so it ranks as the newest. {advice}")
            )
        return found

    def folder_ids(self) -> frozenset[int] | None:
        """Return the ids of the visible folders, or None if all are visible."""
        ids = self.rows("SELECT id FROM folders WHERE {folders}") if self._visible.is_confined else None
        return None if ids is None else frozenset(id for (id,) in ids)

    def rows(self, query: str, **values: object) -> list[Any]:
        """Run a query of this package's. `{visible}` is the condition on files, and `{folders}` that on folders."""
        if not self._visible.is_confined:
            return self._run(query.format(visible="1", folders="1"), values)
        # The plus keeps SQLite on the index that has the order, which has each file's folder too.
        query = query.format(visible=f"+folder IN ({_FOLDERS_IN})", folders=f"id IN ({_FOLDERS_IN})")
        return self._run(query, values | {"spaces": self._spaces_json})

    @cached_property
    def _visible(self) -> Spaces:
        return self.spaces if self._folder is None else self.spaces.within(self._folder)

    @cached_property
    def _spaces_json(self) -> str:
        return json.dumps([space.folder for space in self._visible.entries])

    def select(self, where: str, order: str, limit: int | None, offset: int = 0, **values: object) -> list[FileInfo]:
        """List the files that meet a condition in SQL, for this package."""
        columns = "shown, path, entries, size, modified, pinned, told, description, first_line"
        query = f"SELECT {columns} FROM files WHERE version != '' AND {where} AND {{visible}} ORDER BY {order}"
        rows = self.rows(
            f"{query} LIMIT :limit OFFSET :offset", limit=-1 if limit is None else limit, offset=offset, **values
        )
        shown = self.spaces.shown
        return [
            FileInfo(
                shown(name),
                path,
                entries,
                size,
                datetime.fromtimestamp(modified, UTC),
                bool(pinned),
                about,
                line,
                told and date.fromisoformat(told),
            )
            for name, path, entries, size, modified, pinned, told, about, line in rows
        ]


def catalog_of(db: Connection, spaces: Spaces) -> Catalog:
    return Catalog(lambda query, values: db.execute(query, values).fetchall(), spaces)


class _FolderRow(NamedTuple):
    name: str
    topics: int
    archived: int
    modified: float
    newest: str  # A line for each of the newest topics: its time, at a fixed width, and its name.


def _folder_lines(rows: Sequence[_FolderRow], spaces: Spaces, beside: str | None) -> list[FolderInfo]:
    """Sum folders up by name. With `beside`, each branch of the tree is one, except the way down to that folder."""
    branches: dict[str, list[_FolderRow]] = defaultdict(list)
    for row in rows:
        if row.name != beside and (row.name or row.topics or row.archived):
            branches[row.name if beside is None else _branch(row.name, spaces, beside)].append(row)
    return [_line(name, its_rows, spaces) for name, its_rows in sorted(branches.items())]


def _branch(folder: str, spaces: Spaces, beside: str) -> str:
    for slash in (place for place, character in enumerate(folder) if character == "/") if "/" in folder else ():
        if spaces.level(above := folder[:slash]) and not f"{beside}/".startswith(f"{above}/"):
            return above
    return folder


def _line(name: str, rows: Sequence[_FolderRow], spaces: Spaces) -> FolderInfo:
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
