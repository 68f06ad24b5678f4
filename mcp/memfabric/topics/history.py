"""Looking through history."""

from datetime import date, datetime, time

from memfabric.store.changes import Change, Deleted, Event, Filter
from memfabric.view.view import View


def changes(view: View, wanted: Filter, *, limit: int | None, name: str | None) -> list[Change]:
    view.refresh()
    return view.history.changes(wanted, limit=limit, paths=_paths(view, name))


def events(view: View, wanted: Filter, *, limit: int | None, name: str | None) -> list[Event]:
    view.refresh()
    return view.history.events(wanted, limit=limit, paths=_paths(view, name))


def start_of(view: View, since: date | str | None) -> float | None:
    """The moment that a timestamp gives, or the one at which a day begins where the user is."""
    if view.day(since, "since") is None or since is None:
        return None
    moment = datetime.fromisoformat(since.strip()) if isinstance(since, str) else since
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    # With no zone it would be the machine's, which fails at the ends of the calendar.
    return moment.replace(tzinfo=moment.tzinfo or view.now().tzinfo).timestamp()


def deleted(view: View, *, limit: int | None, offset: int) -> list[Deleted]:
    view.refresh()
    return view.history.deleted(limit=limit, offset=offset)


def successor(view: View, name: str) -> str | None:
    """Today's name of a file that was renamed or merged away."""
    view.refresh()
    paths = [] if view.files.find(name) else view.history.paths_named(name)
    for change in view.history.changes(paths=paths, limit=1):
        for touch in (touch for touch in change.files if touch.path in paths and touch.into):
            path = view.history.later_paths(touch.path, change.number - 1)[-1]
            return view.files.name_of(path) if view.files.exists(path) else None
    return None


def _paths(view: View, name: str | None) -> list[str] | None:
    return None if name is None else view.history.paths_named(name)
