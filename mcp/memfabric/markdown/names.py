"""Names, and the paths they stand for.

A *path* is a file's real place in the memory dir: `People/Maya Okafor.md`. A *name* is what callers use, the path
folded part by part: `people/maya-okafor`. A *folder* goes by its folded name too, and the top one is "". An `archive/`
counts as part of the folder that it is in. No name reaches the rules: the owner's have the path `RULES`, and a
folder's are a hidden file in it.
"""

import re
import unicodedata
from functools import lru_cache

from memfabric.errors import Invalid, TooLarge

ARCHIVE = "archive/"
RULES = "system/rules.md"
FOLDER_RULES = ".memfabric-rules.md"
MAX_NAME_BYTES = 200  # The limit is on a name's last part.
EVICTED = ".icloud"  # The placeholder of a file that iCloud has offloaded ends so.

_LONGEST_SPELLING = 1000
_ALREADY_KEBAB = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$|^(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\.|$)', re.I)
_SYNC_COPY = re.compile(r"(.+?)(?:\.sync-conflict-\d+-\d+.*| \([^()]*conflicted copy.*\))\.md", re.I)
_NOT_IN_A_NOTES_NAME = re.compile(r'[\\/:*?"<>|#^\[\]~]')
_SPELLED = {"+": "-plus-", "#": "-sharp-"}


def kebab(text: str) -> str:
    """Spell text as a name: `C++ Tips` gives `c-plus-plus-tips`.

    Text with no letter or digit gives the empty string.
    """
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
def fold(path: str) -> str:
    """Return the name that a path stands for, or the empty string if there is none."""
    directory, _, filename = path.strip().rpartition("/")
    last = flatten(filename)
    return last and join(fold_folder(directory), last)


@lru_cache(maxsize=4096)
def fold_folder(directory: str) -> str:
    """Return the name of a directory. A part with no letter or digit, such as an emoji, stays as it is."""
    return "/".join(kebab(part) or unicodedata.normalize("NFC", part.strip()) for part in parts(directory))


def flatten(spelling: str) -> str:
    """Spell text as a name's last part, in which a slash becomes a hyphen."""
    spelling = spelling.strip()
    return kebab(spelling[:-3] if spelling.lower().endswith(".md") else spelling)


def parts(directory: str) -> list[str]:
    """Split a directory's path, leaving out `.` and `..` so that no spelling leads anywhere but down."""
    return [part for part in directory.split("/") if part.replace(".", "").strip()]


def join(*pieces: str) -> str:
    return "/".join(filter(None, pieces))


def stem(name: str) -> str:
    """Return a name's last part."""
    return name.rpartition("/")[2]


def folder_of(name_or_path: str) -> str:
    """Return the folder that a file belongs to, whether it is a topic there or in its archive."""
    return f"/{fold_folder(name_or_path.rpartition('/')[0])}/".partition(f"/{ARCHIVE}")[0].strip("/")


def in_archive(name: str) -> str:
    """Return the name that a file would have in its folder's archive."""
    return join(folder_of(name), ARCHIVE + stem(name))


def label(path: str) -> str:
    """Return what history calls a path."""
    return path if is_rules(path) else fold(path) or path


def is_rules(path: str) -> bool:
    return path == RULES or path.endswith(f"/{FOLDER_RULES}")


def windows_allows(part: str) -> bool:
    """Tell whether Windows allows a name for a file or a folder. It reserves some characters, and devices' names."""
    return not _NOT_ON_WINDOWS.search(part)


def new_path(name: str) -> str:
    """Return the path for a new file, which is valid on Linux, macOS and Windows."""
    check_length(name)
    *folders, last = name.strip().split("/")
    return note_path("/".join(map(new_part, [*parts("/".join(folders)), flatten(last) or last])) + ".md")


def new_part(spelling: str) -> str:
    """Return one part of a new path: a folder's own name, or a file's without its ending."""
    if not (part := kebab(spelling)):
        raise Invalid(f"The name {spelling!r} has no letter or digit. Use words, such as sarah-career.")
    if len(part.encode()) > MAX_NAME_BYTES:
        raise _too_long()
    if not windows_allows(part):
        raise Invalid(f"Windows reserves the name {part}. Add a word, such as {part}-notes.")
    return part


def note_path(place: str) -> str:
    """Return the path for a note at this place. One whose place reads as `RULES` is told apart by `./`."""
    return f"./{place}" if place == RULES else place


def check_length(spelling: str) -> None:
    """Refuse at once what is too long to be any file's name, however it is spelled."""
    if len(spelling) > _LONGEST_SPELLING:
        raise _too_long()


def is_archived(name_or_path: str) -> bool:
    return "/" in name_or_path and f"/{ARCHIVE}" in f"/{fold_folder(name_or_path.rpartition('/')[0])}/"


def original_of_sync_copy(path: str) -> str:
    """Return the name of the file that a conflict copy of Syncthing, Dropbox or Nextcloud was made from."""
    copy = _SYNC_COPY.fullmatch(path)
    return fold(copy[1]) if copy else ""


def title(name: str, spelling: str = "") -> str:
    """Return the title for a new file: the words that the caller typed, or else its name's, capitalized."""
    return typed_words(name, spelling) or " ".join(word.capitalize() for word in stem(fold(name)).split("-"))


def typed_words(name: str, spelling: str) -> str:
    """Return the end of a spelling that stands for a name's last part, unless it is only a slug such as `my-notes`."""
    pieces = re.sub(r"(?i)\.md$", "", " ".join(spelling.split())).split("/")
    endings = ("/".join(pieces[start:]).strip() for start in reversed(range(len(pieces))))
    words = next((each for each in endings if kebab(each) == stem(fold(name))), "")
    return words if words.isprintable() and (" " in words or words != words.lower()) else ""


def spelled_as_typed(path: str, spelling: str) -> str:
    """Give a new path's file the name that was typed, as in a vault, without what a disk or a link refuses."""
    filename = " ".join(_NOT_IN_A_NOTES_NAME.sub(" ", typed_words(path, spelling)).split()).strip(". ")
    typed = note_path(join(path.rpartition("/")[0], f"{unicodedata.normalize('NFC', filename)}.md"))
    is_valid = len(filename.encode()) <= MAX_NAME_BYTES and windows_allows(filename)
    return typed if filename and is_valid and fold(typed) == fold(path) else path


def path_of(folder: str, filename: str) -> str | None:
    """Return the memory file that a directory entry stands for. Hidden and editor files stand for none."""
    if filename.startswith(".") and filename.endswith(EVICTED):
        filename = filename[1 : -len(EVICTED)]
    if filename[-3:].lower() != ".md" or filename.startswith((".", "~$")):
        return None
    return note_path(folder + filename) if can_be_shown(filename) else None


def can_be_shown(filename: str) -> bool:
    """Tell whether a file's name is free of control characters and of bytes that are not UTF-8."""
    return filename.isprintable() or not any(c < " " or "\ud800" <= c <= "\udfff" for c in filename)


def _too_long() -> TooLarge:
    return TooLarge(f"A name may have {MAX_NAME_BYTES} bytes at most. Use a few words, such as sarah-career.")
