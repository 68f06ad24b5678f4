"""Which entries a file has been given already, so that no import gives one twice or brings back one that was purged."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from datetime import date
from itertools import chain
from typing import NamedTuple

from memfabric.importing.purged_lines import shape
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import wording

Occurrence = tuple[int, date | None]  # An entry's gist and its date.


class Block(NamedTuple):
    """An entry on its way in."""

    gist: int
    day: date | None
    text: str  # From the heading on.
    leeway: int | None  # By how many days its date may differ from that of an earlier import. None for any.
    part: str = ""  # The id that the source has for it.
    as_written: int | None = None  # The gist that an earlier release gave the start of its turn, if that differs.


def gist(entry: Entry) -> int:
    """What an entry says, whenever it was said."""
    return hash(wording(entry))


def occurrences(text: str) -> Counter[Occurrence]:
    return Counter((gist(entry), entry.date) for entry in Document(text).entries)


def not_among(blocks: Sequence[Block], known: Counter[Occurrence]) -> list[Block]:
    """Each known entry accounts for one block: that of its own date, or else the nearest that may have moved."""
    gists = {key for key, _ in known}
    blocks = [block for block in blocks if block.as_written not in gists]
    spare = known.copy()
    alike: dict[int, list[Block]] = defaultdict(list)
    unmatched: dict[int, list[int]] = defaultdict(list)  # Positions, by gist.
    for position, block in enumerate(blocks):
        alike[block.gist].append(block)
        spare[block.gist, block.day] -= 1
        if spare[block.gist, block.day] < 0:
            unmatched[block.gist].append(position)
    for key, day in spare.elements():
        # If a daily event has moved by a day, the entry and the block that are left over are at its two ends.
        if unmatched[key] and any(each.leeway is None or _apart(each.day, day) <= each.leeway for each in alike[key]):
            unmatched[key].remove(min(unmatched[key], key=lambda position: _apart(blocks[position].day, day)))
    return [blocks[position] for position in sorted(chain.from_iterable(unmatched.values()))]


def not_purged(blocks: Sequence[Block], purged: Counter[str], known: Set[str], *, in_order: bool) -> list[Block]:
    """Without those whose only unknown lines are shaped like purged ones.

    Where new entries come after the old, each purged line accounts for one. Otherwise all of its shape stay out.
    """
    spare, found, kept = purged.copy(), set[str](), []
    for block in blocks:
        heading, *lines = block.text.splitlines()
        has_name = len(heading.split()) > 3  # Of an attachment or a document, after the date and the speaker.
        unknown = {line for line in [heading] * has_name + lines if line.strip() and line not in known}
        shapes = Counter(map(shape, unknown - found))
        if unknown and (shapes <= spare if in_order else shapes.keys() <= purged.keys()):
            spare -= shapes
            found |= unknown
        else:
            kept.append(block)
    return kept


def _apart(one: date | None, other: date | None) -> int:
    return abs((one - other).days) if one and other else 0
