"""Which files a pass must merge, against which bases, and which of them must be merged together."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from memfabric.errors import Conflict, Stale
from memfabric.markdown import ids, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.merge.outline import bare_lines
from memfabric.purge.marks import Mark
from memfabric.store.changes import OUTSIDE
from memfabric.store.rules import default_rules
from memfabric.sync.bases import find_bases
from memfabric.sync.messages import FileVersion, sha_of
from memfabric.sync.report import Where
from memfabric.sync.side import Side, marks_of
from memfabric.sync.snapshot import Snapshot
from memfabric.sync.state import Base, SyncState

T = TypeVar("T", bound=Hashable)
_Versions = Mapping[str, tuple[str | None, ...]]  # Each path has the base's text, this side's and the hub's.

# These may pass by themselves, so every round tries again. Other causes need a change, or the owner's `sync`.
_PASSING = ("unreadable", "being_saved", "clash", "stale")
_NO_BASE = Base("", None)
_FREE_DELETIONS = 10


@dataclass
class FileGroup:
    """Files that are merged and written together, so that no text leaves one unless it arrives in another."""

    paths: list[str]
    bases: dict[str, Base]
    places: dict[Where, dict[str, str]]  # For each side, this says where the text of each base is now.
    is_first: bool  # One of the files has no stored base, though the two sides may have shared it.
    is_uncertain: bool  # The text that they last shared is not known.
    is_restored: bool  # One side has deleted a file that the owner wants back.


class Plan:
    def __init__(
        self, hub: Snapshot, local: Snapshot, state: SyncState, marks: Mapping[str, tuple[str, ...]], *, retry: bool
    ) -> None:
        """`marks` are this side's purges. With `retry`, every file that is waiting is tried again."""
        self.hub, self.local, self._state, self._marks = hub, local, state, marks
        self.sides: dict[Where, Snapshot] = {"hub": hub, "local": local}
        self._is_first, self._waiting = state.position("hub") is None, state.waiting()
        self._restored: set[str] = set()
        for side, other in (hub, local), (local, hub):
            if side.changes.complete:
                side.inspect_missing(state.paths() | other.files.keys() | self._waiting.keys())
        if hub.changes.complete and not local.changes.complete:
            self._find_purged_pasts()
        self.left_waiting = self._left_waiting(retry)
        paths = (hub.files.keys() | local.files.keys() | self._waiting.keys()) - self.left_waiting

        self._bases = state.bases(paths)
        self._first = {path for path in paths - self._bases.keys() if self._is_first or path in self._waiting}
        found = find_bases(self._first, hub, local, state, self.marks_here)
        self._bases |= found.bases
        self._uncertain = found.uncertain
        self.behind_a_purge = state.behind_a_purge() | found.behind_a_purge
        self._places = self._follow_moves(paths)
        self._recover_redacted_bases()
        links = [link for places in self._places.values() for link in places.items()]
        self._families = [family for family in connected(sorted(paths), links) if any(map(self._differs, family))]

    @property
    def has_first_files(self) -> bool:
        """Tell whether any file has yet to be merged for the first time."""
        return bool(self._first or self.left_waiting - self._state.bases(self.left_waiting).keys())

    def groups(self) -> list[FileGroup]:
        """Return the groups to merge. Files are joined by a rename, a merge, or text that went between them."""
        paths = [path for family in self._families for path in family]
        links = [(family[0], path) for family in self._families for path in family]
        return [self._group(group) for group in connected(paths, [*links, *self._links_by_content(paths)])]

    def load(self, paths: Collection[str]) -> None:
        """Read both sides' texts. The hub is asked only for those that this side does not have."""
        self.local.load({path: self._listed("local", path).sha for path in paths})
        for path in filter(self.hub.is_granted, paths):
            listed, base, here = self._listed("hub", path), self._bases.get(path), self.local.loaded(path)
            if listed.marks:
                continue  # Only a read gives the marks of its entries.
            if listed.problem or listed.sha is None:
                self.hub.supply(listed)
            elif listed.sha == here.sha:
                self.hub.supply(replace(listed, text=here.text))
            elif base and listed.sha == base.sha and not base.redacted:
                self.hub.supply(replace(listed, text=self.base_text(path)))
        self.hub.load({path: self._listed("hub", path).sha for path in paths})

    def base_text(self, path: str) -> str | None:
        if not ((base := self._bases.get(path)) and base.sha):
            return None
        return self._state.text(path) if base.text is None else base.text

    def marks_here(self, *subjects: str) -> set[Mark]:
        return set(marks_of(subjects, self._marks))

    def marks_on_hub(self, path: str) -> set[Mark]:
        return {*self.hub.listed(path).marks, *self.hub.loaded(path).marks}

    # Deletions

    def check_deletions(self) -> None:
        """Stop a round that looks more like a missing folder than like anybody's wish."""
        for side, snapshot in self.sides.items():
            if not (deleted := self._deleted_on(side)):
                continue
            count, total = len(deleted), self._count_shared_files()
            is_by_hand = all(snapshot.authors([path], None) in (OUTSIDE, "") for path in deleted)
            if (is_by_hand and count >= total) or (count > _FREE_DELETIONS and count * 2 > total):
                goal, source = ("here", "the hub") if side == "hub" else ("on the hub", "here")
                raise Conflict(
                    f"Sync has stopped, as it would delete {count} of {total} files {goal}, which are gone from "
                    f"{source}. If that is meant, run `memfabric sync --allow-deletions`. To get them back, run "
                    "`memfabric sync --restore-deleted`."
                )

    def restore_deleted(self) -> None:
        """Treat each file that one side has deleted as new on the other, unless it was purged."""
        for path in [*self._deleted_on("hub"), *self._deleted_on("local")]:
            if not self._is_purged(path):
                for side, snapshot in self.sides.items():
                    snapshot.files[path] = self._listed(side, path)
                self._restored.add(path)
                del self._bases[path]

    def _deleted_on(self, side: Where) -> list[str]:
        """Return the files that this side has deleted and the other still has. A rename is no deletion."""
        other: Where = "local" if side == "hub" else "hub"
        return [
            path
            for path, base in self._bases.items()
            if base.sha
            and self.sides[side].lacks(self._places[side][path])
            and not self.sides[other].lacks(self._places[other][path])
        ]

    def _count_shared_files(self) -> int:
        if not self._is_first:
            return self._state.count_files()
        with_base = {path for path, base in self._bases.items() if base.sha}
        same = {path for path, file in self.hub.files.items() if file.sha and file.sha == self.local.listed(path).sha}
        return len((with_base | same) - {names.RULES})

    # The steps of planning

    def _listed(self, side: Where, path: str) -> FileVersion:
        return self.sides[side].listed(path, self._bases.get(path))

    def _find_purged_pasts(self) -> None:
        """List the files that the hub has purged and that only this side's history has. They may have no base."""
        assert isinstance(self.local.side, Side)
        unlisted = self.hub.versions({path: [] for path in self.local.side.feed.deleted() - self.hub.files.keys()})
        self.hub.files |= {path: file for path, file in unlisted.items() if file.marks}

    def _left_waiting(self, retry: bool) -> set[str]:
        """Return the waiting files that are not tried again. They may belong together, so one change wakes all."""
        sides = self.sides.values()
        has_changed = any(side.listed(path).clients for side in sides for path in self._waiting)
        if retry or has_changed or any(side.changes.complete for side in sides):
            return set()
        return {path for path, waiting in self._waiting.items() if waiting.reason not in _PASSING}

    def _has_new_marks(self, path: str) -> bool:
        return bool(set(self.hub.listed(path).marks) - self.marks_here(path))

    def _is_purged(self, path: str) -> bool:
        """Tell whether either side has purged from a file since its base."""
        return self._bases.get(path, _NO_BASE).redacted or self._has_new_marks(path)

    def _differs(self, path: str) -> bool:
        """Tell whether a file needs a merge, a new base, a purge followed, or a problem reported."""
        base = self._bases.get(path, _NO_BASE)
        there, here = files = self._listed("hub", path), self._listed("local", path)
        if not (base.sha or there.sha) and is_stock_rules(here):
            return False
        if path in self._waiting or self._has_new_marks(path):
            return True
        if path in self._uncertain and not (base.sha or there.sha or here.sha):
            return any(file.problem not in (None, "hidden") for file in files)
        is_changed = any(file.problem or file.sha != base.sha for file in files)
        is_unstored = base.text is not None  # It was found just now.
        return is_changed or is_unstored or base.redacted

    def _group(self, paths: list[str]) -> FileGroup:
        bases = {path: self._bases[path] for path in paths if path in self._bases}
        return FileGroup(
            sorted(paths),
            bases,
            places={side: {path: places[path] for path in bases} for side, places in self._places.items()},
            is_first=not self._first.isdisjoint(paths),
            is_uncertain=not self._uncertain.isdisjoint(paths),
            is_restored=not self._restored.isdisjoint(paths),
        )

    def _recover_redacted_bases(self) -> None:
        """Only a base as it was before a purge here shows what that purge removed. The hub may still have it."""
        stored = (base for base in self._bases.values() if base.text is None)
        wanted = {base.path: [base.sha] for base in stored if base.redacted and base.sha}
        for path, file in self.hub.versions(wanted).items():
            if file.problem == "stale":
                raise Stale(f"{path} was purged during the round.")
            if file.sha in wanted[path]:
                self._bases[path] = replace(self._bases[path], text=file.text)
            else:
                self._uncertain.add(path)

    def _follow_moves(self, paths: set[str]) -> dict[Where, dict[str, str]]:
        """Return where each base's text is now on each side. Those places are added to `paths`."""
        places: dict[Where, dict[str, str]] = {"hub": {}, "local": {}}
        todo = set(self._bases)
        while todo:
            for path in todo:
                base = self._bases[path]
                places["hub"][path] = self.hub.follow(path, base.hub_number)
                places["local"][path] = self.local.follow(base.moved_to or path, base.local_number)
                for side, snapshot in self.sides.items():
                    if (sha := snapshot.listed(path).sha) and base.sha in (sha, None):
                        places[side][path] = path  # It has been put back as it was, or had no text to move.
            targets = {places[side][path] for side in self.sides for path in todo} - paths
            paths |= targets
            more = self._state.bases(targets)
            self._bases |= more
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
        if len(paths) < 2:
            return []
        purged = filter(self._is_purged, paths)
        return [*_links_by_entry(versions), *_links_by_line(versions), *_links_by_purge(versions, purged)]


def _links_by_entry(versions: _Versions) -> Iterator[tuple[str, str]]:
    """Yield pairs of files that have one entry, two wordings of a conflict, or successors that may be in conflict."""
    homes: dict[str, str] = {}
    successors = defaultdict(set)
    for path, texts in versions.items():
        for entry in (entry for text in set(texts) for entry in Document(text or "").entries):
            if entry.has_id or entry.date or entry.successor:
                yield homes.setdefault(entry.id, path), path
            if entry.rival:
                yield homes.setdefault(entry.rival, path), path
            if entry.successor:
                successors[entry.id].add(entry.successor)
    for entry_id, rivals in successors.items():
        later = _later(entry_id, successors)
        if len(rivals) > 1 or entry_id in later:
            yield from ((homes[entry_id], homes[each]) for each in later if each in homes)


def _later(entry_id: str, successors: Mapping[str, set[str]]) -> set[str]:
    """Return an entry's successors, with theirs and so on."""
    found, todo = set[str](), {entry_id}
    while todo := {later for each in todo for later in successors.get(each, ())} - found:
        found |= todo
    return found


def _links_by_line(versions: _Versions) -> Iterator[tuple[str, str]]:
    """Pair a file that both sides changed with each that has gained one of its lines, or that has lost it too."""
    lines = {path: [set(bare_lines(text or "")) for text in texts] for path, texts in versions.items()}
    contested = [path for path, (base, *sides) in versions.items() if base not in sides]
    for side in 1, 2:
        left = {line: path for path in contested for line in lines[path][0] - lines[path][side]}
        for path, each in lines.items():
            yield from ((left[line], path) for line in (each[side] - each[0]) & left.keys())
    left_here = {line: path for path, (old, here, on_hub) in lines.items() for line in (old & on_hub) - here}
    for path, (old, here, on_hub) in lines.items():
        yield from ((left_here[line], path) for line in ((old & here) - on_hub) & left_here.keys())


def _links_by_purge(versions: _Versions, purged: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pair a purged file that has lost a line on both sides with each file that has new text without an id.

    That may be the purged line, moved and reworded.
    """
    for path in purged:
        old, here, on_hub = (set(bare_lines(text or "")) for text in versions[path])
        if old - here - on_hub:
            yield from ((path, other) for other, texts in versions.items() if _has_new_text_without_id(*texts))


def _has_new_text_without_id(base: str | None, *sides: str | None) -> bool:
    old = set(bare_lines(base or ""))
    entries = (entry for text in sides for entry in Document(text or "").entries if ids.is_derived(entry.id))
    return any(not old.issuperset(bare_lines(entry.content)) for entry in entries)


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
                new = [each for each in dict.fromkeys(neighbours[member]) if each not in seen]
                group += new
                seen.update(new)
            yield group
