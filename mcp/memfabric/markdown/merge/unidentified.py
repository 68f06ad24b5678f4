"""What tools do to paragraphs and list items, which have no id to be followed by.

A tool moves or marks such text word for word. The merge by lines sees one file at a time and knows no marks, so these
functions change the versions beforehand, until it gives the right result.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from typing import NamedTuple

from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.matching import Files, Match, Version, goes_by_id, words_of
from memfabric.markdown.merge.outline import bare, bare_lines


class _Place(NamedTuple):
    path: str
    entry: Entry


def prepare(base: Files, ours: Files, theirs: Files) -> tuple[Files, Files, Files, list[Match]]:
    """Return the three versions to merge, and the text that both sides have superseded."""
    ours, theirs = _with_choices_written(ours, base, theirs), _with_choices_written(theirs, base, ours)
    ours, theirs = _without_carried_lines(ours, base, theirs), _without_carried_lines(theirs, base, ours)
    retired = _retired_on_both_sides(base, ours, theirs)
    return *_with_one_place_for_each_line(base, _with_their_marks(ours, retired), theirs), retired


def _with_choices_written(side: Files, base: Files, other: Files) -> Files:
    """Show that a side has chosen a conflict's wording, so that the other side's removal of it is a conflict again."""
    in_all = side.keys() & base.keys() & other.keys()
    paths = (path for path in in_all if conflicts.is_marked(base[path].text) and conflicts.is_marked(other[path].text))
    return {**side, **{path: Document(conflicts.settle_halved(base[path], side[path])) for path in paths}}


def _retired_on_both_sides(base: Files, ours: Files, theirs: Files) -> list[Match]:
    """Match the paragraphs and list items that each side has superseded by another entry."""

    def retired(files: Files) -> dict[tuple[str, str], Version]:
        return {
            (path, entry.id): Version(path, entry, document.text[entry.start : entry.end].removesuffix("\n"))
            for path, document in files.items()
            for entry in document.entries
            if entry.successor and not entry.has_heading
        }

    old, mine, other = map(retired, (base, ours, theirs))
    keys = [key for key in mine if key in other and key not in old]
    return [Match(mine[key].entry.id, ours=mine[key], theirs=other[key]) for key in keys]


def _with_their_marks(ours: Files, retired: Iterable[Match]) -> Files:
    """Give our side their wording of each such mark, as the merge by lines would keep the two."""
    spans: defaultdict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for theirs, mine in (match.sides for match in retired):
        spans[mine.path][mine.entry.start, mine.entry.start + len(mine.block)] = theirs.block
    return {**ours, **{path: Document(edits.splice(ours[path].text, each)) for path, each in spans.items()}}


def _without_carried_lines(side: Files, base: Files, other: Files) -> Files:
    """Take out the lines that this side only carried to a new place, and that the other side has removed.

    A tool carries a line when it moves a paragraph or retires a list item, and the line has no id to be followed by.
    """
    old_lines, own_lines, other_lines = (
        Counter(line for document in files.values() for line in bare_lines(document.text))
        for files in (base, side, other)
    )
    removed = {line for line, count in old_lines.items() if not other_lines[line] and 0 < own_lines[line] <= count}
    if not removed:
        return side
    old_entries = (entry for document in base.values() for entry in document.entries)
    followed = {entry.id: entry for entry in old_entries if entry.has_id or (entry.has_heading and entry.date)}

    def is_part_of_a_removed_line(entry: Entry) -> bool:
        part = words_of(entry.text)
        is_still_there = any(part in words_of(line) for line in other_lines)
        return not is_still_there and any(part in words_of(line) for line in removed)

    def without(document: Document, old: Document) -> Document:
        from_other_files = removed.difference(bare_lines(old.text))
        spans = []
        for entry in document.entries:
            if was := followed.get(entry.id) or old.by_id.get(entry.id):
                carried = removed.difference(bare_lines(was.text)) if was.text != entry.text else set()
            elif entry.superseded:
                carried = removed
            elif entry.source and entry.source not in followed and is_part_of_a_removed_line(entry):
                carried = set(bare_lines(entry.text))
            else:  # A new entry with an id was told anew. What moves within a file is left to the merge by lines.
                carried = set() if entry.has_id else from_other_files
            if carried:
                spans += _spans(document, entry, carried)
        return Document(conflicts.without_lines(document, spans)) if spans else document

    return {path: without(document, base.get(path, Document(""))) for path, document in side.items()}


def _with_one_place_for_each_line(base: Files, ours: Files, theirs: Files) -> tuple[Files, Files, Files]:
    """Settle each line that one side has moved to another file, and that the other has marked or moved too.

    It stays where it was marked, or else where theirs has it. The base loses it, so that it counts as added there.
    """
    old, mine, other = map(_places, (base, ours, theirs))
    ours_lose, theirs_lose = set[str](), set[str]()
    for line in old.keys() & mine.keys() & other.keys():
        was, our_place, their_place = old[line], mine[line], other[line]
        if goes_by_id(was.entry) or our_place.path == their_place.path:
            continue
        winner, loser = sorted((their_place, our_place), key=partial(_claim, was), reverse=True)
        # Two sides may write the same line in two files, but hardly a whole entry that both have removed elsewhere.
        if any(_claim(was, loser)) and (loser.entry.text == was.entry.text or winner.entry.superseded):
            (ours_lose if loser is our_place else theirs_lose).add(line)
    return _without(base, ours_lose | theirs_lose), _without(ours, ours_lose), _without(theirs, theirs_lose)


def _claim(was: _Place, now: _Place) -> tuple[bool, bool, bool]:
    """Tell whether a line has been retired, marked or moved, which count in that order."""
    is_marked = now.entry.mark_fields() != was.entry.mark_fields()
    return is_marked and now.entry.superseded, is_marked, now.path != was.path


def _places(files: Files) -> dict[str, _Place]:
    """Return the place of each line that these files have once, and in an entry without an id."""
    places = defaultdict(list)
    for path, document in files.items():
        for entry in document.entries:
            for line in bare_lines(entry.text):
                places[line].append(_Place(path, entry))
    return {line: place for line, (place, *others) in places.items() if not (others or place.entry.has_id)}


def _without(files: Files, lines: Collection[str]) -> Files:
    """Take some lines out of these files, and each entry that has no others."""

    def without(document: Document) -> Document:
        spans = []
        for entry in document.entries:
            going = _spans(document, entry, lines)
            is_emptied = going and len(going) == len(list(bare_lines(entry.text)))
            spans += [(entry.start, entry.end)] if is_emptied else going
        return Document(conflicts.without_lines(document, spans)) if spans else document

    return {path: without(document) for path, document in files.items()} if lines else files


def _spans(document: Document, entry: Entry, lines: Collection[str]) -> list[conflicts.Span]:
    """Find some lines in an entry's text."""
    found = re.compile(r".+\n?").finditer(document.text, *edits.body_of(document, entry))
    return [line.span() for line in found if bare(line[0]) in lines]
