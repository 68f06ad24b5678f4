"""Which files a pass must merge, against which bases, and which of them must be merged together."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from memfabric.markdown import names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.outline import bare_lines
from memfabric.purge.marks import Mark
from memfabric.store.rules import default_rules
from memfabric.sync.messages import FileVersion, sha_of
from memfabric.sync.report import Where
from memfabric.sync.side import Side, marks_of
from memfabric.sync.snapshot import Outdated, Snapshot
from memfabric.sync.state import Base, SyncState

T = TypeVar("T", bound=Hashable)
_Versions = Mapping[str, tuple[str | None, ...]]  # By path: the base, this side's text and the hub's.

# These may pass by themselves, so every round tries again. Other causes need a change, or the owner's `sync`.
_PASSING = ("unreadable", "being_saved", "clash", "stale")
_NO_BASE = Base("", None)


@dataclass
class FileGroup:
    """Files that are merged and written together, so that no text leaves one unless it arrives in another."""

    paths: list[str]
    bases: dict[str, Base]
    places: dict[Where, dict[str, str]]  # On each side, where the text of each base is now.
    is_unrelated: bool  # The two sides may have shared a version of these files, but its text is not known.
    is_restored: bool = False  # One side has deleted a file that the owner wants back.


class Plan:
    def __init__(
        self, hub: Snapshot, local: Snapshot, state: SyncState, marks: Mapping[str, tuple[str, ...]], *, retry: bool
    ) -> None:
        """`marks` are this side's purges. With `retry`, every file that is waiting is tried again."""
        self.hub, self.local, self._state, self._marks = hub, local, state, marks
        self.sides: dict[Where, Snapshot] = {"hub": hub, "local": local}
        self._is_first, self._waiting = state.position("hub") is None, state.waiting()
        self._restored: set[str] = set()
        known = state.paths() if hub.changes.complete or local.changes.complete else set()
        if hub.changes.complete:
            hub.inspect_missing(known | local.files.keys() | self._waiting.keys())
        if local.changes.complete:
            local.inspect_missing(known | hub.files.keys() | self._waiting.keys())
        self.left_waiting = self._left_waiting(retry)
        paths = (hub.files.keys() | local.files.keys() | self._waiting.keys()) - self.left_waiting
        self._bases = state.bases(paths)
        self._unrelated = {path for path in paths - self._bases.keys() if self._is_first or path in self._waiting}
        self.behind_a_purge = state.behind_a_purge()
        self._find_bases()
        self._places = self._follow_moves(paths)
        self._recover_redacted_bases()
        links = [link for places in self._places.values() for link in places.items()]
        self._groups = [group for group in connected(sorted(paths), links) if any(map(self._differs, group))]

    def groups(self) -> list[FileGroup]:
        """Return the groups to merge. Files are joined by a rename, a merge, or text that went between them."""
        paths = [path for group in self._groups for path in group]
        links = [(group[0], path) for group in self._groups for path in group]
        groups = []
        for group in connected(paths, [*links, *self._links_by_content(paths)]):
            bases = {path: self._bases[path] for path in group if path in self._bases}
            places = {side: {path: self._places[side][path] for path in bases} for side in self.sides}
            is_unrelated = not self._unrelated.isdisjoint(group)
            is_restored = not self._restored.isdisjoint(group)
            groups.append(FileGroup(sorted(group), bases, places, is_unrelated, is_restored))
        return groups

    def load(self, paths: Collection[str]) -> None:
        """Read both sides' texts. The hub is asked only for those that this side does not have."""
        self.local.load({path: self._listed("local", path).sha for path in paths})
        for path in paths:
            listed, base = self._listed("hub", path), self._bases.get(path)
            if self.hub.is_granted(path) and not (path in self.hub.files and listed.marks):
                if listed.problem or listed.sha is None:
                    self.hub.supply(listed)
                elif listed.sha == self.local.loaded(path).sha:
                    self.hub.supply(replace(listed, text=self.local.loaded(path).text))
                elif base and listed.sha == base.sha and not base.redacted:
                    self.hub.supply(replace(listed, text=self.base_text(path)))
        self.hub.load({path: self._listed("hub", path).sha for path in paths})

    def base_text(self, path: str) -> str | None:
        if not ((base := self._bases.get(path)) and base.sha):
            return None
        return self._state.text(path) if base.text is None else base.text

    def marks_here(self, subjects: Iterable[str]) -> set[Mark]:
        return set(marks_of(subjects, self._marks))

    def marks_on_hub(self, path: str) -> set[Mark]:
        return {*self._listed("hub", path).marks, *self.hub.loaded(path).marks}

    # Deletions

    def deleted_on(self, side: Where) -> list[str]:
        """Return the files that this side has deleted and the other still has. A rename is no deletion."""
        other: Where = "local" if side == "hub" else "hub"
        return [
            path
            for path, base in self._bases.items()
            if base.sha
            and self.sides[side].lacks(self._places[side][path])
            and not self.sides[other].lacks(self._places[other][path])
        ]

    def count_files(self) -> int:
        """Count the files that the two sides shared."""
        if not self._is_first:
            return self._state.count_files()
        shared = {path for path, base in self._bases.items() if base.sha}
        same = {
            path for path, file in self.hub.files.items() if file.sha and file.sha == self._listed("local", path).sha
        }
        return len((shared | same) - {names.RULES})

    def restore_deleted(self) -> None:
        """Treat each file that one side has deleted as new on the other, unless it was purged."""
        for path in [*self.deleted_on("hub"), *self.deleted_on("local")]:
            if not (self._bases[path].redacted or self._has_new_marks(path)):
                for side, snapshot in self.sides.items():
                    snapshot.files[path] = self._listed(side, path)
                self._restored.add(path)
                del self._bases[path]

    # The steps of planning

    def _listed(self, side: Where, path: str) -> FileVersion:
        """Return a side's version of a file. One that it did not list is unchanged since the base."""
        base = self._bases.get(path)
        return self.sides[side].files.get(path) or FileVersion(path, base.sha if base else None)

    def _left_waiting(self, retry: bool) -> set[str]:
        """Return the waiting files that are not tried again. They may belong together, so one change wakes all."""
        files = (side.files.get(path) for side in self.sides.values() for path in self._waiting)
        if retry or self.hub.changes.complete or self.local.changes.complete or any(f and f.clients for f in files):
            return set()
        return {path for path, waiting in self._waiting.items() if waiting.reason not in _PASSING}

    def _has_new_marks(self, path: str) -> bool:
        return not set(self._listed("hub", path).marks) <= self.marks_here([path])

    def _differs(self, path: str) -> bool:
        """Tell whether a file needs a merge, a new base, a purge followed, or a problem reported."""
        base = self._bases.get(path, _NO_BASE)
        files = [self._listed(side, path) for side in self.sides]
        if not base.sha and not files[0].sha and is_stock_rules(files[1]):
            return False
        is_nowhere = not (base.sha or any(file.sha for file in files))
        if is_nowhere and path in self._unrelated and not self._has_new_marks(path):
            return path in self._waiting or any(file.problem not in (None, "hidden") for file in files)
        is_changed = any(file.problem or file.sha != base.sha for file in files)
        is_unstored = base.text is not None  # It was found in the histories just now.
        return is_changed or is_unstored or path in self._waiting or base.redacted or self._has_new_marks(path)

    def _find_bases(self) -> None:
        """Find bases for the files that have none, as after a restored hub or a lost state."""
        purged = {path for path in self._unrelated if set(self._listed("hub", path).marks) != self.marks_here([path])}
        differing = []
        for path in sorted(self._unrelated):
            there, here = self._listed("hub", path), self._listed("local", path)
            if path in purged or here.sha != there.sha:
                differing += [] if here.problem or there.problem else [path]
            elif here.sha:
                self._unrelated.remove(path)
        # A purged file stays unrelated, as a base from before the purged text was added passes that text off as new.
        self._find_common_versions([path for path in differing if path not in purged])
        self._find_versions_at_checkpoint([path for path in differing if path in self._unrelated])
        for path in purged:
            self._bases.setdefault(path, Base(path, None))
            if path in differing:
                self._note_missed_purge(path)

    def _note_missed_purge(self, path: str) -> None:
        """Note a side that has had a purged file, and has missed the purge.

        With no base, nothing says what the purge cut, or to which other file that side has since moved it.
        """
        there, here, base = self._listed("hub", path), self._listed("local", path), self._bases[path]
        if self._has_new_marks(path) and (here.sha or here.clients):
            self.behind_a_purge.add("local")
        is_as_base = base.sha and not self.hub.authors([path], base.hub_number)
        if self.marks_here([path]) - set(there.marks) and (there.sha or there.clients) and not is_as_base:
            self.behind_a_purge.add("hub")

    def _find_versions_at_checkpoint(self, paths: list[str]) -> None:
        """Take as bases the hub's versions at the last checkpoint. This side may have lost them to a purge."""
        checkpoints = self._state.checkpoints() if paths else []
        if not checkpoints or checkpoints[-1].hub.scope != self.hub.changes.position.scope:
            return
        hub, local_number = checkpoints[-1]
        for path, file in self.hub.versions_at(hub.number, paths).items():
            if file.sha:
                redacted = bool(self.marks_here([path]) - set(file.marks))
                self._bases[path] = Base(
                    path, file.sha, redacted=redacted, hub_number=hub.number, local_number=local_number, text=file.text
                )

    def _find_common_versions(self, paths: list[str]) -> None:
        """Take as bases the latest versions that both histories have."""
        assert isinstance(self.local.side, Side)
        wanted, numbers = {}, {}
        for path in paths:
            here = self._listed("local", path)
            earlier = reversed(self.local.side.feed.earlier_versions(path))
            numbers[path] = {sha_of(text): number for number, text in earlier} | {here.sha: self.local.number}
            wanted[path] = [sha for sha in sorted(numbers[path], key=numbers[path].__getitem__)[::-1] if sha]
        for path, common in self.hub.versions({path: shas for path, shas in wanted.items() if shas}).items():
            there, here = self._listed("hub", path), self._listed("local", path)
            # If each side once had what the other has now, nothing says which of them went back.
            is_ambiguous = common.sha == here.sha and there.sha in wanted[path]
            if common.sha in wanted[path] and not is_ambiguous:
                self._bases[path] = Base(
                    path, common.sha, hub_number=common.number, local_number=numbers[path][common.sha], text=common.text
                )
                self._unrelated.remove(path)

    def _recover_redacted_bases(self) -> None:
        """Only a base as it was before a purge here shows what that purge removed. The hub may still have it."""
        stored = (base for base in self._bases.values() if base.text is None)
        wanted = {base.path: [base.sha] for base in stored if base.redacted and base.sha}
        for path, file in self.hub.versions(wanted).items():
            if file.problem == "stale":
                raise Outdated(f"{path} was purged during the round.")
            if file.sha in wanted[path]:
                self._bases[path] = replace(self._bases[path], text=file.text)
            else:
                self._unrelated.add(path)

    def _follow_moves(self, paths: set[str]) -> dict[Where, dict[str, str]]:
        """Return where each base's text is now on each side. Those places are added to `paths`."""
        places: dict[Where, dict[str, str]] = {"hub": {}, "local": {}}
        todo = set(self._bases)
        while todo:
            for path in todo:
                base = self._bases[path]
                places["hub"][path] = self.hub.follow(path, base.hub_number)
                places["local"][path] = self.local.follow(base.moved_to or path, base.local_number)
                for side in self.sides:
                    now = self.sides[side].files.get(path)
                    if now and now.sha and base.sha in (now.sha, None):
                        places[side][path] = path  # It has been put back as it was, or had no text to move.
            targets = {places[side][path] for side in self.sides for path in todo} - paths
            paths |= targets
            self._bases |= (more := self._state.bases(targets))
            todo = set(more)
        return places

    def _links_by_content(self, paths: list[str]) -> list[tuple[str, str]]:
        """Return pairs of files whose merges depend on each other."""
        self.local.load({path: self._listed("local", path).sha for path in paths})
        here = {path: (self.base_text(path), self.local.loaded(path).text) for path in paths}
        if not any(base or entries_of(local) for base, local in here.values()):
            return []  # A new replica has nothing to look for, and so reads the hub's files only as it writes them.
        self.load(paths)
        versions = {path: (*here[path], self.hub.loaded(path).text) for path in paths}
        return [*_links_by_entry(versions), *_links_by_line(versions)]


def _links_by_entry(versions: _Versions) -> Iterator[tuple[str, str]]:
    """Yield pairs of files that have the same entry, the two wordings of a conflict, or rival successors."""
    homes: dict[str, str] = {}
    successors = defaultdict(set)
    for path, texts in versions.items():
        for entry in (entry for text in set(texts) for entry in entries_of(text)):
            yield homes.setdefault(entry.id, path), path
            if entry.rival:
                yield homes.setdefault(entry.rival, path), path
            if entry.successor:
                successors[entry.id].add(entry.successor)
    for entry_id, rivals in successors.items():
        if len(rivals) > 1:
            yield from ((homes[entry_id], homes[each]) for each in rivals if each in homes)


def _links_by_line(versions: _Versions) -> Iterator[tuple[str, str]]:
    """Yield pairs of files where a line has left one on both sides, and is new in the other."""
    left: dict[str, str] = {}
    arrived = []
    for path, (base, *sides) in versions.items() if len(versions) > 1 else ():
        old, now = set(bare_lines(base or "")), {line for text in sides for line in bare_lines(text or "")}
        left |= dict.fromkeys(old - now, path)
        arrived.append((path, now - old))
    return ((left[line], path) for path, lines in arrived for line in lines & left.keys())


def entries_of(text: str | None) -> list[Entry]:
    """Return the entries that can be recognized in another file: those with an id or a date."""
    return [entry for entry in Document(text or "").entries if entry.has_id or entry.date]


def is_stock_rules(file: FileVersion) -> bool:
    """The rules that a new memory starts with are nobody's work, so they are never sent."""
    return file.path == names.RULES and file.sha == sha_of(default_rules())


def connected(nodes: Iterable[T], links: Iterable[tuple[T, T]]) -> Iterator[list[T]]:
    """Yield the connected components of a graph."""
    neighbours = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    seen = set()
    for node in nodes:
        if node not in seen:
            seen.add(node)
            group = [node]
            for member in group:
                group += (new := [each for each in dict.fromkeys(neighbours[member]) if each not in seen])
                seen.update(new)
            yield group
