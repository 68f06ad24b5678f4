"""Choosing the stored entries to show beside a new one, so that the model can see whether it outdates any.

Nothing here judges meaning. The best matches of its words come first, and then its own topic's entries.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

from memfabric.errors import MemFabricError
from memfabric.markdown.passages import excerpt
from memfabric.search.words import terms
from memfabric.store.file import StoredFile
from memfabric.topics.lookup import Placed
from memfabric.view.view import View

CHARACTERS = 1000
LONGEST_LINE = 200

_MATCHES_FIRST = 3
_MATCHES_TO_READ = 20
_OWN_ENTRIES_TO_READ = 30
_COMPARED_CHARACTERS = 2000
_BESIDE_THE_WORDS = len("- ^m-2d7fe4 \n")


def may_outdate(view: View, file: StoredFile, words: str, *, besides: Collection[str]) -> tuple[Placed, ...]:
    """Return as many live entries as fit a reply, for one with these words that was just saved in a file.

    They are entries that the view could retire, other than those with the ids in `besides`.
    """
    today, name = view.today(), view.files.name_of(file.path)

    def is_wanted(each: Placed) -> bool:
        return each.entry.holds(today) and each.entry.id not in besides and view.volunteers(each.name, each.entry)

    matches = filter(is_wanted, _matches(view, words))
    newest = (Placed(name, entry) for entry in reversed(file.document.entries) if view.access.may(file.path))
    own, its_terms = islice(filter(is_wanted, newest), _OWN_ENTRIES_TO_READ), set(terms(words[:_COMPARED_CHARACTERS]))
    candidates = chain(
        islice(matches, _MATCHES_FIRST),
        sorted(own, key=lambda each: -len(its_terms.intersection(terms(each.entry.content[:_COMPARED_CHARACTERS])))),
        islice(matches, _MATCHES_FIRST),
    )
    chosen: dict[tuple[str, str], Placed] = {}
    room = CHARACTERS
    for each in candidates:
        needed = len(excerpt(each.entry.content, LONGEST_LINE)) + _BESIDE_THE_WORDS
        if all(other != each.name for other, _ in chosen):
            needed += len(f"{each.name}:\n")
        if needed <= room and (each.name, each.entry.id) not in chosen:
            chosen[each.name, each.entry.id] = each
            room -= needed
    return tuple(chosen.values())


def _matches(view: View, words: str) -> Iterator[Placed]:
    with suppress(MemFabricError):  # The write stands, whatever is wrong with the index.
        for hit in view.text.neighbours(words, _MATCHES_TO_READ):
            if view.access.may(f"{view.files.likely_name(hit.name)}.md"):
                yield Placed(hit.name, hit.entry)
