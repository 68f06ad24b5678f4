"""For the merge: a text as a row of blocks, which of three versions' blocks are the same one, and their order."""

import datetime
import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, pairwise, product
from typing import Literal

from memfabric.markdown.document import Document, Entry, outline

START, END = -1, -2  # Ids for the two ends of a row.

_LINE = re.compile(r"[^\r\n]+")
_MOST_COMPARISONS = 2500


@dataclass(slots=True, eq=False)
class Block:
    """An entry or a line, without its last line end. Versions of one block have the same id."""

    text: str
    gap: str  # The line ends and blank lines before it.
    entry: Entry | None = None
    id: int | None = None
    place: int = START  # The id of the nearest block before it that has been paired.

    @property
    def kind(self) -> Literal["section", "headed", "text"]:
        if self.entry:
            return "headed" if self.entry.has_heading else "text"
        found = outline(self.text).headings
        return "text" if not found else "section" if found[0].level == 1 else "headed"

    @property
    def content(self) -> str:
        return self.entry.content if self.entry else self.text.rstrip()

    @property
    def date(self) -> datetime.date | None:
        return self.entry.date if self.entry else None

    @property
    def wording(self) -> Hashable:
        """What it says, exactly, whether or not it is marked as superseded or in conflict."""
        return self.content, self.date, self.entry and self.entry.expires

    @property
    def superseded(self) -> bool:
        return bool(self.entry and self.entry.superseded)

    @property
    def is_fact(self) -> bool:
        """Whether it is an entry as the tools write them, which is merged whole or not at all."""
        return bool(self.entry and self.entry.has_heading and not self.entry.label)


class Row:
    def __init__(self, text: str, spans: Iterable[tuple[int, int, Entry | None]], start: int = 0) -> None:
        self.blocks: list[Block] = []
        for low, high, entry in sorted(spans, key=lambda span: span[0]):
            self.blocks.append(Block(text[low:high].rstrip("\r\n"), text[start:low], entry))
            start = low + len(self.blocks[-1].text)
        self.tail = text[start:]

    @classmethod
    def of_entries(cls, document: Document) -> "Row":
        spans = [(entry.start, entry.end, entry) for entry in document.entries]
        return cls(document.text, _with_other_lines(document.text, spans, document.header.end), document.header.end)

    @classmethod
    def of_lines(cls, text: str) -> "Row":
        """A fenced block counts as one line, so that no merge leaves a fence without its partner."""
        return cls(text, _with_other_lines(text, [(*span, None) for span in outline(text).code], 0))

    def by_id(self) -> dict[int, Block]:
        return {block.id: block for block in self.blocks if block.id is not None}

    def gaps(self) -> dict[tuple[int, int], str]:
        """The white space between each two neighbours."""
        ids = [START, *self.by_id(), END]
        return dict(zip(pairwise(ids), [*(b.gap for b in self.blocks), self.tail], strict=True))


def _with_other_lines(
    text: str, spans: Iterable[tuple[int, int, Entry | None]], start: int
) -> Iterator[tuple[int, int, Entry | None]]:
    for low, high, entry in [*spans, (len(text), len(text), None)]:
        yield from ((*line.span(), None) for line in _LINE.finditer(text, start, low) if line[0].strip())
        if high > low:
            yield low, high, entry
        start = high


def pair(base: Row, ours: Row, theirs: Row, additions: Collection[str]) -> None:
    """Give every block an id. Blocks are paired by exact text, and what is left by date and place."""
    ids = count()
    for block in base.blocks:
        block.id = next(ids)
    counts = (Counter(block.text for block in row.blocks) for row in (base, ours, theirs))
    repeated = {text for counted in counts for text, times in counted.items() if times > 1}
    for side in ours, theirs:
        _pair_with_base(base, side, lambda b: b.text not in repeated and b.text)
        _pair_with_base(base, side, lambda b: (b.text, b.place))
        _pair_with_base(base, side, lambda b: b.wording)
    # Before any guess at a correction, or an entry that both sides have could be kept twice.
    _pair_additions(ours, theirs, ids, lambda b: (b.wording, b.is_fact or b.place))
    for side in ours, theirs:
        _pair_with_base(base, side, lambda b: b.entry and b.content)
        _pair_with_base(base, side, lambda b: b.entry and b.entry.label and (b.entry.label, b.date))
        _pair_with_base(
            base,
            side,
            lambda b: not (b.id is None and b.content in additions) and (b.kind, b.date, b.place),
            guess=True,
        )
    _pair_additions(ours, theirs, ids, lambda b: b.entry and not b.is_fact and (b.text.splitlines()[0], b.place))
    for block in *ours.blocks, *theirs.blocks:
        if block.id is None:
            block.id = next(ids)


def _pair_with_base(base: Row, side: Row, key: Callable[[Block], Hashable], *, guess: bool = False) -> None:
    paired = _set_places(base, side)
    old = _grouped((block for block in base.blocks if block.id not in paired), key)
    for shared, new in _grouped((block for block in side.blocks if block.id is None), key).items():
        for was, now in _most_alike(old[shared], new) if guess else zip(old[shared], new, strict=False):
            now.id = was.id


def _pair_additions(ours: Row, theirs: Row, ids: Iterator[int], key: Callable[[Block], Hashable]) -> None:
    _set_places(ours, theirs)
    mine, others = (_grouped((block for block in row.blocks if block.id is None), key) for row in (ours, theirs))
    for shared, blocks in mine.items():
        for one, other in zip(blocks, others[shared], strict=False):
            one.id = other.id = next(ids)


def _set_places(one: Row, other: Row) -> set[int]:
    paired = one.by_id().keys() & other.by_id().keys()
    for row in one, other:
        place = START
        for block in row.blocks:
            block.place = place
            place = block.id if block.id in paired else place
    return paired


def _grouped(blocks: Iterable[Block], key: Callable[[Block], Hashable]) -> defaultdict[Hashable, list[Block]]:
    """Blocks by their key. Those with a false key are left out."""
    groups = defaultdict(list)
    for block in blocks:
        if found := key(block):
            groups[found].append(block)
    return groups


def _most_alike(old: list[Block], new: list[Block]) -> Iterable[tuple[Block, Block]]:
    """Of several candidates in one place, pair those that share the most words, and the rest in order."""
    if not 1 < len(old) * len(new) <= _MOST_COMPARISONS:
        return zip(old, new, strict=False)
    words = {block: set(re.findall(r"\w+", block.content)) for block in (*old, *new)}
    pairs: dict[Block, Block] = {}
    for was, now in sorted(product(old, new), key=lambda two: -_overlap(words[two[0]], words[two[1]])):
        if was not in pairs and now not in pairs.values():
            pairs[was] = now
    return pairs.items()


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def in_order(base: Row, ours: list[Block], theirs: list[Block], *, theirs_first: bool) -> list[Block]:
    """One of each block. What only one side has stays after its neighbour, and a side that moved blocks is followed."""
    shared = {block.id for block in ours} & {block.id for block in theirs}
    runs: defaultdict[int | None, list[list[Block]]] = defaultdict(list)
    for side in theirs, ours:
        run: list[Block] = []
        after: int | None = START
        for block in side:
            if block.id in shared:
                runs[after].append(run)
                run, after = [], block.id
            else:
                run.append(block)
        runs[END].append(run)

    def preference(row: list[Block]) -> tuple[bool, list[str]]:
        old = [block.id for block in row if block.id is not None and block.id < len(base.blocks)]
        return old == sorted(old), [block.text for block in row]

    woven = chain.from_iterable if theirs_first else _woven
    ordered = [*woven(runs[START])]
    for block in min(([block for block in side if block.id in shared] for side in (ours, theirs)), key=preference):
        ordered += [block, *woven(runs[block.id])]
    return [*ordered, *woven(runs[END])]


def _woven(runs: list[list[Block]]) -> list[Block]:
    """What two sides added in one place, in an order that does not depend on which side is which."""
    runs = [run for run in runs if run]
    if len(runs) > 1:
        runs.sort(key=lambda run: (run[0].kind == "headed", run[0].kind == "text", [block.text for block in run]))
        if all(block.date for run in runs for block in run):
            return list(heapq.merge(*runs, key=lambda block: str(block.date)))
    return [block for run in runs for block in run]
