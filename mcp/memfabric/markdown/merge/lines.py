"""The second rule of the merge: text that is no entry with an id merges by lines.

Changes that do not touch are merged by diff3, unless that would keep a line that one side moved and the other removed.
Otherwise each side's changes are cut as small as is certain, and only those to the same lines are a conflict.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from memfabric.markdown import conflicts, marks
from memfabric.markdown.merge import fields
from memfabric.markdown.merge.choices import Choices, changed, collide
from memfabric.markdown.merge.diff import diff, diff3
from memfabric.markdown.merge.outline import (
    OURS,
    TEXT_LEVEL,
    THEIRS,
    Change,
    Line,
    Output,
    bare,
    changes,
    has_words,
    read_lines,
    written,
)


def merge_lines(base: str, ours: str, theirs: str, choices: Choices) -> str:
    """Merge three texts whose lines end in a line feed."""
    if not collide(base, ours, theirs):
        return changed(base, ours, theirs)
    texts = base, ours, theirs
    versions = [re.findall(r".*\n|.+", text) for text in texts]
    if (clean := diff3(*versions)) is not None and not _brings_back(clean, *versions):
        return "".join(clean)
    old, mine, other = (read_lines(f"{text}\n") for text in texts)
    merged = _Merge(old, (other, mine), choices).text()
    return merged + changed(*map(_ending, texts)) if merged else ""


def _ending(text: str) -> str:
    """Return the line end and the blank lines after a text's last word."""
    return text[len(text.rstrip()) :].lstrip(" \t") if text.strip() else "\n"


def _brings_back(merged: list[str], base: list[str], ours: list[str], theirs: list[str]) -> bool:
    """Tell whether a merge has a line that one side has removed, and that the other has not written a second time."""
    in_merged, in_base, in_ours, in_theirs = (Counter(map(bare, lines)) for lines in (merged, base, ours, theirs))
    return any(in_base[line] == in_ours[line] + in_theirs[line] == 1 and has_words(line) for line in in_merged)


class _Added(NamedTuple):
    line: Line
    side: int
    position: int  # It was added before the base's line of this index.


class _Claim(NamedTuple):
    """The lines of the base that one side's change depends on. An addition mostly claims none."""

    start: int
    end: int
    side: int
    change: Change


@dataclass
class _Dispute:
    """Changes that claim the same lines of the base, by side."""

    start: int
    end: int
    changes: tuple[list[Change], list[Change]] = field(default_factory=lambda: ([], []))

    def needs(self, addition: _Claim) -> bool:
        """Tell whether some of the disputed lines stand under an addition that was made among them."""
        if not self.start < addition.start < self.end:
            return False
        lines = (line for change in self.changes[addition.side] for line in change.new)
        return not {each for line in lines for each in line.ancestors()}.isdisjoint(addition.change.new)


class _Merge:
    """Merges changes that touch. Whatever is given by side has theirs first, at `THEIRS`, and then ours, at `OURS`."""

    def __init__(self, base: list[Line], sides: tuple[list[Line], list[Line]], choices: Choices) -> None:
        self.base, self.sides, self.choices = base, sides, choices
        compared = [changes(base, side) for side in sides]
        self.changes = [found for found, _ in compared]
        self.unchanged = [lines for _, lines in compared]
        # For each side, this says what became of the base's lines that it still has, changed or not.
        self.kept = [
            lines | {each.start: each.new[0] for each in found if each.is_same_line} for found, lines in compared
        ]
        self.replaced: dict[int, list[Output]] = {}  # These stand in the place of a line of the base.

    def text(self) -> str:
        self._merge_single_lines()
        for side in OURS, THEIRS:
            self._drop_what_followed_a_removed_line(side)
        claims = [claim for side in (THEIRS, OURS) for claim in self._claims(side)]
        insertions = [claim for claim in claims if claim.start == claim.end]
        for dispute in _disputes([claim for claim in claims if claim.start < claim.end]):
            for claim in list(filter(dispute.needs, insertions)):
                dispute.changes[claim.side].append(claim.change)
                insertions.remove(claim)
            self.replaced |= {index: [] for index in range(dispute.start, dispute.end)}
            self.replaced[dispute.start] = self._outcome(dispute)
        added: defaultdict[int, list[_Added]] = defaultdict(list)
        for start, _, side, change in insertions:
            added[start] += [_Added(line, side, start) for line in change.new]

        output: list[Output] = []
        waiting: list[_Added] = []
        for index in range(len(self.base) + 1):
            waiting += added[index]
            lines = self._in_place_of(index) if index < len(self.base) else []
            if lines or index == len(self.base):
                additions = list(_joined_additions(waiting, at_end=not lines))
                output += _in_order(additions, lines, self.base[index].level) if lines else additions
                waiting = []
        is_left_open = any(not side or side[-1].is_in_open_block for side in self.sides)
        return written(output, close_fence=not is_left_open)

    def _in_place_of(self, index: int) -> list[Output]:
        if index in self.replaced:
            return self.replaced[index]
        sources = {side: lines[index] for side, lines in enumerate(self.unchanged)}
        return [Output(self.base[index].text, sources, self.base[index])]

    # Changes that need no choice

    def _merge_single_lines(self) -> None:
        """Settle each line that both sides changed or removed, where the two changes go together."""
        theirs, ours = (
            {each.start: each for each in found if each.end == each.start + 1 and len(each.new) <= 1}
            for found in self.changes
        )
        for index in sorted(theirs.keys() & ours.keys()):
            sources = {side: line for side, found in enumerate((theirs, ours)) for line in found[index].new}
            text = self._single_line(self.base[index], sources.get(OURS), sources.get(THEIRS))
            if text is not None:
                self.replaced[index] = [Output(text, sources, self.base[index])] if text else []
        self.changes = [
            [each for each in found if each.is_addition or each.start not in self.replaced] for found in self.changes
        ]

    def _single_line(self, old: Line, ours: Line | None, theirs: Line | None) -> str | None:
        """Return the merged line, an empty text if it goes, or None if it is a conflict."""
        if ours and theirs:
            return _merged_line(old, ours, theirs)
        if not (left := ours or theirs):
            return ""
        if left.words != old.words:
            return None
        if conflicts.is_marked(old.text) and not conflicts.is_marked(left.text):
            # One side chose this wording and the other removed it, so the conflict is open again.
            keep = self.choices.ask("line", old.text, _text([ours]), _text([theirs]))
            chosen = {"both": old, "ours": ours, "theirs": theirs}[keep]
            return chosen.text if chosen else ""
        return ""  # New marks or a new margin do not keep a line that the other side removed.

    def _drop_what_followed_a_removed_line(self, side: int) -> None:
        """Take out of a side's additions the marks of a removed paragraph, and the moves of removed lines."""
        own, other = self.sides[side], self.sides[1 - side]
        counts = [Counter(bare(line.text) for line in lines) for lines in (self.base, own, other)]
        in_place = {bare(line.text) for line in self.kept[1 - side].values()}
        gone = {each.start for each in self.changes[1 - side] if not each.new}
        after_gone = {self.kept[side][index].index + 1 for index in gone if index in self.kept[side]}
        parents = set()

        def goes(line: Line) -> bool:
            if marks.start_of_last_lines(f"\n{line.text}") == 0:
                return line.index in after_gone
            text = bare(line.text)
            in_base, in_own, in_other = (each[text] for each in counts)
            is_moved = in_base == in_own == 1 and has_words(text) and not line.is_placeholder
            if not is_moved or line in parents or text in in_place:
                return False
            return not in_other or (side == OURS and line.level >= TEXT_LEVEL)  # Of two moves, theirs.

        for change in reversed(self.changes[side]):
            if change.is_addition:
                staying = []
                for line in reversed(change.new):
                    if not goes(line):
                        staying.append(line)
                        parents.add(line.parent)
                change.new = staying[::-1]

    # Conflicts

    def _claims(self, side: int) -> Iterator[_Claim]:
        """Yield the lines that each change replaces, with any branch above it that the other side removed."""
        origins = {line: index for index, line in self.kept[side].items()}
        lost = self._lost_branches(1 - side)
        for change in self.changes[side]:
            ancestors = change.new[0].ancestors() if change.new else ()
            branches = [(origins[each], lost[origins[each]]) for each in ancestors if origins.get(each) in lost]
            start, end = branches[-1] if branches else (change.start, change.end)
            yield _Claim(start, max(end, change.end), side, change)

    def _lost_branches(self, side: int) -> dict[int, int]:
        """Find the lines of which a side kept neither the line nor anything under it, and where each branch ends."""
        ends = {line.index: line.index + 1 for line in self.base}
        for line in reversed(self.base):
            if line.parent:
                ends[line.parent.index] = max(ends[line.parent.index], ends[line.index])
        alive = {each.index for index in self.kept[side] for each in (self.base[index], *self.base[index].ancestors())}
        # A line with nothing under it that became one other line has only been corrected.
        single = (each for each in self.changes[side] if len(each.new) == 1 and not each.is_addition)
        corrected = {each.start for each in single if ends[each.start] == each.start + 1}
        return {
            index: end
            for index, end in ends.items()
            if index not in alive and index not in corrected and not self.base[index].is_title
        }

    def _only_marks(self, side: int, change: Change) -> bool:
        """A conflict's mark does not keep a line that the other side has replaced."""
        if not change.is_same_line or change.start in self.kept[1 - side]:
            return False
        old, new = self.base[change.start], change.new[0]
        return conflicts.is_marked(new.text) and new.words == old.words

    def _outcome(self, dispute: _Dispute) -> list[Output]:
        old = self.base[dispute.start : dispute.end]
        (their_lines, theirs), (our_lines, ours) = (self._version(dispute, side) for side in (THEIRS, OURS))
        if not all(dispute.changes) or not (theirs or ours):
            return theirs + ours

        before, after = _take_shared_ends(theirs, ours)
        if not (theirs and ours) and len(before) + len(after) >= len(old):
            return [*before, *theirs, *ours, *after]  # The same change, to which one side has added.
        if not (theirs or ours):
            return before + after
        keep = self.choices.ask("line", _text(old), _text(our_lines), _text(their_lines))
        if keep == "ours":
            return _outputs(our_lines, OURS)
        if keep == "theirs":
            return _outputs(their_lines, THEIRS)
        return [*before, *self._both(theirs, ours), *after]

    def _version(self, dispute: _Dispute, side: int) -> tuple[list[Line], list[Output]]:
        """Return a side's whole version of the disputed lines, and as much of it as stays when both are kept."""
        new = [line for change in dispute.changes[side] if not self._only_marks(side, change) for line in change.new]
        kept = (self.kept[side][index] for index in range(dispute.start, dispute.end) if index in self.kept[side])
        whole = sorted({*new, *kept}, key=lambda line: line.index)
        needed = {each for line in new for each in (line, *line.ancestors())}
        return whole, _outputs([line for line in whole if line in needed], side)

    def _both(self, theirs: list[Output], ours: list[Output]) -> list[Output]:
        """Return both wordings of a conflict, marked.

        Ours follows theirs. If that would give its first lines a new parent, the conflict is cut in two before it.
        """
        level = ours[0].line.level if ours else 0
        if (cut := _first_parent(theirs, level)) < len(theirs):
            our_cut = next((n for n, each in enumerate(ours) if each.line.level < level), len(ours))
            return [*self._both(theirs[:cut], ours[:our_cut]), *self._both(theirs[cut:], ours[our_cut:])]
        if theirs and ours:
            ours[0].gap = ""  # The two wordings stand together.
        if not (number := self.choices.next_mark()):
            return theirs + ours
        if theirs and ours:
            return _marked(theirs, f"{number}a") + _marked(ours, f"{number}b")
        return _marked(theirs + ours, str(number))


def _disputes(claims: list[_Claim]) -> list[_Dispute]:
    """Group the changes whose claims overlap."""
    disputes: list[_Dispute] = []
    for start, end, side, change in sorted(claims, key=lambda claim: (claim.start, claim.end, claim.side)):
        if not disputes or start >= disputes[-1].end:
            disputes.append(_Dispute(start, end))
        disputes[-1].end = max(disputes[-1].end, end)
        disputes[-1].changes[side].append(change)
    return disputes


def _merged_line(old: Line, ours: Line, theirs: Line) -> str | None:
    """Merge two changes to one line: its margin, a heading's marks, or the items of a property."""
    lines = old, ours, theirs
    texts = [line.text.removeprefix(line.margin).strip() for line in lines]
    if collide(*texts):
        unmarked = list(map(conflicts.unmarked, texts))
        if collide(*unmarked) and all(line.level == 2 for line in lines):
            return fields.merged_heading_line(*texts)
        if collide(*unmarked):
            return fields.merged_property(*(line.text for line in lines))
        texts = unmarked
    if collide(*(line.margin.strip() for line in lines)):
        return None  # What looks like an item's number may be a day, as in "3. Mai".
    margin = changed(*(line.margin for line in lines))
    trailing_space = changed(*(line.text.removeprefix(line.text.rstrip()) for line in lines))
    return margin + changed(*texts) + trailing_space


def _outputs(lines: list[Line], side: int) -> list[Output]:
    return [Output(line.text, {side: line}) for line in lines]


def _take_shared_ends(theirs: list[Output], ours: list[Output]) -> tuple[list[Output], list[Output]]:
    """Take the lines that two versions start and end with out of both."""
    ends: tuple[list[Output], list[Output]] = [], []
    for shared, end in zip(ends, (0, -1), strict=True):
        while theirs and ours and theirs[end].text == ours[end].text:
            one, other = theirs.pop(end), ours.pop(end)
            shared.append(replace(one, sources=one.sources | other.sources))
    return ends[0], ends[1][::-1]


def _marked(outputs: list[Output], label: str) -> list[Output]:
    """Mark the lines that say something. A fence or a bare date is marked only if there is nothing else."""
    lines = [each.line for each in outputs]
    telling = {line for line in lines if not (line.opens_fence or line.closes_fence or line.is_date)} or set(lines)
    return [
        replace(each, text=conflicts.marked(each.text, label)) if line in telling and not line.is_placeholder else each
        for each, line in zip(outputs, lines, strict=True)
    ]


def _text(lines: Sequence[Line | None]) -> str:
    return "".join(f"{line.gap}{line.text}\n" for line in lines if line and not line.is_placeholder)


# Joining what both sides added in one place, so that each line stays under its own heading or parent


def _joined_additions(added: Sequence[_Added], *, at_end: bool) -> Iterator[Output]:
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


def _in_order(additions: list[Output], lines: list[Output], old_level: int) -> list[Output]:
    """Put additions before the lines that stand in the place of one line of the base.

    Those that a side made deeper than that line continue what stood before it, so no addition may become their parent.
    """
    deeper = list(takewhile(lambda each: each.line.level > old_level, lines))
    if not deeper or any(deeper[0].line.parent in each.sources.values() for each in additions):
        return additions + lines
    cut = _first_parent(additions, deeper[0].line.level)
    return additions[:cut] + deeper + additions[cut:] + lines[len(deeper) :]


def _first_parent(outputs: list[Output], level: int) -> int:
    """Return the index of the first line under which a line of this level would stand, or else the length."""
    parents = (n for n, each in enumerate(outputs) if each.line.level < level and each.line.is_heading_or_item)
    return next(parents, len(outputs))


def _keys(added: Sequence[_Added]) -> dict[Line, Hashable]:
    """Two added lines are the same if they have one text and stand under the same added lines."""
    keys: dict[Line, Hashable] = {}
    lines = [each.line for each in added]
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        context = (each for each in line.ancestors() if each.is_heading_or_item or (line.fence and not each.is_title))
        parent = next(context, None)
        # Two entries of one date are two entries, and two code blocks are two blocks.
        first = following.text if following and (line.is_date or line.opens_fence) else ""
        keys[line] = keys.get(parent) if parent else None, line.text, first
    return keys


def _without_repeats(added: Sequence[_Added], keys: dict[Line, Hashable], known: set[Hashable]) -> list[_Added]:
    """Leave out what the other side added too, though in another order, unless new lines stand under it."""
    staying: list[_Added] = []
    parents: set[Line | None] = set()
    for each in reversed(added):
        line = each.line
        says_something = has_words(line.text) and not line.fence
        if line in parents or keys[line] not in known or not says_something:
            staying.append(each)
            parents.add(line.parent)
    return staying[::-1]


def _ranked(added: Sequence[_Added], *, at_end: bool) -> Iterator[tuple[tuple[int, bool, int, int], _Added]]:
    """Rank each line with the branch that it is in. Deeper branches go first, as they continue what stands before.

    With `at_end`, entries with ids go last, because a token that may only append can send no other order.
    """
    rank: tuple[int, bool, int, int] | None = None
    last_text = max((n for n, each in enumerate(added) if not each.line.is_placeholder), default=-1)
    for n, each in enumerate(added):
        level = 0 if at_end and n > last_text else each.line.level
        starts_paragraph = level >= TEXT_LEVEL and bool(each.line.gap)
        if rank is None or (-level, starts_paragraph) >= rank[:2]:  # Otherwise it belongs to the branch before it.
            rank = -level, starts_paragraph, each.position, each.side
        yield rank, each
