"""The memory dir as it is on disk just now. Nothing here writes."""

import os
import re
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memfabric.errors import Conflict, Message, Unreadable
from memfabric.markdown import names
from memfabric.store import disk
from memfabric.store.file import StoredFile

_CLOCK_TICK_NS = 50_000_000
_PLAIN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*\.md")


@dataclass(frozen=True)
class Scan:
    stamps: dict[str, str] = field(default_factory=dict)  # By path. An empty stamp means: read it again.
    ignored: dict[str, str] = field(default_factory=dict)  # What was passed over, and why.
    leftovers: list[Path] = field(default_factory=list)


class Folder:
    def __init__(self, root: Path, rules_file: Path) -> None:
        self.root = root
        self._rules_file = rules_file
        self._lock = threading.Lock()
        self._filenames: dict[str, set[str]] = {"": set(), names.ARCHIVE: set()}
        self._paths: dict[str, tuple[str, ...]] = {}  # By name, as of the last look at the folder.

    def place(self, path: str) -> Path:
        return self._rules_file if path == names.RULES else self.root / path

    def find(self, spelling: str) -> str | None:
        """The path that a name reaches, however it is spelled."""
        names.check_length(spelling)
        name = names.fold(spelling)
        known = self._paths.get(name, ())
        if len(known) != 1 or not os.path.lexists(self.place(known[0])):
            self._look_again(names.ARCHIVE if spelling.lstrip().lower().startswith(names.ARCHIVE) else "")
            known = self._paths.get(name, ())
        if exact := [path for path in known if path in (spelling, f"{spelling}.md")]:
            return exact[0]
        if name and len(known) > 1:
            raise Conflict(Message("files.twins", name=name, paths=", ".join(known)))
        return known[0] if name and known else None

    def name_of(self, path: str) -> str:
        """What to call a file: its name, or its path if it has no name to itself."""
        name = "" if path == names.RULES else names.fold(path)
        return name if name and set(self._paths.get(name, ())) <= {path} else path

    def known_names(self) -> list[str]:
        """The names seen at the last look, which a `find` that missed has just taken."""
        with self._lock:
            return list(self._paths)

    def read(self, path: str) -> StoredFile | None:
        """A file's text, or None if it is certain that there is no such file."""
        # A build reads every file twice, and pathlib would take longer than the disk.
        place = str(self._rules_file) if path == names.RULES else f"{self.root}/{path}"
        folder, filename = os.path.split(place)
        try:
            if names.is_archived(path) and os.path.islink(folder):
                raise Unreadable(Message("files.in_linked_folder", path=path))
            status = os.lstat(place)
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(Message("files.link_or_folder", path=path))
            with open(place, "rb", buffering=0) as file:
                text = file.read().decode()
        except FileNotFoundError:
            self._require_root()
            if os.path.exists(f"{folder}/.{filename}{names.EVICTED}"):
                raise Unreadable(Message("files.offloaded", path=path)) from None
            return None
        except OSError as error:
            raise Unreadable(Message("files.unreadable", path=path, cause=error.strerror or error)) from None
        except UnicodeDecodeError:
            raise Unreadable(Message("files.not_utf8", path=path)) from None
        if "\0" in text:
            raise Unreadable(Message("files.nul", path=path))
        return StoredFile(path, text, status.st_mtime, _stamp(status))

    def read_each(self, *, archive: bool) -> Iterator[StoredFile]:
        """Every file that can be read, by path."""
        yield from self.read_these(self.paths(archive=archive))

    def read_these(self, paths: Iterable[str]) -> Iterator[StoredFile]:
        for path in sorted(paths):
            try:
                if file := self.read(path):
                    yield file
            except Unreadable:
                continue

    def paths(self, *, archive: bool, topics: bool = True) -> list[str]:
        folders = [""] * topics + [names.ARCHIVE] * archive
        found = (names.path_of(folder, filename) for folder in folders for filename in self._look_again(folder))
        return [path for path in found if path]

    def scan(self) -> Scan:
        scan = Scan()
        for folder in "", names.ARCHIVE:
            for filename in self._look_again(folder):
                place = f"{self.root}/{folder}{filename}"
                if path := names.path_of(folder, filename):
                    try:
                        scan.stamps[path] = _stamp(os.lstat(place))
                    except OSError:
                        scan.stamps[path] = ""
                elif disk.is_temporary(filename):
                    scan.leftovers.append(Path(place))
                elif not filename.startswith(".") and (why := self._why_ignored(folder, filename)):
                    scan.ignored[repr(folder + filename)[1:-1]] = why
        return scan

    def _why_ignored(self, folder: str, filename: str) -> str:
        place, archive = self.root / folder / filename, self.root / names.ARCHIVE
        if place.is_dir():
            is_archive = archive.exists() and place.samefile(archive) and not place.is_symlink()
            return "" if is_archive else Message("files.subfolder")
        return "" if names.can_be_shown(filename) else Message("files.unprintable_name")

    def _look_again(self, folder: str) -> set[str]:
        with self._lock:
            now, before = self._list(folder), self._filenames[folder]
            for filename in now ^ before:
                # Most files are named as the tools name them, and a new process has thousands to get through.
                plain = filename in now and _PLAIN.fullmatch(filename) and folder + filename[:-3]
                if plain and plain not in self._paths:
                    self._paths[plain] = (folder + filename,)
                elif path := names.path_of(folder, filename):
                    name = names.fold(path)
                    others = {other for other in self._paths.pop(name, ()) if other != path}
                    if paths := others | {path} if filename in now else others:
                        self._paths[name] = tuple(sorted(paths))
            self._filenames[folder] = now
            return now

    def _list(self, folder: str) -> set[str]:
        place = self.root / folder
        try:
            return set() if folder and place.is_symlink() else set(os.listdir(place))
        except (FileNotFoundError, NotADirectoryError):
            self._require_root()
            return set()
        except OSError as error:
            raise Unreadable(Message("files.unlistable", cause=error.strerror)) from None

    def _require_root(self) -> None:
        # An unplugged drive must not look like the deletion of every file.
        if not self.root.is_dir():
            raise Unreadable(Message("files.folder_missing", root=self.root))


def _stamp(status: os.stat_result) -> str:
    """Tells whether a file has changed without reading it."""
    # A second edit within one tick of the file system's clock would leave the same stamp.
    now = time.time_ns()
    if abs(now - status.st_mtime_ns) < _CLOCK_TICK_NS or abs(now - status.st_ctime_ns) < _CLOCK_TICK_NS:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
