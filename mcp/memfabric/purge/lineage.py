"""Following what is purged back through a file's versions, so that every earlier wording goes with it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import accumulate, chain, islice
from typing import NamedTuple

from memfabric.markdown import identity
from memfabric.markdown.parts import Item, items, joined, parts
from memfabric.purge.cutting import Cutter, within
from memfabric.purge.erasing import Hunk, Version
from memfabric.purge.phrase import Span

Trace = tuple[date | None, str]

_ALIKE = 0.5  # The share of the shorter one's words that two wordings have in common, where several items changed.


class Fate(NamedTuple):
    item: Item
    left: str  # Empty if it goes whole.
    matches: int = 0


class Part(NamedTuple):
    text: str
    fates: Sequence[Fate] = ()  # None are needed while all of it stays.

    @property
    def left(self) -> str:
        fates = self.fates
        return joined([fate.item for fate in fates], [fate.left for fate in fates]) if fates else self.text

    def each(self) -> Sequence[Fate]:
        return self.fates or [Fate(item, item.text) for item in items(self.text)]


@dataclass
class Step:
    """What a purge makes of one edit."""

    back: str | None = None  # The new delta, if it needs one.
    found: list[Fate] = field(default_factory=list)  # What goes that the later version did not have.
    arrived: list[Trace] = field(default_factory=list)  # What goes that the earlier version did not have.
    is_irreversible: bool = False  # It replaced what goes with what stays.


def trace(item: Item) -> Trace:
    """What stays of an item when it is moved, or its file is renamed."""
    return item.date, identity.statement(item.body) or item.key[1]


def cleaned(cutter: Cutter, text: str) -> str:
    return Walk(cutter, text).text if cutter.spans(text) else text


class Walk:
    """One file, from its latest version back. Items with a `wanted` trace go whole wherever an edit took them out."""

    def __init__(self, cutter: Cutter, text: str, wanted: Iterable[Trace] = ()) -> None:
        self._cutter, self._wanted = cutter, set(wanted)
        self._version = Version(parts(text))
        self._now = [self._judged(part, spans) for part, spans in self._with_spans(self._version.parts)]
        self._clean = Version(part.left for part in self._now)
        self._differs = any(part.fates for part in self._now)

    @property
    def text(self) -> str:
        """What is left of the version that the walk has come to."""
        return "".join(self._clean.parts)

    def altered(self) -> list[Fate]:
        return [fate for part in self._now for fate in part.fates if fate.left != fate.item.text]

    def back(self, delta: str) -> Step:
        step, hunks = Step(), self._version.hunks(delta)
        older = iter(self._older(hunks, step))
        judged = [list(islice(older, len(hunk.older))) for hunk in hunks]
        clean = [Hunk(hunk.span, [part.left for part in row]) for hunk, row in zip(hunks, judged, strict=True)]
        self._differs |= bool(step.found)
        if self._differs:
            step.back = self._clean.delta(clean)
        self._version.go_back(hunks)
        self._clean.go_back(clean)
        for hunk, row in reversed(list(zip(hunks, judged, strict=True))):
            self._now[hunk.span] = row
        return step

    def _older(self, hunks: Sequence[Hunk], step: Step) -> list[Part]:
        newer = defaultdict(list)
        for part in chain.from_iterable(self._now[hunk.span] for hunk in hunks):
            newer[part.text].append(part)
        older: list[Part] = []
        altered = []
        for text, spans in chain.from_iterable(self._with_spans(hunk.older) for hunk in hunks):
            if not newer[text]:
                altered.append(len(older))
            part = newer[text].pop(0) if newer[text] else Part(text)
            if spans and not part.fates:
                part = self._judged(text, spans)
                self._differs |= bool(part.fates)
            older.append(part)
        added, removed = list(chain.from_iterable(newer.values())), [older[index] for index in altered]
        if (self._wanted and removed) or any(part.fates for part in added + removed):
            rows = [part.each() for part in removed]
            fates = iter(self._inherit(list(chain(*rows)), [fate for part in added for fate in part.each()], step))
            for index, row in zip(altered, rows, strict=True):
                older[index] = _part(older[index].text, list(islice(fates, len(row))))
        return older

    def _inherit(self, old: list[Fate], new: Sequence[Fate], step: Step) -> list[Fate]:
        """The fates of the items before an edit, given those after it."""
        same = defaultdict(list)
        for fate in new:
            same[fate.item.key].append(fate)
        removed = []
        for index, fate in enumerate(old):
            if not (fate.item.content and same[fate.item.key]):
                removed += [index] * bool(fate.item.content)
            elif not (later := same[fate.item.key].pop(0)).left or later.item.text == fate.item.text:
                old[index] = fate._replace(left=later.left if later.matches or not later.left else fate.left)
        added = [fate for fates in same.values() for fate in fates if fate.item.content]
        earlier = _earlier_wordings([old[index].item for index in removed], added)
        for position, index in enumerate(removed):
            item = old[index].item
            if position in earlier or (self._wanted and trace(item) in self._wanted):
                old[index] = Fate(item, "", old[index].matches)
            if old[index].left != item.text:
                step.found.append(old[index])
                step.is_irreversible |= not old[index].left and position not in earlier
        step.is_irreversible &= any(fate.left for fate in added)
        step.arrived = [trace(fate.item) for fate in added if not fate.left]
        self._wanted.update(step.arrived)  # An undo may have brought it back.
        return old

    def _with_spans(self, row: Sequence[str]) -> Iterator[tuple[str, list[Span]]]:
        spans = self._cutter.spans("".join(row)) if row else []
        for text, end in zip(row, accumulate(map(len, row)), strict=True):
            yield text, spans and within(spans, end - len(text), end)

    def _judged(self, text: str, spans: Sequence[Span]) -> Part:
        if not spans:
            return Part(text)
        fates, start = [], 0
        over: Item | None = None  # One that goes whole takes those under it along.
        for item in items(text):
            fate = Fate(item, *self._cutter.cut(item, within(spans, start, start + len(item.text))))
            if over and item.depth > over.depth:
                fate = fate._replace(left="")
            else:
                over = item if self._cutter.whole and not fate.left else None
            fates.append(fate)
            start += len(item.text)
        return _part(text, fates)


def _part(text: str, fates: Sequence[Fate]) -> Part:
    return Part(text, fates if any(fate.left != fate.item.text for fate in fates) else ())


def _earlier_wordings(removed: Sequence[Item], added: Sequence[Fate]) -> set[int]:
    """Which of the items that an edit took out became one that goes, alone, joined with others or split."""
    going = [index for index, fate in enumerate(added) if not fate.left]
    if not removed or not going:
        return set()
    if len(removed) == len(added) == 1:
        return {0}
    old, new = [_words(item) for item in removed], [_words(fate.item) for fate in added]
    dates = Counter(item.date for item in (*removed, *(fate.item for fate in added)))
    successor = cache(lambda index: _closest(old[index], new))
    found = set()
    for later in going:
        words, day = new[later], added[later].item.date
        closest = _closest(words, old)
        for index, item in enumerate(removed):
            is_alike = len(old[index] & words) >= _ALIKE * min(len(old[index]), len(words)) > 0
            if (is_alike and (index == closest or successor(index) == later)) or (item.date == day and dates[day] == 2):
                found.add(index)
    return found


def _closest(words: set[str], others: Sequence[set[str]]) -> int:
    return max(range(len(others)), key=lambda index: len(words & others[index]) / (len(words | others[index]) or 1))


def _words(item: Item) -> set[str]:
    return set(re.findall(r"\w+", item.key[1]))
