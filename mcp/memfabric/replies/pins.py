"""The part of a listing that shows the user's rules and the pinned files."""

from collections.abc import Iterator, Sequence
from datetime import date

from memfabric.markdown.passages import excerpt
from memfabric.replies.phrasing import dated, some, within
from memfabric.results.files import File
from memfabric.results.limits import PINNED_CHARACTERS
from memfabric.results.rules import Rules

_RULES_CHARACTERS = 1500


def rule_lines(rules: Rules | None) -> list[str]:
    if not (added := rules.added_lines if rules else []):
        return []
    shown = within(added, _RULES_CHARACTERS)
    return ["The user's rules:", *shown, *(["(get_rules has the rest.)"] if shown != added else [])]


def pinned_lines(files: Sequence[File], today: date) -> Iterator[str]:
    """The current entries of pinned files. Short files go first, and leave their unused room to longer ones."""
    room, by_size = PINNED_CHARACTERS, sorted(files, key=lambda file: file.size)
    for position, file in enumerate(by_size):
        if room < len(file.name) + 80:
            yield f"Also pinned, to be read: {some([each.name for each in by_size[position:]], 8)}."
            return
        current = (entry for entry in file.entries if entry.holds(today))
        facts = [f"{dated(entry, today)}: {' '.join(entry.content.split())}" for entry in current]
        share = max(room // (len(files) - position), min(room, 200))
        heading = f"Pinned, {file.name}:"
        if len("\n".join([heading, *facts])) >= share:
            heading = f"Pinned, {file.name} (read it for the rest):"
            space = share - len(heading) - 2
            facts = _both_ends(facts, space) or [excerpt(fact, space - 1) for fact in facts[-1:] if space > 30]
        for line in within([heading, *facts], room):
            room -= len(line) + 1
            yield line


def _both_ends(facts: Sequence[str], room: int) -> list[str]:
    """As many as fit, from the outside in: a profile opens with the basics, and ends with the latest."""
    kept = []
    for place in sorted(range(len(facts)), key=lambda place: min(place + 0.5, len(facts) - 1 - place)):
        if len(facts[place]) < room:
            kept.append(place)
            room -= len(facts[place]) + 1
    return [facts[place] for place in sorted(kept)]
