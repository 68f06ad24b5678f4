"""The opening that a connection is given, and what that leaves out, for the owner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memfabric.memory import Memory
from memfabric.search.catalog import live
from memfabric.topics.phrasing import counted


@dataclass(frozen=True)
class Cut:
    what: str
    lines: tuple[str, ...] = ()  # The very words that are missing, where an owner expects them to be seen.


@dataclass(frozen=True)
class Opening:
    text: str
    cut: tuple[Cut, ...]
    rules_not_given: tuple[str, ...]


def opening_and_cuts(memory: Memory, whole: Memory, about: str = "") -> Opening:
    """Return the opening that `memory` gives, and what it lacks of all that is in `whole`.

    The cuts are found by looking for each thing in the text itself, so they cannot disagree with it.
    """
    text, overview, everything = memory.opening(about), memory.overview(folder=""), whole.overview()
    shown, today = " ".join(text.split()), overview.now.date()
    cuts = []

    def missing(lines: Iterable[str]) -> list[str]:
        return [line for line in lines if " ".join(line.split()) not in shown]

    def count(number: int, noun: str, which: str, lines: Sequence[str] = ()) -> None:
        if number:
            cuts.append(Cut(f"{counted(number, noun)}{which}", tuple(lines)))

    def quote(lines: Sequence[str], noun: str, which: str) -> None:
        count(len(lines), noun, which, lines)

    # It has these, but the opening has no room for them.
    rules = overview.rules.added_lines if overview.rules else []
    quote(missing(rules), "line", " of your rules, which it gets only by asking for them")
    for file in overview.pinned:
        facts = missing(entry.content for entry in file.entries if entry.holds(today))
        quote(facts, "entry", f" of the pinned {file.name}, in whole or in part")
    pinned = {file.name.removeprefix("/") for file in overview.pinned}
    always = list(live.of_kind(memory.view.catalog, "always", today))
    facts = missing(hit.entry.content for hit in always if hit.name.removeprefix("/") not in pinned)
    quote(facts, "entry", " that should shape every answer, in whole or in part")

    listed = {line.partition(" (")[0].removesuffix(":") for line in text.splitlines()}
    here = memory.list(below=False)
    unlisted = [file for file in here if file.name.partition(" (")[0] not in listed]
    count(len(unlisted), "older topic", ", which it finds on later pages or by searching")
    topics = [file.name for file in here if file.name in listed and not file.pinned]
    facts = missing(hit.entry.content for hit in live.everything(memory.view.catalog, topics, today) if hit.entry.end)
    count(len(facts), "entry", " of the topics that it is shown, which it reads or searches for")
    count(overview.topics - len(here), "topic", " in other folders, of which it is shown a summary")
    count(overview.archived, "archived file", ", which it finds by searching")

    # These are outside its folders.
    rules_not_given = [line for line in everything.rules.own_lines if line not in rules] if everything.rules else []
    quote(rules_not_given, "line", " of your rules, which it is not given at all")
    pins = [file.name for file in everything.pinned if file.name.removeprefix("/") not in pinned]
    quote(pins, "pinned file", ", which it is not given at all")
    given = {hit.entry.id for hit in always}
    all_always = live.of_kind(whole.view.catalog, "always", today)
    facts = [hit.entry.content for hit in all_always if hit.entry.id not in given]
    quote(facts, "entry", " marked Always, which it is not given at all")
    hidden = everything.topics + everything.archived - overview.topics - overview.archived
    count(hidden, "file", " outside its folders, which it cannot see or find")
    return Opening(text, tuple(cuts), tuple(rules_not_given))
