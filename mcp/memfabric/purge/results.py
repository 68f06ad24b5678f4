"""What a purge would erase, what it erased, and what it could not."""

import datetime
import re
from dataclasses import dataclass

_SHORTEST_BYTES = 3  # Three Latin letters, or one Chinese character.


@dataclass(frozen=True)
class Purged:
    files: tuple[str, ...]  # Those erased, or those that the text was cut from.
    histories: int  # How many files' histories were cleaned.
    spared: tuple[str, ...]  # What still holds some of the text, and why.
    unread: tuple[str, ...] = ()  # Why each file that could not be searched could not.
    earlier_names: tuple[str, ...] = ()  # Of what was renamed or merged into the file. Others may have them now.


@dataclass(frozen=True)
class Doomed:
    """An entry, or an earlier wording of one, that a purge would erase or cut."""

    name: str  # Of its file.
    date: datetime.date | None
    text: str  # Of a long one, the part round the first match.
    left: str = ""  # What would stay of it.
    is_current: bool = False  # Whether a file has it now, and not only history.


@dataclass(frozen=True)
class PurgePreview:
    entries: tuple[Doomed, ...]
    files: tuple[str, ...]  # Those that would be erased, or changed.
    earlier_names: tuple[str, ...] = ()
    is_current: bool = False  # Whether it would take anything out of today's memory.

    @property
    def leaves_remains(self) -> bool:
        return any(entry.left for entry in self.entries)

    def beyond(self, wider: "PurgePreview") -> tuple[Doomed, ...]:
        """The entries that a wider purge would take and this one would not touch."""
        own = {(entry.date, entry.text) for entry in self.entries}
        return tuple(entry for entry in wider.entries if (entry.date, entry.text) not in own)


def can_be_purged(passage: str) -> bool:
    """Not a code fence or a stray letter, which many other texts have too."""
    return bool(re.search(r"\w", passage)) and not (is_too_short(passage) or re.fullmatch(r"\s*[`~]{3,}\w*", passage))


def is_too_short(text: str) -> bool:
    return len(text.strip().encode(errors="replace")) < _SHORTEST_BYTES
