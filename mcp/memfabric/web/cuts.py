"""The listing that a connection is given, and what that leaves out, for the owner."""

from dataclasses import dataclass

from memfabric.memory import Memory
from memfabric.search.catalog import live
from memfabric.topics.phrasing import counted


@dataclass(frozen=True)
class Cut:
    what: str
    lines: tuple[str, ...] = ()  # The very words that are missing, where an owner expects them to be seen.


@dataclass(frozen=True)
class FirstPage:
    text: str
    cut: tuple[Cut, ...]
    rules_not_given: tuple[str, ...]


def first_page(memory: Memory, whole: Memory, about: str = "") -> FirstPage:
    """Return the listing that `memory` gives, and what it lacks of all that is in `whole`.

    The cuts are found by looking for each thing in the text itself, so they cannot disagree with it.
    """
    text, overview = memory.opening(about), memory.overview(folder="")
    shown, today = " ".join(text.split()), overview.now.date()

    def missing(lines: list[str]) -> tuple[str, ...]:
        return tuple(line for line in lines if " ".join(line.split()) not in shown)

    cut = []
    if rules := missing(overview.rules.added_lines if overview.rules else []):
        cut.append(Cut(f"{counted(len(rules), 'line')} of your rules, which it gets only by asking for them", rules))
    for file in overview.pinned:
        if facts := missing([entry.content for entry in file.entries if entry.holds(today)]):
            cut.append(Cut(f"{counted(len(facts), 'entry')} of the pinned {file.name}, in whole or in part", facts))
    always = list(live.of_kind(memory.view.catalog, "always", today))
    if facts := missing(
        [hit.entry.content for hit in always if all(hit.name != file.name for file in overview.pinned)]
    ):
        cut.append(Cut(f"{counted(len(facts), 'entry')} that should shape every answer, in whole or in part", facts))
    listed = {line.partition(" (")[0].removesuffix(":") for line in text.splitlines()}
    here = memory.list(below=False)
    if later := sum(file.name.partition(" (")[0] not in listed for file in here):
        cut.append(Cut(f"{counted(later, 'older topic')}, which it finds on later pages or by searching"))
    paths = [file.path for file in here if file.name in listed and not file.pinned]
    if facts := missing(
        [hit.entry.content for hit in live.everything(memory.view.catalog, paths, today) if hit.entry.end]
    ):
        cut.append(
            Cut(f"{counted(len(facts), 'entry')} of the topics that it is shown, which it reads or searches for")
        )
    if elsewhere := overview.topics - len(here):
        cut.append(Cut(f"{counted(elsewhere, 'topic')} in other folders, of which it is shown a summary"))
    if overview.archived:
        cut.append(Cut(f"{counted(overview.archived, 'archived file')}, which it finds by searching"))

    everything = whole.overview()
    given = overview.rules.added_lines if overview.rules else []
    if not_given := tuple(line for line in everything.rules.own_lines if line not in given) if everything.rules else ():
        cut.append(Cut(f"{counted(len(not_given), 'line')} of your rules, which it is not given at all", not_given))
    pinned = {file.name.removeprefix("/") for file in overview.pinned}
    if pins := tuple(file.name for file in everything.pinned if file.name.removeprefix("/") not in pinned):
        cut.append(Cut(f"{counted(len(pins), 'pinned file')}, which it is not given at all", pins))
    everyones = live.of_kind(whole.view.catalog, "always", today)
    given_ids = {hit.entry.id for hit in always}
    if facts := tuple(hit.entry.content for hit in everyones if hit.entry.id not in given_ids):
        cut.append(Cut(f"{counted(len(facts), 'entry')} marked Always, which it is not given at all", facts))
    if hidden := everything.topics + everything.archived - overview.topics - overview.archived:
        cut.append(Cut(f"{counted(hidden, 'file')} outside its folders, which it cannot see or find"))
    return FirstPage(text, tuple(cut), not_given)
