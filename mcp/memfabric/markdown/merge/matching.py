"""Which entries of three versions of a memory are the same entry, and which are left to the merge by lines."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from memfabric.markdown import identity, ids
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.outline import bare_lines
from memfabric.text import STOPS, WIDE_STOPS

Files = Mapping[str, Document]  # They are given by path, and their lines end in a line feed.


@dataclass(frozen=True, eq=False)
class Version:
    """An entry as the base or one side has it."""

    path: str
    entry: Entry
    block: str  # It runs from the heading to the last word.

    @cached_property
    def heading(self) -> str:
        """Return the entry's heading without the `##`."""
        return self.block.partition("\n")[0].lstrip(" ")[2:].lstrip()

    @property
    def body(self) -> str:
        return self.block.partition("\n")[2]


@dataclass(eq=False)
class Match:
    """One entry in the base and on both sides, with None where it is missing."""

    id: str
    base: Version | None = None
    ours: Version | None = None
    theirs: Version | None = None
    has_twin: bool = False  # Another entry has the same id, so a record of that id may be about either.

    @property
    def sides(self) -> list[Version]:
        """Return the versions that the sides have, theirs first."""
        return [version for version in (self.theirs, self.ours) if version]

    @property
    def is_new_without_id(self) -> bool:
        return not self.base and not any(version.entry.has_id for version in self.sides)


def match_entries(base: Files, ours: Files, theirs: Files) -> list[Match]:
    old, mine, other = map(_by_id, (base, ours, theirs))
    matches = []
    for entry_id in other | mine | old:
        twins = _match_versions(entry_id, old[entry_id], mine[entry_id], other[entry_id])
        # Bases that were found may be of different moments, and so have one entry in two files.
        is_on_a_side_twice = len(mine[entry_id]) > 1 or len(other[entry_id]) > 1
        for match in twins:
            match.has_twin = len(twins) > 1 and (is_on_a_side_twice or ids.is_derived(entry_id))
        matches += twins
    return _with_equal_additions_joined(matches)


def goes_by_id(entry: Entry) -> bool:
    """Tell whether an entry has an id, or is of the kind whose handle becomes one."""
    return entry.has_heading and bool(entry.has_id or entry.date or not entry.label)


def _by_id(files: Files) -> defaultdict[str, list[Version]]:
    versions = defaultdict(list)
    for path, document in files.items():
        for entry in filter(goes_by_id, document.entries):
            versions[entry.id].append(Version(path, entry, document.text[entry.start : entry.end].removesuffix("\n")))
    return versions


def _match_versions(entry_id: str, base: list[Version], ours: list[Version], theirs: list[Version]) -> list[Match]:
    """Match the entries that have one id. Copies, and twins with one handle, are told apart by their files."""
    in_ours, in_theirs = _paired(base, ours), _paired(base, theirs)
    our_new = [version for version in ours if version not in in_ours.values()]
    their_new = [version for version in theirs if version not in in_theirs.values()]
    # The same date and text in two files, with no id written, are two entries.
    is_written = any(version.entry.has_id for version in (*our_new, *their_new))
    in_both = _paired(their_new, our_new, across_files=is_written)
    return [
        *(Match(entry_id, old, in_ours.get(old), in_theirs.get(old)) for old in base),
        *(Match(entry_id, ours=in_both.get(new), theirs=new) for new in their_new),
        *(Match(entry_id, ours=new) for new in our_new if new not in in_both.values()),
    ]


def _paired(old: Sequence[Version], new: Sequence[Version], *, across_files: bool = True) -> dict[Version, Version]:
    """Pair the versions that are in one file. If that leaves only one of the old, it has moved."""
    by_path = {version.path: version for version in new}
    pairs = {version: by_path.pop(version.path) for version in old if version.path in by_path}
    left = [version for version in old if version not in pairs]
    if across_files and len(left) == 1 and by_path:
        pairs[left[0]] = next(iter(by_path.values()))
    return pairs


def _with_equal_additions_joined(matches: list[Match]) -> list[Match]:
    """Make one entry of a text that both sides added to one file on one date.

    It has their id. Other replicas may know the hub's, and must still be able to forget or purge the entry by it.
    """

    def key(version: Version) -> Hashable:
        return version.path, version.entry.date, version.entry.content

    their_additions = defaultdict(list)
    for match in matches:
        if match.theirs and not (match.base or match.ours):
            their_additions[key(match.theirs)].append(match)
    joined = []
    for match in matches:
        if match.base or match.theirs or not (match.ours and their_additions[key(match.ours)]):
            joined.append(match)
            continue
        their_additions[key(match.ours)].pop(0).ours = match.ours
    return joined


def left_to_lines(matches: Sequence[Match], base: Files, ours: Files, theirs: Files) -> set[Match]:
    """Find the entries that the merge by id cannot follow.

    Those are entries that no side moved to another file, where one side has some of the lines outside the entry now. A
    hand correction of an entry without an id looks like that, and so does a new heading in the middle of an entry.
    """
    changed_in_place = {
        match: match.base
        for match in matches
        if match.base
        and all(side.path == match.base.path for side in match.sides)
        and [side.block for side in match.sides] != [match.base.block] * 2
    }
    paths = {old.path for old in changed_in_place.values()}
    known = [match for match in matches if not match.is_new_without_id]
    old_lines = _lines_outside(base, paths, (match.base for match in known))
    found = set()
    for files, versions in (ours, {m: m.ours for m in known}), (theirs, {m: m.theirs for m in known}):
        new_lines = _lines_outside(files, paths, versions.values()) - old_lines
        for match, old in changed_in_place.items():
            now = versions[match]
            lost_lines = set(bare_lines(old.block)).difference(bare_lines(now.block if now else ""))
            if any((old.path, line) in new_lines for line in lost_lines):
                found.add(match)
    return found


def _lines_outside(files: Files, paths: set[str], entries: Iterable[Version | None]) -> Counter[tuple[str, str]]:
    """Count, by path and line, the lines of some files that are in none of these entries."""
    lines = Counter((path, line) for path in paths & files.keys() for line in bare_lines(files[path].text))
    inside = (entry for entry in entries if entry and entry.path in paths)
    return lines - Counter((entry.path, line) for entry in inside for line in bare_lines(entry.block))


def words_of(text: str) -> str:
    return identity.normalize(text).rstrip(STOPS + WIDE_STOPS)
