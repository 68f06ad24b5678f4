"""Dates, changes and names in the words that the console uses for them."""

import zlib
from collections.abc import Iterable
from datetime import date, datetime

from memfabric.markdown import names
from memfabric.results.changes import OUTSIDE, Change, Edit, Touch

_VERBS = {
    "remember": "added to",
    "archive": "added to",
    "forget": "forgot something in",
    "reorganize": "reorganized",
    "undo": "undid a change to",
    "import": "imported into",
    "purge": "purged text from",
}


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def heading(when: date, now: datetime) -> str:
    return {0: "Today", 1: "Yesterday"}.get((now.date() - when).days) or f"{when:%A} {day(when)}"


def moment(when: datetime, now: datetime) -> str:
    local = when.astimezone(now.tzinfo)
    return f"{day(local)}, {local:%H:%M}"


def ago(when: datetime, now: datetime) -> str:
    local = when.astimezone(now.tzinfo).date()
    days = (now.date() - local).days
    return {0: "today", 1: "yesterday"}.get(days) or (f"{days} days ago" if 0 < days < 7 else day(local))


def who(change: Change) -> str:
    """A client may call itself anything, so the action decides what was done outside."""
    return "Something outside MemFabric" if (change.client, change.action) == (OUTSIDE, "edit") else change.client


def did(change: Change) -> str:
    """The words between a client's name and its files' names."""
    if not change.files:
        return "purged something" if change.action == "purge" else "changed something that is now purged"
    first, kinds = change.files[0], {touch.kind for touch in change.files}
    if change.action not in ("undo", "import") and len(kinds) == 1:
        if first.kind != "changed":
            return first.kind
        if first.pinned is not None:
            return "pinned" if first.pinned else "unpinned"
    return _VERBS.get(change.action, "edited")


def file_of(touched: Touch | Edit) -> str:
    """A hand-made file goes by its exact name here, as history cannot tell whether it has a twin."""
    return touched.name if touched.path == f"{touched.name}.md" else touched.path


def files_of(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(file_of(touch) for change in changes for touch in change.files))


def hue(client: str) -> int:
    """One of the stylesheet's six, always the same for a client."""
    return zlib.crc32(client.encode()) % 6


def name(stored: str) -> str:
    return "the rules" if stored == names.RULES else stored


def is_own_title(line: str, path: str) -> bool:
    """Whether a line is the title that a new file is given."""
    return line == f"# {names.title(path)}"
