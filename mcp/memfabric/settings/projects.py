"""Which repository a session is in, and which others the user has."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memfabric.markdown.names import kebab
from memfabric.settings import own_folder

_MOST_NEIGHBOURS = 500
_MOST_SEEN = 1000


class Project(NamedTuple):
    name: str
    root: Path
    repository: Path | None = None  # For a worktree, the checkout that it belongs to.

    def path_of(self, file: str) -> str:
        path = Path(file)
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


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
    names = set(_seen())
    if project.repository:
        if project.name not in names:
            _note(project.name)
        with suppress(OSError), os.scandir(project.repository.parent) as neighbours:
            for each in islice(neighbours, _MOST_NEIGHBOURS):
                if not each.name.startswith(".") and os.path.isdir(os.path.join(each.path, ".git")):
                    names.add(project_name(each.name))
    return tuple(sorted(names - {project.name, ""}))


def _main_checkout(root: Path) -> Path:
    try:
        pointer = (root / ".git").read_text(encoding="utf-8")
    except (OSError, ValueError):  # It is a folder, as usual.
        return root
    git_dir = Path(os.path.normpath(root / pointer.removeprefix("gitdir:").strip()))
    if git_dir.parent.name != "worktrees":  # A submodule is a repository of its own.
        return root
    common = git_dir.parent.parent
    return common.parent if common.name.startswith(".") else common


def project_name(folder: str) -> str:
    return kebab(folder.removesuffix(".git"))


def _seen_file() -> Path:
    return own_folder() / "repositories.txt"


def _seen() -> list[str]:
    try:
        return [kebab(line) for line in _seen_file().read_text(encoding="utf-8").splitlines()[-_MOST_SEEN:]]
    except (OSError, ValueError):
        return []


def _note(name: str) -> None:
    with suppress(OSError):
        _seen_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _seen_file().open("a", encoding="utf-8") as file:
            file.write(f"{name}\n" * bool(name))
