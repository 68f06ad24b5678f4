"""The first rule of the merge: entries merge by id, across files.

An entry's text, each of its marks and its file are separate things.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, Literal

from memfabric.markdown import identity, ids, marks
from memfabric.markdown.document import Entry
from memfabric.markdown.merge.choices import Choices, Keep, changed, collide
from memfabric.markdown.merge.fields import merge_heading
from memfabric.markdown.merge.lines import merge_lines
from memfabric.markdown.merge.matching import Match, Version, words_of

Side = Literal["ours", "theirs"]


@dataclass(frozen=True)
class Records:
    """The ids that are on record, as `merge_files` describes them."""

    removed: Collection[str]
    purged: Collection[str]
    live: Collection[str]
    redacted: Mapping[str, Side]


@dataclass(eq=False)
class MergedEntry:
    id: str
    path: str
    heading: str  # It is given without the `##`.
    body: str
    source: Version  # The entry keeps this version's layout, as long as it has the same heading and body.

    @property
    def marks(self) -> marks.Marks:
        return marks.Marks(**marks.read(self.heading).fields)

    @property
    def block(self) -> str:
        if (self.heading, self.body) == (self.source.heading, self.source.body):
            return self.source.block
        return f"## {self.heading}\n{self.body}".removesuffix("\n")

    def set(self, **fields: Any) -> None:
        self.heading = marks.with_marks(self.heading, **fields)


def merge_entries(
    matches: Sequence[Match], retired: Sequence[Match], records: Records, choices: Choices
) -> dict[Match, list[MergedEntry]]:
    """Decide what becomes of each entry: nothing, one entry, or the two wordings of a conflict.

    `retired` is text without an id that both sides have superseded. Only its successors are merged here.
    """
    merge = _Merge(matches, records, choices)
    merge.follow_joined_ids()
    merge.retire_known_wordings()
    merge.follow_sources()
    merge.dispute_successors(retired)
    merge.join_equal_pairs()
    merge.close_pairs()
    return merge.results


class _Merge:
    """Merges each entry by itself when it is made. Its public methods then mend the ties between entries."""

    def __init__(self, matches: Sequence[Match], records: Records, choices: Choices) -> None:
        self.records, self.choices = records, choices
        self.by_id = {match.id: match for match in reversed(matches)}
        # Where both sides added the same entry, one of its two ids is given up.
        self.new_ids = {side.entry.id: m.id for m in matches for side in m.sides if side.entry.id != m.id}
        self.newly_marked: set[MergedEntry] = set()
        self.known_wordings: dict[str, Entry] = {}  # They have these of our entries already, under these ids.
        self.results = {match: self._merged(match) for match in matches}

    # One entry

    def _merged(self, match: Match) -> list[MergedEntry]:
        if not match.sides or any(map(self._is_purged, match.sides)):
            return []
        if match.ours and match.theirs:
            return self._on_both_sides(match, match.ours, match.theirs)
        return self._on_one_side(match, match.sides[0])

    def _is_purged(self, version: Version) -> bool:
        """A purge takes an entry with its other wording, and with the entries that were made from it."""
        entry, purged = version.entry, self.records.purged
        return entry.id in purged or entry.source in purged or (entry.rival in purged and ids.is_derived(entry.id))

    def _on_one_side(self, match: Match, version: Version) -> list[MergedEntry]:
        entry = MergedEntry(match.id, version.path, version.heading, version.body, version)
        if not match.base:
            return [] if match.id in self.records.removed and not match.has_twin else [entry]
        old, new = match.base.entry, version.entry
        # A merge that kept a correction has put it on record as live too, but only against those who had not seen it.
        is_kept_correction = new.conflict and not new.rival
        if match.id in self.records.live and not (match.has_twin or is_kept_correction):
            return [entry]
        side: Side = "ours" if match.ours else "theirs"
        # A rename of another file rewrites links, and a purge cuts words. Neither is a correction.
        is_corrected = (old.date, identity.statement(old.content)) != (new.date, identity.statement(new.content))
        if old.date == new.date and set(new.content.splitlines()) < set(old.content.splitlines()):
            is_corrected = False  # Nor is it one to forget or retire some of its lines.
        if self.records.redacted.get(match.id) == side or not (is_corrected or self._was_chosen(old, new, side)):
            return []
        if self._is_known_elsewhere(match, version) and not new.superseded:
            return []
        keep = self._ask(entry.path, match.base, match.ours, match.theirs)
        if keep == "both":
            self._mark(entry, old.rival)
        return [entry] if keep in ("both", side) else []

    def _was_chosen(self, old: Entry, new: Entry, side: Side) -> bool:
        """Tell whether a side has kept only this wording of a conflict, while the other has kept its rival."""
        if not old.conflict or new.superseded:
            return False
        if not old.rival:
            return not new.conflict
        if not (rival := self.by_id.get(old.rival)):
            return False  # It is in a file that neither side has changed.
        own, other = (rival.ours, rival.theirs) if side == "ours" else (rival.theirs, rival.ours)
        return bool(other) and (not own or own.entry.superseded)

    def _on_both_sides(self, match: Match, ours: Version, theirs: Version) -> list[MergedEntry]:
        base = match.base
        path = changed(base.path, ours.path, theirs.path) if base else theirs.path
        as_theirs = MergedEntry(match.id, path, theirs.heading, theirs.body, theirs)
        if ours.block == theirs.block:
            return [as_theirs]
        own_id, is_known = _id_in_conflict(match, ours), self._is_known_elsewhere(match, ours)
        if is_known and not ours.entry.superseded:
            return [as_theirs]
        headings = merge_heading(base.heading if base else None, ours.heading, theirs.heading)
        if ours.entry.id != theirs.entry.id:
            is_written = any(side.entry.has_id and side.entry.id == match.id for side in match.sides)
            headings = [marks.with_id(heading, match.id if is_written else None) for heading in headings]
        bodies = _merged_bodies(base.body if base else None, ours.body, theirs.body)
        mine = MergedEntry(match.id, path, headings[0], bodies[0], ours)
        other = MergedEntry(match.id, path, headings[1], bodies[1], theirs)

        if side := self.records.redacted.get(match.id):
            winner = mine if side == "ours" else other
            winner.body = winner.source.body
            if marks.read(winner.heading).label != winner.source.entry.label:
                winner.heading = winner.source.heading
            return [winner]
        if (mine.heading, mine.body) == (other.heading, other.body):
            if not (other.body.strip() or marks.read(other.heading).label):
                return []  # Each side has removed what the other left of it.
            return [mine if mine.block == ours.block else other]
        rival = self.by_id.get(own_id if is_known else theirs.entry.rival or "")
        if rival and rival.theirs and not rival.ours and rival.theirs.entry.content == ours.entry.content:
            self.known_wordings[rival.id] = ours.entry  # They have it already, as the other half of a conflict.
            return [as_theirs]
        if self._is_known_elsewhere(match, theirs) and not theirs.entry.superseded:
            return [MergedEntry(match.id, path, ours.heading, ours.body, ours)]

        keep = self._ask(path, base, ours, theirs)
        if keep != "both":
            return [mine if keep == "ours" else other]
        mine.id = own_id
        mine.heading = marks.with_id(mine.heading, mine.id)
        self._mark(mine, other.id)
        self._mark(other, mine.id)
        return [other, mine]

    def _is_known_elsewhere(self, match: Match, version: Version) -> bool:
        """Tell whether a third side has brought the other side this wording, as the second half of a conflict."""
        second = self.by_id.get(_id_in_conflict(match, version))
        if not second or second.base or match.id in self.records.redacted:
            return False
        own = second.ours if version is match.ours else second.theirs
        return not (own or second.id in self.records.removed or second.id in self.records.purged)

    # The ties between entries

    def follow_joined_ids(self) -> None:
        """Make each mark that names an id which was given up name the one that stays."""
        if not self.new_ids:
            return
        for entry in self._entries():
            named = {name: getattr(entry.marks, name) for name in marks.NAMING_FIELDS}
            entry.set(**{name: self.new_ids[old] for name, old in named.items() if old in self.new_ids})

    def retire_known_wordings(self) -> None:
        """What we have superseded is superseded too where they have it as the second wording of a conflict."""
        for entry in self._entries():
            if (ours := self.known_wordings.get(entry.id)) and ours.superseded and not entry.marks.superseded:
                entry.set(**ours.mark("superseded"))

    def follow_sources(self) -> None:
        """Keep a new entry that was made from part of another from bringing back what the other side removed."""
        for match, entries in self.results.items():
            if match.base or len(match.sides) != 1 or not entries:
                continue
            source = self.by_id.get(match.sides[0].entry.source or "")
            if not (source and source.base):
                continue
            on_other_side = source.theirs if match.ours else source.ours
            if not on_other_side:
                if source.id not in self.records.live:
                    entries.clear()
                continue
            part, before, after = (words_of(each.entry.text) for each in (match.sides[0], source.base, on_other_side))
            is_reworded = before != after and part not in after
            is_retired = on_other_side.entry.superseded and not source.base.entry.superseded
            if is_reworded and (source.id in self.records.redacted or part in _cut_from(before, after)):
                entries.clear()
            elif (is_retired or (is_reworded and part in before)) and not entries[0].marks.superseded:
                self._ask(entries[0].path, None, match.ours, match.theirs)
                self._mark(entries[0], None)

    def dispute_successors(self, retired: Sequence[Match]) -> None:
        """Make a conflict of two entries that each replace one entry. Both are then live."""
        for match in [*self.results, *retired]:
            old, mine, other = map(self._successor, (match.base, match.ours, match.theirs))
            if any(each and each.marks.superseded for each in (mine, other)):
                continue
            if mine and other:
                if collide(old, mine, other) and mine.marks.rival != other.id:
                    self._dispute(match, mine, other)
            elif successor := mine or other:
                self._doubt_if_its_rival_is_elsewhere(match, successor, "ours" if mine else "theirs")

    def _doubt_if_its_rival_is_elsewhere(self, replaced: Match, successor: MergedEntry, side: Side) -> None:
        """The other side's successor may be in a file that neither side has changed, and so not be in this merge."""
        versions = replaced.base, replaced.ours, replaced.theirs
        old, mine, other = (version and version.entry.successor for version in versions)
        rival = other if side == "ours" else mine
        if rival and rival not in self.by_id and collide(old, mine, other):
            self._ask(successor.path, *versions)
            self._mark(successor, rival)

    def _successor(self, version: Version | None) -> MergedEntry | None:
        """Return the entry that stands in this one's place now, at the end of a chain of successors."""
        chain: list[MergedEntry] = []
        successor = version.entry.successor if version else None
        while successor and (match := self.by_id.get(self.new_ids.get(successor, successor))):
            if not self.results[match] or self.results[match][0] in chain:
                break
            chain.append(self.results[match][0])
            successor = chain[-1].marks.successor
        return chain[-1] if chain else None

    def _dispute(self, replaced: Match, mine: MergedEntry, other: MergedEntry) -> None:
        keep = self._ask(other.path, replaced.base, mine, other)
        if keep == "both":
            self._mark(mine, other.id)
            self._mark(other, mine.id)
        else:
            winner, loser = (mine, other) if keep == "ours" else (other, mine)
            loser.set(superseded=True, successor=winner.id)

    def join_equal_pairs(self) -> None:
        """Make one entry again of a conflict whose two wordings have become the same, though one be superseded."""
        alive = {entry.id: entry for entry in self._entries()}
        for entries in self.results.values():
            for second in [entry for entry in entries if "conflict" in entry.heading and ids.is_derived(entry.id)]:
                first = alive.get(second.marks.rival or "")
                if first and first.body == second.body and _unpaired(first.heading) == _unpaired(second.heading):
                    entries.remove(alive.pop(second.id))
                    first.set(conflict=False, rival=None)
                    if second.marks.superseded and not first.marks.superseded:
                        first.set(**second.marks.mark("superseded"))

    def close_pairs(self) -> None:
        """Make both wordings of a conflict name each other, and unmark one whose other wording is gone."""
        alive = {entry.id: entry for entry in self._entries()}
        for entry in alive.values():
            rival = entry.marks.rival if "conflict" in entry.heading else None
            is_new = entry in self.newly_marked
            if rival in alive and is_new and not alive[rival].marks.conflict:
                self._mark(alive[rival], entry.id)
            elif rival in self.by_id and rival not in alive:
                entry.set(conflict=is_new, rival=None)

    def _ask(self, path: str, *versions: Version | MergedEntry | None) -> Keep:
        """Report a conflict, given as the base's version, ours and theirs."""
        return self.choices.in_file(path).ask("entry", *(version.block if version else "" for version in versions))

    def _mark(self, entry: MergedEntry, rival: str | None) -> None:
        if self.choices.mark:
            entry.set(conflict=True, rival=rival)
            entry.heading = marks.with_id(entry.heading, entry.id)
            self.newly_marked.add(entry)

    def _entries(self) -> list[MergedEntry]:
        return [entry for entries in self.results.values() for entry in entries]


def _merged_bodies(base: str | None, ours: str, theirs: str) -> tuple[str, str]:
    """Return our text and theirs, each with those of the other's changes that are to other lines."""
    if base is None:
        return (theirs, theirs) if ours.split() == theirs.split() else (ours, theirs)
    if collide(base, ours, theirs) and "\n" not in base and base not in f"{ours}\n{theirs}".split("\n"):
        return _merged_bodies(None, ours, theirs)  # Both have changed its only line.

    def preferring(side: Side) -> str:
        return merge_lines(f"{base}\n", f"{ours}\n", f"{theirs}\n", Choices(side)).removesuffix("\n")

    return preferring("ours"), preferring("theirs")


def _id_in_conflict(match: Match, version: Version) -> str:
    """Return the id that a wording gets as the second half of a conflict. Every machine works out the same one."""
    return ids.handle(version.entry.date, f"{match.id} {_unpaired(version.heading)} {version.body}")


def _unpaired(heading: str) -> str:
    unmarked = marks.with_marks(heading, **marks.Marks().mark("conflict"), **marks.Marks().mark("superseded"))
    return marks.with_id(unmarked, None)


def _cut_from(before: str, after: str) -> str:
    """Return the words that were cut, if `after` is `before` without one run of words."""
    old, new = before.split(), after.split()
    start = len(commonprefix([old, new]))  # noqa: RUF071 (these are no paths)
    end = len(old) - (len(new) - start)
    is_cut = end >= start and old[end:] == new[start:]
    return " ".join(old[start:end]) if is_cut else ""
