"""What the reply to `remember` points out: stored entries that the new one may outdate, and topics with a close name.

Nothing here judges meaning. That is left to the model.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.markdown.identity import normalize
from memfabric.markdown.passages import excerpt
from memfabric.markdown.similar_names import different_subjects
from memfabric.search.words import terms
from memfabric.store.file import StoredFile
from memfabric.text import without_stop
from memfabric.topics import projects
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

    # Assistants file one subject under several names, so the topic's name is looked for too.
    matches = list(filter(is_wanted, _matches(view, f"{names.title(name)}\n{words}")))
    newest = (Placed(name, entry) for entry in reversed(file.document.entries) if view.access.may(file.path))
    own, its_terms = islice(filter(is_wanted, newest), _OWN_ENTRIES_TO_READ), set(terms(words[:_COMPARED_CHARACTERS]))
    candidates = chain(
        islice((each for each in matches if each.name != name), _MATCHES_FIRST),
        sorted(own, key=lambda each: -len(its_terms.intersection(terms(each.entry.content[:_COMPARED_CHARACTERS])))),
        matches,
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


def close_topics(view: View, name: str, description: str | None) -> tuple[str, ...]:
    """Return the close names in a file's own folder, except those of other subjects or out of reach."""
    with suppress(MemFabricError):
        is_subject = cache(view.catalog.is_subject)
        close = [each for each in view.files.close_names(name) if not different_subjects(name, each, is_subject)]
        close = [each for each in close if not _of_two_repositories(view, name, each)]
        files = view.catalog.named(list(map(names.fold, close))) if close else []
        apart = {
            file.name
            for file in files
            if _are_described_apart(description, file.description) or not view.access.may(file.path)
        }
        return tuple(each for each in close if each not in apart)
    return ()


def _of_two_repositories(view: View, *topics: str) -> bool:
    """Tell whether topics belong to different repositories.

    A topic belongs to the repository with the longest name that its own starts with.
    """
    repositories = projects.recorded_names(view)
    starts = (f"{names.stem(topic)}-" for topic in topics)
    owners = {
        max((each for each in repositories if start.startswith(f"{each}-")), key=len, default="") for start in starts
    }
    return len(owners - {""}) > 1


def _are_described_apart(description: str | None, other: str) -> bool:
    return bool(description and other and without_stop(normalize(description)) != without_stop(normalize(other)))
