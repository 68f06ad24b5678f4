"""The files, as a view shows them."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from memfabric.errors import Message, NotFound, StorageError
from memfabric.markdown import names
from memfabric.markdown.similar_names import close_names
from memfabric.search.index import Index
from memfabric.store import disk
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.store.store import Store


class Files:
    def __init__(self, store: Store, index: Index) -> None:
        self._store, self._index, self._folder = store, index, store.folder
        self.root = self._folder.root
        self.settle = store.settle
        self.find, self.name_of, self.known_names = self._folder.find, self._folder.name_of, self._folder.known_names
        self.read, self.read_these = self._folder.read, self._folder.read_these
        self.paths, self.read_each = self._folder.paths, self._folder.read_each

    def open(self, name: str, draft: Draft | None = None) -> StoredFile:
        """An existing file, as it is on disk or in a draft."""
        path = self.find(name)
        if draft and not path and names.fold(name):
            path = f"{names.fold(name)}.md"
        if file := path and (draft.get(path) if draft else self.read(path)):
            return file
        if others := close_names(names.fold(name), self.known_names(), loosely=True):
            raise NotFound(Message("files.missing_but_close", name=name, others=" or ".join(others)))
        raise NotFound(Message("files.missing", name=name))

    @property
    def ignored(self) -> dict[str, str]:
        """What the last scan passed over, and why."""
        return self._index.ignored

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """Keep writers out, if the disk still allows a lock."""
        self.settle()
        with ExitStack() as stack:
            with suppress(StorageError):
                stack.enter_context(self._store.lock.held())
            yield

    def raw(self, path: str, limit: int = -1) -> tuple[bytes, os.stat_result]:
        """A file's bytes, which need not be text. Raises `OSError`."""
        place = self._folder.place(path)
        if not stat.S_ISREG((status := place.lstat()).st_mode):
            raise OSError(0, Message("files.not_regular"))
        with place.open("rb") as file:
            return file.read(limit), status

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._folder.place(path))

    def put_raw(self, path: str, data: bytes) -> None:
        """Write a file that is not text, and so has no history."""
        self._folder.place(path).parent.mkdir(exist_ok=True)
        disk.write(self._folder.place(path), data)

    def set_modified(self, times: Mapping[str, float]) -> None:
        for path, modified in times.items():
            with suppress(OSError, OverflowError):
                os.utime(self._folder.place(path), (modified, modified))
        self._index.update(times)
