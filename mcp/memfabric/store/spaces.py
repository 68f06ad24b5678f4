"""Spaces: the folders that a connection is given, and what it may do in each."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from memfabric.errors import Invalid
from memfabric.markdown import names

T = TypeVar("T")

MAIN, ALL = "", "/"  # No folder's name can be either.

_KEYWORDS = {"main": MAIN, "all": ALL}


class Level(IntEnum):
    NONE = 0
    READ = 1
    APPEND = 2
    WRITE = 3


_SUFFIXES = {"read": Level.READ, "append": Level.APPEND, "write": Level.WRITE}


class Space(NamedTuple):
    folder: str
    level: Level

    @property
    def name(self) -> str:
        return next((word for word, folder in _KEYWORDS.items() if folder == self.folder), self.folder)

    def __str__(self) -> str:
        return self.name if self.level == Level.WRITE else f"{self.name}:{self.level.name.lower()}"


@dataclass(frozen=True)
class Spaces:
    """A list such as `northwind, shared:read`. Its string is read back by `parse`."""

    entries: tuple[Space, ...] = (Space(ALL, Level.WRITE),)

    @classmethod
    def parse(cls, given: "str | Iterable[str] | Spaces | None") -> "Spaces":
        """Read a list of spaces. None means `all`, and each string may name several, with commas between them."""
        if given is None or isinstance(given, Spaces):
            return given or cls()
        return _parse(given if isinstance(given, str) else ",".join(given))

    def level(self, folder: str) -> Level:
        """Return the access to a folder, which the most specific entry decides."""
        return most_specific(self._levels, folder) or Level.NONE

    @cached_property
    def home(self) -> str:
        """Return the folder that a bare name means: the first that may be written, or else the first."""
        folders = [MAIN if space.folder == ALL else space.folder for space in self.entries]
        return next((each for each in folders if self.level(each) >= Level.APPEND), next(iter(folders), MAIN))

    @property
    def is_confined(self) -> bool:
        """Tell whether some folder may be out of sight."""
        return ALL not in self._levels

    @property
    def folders(self) -> list[str]:
        """Return the folders that were given by name, as opposed to `main` and `all`."""
        return [space.folder for space in self.entries if space.folder not in (MAIN, ALL)]

    def narrowed(self, other: "Spaces") -> "Spaces":
        """Return what both lists allow, in the order of `other`. It may be nothing."""
        return self if other == _EVERYTHING else other if self == _EVERYTHING else _both(self, other)

    def within(self, folder: str) -> "Spaces":
        """Narrow the list to one folder and those below it. `MAIN` has none below it."""
        return self.narrowed(Spaces((Space(folder, Level.WRITE),)))

    def shown(self, name: str) -> str:
        """Return a file's name for this connection.

        If a bare name means a subfolder, a file at the top gets a leading slash.
        """
        return f"/{name}" if self.home and not names.folder_of(name) else name

    @cached_property
    def _levels(self) -> dict[str, Level]:
        return dict(self.entries)

    @cached_property
    def _text(self) -> str:
        return ",".join(map(str, self.entries))

    def __str__(self) -> str:
        return self._text


_EVERYTHING = Spaces()


@lru_cache(maxsize=256)  # Every request brings its list, which may be long.
def _parse(text: str) -> Spaces:
    entries = tuple(dict.fromkeys(_space(item.strip()) for item in text.split(",") if item.strip()))
    if not entries:
        raise Invalid("The list of spaces is empty. Name a folder, or give main or all.")
    levels = dict(entries)
    if twice := [space for space in entries if levels[space.folder] != space.level]:
        raise Invalid(f"{twice[0].name} is given twice, with different access. Give it once.")
    return Spaces(entries)


@lru_cache(maxsize=256)
def _both(one: Spaces, other: Spaces) -> Spaces:
    folders = dict.fromkeys(space.folder for space in (*other.entries, *one.entries))
    both = (Space(folder, min(one.level(folder), other.level(folder))) for folder in folders)
    return Spaces(tuple(space for space in both if space.level))


def most_specific(by_folder: Mapping[str, T], folder: str) -> T | None:
    """Return the value for a folder, or else for the nearest one above it, or else for `ALL`."""
    while folder not in by_folder and "/" in folder.strip("/"):
        folder = folder.rpartition("/")[0]
    return by_folder.get(folder, by_folder.get(ALL))


def folder_named(spelling: str) -> str:
    """Return the folder that a person means. Unlike a file's name, one that leads outside is refused."""
    names.check_length(spelling)
    spelling = spelling.strip().replace("\\", "/")
    if ".." in spelling.split("/") or re.match(r"/.|~/|[A-Za-z]:/", spelling):
        raise Invalid(f"{spelling!r} leads outside the memory. Name a folder within it, such as clients/northwind.")
    return names.fold_folder(spelling)


def _space(item: str) -> Space:
    spelling, _, suffix = item.rpartition(":") if ":" in item else (item, "", "write")
    folder = folder_named(spelling if suffix.strip().lower() in _SUFFIXES else item)
    if not (level := _SUFFIXES.get(suffix.strip().lower())):
        raise Invalid(
            f"{item[:100]!r} has an unknown kind of access. After the folder, write :read, :append or :write."
        )
    if not folder or not folder.isprintable() or names.is_archived(f"{folder}/"):
        raise Invalid(
            f"{item[:100]!r} is no folder that can be given. Name a folder, which includes its archive, or main or all."
        )
    return Space(_KEYWORDS.get(folder, folder), level)
