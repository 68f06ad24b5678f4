"""History, as a view shows it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from memfabric.errors import Message, NotFound
from memfabric.markdown import names
from memfabric.operations.view.access import Access
from memfabric.results.changes import Change, Edit
from memfabric.store.history import ledger
from memfabric.store.store import Store

T = TypeVar("T")


class History:
    def __init__(self, store: Store, access: Access) -> None:
        self._access = access
        self._store, self._read = store, store.history.read
        self.notice, self.set_aside = store.notice, store.history.set_aside

    def changes(
        self,
        *,
        limit: int | None = None,
        before: int | None = None,
        paths: Sequence[str] | None = None,
        batch: str | None = None,
        request: str | None = None,
    ) -> list[Change]:
        """The newest changes that meet every condition given."""
        return self._read(
            partial(ledger.changes, limit=limit, before=before, paths=paths, batch=batch, request=request)
        )

    def change(self, number: int) -> Change:
        if change := self._read(partial(ledger.change, number=number)):
            return change
        if latest := self.changes(limit=1):
            raise NotFound(Message("history.no_such_change", number=number, latest=latest[0].number))
        raise NotFound(Message("history.no_changes", number=number))

    def edits(self, number: int) -> list[Edit]:
        return self._read(partial(ledger.edits_of, number=self.change(number).number))

    def lineage(self, path: str, look: Callable[[Iterator[tuple[int, Edit]]], T]) -> T:
        """Let `look` go through a file's edits, the newest first."""
        return self._read(lambda db: look(ledger.lineage(db, path)))

    def paths(self) -> list[str]:
        """Every path that history knows, deleted files included."""
        return self._read(ledger.paths)

    def paths_named(self, name: str) -> list[str]:
        """The paths that history has under a name. An exact file name stands for that file alone."""
        known, wanted = self.paths(), names.fold(name)
        if name in known and name != f"{wanted}.md":
            return [name]
        return [path for path in known if wanted and not names.is_rules(path) and names.fold(path) == wanted]

    def changes_to_rules_and_pins(self, since: float, limit: int) -> list[Change]:
        return self._read(partial(ledger.changes_to_rules_and_pins, since=since, limit=limit))

    def last_reorganize(self) -> tuple[Change | None, int]:
        """The change, and how many of today's topics were created since."""
        last = self._read(ledger.last_reorganize)
        return last, self._read(partial(ledger.topics_created, after=last.number if last else 0))

    def activity(self, since: float) -> list[tuple[float, int]]:
        return self._read(partial(ledger.activity, since=since))

    def latest_imports(self) -> list[str]:
        return self._read(ledger.latest_imports)
