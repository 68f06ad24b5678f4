"""What sync needs from below, as a view shows it. A hub answers through its caller's view, and so is confined."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from memfabric.store.spaces import Spaces
from memfabric.store.store import Store
from memfabric.sync import feed
from memfabric.sync.results import Changes, FileState, Move, Position, Ticket
from memfabric.sync.state import SyncState, key_of

if TYPE_CHECKING:
    from memfabric.view.view import View


@dataclass(frozen=True)
class Sync:
    _store: Store
    _view: "View"

    @property
    def whole(self) -> "View":
        """A replica syncs all that it holds, also from a process whose client is given a part."""
        return replace(self._view, spaces=Spaces())

    def state(self) -> AbstractContextManager[SyncState]:
        return closing(SyncState(self._store.data_dir / "system" / "sync.sqlite"))

    def note_purge(self, paths: Collection[str], holds: Callable[[str], bool] | None = None) -> None:
        """Call under the lock, before the text or the past of `paths` is cut. `holds` finds a purged phrase."""
        with self.state() as state:
            state.note_purge(paths, holds)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep writers out, so that no purge is seen half made."""
        with self._store.lock.held():
            self._store.recover()
            yield

    def position(self) -> Position:
        return self._store.history.read(self._position)

    def has(self, position: Position) -> bool:
        """Whether this history has been through that place."""
        return self._store.history.read(partial(_has, position=position))

    def has_news(self, since: Position) -> bool:
        self._view.refresh()

        def look(db: Connection) -> bool:
            touched = feed.touched_after(db, since.number)
            return not self._leads_on(db, since) or any(self._view.access.sees(each.path) for each in touched)

        return self._store.history.read(look)

    def changes(self, since: Position | None) -> Changes:
        """The files that have changed, or all of them where history cannot say which."""
        self._view.refresh()
        with self.state() as state:
            return self._store.history.read(partial(self._changes, since=since, state=state))

    def receipt(self, ticket: Ticket) -> int | None:
        with self.locked():
            return self._store.history.read(partial(feed.next_in_batch, batch=ticket.batch, after=ticket.after))

    def twin_finder(self) -> Callable[[str], bool]:
        """Tells whether the disk takes a path for another that it has, as many take `Plan.md` for `plan.md`."""
        root, listing = self._store.folder.root, cache(lambda folder: set(os.listdir(folder)))

        def has_twin(path: str) -> bool:
            place = self._store.folder.place(path)
            if os.path.lexists(place) and self._store.history.read(partial(feed.has_copy, path=path)):
                return False
            steps: list[Path] = [step for step in (place, *place.parents) if root in step.parents]
            return any(os.path.lexists(step) and step.name not in listing(step.parent) for step in steps)

        return has_twin

    def _position(self, db: Connection) -> Position:
        number = feed.latest(db)
        return Position(number, _digest(feed.identity(db, number)), self._scope(db))

    def _scope(self, db: Connection) -> str:
        return _digest(f"{feed.identity(db, 0)} {feed.adopted(db)} {self._view.access.signature}")

    def _leads_on(self, db: Connection, since: Position) -> bool:
        """Whether the changes recorded since are all that has happened."""
        return _has(db, since) and since.scope == self._scope(db) and not feed.has_purge_after(db, since.number)

    def _changes(self, db: Connection, since: Position | None, state: SyncState) -> Changes:
        complete = not (since and self._leads_on(db, since))
        since = since if since and _has(db, since) else None
        touched = [
            each for each in feed.touched_after(db, since.number if since else 0) if self._view.access.sees(each.path)
        ]
        clients: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for each in touched:
            clients[each.path][each.client] = each.number
        versions: dict[str, tuple[str | None, int]] = dict.fromkeys(clients if since else (), (None, 0))
        for path, data in feed.copies(db, None if complete else clients):
            if self._view.access.sees(path):
                versions[path] = hashlib.sha256(data).hexdigest(), len(data)
        marks = state.marks() if versions else {}
        files = [
            FileState(path, sha, size, purges=marks.get(key_of(path), ()), clients=clients[path])
            for path, (sha, size) in versions.items()
        ]
        moves = [
            Move(t.number, t.path, t.successor)
            for t in touched
            if since and t.successor and self._view.access.sees(t.successor)
        ]
        return Changes(self._position(db), files, moves, complete)


def _has(db: Connection, position: Position) -> bool:
    return position.nonce == _digest(feed.identity(db, position.number))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
