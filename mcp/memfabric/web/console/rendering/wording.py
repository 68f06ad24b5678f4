"""Dates, changes and names in the words that the console uses for them."""

import zlib
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from memfabric.markdown import names
from memfabric.markdown.dates import Period
from memfabric.markdown.passages import excerpt
from memfabric.markdown.schedule import repeats_in_words
from memfabric.store.changes import OUTSIDE, Change, Edit, Event, Touch
from memfabric.topics.history import EntryChange, entry_changes
from memfabric.topics.phrasing import counted, some
from memfabric.view.view import View

_LONGEST_QUOTE = 100
_VERBS = {
    "remember": "added to",
    "archive": "added to",
    "forget": "forgot something in",
    "reorganize": "reorganized",
    "undo": "undid a change to",
    "import": "imported into",
    "purge": "purged text from",
    "digest": "digested",
    "sync": "synced",
    "review": "reviewed",
}
_EVENT_VERBS = {"import": "imported into", "sync": "synced", "tidy": "tidied", "capture": "saved a conversation to"}
_TELLING_VERBS = ("deleted", "renamed", "merged", "reorganized", "pinned", "unpinned")


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def heading(when: date, now: datetime) -> str:
    return {0: "Today", 1: "Yesterday"}.get((now.date() - when).days) or f"{when:%A} {day(when)}"


def moment(when: datetime, now: datetime) -> str:
    local = when.astimezone(now.tzinfo)
    return f"{day(local)}, {local:%H:%M}"


def ago(when: date, now: datetime) -> str:
    local = when.astimezone(now.tzinfo).date() if isinstance(when, datetime) else when
    days = (now.date() - local).days
    if not 0 <= days < 7:
        return day(local)
    return {0: "today", 1: "yesterday"}.get(days, f"{days} days ago")


def when(at: datetime, now: datetime) -> str:
    return f"{ago(at, now)} at {at.astimezone(now.tzinfo):%H:%M}"


def ahead(start: date, until: date, now: datetime) -> str:
    days = (start - now.date()).days
    begins = "Under way" if days < 0 else {0: "Today", 1: "Tomorrow"}.get(days, f"{start:%A}, in {days} days")
    return f"{begins}, until {day(until)}" if until > start else begins


def who(change: Change) -> str:
    """Name a change's author. A client may call itself anything, so the action decides what was done outside."""
    return "Something outside MemFabric" if (change.client, change.action) == (OUTSIDE, "edit") else change.client


def authors(changes: Iterable[Change]) -> str:
    return " and ".join(dict.fromkeys(map(who, changes)))


def did(change: Change) -> str:
    """Return the words between a client's name and its files' names."""
    if not change.files:
        return "purged something" if change.action == "purge" else "changed something that is now purged"
    if moved := moves(change):
        return moved.verb
    first, kinds = change.files[0], {touch.kind for touch in change.files}
    if change.action not in ("undo", "import") and len(kinds) == 1:
        if first.kind != "changed":
            return first.kind
        if first.pinned is not None:
            return "pinned" if first.pinned else "unpinned"
    return _VERBS.get(change.action, "edited")


def did_in(event: Event) -> str:
    if event.kind in _EVENT_VERBS:
        return _EVENT_VERBS[event.kind]
    return f"undid {counted(event.changes, 'change')} to" if event.changes > 1 else did(event.latest)


def done(view: View, change: Change) -> str:
    """Confirm the owner's own change, and name the entries or else the files that it was to."""
    entries = _entries_to_name(view, change)
    if change.action != "undo":  # What is put back takes the place of its remainder, which is not worth naming.
        entries = [each for each in entries if _is_put_back(each)] or entries
    if len({each.kind for each in entries}) != 1:
        files = [moved.target] if (moved := moves(change)) else files_of([change])
        return f"{_verb_for_files(change)}: {some([name(file) for file in files], 3)}".removesuffix(": ")
    first = entries[0]
    more = f" and {counted(len(entries) - 1, 'more entry')}" if entries[1:] else ""
    if deleted := [file_of(touch) for touch in change.files if touch.kind == "deleted"]:
        more += f", and all of {some(deleted, 3)}"
    verb = "Undone" if change.action == "undo" else _verb_for_entry(first)
    return f"{verb}: “{excerpt(first.entry.content, _LONGEST_QUOTE)}”{more}"


def _entries_to_name(view: View, change: Change) -> list[EntryChange]:
    """Return what a change did to entries, unless the names of its files say more, as for a new file or a rename."""
    is_about_files = any(each.kind == "created" or each.into or names.is_rules(each.path) for each in change.files)
    if is_about_files or change.is_erased:
        return []
    return list(entry_changes([edit for edit in view.history.edits(change.number) if edit.after is not None]))


def _verb_for_entry(change: EntryChange) -> str:
    entry, was = change.entry, change.was
    if change.kind == "forgot":
        return "Forgotten"
    if change.kind == "superseded":
        return "Done" if entry.kind == "todo" else "Superseded"
    if _is_put_back(change):
        return "Put back"
    if was and was.conflict and not entry.conflict:
        return "Kept"
    if was and entry.kind == "todo" and entry.when and entry.when != was.when:
        return f"Next due {day(entry.when.first)}"
    return "Saved"


def _is_put_back(change: EntryChange) -> bool:
    return bool(change.was and change.was.superseded and not change.entry.superseded)


def _verb_for_files(change: Change) -> str:
    if change.action == "undo":
        return "Brought back" if all(touch.kind == "created" for touch in change.files) else "Undone"
    if change.action == "forget":
        return "Forgotten"
    return did(change).capitalize() if did(change) in _TELLING_VERBS else "Saved"


def since(change: EntryChange) -> str:
    """Say what has become of an entry that is no longer as a change left it."""
    if not change.now:
        return "Forgotten since" if change.entry.has_id else "Reworded or forgotten since"
    if change.kind == "forgot" or (change.entry.superseded and not change.now.superseded):
        return "Put back since"
    if change.now.superseded and not change.entry.superseded:
        return "Done since" if change.now.kind == "todo" else "Superseded since"
    return "Corrected since"


def schedule(when: Period | None, repeats: str | None) -> str:
    """Say which days an entry is about, and how it repeats."""
    days = " to ".join(dict.fromkeys([day(when.first), day(when.last)])) if when else ""
    interval = repeats and repeats_in_words(repeats)
    return ", ".join(filter(None, [days, interval]))


class Moves(NamedTuple):
    verb: str
    sources: list[str]
    word: str
    target: str


def moves(change: Change) -> Moves | None:
    """If a change only renames a file or merges some, return which, and what they became."""
    gone = [touch for touch in change.files if touch.kind == "deleted"]
    heirs = [touch for touch in change.files if {touch.path} == {each.into for each in gone}]
    if change.action != "reorganize" or not heirs:
        return None
    is_rename = heirs[0].kind == "created" and len(gone) == 1
    verb, word = ("renamed", "to") if is_rename else ("merged", "into")
    return Moves(verb, [file_of(touch) for touch in gone], word, file_of(heirs[0]))


def file_of(touched: Touch | Edit) -> str:
    """Name a file. A hand-made one goes by its path, as history cannot tell whether another has the same name."""
    return touched.name if touched.path == f"{touched.name}.md" else touched.path


def files_of(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(file_of(touch) for change in changes for touch in change.files))


def hue(client: str) -> int:
    """Choose one of the stylesheet's six hues, always the same for a client."""
    return zlib.crc32(client.encode()) % 6


def name(stored: str) -> str:
    if stored == names.RULES:
        return "the rules"
    return f"the rules of {names.folder_of(stored)}" if names.is_rules(stored) else stored
