"""Telling that an editor is halfway through saving a file. No lock of ours stops one."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from memfabric.store import disk

SAVE_SECONDS = 2.0  # How long a save is waited for.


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
