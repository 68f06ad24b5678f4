"""A MemFabric download or data dir, zipped or not."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from memfabric.errors import Message, TooLarge, Unreadable
from memfabric.importing.formats.bundle import Member
from memfabric.markdown import names
from memfabric.markdown.names import path_of
from memfabric.results.sources import Item, Note, Notebook, Skip

FORMAT = "MemFabric backup"


def root_of(members: Sequence[Member]) -> str | None:
    """The folder that holds `memory/` and `system/`, if these files are a backup."""
    paths = {member.path for member in members}
    markdown = [path for path in paths if path.lower().endswith(".md")]
    # Zipping a folder puts that folder around everything.
    for root in "", f"{min(paths, default='').partition('/')[0]}/":
        has_rules, has_status = f"{root}{names.RULES}" in paths, f"{root}system/status.json" in paths
        others = [path for path in markdown if path != root + names.RULES]
        in_place = all(path.startswith(f"{root}memory/") for path in others)
        # Claude Code has a folder of that name too, and an index in it.
        is_flat = all(_path(path.removeprefix(root)) not in (None, "MEMORY.md") for path in others)
        if (has_rules and (has_status or in_place)) or (others and in_place and (has_status or is_flat)):
            return root
    return None


def read(members: Sequence[Member], root: str) -> Iterator[Item]:
    notes, rules = [], None
    for member in members:
        inner = member.path.removeprefix(root)
        try:
            if inner == names.RULES:
                rules = _note(member, names.RULES)
            elif path := _path(inner):
                notes.append(_note(member, path))
            elif inner == "LEFT-OUT.txt":
                for line in member.text().splitlines()[1:]:
                    what, _, cause = line.rpartition(": ")
                    yield Skip(what, Message("import_formats.left_out_of_backup", cause=cause))
            elif inner.endswith(".md") or not inner.startswith(("system/", "cache/")):
                yield Skip(member.path, Message("import_formats.not_part_of_backup"))
        except (Unreadable, TooLarge) as error:
            yield Skip(member.path, str(error))
    yield Notebook(notes, is_backup=True, rules=rules)


def _path(inner: str) -> str | None:
    """The place in the memory dir for a file of the backup."""
    folder, _, filename = inner.rpartition("/")
    # On Windows, a backslash or a drive letter in a file's name would lead elsewhere.
    if folder not in ("memory", "memory/archive") or PurePath(filename).name != filename:
        return None
    return path_of(f"{folder}/".removeprefix("memory/"), filename)


def _note(member: Member, path: str) -> Note:
    return Note(member.path, path, len(member.read()), member.modified, member.read)
