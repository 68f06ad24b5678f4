"""Who changed what and when, as far as one caller may know it."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby, islice
from sqlite3 import Connection
from typing import NamedTuple

from memfabric.markdown import names
from memfabric.markdown.identity import normalize
from memfabric.store.changes import RECORDS_ONLY, Change, Event, Filter, Touch, undo_batch
from memfabric.store.history import delta, ledger, renames

_MAKE_NEW_FILES = ("remember", "reorganize", "review", "import", "archive")  # None of these brings a deleted file back.
_FILES_NAMED = 5  # An event names this many of its files.
_UNDER_DIRECTORIES = (
    "SELECT change FROM json_each(?) CROSS JOIN edits ON edits.path > value || '/' AND edits.path < value || '0'"
)


class _Row(NamedTuple):
    number: int
    action: str
    batch: str | None
    paths: list[str]  # Only paths that the caller sees are here.

    @property
    def group(self) -> str | None:
        """Return what the changes of one event share: their batch, or the file of a captured conversation."""
        is_capture = self.action == "archive" and self.paths
        return self.batch or (self.paths[0] if is_capture else None)


@dataclass(frozen=True)
class Log:
    """A change exists for the caller if it touched a file that `sees` is true of, and then with those files alone."""

    db: Connection
    sees: Callable[[str], bool]
    is_confined: bool
    first_change: Callable[[str], int]  # It gives the change at which the caller's grant of a path starts.
    tops: Collection[str] = ()  # If the caller sees only some top folders, naming them here makes queries quicker.

    def changes(self, wanted: Filter, limit: int | None = None) -> list[Change]:
        """Return the changes that meet the filter, the newest first."""
        return [self._change(row.number) for row in islice(self._rows(wanted), _most(limit))]

    def events(self, wanted: Filter, limit: int | None = None) -> list[Event]:
        """Return the events that meet the filter, each at the place of its latest change, the newest first."""
        return list(islice(self._events(wanted), _most(limit)))

    def sees_edit(self, path: str, number: int) -> bool:
        return self.sees(path) and number >= self.first_change(path)

    def deleted_paths(self) -> set[str]:
        """Return the paths at which the caller has seen a file deleted."""
        return {path for path, number in ledger.deletions(self.db) if self.sees_edit(path, number)}

    def shows_all_of(self, number: int) -> bool:
        """Tell whether the caller sees every edit of a change. What a purge took from it may have been elsewhere."""
        purged = self.db.execute("SELECT purged FROM changes WHERE number = ?", (number,)).fetchone()[0]
        paths = ledger.touched(self.db, number)
        return all(self.sees_edit(path, number) for path in paths) and not (purged and self.is_confined)

    def numbers_in(self, stretches: Sequence[renames.Stretch]) -> list[int]:
        """Return the numbers of the changes that made the edits of these stretches."""
        query = "SELECT change FROM edits WHERE path = ? AND change > ? AND change <= ?"
        return [number for each in stretches if self.sees(each.path) for (number,) in self.db.execute(query, each)]

    def rules_and_pins(self, since: float) -> list[int]:
        """Return the changes that edited rules, or pinned or unpinned a file."""
        query = (
            "SELECT change, path, pinned FROM edits INDEXED BY rules_and_pins CROSS JOIN changes ON change = number "
            "WHERE (pinned IS NOT NULL OR path LIKE '%rules.md') AND at >= ?"
        )
        rows = self.db.execute(query, (since,))
        return [
            number for number, path, pinned in rows if self.sees(path) and (pinned is not None or names.is_rules(path))
        ]

    def rules_paths(self) -> set[str]:
        query = "SELECT path FROM edits INDEXED BY rules_and_pins WHERE pinned IS NOT NULL OR path LIKE '%rules.md'"
        return {path for (path,) in set(self.db.execute(query)) if names.is_rules(path) and self.sees(path)}

    def deletions(self) -> Iterator[tuple[str, int, bool]]:
        """Yield the path and the change of each deletion, the latest first, and whether the name is taken again.

        A rename or a merge is no deletion, and neither is one that an undo or an outside edit has made good.
        """
        rows = self.db.execute(
            "SELECT path, change, successor, (SELECT action FROM edits JOIN changes ON number = change "
            "WHERE path = gone.path AND change > gone.change ORDER BY change LIMIT 1) "
            "FROM edits AS gone WHERE kind = 'deleted' ORDER BY change DESC, path"
        )
        for path, number, into, next_action in rows:
            is_renamed = into and self.sees(into)
            is_back = next_action and (next_action not in _MAKE_NEW_FILES or ledger.undone_by(self.db, number))
            if self.sees_edit(path, number) and not (is_renamed or is_back):
                yield path, number, ledger.copy_of(self.db, path) is not None

    def clients(self) -> dict[str, datetime]:
        """Return each client with the time of its latest change, the latest first."""
        clients = self.db.execute("SELECT DISTINCT client FROM changes").fetchall()
        latest = [change for (name,) in clients for change in self.changes(Filter(client=name), 1)]
        return {change.client: change.at for change in sorted(latest, key=lambda change: -change.number)}

    def batches(self, action: str) -> Iterator[str]:
        """Yield the batches of the changes that have an action, the latest first."""
        return iter(dict.fromkeys(row.batch for row in self._rows(Filter(action=action)) if row.batch))

    def created_after(self, number: int) -> list[str]:
        """Return the files of today that were created after a change."""
        rows = self.db.execute(
            "SELECT path, max(change) FROM edits JOIN files USING (path) WHERE change > ? AND kind = 'created' "
            "GROUP BY path",
            (number,),
        )
        return [path for path, change in rows if self.sees_edit(path, change)]

    def written_in(self, folder: str, actions: Sequence[str], except_client: str) -> Iterator[str]:
        """Yield the files directly in a folder that such changes touched, once for each change that stands."""
        rows = self.db.execute(
            "SELECT path, number FROM edits JOIN changes ON number = change "
            "WHERE path BETWEEN ?1 AND ?1 || char(1114111) "
            "AND NOT instr(substr(path, length(?1) + 1), '/') AND client != ?2 "
            "AND action IN (SELECT value FROM json_each(?3))",
            (folder, except_client, json.dumps(list(actions))),
        )
        return (path for path, number in rows if self.sees(path) and not ledger.undone_by(self.db, number))

    def activity(self, since: float) -> list[tuple[float, int]]:
        """Return each change's time, and the bytes by which it made the memory grow."""
        query = "SELECT number, action, at, path, growth FROM changes LEFT JOIN edits ON change = number WHERE at >= ?"
        growth: Counter[tuple[int, float]] = Counter()
        for number, action, at, path, grown in self.db.execute(query, (since,)):
            if self._shows(number, action, path):
                growth[number, at] += grown if path and not names.is_rules(path) else 0
        return [(at, grown) for (_, at), grown in growth.items()]

    def _shows(self, number: int, action: str, path: str | None) -> bool:
        if path:
            return self.sees_edit(path, number)
        # A change that a purge has left without files belongs to no folder.
        return action != RECORDS_ONLY and not self.is_confined and number >= self.first_change(names.RULES)

    def _rows(self, wanted: Filter) -> Iterator[_Row]:
        conditions = {
            "number < ?": _storable(wanted.before),
            "number > ?": _storable(wanted.after),
            "+at >= ?": wanted.since,  # The plus keeps SQLite going by number, so that it need not sort.
            "client = ?": wanted.client,
            "action = ?": wanted.action,
            "batch = ?": wanted.batch,
            "request = ?": wanted.request,
            "number IN (SELECT value FROM json_each(?))": None if wanted.numbers is None else str(list(wanted.numbers)),
        }
        if self.tops and wanted.numbers is None and not (wanted.batch or wanted.request):
            conditions[f"number IN ({_UNDER_DIRECTORIES})"] = json.dumps(list(self._top_directories()))
        given = {condition: value for condition, value in conditions.items() if value is not None}
        rows = self.db.execute(
            "SELECT number, action, batch, path FROM changes LEFT JOIN edits ON change = number "
            f"WHERE {' AND '.join(given) or 1} ORDER BY number DESC",
            tuple(given.values()),
        )
        mentions = _Mentions(self.db, wanted.text) if wanted.text and wanted.text.strip() else None
        visible = (row for row in rows if self._shows(row[0], row[1], row[3]))
        for (number, action, batch), shown in groupby(visible, lambda row: row[:3]):
            row = _Row(number, action, batch, [path for *_, path in shown if path])
            if not mentions or any(mentions.in_edit(row.number, path) for path in row.paths):
                yield row

    def _top_directories(self) -> Iterator[str]:
        """Yield the caller's top directories as the disk has ever spelled them.

        Each step skips one directory, since "0" sorts right after "/".
        """
        query, start = "SELECT path FROM edits WHERE path >= ? AND instr(path, '/') ORDER BY path LIMIT 1", ""
        while row := self.db.execute(query, (start,)).fetchone():
            directory = row[0].partition("/")[0]
            if directory == "." or names.fold_folder(directory) in self.tops:  # See `names.note_path`.
                yield directory
            start = f"{directory}0"

    def _events(self, wanted: Filter) -> Iterator[Event]:
        seen = set()
        for row in self._rows(wanted):
            if wanted.text or not row.group:  # Whoever looks for a text wants the very change that has it.
                yield self._event([row])
            elif row.group not in seen:
                seen.add(row.group)
                members = self._members(row, replace(wanted, before=None))
                if members[0].number == row.number:  # Or else it was on an earlier page.
                    yield self._event(members)

    def _members(self, row: _Row, wanted: Filter) -> list[_Row]:
        if row.batch:
            return list(self._rows(replace(wanted, batch=row.batch)))
        numbers = set(self.numbers_in([renames.Stretch(row.paths[0])]))
        numbers.intersection_update(wanted.numbers or numbers)
        return list(self._rows(replace(wanted, action=row.action, numbers=sorted(numbers))))

    def _event(self, rows: Sequence[_Row]) -> Event:
        latest = self._change(rows[0].number)
        files = list(dict.fromkeys(path for row in rows for path in row.paths))
        undone = sum(bool(ledger.undone_by(self.db, row.number)) for row in rows)
        # An undo of a batch goes file by file, so it may have taken back a part of a change that still stands.
        undos = self._rows(Filter(batch=undo_batch(latest.batch))) if latest.batch else ()
        in_part = undone or any(not ledger.undone_by(self.db, row.number) for row in undos)
        return Event(
            kind=Event.kind_of(latest),
            latest=latest,
            first=rows[-1].number,
            changes=len(rows),
            undone=undone,
            state="undone" if undone == len(rows) else "partly undone" if in_part else "standing",
            files=tuple(map(names.label, files[:_FILES_NAMED])),
            file_count=len(files),
        )

    def _change(self, number: int) -> Change:
        query = "SELECT at, client, action, batch, purged, irreversible FROM changes WHERE number = ?"
        at, client, action, batch, purged, irreversible = self.db.execute(query, (number,)).fetchone()
        query = "SELECT path, kind, pinned, successor FROM edits WHERE change = ? ORDER BY rowid"
        files = tuple(
            Touch(path, kind, None if pinned is None else bool(pinned), into if into and self.sees(into) else None)
            for path, kind, pinned, into in self.db.execute(query, (number,))
            if self.sees_edit(path, number)
        )
        undone_by = ledger.undone_by(self.db, number)
        if self.is_confined:  # What was purged may have been in another folder.
            purged = irreversible = False
        at = datetime.fromtimestamp(at, UTC)
        return Change(number, at, client, action, files, batch, undone_by, bool(purged), bool(irreversible))


class _Mentions:
    """Finds the edits that added or removed some words. Ask about each file's edits from the newest down."""

    def __init__(self, db: Connection, text: str) -> None:
        self._db, self._words = db, normalize(text).split()
        self._walks: dict[str, Iterator[tuple[int, bool]]] = {}

    def in_edit(self, number: int, path: str) -> bool:
        if self._has_words(path):
            return True
        if path not in self._walks:
            self._walks[path] = self._walk(path)
        return next((found for change, found in self._walks[path] if change == number), False)

    def _walk(self, path: str) -> Iterator[tuple[int, bool]]:
        text, deltas = ledger.copy_of(self._db, path) or "", list(ledger.deltas(self._db, path))
        if not self._has_words("\n".join([text, *(delta.inserted(back) for *_, back in deltas if '"' in back)])):
            return
        version = delta.Rewinder(text)
        for change, _, back in deltas:
            added, removed = (Counter(each.splitlines()) for each in (version.dropped(back), delta.inserted(back)))
            yield change, any(self._has_words("\n".join(lines)) for lines in (added - removed, removed - added))
            version.back(back)

    def _has_words(self, text: str) -> bool:
        text = normalize(text)
        return all(word in text for word in self._words)


def _most(limit: int | None) -> int | None:
    """Return a limit that `islice` takes. A negative or a huge one is no limit."""
    return limit if limit is not None and 0 <= limit <= renames.LAST_CHANGE else None


def _storable(number: int | None) -> int | None:
    """Bring a change's number into the range of SQLite's integers."""
    return number and max(0, min(number, renames.LAST_CHANGE))
