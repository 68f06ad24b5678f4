"""The open to-dos, and what is coming up."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice

from memfabric.markdown import schedule
from memfabric.markdown.dates import Period
from memfabric.markdown.document import Entry
from memfabric.search import days as entry_days
from memfabric.search import periods
from memfabric.search.catalog import live
from memfabric.search.catalog.queries import Catalog
from memfabric.view.view import View

_WHOLE_CHARACTERS = 400  # Of a longer entry without `when`, only the sentence with the date is given.


@dataclass(frozen=True, slots=True)
class Todo:
    name: str
    entry: Entry
    due: Period | None  # For one that repeats, this is its next time.
    is_overdue: bool


@dataclass(frozen=True, slots=True)
class Upcoming:
    """Days that a topic's entry is about. For one that repeats, they are its next time."""

    days: Period
    name: str
    text: str  # The entry, or the sentence that gives the days if the entry is long or gives several.
    entry: Entry  # For days in a file's header or description, it has no id and no place in the file.

    @property
    def start(self) -> int:
        return self.entry.start

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def repeats(self) -> str | None:
        return self.entry.repeats or ("yearly" if self.days.yearly else None)


@dataclass(frozen=True, slots=True)
class Agenda:
    today: date
    todos: tuple[Todo, ...]  # They come in the order in which they are due, and then those with no day.
    coming_up: tuple[Upcoming, ...]  # It has the next 14 days, the soonest first, and no to-do that has a day.


def agenda(view: View) -> Agenda:
    """Return the agenda. For an agent that works in a repository, it has only what the agent may be shown unasked."""
    return view.survey(partial(agenda_in, view))


def agenda_in(view: View, catalog: Catalog) -> Agenda:
    """Return the agenda of the folders that a catalog shows."""
    today = view.today()
    open_todos = (hit for hit in live.of_kind(catalog, "todo", today) if view.volunteers(hit.name, hit.entry))
    todos = [_todo(hit.name, hit.entry, today) for hit in open_todos]
    todos = [todo for todo in todos if not (todo.due and _has_ended(todo.entry, todo.due))]
    todos.sort(key=lambda todo: todo.due.last if todo.due else date.max)

    soon = periods.coming_up(today)
    ahead = live.ahead(catalog, soon)
    times = Counter((hit.name, hit.entry.start) for _, hit, _ in ahead)
    with_day = {(todo.name, todo.entry.id) for todo in todos if todo.due}
    coming_up = []
    for days, hit, sentence in ahead:
        entry = hit.entry
        # A stay or a lease of many months comes up only as it starts and as it ends.
        is_under_way = entry_days.is_long(days) and days.first < soon.first and days.last > soon.last
        if is_under_way or _has_ended(entry, days):
            continue
        if view.volunteers(hit.name, entry) and (hit.name, entry.id) not in with_day:
            is_short = entry.end and len(entry.content) <= _WHOLE_CHARACTERS and times[hit.name, entry.start] == 1
            text = " ".join(entry.content.split()) if is_short or entry.when else sentence
            coming_up.append(Upcoming(days, hit.name, text, entry))
    return Agenda(today, tuple(todos), tuple(coming_up))


def _has_ended(entry: Entry, next_time: Period) -> bool:
    """Tell whether a series expires before its next time."""
    return bool(entry.repeats) and entry.expired(next_time.first)


def _todo(name: str, entry: Entry, today: date) -> Todo:
    if entry.when:
        due: Period | None = next(schedule.occurrences(entry.when, entry.repeats, today), entry.when)
    else:
        due = _day_in_text(entry, today)
    return Todo(name, entry, due, is_overdue=due is not None and due.last < today)


def _day_in_text(entry: Entry, today: date) -> Period | None:
    """Return the next of the days that a to-do's text looks ahead to, or the last of them if all are over."""
    told = entry.date or today  # An undated to-do's past days may only be what it looks back on.
    times: list[Period] = []
    for written in entry_days.of_entry(entry):
        if not written.vague:
            since = today if written.repeats else told
            times += islice(schedule.occurrences(written.period, written.repeats, since), 1)
    return min((time for time in times if time.last >= today), default=max(times, default=None))
