"""Which entries go on a page, and how long each may be there."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from memfabric.errors import Invalid
from memfabric.search.results import Hit, Matches
from memfabric.topics.lookup import ShortIds
from memfabric.topics.replies.search.lines import ENTRY_CHARACTERS, Line, line, successor_lines

ENTRIES_A_PAGE = 100
# Page 1 ends early, to save tokens, where the entries after the first few are weak beside the best.
_NEVER_WEAK, _WEAK, _WEAK_FOR_USER = 15, 0.35, 0.2
# After the best few, the turns of a chat with an assistant start brief, and grow if the page has room left.
_WHOLE_TURNS, _BRIEF, _HALF = 3, 150, 300


@dataclass(frozen=True)
class Pager:
    matches: Matches
    today: date
    short: ShortIds
    timeline: bool
    by_name: bool  # Whether a file's entries will stand together, under one heading.

    def page(self, hits: Sequence[Hit], number: int, first_room: int, later_room: int) -> tuple[int, list[Line]]:
        """How many of the entries, which come best first, are on earlier pages, and the lines of this one."""
        before = 0
        for page in range(1, number + 1):
            if page > 1 and before == len(hits):
                raise Invalid(f"There is no page {number}: page {page - 1} has the last of these entries.")
            lines, left = self._fill(hits, before, first_room if page == 1 else later_room)
            before += len(lines)
        before -= len(lines)
        for place, brief in enumerate(lines):
            if brief.is_cut and (longest := self._longest(brief.hit, before + place)) > self._shortest(
                brief.hit, before + place
            ):
                longer = line(brief.hit, self.matches, self.today, self.short, longest)
                if (more := len(longer.text) - len(brief.text)) > left:
                    break
                lines[place], left = longer, left - more
        return before, lines

    def _fill(self, hits: Sequence[Hit], start: int, room: int) -> tuple[list[Line], int]:
        lines: list[Line] = []
        headed: set[object] = set()
        for rank, hit in enumerate(hits[start : start + ENTRIES_A_PAGE], start):
            if not start and rank >= _NEVER_WEAK and self._is_weak(hit, hits[0]):
                break
            its_line = line(hit, self.matches, self.today, self.short, self._shortest(hit, rank))
            group = (hit.has_phrase, hit.name) if self.by_name else (hit.name, hit.entry.date, hit.about)
            size = sum(len(text) + 1 for text in (its_line.text, *successor_lines(hit, self.today, self.short)))
            size += len(f"# {hit.name}\n") * (group not in headed)
            if lines and size > room:
                break
            room -= size
            headed.add(group)
            lines.append(its_line)
        return lines, room

    def _is_weak(self, hit: Hit, best: Hit) -> bool:
        if hit.role == "user":
            return not self.timeline and hit.score < _WEAK_FOR_USER * best.score
        return hit.score < _WEAK * best.score

    def _shortest(self, hit: Hit, rank: int) -> int:
        return _BRIEF if self.timeline or (hit.role and rank >= _WHOLE_TURNS) else self._longest(hit, rank)

    def _longest(self, hit: Hit, rank: int) -> int:
        is_advice = hit.role == "assistant" and self.matches.asks_for != "assistant" and rank > 0
        return _HALF if self.timeline or is_advice else ENTRY_CHARACTERS
