"""From a name as a caller spells it to a path. A slash names a folder only where the view has that folder."""

from dataclasses import dataclass

from memfabric.errors import Conflict, Invalid
from memfabric.markdown import names
from memfabric.store.folder import Folder
from memfabric.store.spaces import MAIN
from memfabric.view.access import Access


@dataclass(frozen=True)
class Naming:
    _folder: Folder
    _access: Access

    def find(self, spelling: str) -> str | None:
        names.check_length(spelling)
        place = self.locate(spelling)
        # A file that got a hyphen for its slash keeps its name when such a folder is made.
        return self._path(*place, spelling) or (
            self._path(*flat, spelling) if (flat := self._flat(spelling)) != place else None
        )

    def new_path(self, spelling: str) -> str:
        names.check_length(spelling)
        directory, stem = self.locate(spelling)
        filename = f"{names.new_part(stem or names.stem(spelling))}.md"
        if found := self._folder.directories(directory):
            return names.note_path(found[0] + filename)
        if names.is_archived(f"{directory}/") and (found := self._folder.directories(names.folder_of(f"{directory}/"))):
            return found[0] + names.ARCHIVE + filename
        raise Invalid(
            f"This connection's home, the folder {self._access.spaces.home}, is missing or is hidden by "
            ".memfabricignore. Tell the user, who can restore it or give the connection another."
        )

    def locate(self, spelling: str) -> tuple[str, str]:
        """Return the name of the directory that a spelling means, and the last part of the file's."""
        *leading, last = spelling.strip().split("/")
        parts, home = names.parts("/".join(leading)), self._home(spelling)
        # A name is first taken as whole, and then as within the home. `archive/` alone is the home's.
        is_whole = parts and names.fold_folder(parts[0]) != "archive"
        for base in dict.fromkeys(["", home] if is_whole else [home]):
            for depth in range(len(parts), 0, -1):
                if self._has(directory := names.join(base, names.fold_folder("/".join(parts[:depth])))):
                    return directory, names.flatten("/".join([*parts[depth:], last]))
        return self._flat(spelling)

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
