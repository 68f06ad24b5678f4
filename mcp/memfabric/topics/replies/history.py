"""Changes and undos, for a model or a terminal."""

from datetime import tzinfo

from memfabric.store.changes import Event, Undone
from memfabric.topics.phrasing import change_line, counted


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


def undone(result: Undone) -> str:
    done = f"That is change {result.change}." if result.change else "No file had to change."
    kept = f"\nLater changes stay in {', '.join(result.kept_in)}." if result.kept_in else ""
    return f"Undid change {result.undone} in {', '.join(result.files)}. {done}{kept}"
