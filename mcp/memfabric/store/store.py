"""Changes that are all or nothing, and on disk before anyone is told so.

New texts are first staged in temporary files, which is where a full disk stops a change. History's record
of the change, marked pending, is the point of no return: if the process dies while the files are being renamed
into place, whoever next takes the lock finishes the job from that record, merged with any hand edit made since.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from sqlite3 import Connection

from memfabric.errors import MemFabricError, StorageError, Unfinished, Unreadable
from memfabric.markdown import names
from memfabric.store import disk, placing
from memfabric.store.changes import RECORDS_ONLY, Edit, Origin
from memfabric.store.database import require_recent_sqlite
from memfabric.store.draft import Draft, Readable
from memfabric.store.drive import Drive
from memfabric.store.file import StoredFile
from memfabric.store.folder import Folder
from memfabric.store.history import entries, ledger
from memfabric.store.history.history import History
from memfabric.store.ignoring import IGNORE_FILE
from memfabric.store.lock import Lock
from memfabric.store.placing import Placing, as_refusal, reason
from memfabric.store.state import State

_FILES_PER_TURN = 200  # Outside edits are recorded in turns, so that writers get the lock in between.


class Store:
    def __init__(
        self, data_dir: Path, memory_dir: Path | None = None, *, clock: Callable[[], float] = time.time
    ) -> None:
        require_recent_sqlite()
        self.data_dir = data_dir
        self.clock = clock
        system = data_dir / "system"
        root = memory_dir or data_dir / "memory"
        self.folder = Folder(root, data_dir, Drive(root, system / "memory-dir", self._had_notes))
        self._placing = Placing(self.folder)
        self.make_directory = self._placing.make_directory
        self.lock = Lock(system / "lock", root)
        self.state = State(system / "status.json", self.lock)
        self.history = History(system, self.lock, self.state)
        try:
            is_new = not (system / "history.sqlite").exists()
            for folder in data_dir, system:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder elsewhere that has gone missing may be on a drive that is not plugged in.
            if (is_new or memory_dir is None) and not root.is_dir():
                root.mkdir(parents=True, exist_ok=True)
                self.folder.drive.accept()
        except OSError as error:
            raise StorageError(f"{error.filename} cannot be used as a folder: {error.strerror}.") from error
        try:
            self.folder.ignoring.migrate(self.lock, is_new=is_new and not (system / "status.json").exists())
        except OSError as error:
            raise StorageError(
                f"The folders that an older MemFabric passed over cannot be put in {root / IGNORE_FILE}: "
                f"{error.strerror}. Check that folder."
            ) from error

    @contextmanager
    def change(self, origin: Origin, files: Readable) -> Iterator[Draft]:
        """Hold the lock while a draft is made, then store it. An exception leaves everything as it was."""
        with self.lock.held():
            self.folder.drive.require()
            self._finish_pending()
            self._follow_memory_dir()
            draft = Draft(files)
            yield draft
            if (edits := draft.edits()) or draft.undoes:
                draft.number = self._commit(origin, draft, edits)
            elif draft.records and not self.history.write(partial(ledger.add_to_latest, records=draft.records)):
                draft.number = self._commit(replace(origin, action=RECORDS_ONLY), draft, edits)

    def read(self, path: str) -> StoredFile | None:
        """Return a file as it is on the disk, with the ids in it that history knows to be copies."""
        file = self.folder.read(path)
        if file and "^m-" in file.text and (copied := self.copies().get(path)):
            return replace(file, copied=copied)
        return file

    def copies(self) -> dict[str, frozenset[str]]:
        """Return, by path, the ids that were copied there. Reads go on if history cannot say."""
        with suppress(MemFabricError):
            return self.history.read(entries.copies)
        return {}

    def recover(self) -> None:
        """Before a read, complete any change that a killed process left. Reads go on if that fails."""
        with suppress(MemFabricError):
            if self.history.read(ledger.pending):
                with self.lock.held(for_reader=True):
                    self._finish_pending()

    def inspect(self) -> None:
        """Look for damage under `system/`, so that it can be reported."""
        with self.lock.held():
            self.state.mend()
            self._finish_pending()

    def notice(self, paths: Iterable[str]) -> None:
        """Record what was done to these files outside."""
        # Deletions come last, when the files that they may have been renamed to are known.
        todo = sorted(paths, key=lambda path: (not self.folder.exists(path), path))
        for start in range(0, len(todo), _FILES_PER_TURN):
            with self.lock.held(for_reader=True):
                self._finish_pending()
                self._follow_memory_dir()
                files = self._read_settled(todo[start : start + _FILES_PER_TURN])
                self.history.write(partial(ledger.notice, files=files, at=self.clock()))

    def sweep(self, leftovers: Sequence[Path]) -> None:
        """Delete temporary files. Whoever made them has finished with them once the lock is ours."""
        with self.lock.held(for_reader=True):
            self._finish_pending()  # One may hold an editor's save.
            disk.discard(leftovers)

    def _read_settled(self, paths: Iterable[str]) -> dict[str, StoredFile | None]:
        """Read the files that can be read. One that an editor has emptied or moved in order to save it is left out."""
        files = {}
        for path in paths:
            with suppress(Unreadable):
                file = self.folder.read(path)
                if (file and file.text) or not placing.is_being_saved(self.folder.place(path)):
                    files[path] = file
        return files

    def _follow_memory_dir(self) -> None:
        """If history last saw another memory dir, let it see this one, and count nothing of the other as forgotten."""
        root, last = str(self.folder.root), self.history.read(ledger.memory_dir)
        if root == last:
            return
        if last:
            known = filterfalse(self.folder.ignoring.current().hides, self.history.read(ledger.versions))
            self.history.write(partial(ledger.notice, files=self._read_settled(known), at=self.clock(), forgets=False))
        self.history.write(partial(ledger.set_memory_dir, folder=root), durable=False)

    def _commit(self, origin: Origin, draft: Draft, edits: list[Edit]) -> int:
        def record(db: Connection) -> int:
            ledger.notice(db, {edit.path: draft.original(edit.path) for edit in edits}, origin.at)
            number = ledger.record(
                db, origin, edits, undoes=draft.undoes, successors=draft.successors, records=draft.records
            )
            for write in draft.also:
                write(db, number)
            return number

        with self._placing.staged(edits, draft.with_bom) as staged:
            number = self.history.write(record)
            done: list[Edit] = []
            try:
                self._placing.put(edits, staged, done)
            except (OSError, MemFabricError) as error:
                self._take_back(number, done, error)
                raise as_refusal(error) from error
        with suppress(StorageError):  # It is all on disk. Recovery will find nothing left to do.
            self.history.write(partial(ledger.finish, number=number), durable=False)
        return number

    def _take_back(self, number: int, done: Sequence[Edit], cause: Exception) -> None:
        try:
            self._placing.take_back(done)
            self.history.write(partial(ledger.retract, number=number))
        except (OSError, MemFabricError):
            raise Unfinished(
                f"The disk failed partway through change {number} ({reason(cause)}). The change is recorded and will "
                "be completed once the disk works again, so do not repeat it."
            ) from cause

    def _finish_pending(self) -> None:
        self.history.check_complete()
        while number := self.history.read(ledger.pending):
            edits = self.history.read(partial(ledger.edits_of, number=number))
            try:
                is_whole = self._placing.complete(edits)
            except OSError as error:
                raise as_refusal(error) from error
            if not is_whole:
                # Without names, which a purge would otherwise have to find here.
                self.state.notify(
                    f"Change {number} was interrupted, and one of its files could not be read afterwards. The others "
                    "have kept their old text beside the new, so some may be there twice. `memfabric log --change "
                    f"{number}` shows what was intended."
                )
            self.history.write(partial(ledger.finish, number=number))
            self.notice(edit.path for edit in edits)

    def _had_notes(self) -> bool:
        return not all(map(names.is_rules, self.history.read(ledger.versions)))
