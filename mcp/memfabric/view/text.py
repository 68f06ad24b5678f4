"""The text search, as a view offers it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from sqlite3 import Connection
from typing import Any, Self, TypeVar

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.search import neighbours
from memfabric.search.catalog.queries import catalog_of
from memfabric.search.corpus import Corpus
from memfabric.search.index import TIMEOUT_SECONDS, Index
from memfabric.search.results import Hit, Matches, Progress
from memfabric.search.search import search
from memfabric.store.spaces import Spaces

T = TypeVar("T")

_MOST_BACKLOG_BYTES = 300_000  # A hint is not worth waiting for a large index to be built.


@dataclass(frozen=True)
class Text:
    _index: Index
    spaces: Spaces = field(default_factory=Spaces)
    _folder: str | None = None

    def within(self, folder: str | None) -> Self:
        """Narrow the search to a folder and those below it, or if that is an `archive`, to their archives."""
        return replace(self, _folder=folder)

    def search(self, progress: Progress | None, **question: Any) -> Matches:
        def prepare() -> None:
            self._index.refresh()
            self._index.make_searchable(progress=progress)

        return self._ask(partial(search, **question), prepare=prepare)

    def prepare_topics(self) -> None:
        """Wait until every topic is indexed, which `neighbours` does not do."""
        self._index.make_searchable(archive=False)

    def neighbours(self, text: str, limit: int) -> list[Hit]:
        """Return entries of topics that share the text's rarest words, as far as their words are indexed."""

        def prepare() -> None:
            self._index.refresh(timeout=TIMEOUT_SECONDS)
            if 0 < self._index.backlog(archive=False) <= _MOST_BACKLOG_BYTES:
                self._index.make_searchable(archive=False)

        return self._ask(partial(neighbours.candidates, text=text, limit=limit), prepare=prepare)

    def likely_holders(self, quote: str) -> set[str]:
        """Return the topics in which the index has the quote's words, or none while it lacks the text of any."""
        with suppress(MemFabricError):
            paths = self._ask(partial(neighbours.topics_with_words, quote=quote))
            return set() if self._index.backlog(archive=False) else paths
        return set()

    def _ask(self, question: Callable[[Corpus], T], prepare: Callable[[], object] | None = None) -> T:
        return self._index.ask(lambda db: question(self._corpus(db)), prepare=prepare)

    def _corpus(self, db: Connection) -> Corpus:
        inside = f"{self._folder}/"
        catalog = catalog_of(db, self.spaces).within(self._folder and names.folder_of(inside))
        return Corpus(db, catalog.folder_ids(), only_archive=names.is_archived(inside), shown=self.spaces.shown)
