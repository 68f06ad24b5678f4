"""A file's past, entry by entry: what each edit replaced, at a cost that follows the edit and not the file."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from memfabric.markdown.document import outline
from memfabric.markdown.parts import parts
from memfabric.store.history import delta


class Hunk(NamedTuple):
    """A run of a version's parts, and the parts that the version before it had in their place."""

    span: slice
    older: list[str]


class Version:
    """A text as a row of parts."""

    def __init__(self, row: Iterable[str]) -> None:
        self.parts = list(row)
        self._bounds = list(accumulate(map(len, self.parts), initial=0))

    def hunks(self, back: str) -> list[Hunk]:
        """Where the text that a delta leads to differs from this one."""
        steps, bounds, count = delta.decode(back), self._bounds, len(self.parts)
        match steps:
            case [[0, int(length)]] if bounds[kept := bisect_left(bounds, length, hi=count)] == length:
                return [Hunk(slice(kept, count), [])]
        hunks, position, loose = [], 0, ""
        for step in steps:
            if isinstance(step, str):
                loose += step
                continue
            # A part stays as it is if its neighbours' edges are copied with it. They decide where it starts and ends.
            start, end = step
            first, last = max(position, bisect_right(bounds, start)), bisect_left(bounds, end, hi=count) - 1
            if first < last and not self._text(bounds[last], end).strip():
                last -= 1
            if first < last and not outline(older := loose + self._text(start, bounds[first])).open_fence:
                hunks.append(Hunk(slice(position, first), parts(older)))
                position, loose, start = last, "", bounds[last]
            loose += self._text(start, end)
        hunks.append(Hunk(slice(position, count), parts(loose)))
        return [hunk for hunk in hunks if hunk.older != self.parts[hunk.span]]

    def go_back(self, hunks: Sequence[Hunk]) -> None:
        for hunk in reversed(hunks):
            self.parts[hunk.span] = hunk.older
        if hunks:
            first = hunks[0].span.start
            self._bounds[first:] = accumulate(map(len, self.parts[first:]), initial=self._bounds[first])

    def delta(self, hunks: Sequence[Hunk]) -> str:
        """The delta that `hunks` stand for."""
        steps: list[delta.Step] = []
        position = 0
        for hunk in hunks:
            start, end = self._bounds[hunk.span.start], self._bounds[hunk.span.stop]
            steps.append([position, start])
            for step in delta.steps_between(self._text(start, end), "".join(hunk.older)):
                steps.append(step if isinstance(step, str) else [start + step[0], start + step[1]])
            position = end
        return delta.encode([*steps, [position, self._bounds[-1]]])

    def _text(self, start: int, end: int) -> str:
        first, last = bisect_right(self._bounds, start) - 1, bisect_left(self._bounds, end)
        return "".join(self.parts[first:last])[start - self._bounds[first] : end - self._bounds[first]]
