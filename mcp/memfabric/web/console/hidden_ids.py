"""Giving the text of the whole-file editor back the ids that it does not show.

While the owner types, `static/origins.js` records which line of the opened text each line comes from. It sends their
numbers, counted from 0, with commas between them and nothing for a line that is all new: `0,1,,,4`.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from operator import attrgetter

from memfabric.markdown import edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.shown_ids import keep_ids, without_ids

_LINE_END = re.compile(r"\r\n?|\n")
_LINE_NUMBER = re.compile(r"[0-9]{1,9}")


def with_ids_of(base: str, edited: str, origins: str) -> str:
    """Return the edited text with the ids that its entries had in `base`.

    An entry is known by its date and text, then by its text alone, and then by where its lines come from. Where that
    was not recorded, as when all the text was pasted, it is known by its place among the changed entries of its date.
    """
    if edited == without_ids(base):
        return base
    old = Document(base)
    new = Document(keep_ids([old], [edited])[0])
    gone = [entry for entry in old.entries if entry.id not in new.by_id]
    come = [entry for entry in new.entries if entry.id not in old.by_id]
    pairs = _paired_by("content", gone, come)
    paired = set(pairs.values())
    gone, come = [each for each in gone if each not in paired], [each for each in come if each not in pairs]
    if recorded := _recorded(origins, edited):
        pairs |= _paired_by_lines(_line_numbers(old, gone), _line_numbers(new, come), recorded)
    else:
        pairs |= _paired_by("date", gone, come)
    known = {entry: was.id for entry, was in pairs.items() if entry.has_heading and (was.has_id or was.date)}
    return keep_ids([old], [edits.set_ids(new, known)])[0]


def _recorded(origins: str, edited: str) -> dict[int, int]:
    """Map each line that has an origin to it. A record that does not fit the text says nothing."""
    numbers = origins.split(",")
    if len(numbers) != len(_LINE_END.split(edited)):
        return {}
    return {line: int(number) for line, number in enumerate(numbers) if _LINE_NUMBER.fullmatch(number)}


def _line_numbers(document: Document, entries: list[Entry]) -> dict[Entry, range]:
    ends = [found.end() for found in _LINE_END.finditer(document.text)]
    return {each: range(bisect_right(ends, each.start), bisect_right(ends, each.end - 1) + 1) for each in entries}


def _paired_by_lines(gone: dict[Entry, range], come: dict[Entry, range], origins: dict[int, int]) -> dict[Entry, Entry]:
    """Map new entries to the old ones that their lines come from.

    Headings count last, as the headings of one date look alike, and whoever deletes an entry may take either with it.
    """
    holders = {line: entry for entry, lines in gone.items() for line in lines}
    unused = set(gone)
    pairs: dict[Entry, Entry] = {}
    for part in slice(1, None), slice(0, 1):
        for entry, lines in come.items():
            sources = (holders.get(origins[line]) for line in lines[part] if line in origins)
            if entry not in pairs and (was := next((each for each in sources if each in unused), None)):
                pairs[entry] = was
                unused.remove(was)
    return pairs


def _paired_by(field: str, gone: list[Entry], come: list[Entry]) -> dict[Entry, Entry]:
    """Map new entries to old ones with the same value of a field, in order, where there are as many of each."""
    key = attrgetter(field)
    groups: dict[object, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate((gone, come)):
        for entry in entries:
            groups[key(entry)][side].append(entry)
    pairs: dict[Entry, Entry] = {}
    for before, after in groups.values():
        if len(before) == len(after):
            pairs.update(zip(after, before, strict=True))
    return pairs
