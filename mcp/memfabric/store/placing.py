"""Putting a change's files in place, beside editors that take no lock and may be halfway through a save."""

import codecs
import os
import signal
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from memfabric.errors import MemFabricError, Stale, StorageError, Unreadable
from memfabric.store import disk
from memfabric.store.changes import Edit
from memfabric.store.folder import Folder

SAVE_SECONDS = 2.0  # How long a save is waited for.


class Placing:
    """Writes files for a caller that holds the store's lock."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    @contextmanager
    def staged(self, edits: Sequence[Edit], with_bom: Collection[str] = ()) -> Iterator[dict[str, Path]]:
        """Write each new text to a temporary file, and give those files by path."""
        staged: dict[str, Path] = {}
        try:
            # A new file may take its text from the others, so it is as private as they are.
            others = (self._folder.place(edit.path) for edit in edits if edit.before is not None)
            mode = disk.strictest_mode(others if any(edit.before is None for edit in edits) else ())
            for edit in edits:
                place = self._folder.place(edit.path)
                if not wait_for_save(place):
                    raise Stale(
                        f"Another program has {edit.name} open for writing. Try again once it has saved or closed it."
                    )
                if edit.after is not None:
                    self.make_directory(place.parent)
                    encoding = "utf-8-sig" if edit.path in with_bom or _has_bom(place) else "utf-8"
                    staged[edit.path] = disk.stage(place, edit.after.encode(encoding), mode=mode)
            yield staged
        except OSError as error:
            raise as_refusal(error) from error
        finally:
            disk.discard(staged.values())

    def put(self, edits: Sequence[Edit], staged: dict[str, Path], done: list[Edit]) -> None:
        """Rename staged files into place in order.

        Each edit is added to `done` once it is made, so that the caller can take it back.
        """
        for edit in edits:
            disk.retrying(partial(self._swap, edit, staged.get(edit.path)))
            done.append(edit)
            self._rescue(edit)
        for folder in {self._folder.place(edit.path).parent for edit in edits}:
            disk.sync_folder(folder)
        self._folder.drive.require()  # Or it was the bare mount point that was synced.

    def complete(self, edits: Sequence[Edit]) -> bool:
        """Carry out what is left of an interrupted change. False if a file that cannot be read prevents part of it."""
        for edit in edits:
            self._rescue(edit)
        return self._merge_in(edits)

    def take_back(self, done: Sequence[Edit]) -> None:
        for edit in done:
            self._rescue(edit)
        self._merge_in([Edit(edit.path, edit.after, edit.before) for edit in reversed(done)])

    def make_directory(self, place: Path) -> None:
        """Make a directory and its parents, durably.

        The memory dir itself is never made anew, as its drive may be missing.
        """
        if place != self._folder.root and not place.exists():
            self.make_directory(place.parent)
            place.mkdir()
            disk.sync_folder(place.parent)

    def _merge_in(self, edits: Sequence[Edit]) -> bool:
        """Apply edits to the files as they are now, keeping whatever was done to them by hand."""
        texts = {edit.path: self._text(edit.path) for edit in edits}
        all_readable = not any(isinstance(text, Unreadable) for text in texts.values())
        due = []
        for edit in edits:
            if not isinstance(now := texts[edit.path], Unreadable):
                # Text may have been on its way to the file that cannot be read, so then no other gives any up.
                meant = edit.after if all_readable else _merged(None, edit.before, edit.after)
                due.append(Edit(edit.path, now, _merged(edit.before, now, meant)))
        due = [edit for edit in due if edit.before != edit.after]
        with self.staged(due) as staged:
            self.put(due, staged, [])
        return all_readable

    def _swap(self, edit: Edit, staged: Path | None) -> None:
        """Replace one file, and keep the old one aside, as an editor may save it just before the rename."""
        place = self._folder.place(edit.path)
        try:
            if self._text(edit.path) != edit.before:
                raise FileExistsError
            if staged is None:
                os.replace(place, self._old_file(edit))
            elif edit.before is None:
                disk.create(staged, place)
            else:
                with suppress(OSError):  # Some drives have no hard links.
                    os.link(place, self._old_file(edit))
                os.replace(staged, place)
        except FileExistsError:
            raise Stale(f"{edit.name} was edited outside just now. Read it and try again.") from None

    def _rescue(self, edit: Edit) -> None:
        """Carry over what an editor wrote to the old file at the last moment, and let that file go."""
        old = self._old_file(edit)
        if edit.before is not None and old.exists():
            wait_for_save(old)
            if (text := old.read_bytes().decode("utf-8-sig", "replace")) != edit.before:
                self._merge_in([Edit(edit.path, edit.before, text)])
            disk.discard([old])

    def _old_file(self, edit: Edit) -> Path:
        """Return where a replaced file is kept, which recovery can work out again."""
        return disk.temporary_beside(self._folder.place(edit.path), key=f"{edit.path}\0{edit.before}")

    def _text(self, path: str) -> str | Unreadable | None:
        try:
            file = self._folder.read(path)
        except Unreadable as error:
            self._folder.drive.require()
            return error
        return file.text if file else None


def _has_bom(place: Path) -> bool:
    """Tell whether a file starts with a byte order mark. Texts never have the mark, and a file keeps its own."""
    with suppress(OSError), place.open("rb") as file:
        return file.read(3) == codecs.BOM_UTF8
    return False


def _merged(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """Merge three versions of a file, where None is a file that is missing."""
    from memfabric.markdown.merge import merge_files  # Seldom needed, and a hook has no time to spare.

    return merge_files({"": base}, {"": ours}, {"": theirs}).texts.get("")


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def as_refusal(error: Exception) -> MemFabricError:
    if isinstance(error, MemFabricError):
        return error
    if isinstance(error, OSError) and disk.is_held_open(error):
        return StorageError(
            f"Another program has {os.path.basename(error.filename2 or error.filename)} open, or it is read-only. "
            "Close it and try again."
        )
    return StorageError(f"The disk refused the write: {reason(error)}. Check its free space and permissions.")


def wait_for_save(place: Path) -> bool:
    """Tell whether the file is free to be replaced, after a short wait if need be."""
    deadline = time.monotonic() + SAVE_SECONDS
    while is_being_saved(place):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def is_being_saved(place: Path) -> bool:
    try:
        status = place.lstat()
    except OSError:
        # Vim and Emacs rename the old file to a backup, and then write a new one.
        with suppress(OSError):
            return abs(time.time() - os.lstat(f"{place}~").st_ctime) < SAVE_SECONDS
        return False
    is_open = _is_open_for_writing(place)
    if is_open is None or (is_open and not _leases_work_beside(place)):
        # Where the system cannot tell, the sign is a file that was emptied a moment ago.
        return not status.st_size and abs(time.time() - status.st_mtime) < SAVE_SECONDS
    return is_open


def _is_open_for_writing(place: Path) -> bool | None:
    """Ask for a read lease, which Linux refuses on a file that is being written. None means that it cannot tell."""
    if sys.platform == "linux":
        import fcntl

        try:
            with open(place, "rb", buffering=0) as file:
                # The signal that an open would send us meanwhile is otherwise fatal.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError) or None
        return False
    return None


def _leases_work_beside(place: Path) -> bool:
    """Tell whether this drive gives leases at all. Network drives refuse them on any file."""
    control = disk.stage(place, b"")
    try:
        return _is_open_for_writing(control) is False
    finally:
        control.unlink()
