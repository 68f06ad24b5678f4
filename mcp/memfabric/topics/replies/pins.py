"""The part of a listing that shows the user's rules and the pinned files."""

from collections.abc import Iterator, Sequence

from memfabric.store.limits import RULES_CHARACTERS
from memfabric.store.rules import Rules
from memfabric.topics.lookup import ShortIds
from memfabric.topics.replies.phrasing import dated, some, within
from memfabric.topics.results.files import File
from memfabric.topics.results.pins import fit_pins
from memfabric.view.view import View


def rule_lines(rules: Rules | None) -> list[str]:
    if not (rules and (added := rules.added_lines)):
        return []
    shown = within((line for each in (*rules.others, rules) for line in each.listed_lines), 2 * RULES_CHARACTERS)
    rest = [f"({len(added) - len(shown)} more, which also hold: call get_rules before you save anything.)"]
    return ["The user's rules:", *shown, *rest * (shown != added)]


def pinned_lines(view: View, files: Sequence[File]) -> Iterator[str]:
    today = view.today()
    pins = list(fit_pins({file.name: file.entries for file in files}, today))
    short = ShortIds(view, (entry.id for pin in pins for entry in pin.entries))
    for pin in pins:
        if pin.entries:
            yield f"Pinned, {pin.name}{' (read it for the rest)' * pin.is_cut}:"
            for entry in pin.entries:
                yield f"{dated(entry, today)}: {' '.join(entry.content.split())} {short.of(pin.name, entry)}"
    if unshown := [pin.name for pin in pins if pin.is_cut and not pin.entries]:
        yield f"Also pinned, to be read: {some(unshown, 8)}."


def cut_pin_lines(names: Sequence[str]) -> list[str]:
    """For the reply to a write."""
    advice = (
        f"What is pinned no longer fits in a listing, which leaves out part or all of {some(names, 8)}. Pin only what "
        "must shape every answer: unpin a long file, or move entries out of it with reorganize."
    )
    return [advice] if names else []
