"""A file's past, entry by entry: what each edit replaced, at a cost that follows the edit and not the file."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from memfabric.markdown.document import outline
from memfabric.markdown.parts import parts
from memfabric.store.history import delta

_BLOCK = 64  # Parts. Places are kept for blocks of them, so that an edit need not move thousands.


class Hunk(NamedTuple):
    """A run of a version's parts, and the parts that the version before it had in their place."""

    span: slice
    older: list[str]


class Version:
    """A text as a row of parts."""

    def __init__(self, row: Iterable[str]) -> None:
        self.parts = list(row)
        self._block_starts = [0]
        self._measure(0)

    def hunks(self, back: str) -> list[Hunk]:
        """Where the text that a delta leads to differs from this one."""
        steps, count = delta.decode(back), len(self.parts)
        match steps:
            case [[0, int(length)]] if self._start(kept := self._part_at(length)) == length:
                return [Hunk(slice(kept, count), [])]
        found, position, loose = [], 0, ""
        for step in steps:
            if isinstance(step, str):
                loose += step
                continue
            # A part stays as it is if its neighbours' edges are copied with it. They decide where it starts and ends.
            start, end = step
            first, last = max(position, self._part_at(start) + 1), self._part_at(end - 1)
            if first < last and not self._text(self._start(last), end).strip():
                last -= 1
            if first < last and not _ends_in_code(older := loose + self._text(start, self._start(first))):
                found.append((slice(position, first), older))
                position, loose, start = last, "", self._start(last)
            loose += self._text(start, end)
        found.append((slice(position, count), loose))
        return [Hunk(span, parts(older)) for span, older in found if older != "".join(self.parts[span])]

    def go_back(self, hunks: Sequence[Hunk]) -> None:
        for span, older in reversed(hunks):
            newer, self.parts[span] = self.parts[span], older
            if len(older) != len(newer):
                self._measure(span.start)
                continue
            for index, (old, new) in enumerate(zip(older, newer, strict=True), span.start):
                if growth := len(old) - len(new):
                    later = slice(index // _BLOCK + 1, None)
                    self._block_starts[later] = [start + growth for start in self._block_starts[later]]

    def delta(self, hunks: Sequence[Hunk]) -> str:
        """The delta that `hunks` stand for."""
        steps: list[delta.Step] = []
        position = 0
        for span, older in hunks:
            start, newer = self._start(span.start), "".join(self.parts[span])
            steps.append([position, start])
            for step in delta.steps_between(newer, "".join(older)):
                steps.append(step if isinstance(step, str) else [start + step[0], start + step[1]])
            position = start + len(newer)
        return delta.encode([*steps, [position, self._start(len(self.parts))]])

    def _measure(self, first: int) -> None:
        block = first // _BLOCK
        starts = accumulate(map(len, self.parts[block * _BLOCK :]), initial=self._block_starts[block])
        self._block_starts[block:] = list(starts)[::_BLOCK]

    def _start(self, index: int) -> int:
        return self._block_starts[index // _BLOCK] + sum(map(len, self.parts[index - index % _BLOCK : index]))

    def _part_at(self, place: int) -> int:
        """For the end of the text, that is one past the last."""
        block = max(0, bisect_right(self._block_starts, place) - 1)
        ends = accumulate(map(len, self.parts[block * _BLOCK : (block + 1) * _BLOCK]))
        return block * _BLOCK + bisect_right(list(ends), place - self._block_starts[block])

    def _text(self, start: int, end: int) -> str:
        first = self._part_at(start)
        offset = self._start(first)
        return "".join(self.parts[first : self._part_at(end) + 1])[start - offset : end - offset]


def _ends_in_code(text: str) -> bool:
    return ("```" in text or "~~~" in text) and bool(outline(text).open_fence)
