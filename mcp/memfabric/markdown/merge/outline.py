"""A text as the line merge sees it: lines that know what they stand under, read from a text and written back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from memfabric.markdown import conflicts, marks
from memfabric.markdown.document import outline
from memfabric.markdown.items import BULLET
from memfabric.markdown.merge.choices import changed
from memfabric.markdown.merge.diff import diff

PLACEHOLDER = "\0"  # It starts a line that stands for an entry which is merged by id. No stored text has it.
THEIRS, OURS = 0, 1  # Theirs come first wherever nothing else decides.
TEXT_LEVEL = 7  # Text stands below the six levels of headings.

_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$)")
_UNDERLINED = re.compile(r" {0,3}\S.*\n {0,3}(?:(?P<first>=+)|-{2,})[ \t]*\n")
_BOLD_LINE = re.compile(r"(\*\*|__)(?:(?!\1).)+\1:?[ \t]*\n")
_LIST_MARKER = re.compile(r"\A\s*(?:(?:[-*+]|\d{1,3}[.)])[ \t]+)?")
_WORD = re.compile(r"\w")
_MOST_COMPARISONS = 250_000


@dataclass(eq=False)
class Line:
    """A line that is not blank, without its line end."""

    text: str
    gap: str  # These blank lines come before it.
    index: int
    level: int  # It stands under the nearest line before it that has a lower level.
    parent: "Line | None" = None
    fence: "Line | None" = None  # That line opened the code block which this one is in, or closes.
    opens_fence: bool = False
    closes_fence: bool = False

    @property
    def is_placeholder(self) -> bool:
        return self.text.startswith(PLACEHOLDER)

    @property
    def is_in_open_block(self) -> bool:
        return bool(self.fence) and not self.closes_fence

    @property
    def is_title(self) -> bool:
        return self.index == 0 and self.level == 1

    @property
    def is_heading_or_item(self) -> bool:
        """Tell whether the lines under this one take their meaning from it, as they do not from a title or sentence."""
        return not self.is_title and self.level != TEXT_LEVEL

    @property
    def is_date(self) -> bool:
        """Tell whether the line is an entry's heading with no words of its own, which means nothing alone."""
        return self.level == 2 and not self.is_placeholder and not marks.read(self.text.lstrip(" #")).label

    @property
    def margin(self) -> str:
        """Return the indentation, and outside code a list's bullet or number."""
        marker = None if self.fence else _LIST_MARKER.match(self.text)
        return marker[0] if marker else self.text.removesuffix(self.text.lstrip())

    @property
    def words(self) -> str:
        """Return the line without its margin, and without the marks and the id that MemFabric adds."""
        text = conflicts.unmarked(self.text).removeprefix(self.margin).strip()
        if self.level == 2 and not self.is_placeholder:
            facts = marks.read(text.lstrip("# "))
            return f"## {facts.date} {facts.label}"
        return text

    def ancestors(self) -> Iterator["Line"]:
        line = self.parent
        while line:
            yield line
            line = line.parent


@dataclass
class Output:
    """A line of the result, with the lines that it comes from on one side or on both."""

    text: str
    sources: dict[int, Line]
    original: Line | None = None  # This is the base's line.
    gap: str | None = None  # It is set only where the sides' blank lines do not apply.

    @property
    def line(self) -> Line:
        """Return a line that this comes from: if there is one, that which was put into a code block or taken out."""
        was_code = bool(self.original and self.original.fence)
        return max(self.sources.values(), key=lambda line: bool(line.fence) != was_code)


def bare(line: str) -> str:
    """Return a line without its indentation, its bullet and a conflict's mark. None of them makes it another line."""
    bullet = BULLET.match(line)
    return conflicts.unmarked(line[bullet.end() if bullet else 0 :]).strip()


def bare_lines(text: str) -> Iterator[str]:
    """Yield the lines that say something, in the form in which a moved one is recognized."""
    return (bare(line) for line in text.split("\n") if has_words(line))


def has_words(text: str) -> bool:
    return bool(_WORD.search(text))


def read_lines(text: str) -> list[Line]:
    _, code, is_left_open = outline(text)
    fences = dict(code)
    lines: list[Line] = []
    gap, opener, fence_end = "", None, 0
    for found in re.finditer(r".*\n", text):
        if not found[0].strip():
            gap += found[0]
            continue
        line = Line(found[0][:-1], gap, len(lines), _level(found[0]))
        if line.level == TEXT_LEVEL:
            line.level = _level_as_heading(text, found.start())
        if opener and found.start() < fence_end:
            line.level, line.fence = opener.level + 1, opener
            line.closes_fence = found.end() == fence_end and not (is_left_open and fence_end == len(text))
        elif found.start() in fences:
            line.opens_fence, opener, fence_end = True, line, fences[found.start()]
        if lines and not line.is_placeholder:
            line.parent = next((each for each in (lines[-1], *lines[-1].ancestors()) if each.level < line.level), None)
        lines.append(line)
        gap = ""
    return lines


def written(output: Sequence[Output], *, close_fence: bool) -> str:
    """Join lines with the blank lines before them, and keep every code block opened and closed.

    Only with `close_fence` is a block closed at the very end.
    """
    lines = []
    previous, fence = None, None
    for each in output:
        line, gap = each.line, _gap(previous, each)
        is_second_opening = line.opens_fence and previous and previous.line.opens_fence
        if fence and not line.fence and not is_second_opening:
            lines.append(_closing(fence))
        if line.fence and not fence:  # The line that opened its block is gone.
            if line.closes_fence:
                continue
            lines.append(gap + line.fence.text)
            gap = ""
        lines.append(gap + each.text)
        previous = each
        fence = line.fence if line.is_in_open_block else None
        if line.opens_fence:
            fence = line
    if fence and close_fence:
        lines.append(_closing(fence))
    return "\n".join(lines)


def _gap(previous: Output | None, output: Output) -> str:
    """Keep two lines as far apart as they are on a side where they are neighbours."""
    if output.gap is not None:
        return output.gap
    indexes = {side: line.index for side, line in previous.sources.items()} if previous else {THEIRS: -1, OURS: -1}
    gaps = [line.gap for side, line in sorted(output.sources.items()) if indexes.get(side) == line.index - 1]
    if gaps:
        return changed(output.original.gap, gaps[-1], gaps[0]) if output.original else gaps[0]
    if not previous:
        return ""
    if output.original and previous.original and previous.original.index == output.original.index - 1:
        return output.original.gap
    continues_list = output.line.level == previous.line.level > TEXT_LEVEL
    if output.line.index == 0 and not continues_list:
        return "\n"
    return max(line.gap for line in output.sources.values())


def _closing(opening: Line) -> str:
    return re.sub(r"^(\s*(?:`+|~+)).*", r"\1", opening.text)


def without_lines_under_entries(text: str) -> str:
    """Move each placeholder below the lines that follow it up to the next section, or they would become its text.

    A merge leaves lines there when one side has added an entry above a heading that the other has removed.
    """
    if PLACEHOLDER not in text or outline(text).open_fence:
        return text
    lines = read_lines(f"{text}\n")
    ordered: list[Line] = []
    waiting: list[Line] = []
    for line in lines:
        if line.is_placeholder:
            waiting.append(line)
        elif line.fence or not outline(line.text).headings:
            ordered.append(line)
        else:
            ordered += [*waiting, line]
            waiting = []
    ordered += waiting
    if ordered == lines:
        return text
    return "".join(f"{line.gap}{line.text}\n" for line in ordered)


def _level_as_heading(text: str, start: int) -> int:
    """People also make a heading by underlining it, or of a line in bold. Entries stand above all of these."""
    if underlined := _UNDERLINED.match(text, start):
        return 3 if underlined["first"] else 4
    return 6 if _BOLD_LINE.match(text, start) else TEXT_LEVEL


def _level(text: str) -> int:
    if text.startswith(PLACEHOLDER):
        return 2
    if heading := _HEADING.match(text):
        return len(heading[1])
    text = text.expandtabs(4)
    indent = len(text) - len(text.lstrip())
    is_item = BULLET.match(text) or text.lstrip().startswith("|")
    return TEXT_LEVEL + indent + (1 if is_item else 0)  # A list stands under the sentence that leads to it.


@dataclass(eq=False)
class Change:
    """One side put `new` in the place of the base's lines from `start` to `end`."""

    start: int
    end: int
    new: Sequence[Line] = field(default_factory=list)
    is_same_line: bool = False  # The one new line is the one old line, made longer or shorter.

    @property
    def is_addition(self) -> bool:
        return self.start == self.end


def changes(base: Sequence[Line], side: Sequence[Line]) -> tuple[list[Change], dict[int, Line]]:
    """Return a side's changes, each as small as is certain, and its unchanged lines by their index in the base."""
    found: list[Change] = []
    unchanged: dict[int, Line] = {}
    position = new_position = 0
    old_keys, new_keys = ([(line.text, line.closes_fence) for line in lines] for lines in (base, side))
    for start, end, new_start, new_end in diff(old_keys, new_keys):
        unchanged.update(zip(range(position, start), side[new_position:new_start], strict=True))
        for old, new in _same_lines(base[start:end], side[new_start:new_end]):
            found += _replacement(base, start, old.index, side[new_start : new.index])
            found.append(Change(old.index, old.index + 1, [new], is_same_line=True))
            start, new_start = old.index + 1, new.index + 1
        found += _replacement(base, start, end, side[new_start:new_end])
        position, new_position = end, new_end
    unchanged.update(zip(range(position, len(base)), side[new_position:], strict=True))
    return found, unchanged


def _same_lines(old: Sequence[Line], new: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    """Pair, in order, each old line with the only new line that holds it whole, or that it holds whole."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        return
    was, now = ([(line, line.words) for line in lines if not line.is_placeholder] for lines in (old, new))

    def holding(words: str, among: list[tuple[Line, str]]) -> list[Line]:
        equal = [line for line, other in among if other == words]
        parts = (line for line, other in among if (words in other or other in words) and has_words(other))
        return equal or (list(parts) if has_words(words) else [])

    last = -1
    for line, words in was:
        found = holding(words, now)
        if len(found) == 1 and found[0].index > last and holding(found[0].words, was) == [line]:
            last = found[0].index
            yield line, found[0]


def _replacement(base: Sequence[Line], start: int, end: int, new: Sequence[Line]) -> Iterator[Change]:
    """Split a replacement into what was only removed, what was only added, and what was changed."""
    if start < end and _is_nested(base[start]):
        # The items of one branch are changed apart from what follows it, as the other side may have added to them.
        level = base[start].level
        cut = next((line.index for line in base[start:end] if line.level < level), end)
        new_cut = next((n for n, line in enumerate(new) if line.level < level), len(new))
        if cut < end:
            yield from _replacement(base, start, cut, new[:new_cut])
            yield from _replacement(base, cut, end, new[new_cut:])
            return
    first = next((line.index for line in base[start:end] if not line.is_placeholder), end)
    last = next((line.index for line in base[first:end] if line.is_placeholder), end)
    low, high = _rewording(base[first:last], new) if first < last else (0, 0)
    # What begins something new follows the replaced lines, as the other side may keep those under their parent.
    position = last if first < last else start
    if low == high:
        first = last = end
    old = base[first:last]

    yield from (Change(index, index + 1) for index in range(start, first))
    if low:
        yield Change(start, start, new[:low])
    if [line.level for line in old] == [line.level for line in new[low:high]]:
        yield from (Change(was.index, was.index + 1, [now]) for was, now in zip(old, new[low:high], strict=True))
    else:
        yield Change(first, last, new[low:high])
    if new[high:]:
        yield Change(position, position, new[high:])
    yield from (Change(index, index + 1) for index in range(last, end))


def _rewording(old: Sequence[Line], new: Sequence[Line]) -> tuple[int, int]:
    """Return the range of the new lines that can be the new wording of the old ones.

    Deeper lines before it belong to an earlier line. Shallower ones after it begin something new.
    """
    low = next((n for n, line in enumerate(new) if line.level <= old[0].level and not line.is_placeholder), 0)
    level = min(line.level for line in old)
    for n, line in enumerate(new[low:], low):
        # A paragraph may be the new wording of a list's item, but an outer item is not that of a nested one.
        may_reword = n == low and not _is_nested(old[0]) and line.level >= TEXT_LEVEL
        if line.is_placeholder or (line.level < level and not may_reword):
            return low, n
    return low, len(new)


def _is_nested(line: Line) -> bool:
    return any(each.level > TEXT_LEVEL for each in line.ancestors())
