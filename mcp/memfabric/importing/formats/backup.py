"""A MemFabric download or data dir, zipped or not."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePath

from pathspec import GitIgnoreSpec

from memfabric.errors import Invalid, TooLarge, Unreadable
from memfabric.importing.formats.bundle import IGNORE_FILE, Member
from memfabric.importing.sources import Item, Note, Notebook, Skip
from memfabric.markdown import names
from memfabric.markdown.names import path_of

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
        is_flat = all(re.fullmatch(r"memory/(?!MEMORY.md)(archive/)?[^/]+", path.removeprefix(root)) for path in others)
        if (has_rules and (has_status or in_place)) or (others and in_place and (has_status or is_flat)):
            return root
    return None


def read(members: Sequence[Member], root: str, source: str) -> Iterator[Item]:
    notes, rules, folder_rules = list[Note](), None, list[Note]()
    by_path = {member.path.removeprefix(root): member for member in members}
    is_ignored = _ignored(by_path)
    for inner, member in by_path.items():
        path = _path(inner)
        try:
            if inner == names.RULES:
                rules = _note(member, names.RULES)
            elif path and is_ignored(path):
                yield Skip(member.path, "That memory ignored it. Import it alone to have it.")
            elif path:
                (folder_rules if names.is_rules(path) else notes).append(_note(member, path))
            elif inner == "LEFT-OUT.txt":
                for line in member.text().splitlines()[1:]:
                    what, _, cause = line.rpartition(": ")
                    yield Skip(what, f"It was left out when the backup was made: {cause}.")
            elif inner.endswith(".md") or not inner.startswith(("system/", "cache/", f"memory/{IGNORE_FILE}")):
                yield Skip(member.path, "It is not a topic, an archive file or the rules.")
        except (Unreadable, TooLarge) as error:
            yield Skip(member.path, str(error))
    yield Notebook(notes, is_backup=True, rules=rules, folder_rules=folder_rules, source=source)


def _ignored(members: Mapping[str, Member]) -> Callable[[str], bool]:
    """What a data dir kept from every AI stays out. A download has none of it."""
    lines = members[inner].text().splitlines() if (inner := f"memory/{IGNORE_FILE}") in members else []
    try:
        if held_back := members.get("system/held-back.json"):
            lines += ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", each) + "/" for each in json.loads(held_back.read())]
        elif "system/history.sqlite" in members:  # A release without folders wrote it.
            lines += ["/*/*", "!/archive/*.md"]
        spec = GitIgnoreSpec.from_lines(unicodedata.normalize("NFC", line).lower() for line in lines)
    except (ValueError, TypeError, re.error):
        raise Invalid(
            "That data dir's .memfabricignore or system/held-back.json cannot be used, so it is unknown what it keeps "
            "private. Mend the file, and import again."
        ) from None
    return lambda path: spec.match_file(unicodedata.normalize("NFC", path).lower())


def _path(inner: str) -> str | None:
    """The place in the memory dir for a file of the backup."""
    top, *parts = inner.split("/")
    # On Windows, a backslash or a drive letter in a name would lead elsewhere.
    if top != "memory" or not parts or any(PurePath(part).name != part for part in parts):
        return None
    directory = "".join(f"{part}/" for part in parts[:-1])
    if not names.can_be_shown(directory):
        return None
    return directory + parts[-1] if directory and parts[-1] == names.FOLDER_RULES else path_of(directory, parts[-1])


def _note(member: Member, path: str) -> Note:
    return Note(member.path, path, len(member.read()), member.modified, member.read)
