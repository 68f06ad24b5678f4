"""Joining what both sides added in one place, so that each line stays under its own heading or parent."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from memfabric.markdown.merge.diff import diff
from memfabric.markdown.merge.outline import OURS, TEXT_LEVEL, THEIRS, Line, Output


class Added(NamedTuple):
    line: Line
    side: int
    position: int  # The index of the base's line that it was added before.


def joined(added: Sequence[Added], *, at_end: bool) -> Iterator[Output]:
    """Give the lines of both sides, and those that both added once."""
    theirs, ours = ([each for each in added if each.side == side] for side in (THEIRS, OURS))
    keys = {**_keys(theirs), **_keys(ours)}
    in_theirs = {keys[each.line] for each in theirs}
    position = our_position = 0
    hunks = diff([keys[each.line] for each in theirs], [keys[each.line] for each in ours])
    for start, end, our_start, our_end in *hunks, (len(theirs), len(theirs), len(ours), len(ours)):
        for one, other in zip(theirs[position:start], ours[our_position:our_start], strict=True):
            yield Output(one.line.text, {THEIRS: one.line, OURS: other.line})
        only_ours = _without_repeats(ours[our_start:our_end], keys, in_theirs)
        if start < end and theirs[start].line.is_title:  # It must stay the first line, and is nobody's parent here.
            yield Output(theirs[start].line.text, {THEIRS: theirs[start].line})
            start += 1
        is_last = at_end and end == len(theirs) and our_end == len(ours)
        ranked = [*_ranked(theirs[start:end], at_end=False), *_ranked(only_ours, at_end=is_last)]
        for _, each in sorted(ranked, key=lambda pair: pair[0]):
            yield Output(each.line.text, {each.side: each.line})
        position, our_position = end, our_end


def _keys(added: Sequence[Added]) -> dict[Line, Hashable]:
    """Two added lines are the same if they have one text and stand under the same added lines."""
    keys: dict[Line, Hashable] = {}
    lines = [each.line for each in added]
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        # A title or a sentence does not change what the lines under it mean.
        context = (each for each in line.ancestors() if not each.is_title and (each.level != TEXT_LEVEL or line.fence))
        parent = next(context, None)
        # Two entries of one date are two entries, and two code blocks are two blocks.
        first = following.text if following and (line.is_date or line.opens_fence) else ""
        keys[line] = keys.get(parent) if parent else None, line.text, first
    return keys


def _without_repeats(added: Sequence[Added], keys: dict[Line, Hashable], known: set[Hashable]) -> list[Added]:
    """Leave out what the other side added too, though in another order, unless new lines stand under it."""
    staying: list[Added] = []
    parents: set[Line | None] = set()
    for each in reversed(added):
        line = each.line
        says_something = re.search(r"\w", line.text) and not line.fence
        if line in parents or keys[line] not in known or not says_something:
            staying.append(each)
            parents.add(line.parent)
    return staying[::-1]


def _ranked(added: Sequence[Added], *, at_end: bool) -> Iterator[tuple[tuple[int, bool, int, int], Added]]:
    """Rank each line with the branch that it is in. Deeper branches go first, as they continue what stands before.

    With `at_end`, entries with ids go last, because a token that may only append can send no other order.
    """
    rank = None
    last_text = max((n for n, each in enumerate(added) if not each.line.is_placeholder), default=-1)
    for n, each in enumerate(added):
        level = 0 if at_end and n > last_text else each.line.level
        own = -level, level >= TEXT_LEVEL and bool(each.line.gap), each.position, each.side
        rank = own if rank is None or own[:2] >= rank[:2] else rank
        yield rank, each
