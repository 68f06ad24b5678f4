"""What a file has been given already, so that no import gives it twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from memfabric.markdown.document import Document, Entry
from memfabric.markdown.identity import wording
from memfabric.operations.view.view import View
from memfabric.results.changes import Edit
from memfabric.store.draft import Draft

Occurrence = tuple[int, date | None]  # An entry's gist and its date.


class Block(NamedTuple):
    """An entry on its way in."""

    gist: int
    day: date | None
    text: str  # From the heading on.
    leeway: int | None  # By how many days its date may differ from that of an earlier import. None for any.


def gist(entry: Entry) -> int:
    """What an entry says, whenever it was said."""
    return hash(wording(entry))


def gists(text: str | None) -> Counter[int]:
    return Counter(map(gist, Document(text or "").entries))


def held(view: View, draft: Draft, path: str) -> Counter[int]:
    """A file's entries, with those that have since been corrected, forgotten or moved to other files."""
    return Counter(key for key, _ in occurrences(versions(view, draft, path)).elements())


def occurrences(documents: Iterable[Document]) -> Counter[Occurrence]:
    """All that any version of a file holds."""
    found: Counter[Occurrence] = Counter()
    for document in documents:
        found |= Counter((gist(entry), entry.date) for entry in document.entries)
    return found


def versions(view: View, draft: Draft, path: str) -> Iterator[Document]:
    """A file as it is, as it was before each edit that did more than add to it, and as it began."""
    file = draft.get(path)

    def former(lineage: Iterator[tuple[int, Edit]]) -> list[str]:
        found = []
        for position, (number, edit) in enumerate(lineage):
            if position == 0 and edit.after is not None and not file:
                break  # Deleted by hand, which history has yet to notice.
            if edit.before is None and edit.after and not (file and file.text == edit.after):
                found.append(edit.after)
            if edit.after is not None and edit.after.startswith(edit.before or ""):
                continue
            change = view.history.change(number)
            # Whoever undid an import, or deleted its file, and then imports again wants it back.
            if change.action == "undo" or all(each.kind == "deleted" for each in change.files):
                break
            found.append(edit.before or "")
        return found

    if file:
        yield file.document
    yield from map(Document, view.history.lineage(path, former))


def not_among(blocks: Sequence[Block], known: Counter[Occurrence]) -> list[Block]:
    """Each known entry accounts for one block: that of its own date, or else the nearest that may have moved."""
    spare = known.copy()
    alike: dict[int, list[Block]] = defaultdict(list)
    unmatched: dict[int, list[int]] = defaultdict(list)  # Positions, by gist.
    for position, block in enumerate(blocks):
        alike[block.gist].append(block)
        spare[block.gist, block.day] -= 1
        if spare[block.gist, block.day] < 0:
            unmatched[block.gist].append(position)
    for key, day in spare.elements():
        # If a daily event has moved by a day, the entry and the block that are left over are at its two ends.
        if unmatched[key] and any(each.leeway is None or _apart(each.day, day) <= each.leeway for each in alike[key]):
            unmatched[key].remove(min(unmatched[key], key=lambda position: _apart(blocks[position].day, day)))
    return [blocks[position] for position in sorted(chain.from_iterable(unmatched.values()))]


def _apart(one: date | None, other: date | None) -> int:
    return abs((one - other).days) if one and other else 0
