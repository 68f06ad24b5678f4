"""The folder that an import goes into, and free names within it."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from memfabric.errors import Invalid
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
        self._names: dict[str, str] = {}  # By path, as last listed.
        self._listed: set[str] | None = None
        self._new: dict[str, str] = {}  # Those that a draft or a dry run has not put on disk.

    def covers(self, folder: str) -> bool:
        """Tell whether what came into a folder before counts as imported. With no folder chosen, it does anywhere."""
        return not self.is_chosen or folder == self.folder

    def name(self, within: str) -> str:
        return names.join(self.folder, within)

    def look_again(self) -> set[str]:
        """List the files once for many names, and return their paths. Asking for each would list them every time."""
        paths = self._view.files.paths(archive=True)
        self._names = {path: self._names.get(path) or names.fold(path) for path in paths}
        self._listed = set(self._names.values())
        return set(paths)

    def find(self, name: str) -> str | None:
        if self._listed is None or name in self._listed:
            return self._view.files.find(f"/{name}") or self._new.get(name)
        return self._new.get(name)

    def ending_in(self, ending: str) -> list[str]:
        """Return the paths, as last listed, of the files whose names end so."""
        return sorted(path for path, name in self._names.items() if name.endswith(ending))

    def take(self, path: str) -> None:
        self._new[names.fold(path)] = path

    def path(self, name: str) -> str:
        """Return where the file of this name is, or would be put."""
        return self.find(name) or self._new_path(name.split("/"), names.stem(name))

    def free_path(self, spelled: str, word: str = "") -> str:
        """Return a path that no file has, like `spelled` plus `.md`. The spelling is kept wherever disks allow it."""
        *folders, stem = parts = [
            part if _is_portable(part) else usable_name(part, "note")
            for part in unicodedata.normalize("NFC", spelled).split("/")
        ]
        folder, first = names.fold_folder("/".join(folders)), names.flatten(f"{stem}.md")
        free = next(each for each in numbered(first, word) if not self._is_taken(names.join(folder, each)))
        return self._new_path(parts, stem if free == first else free)

    def _is_taken(self, name: str) -> bool:
        return name in self._new or (bool(self.find(name)) if self._listed is None else name in self._listed)

    def _new_path(self, parts: list[str], stem: str) -> str:
        """Return a path within the directories that exist already, however they are spelled."""
        directory = folder = ""
        for part in parts[:-1]:
            folder = names.join(folder, names.fold_folder(part))
            if folder not in self._directories:
                self._directories[folder] = self._view.folders.directory(folder) or f"{directory}{part}/"
            directory = self._directories[folder]
        return names.note_path(f"{directory}{stem}.md")


def numbered(name: str, word: str = "") -> Iterator[str]:
    """Yield `plan`, `plan-2`, `plan-3` and so on, with `word` before the number."""
    yield name
    folder, _, stem = name.rpartition("/")
    stem = names.join(folder, stem.encode()[: names.MAX_NAME_BYTES - 16].decode(errors="ignore").rstrip("-"))
    yield from ("-".join(filter(None, (stem, word, str(number)))) for number in count(2))


def usable_name(text: str, fallback: str) -> str:
    """Return a topic's name for any title, however long or odd."""
    name = names.kebab(text[:200]).encode()[:100].decode(errors="ignore").rstrip("-") or fallback
    return name if _is_portable(name) else f"{name}-{fallback}"


def outline_name(title: str) -> str:
    """Return the name of the topic that outlines a document and links to it."""
    return usable_name(one_line(title, 200) or "Untitled", "document")


def _is_portable(part: str) -> bool:
    try:
        names.new_part(part)
    except Invalid:
        return False
    is_short = len(part.encode()) <= names.MAX_NAME_BYTES
    return is_short and part.isprintable() and names.windows_allows(part) and not _UNFIT.search(part)
