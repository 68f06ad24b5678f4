"""What a file has been given already, so that no import gives it an entry twice or brings back what was removed."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from memfabric.importing import origins
from memfabric.importing.origins import ImportRecord
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import wording
from memfabric.store.draft import Draft

if TYPE_CHECKING:  # The digest uses this module, and has no need of a batch.
    from memfabric.importing.batch import Batch

PURGED = "Text was purged from its file here, so nothing is added to it. --force takes it, purged text included."
DELETED = "Its file was deleted here. --force brings it back."


class Block(NamedTuple):
    """An entry on its way in."""

    text: str  # From the heading on.
    content_hash: str
    day: date | None
    leeway: int | None  # By how many days its date may differ from that of an earlier import. None allows any.
    part: str = ""  # The id that the source has for it.

    @property
    def fingerprint(self) -> str:
        return f"{self.content_hash}@{self.day or ''}"


def content_hash(entry: Entry) -> str:
    """Return a hash of what an entry says, whenever it was said."""
    return hashlib.sha256(wording(entry).encode()).hexdigest()[:16]


def fingerprint(entry: Entry) -> str:
    return f"{content_hash(entry)}@{entry.date or ''}"


def fingerprints(text: str) -> Counter[str]:
    return Counter(map(fingerprint, Document(text).entries))


def hash_in(fingerprint: str) -> str:
    return fingerprint.partition("@")[0]


def joined(blocks: Iterable[Block]) -> str:
    """Return the fingerprints of blocks as a record holds them."""
    return " ".join(block.fingerprint for block in blocks)


def not_among(blocks: Sequence[Block], known: Counter[str]) -> list[Block]:
    """Return the new blocks. A known entry accounts for the block of its date, or else the nearest that may be it."""
    spare = known.copy()
    alike: dict[str, list[Block]] = defaultdict(list)
    unmatched: dict[str, list[int]] = defaultdict(list)  # Positions, by content hash.
    for position, block in enumerate(blocks):
        alike[block.content_hash].append(block)
        spare[block.fingerprint] -= 1
        if spare[block.fingerprint] < 0:
            unmatched[block.content_hash].append(position)
    for each in spare.elements():
        key, _, written = each.partition("@")
        day = date.fromisoformat(written) if written else None
        # If a daily event has moved by a day, the entry and the block that are left over are at its two ends.
        if unmatched[key] and any(one.leeway is None or _apart(one.day, day) <= one.leeway for one in alike[key]):
            unmatched[key].remove(min(unmatched[key], key=lambda position: _apart(blocks[position].day, day)))
    return [blocks[position] for position in sorted(chain.from_iterable(unmatched.values()))]


def _apart(one: date | None, other: date | None) -> int:
    return abs((one - other).days) if one and other else 0


class Past:
    """What has become of one chat, topic or note since it was imported."""

    def __init__(self, batch: "Batch", draft: Draft, records: Sequence[ImportRecord], paths: Iterable[str]) -> None:
        """`paths` are files that may hold it without a record, such as the one of its name."""
        self._batch, self._draft, self.records = batch, draft, records
        self.standing = [each for each in records if each.stands and each.paths and batch.to.covers(each.folder)]
        candidates = dict.fromkeys([*paths, *(each.paths[-1] for each in self.standing)])
        self.files = [path for path in candidates if draft.get(path)]  # The last of them takes what is new.

    def obstacle(self, target: str) -> str:
        """Return why nothing may be added to the file at `target`, or "". A forced import clears it for later ones."""
        # A purge counts in whichever folder it was, and also if the import was undone before it.
        last = next((each for each in reversed(self.records) if each.stands or each.is_purged), None)
        seen = {mark for each in self.records if each.stands for mark in each.marks.split()}
        if (last and last.is_purged) or self._batch.marks([target, *self.files]) - seen:
            return PURGED
        return DELETED if self.is_deleted() else ""

    def is_deleted(self) -> bool:
        return not self.files and any(origins.is_deleted(self._batch.view, each.paths[-1]) for each in self.standing)

    def new_among(self, blocks: Sequence[Block]) -> list[Block]:
        """Return the blocks that are in none of the files, and were not brought and then corrected or forgotten."""
        held = sum((fingerprints(file.text) for file in map(self._draft.get, self.files) if file), Counter[str]())
        new = not_among(blocks, held if self.is_deleted() else held | self.brought())
        self._batch.tally.known += len(blocks) - len(new)
        return new

    def brought(self) -> Counter[str]:
        """Return the fingerprints of what imports have brought. Of a fact with an id, only the last wording counts."""
        records = [*(each for each in self.standing if not each.part), *self.parts().values()]
        return Counter(each for record in records for each in record.brought.split())

    def parts(self) -> dict[str, ImportRecord]:
        return {each.part: each for each in self.standing if each.part}
