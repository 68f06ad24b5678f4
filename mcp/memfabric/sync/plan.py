"""Which files a pass must look at, and which of them belong together because of renames and merges."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from memfabric.sync.protocol import Hub, SyncFailed
from memfabric.sync.results import Changes, FileState, Move, Waiting
from memfabric.sync.side import MOST_FILES, Side, sha_of
from memfabric.sync.state import Agreed, SyncState, key_of

T = TypeVar("T", bound=Hashable)

_MAY_PASS = ("unreadable", "clash", "stale")  # Tried in every round. Other causes are tried when something has changed.


class Survey:
    """What is known of one side's files in this pass."""

    def __init__(self, side: Side | Hub, changes: Changes) -> None:
        self.side, self.position, self.complete = side, changes.position, changes.complete
        self.listed = {file.path: file for file in changes.files}
        self.files = dict(self.listed)
        self._moves: defaultdict[str, list[Move]] = defaultdict(list)
        for move in sorted(changes.moves, key=lambda move: move.number):
            self._moves[move.source].append(move)

    def read(self, paths: Iterable[str]) -> dict[str, FileState]:
        todo = sorted(paths)
        found: dict[str, FileState] = {}
        while todo:
            files = self.side.read(todo[:MOST_FILES])
            if not files or [file.path for file in files] != todo[: len(files)]:
                raise SyncFailed(
                    "The hub's reply is not one that this release understands. Check the address, and upgrade the "
                    "older side."
                )
            found |= {file.path: replace(file, sha=sha_of(file.text)) for file in files}
            del todo[: len(files)]
        return found

    def probe(self, paths: Iterable[str]) -> None:
        """Ask about files that were not listed. Only the answer tells a deleted one from one out of sight."""
        todo = sorted(set(paths) - self.files.keys())
        for start in range(0, len(todo), MOST_FILES):
            self.files |= {
                path: replace(file, text=None) for path, file in self.read(todo[start:][:MOST_FILES]).items()
            }

    def follow(self, path: str, since: int) -> str:
        """Where the text that was at `path` has gone."""
        while move := next((move for move in self._moves.get(path, ()) if move.number > since), None):
            path, since = move.target, move.number
        return path

    def lacks(self, path: str) -> bool:
        return path in self.files and self.files[path].sha is None and not self.files[path].problem

    def authors(self, paths: Iterable[str], since: int | None) -> str:
        """Whose work these files carry: all who wrote since a change, or only the last."""
        latest = sorted((n, client) for p in paths if p in self.listed for client, n in self.listed[p].clients.items())
        chosen = latest[-1:] if since is None else [each for each in latest if each[0] > since][-3:]
        return ", ".join(sorted({client for _, client in chosen}))


@dataclass
class Unit:
    """Files that are merged and written together, so that no text leaves one unless it arrives in another."""

    paths: list[str]
    agreed: dict[str, Agreed]
    hub_places: dict[str, str] = field(default_factory=dict)  # For each agreed path, where its text is now.
    local_places: dict[str, str] = field(default_factory=dict)

    @property
    def hub_number(self) -> int | None:
        return min((row.hub_number for row in self.agreed.values()), default=None)

    @property
    def local_number(self) -> int | None:
        return min((row.local_number for row in self.agreed.values()), default=None)


def plan(
    hub: Survey, local: Survey, state: SyncState, waiting: Mapping[str, Waiting], *, first: bool, retry_all: bool
) -> list[Unit]:
    complete = hub.complete or local.complete
    known = state.paths() if complete else set()
    retried = {each.path for each in waiting.values() if retry_all or complete or each.reason in _MAY_PASS}
    local.probe(known if local.complete else ())
    hub.probe((known if hub.complete else set()) | (local.listed.keys() if first else set()))

    paths = retried | (state.unsent() - waiting.keys()) | hub.files.keys() | local.files.keys()
    agreed, marks = state.agreed(paths), state.marks()
    hub_places, local_places = {}, {}
    todo = set(agreed)
    while todo:
        for path in todo:
            row = agreed[path]
            hub_places[path] = hub.follow(path, row.hub_number)
            local_places[path] = local.follow(row.moved_to or path, row.local_number)
        targets = {places[path] for path in todo for places in (hub_places, local_places)} - paths
        paths |= targets
        agreed |= (more := state.agreed(targets))
        todo = set(more)

    def differs(path: str) -> bool:
        row = agreed.get(path, Agreed(path, None))
        there, here = hub.files.get(path), local.files.get(path)
        return (
            path in waiting
            or row.erased
            or row.unsent
            or any(file.problem or file.sha != row.sha for file in (there, here) if file)
            or bool(there and set(there.purges) - set(marks.get(key_of(path), ())))
        )

    links = [*hub_places.items(), *local_places.items()]
    return [
        Unit(
            group,
            {path: agreed[path] for path in group if path in agreed},
            {path: hub_places[path] for path in group if path in agreed},
            {path: local_places[path] for path in group if path in agreed},
        )
        for group in connected(sorted(paths), links)
        if any(map(differs, group))
    ]


def deletions(units: Iterable[Unit], hub: Survey, local: Survey) -> tuple[int, int]:
    """How many files the pass would delete here, and on the hub. A rename is no deletion."""
    here = there = 0
    for unit in units:
        for path, row in unit.agreed.items():
            gone_there, gone_here = hub.lacks(unit.hub_places[path]), local.lacks(unit.local_places[path])
            if row.sha and gone_there != gone_here:
                here, there = here + gone_there, there + gone_here
    return here, there


def connected(nodes: Iterable[T], links: Iterable[tuple[T, T]]) -> Iterator[list[T]]:
    neighbours = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    seen = set()
    for node in nodes:
        if node not in seen:
            seen.add(node)
            group = [node]
            for member in group:
                group += (new := [each for each in dict.fromkeys(neighbours[member]) if each not in seen])
                seen.update(new)
            yield group
