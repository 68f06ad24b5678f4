"""What a file was renamed to or merged into: recorded by our own changes, and inferred for those made outside."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from posixpath import basename
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown.identity import find_successor, version_of
from memfabric.store.history import delta

SECONDS_APART = 60  # The deletion and the creation of an outside rename are noticed at most this far apart.
LAST_CHANGE = 2**63 - 1  # This is SQLite's largest integer.

_MOST_COMPARISONS = 400


class Stretch(NamedTuple):
    """The edits of one path that came after the change `after`, up to and including the change `until`."""

    path: str
    after: int = 0
    until: int = LAST_CHANGE


def set_successor(db: Connection, number: int, path: str, successor: str | None) -> None:
    db.execute("UPDATE edits SET successor = ? WHERE change = ? AND path = ?", (successor, number, path))


def past_of(db: Connection, paths: Iterable[str], sees: Callable[[str], bool] = lambda path: True) -> list[Stretch]:
    """Return the past of these paths, and that of the files which were renamed or merged into them."""
    found = dict.fromkeys(map(Stretch, paths))
    todo = list(found)
    while todo:
        query = "SELECT path, change FROM edits WHERE successor = ? AND change > ? AND change <= ?"
        for path, change in db.execute(query, todo.pop()).fetchall():
            # What had the name before, and was renamed in its turn, is another file.
            earlier = "SELECT max(change) FROM edits WHERE path = ? AND change < ? AND kind = 'deleted'"
            (after,) = db.execute(f"{earlier} AND successor NOT NULL", (path, change)).fetchone()
            stretch = Stretch(path, after or 0, change)
            if sees(path) and stretch not in found:
                found[stretch] = None
                todo.append(stretch)
    return list(found)


def later_paths(
    db: Connection, path: str, since: int, *, skip: Callable[[int], object] = lambda change: False
) -> Iterator[str]:
    """Yield the paths that a file has had in turn after a change. `skip` says which changes' renames do not count."""
    query = "SELECT successor, change FROM edits WHERE path = ? AND change > ? AND successor NOT NULL ORDER BY change"
    while row := db.execute(query, (path, since)).fetchone():
        successor, since = row
        if not skip(since):
            path = successor
            yield path


def guess_outside(db: Connection, appeared: Collection[str], deleted: Collection[str], at: float) -> None:
    """Record renames that were made outside, which show as a deletion and a creation a moment apart."""
    if not appeared and not deleted:
        return
    query = (
        "SELECT path, change FROM changes JOIN edits ON change = number WHERE at > ? AND action = 'edit' "
        "AND kind = 'deleted' AND successor IS NULL ORDER BY number"
    )
    recent = db.execute(query, (at - SECONDS_APART,))
    if not (gone := {path: change for path, change in recent if appeared or path in deleted}):
        return
    query = (
        "SELECT path, version FROM files WHERE appeared > ? "
        "AND NOT EXISTS (SELECT 1 FROM edits JOIN changes ON change = number WHERE successor = files.path AND at > ?1)"
    )
    if not (candidates := dict(db.execute(query, (at - SECONDS_APART,)))):
        return

    def old_text(path: str) -> str:
        row = db.execute("SELECT back FROM edits WHERE change = ? AND path = ?", (gone[path], path)).fetchone()
        return delta.inserted(row[0])

    def new_text(path: str) -> str:
        return str(db.execute("SELECT text FROM files WHERE path = ?", (path,)).fetchone()[0])

    for old, new in pairs(gone, candidates, old_text, new_text):
        set_successor(db, gone[old], old, new)


def pairs(
    gone: Collection[str], versions: Mapping[str, str], old_text: Callable[[str], str], new_text: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    """Yield deleted paths, each with the new path that it became.

    `versions` has the version of each new path's text.
    """
    by_version, by_filename = defaultdict(set), defaultdict(set)
    for path, version in versions.items():
        by_version[version].add(path)
        by_filename[basename(path)].add(path)
    unpaired, free = [], set(versions)

    def among(old: str, paths: set[str]) -> str | None:
        paths = paths - {old}
        if 0 < len(paths) <= _MOST_COMPARISONS:
            return find_successor(old_text(old), {path: new_text(path) for path in paths})
        return None

    for old in gone:
        copies, namesakes = by_version[version_of(old_text(old))], by_filename[basename(old)]
        # When a folder is renamed, its notes keep their file names, and an editor may rewrite their links.
        likely = _closest(old, copies & namesakes & free) or _closest(old, namesakes & free)
        if new := among(old, likely) or (among(old, copies & free) if len(copies) == 1 else None):
            free.discard(new)
            yield old, new
        else:
            unpaired.append(old)
    if len(unpaired) * len(free) <= _MOST_COMPARISONS:
        yield from ((old, new) for old in unpaired if (new := among(old, free)))


def _closest(old: str, paths: set[str]) -> set[str]:
    """Return the paths that share the most folders with `old`, wherever in the path."""
    shared = {path: len(set(path.split("/")) & set(old.split("/"))) for path in paths}
    most = max(shared.values(), default=0)
    return {path for path in paths if shared[path] == most}
