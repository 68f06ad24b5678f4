"""From the three versions of a group's files to what each side must write."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from memfabric.markdown import names
from memfabric.markdown.merge import merge_files
from memfabric.purge.marks import Mark
from memfabric.store.file import StoredFile
from memfabric.store.records import Record, State, states, winners
from memfabric.store.rules import default_rules
from memfabric.store.spaces import Level
from memfabric.sync import purging
from memfabric.sync.messages import Put, sha_of
from memfabric.sync.plan import FileGroup, Plan, connected, entries_of
from memfabric.sync.report import Reason, Waiting, Where
from memfabric.sync.side import marks_of
from memfabric.sync.state import Base
from memfabric.topics.reorganize.join import merged_text

Texts = Mapping[str, str | None]  # By path. None stands for a file that does not exist.


@dataclass
class Outcome:
    group: FileGroup
    before: dict[Where, Texts]
    texts: Texts
    moves: dict[Where, dict[str, str]]  # The renames that each side has yet to make.
    conflicts: set[str]
    records: list[Record]
    new_marks: set[Mark] = field(default_factory=set)  # Purges on the hub that this side has yet to follow.
    is_held: bool = False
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
        """Put all the group's files if any differs, so that the write fails if any has changed meanwhile."""
        before, moves = self.before[side], self.moves[side]
        paths = self.texts if self.changed(side) else ()
        return [
            Put(path, sha_of(before[path]), self.texts[path], moves.get(path), path in self.with_bom) for path in paths
        ]

    def bases_after(self, side: Where, hub_number: int, local_number: int) -> list[Base]:
        """Once this side is written, it descends from the hub's texts. Once the hub is too, both have the result."""
        bases = []
        for path, result in self.texts.items():
            text = result if side == "hub" else self.before["hub"][path]
            moved_to = None if side == "hub" else self.moves["hub"].get(path)
            # Until the hub has the result, its text may hold what was purged here, and so is not stored whole.
            redacted = self.is_purged_here and text not in (result, None)
            stored = purging.only_surviving(text, self.texts.values()) if text and redacted else text
            bases.append(Base(path, sha_of(text), moved_to, redacted, self.is_held, hub_number, local_number, stored))
        return bases


class Reconciler:
    def __init__(self, plan: Plan, marks: Mapping[str, tuple[str, ...]], *, release: bool) -> None:
        """`marks` are this side's purges. With `release`, nothing waits for the owner."""
        self._plan, self._marks, self._release = plan, marks, release
        self._unsent_records = set(plan.local.changes.records)

    def reconcile(self, groups: list[FileGroup]) -> tuple[list[Outcome], list[Waiting]]:
        """Return what becomes of these groups, and the files of those that must stay as they are."""
        plan = self._plan
        plan.load([path for group in groups for path in group.paths])
        self._records([each for group in groups for each in self._ids_to_look_up(group)])  # It takes one request.
        outcomes, waiting = [], []
        for group in groups:
            try:
                outcomes.append(self._reconcile(group))
            except _MustWait as wait:
                waiting += [Waiting(path, wait.reason, wait.side) for path in group.paths]
            for side in plan.sides.values():
                side.unload(group.paths)
        return outcomes, waiting

    def _reconcile(self, group: FileGroup) -> Outcome:
        for side in "local", "hub":
            for path in group.paths:
                if problem := self._plan.sides[side].loaded(path).problem:
                    raise _MustWait(problem, side)
        local, hub = self._texts("local", group), self._texts("hub", group)
        base = self._base(group, local, hub)
        local_ids, hub_ids = _ids(local), _ids(hub)

        hub_marks = {mark for path in group.paths for mark in self._plan.marks_on_hub(path)}
        subjects = [*group.paths, *(f"^{each}" for each in local_ids | hub_ids)] if self._marks else []
        local_marks = set(marks_of(subjects, self._marks))
        is_purged_here = any(each.redacted for each in group.bases.values())
        # Once the hub has the text that a purge left, a mark that it lacks says nothing more about that text.
        missed_marks = local_marks - hub_marks if is_purged_here or group.is_unrelated else set()
        purge_on_hub = purging.Purge(hub_marks - local_marks, hub)
        purge_here = purging.Purge(missed_marks, local)

        found = self._records(self._ids_to_look_up(group))
        fates = _fates([*self._deciding(group, found["local"]), *found["hub"]], local, hub, group.is_restored)
        cut_here, cut_on_hub = purge_here.cut_ids(), purge_on_hub.cut_ids()
        grant = self._plan.hub.spaces
        append_only = [path for path in group.paths if grant.level(names.folder_of(path)) == Level.APPEND]
        merged = _merge(group, base, local, hub, fates, cut_here - cut_on_hub, cut_on_hub - cut_here, append_only)

        known_base = None if group.is_unrelated else base
        if not self._release and purge_here.collides(known_base, hub, merged.texts):
            raise _MustWait("purged_here", "hub")
        result_ids = _ids(merged.texts)
        if not self._release and self._has_left_grant((result_ids & _ids(base)) - hub_ids, found["hub"], hub_marks):
            raise _MustWait("left_grant", "hub")

        must_hold = merged.was_held or purge_on_hub.collides(known_base, local, merged.texts)
        # A conflict's second wording may have an id that an earlier conflict left a record of.
        made = self._records(result_ids - local_ids - hub_ids)
        records = winners(record for side in (found, made) for records in side.values() for record in records)
        return replace(
            merged,
            records=[_revived(each) if _is_overruled(each, merged.texts) else each for each in records.values()],
            new_marks=purge_on_hub.marks,
            with_bom={path for path in group.paths for side in self._plan.sides.values() if side.loaded(path).has_bom},
            is_held=must_hold and merged.texts != hub and not self._release,
        )

    def _texts(self, side: Where, group: FileGroup) -> Texts:
        return {path: self._plan.sides[side].loaded(path).text for path in group.paths}

    def _base(self, group: FileGroup, local: Texts, hub: Texts) -> Texts:
        """Rules that both sides have made by themselves started as the default ones."""
        base = {path: self._plan.base_text(path) for path in group.paths}
        for path in group.paths:
            if names.is_rules(path) and base[path] is None and local[path] is not None and hub[path] is not None:
                base[path] = default_rules("" if path == names.RULES else names.folder_of(path))
        return base

    def _ids_to_look_up(self, group: FileGroup) -> set[str]:
        """A record decides only the fate of an entry that one side has and the other lacks."""
        local, hub = self._texts("local", group), self._texts("hub", group)
        if local == hub:
            return set()
        if not any(local.values()) and not group.bases and not self._plan.local.records(_ids(hub)):
            return set()  # This spares a new replica from asking about every entry there is.
        return _ids(local) ^ _ids(hub)

    def _records(self, entry_ids: Iterable[str]) -> dict[Where, list[Record]]:
        return {side: snapshot.records(entry_ids) for side, snapshot in self._plan.sides.items()}

    def _deciding(self, group: FileGroup, local_records: list[Record]) -> list[Record]:
        """A forgetting that an earlier round sent is the hub's to uphold, as a purge there may have voided it."""
        if group.is_unrelated:
            return local_records
        return [each for each in local_records if each.state != "forgotten" or each in self._unsent_records]

    def _has_left_grant(self, kept_ids: set[str], hub_records: list[Record], hub_marks: set[Mark]) -> bool:
        """Tell whether the hub lacks an entry that was changed here, without having removed it.

        It has then gone to a folder that the token cannot see, and the change cannot follow it.
        """
        removed = {record.entry_id for record in hub_records if record.state != "live"}
        return bool(self._plan.hub.changes.spaces and kept_ids - removed and not hub_marks)


class _MustWait(Exception):
    def __init__(self, reason: Reason, side: Where) -> None:
        self.reason, self.side = reason, side


def _ids(texts: Texts) -> set[str]:
    return {entry.id for text in texts.values() for entry in entries_of(text)}


def _fates(records: list[Record], local: Texts, hub: Texts, is_restored: bool) -> dict[str, State]:
    """Return what the records say of each entry that either side has removed."""
    if not records:
        return {}
    removed = {record.entry_id for record in records if record.state != "live"}
    fates = {each: state for texts in (local, hub) for each, state in states(records, texts).items() if each in removed}
    return {each: state for each, state in fates.items() if state == "purged" or not is_restored}


def _is_overruled(record: Record, texts: Texts) -> bool:
    """Tell whether the merge has kept an entry that a record calls forgotten, as it does one that was corrected."""
    return record.state == "forgotten" and bool(states([record], texts))


def _revived(record: Record) -> Record:
    return replace(record, counter=record.counter + 1, state="live")


def _merge(
    group: FileGroup,
    base: Texts,
    local: Texts,
    hub: Texts,
    fates: Mapping[str, State],
    cut_here: set[str],
    cut_on_hub: set[str],
    append_only: list[str],
) -> Outcome:
    """Merge the files under the names that they end up with."""
    families = _families(group)
    versions = {"base": base, "local": local, "hub": hub}
    joined = {
        side: {target: _joined(texts, members[side], target) for target, members in families.items()}
        for side, texts in versions.items()
    }
    merged = merge_files(
        joined["base"],
        joined["local"],
        joined["hub"],
        removed={each for each, state in fates.items() if state == "forgotten"},
        purged={each for each, state in fates.items() if state == "purged"},
        live={each for each, state in fates.items() if state == "live"},
        redacted={**dict.fromkeys(cut_here, "ours"), **dict.fromkeys(cut_on_hub, "theirs")},
        append_only=append_only,
        mark=True,
    )
    texts = {path: merged.texts.get(path) for path in group.paths}
    moves: dict[Where, dict[str, str]] = {"hub": {}, "local": {}}
    for target, members in families.items():
        for side in moves if texts[target] is not None else ():
            moves[side] |= {
                path: target for path in members[side] if path != target and versions[side][path] is not None
            }
    conflicts = {conflict.path for conflict in merged.conflicts if conflict.kind != "field"}
    return Outcome(group, {"local": local, "hub": hub}, texts, moves, conflicts, [])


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
