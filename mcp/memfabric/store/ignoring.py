"""What is in the memory dir and yet no part of the memory."""

import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from memfabric.errors import Unreadable
from memfabric.markdown import names
from memfabric.markdown.identity import version_of
from memfabric.store import disk
from memfabric.store.file import stamp_of

IGNORE_FILE = ".memfabricignore"

_LOGSEQ_BACKUPS = ("logseq/bak", "logseq/version-files")  # Old copies of its pages.


@dataclass(frozen=True)
class Ignored:
    """Hidden folders, Logseq's backups, what the ignore file names, and some directories by path."""

    patterns: str = ""
    held_back: frozenset[str] = frozenset()  # Directories that a release without folders passed over.
    own: frozenset[str] = frozenset()  # Those of a data dir that lies within the memory dir.

    def hides(self, path: str) -> bool:
        """A directory's path ends in a slash."""
        if path == names.RULES:
            return False
        directory, slash, filename = path.removeprefix("./").rpartition("/")
        if slash and (self.hides(f"{directory}/") if filename else self._hides_directory(directory)):
            return True
        return bool(self.patterns) and filename != names.FOLDER_RULES and self._matches(path.removeprefix("./"))

    @cached_property
    def signature(self) -> str:
        return version_of(repr((self.patterns, sorted(self.held_back | self.own))))

    def _hides_directory(self, directory: str) -> bool:
        parent, slash, name = directory.rpartition("/")
        listed = directory in self.held_back or directory in self.own or directory in _LOGSEQ_BACKUPS
        return listed or name.startswith(".") or bool(slash and self.hides(f"{parent}/"))

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec  # Most memories have no ignore file.

        try:
            spec = GitIgnoreSpec.from_lines(_caseless(self.patterns).splitlines())
        except (ValueError, re.error) as error:
            raise Unreadable(
                f".memfabricignore cannot be used ({error}), so nothing is shown. Save it as UTF-8, in gitignore "
                "syntax."
            ) from None
        return lru_cache(maxsize=50_000)(lambda path: spec.match_file(_caseless(path)))


class Ignoring:
    """Reads the ignore file, and keeps the list of directories that are held back."""

    def __init__(self, root: Path, data_dir: Path) -> None:
        self._root = root
        self._files = str(root / IGNORE_FILE), str(data_dir / "system" / "held-back.json")
        inside = (Path(os.path.realpath(data_dir), name) for name in ("system", "cache"))
        real = os.path.realpath(root)
        self._own = frozenset(each.relative_to(real).as_posix() for each in inside if each.is_relative_to(real))
        self._last: tuple[object, Ignored] = None, Ignored()

    def begin(self, *, is_upgrade: bool) -> None:
        """An upgrade shows no AI anything new, so it holds back the subfolders that are there."""
        if not os.path.exists(self._files[1]):
            with suppress(OSError):  # Until the list is written, every subfolder is held back.
                self._save(self._subfolders() if is_upgrade else ())

    def current(self) -> Ignored:
        stamps = tuple(map(_stamp, self._files))
        last, ignored = self._last
        if stamps != last or "" in stamps:
            latest = Ignored(self._patterns(), self._held_back(), self._own)
            ignored = ignored if latest == ignored else latest  # It has its patterns compiled.
            self._last = stamps, ignored
        return ignored

    def include(self, directories: Iterable[str]) -> None:
        """Stop holding these back. The caller holds the store's lock."""
        self._save(self.current().held_back - set(directories))

    def _patterns(self) -> str:
        try:
            return Path(self._files[0]).read_text(encoding="utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except (OSError, UnicodeError) as error:
            raise Unreadable(
                f".memfabricignore cannot be used ({getattr(error, 'strerror', 'not UTF-8')}), so nothing is shown. "
                "Save it as UTF-8, in gitignore syntax."
            ) from None

    def _held_back(self) -> frozenset[str]:
        with suppress(OSError, ValueError, TypeError):
            return frozenset(json.loads(Path(self._files[1]).read_bytes()))
        with suppress(OSError):
            return self._subfolders()
        return frozenset()

    def _subfolders(self) -> frozenset[str]:
        """All but `archive`, which was always read, though not its own subfolders."""
        archive = self._root / names.ARCHIVE
        found = [*self._root.iterdir(), *(archive.iterdir() if archive.is_dir() else ())]
        folders = (each for each in found if each.name[-3:] != ".md" and each.name[0] != "." and each.is_dir())
        others = (each for each in folders if not (archive.is_dir() and each.samefile(archive)))
        return frozenset(each.relative_to(self._root).as_posix() for each in others)

    def _save(self, directories: Iterable[str]) -> None:
        disk.write(Path(self._files[1]), json.dumps(sorted(directories)).encode())


def _stamp(file: str) -> str | None:
    try:
        return stamp_of(os.stat(file))
    except OSError:
        return None


def _caseless(text: str) -> str:
    """`private/` hides `Private/` too, as it would on a Mac."""
    return unicodedata.normalize("NFC", text).lower()
