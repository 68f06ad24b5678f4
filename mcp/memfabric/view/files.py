"""The files as a view shows them, and the way from a name to a path. What the view may not see is not there."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO, Literal

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound, StorageError, Unreadable
from memfabric.markdown import names
from memfabric.markdown.similar_names import close_names
from memfabric.search.catalog.queries import catalog_of
from memfabric.search.index import TIMEOUT_SECONDS, Index
from memfabric.search.results import FileInfo
from memfabric.store.draft import Draft
from memfabric.store.file import StoredFile
from memfabric.store.spaces import MAIN, Level
from memfabric.store.store import Store
from memfabric.view.access import Access

_MOST_NAMESAKES = 8


class Files:
    def __init__(self, store: Store, index: Index, access: Access) -> None:
        self._store, self._index, self._access, self._folder = store, index, access, store.folder
        self.root = self._folder.root

    def find(self, spelling: str) -> str | None:
        """Return the path that a name reaches, however it is spelled. A bare name means the home."""
        names.check_length(spelling)
        place = self.locate(spelling)
        # A file that got a hyphen for its slash keeps its name when such a folder is made.
        return self._path(*place, spelling) or (
            self._path(*flat, spelling) if (flat := self._flat(spelling)) != place else None
        )

    def locate(self, spelling: str) -> tuple[str, str]:
        """Return the name of the directory that a spelling means, and the last part of the file's.

        A slash names a folder only where the view has that folder.
        """
        *leading, last = spelling.strip().split("/")
        parts, home = names.parts("/".join(leading)), self._home(spelling)
        # A name is first taken as whole, and then as within the home. `archive/` alone is the home's.
        is_whole = parts and names.fold_folder(parts[0]) != "archive"
        for base in dict.fromkeys(["", home] if is_whole else [home]):
            for depth in range(len(parts), 0, -1):
                if self._has(directory := names.join(base, names.fold_folder("/".join(parts[:depth])))):
                    return directory, names.flatten("/".join([*parts[depth:], last]))
        return self._flat(spelling)

    def path_for(self, name: str) -> str:
        """Return where the file of this name is, or would be put."""
        if found := self.find(name):
            return found
        path = self._new_path(name)
        return names.spelled_as_typed(path, name) if self.editor else path

    def likely_name(self, name: str) -> str:
        """Return the whole name that a spelling means, for a hint.

        Unlike `find`, it lists no folder for a bare name.
        """
        return names.join(*self.locate(name))

    def name_of(self, path: str) -> str:
        """Return what to call a file: its name, or its path if it has no name to itself."""
        return path if names.is_rules(path) else self._access.spaces.shown(self._folder.name_of(path))

    def open(self, name: str, draft: Draft | None = None, *, guess: bool = False) -> StoredFile:
        """Return an existing file, from the disk or a draft.

        With `guess`, the folder may be left out if the file name is unique.
        """
        path = self.find(name)
        if draft and not path:
            with suppress(Invalid):
                path = self._new_path(name)
        if file := path and (draft.get(path) if draft else self.read(path)):
            return file
        namesakes = self.namesakes(name, wait=guess)
        if guess and len(namesakes) == 1 and (file := self.read(namesakes[0].path)):
            return file
        if guess and len(namesakes) > 1:
            raise NotFound(
                f"Several files have the name {name!r}: {', '.join(each.name for each in namesakes)}. Give one in full."
            )
        if others := [each.name for each in namesakes[:3]] or self.close_names(name, loosely=True):
            raise NotFound(f"There is no file named {name!r}. Did you mean {' or '.join(others)}?")
        raise NotFound(f"There is no file named {name!r}. The list of topics has the names.")

    def namesakes(self, name: str, *, wait: bool = False) -> list[FileInfo]:
        """Return the files of any folder whose names end as this one does."""
        with suppress(MemFabricError):
            return self._index.ask(
                lambda db: catalog_of(db, self._access.spaces).ending_in(names.fold(name), _MOST_NAMESAKES),
                prepare=partial(self._index.refresh, timeout=-1 if wait else TIMEOUT_SECONDS),
            )
        return []

    def close_names(self, name: str, *, loosely: bool = False) -> list[str]:
        """Return the names that a misspelled name may mean, among those of its folder and that folder's archive."""
        directory, stem = self.locate(name)
        folder = names.folder_of(f"{directory}/")
        if not self._access.spaces.level(folder):
            return []
        known = [
            *self._folder.names_in(folder),
            *(names.ARCHIVE + each for each in self._folder.names_in(names.join(folder, "archive"))),
        ]
        found = close_names(stem if directory == folder else names.ARCHIVE + stem, known, loosely=loosely)
        return [self._access.spaces.shown(names.join(folder, each)) for each in found]

    def read(self, path: str) -> StoredFile | None:
        return self._store.read(path) if self._access.sees(path) else None

    def read_these(self, paths: Iterable[str]) -> Iterator[StoredFile]:
        """Yield the files at these paths, passing over any that cannot be read."""
        for path in sorted(paths):
            with suppress(Unreadable):
                if file := self.read(path):
                    yield file

    def read_each(self, *, archive: bool) -> Iterator[StoredFile]:
        return self.read_these(self.paths(archive=archive))

    def paths(self, *, archive: bool, topics: bool = True) -> list[str]:
        wanted = (notes for path, notes, _ in self._walk() if (archive if names.is_archived(path) else topics))
        return [path for notes in wanted for path in notes]

    def rules_paths(self) -> list[str]:
        """Return the paths of the owner's rules and of folders' rules, as far as the view sees them."""
        own = [path + names.FOLDER_RULES for path, _, others in self._walk() if path and names.FOLDER_RULES in others]
        return [names.RULES, *sorted(own)] if self.exists(names.RULES) else sorted(own)

    def attachments(self) -> set[str]:
        """Return the paths of the files that are no notes."""
        paths = (path + entry for path, _, others in self._walk() for entry in others if not entry.startswith("."))
        return set(filter(self._access.sees, paths))

    @property
    def ignored(self) -> dict[str, str]:
        """Return, by path, why the last scan passed over something that looks like part of the memory."""
        return {path: why for path, why in self._index.ignored.items() if self._access.sees(f"{path}/")}

    @property
    def editor(self) -> Literal["logseq", "obsidian", ""]:
        """Return the editor whose vault this is. A rename must write links that this editor follows."""
        if os.path.exists(f"{self.root}/logseq/config.edn"):
            return "logseq"
        return "obsidian" if os.path.isdir(f"{self.root}/.obsidian") else ""

    def recover(self) -> None:
        self._store.recover()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep writers out, if the disk still allows a lock."""
        self.recover()
        with ExitStack() as stack:
            with suppress(StorageError):
                stack.enter_context(self._store.lock.held(for_reader=True))
            yield

    def raw(self, path: str, limit: int = -1) -> tuple[bytes, os.stat_result]:
        """Return a file's bytes, which need not be text. Raises `OSError`."""
        file, status = self.open_raw(path)
        with file:
            return file.read(limit), status

    def open_raw(self, path: str) -> tuple[IO[bytes], os.stat_result]:
        if not self._access.sees(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        place = self._folder.place(path)
        if not stat.S_ISREG((status := place.lstat()).st_mode):
            raise OSError(0, "it is a link or a folder")
        return place.open("rb"), status

    def exists(self, path: str) -> bool:
        return self._access.sees(path) and self._folder.exists(path)

    def set_modified(self, times: Mapping[str, float]) -> None:
        for path, modified in times.items():
            self._access.require(path, Level.APPEND)
            with suppress(OSError, OverflowError):
                os.utime(self._folder.place(path), (modified, modified))
        self._index.update(times)

    def _walk(self) -> Iterator[tuple[str, list[str], list[str]]]:
        return (each for each in self._folder.walk() if self._access.spaces.level(names.folder_of(each[0])))

    def _new_path(self, spelling: str) -> str:
        names.check_length(spelling)
        directory, stem = self.locate(spelling)
        filename = f"{names.new_part(stem or names.stem(spelling))}.md"
        if found := self._folder.directories(directory):
            return names.note_path(found[0] + filename)
        if names.is_archived(f"{directory}/") and (found := self._folder.directories(names.folder_of(f"{directory}/"))):
            return found[0] + names.ARCHIVE + filename
        raise self._access.missing_home()

    def _flat(self, spelling: str) -> tuple[str, str]:
        first, slash, rest = spelling.strip().lstrip("/").partition("/")
        if slash and first.lower() == "archive":
            return names.join(self._home(spelling), "archive"), names.flatten(rest)
        return self._home(spelling), names.flatten(spelling)

    def _home(self, spelling: str) -> str:
        spaces = self._access.spaces
        return MAIN if spelling.lstrip().startswith("/") and spaces.level(MAIN) else spaces.home

    def _has(self, directory: str) -> bool:
        """Tell whether the view has a directory. An archive always counts, as it is made when first needed."""
        folder = names.folder_of(f"{directory}/")
        wanted = folder if directory == names.join(folder, "archive") else directory
        return bool(self._access.spaces.level(folder) and self._folder.directories(wanted))

    def _path(self, directory: str, stem: str, spelling: str) -> str | None:
        paths = [path for path in self._folder.named(directory, stem) if self._access.sees(path)]
        whole = spelling.lstrip("/")
        for wanted in whole, names.stem(whole):
            exact = [path for path in paths if f"/{path}".endswith((f"/{wanted}", f"/{wanted}.md"))]
            if len(exact) == 1:
                return exact[0]
        if stem and len(paths) > 1:
            raise Conflict(
                f"Several files go by {names.join(directory, stem)}. Use the exact name of one: {', '.join(paths)}."
            )
        return paths[0] if stem and paths else None
