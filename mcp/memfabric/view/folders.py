"""The folders, as a view shows them. Only the owner makes one."""

import os
import re
import shlex
from dataclasses import dataclass

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound, ReadOnly, StorageError
from memfabric.markdown import names
from memfabric.markdown.identity import normalize
from memfabric.search.catalog.queries import catalog_of
from memfabric.search.index import Index
from memfabric.search.results import FolderInfo
from memfabric.store.spaces import MAIN, Spaces, folder_named
from memfabric.store.store import Store
from memfabric.text import for_model
from memfabric.view.access import Access

_MOST_NAMED = 20


@dataclass(frozen=True)
class Folders:
    _store: Store
    _index: Index
    _access: Access
    _known: dict[str, str]  # Directories by folder, shared by the views of one memory.

    def directory(self, folder: str) -> str | None:
        """Return the path of a visible folder, ending in a slash."""
        visible = self._access.spaces.level(names.folder_of(f"{folder}/"))
        return next(iter(self._store.folder.directories(folder)), None) if visible else None

    def all(self) -> list[FolderInfo]:
        """Return the folders in sight, each with the counts of its own files. The top one's name is empty."""
        return self._index.ask(lambda db: catalog_of(db, self._access.spaces).folders(), prepare=self._index.refresh)

    def has_rules(self, folder: str) -> bool:
        """Tell whether a folder has rules.

        Every listing asks this, so a directory is looked up only if it has moved.
        """
        if not ((directory := self._known.get(folder)) and self._store.folder.exists(directory)):
            directory = self._known[folder] = self.directory(folder) or ""
        return bool(directory) and self._store.folder.exists(directory + names.FOLDER_RULES)

    def named(self, spelling: str) -> str:
        """Return the folder that a caller means: by its whole name, or within the home. It may be an `archive`."""
        folder, home = folder_named(spelling.strip().lstrip("/")), self._access.spaces.home
        is_homes_archive = names.is_archived(f"{folder.partition('/')[0]}/") and spelling.strip()[:1] != "/"
        readings = [names.join(home, folder)] if is_homes_archive else [folder, names.join(home, folder)]
        if folder == "main":
            readings.append(MAIN)
        for meant in readings:
            is_archive = names.stem(meant) == "archive"
            if self.directory(meant.rpartition("/")[0] if is_archive else meant) is not None:
                return meant
        raise self._unknown(spelling)

    def require(self, spaces: Spaces) -> None:
        """Refuse a grant of a folder that is not there."""
        for folder in spaces.folders:
            if self.directory(folder) is None:
                raise self._unknown(folder)

    def create(self, spelling: str, *, dry_run: bool = False) -> str:
        """Make a folder, with those above it, unless it is there. Returns its directory's path."""
        self._require_owner()
        folder = folder_named(spelling)
        if not folder or folder in ("main", "all") or names.is_archived(f"{folder}/"):
            raise Invalid(f"A folder named {folder!r} could not be given to a connection alone. Choose another name.")
        if refusal := self._why_unusable(folder):
            raise refusal
        directory, above, new = "", "", {}
        for typed in names.parts(spelling.replace("\\", "/")):
            part = names.fold_folder(typed)
            above = names.join(above, part)
            if existing := self.directory(above):
                self._check_same_spelling(above, existing, typed)
            else:
                new[above] = typed
            directory = existing or f"{directory}{names.new_part(part)}/"
        if self._store.folder.ignoring.current().hides(directory):
            raise Invalid(
                f"The folder {folder} is hidden by .memfabricignore, so it cannot be used. Take it out of that file."
            )
        if not dry_run:
            try:
                with self._store.lock.held():
                    self._store.make_directory(self._store.folder.place(directory))
                    self._store.state.set(folder_spellings=self._spellings() | new)
                os.listdir(self._store.folder.place(directory))  # A file may be in its place.
            except OSError as error:
                raise StorageError(f"The folder {folder} cannot be made: {error.strerror}.") from error
            self._index.refresh(force=True)
        return directory

    def home_problems(self) -> list[str]:
        """Report an ignore file that hides every file of the default folder, which leaves nowhere to write."""
        directory = self.directory(self._access.spaces.home)
        if directory is None or self._access.sees(f"{directory}any-new-topic.md"):
            return []
        return [
            f".memfabricignore hides this connection's home ({self._access.spaces.home or 'main'}), so nothing can be "
            "saved there."
            + for_model(" Tell the user to take that pattern out, or to give the connection another folder.")
        ]

    def held_back(self) -> list[str]:
        """Return the directories that stay ignored since an upgrade. Only a view of everything knows of them."""
        folder = self._store.folder
        held = () if self._access.is_confined else folder.ignoring.current().held_back
        return sorted(each for each in held if folder.place(each).is_dir())

    def include(self, *spellings: str) -> list[str]:
        """Let in directories that were held back, and return those of them that were."""
        self._require_owner()
        wanted = {folder_named(spelling): spelling for spelling in spellings}
        with self._store.lock.held():
            held = [each for each in self.held_back() if names.fold_folder(each) in wanted]
            for folder in sorted(wanted.keys() - set(map(names.fold_folder, held))):
                if self.directory(folder) is None:
                    raise self._unknown(wanted[folder])
            self._store.folder.ignoring.include(held)
        self._index.refresh(force=True)
        return held

    def _spellings(self) -> dict[str, str]:
        """Return how each folder's own name was typed when it was made."""
        return self._store.state.get("folder_spellings", dict) or {}

    def _check_same_spelling(self, folder: str, directory: str, typed: str) -> None:
        """Refuse a second spelling of a folder.

        A name loses its punctuation, so `ann.lee` and `ann_lee` would share one.
        """
        name, on_disk = names.stem(folder), names.stem(directory.rstrip("/"))
        first = self._spellings().get(folder) if on_disk == name else on_disk
        if first and _loosely(typed) not in (name, _loosely(first)):
            raise Conflict(
                f"{typed.strip()!r} would be the folder {folder}, which was made for {first.strip()!r}. Choose another "
                f"name, or give {folder} if you mean that one."
            )

    def _require_owner(self) -> None:
        if not self._access.is_owner:
            raise ReadOnly("Only the owner can do this, with no spaces set.")

    def _unknown(self, spelling: str) -> MemFabricError:
        if refusal := self._access.is_owner and self._why_unusable(names.fold_folder(spelling)):
            return refusal
        known = self._index.ask(lambda db: catalog_of(db, self._access.spaces).folders())
        listed = ", ".join(each.name or "main" for each in known[:_MOST_NAMED])
        if any(each.name for each in known):
            others = f"The folders are {listed}{', …' if len(known) > _MOST_NAMED else ''}."
        else:
            others = "The owner makes one with `memfabric space create NAME`, or in the console."
        return NotFound(f"There is no folder {spelling[:200]!r}. {others}")

    def _why_unusable(self, folder: str) -> Invalid | None:
        """Return the refusal for a folder that is held back, is a symbolic link, or is hidden by the ignore file."""
        for held in self.held_back():
            if f"{folder}/".startswith(f"{names.fold_folder(held)}/"):
                return Invalid(held_back_message(held))
        self._index.refresh()
        for path, why in self._index.ignored.items():
            if f"{folder}/".startswith(f"{names.fold_folder(path)}/"):
                return Invalid(f"{path} is ignored: {why}.")
        if self._store.folder.ignoring.current().hides(f"{folder}/"):
            return Invalid(
                f"The folder {folder} is hidden by .memfabricignore, so it cannot be used. Take it out of that file."
            )
        return None


def _loosely(spelling: str) -> str:
    """Set aside case, Unicode form, and the difference between spaces and hyphens."""
    return re.sub(r"[ -]+", "-", normalize(spelling))


def held_back_message(directory: str) -> str:
    return (
        f"{directory} is ignored, as it was before the upgrade. To let every connection that has `all` see it, the "
        f"owner runs `memfabric space include {shlex.quote(directory)}`, or uses the console."
    )
