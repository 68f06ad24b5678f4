"""What a purge would erase and what it erased, as data and in words for a terminal."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.markdown.parts import Item, items, parts
from memfabric.purge.phrase import Phrase
from memfabric.purge.redaction import entry_of
from memfabric.topics.phrasing import counted

What = Literal["file", "phrase", "entries", "change", "ids"]

_ERASED = {
    "phrase": "the phrase",
    "entries": "the entries that had the phrase",
    "change": "that text",
    "ids": "what you chose",
}
_MOST_SHOWN = 40
_SHOWN_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class Match:
    """An entry, or an earlier wording of one, that a purge would erase or cut in the file of this name."""

    name: str
    date: datetime.date | None
    text: str
    left: str = ""  # This much of it would stay.
    is_current: bool = False  # A file has it now, and not only history.
    id: str = ""

    @classmethod
    def of(cls, path: str, item: Item, entry: Entry | None = None, left: str = "", *, is_current: bool = False) -> Self:
        left = "\n".join(each.content for each in items(left)) if left else ""
        return cls(names.label(path), item.date, item.content, left, is_current, entry.id if entry else "")

    @classmethod
    def all_in(cls, path: str, text: str, *, is_current: bool) -> Iterator[Self]:
        for part in parts(text):
            said = (item for item in items(part) if item.content and item.kind not in ("title", "field"))
            yield from (cls.of(path, item, entry_of(part), is_current=is_current) for item in said)


@dataclass(frozen=True)
class PurgePreview:
    entries: tuple[Match, ...]
    files: tuple[str, ...]  # These would be erased or changed.
    earlier_names: tuple[str, ...] = ()  # These files were renamed or merged into one that would be erased.
    is_current: bool = False  # The purge would take something out of today's memory.
    dropped_pasts: tuple[str, ...] = ()  # These files would lose all their history, as the text in them has no id.

    @property
    def leaves_remains(self) -> bool:
        return any(entry.left for entry in self.entries)

    def beyond(self, wider: "PurgePreview") -> tuple[Match, ...]:
        """Return the entries that a wider purge would take and this one would not touch."""
        own = {(entry.date, entry.text) for entry in self.entries}
        return tuple(entry for entry in wider.entries if (entry.date, entry.text) not in own)


@dataclass(frozen=True)
class Purged:
    files: tuple[str, ...]  # These were erased or changed.
    histories: int  # This many files had their history cleaned.
    spared: tuple[str, ...]  # Each sentence says what still holds some of the text, and why.
    unread: tuple[str, ...] = ()  # Each sentence says why a file could not be searched.
    earlier_names: tuple[str, ...] = ()  # These were renamed or merged into an erased file. Others may have them now.
    dropped_pasts: tuple[str, ...] = ()


def for_preview(matches: Sequence[Match], phrase: Phrase | None) -> tuple[Match, ...]:
    """Put today's entries first, show each earlier wording once, and cut a long text to the part round the phrase."""
    shown, seen = [], set()
    for match in sorted(matches, key=lambda match: (not match.is_current, match.name)):
        if match.is_current or (match.date, match.text) not in seen:
            seen.add((match.date, match.text))
            spans = phrase.spans(match.text) if phrase and len(match.text) > _SHOWN_CHARACTERS else []
            start = max(0, spans[0][0] - _SHOWN_CHARACTERS // 4) if spans else 0
            shown.append(replace(match, text=_excerpt(match.text, start), left=_excerpt(match.left, start)))
    return tuple(shown)


def _excerpt(text: str, start: int) -> str:
    end = start + _SHOWN_CHARACTERS
    return f"{'…' if start and text else ''}{text[start:end]}{'…' if text[end:] else ''}"


def would_purge(preview: PurgePreview, what: What) -> str:
    lines = [*_listed(preview.entries, None), *_dropped(preview.dropped_pasts), f"Would erase {_reach(preview, what)}."]
    return "\n".join(lines)


def question(preview: PurgePreview, wider: PurgePreview, what: What) -> str:
    """Ask for a confirmation. `wider` is the preview of the same purge with whole entries."""
    lines = [*_listed(preview.entries, _MOST_SHOWN), *_dropped(preview.dropped_pasts)]
    more_pasts = [name for name in wider.dropped_pasts if name not in preview.dropped_pasts]
    if more := [*_listed(preview.beyond(wider), _MOST_SHOWN), *_dropped(more_pasts)]:
        lines += ["Erasing whole entries also takes:", *more]
    lines.append(f"Erase {_reach(preview, what)}, and any damaged history set aside? This cannot be undone.")
    return "\n".join(lines)


def purged(result: Purged, what: What) -> str:
    if not result.histories and what != "file":
        return "The phrase was in no entry that could be read, today or in history."
    files = ", ".join(result.files)
    if what == "file":
        lines = [f"Erased {files} and its history."]
    elif files:
        lines = [f"Erased {_ERASED[what]} from {files}, and from history and the index."]
    else:
        lines = [f"Erased {_ERASED[what]} from history and the index. No file has changed."]
    if result.spared or result.unread:
        lines[0] += " Some of it may remain: see below."
    if earlier := ", ".join(result.earlier_names):
        lines.append(f"That includes its past as {earlier}. A file that has such a name now is untouched.")
    if result.dropped_pasts:
        lines.append(f"All the history of {', '.join(result.dropped_pasts)} went with it.")
    if what == "file":
        lines.append("Text in other files is spared: erase that with --text.")
    return "\n".join(lines)


def _listed(entries: Sequence[Match], limit: int | None) -> list[str]:
    lines = []
    for entry in entries[:limit]:
        place = ", ".join(filter(None, (entry.name, str(entry.date or ""), "" if entry.is_current else "in history")))
        lines.append(f"{place}: {' '.join(entry.text.split())}")
        if entry.left:
            lines.append(f"  would leave: {' '.join(entry.left.splitlines())}")
    if left_out := len(entries) - len(entries[:limit]):
        lines.append(f"and {left_out:,} more, which --dry-run lists")
    return lines


def _dropped(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    return [
        f"All the history of {', '.join(names)} goes too, since this text has no id to find its earlier wordings by."
    ]


def _reach(preview: PurgePreview, what: What) -> str:
    if what == "file":
        earlier = f", also as {', '.join(preview.earlier_names)}" if preview.earlier_names else ""
        return f"{', '.join(preview.files)} and its history{earlier}"
    found = counted(len(preview.entries), "entry")
    return f"the phrase from {found}" if what == "phrase" else f"{found}, whole"
