"""History's texts, open to rewriting. Only a purge has this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from memfabric.store.history import delta, ledger, renames

_HOLDS_TEXT = "instr(back, '\"')"  # True of an edit that took something out.


@dataclass(frozen=True)
class Past:
    _db: Connection

    def paths(self) -> list[str]:
        return ledger.paths(self._db)

    def copy(self, path: str) -> str | None:
        return ledger.copy_of(self._db, path)

    def deltas(self, path: str) -> Iterator[tuple[int, str]]:
        return ((change, back) for change, _, back in ledger.paced(ledger.deltas(self._db, path)))

    def last_text(self, stretch: renames.Stretch) -> str:
        edit = next((edit for _, edit in ledger.lineage(self._db, stretch.path, until=stretch.until)), None)
        return (edit.after or edit.before if edit else self.copy(stretch.path)) or ""

    def holders(self, holds: Callable[[str], bool]) -> set[str]:
        """The paths for which `holds` is true of the text, or of what an edit took out. That is all of their past."""
        found = {path for path, text in self._db.execute("SELECT path, text FROM files") if holds(text)}
        for path, back in self._db.execute(f"SELECT path, back FROM edits WHERE {_HOLDS_TEXT}"):
            if path not in found and holds(delta.inserted(back)):
                found.add(path)
        return found

    def sources(self, path: str, change: int) -> list[str]:
        """The files from which the text that a change put in a file may have come."""
        query = (
            f"SELECT path FROM edits WHERE change = ? AND {_HOLDS_TEXT} "
            "UNION SELECT path FROM edits WHERE successor = ?"
        )
        return [source for (source,) in self._db.execute(query, (change, path)) if source != path]

    def of_files(self, paths: Sequence[str]) -> list[renames.Stretch]:
        return renames.past_of(self._db, paths)

    def set_copy(self, path: str, text: str) -> None:
        ledger.put_copy(self._db, path, text)

    def set_delta(self, path: str, change: int, back: str) -> None:
        self._db.execute("UPDATE edits SET back = ? WHERE change = ? AND path = ?", (back, change, path))

    def set_irreversible(self, change: int) -> None:
        self._db.execute("UPDATE changes SET purged = 1, irreversible = 1 WHERE number = ?", (change,))

    def forget_requests(self) -> None:
        """A request's fingerprint would confirm a guess at its text."""
        self._db.execute("UPDATE changes SET request = NULL WHERE request NOT NULL")

    def erase(self, stretches: Sequence[renames.Stretch]) -> None:
        """Drop these edits, and keep the rest of their changes. History's copies stay."""
        within = "FROM edits WHERE path = ? AND change > ? AND change <= ?"
        took_text: dict[int, bool] = {}
        for stretch in stretches:
            for change, holds_text in self._db.execute(f"SELECT change, {_HOLDS_TEXT} {within}", stretch).fetchall():
                took_text[change] = took_text.get(change) or bool(holds_text)
            self._db.execute(f"DELETE {within}", stretch)
        self._db.executemany("UPDATE changes SET purged = 1 WHERE number = ?", [(each,) for each in took_text])
        # Text that went from the erased file to another would be taken out by an undo, with nowhere to go back to.
        self._db.executemany(
            "UPDATE changes SET irreversible = 1 WHERE number = ?1 AND EXISTS (SELECT 1 FROM edits WHERE change = ?1 "
            "AND growth > 0 AND path NOT IN (SELECT successor FROM edits WHERE change = ?1 AND successor NOT NULL))",
            [(change,) for change, took in took_text.items() if took],
        )
        self.forget_requests()

    def forget_copy(self, path: str) -> None:
        ledger.put_copy(self._db, path, None)
