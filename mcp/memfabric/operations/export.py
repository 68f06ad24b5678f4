"""The whole memory as a zip, laid out like a data dir."""

import stat
import zipfile
from contextlib import ExitStack, suppress
from typing import IO

from memfabric.errors import StorageError
from memfabric.markdown import names
from memfabric.operations.view.view import Workspace


def export(workspace: Workspace, target: IO[bytes]) -> list[str]:
    """Write every file byte for byte. Returns the reason for each that had to be left out."""
    store, left_out = workspace.store, []
    store.settle()
    with ExitStack() as stack:
        # So that no change is caught halfway. A disk too broken to lock is the best reason for a backup.
        with suppress(StorageError):
            stack.enter_context(store.lock.held())
        archive = stack.enter_context(zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False))
        for path in *sorted(store.folder.paths(archive=True)), names.RULES:
            place = store.folder.place(path)
            member = path if path == names.RULES else f"memory/{path}"
            try:
                if not stat.S_ISREG(place.lstat().st_mode):
                    raise OSError(0, "it is a link or a folder")
                info = zipfile.ZipInfo.from_file(place, member, strict_timestamps=False)
                data = place.read_bytes()
            except OSError as error:
                left_out.append(f"{path}: {error.strerror}")
            else:
                archive.writestr(info, data, zipfile.ZIP_DEFLATED)
        if left_out:
            archive.writestr("LEFT-OUT.txt", "These files could not be read:\n" + "\n".join(left_out))
    return left_out
