"""The difference between two texts, line by line, and within a line that was only partly changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal

from memfabric.markdown import marks
from memfabric.markdown.edits import plain_newlines
from memfabric.markdown.shown_ids import without_ids

Kind = Literal["same", "added", "removed", "gap"]

_CONTEXT = 2
_MOST_PAIRS = 1_000_000  # Matching lines takes quadratic time at worst.
_LONGEST_LINE = 70_000
_WORDS = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Line:
    kind: Kind
    text: str = ""
    changed: tuple[int, int] | None = None  # The part that differs from the line's counterpart.

    @property
    def says_something(self) -> bool:
        """Tell whether the line is more than a blank, a rule, or a heading that only dates and marks an entry."""
        if self.text.startswith("## "):
            return bool(marks.read(self.text.removeprefix("## ")).label)
        return self.text.strip() not in ("", "---")


def lines(before: str | None, after: str | None) -> list[Line]:
    """Return the lines that differ, with a few of those around them."""
    old, new = _split(before), _split(after)
    # Most changes are to a few lines of a long file, so its unchanged ends are not matched.
    head, tail = (max(0, count - _CONTEXT) for count in _shared_ends(old, new))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > _MOST_PAIRS:
        return list(_replaced(old, new))
    shown: list[Line] = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        if shown:
            shown.append(Line("gap"))
        for tag, start, end, new_start, new_end in group:
            if tag == "equal":
                shown += (Line("same", text) for text in old[start:end])
            else:
                shown += _replaced(old[start:end], new[new_start:new_end])
    return shown


def changed(before: str | None, after: str | None) -> list[Line]:
    """Return only the lines that were added or removed."""
    return [line for line in lines(before, after) if line.kind in ("added", "removed")]


def _replaced(old: list[str], new: list[str]) -> Iterator[Line]:
    if len(old) == len(new) == 1:
        words, new_words = _WORDS.findall(old[0]), _WORDS.findall(new[0])
        head, tail = _shared_ends(words, new_words)
        start, kept = len("".join(words[:head])), len("".join(words[len(words) - tail :]))
        if start + kept > 1:  # More than a full stop in common.
            yield Line("removed", old[0], (start, len(old[0]) - kept))
            yield Line("added", new[0], (start, len(new[0]) - kept))
            return
    yield from (Line("removed", text) for text in old)
    yield from (Line("added", text) for text in new)


def _shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    def shared(one: Sequence[str], other: Sequence[str]) -> int:
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))

    head = shared(old, new)
    return head, shared(old[head:][::-1], new[head:][::-1])


def _split(text: str | None) -> list[str]:
    whole = plain_newlines(without_ids(text)).removesuffix("\n").split("\n") if text else []
    return [line[at : at + _LONGEST_LINE] for line in whole for at in range(0, len(line) or 1, _LONGEST_LINE)]
