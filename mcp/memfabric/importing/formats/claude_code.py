"""Claude Code's memory, in `projects/SLUG/memory`: notes that are named after their repository, for the hooks."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memfabric.importing.formats import markdown_folder
from memfabric.importing.formats.bundle import Format, Member
from memfabric.importing.sources import Item
from memfabric.markdown.names import kebab
from memfabric.settings.repositories import repositories_at

# A slug is a project's path, with a hyphen for every character but ASCII letters and digits.
_NOTE = re.compile(r"(?:^|(?:^|/)projects/)(?P<slug>(?:[A-Za-z]-)?-[\w-]*)/memory/")
_USUAL_PARENTS = re.compile(
    r"(?:[a-z]-)?(?:-(?:home|users)-[^-]+)?"
    r"(?:-(?:code|desktop|dev|developer|documents|git|github|projects|repos|source|src|work|workspaces?)(?=-))*",
    re.I,
)


def _slug_of(member: Member) -> str:
    """Return the slug of the project whose note a file is, or "" for any other file."""
    note = _NOTE.search(member.on_disk.as_posix() if member.on_disk else member.path)
    return note["slug"] if note and member.suffix in markdown_folder.SUFFIXES else ""


def _read(members: Sequence[Member]) -> Iterator[Item]:
    by_slug = defaultdict(list)
    for member in members:
        by_slug[_slug_of(member)].append(member)
    for slug, notes in by_slug.items():
        # A zip may have been uploaded, and then says nothing about this machine's folders.
        project = _find(slug) if notes[0].on_disk else None
        inner = [replace(note, path=f"/{note.path}".partition("/memory/")[2] or note.path) for note in notes]
        prefix = next((each.name for each in repositories_at(project)), "") if project else _guess(slug)
        yield from markdown_folder.read(inner, slug, prefix=prefix)


def _find(slug: str) -> Path | None:
    """Find the folder that a slug stands for. Only the disk can tell `my-blog` from `my/blog`."""
    drive, _, rest = slug.partition("-")
    todo = [(Path(f"{drive}:/" if drive else "/"), f"{rest.removeprefix('-') if drive else rest}-")]
    while todo:
        folder, rest = todo.pop()
        if not rest and folder.is_dir():
            return folder
        with suppress(OSError):
            for name in os.listdir(folder):
                if rest.startswith(part := re.sub(r"[^A-Za-z0-9]", "-", f"{name}/")):
                    todo.append((folder / name, rest.removeprefix(part)))
    return None


def _guess(slug: str) -> str:
    return kebab(_USUAL_PARENTS.sub("", slug, count=1))


FORMAT = Format("Claude Code memory", lambda member: bool(_slug_of(member)), _read, has_companions=True)
