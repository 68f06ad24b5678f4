"""What each client has learned or changed, entry by entry, and what has become of those entries since."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from os.path import commonprefix
from typing import Literal

from memfabric.errors import MemFabricError
from memfabric.markdown import ids, names
from memfabric.markdown.document import Document, Entry
from memfabric.store.changes import OUTSIDE, Edit, Event, Filter
from memfabric.topics import history
from memfabric.topics.lookup import Placed
from memfabric.view.view import View

_OWNERS_OWN = ("console", OUTSIDE)
_MOST_CLIENTS = 12
_MOST_ENTRIES = 6
_MOST_FILES = 3


@dataclass(frozen=True)
class EntryChange:
    kind: Literal["learned", "corrected", "superseded", "forgot"]
    name: str  # In the news this is the file that has the entry now.
    entry: Entry  # As the change left it or, if it was forgotten, found it.
    was: Entry | None = None
    now: Entry | None = None  # In the news this is the entry as it is today, unless it is gone.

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
        return replace(change, name=history.successor(view, change.name) or change.name)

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
            file = view.files.open(history.successor(view, name) or name)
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
