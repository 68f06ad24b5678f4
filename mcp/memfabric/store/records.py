"""Records of removed entries. They travel with sync and backups, so that an old copy cannot bring an entry back."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from memfabric.markdown.document import Document

State = Literal["live", "forgotten", "purged"]


@dataclass(frozen=True, slots=True)
class Record:
    """What last became of an entry. One that was never removed has no record.

    Two entries that have no id share a handle if they have the same date and text. The record of such an entry
    therefore names its file too, and its `id` is `HANDLE@FILE`, with a hash of the path for `FILE`.
    """

    id: str
    folder: str
    counter: int
    state: State

    @property
    def entry_id(self) -> str:
        return self.id.partition("@")[0]

    @property
    def is_sound(self) -> bool:
        """Tell whether a record from elsewhere can be stored, and passed on in JSON."""
        is_short = len(self.id) <= 100 and len(self.folder) <= 900
        return is_short and (self.id + self.folder).isprintable() and 0 <= self.counter < 2**53

    @property
    def rank(self) -> tuple[bool, int, bool]:
        """Return what records are compared by.

        Purged is final, then the higher counter wins, and a tie keeps the entry.
        """
        return self.state == "purged", self.counter, self.state == "live"


def id_in_file(handle: str, path: str) -> str:
    """Return the id of the record for an entry that has only a handle."""
    return f"{handle}@{hashlib.sha256(path.encode(errors='replace')).hexdigest()[:12]}"


def winners(records: Iterable[Record]) -> dict[str, Record]:
    """Return the record that holds for each id."""
    return {record.id: record for record in sorted(records, key=lambda record: record.rank)}


def states(records: Iterable[Record], texts: Mapping[str, str | None]) -> dict[str, State]:
    """Return, by entry id, what the records say of the entries in these files.

    The record of a handle applies in its own file, and wherever a tool has since written that handle as an id.
    """
    written, unwritten = set(), set()
    for path, text in texts.items():
        for entry in Document(text or "").entries:
            if entry.has_id:
                written.add(entry.id)
            else:
                unwritten |= {entry.id, id_in_file(entry.id, path)}
    relevant = (record for record in records if record.id in unwritten or record.entry_id in written)
    return {record.entry_id: record.state for record in sorted(relevant, key=lambda record: record.rank)}
