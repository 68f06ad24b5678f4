"""The stated limits, and what fits within one."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

MAX_TOPIC_BYTES = 1024**2
MAX_ARCHIVE_BYTES = 16 * 1024**2
MAX_ENTRY_BYTES = 64 * 1024
MAX_UPLOAD_BYTES = 1024**3
MAX_OPERATIONS = 100
MAX_DESCRIPTION_CHARACTERS = 300
PAGE_BYTES = 30_000  # The most of one file that a model sees in one reply.
COMFORTABLE_BYTES = 3 * 1024
COMING_UP_DAYS = 14
OPENING_CHARACTERS = 20_000  # This is the default size of the opening.
LEAST_OPENING_CHARACTERS = 3000


def fitting(sizes: Sequence[int], room: int, first: Iterable[int] = ()) -> list[int]:
    """Return the positions of as many things as fit.

    Those in `first` are chosen before the rest, which are taken from both ends.
    """
    kept = []
    for place in dict.fromkeys([*first, *both_ends(range(len(sizes)))]):
        if sizes[place] <= room:
            kept.append(place)
            room -= sizes[place]
    return sorted(kept)


def both_ends(things: Sequence[T]) -> list[T]:
    """Order things from the outside in, as a list opens with the basics and ends with the latest."""
    return [things[place // 2 if place % 2 else -1 - place // 2] for place in range(len(things))]
