"""What only a purge does: the writes that history cannot take back, and a look at what is out of every view's sight."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from memfabric.errors import StorageError
from memfabric.importing import origins
from memfabric.markdown import names
from memfabric.purge.erasure import Past
from memfabric.purge.hunks import Hunk, Version
from memfabric.search.index import Index
from memfabric.store import disk
from memfabric.store.changes import Origin
from memfabric.store.history import ledger
from memfabric.store.history.renames import Stretch
from memfabric.store.limits import MAX_ARCHIVE_BYTES
from memfabric.store.store import Store

__all__ = ["Erasing", "Hunk", "Past", "Stretch", "Version"]

T = TypeVar("T")

_VERSION_CONTROL = {".git": "git", ".hg": "Mercurial", ".svn": "Subversion", ".jj": "Jujutsu"}


@dataclass(frozen=True)
class Erasing:
    _store: Store
    _index: Index
    _client: str

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._store.lock.held():
            self._store.folder.drive.require()
            self._store.inspect()
            yield

    def look(self, question: Callable[[Past], T]) -> T:
        with self._store.history.new_connection() as history:
            return history.read(lambda db: question(Past(db)))

    def rewrite(self, paths: Collection[str], clean: Callable[[str], str] | None, work: Callable[[Past], T]) -> T:
        """Alter the past of these paths, all or nothing. `clean` takes what is purged out of any other text."""

        def update(db: Connection) -> T:
            with origins.purging(db, paths, clean):
                return work(Past(db))

        with self._store.history.new_connection() as history:
            return history.write(update)

    def delete(self, path: str) -> None:
        place = self._store.folder.place(path)
        try:
            place.unlink(missing_ok=True)
            disk.sync_folder(place.parent)
        except OSError as error:
            raise StorageError(
                f"The disk refused the write: {error.strerror}. Check its free space and permissions."
            ) from error

    def record(self) -> None:
        origin = Origin(self._client, "purge", self._store.clock())
        self._store.history.write(lambda db: ledger.finish(db, ledger.record(db, origin, ())))

    def scrub(self) -> None:
        folder = self._store.folder
        self._store.sweep([*folder.scan().leftovers, *folder.place(names.RULES).parent.glob(".*.tmp")])
        with self._store.history.new_connection() as history:
            history.scrub()
        self._index.erase()

    def strays(self, own: Collection[str]) -> Iterator[tuple[str, str]]:
        """The path and the text of all else in the memory dir: backups, a trash folder, whatever is ignored."""
        root = self._store.folder.root
        # To open and close a database's file would drop this process's locks on it.
        databases = {os.path.realpath(self._store.data_dir / name) for name in ("system", "cache")}
        for directory, below, filenames in os.walk(root.resolve()):
            below[:] = sorted(n for n in below if n not in _VERSION_CONTROL and f"{directory}/{n}" not in databases)
            for place in (Path(directory, filename) for filename in sorted(filenames)):
                path = place.relative_to(root.resolve()).as_posix()
                if names.note_path(path) not in own and (text := _text_of(place)):
                    yield path, text

    def version_control(self) -> list[str]:
        """The systems that may keep old versions of the files, or of the rules."""
        places = (self._store.folder.root.resolve(), self._store.data_dir.resolve() / "system")
        folders = {folder for place in places for folder in (place, *place.parents)}
        return [name for mark, name in _VERSION_CONTROL.items() if any(os.path.lexists(f / mark) for f in folders)]


def _text_of(place: Path) -> str:
    with suppress(OSError):
        if not place.is_symlink() and place.is_file() and place.stat().st_size <= MAX_ARCHIVE_BYTES:
            with place.open("rb") as file:
                start = file.read(4096)
                return "" if b"\0" in start else (start + file.read()).decode(errors="replace")
    return ""
