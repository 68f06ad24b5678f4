"""Changes that are all or nothing, and on disk before anyone is told so.

New texts are first staged in temporary files, which is where a full disk stops a change. History's record
of the change, marked pending, is the point of no return: if the process dies while the files are being renamed
into place, whoever next takes the lock finishes the job from that record.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from memfabric.errors import MemFabricError, Message, Stale, StorageError, Unfinished, Unreadable
from memfabric.results.changes import Edit, Origin
from memfabric.store import disk
from memfabric.store.draft import Draft, Readable
from memfabric.store.folder import Folder
from memfabric.store.history import ledger
from memfabric.store.history.history import History
from memfabric.store.lock import Lock
from memfabric.store.state import State

_FILES_PER_TURN = 200  # Outside edits are recorded in turns, so that writers get the lock in between.


class Store:
    def __init__(
        self, data_dir: Path, memory_dir: Path | None = None, *, clock: Callable[[], float] = time.time
    ) -> None:
        self.data_dir = data_dir
        self.clock = clock
        system = data_dir / "system"
        self.folder = Folder(memory_dir or data_dir / "memory", data_dir)
        self.lock = Lock(system / "lock")
        self.state = State(system / "status.json", self.lock)
        self.history = History(system, self.lock, self.state)
        try:
            is_new = not (system / "history.sqlite").exists()
            for folder in data_dir, system:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder elsewhere that has gone missing may be on a drive that is not plugged in.
            if is_new or memory_dir is None:
                self.folder.root.mkdir(parents=True, exist_ok=True)
            self.folder.ignoring.begin(is_upgrade=not is_new or (system / "status.json").exists())
        except OSError as error:
            raise StorageError(Message("store.not_a_folder", filename=error.filename, cause=error.strerror)) from error

    @contextmanager
    def change(self, origin: Origin, files: Readable) -> Iterator[Draft]:
        """Hold the lock while a draft is made, then store it. An exception leaves everything as it was."""
        with self.lock.held():
            self._recover()
            draft = Draft(files)
            yield draft
            if edits := draft.edits():
                draft.number = self._commit(origin, draft, edits)

    def settle(self) -> None:
        """Before a read, complete any change that a killed process left. Reads go on if that fails."""
        with suppress(MemFabricError):
            if self.history.read(ledger.pending):
                with self.lock.held():
                    self._recover()

    def inspect(self) -> None:
        """Look for damage under `system/`, so that it can be reported."""
        with self.lock.held():
            self.state.mend()
            self._recover()

    def notice(self, paths: Iterable[str]) -> None:
        """Record what was done to these files outside."""
        # Deletions come last, when the files that they may have been renamed to are known.
        todo = sorted(paths, key=lambda path: (not os.path.lexists(self.folder.place(path)), path))
        for start in range(0, len(todo), _FILES_PER_TURN):
            with self.lock.held():
                self._recover()
                files = {}
                for path in todo[start : start + _FILES_PER_TURN]:
                    with suppress(Unreadable):
                        files[path] = self.folder.read(path)
                self.history.write(partial(ledger.notice, files=files, at=self.clock()))

    def sweep(self, leftovers: Sequence[Path]) -> None:
        """Delete temporary files. Whoever made them has finished with them once the lock is ours."""
        with self.lock.held():
            _discard(leftovers)

    def make_directory(self, place: Path) -> None:
        """Durably, with those above it. The memory dir itself is never made anew: its drive may be missing."""
        if place != self.folder.root and not place.exists():
            self.make_directory(place.parent)
            place.mkdir()
            disk.sync_folder(place.parent)

    def _commit(self, origin: Origin, draft: Draft, edits: list[Edit]) -> int:
        def record(db: Connection) -> int:
            ledger.notice(db, {edit.path: draft.original(edit.path) for edit in edits}, origin.at)
            return ledger.record(db, origin, edits, undoes=draft.undoes, successors=draft.successors)

        with self._staged(edits) as staged:
            number = self.history.write(record)
            try:
                self._put_in_place(edits, staged)
            except (OSError, MemFabricError) as error:
                self._take_back(number, edits, error)
                raise _as_refusal(error) from error
        with suppress(StorageError):  # It is all on disk. Recovery will find nothing left to do.
            self.history.write(partial(ledger.finish, number=number), durable=False)
        return number

    @contextmanager
    def _staged(self, edits: Sequence[Edit]) -> Iterator[dict[str, Path]]:
        staged: dict[str, Path] = {}
        try:
            # A new file may take its text from the others, so it is as private as they are.
            others = (self.folder.place(edit.path) for edit in edits if edit.before is not None)
            mode = disk.strictest_mode(others if any(edit.before is None for edit in edits) else ())
            for edit in edits:
                if edit.after is not None:
                    place = self.folder.place(edit.path)
                    self.make_directory(place.parent)
                    staged[edit.path] = disk.stage(place, edit.after.encode(), mode=mode)
            yield staged
        except OSError as error:
            raise _as_refusal(error) from error
        finally:
            _discard(staged.values())

    def _put_in_place(self, edits: Sequence[Edit], staged: dict[str, Path]) -> None:
        for edit in edits:
            # The lock does not stop an editor, so look once more at the last moment.
            if self._text(edit.path) != edit.before:
                raise Stale(Message("store.edited_outside", name=edit.name))
            if edit.after is None:
                os.unlink(self.folder.place(edit.path))
            else:
                os.replace(staged[edit.path], self.folder.place(edit.path))
                del staged[edit.path]
        for folder in {self.folder.place(edit.path).parent for edit in edits}:
            disk.sync_folder(folder)

    def _apply_where_due(self, edits: Sequence[Edit]) -> None:
        due = [edit for edit in edits if self._text(edit.path) == edit.before]
        with self._staged(due) as staged:
            self._put_in_place(due, staged)

    def _take_back(self, number: int, edits: Sequence[Edit], cause: Exception) -> None:
        try:
            self._apply_where_due([Edit(edit.path, edit.after, edit.before) for edit in reversed(edits)])
            self.history.write(partial(ledger.retract, number=number))
        except MemFabricError:
            raise Unfinished(Message("store.unfinished", number=number, cause=_reason(cause))) from cause

    def _recover(self) -> None:
        self.history.check_complete()
        while number := self.history.read(ledger.pending):
            edits = self.history.read(partial(ledger.edits_of, number=number))
            overtaken = [edit for edit in edits if self._text(edit.path) not in (edit.before, edit.after)]
            self._apply_where_due(edits)
            if overtaken:
                # Without names, which a purge would otherwise have to find here.
                self.state.notify(Message("store.overtaken", number=number, count=len(overtaken)))
            self.history.write(partial(ledger.finish, number=number))
            self.notice(edit.path for edit in overtaken)

    def _text(self, path: str) -> str | Unreadable | None:
        try:
            file = self.folder.read(path)
        except Unreadable as error:
            if not self.folder.root.is_dir():
                raise
            return error
        return file.text if file else None


def _discard(temporaries: Iterable[Path]) -> None:
    for temporary in temporaries:
        with suppress(OSError):
            temporary.unlink()


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _as_refusal(error: Exception) -> MemFabricError:
    if isinstance(error, MemFabricError):
        return error
    return StorageError(Message("store.disk_refused", cause=_reason(error)))
