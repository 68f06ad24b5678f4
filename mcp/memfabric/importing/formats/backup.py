"""A MemFabric download or data dir, zipped or not."""

import codecs
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from memfabric.errors import Invalid, Unreadable
from memfabric.importing.export import LEFT_OUT, REMOVALS
from memfabric.importing.formats.bundle import Bundle, Damaged, Member
from memfabric.importing.sources import Attachment, Backup, Item, Note, Skip
from memfabric.markdown import names
from memfabric.purge.marks import Mark
from memfabric.store.ignoring import IGNORE_FILE, Ignored
from memfabric.store.limits import MAX_ARCHIVE_BYTES
from memfabric.store.records import Record

NAME = "MemFabric backup"


def root_of(members: Sequence[Member]) -> str | None:
    """Return the folder that holds `memory/` and `system/`, if these files are a backup."""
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


def read(contents: Bundle, root: str) -> Iterator[Item]:
    notes, rules, attachments = list[Note](), list[Note](), list[Attachment]()
    by_path = {member.path.removeprefix(root): member for member in contents.members}
    ignored = _ignored(by_path)
    for inner, member in by_path.items():
        if (composed := unicodedata.normalize("NFC", inner)) not in by_path:  # A Mac zips `é` as two characters.
            inner = composed
        path = names.RULES if inner == names.RULES else _path(inner)
        try:
            if path and ignored.hides(path):
                yield Skip(member.path, "That memory ignored it.")
            elif path and names.is_rules(path):
                rules.append(_note(member, path))
            elif path and names.path_of("", names.stem(path)) and _is_text(member):
                notes.append(_note(member, path))
            elif path:
                attachments.append(Attachment(path, member.size, member.modified, member.open))
            elif inner == LEFT_OUT:
                for line in member.text().splitlines()[1:]:
                    what, _, cause = line.rpartition(": ")
                    yield Skip(what, f"It was left out when the backup was made: {cause}.")
            elif inner.endswith(".md") or not inner.startswith(("system/", "cache/", f"memory/{IGNORE_FILE}")):
                yield Skip(member.path, "It is not in the backup's memory folder.")
        except (Invalid, Unreadable) as error:
            yield Skip(member.path, str(error))
    inside = (_path(each.removeprefix(root).rstrip("/")) for each in contents.directories)
    directories = [f"{path}/" for path in inside if path and not ignored.hides(f"{path}/")]
    yield Backup(notes, rules, attachments, directories, *_removals(by_path.get(REMOVALS)))


def _removals(member: Member | None) -> tuple[list[Record], list[Mark]]:
    if not member:
        return [], []
    try:
        stored = json.loads(member.text())
        return list(map(_record, stored["records"])), [Mark(str(m["key"]), str(m["nonce"])) for m in stored["purges"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Damaged(member.path, "it is not a list of what was removed") from None


def _record(stored: Any) -> Record:
    match stored:
        case {"id": str(id), "folder": str(folder), "counter": int(counter), "state": "live" | "forgotten" | "purged"}:
            if 0 <= counter < 2**62 and (id + folder).isprintable():
                return Record(id, folder, counter, stored["state"])
    raise ValueError(stored)


def _ignored(members: Mapping[str, Member]) -> Ignored:
    """Return what a data dir kept from every AI, as that stays out. A download has none of it."""
    lines = members[inner].text().splitlines() if (inner := f"memory/{IGNORE_FILE}") in members else []
    try:
        if held_back := members.get("system/held-back.json"):
            lines += ["/" + re.sub(r"[][*?\\]", r"\\\g<0>", each) + "/" for each in json.loads(held_back.read())]
        elif "system/history.sqlite" in members:  # A release without folders wrote it.
            lines += ["/*/*", "!/archive/*.md"]
        ignored = Ignored("\n".join(lines))
        ignored.hides("any.md")  # This compiles the patterns.
    except (ValueError, TypeError, Unreadable):
        raise Invalid(
            "That data dir's .memfabricignore or system/held-back.json cannot be used, so it is unknown what it keeps "
            "private. Mend the file, and import again."
        ) from None
    return ignored


def _path(inner: str) -> str | None:
    """Return the place in the memory dir for a file or a folder of the backup."""
    top, *parts = inner.split("/")
    # On Windows, a backslash or a drive letter in a name would lead elsewhere.
    if top != "memory" or not parts or any(part in ("", "..") or PurePath(part).name != part for part in parts):
        return None
    is_hidden = parts[-1].startswith(".") and (parts[-1] != names.FOLDER_RULES or len(parts) == 1)
    path = "/".join(parts)
    return names.note_path(path) if names.can_be_shown(path) and not is_hidden else None


def _is_text(member: Member) -> bool:
    member.start()  # A file that cannot be opened is refused here.
    try:
        return member.size <= MAX_ARCHIVE_BYTES and member.text() is not None
    except Unreadable:
        return False


def _note(member: Member, path: str) -> Note:
    return Note(member.path, path, path, member.size, member.modified, member.text, member.start(3) == codecs.BOM_UTF8)
