"""From the three versions of a group's files to what each side must write."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from memfabric.markdown import edits, ids, names
from memfabric.markdown.document import Document
from memfabric.markdown.merge import merge_files
from memfabric.markdown.merge.entries import Side
from memfabric.markdown.merge.outline import bare_lines
from memfabric.purge.marks import Mark
from memfabric.store.file import StoredFile
from memfabric.store.records import Record, State, states, winners
from memfabric.store.rules import default_rules
from memfabric.sync import purging
from memfabric.sync.messages import Put, sha_of
from memfabric.sync.plan import FileGroup, Plan, connected, entries_of
from memfabric.sync.report import Reason, Waiting, Where
from memfabric.sync.state import Base
from memfabric.topics.reorganize.join import merged_text

Texts = Mapping[str, str | None]  # They are given by path, with None for a file that does not exist.


@dataclass
class Outcome:
    """What a group's files are on each side, and what they are to become on both."""

    group: FileGroup
    before: dict[Where, Texts]
    texts: Texts
    moves: dict[Where, dict[str, str]]  # Each side has yet to make these renames.
    conflicts: set[str]
    records: list[Record] = field(default_factory=list)
    new_marks: set[Mark] = field(default_factory=set)  # This side has yet to follow these purges on the hub.
    purge_here: purging.Purge = field(default_factory=purging.Purge)  # The hub has missed it.
    is_held: bool = False  # The result is written here, and not sent until the owner releases it.
    with_bom: set[str] = field(default_factory=set)

    @property
    def is_purged_here(self) -> bool:
        return any(base.redacted for base in self.group.bases.values())

    @property
    def was_held(self) -> bool:
        return any(base.held for base in self.group.bases.values())

    def changed(self, side: Where) -> list[str]:
        return [path for path, text in self.texts.items() if text != self.before[side][path]]

    def puts(self, side: Where) -> list[Put]:
        """Put all the group's files, changed or not, so that the write fails if any has changed meanwhile."""
        before, moves = self.before[side], self.moves[side]
        return [
            Put(path, sha_of(before[path]), text, moves.get(path), has_bom=path in self.with_bom)
            for path, text in self.texts.items()
        ]

    def bases_after(self, side: Where, listed: Mapping[Where, int]) -> list[Base]:
        """Return the bases that hold once a side has the result, given the change at which each side was listed.

        Once this side is written, it descends from the hub's texts. Once the hub is too, both have the result.
        """
        texts, moves = (self.texts, {}) if side == "hub" else (self.before["hub"], self.moves["hub"])
        bases = []
        for path, text in texts.items():
            # Until the hub has the result, its text may hold what was purged here, and so is not stored whole.
            redacted = self.is_purged_here and text not in (self.texts[path], None)
            base = Base(
                path,
                sha_of(text),
                moved_to=moves.get(path),
                redacted=redacted,
                held=self.is_held,
                hub_number=listed["hub"],
                local_number=listed["local"],
                text=self._without_purged(text) if text and redacted else text,
            )
            bases.append(base)
        return bases

    def _without_purged(self, text: str) -> str:
        """Return what may be stored of the hub's text. A purge that left no mark took only entries with ids."""
        document = Document(text)
        without_ids = edits.remove(document, [entry for entry in document.entries if entry.has_id])
        uncut = {each for each in _ids(self.texts) - self.purge_here.cut_ids() if not ids.is_derived(each)}
        earlier_wordings = (text[each.start : each.end] for each in document.entries if each.id in uncut)
        survivors = [*self.texts.values(), *earlier_wordings, None if self.purge_here.marks else without_ids]
        return purging.only_surviving(text, survivors)


class _MustWait(Exception):
    """Leaves a group's files as they are on both sides."""

    def __init__(self, reason: Reason, side: Where) -> None:
        self.reason, self.side = reason, side


def reconcile(plan: Plan, groups: list[FileGroup], *, release: bool) -> tuple[list[Outcome], list[Waiting]]:
    """Return what becomes of these groups, and the files of those that must stay as they are.

    With `release`, nothing waits for the owner.
    """
    paths = [path for group in groups for path in group.paths]
    plan.load(paths)
    merges = [_GroupMerge(plan, group, release) for group in groups]
    for side in plan.sides.values():  # Asking for all the groups at once takes one request.
        side.records(each for merge in merges for each in merge.one_sided_ids)
    outcomes, waiting = [], []
    for group, merge in zip(groups, merges, strict=True):
        try:
            outcomes.append(merge.outcome())
        except _MustWait as wait:
            waiting += [Waiting(path, wait.reason, wait.side) for path in group.paths]
    for side in plan.sides.values():
        side.unload(paths)
    return outcomes, waiting


class _GroupMerge:
    """Gathers the texts, records and purges that bear on one group, and merges it."""

    def __init__(self, plan: Plan, group: FileGroup, release: bool) -> None:
        self._plan, self._group, self._release = plan, group, release
        self._local: Texts = {path: plan.local.loaded(path).text for path in group.paths}
        self._hub: Texts = {path: plan.hub.loaded(path).text for path in group.paths}
        self._local_ids = _ids(self._local)
        self._hub_ids = self._local_ids if self._hub == self._local else _ids(self._hub)
        # A record decides only the fate of an entry that one side has and the other lacks.
        self.one_sided_ids = self._local_ids ^ self._hub_ids
        if not (self._local_ids or group.bases or plan.local.records(self._hub_ids)):
            self.one_sided_ids = set()  # This spares a new replica from asking the hub about every entry there is.

    def outcome(self) -> Outcome:
        self._require_readable()
        base, records = self._base(), self._records(self.one_sided_ids)
        purge_here, purge_on_hub = self._purges()
        fates, cut_here, cut_on_hub = self._fates(records, base), purge_here.cut_ids(), purge_on_hub.cut_ids()
        purged = {each for each, state in fates.items() if state == "purged"}
        local = purging.with_additions_apart(self._local, base, purged | (cut_on_hub - cut_here))
        hub = purging.with_additions_apart(self._hub, base, purged | (cut_here - cut_on_hub))
        redacted: dict[str, Side] = {each: "ours" if each in cut_here else "theirs" for each in cut_here ^ cut_on_hub}
        outcome = self._merged(base, local, hub, fates, redacted)
        if self._group.is_first and (outdated := self._outdated_bases(base, outcome.texts)):
            base = {**base, **dict.fromkeys(outdated)}
            outcome = self._merged(base, local, hub, fates, redacted)
        not_on_hub = set() if outcome.texts == self._hub else _ids(outcome.texts) - self._hub_ids
        if not self._release:
            if hub != self._hub or self._collides(purge_here, "hub", base, outcome):
                raise _MustWait("purged_here", "hub")
            if self._has_left_grant(not_on_hub, base, records["hub"]):
                raise _MustWait("left_grant", "hub")
            if outcome.texts != self._hub:
                collides = local != self._local or self._collides(purge_on_hub, "local", base, outcome)
                outcome.is_held = outcome.was_held or collides

        for purge in purge_here, purge_on_hub:
            outcome.texts = purge.without_telling_ids(base, outcome.texts)
        # A conflict's second wording may have an id that an earlier conflict left a record of.
        of_new_ids = self._records(not_on_hub - self._local_ids)
        outcome.records = _records_after(list(chain(*records.values(), *of_new_ids.values())), outcome.texts)
        outcome.new_marks, outcome.purge_here = purge_on_hub.marks, purge_here
        sides = self._plan.sides.values()
        outcome.with_bom = {path for path in self._group.paths for side in sides if side.loaded(path).has_bom}
        return outcome

    def _merged(
        self, base: Texts, local: Texts, hub: Texts, fates: Mapping[str, State], redacted: Mapping[str, Side]
    ) -> Outcome:
        """Merge the files under the names that they end up with."""
        group, families = self._group, _families(self._group)

        def joined(version: str, texts: Texts) -> Texts:
            return {target: _joined(texts, members[version], target) for target, members in families.items()}

        merged = merge_files(
            joined("base", base),
            joined("local", local),
            joined("hub", hub),
            removed={each for each, state in fates.items() if state == "forgotten"},
            purged={each for each, state in fates.items() if state == "purged"},
            live={each for each, state in fates.items() if state == "live"},
            redacted=redacted,
            mark=True,
        )
        before: dict[Where, Texts] = {"local": self._local, "hub": self._hub}
        moves = {
            side: {
                path: target
                for target, members in families.items()
                for path in members[side]
                if path != target and target in merged.texts and texts[path] is not None
            }
            for side, texts in before.items()
        }
        in_conflict = {conflict.path for conflict in merged.conflicts if conflict.kind != "field"}
        return Outcome(group, before, {path: merged.texts.get(path) for path in group.paths}, moves, in_conflict)

    def _require_readable(self) -> None:
        for side, snapshot in reversed(self._plan.sides.items()):
            for path in self._group.paths:
                if problem := snapshot.loaded(path).problem:
                    raise _MustWait(problem, side)

    def _base(self) -> Texts:
        """Return the bases' texts. Rules that each side has made by itself started as the default ones."""
        base = {path: self._plan.base_text(path) for path in self._group.paths}
        for path in filter(names.is_rules, self._group.paths):
            if base[path] is None and self._local[path] is not None and self._hub[path] is not None:
                base[path] = default_rules("" if path == names.RULES else names.folder_of(path))
        return base

    def _outdated_bases(self, base: Texts, result: Texts) -> set[str]:
        """Find the bases by which a merge has lost a line that both sides have.

        Bases that were found may be of different moments, so that a line which was moved is in two of them. Each side
        then seems to have removed one copy. Only the later base can stand.
        """
        lost = (_lines(self._local.values()) & _lines(self._hub.values())) - _lines(result.values())
        latest_first = sorted(self._group.bases, key=lambda path: self._group.bases[path].hub_number, reverse=True)
        outdated, seen = set(), set[str]()
        for path in latest_first if lost else ():
            lines = lost & _lines([base[path]])
            if lines & seen:
                outdated.add(path)
            else:
                seen |= lines
        return outdated

    def _records(self, entry_ids: set[str]) -> dict[Where, list[Record]]:
        return {side: snapshot.records(entry_ids) for side, snapshot in self._plan.sides.items()}

    def _fates(self, records: dict[Where, list[Record]], base: Texts) -> dict[str, State]:
        """Return what the records say of each entry that either side has removed."""
        local = records["local"]
        if not (self._plan.has_first_files or self._group.is_uncertain):
            # A forgetting that an earlier round sent is the hub's to uphold, as a purge there may have voided it.
            # None has been sent from a file that still waits for its first merge, and the entry may have left that.
            local = [each for each in local if each.state != "forgotten" or each in self._plan.local.new_records]
        both = [*local, *records["hub"]]
        removed = {record.entry_id for record in both if record.state != "live"}
        if not removed:
            return {}
        fates = states(both, self._local) | states(both, self._hub)
        if self._group.is_restored:
            return {each: state for each, state in fates.items() if state == "purged"}
        unsent = self._unsent_corrections(base)
        return {
            each: state
            for each, state in fates.items()
            if each in removed and (state == "purged" or each not in unsent)
        }

    def _unsent_corrections(self, base: Texts) -> set[str]:
        """Find the corrections that outlived a forgetting here, and that the hub has yet to get.

        A later forgetting of such an entry was of another side's wording.
        """
        if self._group.is_first or self._group.is_uncertain:
            return set()
        entries = (entry for text in self._local.values() for entry in entries_of(text))
        return {entry.id for entry in entries if entry.conflict and not entry.rival} - _ids(base)

    def _purges(self) -> tuple[purging.Purge, purging.Purge]:
        """Return the purges here that the hub has missed, and those on the hub that are new here."""
        entries = (f"^{each}" for each in self._local_ids | self._hub_ids)
        here, on_hub = self._plan.marks_here(*self._group.paths, *entries), self._marks_on_hub()
        # Once the hub has the text that a purge left, a mark that it lacks says nothing more about that text.
        is_open = self._group.is_uncertain or any(base.redacted for base in self._group.bases.values())
        return purging.Purge(here - on_hub if is_open else set(), self._local), purging.Purge(on_hub - here, self._hub)

    def _collides(self, purge: purging.Purge, other: Where, base: Texts, merged: Outcome) -> bool:
        """Tell whether the result may have text that one side has purged, and that the other side still had."""
        is_behind = other in self._plan.behind_a_purge and purging.has_text_without_id(merged.before[other])
        known_base = None if is_behind or self._group.is_uncertain else base
        return bool(is_behind or purge.marks) and purge.collides(known_base, merged.before[other], merged.texts)

    def _marks_on_hub(self) -> set[Mark]:
        return {mark for path in self._group.paths for mark in self._plan.marks_on_hub(path)}

    def _has_left_grant(self, not_on_hub: set[str], base: Texts, hub_records: list[Record]) -> bool:
        """Tell whether the hub has lost an entry that was changed here, though nobody removed or purged it.

        It has then gone to a folder that the token cannot see, and the change cannot follow it.
        """
        if not self._plan.hub.changes.spaces:
            return False
        missing = (not_on_hub & _ids(base)) - {record.entry_id for record in hub_records if record.state != "live"}
        # A purge leaves no record of an id that was made from text.
        return any(not (ids.is_derived(each) and self._marks_on_hub()) for each in missing)


def _ids(texts: Texts) -> set[str]:
    return {entry.id for text in texts.values() for entry in entries_of(text)}


def _lines(texts: Iterable[str | None]) -> set[str]:
    """Return the lines of some texts, apart from entries' headings."""
    lines = (line for text in texts for line in bare_lines(text or ""))
    return {line for line in lines if not line.startswith("## ")}


def _records_after(records: list[Record], texts: Texts) -> list[Record]:
    """Return the winning records, and outrank each that the merge has overruled.

    It keeps a forgotten entry that was corrected, and drops that correction once it has been forgotten too.
    """
    forgotten = {record.id for record in records if record.state == "forgotten"}
    kept_ids = _ids(texts) if forgotten else set()
    result = []
    for record in winners(records).values():
        if record.state == "forgotten" and states([record], texts):
            result.append(replace(record, counter=record.counter + 1, state="live"))
        elif record.state == "live" and record.id in forgotten and record.entry_id not in kept_ids:
            result.append(replace(record, counter=record.counter + 1, state="forgotten"))
        else:
            result.append(record)
    return result


def _families(group: FileGroup) -> dict[str, dict[str, list[str]]]:
    """Return, for each path of the result, the files of the base and of each side that it is made from.

    Of two new names for one file, the hub's is taken.
    """
    links = [(("base", path), (side, place)) for side, places in group.places.items() for path, place in places.items()]
    nodes = [(side, path) for path in group.paths for side in ("base", "hub", "local")]
    families: defaultdict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for family in connected(nodes, links):
        sources = sorted(path for side, path in family if side == "base" and path in group.bases)
        moved = [places[path] for places in group.places.values() for path in sources if places[path] != path]
        for side, path in family:
            families[moved[0] if moved else family[0][1]][side].append(path)
    return families


def _joined(texts: Texts, paths: Iterable[str], target: str) -> str | None:
    """Return several files as one, as this side would have merged them."""
    files = [StoredFile(path, text) for path in sorted(paths) if (text := texts.get(path)) is not None]
    if len(files) > 1:
        return merged_text(files, target)
    return files[0].text if files else None
