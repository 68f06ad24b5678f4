"""The index under `cache/`, kept in step with the files. It can be deleted or damaged at any time."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import TypeVar

from memfabric.errors import MemFabricError, StorageError, Unreadable
from memfabric.markdown import names
from memfabric.search import indexing
from memfabric.search.cache import Cache, Restarted, persist
from memfabric.search.catalog import tables
from memfabric.search.indexing import Pending
from memfabric.search.results import Progress
from memfabric.store.file import StoredFile
from memfabric.store.folder import Scan
from memfabric.store.history import ledger
from memfabric.store.ignoring import Ignored
from memfabric.store.store import Store

T = TypeVar("T")

# How long a read or a write waits for the first scan before it answers without the index's help.
TIMEOUT_SECONDS = 0.25

_ALWAYS_SCAN_UP_TO = 500  # Files.
_SCAN_HOLDS_SECONDS = 1.5
_FILES_PER_BATCH = 100
_PAUSE_SECONDS = 0.004  # Between batches, a call that waits can make all its queries, and not only the next.
_BYTES_PER_BATCH = 500_000
_LEAST_BYTES = 1000  # What a file costs to index, however small it is.
_FEW_FILES, _FEW_CHARACTERS = 4, 30_000
_NONBLOCKING_BYTES = 100_000


class Index:
    """The index of one memory. A `nonblocking` one, for a hook, catches up only as far as it can at once."""

    def __init__(self, store: Store, *, nonblocking: bool = False) -> None:
        self._nonblocking = nonblocking
        self.watched = False  # Whether a watcher reports outside edits, which makes scans needless.
        self.is_behind = nonblocking  # Whether the catalog may lack a change, which only a nonblocking one does.
        self.ignored: dict[str, str] = {}
        self._store = store
        self._cache = Cache(store.data_dir / "cache", nonblocking=nonblocking)
        self._scanning = threading.Lock()
        self._building = threading.Lock()
        self._scanned_epoch: int | None = None
        self._scan_started = self._scanned_at = 0.0
        self._scanned_files = 0
        self._copies: dict[str, frozenset[str]] = {}

    def ask(
        self,
        question: Callable[[sqlite3.Connection], T],
        *,
        prepare: Callable[[], object] | None = None,
    ) -> T:
        """Query the index once `prepare` has brought it up to date, as `refresh` does by default."""

        def answer() -> T:
            epoch = self._cache.epoch()
            (prepare or self.refresh)()
            result = self._cache.read(question)
            if epoch != self._cache.epoch():
                raise Restarted
            return result

        return persist(answer)

    def peek(self, question: Callable[[sqlite3.Connection], T]) -> T:
        """Make one query of the index as it stands."""
        return self._cache.read(question, one_query=True)

    def write(self, work: Callable[[sqlite3.Connection], None]) -> None:
        """Write something that may be lost with the index."""
        self._cache.write(work)

    def refresh(self, *, force: bool = False, timeout: float = -1) -> None:
        """Bring the catalog up to date if it may not be, waiting up to `timeout` for another thread's scan."""
        self._cache.rejoin()
        epoch, followed_rules = self._cache.state()
        if (ignored := self._store.folder.ignoring.current()).signature != followed_rules:
            self._drop_ignored(ignored)
            force = True
        if self._nonblocking:
            self._partial_scan()
            return
        self._store.recover()
        if timeout > 0 and self._scanning.locked():  # A scan that has run for that long is not about to end.
            timeout = max(0, self._scan_started + timeout - time.monotonic())
        if not (force or self._scan_is_due(epoch)) or not self._scanning.acquire(timeout=timeout):
            return
        try:
            self._scan_started = time.monotonic()
            scan = persist(self._scan) if force or self._scan_is_due(self._cache.epoch()) else None
        finally:
            self._scanning.release()
        if scan:
            with suppress(MemFabricError):  # Reads go on when the disk is full.
                self._tell_history(scan)
                self.follow_copies()
                if scan.leftovers:
                    self._store.sweep(scan.leftovers)

    def update(self, paths: Iterable[str]) -> None:
        """Read these files into the catalog."""
        todo = sorted(path for path in set(paths) if not names.is_rules(path))
        for start in range(0, len(todo), _FILES_PER_BATCH):
            if start:
                time.sleep(_PAUSE_SECONDS)
            self.write(partial(self._catalogue, paths=todo[start : start + _FILES_PER_BATCH]))

    def follow_copies(self) -> None:
        """Read files again in which an id has become a copy or ceased to be one, though their text is the same."""
        copies, before = self._store.copies(), self._copies
        if paths := {path for path, _ in copies.items() ^ before.items()}:
            self.write(partial(tables.drop, paths=paths))
            self.update(paths)
        self._copies = copies

    def backlog(self, *, archive: bool = True) -> int:
        """Return how many bytes of text there are that a search cannot find yet."""
        query = "SELECT total(size) FROM files WHERE NOT searchable AND archived <= ?"
        return int(self.peek(lambda db: db.execute(query, (archive,)).fetchone()[0]))

    def make_searchable(self, *, archive: bool = True, progress: Progress | None = None) -> None:
        """Index the text of every file that has changed, in batches that let other calls through."""
        # Callers wait for one build and do not repeat it. A write, which wants only topics, does not wait.
        with self._building if archive else nullcontext():
            todo = self.peek(partial(indexing.pending, archive=archive))
            if self._nonblocking:
                with suppress(StorageError):
                    self._index_words(_affordable(todo, lambda due: due.size))
                return
            done, batches = 0, list(_batches(todo))
            for batch in batches:
                self._index_words(batch)
                done += len(batch)
                if progress:
                    progress(done, len(todo))
            for _ in batches:
                self.write(indexing.merge_segments)

    def erase(self) -> None:
        self._cache.erase()

    def close(self) -> None:
        self._cache.close()

    def _scan_is_due(self, epoch: int) -> bool:
        if self._scanned_files <= _ALWAYS_SCAN_UP_TO or self._scanned_epoch != epoch:
            return True
        return not self.watched and time.monotonic() - self._scanned_at > _SCAN_HOLDS_SECONDS

    def _scan(self) -> Scan:
        if self._scanned_epoch is None:
            self._cache.check()
        epoch, started = self._cache.epoch(), time.monotonic()
        known, scan = self.peek(tables.stamps), self._store.folder.scan()
        changed = {path for path, stamp in scan.stamps.items() if not stamp or stamp != known.get(path)}
        self.update(changed | (known.keys() - scan.stamps.keys()))
        if (empty := {name for name, is_empty in scan.folders.items() if is_empty}) != self.peek(tables.empty_folders):
            self.write(partial(tables.set_empty_folders, folders=empty))
        if epoch != self._cache.epoch():
            raise Restarted
        self._scanned_epoch, self._scanned_at, self._scanned_files = epoch, started, len(scan.stamps)
        self.ignored = scan.ignored
        return scan

    def _drop_ignored(self, ignored: Ignored) -> None:
        """Follow a change of the ignore rules at once, however large the memory."""
        self.update(filter(ignored.hides, self.peek(tables.stamps)))
        self.write(partial(tables.set_empty_folders, folders=()))
        self._cache.note_ignore_rules(ignored.signature)

    def _partial_scan(self) -> None:
        folder, self.is_behind = self._store.folder, True
        with suppress(MemFabricError, OSError):
            if any(islice(_unhidden(folder.root), _ALWAYS_SCAN_UP_TO, None)):
                return
            known, stamps = self.peek(tables.stamps), folder.scan().stamps
            changed = [path for path in sorted(stamps) if not stamps[path] or stamps[path] != known.get(path)]
            changed.sort(key=names.is_archived)
            affordable = _affordable(changed, lambda path: folder.place(path).lstat().st_size)
            gone = known.keys() - stamps.keys()
            self.update([*affordable, *gone][: 2 * _FILES_PER_BATCH])
            self.is_behind = len(affordable) < len(changed) or len(gone) > _FILES_PER_BATCH

    def _tell_history(self, scan: Scan) -> None:
        here, there = self.peek(tables.versions), self._store.history.read(ledger.versions)
        for path in names.RULES, *scan.rules:
            with suppress(Unreadable):
                if rules := self._store.folder.read(path):
                    here[path] = rules.version
        # An empty version marks a file that cannot be read. Neither that nor an ignored one is deleted.
        differing = {path for path, _ in here.items() ^ there.items() if here.get(path) != ""}
        self._store.notice(filterfalse(self._store.folder.ignoring.current().hides, differing))

    def _catalogue(self, db: sqlite3.Connection, paths: Collection[str]) -> None:
        """Files are read inside the transaction, so that no process can put old text over another's newer one."""
        for path in paths:
            file_id = self._catalogue_one(db, path)
            # The words of a small change are indexed at once, so that the next search has nothing to wait for.
            file = indexing.pending_now(db, file_id) if file_id and len(paths) <= _FEW_FILES else None
            if file and indexing.characters_to_index(db, file) <= _FEW_CHARACTERS:
                indexing.apply(db, [indexing.prepare(file, indexing.read(db, file))])

    def _catalogue_one(self, db: sqlite3.Connection, path: str) -> int | None:
        """Bring one file's rows up to date, and return its id if its text has changed."""
        is_ignored = self._store.folder.ignoring.current().hides(path)
        try:
            file = None if is_ignored else self._store.read(path)
        except Unreadable as error:
            return tables.put(db, StoredFile(path, ""), problem=str(error))
        if file:
            return tables.put(db, file)
        tables.drop(db, [path])
        return None

    def _index_words(self, todo: Sequence[Pending]) -> None:
        def read(db: sqlite3.Connection) -> list[tuple[Pending, indexing.Stored]]:
            return [(file, indexing.read(db, file)) for file in _still_pending(db, todo)]

        def store(db: sqlite3.Connection) -> None:
            # With none ready, the file has changed meanwhile.
            files = _still_pending(db, todo)
            indexing.apply(db, [ready.get(file) or indexing.prepare(file, indexing.read(db, file)) for file in files])

        # Words are worked out before the transaction, which leaves others time for theirs.
        if ready := {file: indexing.prepare(file, stored) for file, stored in self._cache.read(read)}:
            self.write(store)


def _still_pending(db: sqlite3.Connection, files: Iterable[Pending]) -> list[Pending]:
    return [now for file in files if (now := indexing.pending_now(db, file.id))]


def _batches(todo: Sequence[Pending]) -> Iterator[list[Pending]]:
    batch: list[Pending] = []
    size = 0
    for due in todo:
        batch.append(due)
        size += max(due.size, _LEAST_BYTES)
        if due is todo[-1] or size >= _BYTES_PER_BATCH:
            yield batch
            batch, size = [], 0


def _affordable(files: Sequence[T], size: Callable[[T], int]) -> list[T]:
    """Return the first few files that a nonblocking index has time for, passing over large ones."""
    chosen: list[T] = []
    left = _NONBLOCKING_BYTES
    for file in files[:_ALWAYS_SCAN_UP_TO]:
        if len(chosen) < _FILES_PER_BATCH and size(file) <= left:
            chosen.append(file)
            left -= size(file)
    return chosen


def _unhidden(directory: Path | str) -> Iterator[str]:
    """Yield the paths below a directory one by one, as a hook has no time to list a large folder."""
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            if not entry.name.startswith("."):
                yield entry.path
                if entry.is_dir(follow_symlinks=False):
                    yield from _unhidden(entry.path)
