"""Entries so like a new one that it may repeat or replace them."""

from contextlib import suppress
from datetime import date
from functools import cache

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.topics.advice.closeness import Statement
from memfabric.topics.advice.scope import Scope
from memfabric.topics.advice.subjects import Subjects
from memfabric.topics.lookup import Placed
from memfabric.view.view import View

_MOST_COMPARED = 10


def close_entries(view: View, text: str, day: date | None) -> list[Placed]:
    """Current entries of any topic that are close to a text, the closest first."""
    new, today = Statement(text, day), view.today()
    with suppress(MemFabricError):
        current = (hit for hit in view.text.neighbours(new.text, _MOST_COMPARED) if hit.entry.holds(today))
        scored = [(new.closeness(Statement(hit.entry.content, hit.entry.date)), hit) for hit in current]
        return [Placed(hit.name, hit.entry) for score, hit in sorted(scored, key=lambda pair: -pair[0]) if score]
    return []


def similar_entries(view: View, name: str, text: str, day: date | None) -> list[Placed]:
    """Of those, the ones that a text meant for the file `name` could take the place of."""
    folder, scope, subjects = names.folder_of(name), Scope(view), Subjects(view)
    is_pinned = cache(lambda each: any(file.pinned for file in view.catalog.named([names.fold(each)])))

    def may_pair(other: str) -> bool:
        if names.folder_of(other) == folder or is_pinned(other):
            return view.access.may(f"{names.fold(other)}.md")
        return is_pinned(name) and scope.covers(other)

    with suppress(MemFabricError):
        close = close_entries(view, text, day)
        return [each for each in close if may_pair(each.name) and not subjects.differ(name, each.name)]
    return []
