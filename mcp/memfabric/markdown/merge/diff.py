"""The difference between two lists of lines, and diff3 for changes that do not touch.

Several shortest differences often exist. This module chooses among them as git does, so that a merge which is clean
for git gives the same text here.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_MOST_EDITS = 256  # Past this many from each end, a difference that is not the shortest will do.


class Hunk(NamedTuple):
    """The lines `old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def diff(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    removed, added = _changed_lines(old, new)
    _slide(old, removed, added)
    _slide(new, added, removed)
    hunks = []
    i = j = 0
    while i < len(old) or j < len(new):
        end, new_end = _end_of_run(removed, i), _end_of_run(added, j)
        if (end, new_end) != (i, j):
            hunks.append(Hunk(i, end, j, new_end))
        i, j = end + 1, new_end + 1
    return hunks


def diff3(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str] | None:
    """Apply both sides' changes to `base`. Return None if two different changes overlap or touch."""
    sides = ours, theirs
    hunks = sorted((hunk, side) for side, lines in enumerate(sides) for hunk in diff(base, lines))
    merged: list[str] = []
    position = 0
    for start, end, touching in _clusters(hunks):
        versions = []
        for side, lines in enumerate(sides):
            if own := [hunk for hunk, of in touching if of == side]:
                first, last = own[0], own[-1]
                versions.append(lines[first.new_start - (first.start - start) : last.new_end + (end - last.end)])
        if versions[0] != versions[-1]:
            return None
        merged += [*base[position:start], *versions[0]]
        position = end
    return [*merged, *base[position:]]


def _clusters(hunks: Sequence[tuple[Hunk, int]]) -> Iterator[tuple[int, int, Sequence[tuple[Hunk, int]]]]:
    """Group sorted hunks that overlap or touch, and give each group's range in the base."""
    first = 0
    while first < len(hunks):
        last, end = first + 1, hunks[first][0].end
        while last < len(hunks) and hunks[last][0].start <= end:
            last, end = last + 1, max(end, hunks[last][0].end)
        yield hunks[first][0].start, end, hunks[first:last]
        first = last


def _changed_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[list[bool], list[bool]]:
    """Say for each line of both lists whether it is outside their longest common subsequence."""
    removed, added = [False] * len(old), [False] * len(new)
    start, end, new_start, new_end = _trimmed(old, new, Hunk(0, len(old), 0, len(new)))
    # A line that the other list lacks is certainly changed. Leaving those out makes the search short.
    in_old, in_new = set(old), set(new)
    removed[start:end] = (line not in in_new for line in old[start:end])
    added[new_start:new_end] = (line not in in_old for line in new[new_start:new_end])
    places = [i for i in range(start, end) if not removed[i]]
    new_places = [j for j in range(new_start, new_end) if not added[j]]
    a, b = [old[i] for i in places], [new[j] for j in new_places]

    boxes = [Hunk(0, len(a), 0, len(b))]
    while boxes:
        box = _trimmed(a, b, boxes.pop())
        if box.start < box.end and box.new_start < box.new_end:
            x, y = _middle(a, b, box)
            boxes += [Hunk(box.start, x, box.new_start, y), Hunk(x, box.end, y, box.new_end)]
            continue
        for i in places[box.start : box.end]:
            removed[i] = True
        for j in new_places[box.new_start : box.new_end]:
            added[j] = True
    return removed, added


def _trimmed(a: Sequence[Hashable], b: Sequence[Hashable], box: Hunk) -> Hunk:
    """Shrink a box by the lines that are equal at its start and at its end."""
    start, end, new_start, new_end = box
    while start < end and new_start < new_end and a[start] == b[new_start]:
        start, new_start = start + 1, new_start + 1
    while start < end and new_start < new_end and a[end - 1] == b[new_end - 1]:
        end, new_end = end - 1, new_end - 1
    return Hunk(start, end, new_start, new_end)


def _middle(a: Sequence[Hashable], b: Sequence[Hashable], box: Hunk) -> tuple[int, int]:
    """Find a point on a shortest path through a box by searching from both corners (Myers, 1986).

    Each search keeps, for every diagonal `x - y`, the furthest `x` that it has reached.
    """
    left, right, top, bottom = box
    forward, backward = {left - top: left}, {right - bottom: right}
    meets_going_forward = (left - top - right + bottom) % 2 == 1

    def diagonals(reached: dict[int, int]) -> Iterator[int]:
        around = range(max(reached) + 1, min(reached) - 2, -2)
        return (diagonal for diagonal in around if left - bottom <= diagonal <= right - top)

    for _ in range(_MOST_EDITS):
        previous, forward = forward, {}
        for diagonal in diagonals(previous):
            x = max(previous.get(diagonal - 1, -2) + 1, previous.get(diagonal + 1, -1))
            while x < right and x - diagonal < bottom and a[x] == b[x - diagonal]:
                x += 1
            forward[diagonal] = x
            if meets_going_forward and diagonal in backward and backward[diagonal] <= x:
                return x, x - diagonal
        previous, backward = backward, {}
        for diagonal in diagonals(previous):
            x = min(previous.get(diagonal - 1, right + 1), previous.get(diagonal + 1, right + 2) - 1)
            while x > left and x - diagonal > top and a[x - 1] == b[x - diagonal - 1]:
                x -= 1
            backward[diagonal] = x
            if not meets_going_forward and diagonal in forward and x <= forward[diagonal]:
                return x, x - diagonal
    inside = ((x, x - diagonal) for diagonal, x in forward.items() if x <= right and x - diagonal <= bottom)
    return max(inside, key=sum)


def _slide(lines: Sequence[Hashable], changed: list[bool], changed_opposite: Sequence[bool]) -> None:
    """Move each run of changed lines as far down as equal lines allow, or else to where it faces the other list's run.

    A run's `gap` is the number of unchanged lines before it. Runs of two lists face each other if their gaps are equal.
    """
    opposite_gaps, gap = set(), 0
    for is_changed in changed_opposite:
        if is_changed:
            opposite_gaps.add(gap)
        else:
            gap += 1

    start = end = gap = 0

    def move_up() -> bool:
        nonlocal start, end, gap
        if start == 0 or lines[start - 1] != lines[end - 1]:
            return False
        start, end, gap = start - 1, end - 1, gap - 1
        changed[start], changed[end] = True, False
        while start and changed[start - 1]:
            start -= 1
        return True

    def move_down() -> bool:
        nonlocal start, end, gap
        if end == len(lines) or lines[start] != lines[end]:
            return False
        changed[start], changed[end] = False, True
        start, end, gap = start + 1, _end_of_run(changed, end), gap + 1
        return True

    while start < len(lines):
        end = _end_of_run(changed, start)
        size, can_face = 0, False
        while size != end - start:  # A run that has swallowed another may be able to move further.
            size = end - start
            while move_up():
                pass
            can_face = gap in opposite_gaps
            while move_down():
                can_face = can_face or gap in opposite_gaps
        while can_face and gap not in opposite_gaps:
            move_up()
        start, gap = end + 1, gap + 1


def _end_of_run(changed: Sequence[bool], position: int) -> int:
    while position < len(changed) and changed[position]:
        position += 1
    return position
