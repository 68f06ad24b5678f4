"""Finding bases for the files that have none stored, as after a restored hub, a lost state or a first join."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from memfabric.purge.marks import Mark
from memfabric.sync.messages import sha_of
from memfabric.sync.report import Where
from memfabric.sync.side import Side
from memfabric.sync.snapshot import Snapshot
from memfabric.sync.state import Base, SyncState


@dataclass
class FoundBases:
    bases: dict[str, Base] = field(default_factory=dict)
    # The two sides may have shared a later version of these files than their base, if they have one.
    uncertain: set[str] = field(default_factory=set)
    # These sides have missed a purge, and nothing shows what it cut or to which file they have since moved that.
    behind_a_purge: set[Where] = field(default_factory=set)


def find_bases(
    paths: Iterable[str], hub: Snapshot, local: Snapshot, state: SyncState, marks_here: Callable[[str], set[Mark]]
) -> FoundBases:
    """Take the latest version that both histories have, or else the hub's at the last checkpoint."""
    found, purged, differing = FoundBases(), set(), []
    for path in sorted(paths):
        there, here = hub.listed(path), local.listed(path)
        if set(there.marks) != marks_here(path):
            purged.add(path)
        is_same = here.sha == there.sha and path not in purged
        if not (is_same and here.sha):
            found.uncertain.add(path)
        if not (is_same or here.problem or there.problem):
            differing.append(path)

    # A purged file stays uncertain, as a base from before the purged text was added would pass that text off as new.
    found.bases = _common_versions([path for path in differing if path not in purged], hub, local)
    found.uncertain -= found.bases.keys()
    found.bases |= _at_checkpoint([path for path in differing if path not in found.bases], hub, state, marks_here)
    for path in purged:
        found.bases.setdefault(path, Base(path, None))

    for path in purged.intersection(differing):
        there, here, base = hub.listed(path), local.listed(path), found.bases[path]
        if set(there.marks) - marks_here(path) and here.has_existed:
            found.behind_a_purge.add("local")
        is_untouched_on_hub = base.sha and not hub.authors([path], base.hub_number)
        if marks_here(path) - set(there.marks) and there.has_existed and not is_untouched_on_hub:
            found.behind_a_purge.add("hub")
    return found


def _common_versions(paths: list[str], hub: Snapshot, local: Snapshot) -> dict[str, Base]:
    """Offer the hub the hashes of each file's versions here, and take the latest that it has had too."""
    assert isinstance(local.side, Side)
    numbers: dict[str, dict[str, int]] = {}  # For each path and hash, a change after which the file had that text.
    histories: dict[str, list[str]] = {}  # For each path, the hashes of its versions, newest first.
    for path in paths:
        earlier = ((sha_of(text), number) for number, text in local.side.feed.earlier_versions(path))
        for sha, number in (local.listed(path).sha, local.number), *earlier:
            if sha:
                numbers.setdefault(path, {}).setdefault(sha, number)
                histories.setdefault(path, []).append(sha)
    bases = {}
    for path, common in hub.versions({path: list(shas) for path, shas in numbers.items()}).items():
        # If each side once had what the other has now, nothing says which of them went back.
        is_ambiguous = common.sha == local.listed(path).sha and hub.listed(path).sha in numbers[path]
        if common.sha in numbers[path] and not is_ambiguous:
            local_number = numbers[path][common.sha]
            bases[path] = Base(path, common.sha, hub_number=common.number, local_number=local_number, text=common.text)
    doubtful = _gone_back_to(bases, histories, hub)
    return {path: base for path, base in bases.items() if path not in doubtful}


def _gone_back_to(bases: dict[str, Base], histories: dict[str, list[str]], hub: Snapshot) -> set[str]:
    """Find the bases to which this side has gone back, as by an undo, from a version that the hub has had since.

    A merge from such a base would take what was undone for the hub's own change, and make it again.
    """
    undone = {}
    for path, base in bases.items():
        visits = [index for index, sha in enumerate(histories[path]) if sha == base.sha]
        undone[path] = {sha for sha in histories[path][visits[0] : visits[-1]] if sha != base.sha}
    found = set()
    while wanted := {path: sorted(shas) for path, shas in undone.items() if shas and path not in found}:
        for path, version in hub.versions(wanted).items():
            if version.sha not in undone[path]:
                del undone[path]
            elif version.number > bases[path].hub_number:
                found.add(path)
            else:
                undone[path].remove(version.sha)
    return found


def _at_checkpoint(
    paths: list[str], hub: Snapshot, state: SyncState, marks_here: Callable[[str], set[Mark]]
) -> dict[str, Base]:
    """Read the hub's files as they were at the last checkpoint. This side may have lost those versions to a purge."""
    checkpoints = state.checkpoints() if paths else []
    if not checkpoints or checkpoints[-1].hub.scope != hub.changes.position.scope:
        return {}
    position, local_number = checkpoints[-1]
    return {
        path: Base(
            path,
            file.sha,
            redacted=bool(marks_here(path) - set(file.marks)),
            hub_number=position.number,
            local_number=local_number,
            text=file.text,
        )
        for path, file in hub.versions_at(position.number, paths).items()
        if file.sha
    }
