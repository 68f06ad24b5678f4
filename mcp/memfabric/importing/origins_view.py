"""Where files were imported from, as a view shows it. A file that has moved out of sight is gone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from memfabric.importing import origins
from memfabric.importing.origin_records import Imported, Record
from memfabric.store.store import Store
from memfabric.view.access import Access


@dataclass(frozen=True)
class Origins:
    _store: Store
    _access: Access

    def with_keys(self, keys: Sequence[str]) -> list[Imported]:
        """The oldest first."""
        return list(self._visible(self._store.history.read(partial(origins.with_keys, keys=keys))))

    def of_notes(self) -> list[Imported]:
        return list(self._visible(self._store.history.read(origins.of_notes)))

    def base(self, record: Imported) -> str:
        """The text that a record's import brought, with what was purged masked."""
        return self._store.history.read(partial(origins.base, id=record.id))

    def brought(self, path: str) -> str:
        """All that imports have added to a file, whatever has become of it."""
        return self._store.history.read(partial(origins.brought, path=path)) if self._access.sees(path) else ""

    def lines_ever(self, path: str) -> set[str]:
        return self._store.history.read(partial(origins.lines_ever, path=path)) if self._access.sees(path) else set()

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Around a change and its records, so that no purge comes between them."""
        with self._store.lock.held():
            yield

    def add(self, records: Sequence[Record], change: int | None) -> None:
        if records:
            self._store.history.write(partial(origins.add, records=records, change=change))

    def _visible(self, records: Iterable[Imported]) -> Iterator[Imported]:
        for record in records:
            paths = tuple(takewhile(self._access.sees, record.paths))
            if paths if record.paths else self._access.spaces.level(record.folder):
                yield record._replace(paths=paths)
