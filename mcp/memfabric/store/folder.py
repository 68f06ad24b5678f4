"""The memory dir as it is on disk just now, whoever is asking. Nothing here writes."""

import codecs
import errno
import os
import re
import stat
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from memfabric.errors import Unreadable
from memfabric.markdown import names
from memfabric.store import disk
from memfabric.store.drive import Drive
from memfabric.store.file import StoredFile, stamp_of
from memfabric.store.ignoring import Ignored, Ignoring
from memfabric.store.limits import MAX_ARCHIVE_BYTES

_PLAIN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*\.md")


@dataclass(frozen=True)
class Scan:
    stamps: dict[str, str] = field(default_factory=dict)  # By path. An empty stamp means: read it again.
    folders: dict[str, bool] = field(default_factory=dict)  # This says whether each folder is empty.
    rules: list[str] = field(default_factory=list)  # The paths of folders' rules.
    ignored: dict[str, str] = field(default_factory=dict)  # What was passed over against expectation, and why.
    leftovers: list[Path] = field(default_factory=list)


class Directory:
    """A directory's entries by name. Only those that are new since the last listing are worked out again."""

    def __init__(self, path: str) -> None:
        self.path = path  # Empty, or ending in a slash.
        self.entries: set[str] = set()  # Names are in NFC, and a subdirectory's ends in a slash.
        self.spellings: dict[str, str] = {}  # For each entry that the disk has in another form, that form.
        self.stamp = ""  # This is the directory's own stamp from just before the listing.
        self.notes: dict[str, tuple[str, ...]] = {}  # Paths, by the last part of their name.
        self.subdirectories: dict[str, tuple[str, ...]] = {}  # Paths, by the last part of their folder's name.
        self.others: set[str] = set()  # The entries that are neither: attachments, links and hidden files.

    def update(self, on_disk: set[str], stamp: str) -> None:
        self.spellings = _other_forms(on_disk)
        entries = on_disk - set(self.spellings.values()) | self.spellings.keys() if self.spellings else on_disk
        for entry in (*(self.entries - entries), *(entries - self.entries)):
            present = entry in entries
            # Most files are named as the tools name them, and a new process has thousands to get through.
            if present and _PLAIN.fullmatch(entry) and entry[:-3] not in self.notes:
                self.notes[entry[:-3]] = (names.note_path(self.path + entry),)
            elif path := names.path_of(self.path, entry):
                _place(self.notes, names.stem(names.fold(path)), path, present)
            elif entry.endswith("/") and not entry.startswith(".") and names.can_be_shown(entry):
                _place(self.subdirectories, names.fold_folder(entry), self.path + entry, present)
            elif present:
                self.others.add(entry)
            else:
                self.others.discard(entry)
        self.entries, self.stamp = entries, stamp


class Folder:
    """Finding and listing pass over what is ignored. `read` takes any path."""

    def __init__(self, root: Path, data_dir: Path, drive: Drive) -> None:
        self.root = root
        self.drive = drive
        self.ignoring = Ignoring(root, data_dir)
        self._rules_file = data_dir / names.RULES
        self._lock = threading.RLock()
        self._directories: dict[str, Directory] = {}
        self._walked: set[str] = set()
        self._rules: StoredFile | None = None

    def place(self, path: str) -> Path:
        """Return where a file is on the disk, or would be put."""
        return self._rules_file if path == names.RULES else Path(self._on_disk(path))

    def exists(self, path: str) -> bool:
        """Tell whether the directory's listing has this path. Many disks would also open `Plan.md` as `plan.md`."""
        if path == names.RULES:
            return os.path.lexists(self._rules_file)
        return os.path.lexists(place := self._on_disk(path)) and self._is_listed(path, place)

    def directories(self, folder: str) -> list[str]:
        """Return the paths of the directories that have a name. There may be none, or on Linux several."""
        known = self._descend(folder, self._known)
        is_sure = known and all(os.path.isdir(self._on_disk(path)) and self.exists(path) for path in known)
        return known if is_sure else self._descend(folder, self._listed)

    def named(self, directory: str, stem: str) -> list[str]:
        """Return the paths that have a name. The disk is listed again unless one file is known to have it."""

        def among(directories: Iterable[Directory]) -> list[str]:
            return [path for each in directories for path in each.notes.get(stem, ()) if not ignored.hides(path)]

        ignored = self.ignoring.current()
        known = among(map(self._known, self.directories(directory)))
        if len(known) == 1 and self.exists(known[0]):
            return known
        return among(map(self._listed, self.directories(directory)))

    def name_of(self, path: str) -> str:
        """Return what to call a file: its name, or its path if it has no name to itself."""
        if names.is_rules(path) or not (name := names.fold(path)):
            return path
        directories, ignored = map(self._known, self.directories(name.rpartition("/")[0])), self.ignoring.current()
        twins = (other for each in directories for other in each.notes.get(names.stem(name), ()) if other != path)
        return name if all(map(ignored.hides, twins)) else path

    def names_in(self, directory: str) -> list[str]:
        """Return the last parts of the names seen at the last listing, which a `named` that missed has just taken."""
        ignored = self.ignoring.current()
        with self._lock:
            listed = [self._known(path).notes for path in self._descend(directory, self._known)]
            if not ignored.patterns:
                return [stem for notes in listed for stem in notes]
            return [stem for notes in listed for stem, paths in notes.items() if not all(map(ignored.hides, paths))]

    def read(self, path: str) -> StoredFile | None:
        """Return a file's text, or None if it is certain that there is no such file."""
        if path != names.RULES:
            return self._read(path)
        # One call asks for the rules many times, as they give the time zone.
        with suppress(OSError):
            if (rules := self._rules) and rules.stamp and rules.stamp == stamp_of(os.lstat(self._rules_file)):
                return rules
        rules = self._rules = self._read(path)
        return rules

    def _read(self, path: str) -> StoredFile | None:
        # A build reads every file, and pathlib would take longer than the disk.
        place = str(self._rules_file) if path == names.RULES else self._on_disk(path)
        folder, filename = os.path.split(place)
        try:
            if path != names.RULES and self._has_link(path):
                raise Unreadable(f"{path} cannot be read: its folder is a symbolic link. Make it a real folder.")
            status = os.lstat(place)
            if path != names.RULES and not self._is_listed(path, place):
                return None
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(f"{path} cannot be read: it is a link or a folder. Put the file itself in its place.")
            if status.st_size > MAX_ARCHIVE_BYTES:
                raise Unreadable(
                    f"{path} cannot be read: it is over the limit of 16 MB. Split it, or move it out of the folder."
                )
            with open(place, "rb", buffering=0) as file:
                data = file.read()
            text = data.decode("utf-8-sig")
        except FileNotFoundError:
            self.drive.require()
            self.drive.require_mount_of(path)
            if os.path.exists(f"{folder}/.{filename}{names.EVICTED}"):
                raise _offloaded(path) from None
            return None
        except OSError as error:
            if error.errno == errno.EDEADLK:  # This is how macOS refuses a file that is only in the cloud.
                raise _offloaded(path) from None
            raise Unreadable(f"{path} cannot be read: {error.strerror or error}. Check the file and retry.") from None
        except UnicodeDecodeError:
            raise Unreadable(f"{path} cannot be read: it is not UTF-8 text. Save it as UTF-8.") from None
        if "\0" in text:
            raise Unreadable(f"{path} cannot be read: it is not UTF-8 text (it has NUL bytes). Save it as UTF-8.")
        return StoredFile(path, text, status.st_mtime, stamp_of(status), data.startswith(codecs.BOM_UTF8))

    def is_new_or_gone(self, directory: str, entry: str) -> bool:
        """Tell whether an entry has become a directory, or ceased to be one, since the last scan."""
        return (f"{directory}{entry}/" in self._walked) != os.path.isdir(self._on_disk(directory + entry))

    def walk(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """Yield each directory's path, the paths of its notes, and its other entries."""
        todo, ignored = [""], self.ignoring.current()
        while todo:
            with self._lock:
                directory = self._listed(todo.pop())
                notes = [path for paths in directory.notes.values() for path in paths]
                below = [path for paths in directory.subdirectories.values() for path in paths]
                others = list(directory.others)
            todo += [path for path in below if not ignored.hides(path)]
            if ignored.patterns:
                notes = [path for path in notes if not ignored.hides(path)]
            yield directory.path, notes, others

    def paths(self, *, archive: bool, topics: bool = True) -> list[str]:
        wanted = (notes for path, notes, _ in self.walk() if (archive if names.is_archived(path) else topics))
        return [path for notes in wanted for path in notes]

    def scan(self) -> Scan:
        scan, ignored, walked = Scan(), self.ignoring.current(), set()
        for directory, notes, others in self.walk():
            walked.add(directory)
            if not names.is_archived(directory):
                scan.folders[names.fold_folder(directory)] = all(
                    each[0] == "." for each in self._known(directory).entries
                )
            for path in notes:
                try:
                    scan.stamps[path] = stamp_of(os.lstat(self._on_disk(path)))
                except OSError:
                    scan.stamps[path] = ""
            for entry in others:
                if disk.is_temporary(entry):
                    scan.leftovers.append(self.place(directory + entry))
                elif directory and entry == names.FOLDER_RULES:
                    scan.rules.append(directory + entry)
                elif entry[0] != "." and (why := self._why_ignored(path := directory + entry.rstrip("/"), ignored)):
                    scan.ignored[repr(path)[1:-1]] = why
        self._walked = walked
        self.drive.note_mounts({each: self._on_disk(each) for each in walked if each and self._known(each).entries})
        return scan

    def _why_ignored(self, path: str, ignored: Ignored) -> str:
        why = ""
        if not names.can_be_shown(path):
            why = "its name has characters that cannot be shown"
        elif os.path.isdir(self._on_disk(path)):
            why = "it is a symbolic link, which may lead outside the memory and is not followed"
        return "" if why and ignored.hides(f"{path}/") else why

    def _has_link(self, path: str) -> bool:
        """Tell whether a directory on the way to a file is a symbolic link, which may lead outside."""
        directory = path.removeprefix("./").rpartition("/")[0]
        return bool(directory) and (
            os.path.islink(self._on_disk(f"{directory}/").rstrip("/")) or self._has_link(directory)
        )

    def _on_disk(self, path: str) -> str:
        """Return a path's place, in the Unicode form that the disk has for each of its parts."""
        place = f"{self.root}/{path}"
        if path.isascii() or os.path.lexists(place):
            return place
        directory, entry = _split(path)
        spellings = self._current(directory).spellings
        return self._on_disk(directory) + (spellings.get(entry) or spellings.get(f"{entry}/", entry))

    def _is_listed(self, path: str, place: str) -> bool:
        """Tell whether a path that the disk opens is spelled as in the listing."""
        inside = len(str(self.root))
        if path.isascii() and not os.path.lexists(place[:inside] + place[inside:].swapcase()):
            return True  # This disk tells case apart, which spares a listing.
        while path.removeprefix("./"):
            path, entry = _split(path)
            spellings = {entry, f"{entry}/"}
            # Some drives do not change a directory's time, so a name that seems to be missing is looked for again.
            if all(spellings.isdisjoint(listing(path).entries) for listing in (self._current, self._listed)):
                return False
        return True

    def _descend(self, folder: str, listing: Callable[[str], Directory]) -> list[str]:
        found, ignored = [""], self.ignoring.current()
        for part in names.parts(folder):
            below = (path for parent in map(listing, found) for path in parent.subdirectories.get(part, ()))
            found = [path for path in below if not ignored.hides(path)]
        return found

    def _known(self, path: str) -> Directory:
        return self._directories.get(path) or self._listed(path)

    def _current(self, path: str) -> Directory:
        """Return a directory's listing, which is taken again only if the directory has changed."""
        known = self._known(path)
        return known if known.stamp and known.stamp == self._stamp(path) else self._listed(path)

    def _listed(self, path: str) -> Directory:
        with self._lock:
            directory, stamp = self._directories.get(path) or Directory(path), self._stamp(path)
            directory.update(self._entries(path), stamp)
            return self._directories.setdefault(path, directory)

    def _stamp(self, directory: str) -> str:
        try:
            return stamp_of(os.stat(self._on_disk(directory)))
        except OSError:
            return ""

    def _entries(self, path: str) -> set[str]:
        try:
            with os.scandir(self._on_disk(path)) as entries:
                found = {f"{each.name}/" if each.is_dir(follow_symlinks=False) else each.name for each in entries}
        except (FileNotFoundError, NotADirectoryError):
            self.drive.require()
            return set()
        except OSError as error:
            if path:  # Its files stay as they were last seen: they cannot be read, but are not deleted.
                return known.entries if (known := self._directories.get(path)) else set()
            raise Unreadable(f"The memory folder cannot be listed: {error.strerror}. Check it.") from None
        if not path:
            self.drive.require()
        return found


def _split(path: str) -> tuple[str, str]:
    """Return a path's directory and its last entry. Each keeps the slash that ends a directory's path."""
    path = path.removeprefix("./")
    cut = path.rstrip("/").rfind("/") + 1
    return path[:cut], path[cut:]


def _offloaded(path: str) -> Unreadable:
    return Unreadable(
        f"{path} cannot be read: iCloud has offloaded it. Choose Keep Downloaded for its folder in Finder."
    )


def _other_forms(on_disk: set[str]) -> dict[str, str]:
    """Map composed names to the disk's form of them, as Macs have long stored `é` as two characters.

    If a disk has a name in both forms, each keeps its own.
    """
    composed = {unicodedata.normalize("NFC", entry): entry for entry in sorted(filterfalse(str.isascii, on_disk))}
    return {name: entry for name, entry in composed.items() if name not in on_disk}


def _place(table: dict[str, tuple[str, ...]], name: str, path: str, present: bool) -> None:
    others = {other for other in table.get(name, ()) if other != path}
    if paths := others | {path} if present else others:
        table[name] = tuple(sorted(paths))
    else:
        table.pop(name, None)
