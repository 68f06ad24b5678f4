"""Which entries wait for a review, and when enough of them do for one to be due.

That an entry has been reviewed is a record, `reviewed:ID`, whose counter is the day of its last review. Records travel
with sync and backups, so no replica or restored memory does a review again.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial
from typing import Literal

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.search.catalog import tidying
from memfabric.store.changes import Filter
from memfabric.store.file import StoredFile
from memfabric.store.records import Record
from memfabric.view.view import View

ENOUGH_ENTRIES = 10
LONGEST_WAIT = timedelta(30)
AI_WRITES = ("remember", "update", "forget", "reorganize", "review")
OWNERS_CLIENT = "console"

_PREFIX = "reviewed:"
_ARRIVALS = ("sync", "import", "restore")
_MOST_FILES_FOR_A_NOTICE = 40


@dataclass(frozen=True)
class Waiting:
    """The entries of one topic that wait for a review."""

    file: StoredFile
    new: tuple[Entry, ...]
    passed: tuple[Entry, ...]  # Plans whose day has passed since their last review.

    @property
    def entries(self) -> list[Entry]:
        return sorted({*self.new, *self.passed}, key=lambda entry: entry.start)


def why_due(view: View) -> str:
    """Say why a review is due, or return an empty text. Every listing asks, so it looks at the newest topics only."""
    with suppress(MemFabricError):  # A listing does not depend on history.
        return _reason(view, waiting(view, limit=_MOST_FILES_FOR_A_NOTICE))
    return ""


def due_folders(view: View) -> list[str]:
    """Return the folders with something to review, if a review is due. The top folder is the empty string."""
    view.refresh(force=True)
    if not _reason(view, waiting(view)):
        return []
    folders: set[str] = set()
    for each in waiting(view, skipping=folders):
        folders.add(names.folder_of(each.file.path))
    return sorted(folders)


def waiting(view: View, *, limit: int | None = None, skipping: set[str] | None = None) -> Iterator[Waiting]:
    """Yield the topics that have entries to review, the newest first, except in the folders in `skipping`.

    The caller may add to `skipping` as it goes. `limit` is the most topics to read.
    Each topic that turns out to have none is noted in the index, so that it is not read again until it changes.
    """
    today, scope = view.today(), cache(partial(_scope, view))
    candidates = tidying.maybe_unreviewed(view.catalog, today, limit and 10 * limit)
    finished: dict[tuple[str, str], date | None] = {}
    read = 0
    try:
        for path in candidates:
            folder = names.folder_of(path)
            if folder in (skipping or ()) or not view.access.may(path) or scope(folder) == "none":
                continue
            if limit and (read := read + 1) > limit:
                return
            for file in view.files.read_these([path]):
                found, next_day = _waiting_in(view, file, today)
                if not found.entries:
                    finished[path, file.version] = next_day
                elif scope(folder) == "all":
                    yield found
                elif (with_ids := Waiting(file, _with_ids(found.new), _with_ids(found.passed))).entries:
                    yield with_ids
    finally:
        if finished:
            with suppress(MemFabricError):
                view.index.write(partial(tidying.note_reviewed, next_days=finished))


def records_for(entry_ids: Iterable[str], folder: str, today: date) -> list[Record]:
    return [Record(_PREFIX + entry_id, folder, today.toordinal(), "live") for entry_id in entry_ids]


def _waiting_in(view: View, file: StoredFile, today: date) -> tuple[Waiting, date | None]:
    """Return what waits in a file, and the first day on which one of its other entries will."""
    entries = [entry for entry in file.document.entries if entry.is_plain and entry.holds(today)]
    records = view.history.records(_PREFIX + entry.id for entry in entries)
    last_review = {record.id.removeprefix(_PREFIX): record.counter for record in records}
    ends = {entry: day for entry in entries if (day := _end_of_plan(entry))}
    plans = {entry: day for entry, day in ends.items() if last_review.get(entry.id, 0) <= day.toordinal()}
    new = tuple(entry for entry in entries if not last_review.get(entry.id))
    passed = tuple(entry for entry, day in plans.items() if day < today)
    ahead = (day + timedelta(1) for day in plans.values() if today <= day < date.max)
    return Waiting(file, new, passed), min(ahead, default=None)


def _end_of_plan(entry: Entry) -> date | None:
    """Return the last day that an entry is about, if that was still ahead when it was told and comes only once."""
    if entry.when and not entry.repeats and entry.when.last >= (entry.date or date.min):
        return entry.when.last
    return None


def _with_ids(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    return tuple(entry for entry in entries if entry.has_id)


def _scope(view: View, folder: str) -> Literal["all", "with ids", "none"]:
    """Say which entries of a folder are reviewed. The owner's own notes are left alone.

    Where an AI has written on another machine, history knows only that files arrived. The ids show what a tool wrote.
    """
    if not folder and not view.files.editor:
        return "all"
    directory = view.folders.directory(folder)
    if directory is None:
        return "none"
    if view.history.has_written(directory, AI_WRITES, OWNERS_CLIENT):
        return "all"
    return "with ids" if view.history.has_written(directory, _ARRIVALS, "") else "none"


def _reason(view: View, topics: Iterator[Waiting]) -> str:
    seen: list[Waiting] = []
    for topic in topics:
        seen.append(topic)
        if sum(len(each.new) for each in seen) >= ENOUGH_ENTRIES:
            return f"{ENOUGH_ENTRIES} or more entries have not had one"
    if any(topic.passed for topic in seen):
        return "the day of a plan has passed"
    return "an entry has waited a month" if any(_has_waited(view, topic) for topic in seen) else ""


def _has_waited(view: View, topic: Waiting) -> bool:
    """Tell whether a new entry was in its file a month ago. Its date alone does not say, as an old fact may be new."""
    then = view.now() - LONGEST_WAIT
    old = [entry for entry in topic.new if (entry.date or date.min) <= then.date()]
    if not old:
        return False
    since = view.history.changes(Filter(since=then.timestamp()), paths=[topic.file.path])
    if not since:
        return any(entry.date for entry in old) or topic.file.modified <= then.timestamp()
    texts = "".join(edit.before or "" for edit in view.history.edits(since[-1].number))
    return any(entry.text in texts for entry in old)
