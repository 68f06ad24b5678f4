"""The writes that only a purge makes: those that history cannot take back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from memfabric.errors import Message
from memfabric.markdown import names
from memfabric.results.changes import Origin
from memfabric.results.limits import MAX_ARCHIVE_BYTES
from memfabric.search.index import Index
from memfabric.store import disk
from memfabric.store.history import ledger
from memfabric.store.history.erasure import erase_files, erase_text, once_held
from memfabric.store.store import Store


@dataclass(frozen=True)
class Erasing:
    _store: Store
    _index: Index
    _client: str

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._store.lock.held():
            self._store.inspect()
            yield

    def files(self, living: str | None, paths: set[str]) -> dict[str, str]:
        """Delete a file, and forget the past of `paths` and of what went into them. Returns each one's last text."""
        if living:
            self._store.notice([living])
            self._store.folder.place(living).unlink(missing_ok=True)
            disk.sync_folder(self._store.folder.place(living).parent)
        return self._store.history.write(partial(erase_files, paths=paths))

    def text(self, clean: Callable[[str], str]) -> int:
        return self._store.history.write(partial(erase_text, clean=clean))

    def once_held(self, holds: Callable[[str], bool]) -> set[str]:
        return self._store.history.read(partial(once_held, holds=holds))

    def record(self) -> None:
        origin = Origin(self._client, "purge", self._store.clock())
        self._store.history.write(lambda db: ledger.finish(db, ledger.record(db, origin, ())))

    def scrub(self) -> None:
        folder = self._store.folder
        self._store.sweep([*folder.scan().leftovers, *folder.place(names.RULES).parent.glob(".*.tmp")])
        self._store.history.scrub()
        self._index.erase()

    def strays(self, holds: Callable[[str], bool]) -> Iterator[str]:
        """Editors' backups and files in ignored folders. They are not the memory's to change."""
        root, own = self._store.folder.root, set(self._store.folder.paths(archive=True))
        for place in sorted(root.rglob("*.md*")):
            path = place.relative_to(root).as_posix()
            with suppress(OSError):
                if path in own or place.is_symlink() or not place.is_file() or place.stat().st_size > MAX_ARCHIVE_BYTES:
                    continue
                if holds(place.read_text("utf-8", "replace")):
                    yield Message("purge.stray", path=path)
