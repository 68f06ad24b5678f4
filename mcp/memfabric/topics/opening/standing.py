"""What has the first claim on the opening: today's date, the user's rules, pinned files and `always` entries.

A writer whose change makes them too long is told so by the same code that cuts them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from memfabric.errors import MemFabricError
from memfabric.markdown.passages import excerpt
from memfabric.search.catalog import live
from memfabric.search.results import Hit
from memfabric.store.changes import Edit
from memfabric.store.file import StoredFile
from memfabric.store.rules import Rules
from memfabric.topics import folders, projects
from memfabric.topics.lookup import ShortIds
from memfabric.topics.opening.lines import Key, cost, entry_line, key
from memfabric.topics.phrasing import NOTES, some
from memfabric.view.view import View

LAST_LINES_CHARACTERS = 300  # This much of the opening is always kept, to say what was left out.

_RULES, _ALWAYS = "The user's rules:", "To keep in mind in every answer:"
_LEAST_SHARE = 600  # With less, a part would show too little to be of use.
_NOTE_CHARACTERS = 100  # This is kept for saying that a part is cut.
_NAMES_CHARACTERS = 300  # This is kept for naming the files that are not shown at all.
_SHORTEST_EXCERPT = 30
_MOST_EDITS = 200

T = TypeVar("T")


@dataclass
class Standing:
    head: list[str]  # These lines give the date, and what the connection must know of itself.
    lines: list[str] = field(default_factory=list)  # These give the rules, and then the entries.
    shown: set[Key] = field(default_factory=set)
    cut_rules: list[str] = field(default_factory=list)
    cut_topics: list[str] = field(default_factory=list)

    @property
    def is_cut(self) -> bool:
        return bool(self.cut_rules or self.cut_topics)


def standing(view: View, characters: int) -> Standing:
    """Fit it all into so many characters. If it is too long, its parts share the room, and a short part stays whole."""
    today = view.today()
    result = Standing(_head(view))
    room = characters - cost(*result.head, NOTES)
    rules = _rules(view)
    pinned, always = live.pinned(view.catalog, today), live.of_kind(view.catalog, "always", today)
    short = ShortIds(view, (hit.entry.id for hit in (*pinned, *always)))

    hits: dict[str, list[Hit]] = defaultdict(list)  # These are the entries under each heading.
    for hit in pinned:
        hits[f"Pinned, {hit.name}:"].append(hit)
    if unpinned := [hit for hit in always if f"Pinned, {hit.name}:" not in hits]:
        hits[_ALWAYS] = unpinned
    parts = {
        heading: [entry_line(hit, today, short, with_name=heading == _ALWAYS) for hit in its_hits]
        for heading, its_hits in hits.items()
    }
    if rules and rules.added_lines:
        parts[_RULES] = rules.added_lines
    needs = {heading: cost(heading, *lines) for heading, lines in parts.items()}
    if not_all_fit := sum(needs.values()) > room:
        room -= _NAMES_CHARACTERS

    rule_lines, entry_lines, unshown = [], [], []
    for number, heading in enumerate(sorted(parts, key=lambda heading: (needs[heading], heading))):
        share = min(room, max(room // (len(parts) - number), _LEAST_SHARE)) if not_all_fit else room
        if rules and heading == _RULES:
            lines = rule_lines = _fit_rules(view, rules, share, result)
        elif lines := _fit_entries(heading, parts[heading], hits[heading], share, result):
            entry_lines += lines
        else:
            unshown += [hit.name for hit in hits[heading]]
        room -= cost(*lines)
    if unshown:
        entry_lines.append(excerpt(f"Also pinned, to be read: {some(list(dict.fromkeys(unshown)), 12)}.", 180))
    result.lines = [*rule_lines, NOTES, *entry_lines]
    return result


def cut_pins(view: View, written: Iterable[StoredFile]) -> tuple[str, ...]:
    """If a change wrote something that every opening shows, return the topics that the opening now cuts."""
    documents = (file.document for file in written)
    if any(each.header.pinned or any(entry.kind == "always" for entry in each.entries) for each in documents):
        return cut_topics(view)
    return ()


def cut_topics(view: View) -> tuple[str, ...]:
    """Return the topics that have pinned or `always` entries which the opening has no room for."""
    return tuple(_as_in_opening(view).cut_topics)


def cut_rules(view: View) -> tuple[str, ...]:
    """Return the lines of the user's rules that the opening has no room for."""
    return tuple(_as_in_opening(view).cut_rules)


def cut_pin_lines(names: Sequence[str]) -> list[str]:
    """Return what the reply to a write says about `cut_pins`."""
    advice = (
        f"What is pinned or always no longer fits in a listing, which leaves out part or all of {some(names, 8)}. Keep "
        "those for what must shape every answer: unpin a long file, or move entries out of it with reorganize."
    )
    return [advice] if names else []


def _as_in_opening(view: View) -> Standing:
    with suppress(MemFabricError):  # A write stands, whatever is wrong with the index.
        view.survey(lambda catalog: None, wait=False)
        return standing(view, view.opening_characters - LAST_LINES_CHARACTERS)
    return Standing([])


def _head(view: View) -> list[str]:
    now = view.now()
    lines = [f"Today is {now:%A} {now.date()}."]
    if view.read_only:
        lines.append("This connection is read-only: you cannot save or change anything.")
    lines += folders.own_spaces(view.spaces)
    if view.project:
        lines.append(projects.introduction(view.project))
    return lines


def _rules(view: View) -> Rules | None:
    with suppress(MemFabricError):  # The overview reports rules that cannot be read.
        return view.rules()
    return None


def _fit_rules(view: View, rules: Rules, room: int, result: Standing) -> list[str]:
    lines = rules.added_lines
    if cost(_RULES, *lines) <= room:
        return [_RULES, *lines]
    places = {line: place for place, line in enumerate(lines)}
    newest = (places[line] for each in (rules, *rules.others) for line in _newest_first(view, each) if line in places)
    kept = fitting(list(map(cost, lines)), room - cost(_RULES) - _NOTE_CHARACTERS, newest)
    result.cut_rules = [line for place, line in enumerate(lines) if place not in kept]
    note = f"({len(result.cut_rules)} more, which also hold: call get_rules before you save anything.)"
    return [_RULES, *(lines[place] for place in kept), note]


def _newest_first(view: View, rules: Rules) -> list[str]:
    """Return the lines of a rules file as history saw them added, since a new rule must not be the one that is cut."""

    def added(lineage: Iterator[tuple[int, Edit]]) -> list[str]:
        lines = []
        for _, edit in islice(lineage, _MOST_EDITS):
            had = set(Rules(edit.before or "", "", edit.path).own_lines)
            lines += both_ends([line for line in Rules(edit.after or "", "", edit.path).own_lines if line not in had])
        return lines

    with suppress(MemFabricError):
        return view.history.lineage(rules.path, added)
    return []


def _fit_entries(heading: str, lines: list[str], hits: list[Hit], room: int, result: Standing) -> list[str]:
    if cost(heading, *lines) <= room:
        result.shown.update(map(key, hits))
        return [heading, *lines]
    room -= cost(heading) + _NOTE_CHARACTERS
    kept = fitting(list(map(cost, lines)), room)
    result.shown.update(key(hits[place]) for place in kept)
    left = list(dict.fromkeys(hit.name for hit in hits if key(hit) not in result.shown))
    result.cut_topics += [name for name in left if name not in result.cut_topics]
    shown = [lines[place] for place in kept]
    if not shown and room > _SHORTEST_EXCERPT:
        shown = [excerpt(lines[-1], room * len(lines[-1]) // cost(lines[-1]))]
    way = excerpt(f"read {some(left, 3)}", 70) if heading == _ALWAYS else "read it"
    return [f"{heading.removesuffix(':')} ({way} for the rest):", *shown] if shown else []


def fitting(sizes: Sequence[int], room: int, first: Iterable[int] = ()) -> list[int]:
    """Return the positions of as many things as fit.

    Those in `first` are chosen before the rest, which are taken from both ends.
    """
    kept = []
    for place in dict.fromkeys([*first, *both_ends(range(len(sizes)))]):
        if sizes[place] <= room:
            kept.append(place)
            room -= sizes[place]
    return sorted(kept)


def both_ends(things: Sequence[T]) -> list[T]:
    """Order things from the outside in, as a list opens with the basics and ends with the latest."""
    return [things[place // 2 if place % 2 else -1 - place // 2] for place in range(len(things))]
