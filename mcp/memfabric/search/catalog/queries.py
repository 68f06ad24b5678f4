"""What can be asked of the catalog."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from memfabric.errors import Message
from memfabric.results.files import FileInfo, Order
from memfabric.results.status import Totals

_ORDERS = {
    "name": "shown",
    "recent": "modified DESC, shown",
    "oldest": "modified, shown",
    "largest": "size DESC, shown",
}


@dataclass(frozen=True)
class Catalog:
    _rows: Callable[[str, Sequence[object]], list[Any]]  # Runs a query.

    def files(
        self,
        *,
        archive: bool = False,
        pinned: bool | None = None,
        prefix: str = "",
        order: Order = "name",
        limit: int | None = None,
        offset: int = 0,
    ) -> list[FileInfo]:
        where = f"archived = {archive:d}" + ("" if pinned is None else f" AND pinned = {pinned:d}")
        span = (prefix, f"{prefix}\U0010ffff") if prefix else ()
        if span:
            where += " AND id IN (SELECT id FROM files WHERE name BETWEEN ? AND ?)"
        page = -1 if limit is None else limit, offset
        return self._select(f"{where} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?", *span, *page)

    def count(self, *, archive: bool) -> int:
        """How many can be read. Counted as a difference, as indexes answer both halves."""
        troubled = "(problem != '' OR shown != name) AND version = '' AND +archived = ?1"
        query = f"SELECT count(*) - (SELECT count(*) FROM files WHERE {troubled}) FROM files WHERE archived = ?1"
        return int(self._rows(query, [archive])[0][0])

    def totals(self, *, archive: bool) -> Totals:
        query = "SELECT count(*), total(entries), total(size) FROM files WHERE archived = ? AND version != ''"
        return Totals(*map(int, self._rows(query, [archive])[0]))

    def larger_than(self, size: int, limit: int) -> list[FileInfo]:
        """Topics of several entries that are past a size, the largest first."""
        return self._select("archived = 0 AND size > ? AND entries > 1 ORDER BY size DESC, shown LIMIT ?", size, limit)

    def with_expired_entries(self, today: date, limit: int) -> list[FileInfo]:
        return self._select("expires < ? AND NOT archived ORDER BY expires, shown LIMIT ?", today.isoformat(), limit)

    def sync_copies(self, limit: int) -> list[FileInfo]:
        return self._select("id IN (SELECT id FROM files WHERE sync_copy) ORDER BY +path LIMIT ?", limit)

    def named(self, wanted: Sequence[str]) -> list[FileInfo]:
        return self._select(f"name IN ({','.join('?' * len(wanted))}) ORDER BY shown", *wanted)

    def is_subject(self, word: str) -> bool:
        """Whether several names start with this word, as they do with a person's or a project's."""
        return bool(self._rows("SELECT 1 FROM files WHERE name > ?1 || '-' AND name < ?1 || '.' LIMIT 1, 1", [word]))

    def backlinks(self, name: str) -> dict[str, str]:
        """The other files that link to a name: their names by path."""
        query = "SELECT path, shown FROM links JOIN files ON id = file WHERE target = ?1 AND name != ?1 ORDER BY shown"
        return dict(self._rows(query, [name]))

    def broken_links(self, *, path: str | None = None, limit: int = -1) -> list[tuple[str, str]]:
        """Links that lead nowhere, from one file or from every topic: the file's name, and the target."""
        return self._rows(
            f"SELECT shown, target FROM links JOIN files ON id = file WHERE {'path = ?' if path else 'archived = ?'} "
            "AND target NOT IN (SELECT name FROM files) ORDER BY shown, target LIMIT ?",
            (path or False, limit),
        )

    def problems(self) -> list[str]:
        rows = self._rows(
            "SELECT path, name, problem FROM files WHERE problem != '' OR shown != name ORDER BY path", ()
        )
        return [
            problem or Message("files.shared_name" if name else "files.nameless", path=path, name=name)
            for path, name, problem in rows
        ]

    def _select(self, clauses: str, *values: object) -> list[FileInfo]:
        columns = "shown, path, entries, size, modified, pinned, description, first_line"
        return [
            FileInfo(name, path, entries, size, datetime.fromtimestamp(modified, UTC), bool(pinned), *summaries)
            for name, path, entries, size, modified, pinned, *summaries in self._rows(
                f"SELECT {columns} FROM files WHERE version != '' AND {clauses}", values
            )
        ]
