"""The whole memory as a zip, laid out like a data dir."""

import shutil
import time
import zipfile
from typing import IO

from memfabric.markdown import names
from memfabric.store.rules import default_rules
from memfabric.view.view import View

_EARLIEST, _LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 23, 59, 59)  # That a zip can hold.


def export(view: View, target: IO[bytes]) -> list[str]:
    """Write every file byte for byte. Returns the reason for each that had to be left out."""
    left_out = []
    with view.files.locked(), zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in *sorted(view.files.paths(archive=True)), *view.files.rules_paths():
            try:
                file, status = view.files.open_raw(path)
            except OSError as error:
                left_out.append(f"{path}: {error.strerror}")
                continue
            modified = min(max(time.localtime(status.st_mtime)[:6], _EARLIEST), _LATEST)
            info = zipfile.ZipInfo(path if path == names.RULES else f"memory/{path.removeprefix('./')}", modified)
            info.external_attr = (status.st_mode & 0xFFFF) << 16
            info.file_size, info.compress_type = status.st_size, zipfile.ZIP_DEFLATED
            with file, archive.open(info, "w") as member:  # A stray file may be larger than the machine's memory.
                shutil.copyfileobj(file, member)
        if not view.files.exists(names.RULES):
            archive.writestr(names.RULES, default_rules())
        if left_out:
            archive.writestr("LEFT-OUT.txt", ("These files could not be read:\n") + "\n".join(left_out))
    return left_out
