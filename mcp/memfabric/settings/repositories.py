"""Finding the repository that an agent works in. Git's files are read directly, as a hook has no time to run git."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memfabric.markdown.names import kebab
from memfabric.settings import own_folder

_ORIGIN = r"""(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"?\n]+)"""
_SCHEME_AND_USER = r"^(?:[\w+]+://)?(?:[^/]*@)?"


@dataclass(frozen=True)
class Repository:
    """What a memory is told of a repository, which it knows by the origin or else by the path."""

    name: str  # The name of its directory.
    origin: str = ""  # The address without scheme and credentials, such as `github.com/alder/api`.
    path: str = ""
    # An earlier release listed the names of the repositories that its hooks ran in. They still say whose a topic is.
    earlier_names: tuple[str, ...] = ()
    clone: str = ""  # It tells one clone from every other, wherever it is moved and whatever its origin becomes.

    def ids(self) -> tuple[str, ...]:
        """Return short hashes of the origin and the path. A session's file has the first in its name."""
        return tuple(hashlib.sha256(os.fsencode(each)).hexdigest()[:6] for each in (self.origin, self.path) if each)


class Checkout(NamedTuple):
    """A repository's working directory, or a directory outside git."""

    root: Path

    @property
    def is_git(self) -> bool:
        return (self.root / ".git").exists()

    @property
    def git_dir(self) -> Path:
        """Return the git directory. In a worktree or a submodule, `.git` is a file that points to it."""
        pointer = _read(self.root / ".git").removeprefix("gitdir:").strip()
        return Path(os.path.normpath(self.root / (pointer or ".git")))

    @property
    def shared_git_dir(self) -> Path:
        """Return the git directory that a worktree shares with its main checkout."""
        git_dir = self.git_dir
        is_worktree = git_dir.parent.name == "worktrees" and git_dir != self.root / ".git"
        return git_dir.parent.parent if is_worktree else git_dir

    @property
    def main(self) -> Path:
        """Return the checkout that a worktree belongs to. For any other checkout that is its own root."""
        if (shared := self.shared_git_dir) == self.git_dir:
            return self.root
        return shared.parent if shared.name.startswith(".") else shared

    def origin(self) -> str:
        if not (found := re.search(_ORIGIN, _read(self.shared_git_dir / "config"))):
            return ""
        url = found[1].strip()
        return plain_origin(os.path.realpath(self.main / url) if url.startswith(".") else url)

    def fingerprint(self) -> str:
        """Identify this clone by a file that git writes once. A move keeps its inode and time, and a copy does not."""
        try:
            status = (self.shared_git_dir / "description").stat()
        except (OSError, ValueError):
            return ""
        return hashlib.sha256(f"{status.st_ino} {status.st_mtime_ns}".encode()).hexdigest()[:12]

    def branch(self) -> str:
        head = _read(self.git_dir / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]

    def repository(self) -> Repository:
        name = kebab(self.main.name.removesuffix(".git"))
        earlier = map(kebab, _read(own_folder() / "repositories.txt").splitlines())
        return Repository(name, self.origin(), os.path.realpath(self.main), tuple(earlier), self.fingerprint())

    def has_submodule(self, other: "Checkout") -> bool:
        listed = re.findall(r"""(?m)^\s*path\s*=\s*"?(.+?)"?\s*$""", _read(self.root / ".gitmodules"))
        is_listed = other.root.relative_to(self.root).as_posix() in listed
        return is_listed or other.git_dir.is_relative_to(self.git_dir / "modules")


def checkouts_at(folder: Path) -> list[Checkout]:
    """Return the project's checkout, and after it the submodules that lead down to the folder.

    Outside git the folder itself is the project. The home directory and the root are no project.
    """
    found: list[Checkout] = []
    homes = Path.home(), Path.home().resolve()  # People keep their dotfiles in a repository there.
    for checkout in map(Checkout, (folder, *folder.parents)):
        if checkout.root in homes or checkout.root == checkout.root.parent:
            if checkout.root == folder:
                return []
            break
        if checkout.is_git:
            if found and not checkout.has_submodule(found[0]):
                break
            found.insert(0, checkout)
    return found or [Checkout(folder)]


def repositories_at(folder: Path) -> tuple[Repository, ...]:
    return tuple(checkout.repository() for checkout in checkouts_at(folder))


def plain_origin(url: str) -> str:
    """Return one spelling for the ssh and https addresses of a repository, without credentials."""
    return re.sub(_SCHEME_AND_USER, "", url.rstrip("/").removesuffix(".git")).replace(":", "/").lower()


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace").strip()
    except (OSError, ValueError):
        return ""
