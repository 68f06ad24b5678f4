"""A backup: the whole memory as a zip, laid out like a data dir."""

import json
import shutil
import time
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import IO

from memfabric.errors import MemFabricError
from memfabric.importing import origins
from memfabric.markdown import names
from memfabric.purge.marks import Mark, PurgeMarks, key_of
from memfabric.store.history import ledger
from memfabric.store.rules import default_rules
from memfabric.view.view import View

LEFT_OUT = "LEFT-OUT.txt"
REMOVALS = "system/removals.json"

_EARLIEST, _LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 23, 59, 59)  # The times that a zip can hold.


def export(view: View, target: IO[bytes]) -> list[str]:
    """Write every file byte for byte. Return the reason for each that had to be left out."""
    with suppress(MemFabricError):
        view.refresh(force=True)  # What was deleted by hand a moment ago counts as forgotten too.
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        with view.files.locked():
            notes = sorted(view.files.paths(archive=True))
            left_out = _add_files(view, archive, [*notes, *view.files.rules_paths()])
            if not view.files.exists(names.RULES):
                archive.writestr(names.RULES, default_rules())
            left_out += _add_removals(view, archive, notes)
        # No AI can read an attachment, so one that is confined to some folders does not get them here either.
        if not view.access.is_confined:
            attachments = sorted(filter(names.can_be_shown, view.files.attachments()))
            left_out += _add_files(view, archive, (path for path in attachments if _is_own_file(view, path)))
            for directory, its_notes, _ in view.store.folder.walk():
                if directory and not its_notes:
                    archive.mkdir(f"memory/{directory}", mode=0o700)
        if left_out:
            archive.writestr(LEFT_OUT, "\n".join(["These files could not be read:", *left_out]))
    return left_out


def _is_own_file(view: View, path: str) -> bool:
    """Tell an attachment from a symbolic link, whose target is no part of the memory."""
    place = view.files.root / path
    return place.is_file() and not place.is_symlink()


def _add_files(view: View, archive: zipfile.ZipFile, paths: Iterable[str]) -> list[str]:
    left_out = []
    for path in paths:
        try:
            file, status = view.files.open_raw(path)
        except OSError as error:
            left_out.append(f"{path}: {error.strerror}")
            continue
        modified = min(max(time.localtime(status.st_mtime)[:6], _EARLIEST), _LATEST)
        info = zipfile.ZipInfo(path if path == names.RULES else f"memory/{path.removeprefix('./')}", modified)
        info.external_attr = (status.st_mode & 0xFFFF) << 16
        info.file_size, info.compress_type = status.st_size, zipfile.ZIP_DEFLATED
        with file, archive.open(info, "w") as member:  # A file may be larger than the machine's memory.
            shutil.copyfileobj(file, member)
    return left_out


def _add_removals(view: View, archive: zipfile.ZipFile, notes: list[str]) -> list[str]:
    """Add what was forgotten and purged, as ids and marks without text, so that an older copy cannot bring it back."""
    try:
        records = view.history.records()
        with PurgeMarks(view.data_dir) as marks:
            purges = marks.all()
    except MemFabricError:  # The files matter most when a database is damaged or the disk is full.
        return [f"{REMOVALS}: history cannot be read"]
    if view.access.is_confined:
        own = set(map(key_of, notes))
        purges = [mark for mark in purges if mark.key in own]
    else:
        with suppress(MemFabricError):
            archive.comment = _snapshot(view, notes, purges).encode()
    if records or purges:
        removals = {"records": list(map(asdict, records)), "purges": list(map(asdict, purges))}
        archive.writestr(REMOVALS, json.dumps(removals))
    return []


def _snapshot(view: View, notes: list[str], purges: list[Mark]) -> str:
    """Name the memory, unless a file with a purge mark is ignored, as a restore would take that for purged whole."""
    snapshot, known = origins.read(view, lambda db: (origins.snapshot(db), ledger.versions(db)))
    missing = set(map(key_of, known.keys() - {*notes, *view.files.rules_paths()}))
    return "" if any(mark.key in missing for mark in purges) else snapshot
