"""The first rule of the merge: entries merge by id, across files.

An entry's text, each of its marks and its file are separate things.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any, Literal

from memfabric.markdown import identity, ids, marks
from memfabric.markdown.merge.choices import Choices, FileChoices, Keep, changed, collide
from memfabric.markdown.merge.fields import merge_heading
from memfabric.markdown.merge.lines import merge_lines
from memfabric.markdown.merge.matching import Held, Versions

Side = Literal["ours", "theirs"]


@dataclass(frozen=True)
class Records:
    """What is on record about entries, by id."""

    removed: Collection[str] = ()
    purged: Collection[str] = ()
    live: Collection[str] = ()
    redacted: Mapping[str, Side] = field(default_factory=dict)


@dataclass(eq=False)
class Wording:
    """An entry of the result."""

    id: str
    path: str
    heading: str  # Without the `##`.
    body: str
    source: Held  # The version whose layout it keeps.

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


def merge_entries(entries: Sequence[Versions], records: Records, choices: Choices) -> dict[Versions, list[Wording]]:
    """Decide what becomes of each entry: nothing, one wording, or the two of a conflict."""
    merge = _Merge(entries, records, choices)
    merge.follow_joined_ids()
    merge.follow_sources()
    merge.dispute_successors()
    merge.join_equal_pairs()
    merge.close_pairs()
    return merge.results


class _Merge:
    def __init__(self, entries: Sequence[Versions], records: Records, choices: Choices) -> None:
        self.records, self.choices = records, choices
        self.by_id = {each.id: each for each in reversed(entries)}
        # Where both sides added the same entry, one of its two ids is given up.
        self.new_ids = {held.entry.id: each.id for each in entries for held in each.sides if held.entry.id != each.id}
        self.in_new_conflict: set[Wording] = set()
        self.results = {each: self._wordings(each) for each in entries}

    def _wordings(self, each: Versions) -> list[Wording]:
        if not each.sides or self._is_purged(each):
            return []
        if each.ours and each.theirs:
            return self._on_both_sides(each, each.ours, each.theirs)
        return self._on_one_side(each, each.sides[0])

    def _is_purged(self, each: Versions) -> bool:
        """A purge takes an entry with its other wording, and with the entries that were made from it."""
        purged = self.records.purged
        return any(
            entry.id in purged or entry.source in purged or (entry.rival in purged and ids.is_derived(entry.id))
            for entry in (held.entry for held in each.sides)
        )

    def _on_one_side(self, each: Versions, held: Held) -> list[Wording]:
        wording = Wording(each.id, held.path, held.heading, held.body, held)
        if not each.base:
            return [] if each.id in self.records.removed and not each.has_twin else [wording]
        if each.id in self.records.live and not each.has_twin:
            return [wording]
        old, new, side = each.base.entry, held.entry, "ours" if each.ours else "theirs"
        # A rename of another file rewrites links, and a purge cuts words. Neither is a correction.
        is_corrected = (old.date, identity.statement(old.content)) != (new.date, identity.statement(new.content))
        was_chosen = old.conflict and not new.conflict and not new.superseded
        if self.records.redacted.get(each.id) == side or not (is_corrected or was_chosen):
            return []
        keep = self._ask(each, held.path, (each.id,))
        if keep == "both":
            self._mark(wording, old.rival)
        return [wording] if keep in ("both", side) else []

    def _on_both_sides(self, each: Versions, ours: Held, theirs: Held) -> list[Wording]:
        base = each.base
        path = changed(base.path, ours.path, theirs.path) if base else theirs.path
        if ours.block == theirs.block:
            return [Wording(each.id, path, theirs.heading, theirs.body, theirs)]
        my_heading, other_heading = merge_heading(base.heading if base else None, ours.heading, theirs.heading)
        my_body, other_body = _merged_bodies(base.body if base else None, ours.body, theirs.body)
        mine = Wording(each.id, path, my_heading, my_body, ours)
        other = Wording(each.id, path, other_heading, other_body, theirs)
        if ours.entry.id != theirs.entry.id:
            written = each.id if any(held.entry.has_id and held.entry.id == each.id for held in each.sides) else None
            mine.heading, other.heading = marks.with_id(my_heading, written), marks.with_id(other_heading, written)

        if side := self.records.redacted.get(each.id):
            winner = mine if side == "ours" else other
            winner.body = winner.source.body
            if marks.read(winner.heading).label != winner.source.entry.label:
                winner.heading = winner.source.heading
            return [winner]
        if (mine.heading, mine.body) == (other.heading, other.body):
            is_empty = not (other.body.strip() or marks.read(other.heading).label)
            return [] if is_empty else [mine if mine.block == ours.block else other]

        rival = self.by_id.get(theirs.entry.rival or "")
        if rival and rival.theirs and not rival.ours and rival.theirs.entry.content == ours.entry.content:
            return [Wording(each.id, path, theirs.heading, theirs.body, theirs)]  # They have our wording already.

        mine_id = ids.handle(ours.entry.date, f"{each.id} {mine.block}")
        keep = self._ask(each, path, (each.id, mine_id))
        if keep != "both":
            return [mine if keep == "ours" else other]
        mine.id, mine.heading = mine_id, marks.with_id(mine.heading, mine_id)
        self._mark(mine, other.id)
        self._mark(other, mine.id)
        return [other, mine]

    def follow_joined_ids(self) -> None:
        """Marks that name an id which was given up name the one that stays."""
        for wording in self._all() if self.new_ids else ():
            named = {name: getattr(wording.marks, name) for name in marks.NAMING_FIELDS}
            wording.set(**{name: self.new_ids[old] for name, old in named.items() if old in self.new_ids})

    def follow_sources(self) -> None:
        """A new entry that was made from part of another does not bring back words that the other side removed."""
        for each, wordings in self.results.items():
            if each.base or len(each.sides) != 1 or not wordings or not (made_from := each.sides[0].entry.source):
                continue
            source = self.by_id.get(made_from)
            if not source or not source.base:
                continue
            now = source.theirs if each.ours else source.ours
            part, was, left = (_words(held) for held in (each.sides[0], source.base, now))
            if now and (part in left or was == left):
                continue
            if not now or made_from in self.records.redacted or part in _cut_from(was, left):
                if made_from not in self.records.live or now:
                    wordings.clear()
            elif part in was and not wordings[0].marks.superseded:
                self._ask(each, wordings[0].path, (each.id,))
                self._mark(wordings[0], None)

    def dispute_successors(self) -> None:
        """Two entries that each replace one entry, or each other, are both live, as a conflict."""
        for each, wordings in self.results.items():
            mine, other = (self._successor(held) for held in (each.ours, each.theirs))
            old = self._successor(each.base)
            if mine and other and collide(old, mine, other):
                if not (mine.marks.superseded or other.marks.superseded):
                    self._dispute(each, mine, other)
            elif mine and wordings and mine is not old:
                back = self._successor(self.by_id[mine.id].theirs)
                if back is wordings[0] and mine.marks.superseded and back.marks.superseded:
                    mine.set(superseded=False)
                    back.set(superseded=False)
                    self._dispute(each, mine, back)

    def _successor(self, held: Held | None) -> Wording | None:
        successor = held.entry.successor if held else None
        found = self.by_id.get(self.new_ids.get(successor, successor)) if successor else None
        return next(iter(self.results[found]), None) if found else None

    def _dispute(self, about: Versions, mine: Wording, other: Wording) -> None:
        base = about.base.block if about.base else ""
        keep = self.choices.ask("entry", other.path, base, mine.block, other.block, (other.id, mine.id))
        if keep == "both":
            self._mark(mine, other.id)
            self._mark(other, mine.id)
        else:
            winner, loser = (mine, other) if keep == "ours" else (other, mine)
            loser.set(superseded=True, successor=winner.id)

    def join_equal_pairs(self) -> None:
        """A conflict whose two wordings have become the same is one entry again."""
        alive = {wording.id: wording for wording in self._all()}
        for wordings in self.results.values():
            for wording in [each for each in wordings if "conflict" in each.heading and ids.is_derived(each.id)]:
                first = alive.get(wording.marks.rival or "")
                if first and first.body == wording.body and _unpaired(first.heading) == _unpaired(wording.heading):
                    wordings.remove(alive.pop(wording.id))
                    first.set(conflict=False, rival=None)

    def close_pairs(self) -> None:
        """Both wordings of a conflict name each other. One whose other wording is gone is in conflict no longer."""
        alive = {wording.id: wording for wording in self._all()}
        for wording in alive.values():
            rival = wording.marks.rival if "conflict" in wording.heading else None
            is_new = wording in self.in_new_conflict
            if rival in alive and is_new and not alive[rival].marks.conflict:
                self._mark(alive[rival], wording.id)
            elif rival in self.by_id and rival not in alive:
                wording.set(conflict=is_new, rival=None)

    def _ask(self, each: Versions, path: str, kept_ids: tuple[str, ...]) -> Keep:
        base, ours, theirs = (held.block if held else "" for held in (each.base, each.ours, each.theirs))
        return self.choices.ask("entry", path, base, ours, theirs, kept_ids)

    def _mark(self, wording: Wording, rival: str | None) -> None:
        if self.choices.mark:
            wording.heading = marks.with_id(marks.with_marks(wording.heading, conflict=True, rival=rival), wording.id)
            self.in_new_conflict.add(wording)

    def _all(self) -> list[Wording]:
        return [wording for wordings in self.results.values() for wording in wordings]


def _merged_bodies(base: str | None, ours: str, theirs: str) -> tuple[str, str]:
    """Return our text and theirs, each with those of the other's changes that are to other lines."""
    if base is None:
        return (theirs, theirs) if ours.split() == theirs.split() else (ours, theirs)
    if collide(base, ours, theirs) and "\n" not in base and base not in f"{ours}\n{theirs}".split("\n"):
        return _merged_bodies(None, ours, theirs)  # Both have changed its only line.

    def preferring(side: Side) -> str:
        choices = FileChoices(Choices(side, mark=False), "", 0)
        return merge_lines(f"{base}\n", f"{ours}\n", f"{theirs}\n", choices).removesuffix("\n")

    return preferring("ours"), preferring("theirs")


def _unpaired(heading: str) -> str:
    return marks.with_id(marks.with_marks(heading, conflict=False, rival=None), None)


def _words(held: Held | None) -> str:
    return identity.normalize(held.entry.text).rstrip(".") if held else ""


def _cut_from(before: str, after: str) -> str:
    """Return the words that were cut, if `after` is `before` without one run of words."""
    old, new = before.split(), after.split()
    start = len(commonprefix([old, new]))  # noqa: RUF071 (these are no paths)
    end = len(old) - (len(new) - start)
    is_cut = end >= start and old[end:] == new[start:]
    return " ".join(old[start:end]) if is_cut else ""
