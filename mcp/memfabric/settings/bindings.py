"""Directories of this machine that are bound to spaces, for the agents that work in them.

A binding must not lapse unnoticed, as the agent would then see everything. So it follows the directory when that is
renamed or moved, by a marker file, and it covers a repository's worktrees and its other clones, by the origin.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memfabric.errors import Conflict, Invalid, NotFound, Unreadable
from memfabric.settings import typed_path
from memfabric.settings.repositories import Checkout, checkouts_at
from memfabric.store.disk import write_private
from memfabric.store.spaces import Spaces

_MARKER = ".memfabric-binding"


class Identity(NamedTuple):
    """What a directory is recognised by under another path."""

    marker: str = ""  # The random text in the marker file of its repository, or of the directory outside git.
    origin: str = ""
    within: str = "."  # Its path within the repository.


class Binding(NamedTuple):
    spaces: Spaces
    identity: Identity | None  # The release before markers recorded none.


@dataclass(frozen=True)
class Bindings:
    """A memory's bindings. They are in the data dir, which a client is told of whatever else its environment lacks."""

    data_dir: Path

    def all(self) -> dict[Path, Spaces]:
        return {place: binding.spaces for place, binding in self._load().items()}

    def at(self, directory: Path) -> Spaces | None:
        """Return the spaces of the nearest bound directory. A worktree that has none takes its main checkout's."""
        if not (bound := self._load()):
            return None
        here = directory.resolve()
        places = [here, *here.parents]
        for checkout in checkouts_at(here):
            if checkout.main != checkout.root:
                twin = checkout.main.resolve() / here.relative_to(checkout.root)
                after_root = places.index(checkout.root) + 1
                places[after_root:after_root] = [twin, *twin.parents]
        for place in places:
            if known_as := self._known_as(place, bound) or _clone_of(place, bound):
                return bound[known_as].spaces
        return None

    def bind(self, directory: Path, spaces: Spaces) -> Path:
        if not (place := typed_path(directory).resolve()).is_dir():
            raise NotFound(f"There is no directory {directory}. Give the one in which the agent works.")
        self._known_as(place, self._load())  # If the directory has moved, this replaces its binding.
        self._save(self._load() | {place: Binding(spaces, _identity(place, mark=True))})
        return place

    def unbind(self, directory: Path) -> Path:
        place = typed_path(directory).resolve()
        self._known_as(place, self._load())  # If the directory has moved, this gives its binding the new path.
        bound = self._load()
        if not bound.pop(place, None):
            raise NotFound(f"{place} is not bound. `memfabric space list` shows what is.")
        self._save(bound)
        return place

    def _known_as(self, place: Path, bound: Mapping[Path, Binding]) -> Path | None:
        """Return the path under which this very directory was bound, and note it if the directory has moved."""
        if place in bound:
            return place
        marker, _, within = _identity(place)
        for old, binding in bound.items():
            if marker and binding.identity and (binding.identity.marker, binding.identity.within) == (marker, within):
                if not old.exists():
                    with suppress(OSError):
                        self._save({place if each == old else each: bound[each] for each in bound})
                return old
        return None

    @property
    def _file(self) -> Path:
        return self.data_dir / "system" / "bindings.json"

    def _load(self) -> dict[Path, Binding]:
        """Read the bindings. A damaged file is an error: to take it for none would widen what agents see."""
        try:
            bound = {Path(place): _parse(stored) for place, stored in json.loads(self._file.read_bytes()).items()}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, AttributeError, LookupError, TypeError, Invalid):
            raise Unreadable(
                f"{self._file} cannot be read. Delete it, and bind the directories again with `memfabric space bind`."
            ) from None
        if unmarked := [place for place in bound if not bound[place].identity and place.is_dir()]:
            bound |= {place: Binding(bound[place].spaces, _identity(place, mark=True)) for place in unmarked}
            with suppress(OSError):
                self._save(bound)
        return bound

    def _save(self, bound: Mapping[Path, Binding]) -> None:
        for folder in self.data_dir, self._file.parent:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        stored = {
            str(place): {"spaces": str(spaces), **identity._asdict()} if identity else str(spaces)
            for place, (spaces, identity) in sorted(bound.items(), key=lambda item: item[0])
        }
        write_private(self._file, json.dumps(stored, indent=2).encode())


def _parse(stored: str | dict[str, str]) -> Binding:
    if isinstance(stored, str):
        return Binding(Spaces.parse(stored), None)
    return Binding(Spaces.parse(stored["spaces"]), Identity(stored["marker"], stored["origin"], stored["within"]))


def _identity(place: Path, *, mark: bool = False) -> Identity:
    """Identify a directory. `mark` writes a missing marker file: in `.git` if there is one, so it is not committed."""
    checkout = next(reversed(checkouts_at(place)), Checkout(place))
    file = checkout.git_dir / _MARKER if checkout.is_git else place / _MARKER
    marker = ""
    with suppress(OSError):  # A directory that cannot be written is still known by its path and its origin.
        if mark and not file.exists():
            file.write_text(os.urandom(8).hex(), encoding="ascii")
        marker = file.read_text(encoding="ascii", errors="replace").strip()
    # A worktree that is bound by itself does not speak for the whole repository.
    origin = checkout.origin() if checkout.main == checkout.root else ""
    return Identity(marker, origin, place.relative_to(checkout.root).as_posix())


def _clone_of(place: Path, bound: Mapping[Path, Binding]) -> Path | None:
    """Return the bound directory that is the same part of another clone."""
    _, origin, within = _identity(place)
    clones = [
        other
        for other, (_, identity) in bound.items()
        if origin and identity and (identity.origin, identity.within) == (origin, within)
    ]
    if len({bound[clone].spaces for clone in clones}) > 1:
        raise Conflict(
            f"{place} is the same repository as {clones[0]} and {clones[1]}, which are bound to different folders. "
            "Bind it too, with `memfabric space bind`."
        )
    return next(iter(clones), None)
