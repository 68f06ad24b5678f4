"""The format of a backup: a zip that is laid out like a data dir. A data dir itself is read too, zipped or not."""

import codecs
import json
import re
import shutil
import sqlite3
import tempfile
import time
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import IO, Any

from memfabric.errors import Invalid, MemFabricError, Unreadable
from memfabric.importing import origins
from memfabric.importing.formats.bundle import Bundle, Damaged, Member
from memfabric.importing.sources import Attachment, Backup, Item, Note, Skip
from memfabric.markdown import names
from memfabric.purge.marks import Mark, PurgeMarks, key_of
from memfabric.store.disk import check_free_space
from memfabric.store.history import ledger
from memfabric.store.ignoring import IGNORE_FILE, Ignored
from memfabric.store.limits import MAX_ARCHIVE_BYTES
from memfabric.store.records import Record, winners
from memfabric.store.rules import default_rules
from memfabric.view.view import View

NAME = "MemFabric backup"
LEFT_OUT = "LEFT-OUT.txt"
REMOVALS = "system/removals.json"

_EARLIEST, _LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 23, 59, 59)  # The times that a zip can hold.
_SNAPSHOT = re.compile(r"[0-9A-F]{16}-[0-9]{19}")


# Writing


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


# Reading


def root_of(members: Sequence[Member]) -> str | None:
    """Return the folder that holds `memory/` and `system/`, if these files are a backup."""
    paths = {member.path for member in members}
    markdown = [path for path in paths if path.lower().endswith(".md")]
    # Zipping a folder puts that folder around everything.
    for root in "", f"{min(paths, default='').partition('/')[0]}/":
        has_rules, has_status = f"{root}{names.RULES}" in paths, f"{root}system/status.json" in paths
        others = [path for path in markdown if path != root + names.RULES]
        in_place = all(path.startswith(f"{root}memory/") for path in others)
        # Claude Code has a folder of that name too, and an index in it.
        is_flat = all(re.fullmatch(r"memory/(?!MEMORY.md)(archive/)?[^/]+", path.removeprefix(root)) for path in others)
        if (has_rules and (has_status or in_place)) or (others and in_place and (has_status or is_flat)):
            return root
    return None


def read(contents: Bundle, root: str) -> Iterator[Item]:
    notes, rules, attachments = list[Note](), list[Note](), list[Attachment]()
    by_path = {member.path.removeprefix(root): member for member in contents.members}
    ignored = _ignored(by_path)
    left_out = list[Skip]()
    for inner, member in by_path.items():
        if (composed := unicodedata.normalize("NFC", inner)) not in by_path:  # A Mac zips `é` as two characters.
            inner = composed
        path = names.RULES if inner == names.RULES else _path(inner)
        try:
            if path and ignored.hides(path):
                left_out.append(Skip(member.path, "That memory ignored it."))
            elif path and names.is_rules(path):
                rules.append(_note(member, path))
            elif path and names.path_of("", names.stem(path)) and _is_text(member):
                notes.append(_note(member, path))
            elif path:
                attachments.append(Attachment(path, member.size, member.modified, member.open))
            elif inner == LEFT_OUT:
                for line in member.text().splitlines()[1:]:
                    what, _, cause = line.rpartition(": ")
                    left_out.append(Skip(what, f"It was left out when the backup was made: {cause}."))
            elif inner.endswith(".md") or not inner.startswith(("system/", "cache/", f"memory/{IGNORE_FILE}")):
                left_out.append(Skip(member.path, "It is not in the backup's memory folder."))
        except (Invalid, Unreadable) as error:
            left_out.append(Skip(member.path, str(error)))
    inside = (_path(each.removeprefix(root).rstrip("/")) for each in contents.directories)
    directories = [f"{path}/" for path in inside if path and not ignored.hides(f"{path}/")]
    records, marks, snapshot = list[Record](), list[Mark](), contents.comment
    if REMOVALS in by_path:
        records, marks = _listed_removals(by_path[REMOVALS])
    elif "system/history.sqlite" in by_path:
        try:
            records, marks, snapshot = _removals_of_a_data_dir(by_path)
        except (sqlite3.Error, ValueError, TypeError, Unreadable):  # The files matter most when a database is damaged.
            left_out.append(Skip("what it has forgotten or purged", "That data dir's databases cannot be read."))
    yield from left_out
    is_whole = not left_out and not any(each.path.lower().endswith(".md") for each in attachments)
    snapshot = snapshot if is_whole and _SNAPSHOT.fullmatch(snapshot) else ""
    yield Backup(notes, rules, attachments, directories, records, marks, snapshot)


def _listed_removals(member: Member) -> tuple[list[Record], list[Mark]]:
    try:
        stored = json.loads(member.text())
        return list(map(_record, stored["records"])), [Mark(str(m["key"]), str(m["nonce"])) for m in stored["purges"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Damaged(member.path, "it is not a list of what was removed") from None


def _removals_of_a_data_dir(members: Mapping[str, Member]) -> tuple[list[Record], list[Mark], str]:
    """Read the records, the purge marks and the snapshot from whichever of its databases a data dir has."""
    records, marks, snapshot = list[Record](), list[Mark](), ""
    with _database(members, "system/history.sqlite") as (db, tables):
        if "records" in tables:
            db.row_factory = sqlite3.Row
            records = list(winners(_record(dict(row)) for row in db.execute("SELECT * FROM records")).values())
        if "memory_id" in tables:
            snapshot = origins.snapshot(db)
    # Sync's state held the marks before they had a database of their own.
    for path, table in ("system/purges.sqlite", "marks"), ("system/sync.sqlite", "purges"):
        with _database(members, path) as (db, tables):
            if table in tables:
                marks += [Mark(str(key), str(nonce)) for key, nonce in db.execute(f"SELECT key, nonce FROM {table}")]
    return records, marks, snapshot


@contextmanager
def _database(members: Mapping[str, Member], path: str) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """Open a database without changing it, and give its tables' names with it. A missing one is empty."""
    files = [members[each] for each in (path, f"{path}-wal") if each in members and path in members]
    with ExitStack() as stack:
        place = files[0].on_disk if files else None
        if files and not place:  # SQLite cannot read within a zip.
            place = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            check_free_space(place.parent, sum(file.size for file in files))
            for file, ending in zip(files, ("", "-wal"), strict=False):
                with file.open() as given, open(f"{place}{ending}", "wb") as copy:
                    shutil.copyfileobj(given, copy)
        # Without `immutable`, SQLite would leave a log beside a database that has none.
        uri = f"{place.as_uri()}?{'mode=ro' if files[1:] else 'immutable=1'}" if place else ":memory:"
        db = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        yield db, {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}


def _record(stored: Any) -> Record:
    match stored:
        case {"id": str(id), "folder": str(folder), "counter": int(counter), "state": "live" | "forgotten" | "purged"}:
            if (record := Record(id, folder, counter, stored["state"])).is_sound:
                return record
    raise ValueError(stored)


def _ignored(members: Mapping[str, Member]) -> Ignored:
    """Return what a data dir kept from every AI, as that stays out. A download has none of it."""
    lines = members[inner].text().splitlines() if (inner := f"memory/{IGNORE_FILE}") in members else []
    try:
        if held_back := members.get("system/held-back.json"):
            lines += ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", each) + "/" for each in json.loads(held_back.read())]
        elif "system/history.sqlite" in members:  # A release without folders wrote it.
            lines += ["/*/*", "!/archive/*.md"]
        ignored = Ignored("\n".join(lines))
        ignored.hides("any.md")  # This compiles the patterns.
    except (ValueError, TypeError, Unreadable):
        raise Invalid(
            "That data dir's .memfabricignore or system/held-back.json cannot be used, so it is unknown what it keeps "
            "private. Mend the file, and import again."
        ) from None
    return ignored


def _path(inner: str) -> str | None:
    """Return the place in the memory dir for a file or a folder of the backup."""
    top, *parts = inner.split("/")
    # On Windows, a backslash or a drive letter in a name would lead elsewhere.
    if top != "memory" or not parts or any(part in ("", "..") or PurePath(part).name != part for part in parts):
        return None
    is_hidden = parts[-1].startswith(".") and (parts[-1] != names.FOLDER_RULES or len(parts) == 1)
    path = "/".join(parts)
    return names.note_path(path) if names.can_be_shown(path) and not is_hidden else None


def _is_text(member: Member) -> bool:
    member.start()  # A file that cannot be opened is refused here.
    try:
        return member.size <= MAX_ARCHIVE_BYTES and member.text() is not None
    except Unreadable:
        return False


def _note(member: Member, path: str) -> Note:
    return Note(member.path, path, path, member.size, member.modified, member.text, member.start(3) == codecs.BOM_UTF8)
