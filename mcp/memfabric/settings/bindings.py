"""Directories of this machine that are bound to spaces, for the agents that work in them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from memfabric.errors import Invalid, NotFound, Unreadable
from memfabric.settings import typed_path
from memfabric.settings.files import write_private
from memfabric.store.spaces import Spaces


@dataclass(frozen=True)
class Bindings:
    """They are kept in the data dir, which every client's configuration names, whatever else its environment lacks."""

    data_dir: Path

    def all(self) -> dict[Path, Spaces]:
        """A damaged file is an error: to take it for none would widen what agents see."""
        try:
            return {
                Path(place): Spaces.parse(str(spaces)) for place, spaces in json.loads(self._file.read_bytes()).items()
            }
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, AttributeError, Invalid):
            raise Unreadable(
                f"{self._file} cannot be read. Delete it, and bind the directories again with `memfabric space bind`."
            ) from None

    def at(self, directory: Path) -> Spaces | None:
        """The longest match wins. A git worktree that has none takes its main checkout's."""
        if not (bound := self.all()):
            return None
        from memfabric.settings.projects import project_at

        here = directory.resolve()
        project = project_at(here)
        places = [here, *here.parents]
        if project.repository and project.repository != project.root:
            twin = project.repository.resolve() / here.relative_to(project.root)
            within = len(here.relative_to(project.root).parts) + 1
            places[within:within] = [twin, *twin.parents]
        return next((bound[place] for place in places if place in bound), None)

    def bind(self, directory: Path, spaces: Spaces) -> Path:
        if not (place := typed_path(directory).resolve()).is_dir():
            raise NotFound(f"There is no directory {directory}. Give the one in which the agent works.")
        self._save(self.all() | {place: spaces})
        return place

    def unbind(self, directory: Path) -> Path:
        bound, place = self.all(), typed_path(directory).resolve()
        if not bound.pop(place, None):
            raise NotFound(f"{place} is not bound. `memfabric space list` shows what is.")
        self._save(bound)
        return place

    @property
    def _file(self) -> Path:
        return self.data_dir / "system" / "bindings.json"

    def _save(self, bound: Mapping[Path, Spaces]) -> None:
        for folder in self.data_dir, self._file.parent:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(
            self._file, json.dumps({str(place): str(bound[place]) for place in sorted(bound)}, indent=2).encode()
        )
