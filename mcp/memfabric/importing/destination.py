"""The folder that an import goes into, the files that are there already, and free names for new ones."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile

from memfabric.errors import Invalid
from memfabric.importing import origins
from memfabric.markdown import names
from memfabric.markdown.passages import one_line
from memfabric.store.spaces import Level
from memfabric.view.view import View

_UNFIT = re.compile(r"^[.~ ]|[\\/#\[\]]")  # These would hide a file, or break a path or a link.


class Destination:
    """The places for an import's files. Names here are given in full, and may be in folders that do not exist yet."""

    def __init__(self, view: View, into: str | None) -> None:
        """Choose the folder. Only the owner makes a new one, and others need the right to add files to it."""
        self._view = view
        self.is_chosen = bool(into and into.strip())
        if not (into and self.is_chosen):
            self.folder = view.spaces.home
            directory = view.folders.directory(self.folder)
        elif view.access.is_owner:
            directory = view.folders.create(into, dry_run=True)
            self.folder = names.fold_folder(directory)
        else:
            self.folder = names.folder_of(f"{view.folders.named(into)}/")
            directory = view.folders.directory(self.folder)
        if directory is None:
            raise Invalid(
                f"This connection's home, the folder {self.folder}, is missing or is hidden by .memfabricignore. Tell "
                "the user, who can restore it or give the connection another."
            )
        view.access.require(directory, Level.APPEND)
        self._directories = {self.folder: directory}
        self._taken: dict[str, str] = {}  # The paths that this import has claimed, by name. Some are not on disk.
        self.listed: set[str] = set()  # The paths of the memory's files.
        self._listed_names: set[str] | None = None  # It is None for a hook, which has no time to list every file.
        self._by_source: dict[str, list[str]] = defaultdict(list)
        self._unread_headers: set[str] = set()

    def covers(self, folder: str) -> bool:
        """Tell whether what came into a folder before counts as imported. With no folder chosen, it does anywhere."""
        return not self.is_chosen or folder == self.folder

    def name(self, within: str) -> str:
        return names.join(self.folder, within)

    # The files that are there

    def list_files(self) -> None:
        """List the files once for many names, as asking for each name would list its directory every time."""
        new = set(self._view.files.paths(archive=True)) - self.listed
        self.listed |= new
        self._listed_names = (self._listed_names or set()) | set(map(names.fold, new))
        self._unread_headers |= new.difference(self._taken.values())

    def find(self, name: str) -> str | None:
        may_exist = self._listed_names is None or name in self._listed_names
        on_disk = self._view.files.find(f"/{name}") if may_exist else None
        return on_disk or self._taken.get(name)

    def numbered_files(self, name: str, word: str = "") -> Iterator[str]:
        """Yield the path of the file of this name, and of those that were numbered after it."""
        return filter(None, takewhile(bool, map(self.find, numbered(name, word))))

    def files_from(self, source: str) -> list[str]:
        """Return the files with this `source` in their headers, which a sync brings with no record."""
        if not source:
            return []
        for path in sorted(self._unread_headers, key=lambda path: (len(path), path)):
            # It is read as bytes, because a file that has become unreadable must not be imported a second time.
            with suppress(OSError):
                start, _ = self._view.files.raw(path, origins.HEADER_CHARACTERS)
                self._by_source[origins.source_in(start.decode("utf-8-sig", errors="replace"))].append(path)
        self._unread_headers.clear()
        return [path for path in self._by_source[source] if self.covers(names.folder_of(path))]

    # New files

    def take(self, path: str, source: str = "") -> None:
        """Claim a path for a file of this import, which has `source` in its header."""
        self._taken[names.fold(path)] = path
        if source:
            self._by_source[source].append(path)

    def path(self, name: str) -> str:
        """Return where the file of this name is, or would be put."""
        return self.find(name) or self._new_path(name.split("/")[:-1], names.stem(name))

    def free_path(self, spelled: str, word: str = "") -> str:
        """Return a path that no file has, like `spelled` plus `.md`. The spelling is kept wherever disks allow it."""
        parts = unicodedata.normalize("NFC", spelled).split("/")
        *folders, stem = (part if _is_portable(part) else usable_name(part, "note") for part in parts)
        folder, wanted = names.fold_folder("/".join(folders)), names.flatten(f"{stem}.md")
        free = next(each for each in numbered(wanted, word) if not self._is_taken(names.join(folder, each)))
        return self._new_path(folders, stem if free == wanted else free)

    def _is_taken(self, name: str) -> bool:
        if self._listed_names is None:
            return bool(self.find(name))
        return name in self._listed_names or name in self._taken

    def _new_path(self, folders: list[str], stem: str) -> str:
        """Return a path within the directories that exist already, however they are spelled."""
        directory = folder = ""
        for part in folders:
            folder = names.join(folder, names.fold_folder(part))
            if folder not in self._directories:
                self._directories[folder] = self._view.folders.directory(folder) or f"{directory}{part}/"
            directory = self._directories[folder]
        return names.note_path(f"{directory}{stem}.md")


def numbered(name: str, word: str = "") -> Iterator[str]:
    """Yield `plan`, `plan-2`, `plan-3` and so on, with `word` before the number."""
    yield name
    folder, _, stem = name.rpartition("/")
    stem = names.join(folder, _cut(stem, names.MAX_NAME_BYTES - 16))
    for number in count(2):
        yield f"{stem}-{word}-{number}" if word else f"{stem}-{number}"


def usable_name(text: str, fallback: str) -> str:
    """Return a topic's name for any title, however long or odd."""
    name = _cut(names.kebab(text[:200]), 100) or fallback
    return name if _is_portable(name) else f"{name}-{fallback}"


def outline_name(title: str) -> str:
    """Return the name of the topic that outlines a document and links to it."""
    return usable_name(one_line(title, 200) or "Untitled", "document")


def _cut(name: str, most_bytes: int) -> str:
    return name.encode()[:most_bytes].decode(errors="ignore").rstrip("-")


def _is_portable(part: str) -> bool:
    try:
        names.new_part(part)
    except Invalid:
        return False
    is_short = len(part.encode()) <= names.MAX_NAME_BYTES
    return is_short and part.isprintable() and names.windows_allows(part) and not _UNFIT.search(part)
