"""Looking through history: changes, events, deleted files, and the news, which is what each client did to entries."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo
from functools import cache
from os.path import commonprefix
from typing import Any, Literal, TypedDict, Unpack

from memfabric.errors import MemFabricError
from memfabric.markdown import ids, names
from memfabric.markdown.document import Document, Entry
from memfabric.store.changes import OUTSIDE, Change, Deleted, Edit, Event, Filter
from memfabric.topics.lookup import Placed
from memfabric.topics.phrasing import change_line, counted
from memfabric.view.view import View

_OWNERS_OWN = ("console", OUTSIDE)
_MOST_CLIENTS = 12
_MOST_ENTRIES = 6
_MOST_FILES = 3


class Conditions(TypedDict, total=False):
    """What a change must meet, as `Memory.changes` describes it."""

    name: str | None
    since: date | str | None
    before: int | None
    after: int | None
    batch: str | None
    client: str | None
    text: str | None


def changes(view: View, *, limit: int | None = 20, **conditions: Unpack[Conditions]) -> list[Change]:
    """Return the newest changes that meet every condition given."""
    wanted, paths = _selection(view, **conditions)
    return view.history.changes(wanted, limit=limit, paths=paths)


def events(view: View, *, limit: int | None = 20, **conditions: Unpack[Conditions]) -> list[Event]:
    """Return the newest changes, with a batch or a captured conversation as one event unless `text` is looked for."""
    wanted, paths = _selection(view, **conditions)
    return view.history.events(wanted, limit=limit, paths=paths)


def _selection(
    view: View, name: str | None = None, since: date | str | None = None, **others: Any
) -> tuple[Filter, list[str] | None]:
    """Bring history up to date. Return the conditions as a filter, and the paths that `name` has had."""
    wanted = Filter(since=_start_of(view, since), **others)
    view.refresh()
    return wanted, None if name is None else view.history.paths_named(name)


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
    """Word an event as `change_line` words a single change."""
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


@dataclass(frozen=True)
class EntryChange:
    kind: Literal["learned", "corrected", "superseded", "forgot"]
    name: str  # In the news, the file that has the entry now.
    entry: Entry  # As the change left it or, if it was forgotten, found it.
    was: Entry | None = None
    now: Entry | None = None  # In the news, the entry as it is today, unless it is gone.

    @property
    def still_stands(self) -> bool:
        """Tell whether the entry is today as the change left it."""
        if self.kind == "forgot":
            return self.now is None
        return self.now is not None and state_of(self.now) == state_of(self.entry)


@dataclass(frozen=True)
class NewsItem:
    event: Event
    entries: tuple[EntryChange, ...]  # There are none for an import, a captured conversation, a rename or the rules.
    more_entries: int = 0


@dataclass(frozen=True)
class ClientNews:
    client: str
    items: tuple[NewsItem, ...]  # The newest is first.
    has_more: bool


def news(view: View, *, after: int = 0, limit: int = 8) -> list[ClientNews]:
    """Return what each client did after a change. `limit` holds for each, so that a busy one hides no other."""
    view.refresh()
    last_changes, follow = view.history.clients(), follower(view)

    def with_present(change: EntryChange) -> EntryChange:
        if placed := follow(change.name, change.entry.id):
            return replace(change, name=placed.name, now=placed.entry)
        return replace(change, name=successor(view, change.name) or change.name)

    def item(event: Event) -> NewsItem:
        changes = list(entry_changes(view.history.edits(event.latest.number))) if _is_by_entry(event) else []
        return NewsItem(event, tuple(map(with_present, changes[:_MOST_ENTRIES])), len(changes[_MOST_ENTRIES:]))

    found = []
    for client in sorted(last_changes, key=last_changes.__getitem__, reverse=True)[:_MOST_CLIENTS]:
        wanted = Filter(after=after, client=client, action="import" if client in _OWNERS_OWN else None)
        if events := view.history.events(wanted, limit=limit + 1):
            found.append(ClientNews(client, tuple(map(item, events[:limit])), has_more=len(events) > limit))
    return found


def follower(view: View) -> Callable[[str, str], Placed | None]:
    """Return a function that finds an entry as it is now, by its id and the name of a file that once had it."""

    @cache
    def entries_in(name: str) -> dict[str, Placed]:
        with suppress(MemFabricError):
            file = view.files.open(successor(view, name) or name)
            todays_name = view.files.name_of(file.path)
            return {entry.id: Placed(todays_name, entry) for entry in file.document.entries}
        return {}

    def follow(name: str, entry_id: str) -> Placed | None:
        if placed := entries_in(name).get(entry_id):
            return placed
        # In another file, an id that was derived from text may belong to a twin.
        path = None if ids.is_derived(entry_id) else view.history.holders([entry_id]).get(entry_id)
        return entries_in(view.files.name_of(path)).get(entry_id) if path else None

    return follow


def entry_changes(edits: Sequence[Edit]) -> Iterator[EntryChange]:
    """Yield what some edits did to entries. An entry that only moved to another file is left out."""
    gone, come = _differing(edits)
    earlier: dict[Placed, Placed] = {}
    # An entry that was edited by hand, and has no written id, is known by its heading.
    for key in _by_id, _by_heading:
        earlier |= _pair(gone, [new for new in come if new not in earlier], key)
    for new in come:
        if not (old := earlier.get(new)):
            yield EntryChange("learned", new.name, new.entry)
        elif new.entry.superseded and not old.entry.superseded:
            yield EntryChange("superseded", new.name, new.entry, old.entry)
        elif state_of(old.entry) != state_of(new.entry):
            yield EntryChange("corrected", new.name, new.entry, old.entry)
    yield from (EntryChange("forgot", old.name, old.entry) for old in gone)


def state_of(entry: Entry) -> Hashable:
    """Return all that an entry says and is marked with, apart from its place."""
    return entry.date, entry.content, tuple(entry.mark_fields().items())


def _is_by_entry(event: Event) -> bool:
    """Tell whether the news lists an event's entries, or only names its files."""
    touched = event.latest.files
    is_plain = not any(names.is_rules(each.path) or names.is_archived(each.path) or each.into for each in touched)
    if event.latest.action == "review":  # What it retired is listed apart, beside what replaced it.
        return False
    return event.kind in ("change", "sync") and event.changes == 1 and len(touched) <= _MOST_FILES and is_plain


def _differing(edits: Sequence[Edit]) -> tuple[dict[Placed, None], list[Placed]]:
    """Return the entries that only the texts before have, and those that only the texts after have."""
    gone: list[Placed] = []
    come: list[Placed] = []
    for edit in edits:
        texts = edit.before or "", edit.after or ""
        # Most changes are at the end, and a long file's start is not worth parsing twice.
        start = commonprefix(texts).rfind("\n## ") + 1  # noqa: RUF071 (these are no paths)
        before, after = ({(each.id, state_of(each)): each for each in Document(text[start:]).entries} for text in texts)
        gone += (Placed(edit.name, entry) for key, entry in before.items() if key not in after)
        come += (Placed(edit.name, entry) for key, entry in after.items() if key not in before)
    return dict.fromkeys(gone), come


def _by_id(placed: Placed) -> Hashable:
    return placed.entry.id


def _by_heading(placed: Placed) -> Hashable:
    entry = placed.entry
    return entry.id if entry.has_id else (placed.name, entry.date, entry.label)


def _pair(gone: dict[Placed, None], come: list[Placed], key: Callable[[Placed], Hashable]) -> dict[Placed, Placed]:
    """Find for each new entry an old one with the same key, and take that out of `gone`."""
    waiting = defaultdict(list)
    for old in reversed(gone):
        waiting[key(old)].append(old)
    pairs = {new: waiting[key(new)].pop() for new in come if waiting[key(new)]}
    for old in pairs.values():
        del gone[old]
    return pairs
