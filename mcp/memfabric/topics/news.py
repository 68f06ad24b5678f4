"""What each client has learned or changed, entry by entry."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from os.path import commonprefix

from memfabric.errors import MemFabricError
from memfabric.markdown import identity, names
from memfabric.markdown.document import Document, Entry
from memfabric.store.changes import OUTSIDE, Edit, Event, Filter
from memfabric.topics import history, read
from memfabric.topics.lookup import Placed
from memfabric.topics.results.news import ClientNews, EntryChange, NewsItem
from memfabric.view.view import View

_OWNERS_OWN = ("console", OUTSIDE)
_MOST_CLIENTS = 12
_MOST_ENTRIES = 6
_MOST_FILES = 3


def news(view: View, *, after: int, limit: int) -> list[ClientNews]:
    """Each client has its own `limit`, so that a busy one hides nothing that another did."""
    view.refresh()
    last_changes, standing = view.history.clients(), cache(partial(_standing, view))

    def located(change: EntryChange) -> EntryChange:
        name, keys = standing(change.name)
        return replace(change, name=name, key=None if change.kind == "forgot" else keys.get(change.entry))

    def item(event: Event) -> NewsItem:
        changes = list(_entry_changes(view.history.edits(event.latest.number))) if _is_by_entry(event) else []
        return NewsItem(event, tuple(map(located, changes[:_MOST_ENTRIES])), len(changes[_MOST_ENTRIES:]))

    found = []
    for client in sorted(last_changes, key=last_changes.__getitem__, reverse=True)[:_MOST_CLIENTS]:
        wanted = Filter(after=after, client=client, action="import" if client in _OWNERS_OWN else None)
        if events := view.history.events(wanted, limit=limit + 1):
            found.append(ClientNews(client, tuple(map(item, events[:limit])), has_more=len(events) > limit))
    return found


def _is_by_entry(event: Event) -> bool:
    touched = event.latest.files
    is_plain = not any(names.is_rules(each.path) or names.is_archived(each.path) or each.into for each in touched)
    return event.kind in ("change", "sync") and event.changes == 1 and len(touched) <= _MOST_FILES and is_plain


def _entry_changes(edits: Sequence[Edit]) -> Iterator[EntryChange]:
    """An entry that only moved to another file is no news."""
    gone, come = _differing(edits)
    earlier = _pair(gone, come, lambda each: identity.key(each.entry))
    unpaired = [new for new in come if new not in earlier]
    earlier |= _pair(gone, unpaired, lambda each: (each.name, each.entry.date, each.entry.label))
    for new in come:
        if not (old := earlier.get(new)):
            yield EntryChange("learned", new.name, new.entry)
        elif new.entry.superseded and not old.entry.superseded:
            yield EntryChange("superseded", new.name, new.entry, old.entry)
        elif old.name == new.name:
            yield EntryChange("corrected", new.name, new.entry, old.entry)
    yield from (EntryChange("forgot", old.name, old.entry) for old in gone)


def _differing(edits: Sequence[Edit]) -> tuple[dict[Placed, None], list[Placed]]:
    """The entries that only the texts before have, and those that only the texts after have."""
    before: Counter[Placed] = Counter()
    after: Counter[Placed] = Counter()
    for edit in edits:
        texts = edit.before or "", edit.after or ""
        # Most changes are at the end, and a long file's start is not worth parsing twice.
        start = commonprefix(texts).rfind("\n## ") + 1  # noqa: RUF071 (these are no paths)
        for side, text in zip((before, after), texts, strict=True):
            side.update(Placed(edit.name, _placeless(entry)) for entry in Document(text[start:]).entries)
    return dict.fromkeys(before - after), list(after - before)


def _pair(gone: dict[Placed, None], come: list[Placed], key: Callable[[Placed], Hashable]) -> dict[Placed, Placed]:
    """For each new entry, an old one with the same key, which is taken out of `gone`."""
    waiting = defaultdict(list)
    for old in reversed(gone):
        waiting[key(old)].append(old)
    pairs = {new: waiting[key(new)].pop() for new in come if waiting[key(new)]}
    for old in pairs.values():
        del gone[old]
    return pairs


def _placeless(entry: Entry) -> Entry:
    return replace(entry, start=0, end=0, section="")


def _standing(view: View, name: str) -> tuple[str, dict[Entry, str]]:
    """What a file is called now, and its entries' keys."""
    name = history.successor(view, name) or name
    with suppress(MemFabricError):
        file = read.read(view, name, links=False, exact=True)
        return file.name, {_placeless(entry): file.key_of(entry) for entry in file.entries}
    return name, {}
