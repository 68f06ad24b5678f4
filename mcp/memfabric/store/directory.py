"""One directory of the memory dir, as it was last listed."""

import re
import unicodedata
from itertools import filterfalse

from memfabric.markdown import names

_PLAIN = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*\.md")


class Directory:
    """A directory's entries by name. Only those that are new since the last listing are worked out again."""

    def __init__(self, path: str) -> None:
        self.path = path  # Empty, or ending in a slash.
        self.entries: set[str] = set()  # In Unicode's composed form. A subdirectory's ends in a slash.
        self.spellings: dict[str, str] = {}  # For each entry that the disk has in another form, that form.
        self.stamp = ""  # That of the directory itself, from just before the listing.
        self.notes: dict[str, tuple[str, ...]] = {}  # Paths, by the last part of their name.
        self.subdirectories: dict[str, tuple[str, ...]] = {}  # Paths, by the last part of their folder's name.
        self.others: set[str] = set()  # The entries that are neither: attachments, links and hidden files.

    def update(self, on_disk: set[str], stamp: str) -> None:
        self.spellings = _other_forms(on_disk)
        entries = on_disk - set(self.spellings.values()) | self.spellings.keys() if self.spellings else on_disk
        for entry in (*(self.entries - entries), *(entries - self.entries)):
            present = entry in entries
            # Most files are named as the tools name them, and a new process has thousands to get through.
            if present and _PLAIN.fullmatch(entry) and entry[:-3] not in self.notes:
                self.notes[entry[:-3]] = (names.note_path(self.path + entry),)
            elif path := names.path_of(self.path, entry):
                _place(self.notes, names.stem(names.fold(path)), path, present)
            elif entry.endswith("/") and not entry.startswith(".") and names.can_be_shown(entry):
                _place(self.subdirectories, names.fold_folder(entry), self.path + entry, present)
            elif present:
                self.others.add(entry)
            else:
                self.others.discard(entry)
        self.entries, self.stamp = entries, stamp


def _other_forms(on_disk: set[str]) -> dict[str, str]:
    """Map composed names to the disk's form of them, as Macs have long stored `é` as two characters.

    If a disk has a name in both forms, each keeps its own.
    """
    composed = {unicodedata.normalize("NFC", entry): entry for entry in sorted(filterfalse(str.isascii, on_disk))}
    return {name: entry for name, entry in composed.items() if name not in on_disk}


def _place(table: dict[str, tuple[str, ...]], name: str, path: str, present: bool) -> None:
    others = {other for other in table.get(name, ()) if other != path}
    if paths := others | {path} if present else others:
        table[name] = tuple(sorted(paths))
    else:
        table.pop(name, None)
