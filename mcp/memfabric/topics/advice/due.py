"""Whether a listing should say that tidying is due."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo
from memfabric.store.limits import COMFORTABLE_BYTES
from memfabric.topics.advice.scope import Scope
from memfabric.view.view import View

VAGUE_WORDS = (
    *("notes", "note", "misc", "miscellaneous", "general", "stuff", "things", "info", "information", "other"),
    *("memory", "memories", "facts", "data", "random", "temp", "tmp", "untitled", "new", "conversation"),
    *("conversations", "chat", "context", "details", "various", "important", "my", "user", "file"),
)
_FAR_TOO_LARGE = 2 * COMFORTABLE_BYTES
_MOST_LOOKED_AT = 5


def reason_due(view: View, catalog: Catalog, today: date) -> str:
    """Why tidying is due, if it is. Every listing asks, so only what an index answers at once counts."""
    with suppress(MemFabricError):  # A listing does not depend on history.
        return ", ".join(_reasons(Scope(view, catalog), today))
    return ""


def _reasons(scope: Scope, today: date) -> Iterator[str]:
    def covered(files: Iterable[FileInfo], most: int = 1) -> list[FileInfo]:
        return list(islice((file for file in files if scope.covers(file.path)), most))

    view, untidy = scope.view, scope.untidy
    if covered(untidy.sync_copies(_MOST_LOOKED_AT)):
        yield ("a sync left a conflict copy")
    if any(view.access.may(file.path) for file in untidy.with_conflicts(_MOST_LOOKED_AT)):
        yield ("entries are in conflict")
    if covered(untidy.with_expired_entries(today, _MOST_LOOKED_AT)):
        yield ("entries have expired")
    large = covered(untidy.larger_than(COMFORTABLE_BYTES, _MOST_LOOKED_AT), 3)
    if large[2:] or any(file.size > _FAR_TOO_LARGE for file in large):
        yield ("files have grown large")
    if covered(untidy.named([names.join(view.spaces.home, word) for word in VAGUE_WORDS])):
        yield ("a name is vague")
