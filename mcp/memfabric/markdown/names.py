"""Names, and the paths they stand for.

A *name* is what callers use: `garden-plan`, `archive/old-chat`. A *path* is a file's real place in the memory
dir: `Garden Plan.md`, `archive/old-chat.md`. The rules file has the path `RULES`, which no name reaches.
"""

import re
import unicodedata
from functools import lru_cache

from memfabric.errors import Invalid, Message, TooLarge

ARCHIVE = "archive/"
RULES = "system/rules.md"
MAX_NAME_BYTES = 200
EVICTED = ".icloud"  # Ends the placeholder of a file that iCloud has offloaded.

_ALREADY_KEBAB = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9¹²³]")
_SYNC_COPY = re.compile(r"(.+?)(?:\.sync-conflict-\d+-\d+.*| \([^()]*conflicted copy.*\))\.md", re.I)
_SPELLED = {"+": "-plus-", "#": "-sharp-"}


def kebab(text: str) -> str:
    """`C++ Tips` gives `c-plus-plus-tips`. Text with no letter or digit gives the empty string."""
    if _ALREADY_KEBAB.fullmatch(text):
        return text
    parts = []
    previous = ""  # The kind of character that the current word ends in: L for a letter, N for a digit.
    for character in unicodedata.normalize("NFC", text).lower():
        category = unicodedata.category(character)
        if category[0] in "LN":
            parts.append(character)
            previous = category[0]
        elif category == "Cf" or "\ufe00" <= character <= "\ufe0f":
            continue  # Invisible, so it must not tell two names apart.
        elif category[0] == "M" and previous and parts[-1] not in _SPELLED.values():
            parts.append(character)
        elif character in _SPELLED and previous == "L":
            parts.append(_SPELLED[character])
        else:
            parts.append("-")
            previous = ""
    return unicodedata.normalize("NFC", "-".join(filter(None, "".join(parts).split("-"))))


@lru_cache(maxsize=4096)
def fold(spelling: str) -> str:
    """The name that a path or a caller's spelling stands for, or the empty string if there is none."""
    spelling = spelling.strip()
    folder = ARCHIVE if spelling.lower().startswith(ARCHIVE) else ""
    stem = spelling[len(folder) :]
    stem = kebab(stem[:-3] if stem.lower().endswith(".md") else stem)
    return stem and folder + stem


def new_path(spelling: str) -> str:
    """The path for a new file, which is valid on Linux, macOS and Windows."""
    check_length(spelling)
    name = fold(spelling)
    stem = name.removeprefix(ARCHIVE)
    if not name:
        raise Invalid(Message("files.name_without_letters", spelling=spelling))
    if len(stem.encode()) > MAX_NAME_BYTES:
        raise _too_long()
    if _WINDOWS_DEVICE.fullmatch(stem):
        raise Invalid(Message("files.reserved_name", stem=stem))
    return f"{name}.md"


def check_length(spelling: str) -> None:
    """Refuse at once what is too long to be any file's name, however it is spelled."""
    if len(spelling) > 2 * MAX_NAME_BYTES:
        raise _too_long()


def is_archived(name_or_path: str) -> bool:
    return name_or_path.startswith(ARCHIVE)


def original_of_sync_copy(path: str) -> str:
    """For a conflict copy made by Syncthing, Dropbox or Nextcloud, the name of the file it copies."""
    copy = _SYNC_COPY.fullmatch(path)
    return fold(copy[1]) if copy else ""


def title(name: str) -> str:
    return " ".join(word.capitalize() for word in fold(name).removeprefix(ARCHIVE).split("-"))


def _too_long() -> TooLarge:
    return TooLarge(Message("files.name_too_long", limit=MAX_NAME_BYTES))


def path_of(folder: str, filename: str) -> str | None:
    """The memory file that a directory entry stands for. Hidden and editor files stand for none."""
    if filename.startswith(".") and filename.endswith(EVICTED):
        filename = filename[1 : -len(EVICTED)]
    if filename[-3:].lower() != ".md" or filename.startswith((".", "~$")):
        return None
    return folder + filename if can_be_shown(filename) else None


def can_be_shown(filename: str) -> bool:
    return filename.isprintable() or not any(c < " " or "\ud800" <= c <= "\udfff" for c in filename)
