"""From a unit's three versions to what each side must write, with the rules for purged files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from memfabric.markdown import names
from memfabric.markdown.merge import Keep
from memfabric.store.rules import default_rules
from memfabric.sync.combine import Combined, Texts, combine
from memfabric.sync.plan import Survey, Unit
from memfabric.sync.results import FileState, PastWanted, Put, Waiting, Where
from memfabric.sync.side import sha_of
from memfabric.sync.state import Agreed, SyncState, key_of


@dataclass
class Outcome:
    unit: Unit
    hub: dict[str, FileState]
    local: dict[str, FileState]
    result: Combined
    new_purges: set[str] = field(default_factory=set)  # Made on the hub, and not yet followed here.
    held: bool = False

    @property
    def purged_here(self) -> bool:
        return any(row.erased for row in self.unit.agreed.values())

    def changes_agreement(self) -> bool:
        """It does not for a plain change here, which history will list again if it fails to reach the hub."""
        rows = self.agreed_once_written("local", 0, 0)
        before = [self.unit.agreed.get(row.path, Agreed(row.path, None)) for row in rows]
        return self.purged_here or any(
            (old.sha, old.moved_to, old.held) != (new.sha, new.moved_to, new.held) or (old.unsent and not new.unsent)
            for old, new in zip(before, rows, strict=True)
        )

    def changed(self, side: Where) -> list[Put]:
        files = self.hub if side == "hub" else self.local
        return [put for put in self.puts(side) if put.text != files[put.path].text]

    def puts(self, side: Where) -> list[Put]:
        """All the unit's files if any differs, so that the write fails if any has changed meanwhile."""
        files, moves = (self.hub, self.result.hub_moves) if side == "hub" else (self.local, self.result.local_moves)
        if all(files[path].text == text for path, text in self.result.texts.items()):
            return []
        return [Put(path, files[path].sha, text, moves.get(path)) for path, text in self.result.texts.items()]

    def agreed_once_written(self, side: Where, hub_number: int, local_number: int) -> list[Agreed]:
        """Once written, the replica descends from the hub's texts. Once the hub is too, both have the result."""
        rows = []
        for path, result in self.result.texts.items():
            text = result if side == "hub" else self.hub[path].text
            moved_to = None if side == "hub" else self.result.hub_moves.get(path)
            erased = self.purged_here and text not in (result, None)
            kept = None if erased else text
            numbers = hub_number, local_number
            rows.append(Agreed(path, sha_of(text), moved_to, text != result, self.held, *numbers, erased, kept))
        return rows


@dataclass
class Reconciler:
    hub: Survey
    local: Survey
    state: SyncState
    waiting: Mapping[str, Waiting]
    first: bool
    release: bool

    def outcomes(self, units: list[Unit]) -> tuple[list[Outcome], list[Waiting]]:
        """What becomes of these units, and the files of those that must stay as they are."""
        self._marks = self.state.marks()
        here = self.local.read(path for unit in units for path in unit.paths)
        left = [each for unit in units for each in _problems(unit, here, self.local, "local")]
        units = _without(units, left)
        known = {path: self._known_on_hub(unit, here[path]) for unit in units for path in unit.paths}
        there = {path: file for path, file in known.items() if file}
        there |= self.hub.read(known.keys() - there.keys())
        left += [each for unit in units for each in _problems(unit, there, self.hub, "hub")]
        outcomes = []
        for unit in _without(units, left):
            if outcome := self._reconcile(
                unit, *({path: files[path] for path in unit.paths} for files in (there, here))
            ):
                outcomes.append(outcome)
            else:
                left += [Waiting(path, "purged_here", "hub") for path in unit.paths]
        return outcomes, left

    def _known_on_hub(self, unit: Unit, here: FileState) -> FileState | None:
        """The hub's file, if its text can be had without asking."""
        path, marks = here.path, self._marks.get(key_of(here.path), ())
        row = unit.agreed.get(path, Agreed(path, None))
        listed = self.hub.files.get(path)
        if (path in self.waiting and not listed) or (listed and set(listed.purges) - set(marks)):
            return None
        listed = listed or FileState(path, row.sha, purges=marks)
        if listed.problem or listed.sha is None:
            return listed
        text = here.text if listed.sha == here.sha else self.state.text(path) if listed.sha == row.sha else None
        return None if text is None else FileState(path, listed.sha, text=text, purges=listed.purges)

    def _reconcile(self, unit: Unit, there: dict[str, FileState], here: dict[str, FileState]) -> Outcome | None:
        hub, local = ({path: file.text for path, file in files.items()} for files in (there, here))
        marks = {path: set(self._marks.get(key_of(path), ())) for path in unit.paths}
        new_purges = {nonce for path in unit.paths for nonce in set(there[path].purges) - marks[path]}
        base, is_whole = self._base(unit, [*hub.values(), *local.values()])
        erased = any(row.erased for row in unit.agreed.values())
        keep: Keep = "theirs" if new_purges else "ours" if erased else "both"
        result = combine(unit, base, local, hub)
        if result.conflicts:
            result = combine(unit, base, local, hub, keep=keep)

        # With no common ancestor, what one side has purged looks like something that the other has added.
        unrelated = not is_whole or (not unit.agreed and (self.first or any(p in self.waiting for p in unit.paths)))
        hub_missed_purge = any(marks[path] - set(there[path].purges) for path in unit.paths)
        if unrelated and hub_missed_purge and result.texts != local and not self.release:
            return None
        held = (unrelated and bool(new_purges)) or any(row.held for row in unit.agreed.values())
        return Outcome(unit, there, here, result, new_purges, held and result.texts != hub and not self.release)

    def _base(self, unit: Unit, current: list[str | None]) -> tuple[Texts, bool]:
        """The agreed texts, and whether all could be had. One that a purge erased here may still be on the hub."""
        base: dict[str, str | None] = {
            path: default_rules(names.folder_of(path) if path != names.RULES else "")
            for path in unit.paths
            if names.is_rules(path)
        }
        base |= {path: self.state.text(path) for path, row in unit.agreed.items() if row.sha or path in base}
        erased = {path: row.sha for path, row in unit.agreed.items() if row.erased and row.sha}
        found = {sha_of(text): text for text in current} if erased else {}
        if missing := sorted(set(erased.values()) - found.keys()):
            past = self.hub.side.past(PastWanted(unit.paths, unit.hub_number or 0, missing))
            found |= {sha_of(text): text for text in past.texts}
        return base | {path: found.get(sha) for path, sha in erased.items()}, found.keys() >= set(erased.values())

    def _additions(self, unit: Unit) -> set[str]:
        """History tells an entry that was forgotten, with another added in its place, from one that was corrected."""
        sides = (self.hub, unit.hub_number), (self.local, unit.local_number)
        pasts = [survey.side.past(PastWanted(unit.paths, since, [])) for survey, since in sides if since is not None]
        return {content for past in pasts for content in past.additions}


def _problems(unit: Unit, files: Mapping[str, FileState], survey: Survey, side: Where) -> list[Waiting]:
    for path in unit.paths:
        file, listed = files[path], survey.files.get(path)
        if file.problem:
            return [Waiting(each, file.problem, side) for each in unit.paths]
        if listed and listed.sha and not file.sha:  # Perhaps renamed: the next listing will say.
            return [Waiting(each, "stale", side) for each in unit.paths]
    return []


def _without(units: Iterable[Unit], left: Iterable[Waiting]) -> list[Unit]:
    paths = {each.path for each in left}
    return [unit for unit in units if unit.paths[0] not in paths]
