"""Which repository a session is in, and which others the user has."""

import hashlib
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memfabric.markdown.names import kebab
from memfabric.settings import own_folder

_MOST_NEIGHBOURS = 500
_MOST_SEEN = 1000
_ORIGIN = r"""(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)"""
_SCHEME_AND_USER = r"^(?:[\w+]+://)?(?:[^/]*@)?"


class Project(NamedTuple):
    name: str
    root: Path
    repository: Path | None = None  # For a worktree, the checkout that it belongs to.

    def path_of(self, file: str) -> str:
        path = Path(file)
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def branch(self) -> str:
        head = _read(_git_dir(self.root) / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]

    def ids(self) -> tuple[str, ...]:
        """What tells this repository from another of its name: its origin, which all clones share, then its folder."""
        if not self.name:
            return ()
        git_dir = _git_dir(self.root)
        known_by = [os.path.realpath(self.repository or self.root)]
        if origin := re.search(_ORIGIN, _read(git_dir / _read(git_dir / "commondir") / "config")):
            address = re.sub(_SCHEME_AND_USER, "", origin[1].strip().rstrip("/").removesuffix(".git"))
            known_by.insert(0, address.replace(":", "/").lower())
        return tuple(hashlib.sha256(os.fsencode(each)).hexdigest()[:6] for each in known_by)


def project_at(folder: Path) -> Project:
    """The repository that holds the folder, or else the folder itself. A home is no project."""
    home = Path.home()
    for root in (folder, *folder.parents):
        if root == home:  # People keep their dotfiles in a repository there.
            break
        if (root / ".git").exists():
            repository = _main_checkout(root)
            return Project(project_name(repository.name), root, repository)
    return Project("" if folder == home else project_name(folder.name), folder)


def other_repositories(project: Project) -> tuple[str, ...]:
    """Those that a hook has run in on this machine, and those in the same folder as this one."""
    names = set(known_repositories())
    if project.repository:
        if project.name not in names:
            _note(project.name)
        with suppress(OSError), os.scandir(project.repository.parent) as neighbours:
            for each in islice(neighbours, _MOST_NEIGHBOURS):
                if not each.name.startswith(".") and os.path.isdir(os.path.join(each.path, ".git")):
                    names.add(project_name(each.name))
    return tuple(sorted(names - {project.name, ""}))


def _git_dir(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that points to it."""
    pointer = _read(root / ".git").removeprefix("gitdir:").strip()
    return Path(os.path.normpath(root / (pointer or ".git")))


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return ""


def _main_checkout(root: Path) -> Path:
    git_dir = _git_dir(root)
    if git_dir.parent.name != "worktrees" or git_dir == root / ".git":  # A submodule is a repository of its own.
        return root
    common = git_dir.parent.parent
    return common.parent if common.name.startswith(".") else common


def project_name(folder: str) -> str:
    return kebab(folder.removesuffix(".git"))


def _seen_file() -> Path:
    return own_folder() / "repositories.txt"


def known_repositories() -> list[str]:
    """The names of those that a hook has run in on this machine."""
    return [kebab(line) for line in _read(_seen_file()).splitlines()[-_MOST_SEEN:]]


def _note(name: str) -> None:
    with suppress(OSError):
        _seen_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _seen_file().open("a", encoding="utf-8") as file:
            file.write(f"{name}\n" * bool(name))
