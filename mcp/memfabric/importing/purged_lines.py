"""Knowing a purged line again by its shape and its place, when nothing else of it is kept."""

from collections.abc import Callable, Set
from difflib import SequenceMatcher
from itertools import pairwise

MASK = "\ufdd0"  # Opens what stands for a purged line. Unicode keeps this character out of text.


def shape(line: str) -> str:
    """How many characters and how many words."""
    return f"{len(line.strip())}.{len(line.split())}"


def masked(text: str, purged: Set[str], cleaned: str) -> str:
    """With a mask in place of each line that was purged, or that is not in the `cleaned` text."""
    kept = set(cleaned.splitlines()) - purged
    return "".join(_masking(text, lambda line: line not in kept))


def masked_like(earlier: str, text: str) -> str:
    """A later version of a masked text's original, with the same lines masked.

    A purged line that has been edited since cannot be told from its neighbours, so that passage stays as it was.
    """
    if MASK not in earlier:
        return text
    old, known = earlier.splitlines(keepends=True), set(earlier.splitlines())
    written = list(filter(str.strip, text.splitlines()))
    unknown = {line for line in written if line not in known}
    alike = {line for line in unknown if MASK + shape(line) in known}
    # Dated headings all have one shape, so one that heads new text is taken for new.
    fresh = unknown - alike
    alike -= {line for line, following in pairwise(written) if line.startswith("#") and following in fresh}
    new = _masking(text, alike.__contains__)
    missing = {line for line in old if line.startswith(MASK)} - set(new)
    # Blank lines match nothing, so a passage is all that lies between two unchanged lines of text.
    one, other = ([line.strip() or (side, n) for n, line in enumerate(lines)] for side, lines in enumerate((old, new)))
    result = []
    for _, low, high, start, end in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        is_edited = not missing.isdisjoint(old[low:high]) and any(map(str.strip, new[start:end]))
        result += old[low:high] if is_edited else new[start:end]
    return "".join(result)


def without_masks(text: str) -> str:
    return "".join(line for line in text.splitlines(keepends=True) if not line.startswith(MASK))


def _masking(text: str, is_purged: Callable[[str], bool]) -> list[str]:
    return [
        f"{MASK}{shape(line)}\n" if line.strip() and not line.startswith(MASK) and is_purged(line) else whole
        for line, whole in zip(text.splitlines(), text.splitlines(keepends=True), strict=True)
    ]
