"""Dates, changes and names in the words that the console uses for them."""

import zlib
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.store.changes import OUTSIDE, Change, Edit, Event, Touch
from memfabric.topics.replies.phrasing import counted
from memfabric.web.console.rendering import diffs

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
}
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
    return {0: "today", 1: "yesterday"}.get(days) or (f"{days} days ago" if 0 < days < 7 else day(local))


def when(at: datetime, now: datetime) -> str:
    return f"{ago(at, now)} at {at.astimezone(now.tzinfo):%H:%M}"


def ahead(start: date, until: date, now: datetime) -> str:
    days = (start - now.date()).days
    begins = "Under way" if days < 0 else {0: "Today", 1: "Tomorrow"}.get(days) or f"{start:%A}, in {days} days"
    return f"{begins}, until {day(until)}" if until > start else begins


def who(change: Change) -> str:
    """A client may call itself anything, so the action decides what was done outside."""
    return "Something outside MemFabric" if (change.client, change.action) == (OUTSIDE, "edit") else change.client


def authors(changes: Iterable[Change]) -> str:
    return " and ".join(dict.fromkeys(map(who, changes)))


def did(change: Change) -> str:
    """The words between a client's name and its files' names."""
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
    if event.kind == "import":
        return "imported into"
    if event.kind == "sync":
        return "synced"
    if event.kind == "capture":
        return "saved a conversation to"
    return f"undid {counted(event.changes, 'change')} to" if event.changes > 1 else did(event.latest)


def done(change: Change) -> str:
    """The word that confirms the owner's own change."""
    words = {"forget": "Forgotten", "undo": "Undone"}
    if change.action == "undo" and all(touch.kind == "created" for touch in change.files):
        return "Brought back"
    verb = did(change)
    return words.get(change.action) or (verb.capitalize() if verb in _TELLING_VERBS else "Saved")


class Moves(NamedTuple):
    verb: str
    sources: list[str]
    word: str
    target: str


def moves(change: Change) -> Moves | None:
    """For a change that only renames a file or merges some: which, and what they became."""
    gone = [touch for touch in change.files if touch.kind == "deleted"]
    heirs = [touch for touch in change.files if {touch.path} == {each.into for each in gone}]
    if change.action != "reorganize" or not heirs:
        return None
    is_rename = heirs[0].kind == "created" and len(gone) == 1
    verb, word = ("renamed", "to") if is_rename else ("merged", "into")
    return Moves(verb, [file_of(touch) for touch in gone], word, file_of(heirs[0]))


def difference(was: Entry, entry: Entry) -> list[diffs.Line]:
    return [line for line in diffs.lines(was.content, entry.content) if line.kind in ("added", "removed")][:8]


def file_of(touched: Touch | Edit) -> str:
    """A hand-made file goes by its exact name here, as history cannot tell whether it has a twin."""
    return touched.name if touched.path == f"{touched.name}.md" else touched.path


def files_of(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(file_of(touch) for change in changes for touch in change.files))


def hue(client: str) -> int:
    """One of the stylesheet's six, always the same for a client."""
    return zlib.crc32(client.encode()) % 6


def name(stored: str) -> str:
    if stored == names.RULES:
        return "the rules"
    return f"the rules of {names.folder_of(stored)}" if names.is_rules(stored) else stored


def is_own_title(line: str, path: str) -> bool:
    """Whether a line is the title that a new file is given."""
    return line == f"# {names.title(path)}"
