"""What a unit's files become on both sides. Pure text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from memfabric.markdown.document import Document
from memfabric.markdown.merge import Keep, merge_files
from memfabric.store.file import StoredFile
from memfabric.sync.plan import Unit, connected
from memfabric.topics.reorganize.join import merged_text

Texts = Mapping[str, str | None]  # By path. None where there is no such file.


@dataclass
class Combined:
    texts: dict[str, str | None]
    hub_moves: dict[str, str] = field(default_factory=dict)  # The renames that each side has yet to make.
    local_moves: dict[str, str] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)


def combine(unit: Unit, base: Texts, local: Texts, hub: Texts, *, keep: Keep = "both") -> Combined:
    """Merge each file with what it descends from, wherever either side has put it. The hub's choice of name wins."""
    hub_places, local_places = _places(unit.hub_places, base, hub), _places(unit.local_places, base, local)
    links = [
        (("base", path), (side, places[path]))
        for side, places in (("hub", hub_places), ("local", local_places))
        for path in places
    ]
    nodes = [(side, path) for path in unit.paths for side in ("base", "hub", "local")]
    members: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for family in connected(nodes, links):
        sources = sorted(path for side, path in family if side == "base" and path in unit.agreed)
        moved = [places[path] for places in (hub_places, local_places) for path in sources if places[path] != path]
        for side, path in family:
            members[(moved or [family[0][1]])[0]][side].append(path)

    combined = Combined(dict.fromkeys(unit.paths))
    for target, paths in members.items():
        old, ours, theirs = (_joined(t, paths[s], target) for s, t in (("base", base), ("local", local), ("hub", hub)))
        text, in_conflict = _merged(old, ours, theirs, keep)
        combined.texts[target] = text
        combined.conflicts += [target] * in_conflict
        if text is not None:
            combined.hub_moves |= {p: target for p in paths["hub"] if p != target and hub[p] is not None}
            combined.local_moves |= {p: target for p in paths["local"] if p != target and local[p] is not None}
    return combined


def _places(places: Mapping[str, str], base: Texts, now: Texts) -> dict[str, str]:
    """A file that has its old entries again, as after an undo, has not moved."""
    return {
        path: path if place == path or _contents(base.get(path)) & _contents(now[path]) else place
        for path, place in places.items()
    }


def _contents(text: str | None) -> set[str]:
    return {entry.content for entry in Document(text or "").entries}


def _joined(texts: Texts, paths: Iterable[str], target: str) -> str | None:
    """Several files as one, as this side would have merged them."""
    files = [StoredFile(path, text) for path in sorted(paths) if (text := texts.get(path)) is not None]
    return merged_text(files, target) if len(files) > 1 else files[0].text if files else None


def _merged(base: str | None, ours: str | None, theirs: str | None, keep: Keep) -> tuple[str | None, bool]:
    merged = merge_files({"": base}, {"": ours}, {"": theirs}, keep=keep, mark=True)
    return merged.texts.get(""), bool(merged.conflicts)
