"""Which entries a file has been given already, so that no import gives it one twice."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import wording

ERASED = "-@"  # It stands for the fingerprint of an entry in a file that has been purged since.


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
