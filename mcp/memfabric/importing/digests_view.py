"""The digest's progress, as a view shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from memfabric.errors import NotFound
from memfabric.importing import digest_table as digests
from memfabric.importing.origin_records import Reading
from memfabric.store.changes import Origin
from memfabric.store.spaces import Level
from memfabric.store.store import Store
from memfabric.view.access import Access


@dataclass(frozen=True)
class Digests:
    _store: Store
    _access: Access
    _client: str

    def readings(self) -> dict[str, list[Reading]]:
        """What has been read of each chat, by its path."""
        found = self._store.history.read(digests.readings)
        return {path: readings for path, readings in found.items() if self._access.sees(path)}

    def text_read(self, reading: Reading) -> str:
        return self._store.history.read(partial(digests.text_read, reading=reading))

    def offer(self, turns: Mapping[str, int]) -> str:
        """Note that the first turns of these chats are being handed out. Returns the batch's id."""
        with self._store.lock.held():
            self._store.notice(turns)
            return self._store.history.write(partial(digests.offer, turns=turns))

    def finish(self, batch: str) -> tuple[int, int, bool]:
        """Mark a batch as done. Returns the change, the number of chats, and whether it was done already."""
        with self._store.lock.held():
            self._store.inspect()
            paths, done = self._store.history.read(partial(digests.offered, batch=batch))
            if not paths or not all(self._access.may(path, Level.APPEND) for path in paths):
                raise NotFound(
                    f"No batch {batch[:40]!r} is waiting to be marked as done. Ask for the next batch again."
                )
            origin = Origin(self._client, "digest", self._store.clock())
            write = partial(digests.finish, batch=batch, paths=paths, origin=origin)
            return done or self._store.history.write(write), len(paths), bool(done)
