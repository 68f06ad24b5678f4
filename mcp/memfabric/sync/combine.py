"""What a unit's files become on both sides. Pure text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from memfabric.markdown.document import Document, outline
from memfabric.markdown.merge import Conflict, Keep, merge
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


def combine(
    unit: Unit, base: Texts, local: Texts, hub: Texts, *, keep: Keep = "both", additions: Collection[str] = ()
) -> Combined:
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
        text, in_conflict = _merged(old, ours, theirs, keep, additions)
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


def _merged(
    base: str | None, ours: str | None, theirs: str | None, keep: Keep, additions: Collection[str]
) -> tuple[str | None, bool]:
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours, False

    def settle(conflict: Conflict) -> Keep:
        headings = outline(conflict.base).headings
        return "theirs" if conflict.kind == "entry" and headings and headings[0].level == 1 else keep

    # What the hub has stays in place, as a token that may only append can send nothing else.
    merged = merge(base or "", ours or "", theirs or "", keep=settle, mark=True, additions=additions, theirs_first=True)
    if None in (ours, theirs) and not Document(merged.text).entries:  # Nothing was added to a deleted file.
        return None, False
    return merged.text, any(conflict.kind != "field" and settle(conflict) != "theirs" for conflict in merged.conflicts)
