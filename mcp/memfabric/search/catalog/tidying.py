"""The catalog's files that may be worth tidying. An index answers each question at once, except `topics`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo


def has_subfolders(catalog: Catalog) -> bool:
    return bool(catalog.rows("SELECT 1 FROM folders WHERE name != '' AND topics + archived AND {folders} LIMIT 1"))


@dataclass(frozen=True)
class Untidy:
    _catalog: Catalog
    only_plain: bool  # Whether a topic must consist of entries as the tools write them.

    def topics(self) -> list[FileInfo]:
        """The newest first."""
        return self._catalog.select(f"+{self._topic}", "modified DESC, shown", None)

    def named(self, wanted: Sequence[str]) -> list[FileInfo]:
        where = f"name IN (SELECT value FROM json_each(:wanted)) AND +{self._topic}"
        return self._catalog.select(where, "+shown", None, wanted=json.dumps(wanted))

    def larger_than(self, size: int, limit: int) -> list[FileInfo]:
        """Topics of several entries that are past a size, the largest first."""
        return self._catalog.select(f"{self._topic} AND size > :size AND entries > 1", "size DESC", limit, size=size)

    def with_expired_entries(self, today: date, limit: int | None = None) -> list[FileInfo]:
        return self._catalog.select("expires < :today AND NOT archived", "expires, shown", limit, today=str(today))

    def with_conflicts(self, limit: int | None = None) -> list[FileInfo]:
        return self._catalog.select("id IN (SELECT id FROM files WHERE conflicts)", "+path", limit)

    def sync_copies(self, limit: int | None = None) -> list[FileInfo]:
        return self._catalog.select("id IN (SELECT id FROM files WHERE sync_copy)", "+path", limit)

    @property
    def _topic(self) -> str:
        return "archived = 0 AND is_plain" if self.only_plain else "archived = 0"
