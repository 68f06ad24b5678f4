"""What is in the memory dir and yet no part of the memory."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path

from memfabric.errors import Unreadable
from memfabric.markdown import names
from memfabric.markdown.identity import version_of
from memfabric.store import disk
from memfabric.store.file import stamp_of
from memfabric.store.lock import Lock

IGNORE_FILE = ".memfabricignore"

_HELD_BACK = "# An older MemFabric passed over these folders. To let one in, delete its line."
_CHARACTER_CLASSES = {
    "alnum": "a-z0-9",
    "alpha": "a-z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t",
    "upper": "a-z",
    "xdigit": "0-9a-f",
}
_LOGSEQ_BACKUPS = ("logseq/bak", "logseq/version-files")  # Old copies of its pages.


@dataclass(frozen=True)
class Ignored:
    """What is hidden: dot folders, Logseq's backups, what the ignore file names, and MemFabric's own folders."""

    patterns: str = ""
    own: frozenset[str] = frozenset()  # These are a data dir's folders, if it is within the memory dir.

    def hides(self, path: str) -> bool:
        """Tell whether a path is no part of the memory. A directory's path ends in a slash."""
        if path == names.RULES:
            return False
        directory, slash, filename = path.removeprefix("./").rpartition("/")
        if slash and (self.hides(f"{directory}/") if filename else self._hides_directory(directory)):
            return True
        return bool(self.patterns) and filename != names.FOLDER_RULES and self._matches(path.removeprefix("./"))

    @cached_property
    def signature(self) -> str:
        return version_of(repr((self.patterns, sorted(self.own))))

    @property
    def held_back(self) -> list[str]:
        """Return the directories that an upgrade put in the ignore file."""
        return [re.sub(r"\\(.)", r"\1", line.strip("/")) for line in _held_back_lines(self.patterns)]

    def _hides_directory(self, directory: str) -> bool:
        parent, slash, name = directory.rpartition("/")
        listed = directory in self.own or directory in _LOGSEQ_BACKUPS
        return listed or name.startswith(".") or bool(slash and self.hides(f"{parent}/"))

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec  # Most memories have no ignore file.

        try:
            spec = GitIgnoreSpec.from_lines(_without_classes(_caseless(self.patterns)).splitlines())
        except (ValueError, re.error) as error:
            raise _unusable(error) from None
        return lru_cache(maxsize=50_000)(lambda path: spec.match_file(_caseless(path)))


class Ignoring:
    """Reads the ignore file whenever it has changed."""

    def __init__(self, root: Path, data_dir: Path) -> None:
        self._root = root
        self._file = root / IGNORE_FILE
        self._held_back_list = data_dir / "system" / "held-back.json"
        inside = (Path(os.path.realpath(data_dir), name) for name in ("system", "cache"))
        real = os.path.realpath(root)
        self._own = frozenset(each.relative_to(real).as_posix() for each in inside if each.is_relative_to(real))
        self._last: tuple[str | None, Ignored] = "", Ignored()

    def current(self) -> Ignored:
        stamp = _stamp(self._file)
        last, ignored = self._last
        if stamp != last or stamp == "":
            latest = Ignored(self._patterns(), self._own)
            ignored = ignored if latest == ignored else latest  # The old one has its patterns compiled.
            self._last = stamp, ignored
        return ignored

    def migrate(self, lock: Lock, *, is_new: bool) -> None:
        """Put the folders that an older release passed over in the ignore file, so that no AI is shown anything new.

        The first release read no subfolders, and the next listed them in a file. An empty list there means done.
        """
        try:
            held_back = json.loads(self._held_back_list.read_bytes())
            if not held_back:
                return
        except (FileNotFoundError, ValueError):
            held_back = [] if is_new else self._subfolders()
        patterns = self._patterns()
        if lines := [line for line in map(_pattern_for, held_back) if line not in _held_back_lines(patterns)]:
            with lock.held():
                disk.write(self._file, "\n".join([patterns, _HELD_BACK, *lines, ""]).lstrip("\n").encode())
        disk.write(self._held_back_list, b"[]")

    def include(self, directories: Iterable[str]) -> None:
        """Take out the lines that `migrate` wrote for these directories. The caller holds the store's lock."""
        unwanted, lines = set(map(_pattern_for, directories)), self._patterns().splitlines(keepends=True)
        if unwanted:
            disk.write(self._file, "".join(line for line in lines if line.rstrip("\n") not in unwanted).encode())

    def _patterns(self) -> str:
        try:
            return self._file.read_text(encoding="utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except (OSError, UnicodeError) as error:
            raise _unusable(getattr(error, "strerror", "not UTF-8")) from None

    def _subfolders(self) -> list[str]:
        """Return all but `archive`, which was always read, though not its own subfolders."""
        archive = self._root / names.ARCHIVE
        found = [*self._root.iterdir(), *(archive.iterdir() if archive.is_dir() else ())]
        folders = (each for each in found if each.name[-3:] != ".md" and each.name[0] != "." and each.is_dir())
        others = (each for each in folders if not (archive.is_dir() and each.samefile(archive)))
        return sorted(each.relative_to(self._root).as_posix() for each in others)


def _pattern_for(directory: str) -> str:
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", directory) + "/"


def _held_back_lines(patterns: str) -> list[str]:
    following = patterns.partition(f"{_HELD_BACK}\n")[2].splitlines()
    return list(takewhile(lambda line: line.startswith("/") and line.endswith("/"), following))


def _without_classes(patterns: str) -> str:
    """Spell out classes such as `[:digit:]`, which git knows and pathspec does not."""

    def spelled_out(found: re.Match[str]) -> str:
        if found[1] not in _CHARACTER_CLASSES:
            raise ValueError(f"{found[0]} is not supported")
        return _CHARACTER_CLASSES[found[1]]

    return re.sub(r"\[:(\w+):\]", spelled_out, patterns)


def _unusable(cause: object) -> Unreadable:
    return Unreadable(
        f"{IGNORE_FILE} cannot be used ({cause}), so nothing is shown. Save it as UTF-8, in gitignore syntax."
    )


def _stamp(file: Path) -> str | None:
    try:
        return stamp_of(os.stat(file))
    except OSError:
        return None


def _caseless(text: str) -> str:
    """Fold case, so that `private/` hides `Private/` too, as it would on a Mac."""
    return unicodedata.normalize("NFC", text).lower()
