"""Looking through history, and the line that shows an event to a model or in a terminal."""

from datetime import date, datetime, time, tzinfo
from typing import TypedDict, Unpack

from memfabric.store.changes import Change, Deleted, Event, Filter
from memfabric.topics.phrasing import change_line, counted
from memfabric.view.view import View


class Conditions(TypedDict, total=False):
    """What a change must meet, as `Memory.changes` describes it."""

    before: int | None
    after: int | None
    batch: str | None
    client: str | None
    text: str | None


def changes(
    view: View,
    *,
    limit: int | None = 20,
    name: str | None = None,
    since: date | str | None = None,
    **conditions: Unpack[Conditions],
) -> list[Change]:
    """Return the newest changes that meet every condition given."""
    wanted = Filter(since=_start_of(view, since), **conditions)
    view.refresh()
    return view.history.changes(wanted, limit=limit, paths=_paths(view, name))


def events(
    view: View,
    *,
    limit: int | None = 20,
    name: str | None = None,
    since: date | str | None = None,
    **conditions: Unpack[Conditions],
) -> list[Event]:
    """Return the newest changes, with a batch or a captured conversation as one event unless `text` is looked for."""
    wanted = Filter(since=_start_of(view, since), **conditions)
    view.refresh()
    return view.history.events(wanted, limit=limit, paths=_paths(view, name))


def _paths(view: View, name: str | None) -> list[str] | None:
    return None if name is None else view.history.paths_named(name)


def _start_of(view: View, since: date | str | None) -> float | None:
    """Return the moment that a timestamp gives, or the one at which a day begins where the user is."""
    if view.day(since, "since") is None or since is None:
        return None
    moment = datetime.fromisoformat(since.strip()) if isinstance(since, str) else since
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    # With no zone it would be the machine's, which fails at the ends of the calendar.
    return moment.replace(tzinfo=moment.tzinfo or view.now().tzinfo).timestamp()


def deleted(view: View, *, limit: int | None = 100, offset: int = 0) -> list[Deleted]:
    """Return the files that are gone, other than by a rename or a merge. The latest comes first."""
    view.refresh()
    return view.history.deleted(limit=limit, offset=offset)


def successor(view: View, name: str) -> str | None:
    """Return today's name of a file that was renamed or merged away."""
    view.refresh()
    paths = [] if view.files.find(name) else view.history.paths_named(name)
    for change in view.history.changes(paths=paths, limit=1):
        for touch in (touch for touch in change.files if touch.path in paths and touch.into):
            path = view.history.later_paths(touch.path, change.number - 1)[-1]
            return view.files.name_of(path) if view.files.exists(path) else None
    return None


def event_line(event: Event, zone: tzinfo | None) -> str:
    latest = event.latest
    if event.changes == 1 and event.state != "partly undone":
        return change_line(latest, zone)
    numbers = f"change {latest.number}"
    if event.changes > 1:
        numbers = f"{counted(event.changes, 'change')} from {event.first} to {latest.number}"
    action = f"{latest.action} {latest.batch or ''}".rstrip()
    more = f" and {event.file_count - len(event.files):,} more" if event.file_count > len(event.files) else ""
    state = "" if event.state == "standing" else f" [{event.state}]"
    when = f"{latest.at.astimezone(zone):%Y-%m-%d %H:%M}"
    return f"{numbers}, {when}, {latest.client}: {action} {', '.join(event.files)}{more}".rstrip() + state
