"""Which entries of three versions of a memory are the same entry, and which are left to the merge by lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from memfabric.markdown import conflicts, edits
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.outline import bare

Files = Mapping[str, Document]  # By path, with line feeds for line ends.


@dataclass(frozen=True, eq=False)
class Held:
    """An entry as one version has it."""

    path: str
    entry: Entry
    block: str  # From its heading to its last word.

    @cached_property
    def heading(self) -> str:
        """Return the entry's heading without the `##`."""
        return self.block.partition("\n")[0].lstrip(" ")[2:].lstrip()

    @property
    def body(self) -> str:
        return self.block.partition("\n")[2]


@dataclass(eq=False)
class Versions:
    """One entry in the base and on both sides. A version that lacks it has None."""

    id: str
    base: Held | None = None
    ours: Held | None = None
    theirs: Held | None = None
    has_twin: bool = False  # Another entry has the same id, so a record of that id may be about either.

    @property
    def sides(self) -> list[Held]:
        """Return the versions that the sides have, theirs first."""
        return [held for held in (self.theirs, self.ours) if held]


def match(base: Files, ours: Files, theirs: Files, append_only: Collection[str] = ()) -> list[Versions]:
    old, mine, other = map(_by_id, (base, ours, theirs))
    found: list[Versions] = []
    for entry_id in other | mine | old:
        holders = _match_holders(entry_id, old.get(entry_id, []), mine.get(entry_id, []), other.get(entry_id, []))
        for each in holders:
            each.has_twin = len(holders) > 1
        found += holders
    return _with_equal_additions_joined(found, append_only)


def goes_by_id(entry: Entry) -> bool:
    """Say whether an entry has an id, or is of the kind whose handle becomes one."""
    return entry.has_heading and bool(entry.has_id or entry.date or not entry.label)


def _by_id(files: Files) -> dict[str, list[Held]]:
    found = defaultdict(list)
    for path, document in files.items():
        for entry in filter(goes_by_id, document.entries):
            found[entry.id].append(Held(path, entry, document.text[entry.start : entry.end].removesuffix("\n")))
    return found


def _match_holders(entry_id: str, base: list[Held], ours: list[Held], theirs: list[Held]) -> list[Versions]:
    """Match the holders of one id. Copies, and twins with one handle, are told apart by their files."""
    in_ours, in_theirs = _paired(base, ours), _paired(base, theirs)
    found = [Versions(entry_id, held, in_ours.get(held), in_theirs.get(held)) for held in base]
    ours = [held for held in ours if held not in in_ours.values()]
    theirs = [held for held in theirs if held not in in_theirs.values()]
    # The same date and text in two files, with no id written, are two entries.
    both = _paired(theirs, ours, across_files=any(held.entry.has_id for held in (*ours, *theirs)))
    found += [Versions(entry_id, ours=both.get(held), theirs=held) for held in theirs]
    return found + [Versions(entry_id, ours=held) for held in ours if held not in both.values()]


def _paired(old: Sequence[Held], new: Sequence[Held], *, across_files: bool = True) -> dict[Held, Held]:
    """Pair the holders that are in one file, and then what is left if it is only one holder."""
    by_path = {held.path: held for held in new}
    pairs = {held: by_path.pop(held.path) for held in old if held.path in by_path}
    left = [held for held in old if held not in pairs]
    if across_files and len(left) == 1 and by_path:
        pairs[left[0]] = next(iter(by_path.values()))
    return pairs


def _with_equal_additions_joined(found: list[Versions], append_only: Collection[str]) -> list[Versions]:
    """One text that both sides added to one file on one date is one entry.

    It has the lower id, or theirs if their file can only be added to.
    """
    waiting: defaultdict[Hashable, list[Versions]] = defaultdict(list)
    for each in found:
        if each.theirs and not (each.base or each.ours):
            waiting[each.theirs.path, each.theirs.entry.date, each.theirs.entry.content].append(each)
    joined = []
    for each in found:
        mine = each.ours if not (each.base or each.theirs) else None
        if mine and (same := waiting.get((mine.path, mine.entry.date, mine.entry.content))):
            first = same.pop(0)
            first.ours = mine
            if mine.path not in append_only:
                first.id = min(first.sides, key=lambda held: (not held.entry.has_id, held.entry.id)).entry.id
        else:
            joined.append(each)
    return joined


def left_to_lines(found: Sequence[Versions], base: Files, ours: Files, theirs: Files) -> set[Versions]:
    """Find the entries that the merge by id cannot follow.

    Those are entries that no side moved to another file, where one side has some of the lines outside the entry now. A
    hand correction of an entry without an id looks like that, and so does a new heading in the middle of an entry.
    """
    changed_in_place = [
        (each, each.base)
        for each in found
        if each.base
        and all(held.path == each.base.path for held in each.sides)
        and [held.block for held in each.sides] != [each.base.block] * 2
    ]
    paths = {old.path for _, old in changed_in_place}
    known = [each for each in found if each.base or any(held.entry.has_id for held in each.sides)]
    old_lines = _lines_outside(base, paths, [each.base for each in known])
    sides: list[tuple[Files, Callable[[Versions], Held | None]]] = [
        (ours, lambda each: each.ours),
        (theirs, lambda each: each.theirs),
    ]
    loose = set()
    for files, version in sides:
        new_lines = _lines_outside(files, paths, list(map(version, known))) - old_lines
        for each, old in changed_in_place:
            left = set(bare_lines(old.block)) - set(bare_lines(held.block if (held := version(each)) else ""))
            if any((old.path, line) in new_lines for line in left):
                loose.add(each)
    return loose


def _lines_outside(files: Files, paths: set[str], held: Sequence[Held | None]) -> Counter[tuple[str, str]]:
    """Count the lines of some files that are in none of these entries."""
    every = Counter((path, line) for path in paths & files.keys() for line in bare_lines(files[path].text))
    return every - Counter(
        (each.path, line) for each in held if each and each.path in paths for line in bare_lines(each.block)
    )


def bare_lines(text: str) -> Iterator[str]:
    """Yield the lines that say something, in the form in which a moved one is recognised."""
    return (bare(line) for line in text.split("\n") if re.search(r"\w", line))


def without_carried_lines(side: Files, base: Files, other: Files) -> dict[str, Document]:
    """Take out the lines that this side only carried to a new place, and that the other side has removed.

    A tool carries a line when it moves a paragraph or retires a list item, and the line has no id to be followed by.
    """
    old_lines, own_lines = (
        Counter(line for each in files.values() for line in bare_lines(each.text)) for files in (base, side)
    )
    other_lines = {line for each in other.values() for line in bare_lines(each.text)}
    removed = {line for line, count in old_lines.items() if line not in other_lines and 0 < own_lines[line] <= count}
    if not removed:
        return dict(side)
    old_entries = (entry for each in base.values() for entry in each.entries)
    followed = {entry.id: entry for entry in old_entries if entry.has_id or (goes_by_id(entry) and entry.date)}

    def without(document: Document, old: Document) -> Document:
        from_other_files = removed.difference(bare_lines(old.text))
        spans = []
        for entry in document.entries:
            if was := followed.get(entry.id) or old.by_id.get(entry.id):
                carried = removed.difference(bare_lines(was.text)) if was.text != entry.text else set()
            elif entry.superseded:
                carried = removed
            else:  # A new entry with an id was told anew. What moves within a file is left to the merge by lines.
                carried = set() if entry.has_id else from_other_files
            lines = re.compile(r".+\n?").finditer(document.text, *edits.body_of(document, entry)) if carried else ()
            spans += [line.span() for line in lines if bare(line[0]) in carried]
        return Document(conflicts.without_lines(document, spans)) if spans else document

    return {path: without(document, base.get(path, Document(""))) for path, document in side.items()}
