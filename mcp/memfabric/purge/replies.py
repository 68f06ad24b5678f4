"""What a purge would do and what it did, for a terminal."""

from collections.abc import Sequence
from typing import Literal

from memfabric.purge.results import Doomed, Purged, PurgePreview
from memfabric.topics.replies.phrasing import counted

What = Literal["file", "phrase", "entries", "change"]

_ERASED = {"phrase": "the phrase", "entries": "the entries that had the phrase", "change": "that text"}
_MOST_SHOWN = 40


def doomed(entries: Sequence[Doomed], limit: int | None) -> list[str]:
    lines = []
    for entry in entries[:limit]:
        place = ", ".join(filter(None, (entry.name, str(entry.date or ""), "" if entry.is_current else "in history")))
        lines.append(f"{place}: {' '.join(entry.text.split())}")
        lines += [f"  would leave: {' '.join(entry.left.splitlines())}"] * bool(entry.left)
    if left_out := len(entries) - len(entries[:limit]):
        lines.append(f"and {left_out:,} more, which --dry-run lists")
    return lines


def reach(preview: PurgePreview, what: What) -> str:
    if what == "file":
        past = f", also as {', '.join(preview.earlier_names)}" * bool(preview.earlier_names)
        return f"{', '.join(preview.files)} and its history{past}"
    found = counted(len(preview.entries), "entry")
    return f"the phrase from {found}" if what == "phrase" else f"{found}, whole"


def would_purge(preview: PurgePreview, what: What) -> str:
    return "\n".join([*doomed(preview.entries, None), f"Would erase {reach(preview, what)}."])


def question(preview: PurgePreview, more: Sequence[Doomed], what: What) -> str:
    """`more` is what would also go with the whole entries."""
    lines = doomed(preview.entries, _MOST_SHOWN)
    if more:
        lines += ["Erasing whole entries also takes:", *doomed(more, _MOST_SHOWN)]
    lines.append(f"Erase {reach(preview, what)}, and any damaged history set aside? This cannot be undone.")
    return "\n".join(lines)


def choices(*, can_widen: bool) -> str:
    return "[y]es, the whole [e]ntries, or [N]o: " if can_widen else "[y/N] "


def purged(result: Purged, what: What) -> str:
    files, earlier = ", ".join(result.files), ", ".join(result.earlier_names)
    but = " Some of it may remain: see below." * bool(result.spared or result.unread)
    if what == "file":
        past = f"\nThat includes its past as {earlier}. A file that has such a name now is untouched." * bool(earlier)
        return f"Erased {files} and its history.{but}{past}\nText in other files is spared: erase that with --text."
    if not result.histories:
        return "The phrase was in no entry that could be read, today or in history."
    where = f"{files}, and from history and the index." if files else "history and the index. No file has changed."
    return f"Erased {_ERASED[what]} from {where}{but}"
