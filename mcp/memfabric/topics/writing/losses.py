"""What a model's new text leaves out of the text that it replaces."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memfabric.markdown.dates import find_dates
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.header import fields
from memfabric.markdown.identity import normalize, wording
from memfabric.markdown.passages import excerpt
from memfabric.markdown.shown_ids import without_ids
from memfabric.search import words
from memfabric.text import STOPS, WIDE_STOPS, for_model
from memfabric.topics.phrasing import counted, some

_MOST_DETAILS = 40
_DETAIL = re.compile(
    r"(?P<number>[$€£]?\w*\d\w*(?:[.,:/-]\d\w*)*%?)"
    r"|(?P<address>[\w.+-]{1,64}@[\w.-]+\w)"
    r"|(?P<word>[^\W\d_]{2,})"
)
_WORD = re.compile(r"\w+|[^\w\s.,;:!?*#>-]")
_SENTENCE_START = re.compile(rf"(?:^|[{STOPS}{WIDE_STOPS}:\n])[\s\"'“(*#>-]*$")
_SPELLED_NUMBER = re.compile("two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred")
# Notes often open with a verb or an adverb, whose capital says nothing.
_NO_NAME = re.compile(
    r"\w{2,}(?:ed|ing|ally|tly|[^i]ely)"
    r"|(?:love|like|enjoy|work|live|want|plan|prefer|use|think|feel|find|believe|play|need|say|make|take|own|keep)s"
    r"|bought|got|went|made|met|won|took|felt|found|gave|told|said|lost|began|wrote|ran|saw"
)


@dataclass(frozen=True)
class Losses:
    entries: int = 0  # How many entries are no longer there word for word.
    details: tuple[str, ...] = ()  # The names, numbers and dates that no longer appear, the surest first.
    revived: int = 0  # How many entries have lost their superseded or expires mark.
    unpinned: bool = False
    unmarked: int = 0  # How many entries have lost their kind or their days.

    def __bool__(self) -> bool:
        return bool(self.entries or self.details or self.revived or self.unpinned or self.unmarked)


def lost_lines(lost: Losses) -> list[str]:
    lines = [f"{counted(lost.entries, 'entry')} dropped or reworded."] if lost.entries else []
    if lost.details:
        details = [excerpt(detail, 40) for detail in lost.details]
        lines.append(f"These names, numbers and dates no longer appear: {some(details, _MOST_DETAILS)}.")
    if lost.revived:
        lines.append(f"{counted(lost.revived, 'entry')} lost a superseded or expires mark, and now count as true.")
    if lost.unmarked:
        lines.append(f"{counted(lost.unmarked, 'entry')} lost a kind, such as always or todo, or a day.")
    if lost.unpinned:
        lines.append("It is no longer pinned. To pin a file, remember with pinned and empty content.")
    return lines


def how_to_undo(change: int) -> str:
    call = f': reorganize with [{{"type":"undo","change":{change}}}]'
    return f"If that was not meant, undo it{for_model(call)}."


def losses(before: Iterable[str], after: Iterable[str]) -> Losses:
    old, new = [Document(text) for text in before], [Document(text) for text in after]
    old_entries, new_entries = ([entry for document in side for entry in document.entries] for side in (old, new))
    remaining = normalize("\n".join(without_ids(document.text) for document in new))
    return Losses(
        entries=_count_dropped(old_entries, new_entries, remaining),
        details=_lost_details(old, remaining),
        revived=_count_revived(old_entries, new_entries),
        unpinned=any(each.header.pinned for each in old) and not any(each.header.pinned for each in new),
        unmarked=_count_unmarked(old_entries, new_entries),
    )


def _count_dropped(old: list[Entry], new: list[Entry], remaining: str) -> int:
    """Count the entries whose words are neither an entry of the new text nor a part of one."""
    kept, spaced = set(map(wording, new)), _spaced(remaining)
    return sum(said not in kept and _spaced(said) not in spaced for said in map(wording, old))


def _spaced(text: str) -> str:
    """Put spaces around each word, so that "likes tea" is not found in "dislikes tea"."""
    return f" {' '.join(_WORD.findall(normalize(text)))} "


def _count_revived(old: list[Entry], new: list[Entry]) -> int:
    def lasting(entries: list[Entry]) -> set[str]:
        return {wording(entry) for entry in entries if not (entry.superseded or entry.expires)}

    return len((set(map(wording, old)) - lasting(old)) & lasting(new))


def _count_unmarked(old: list[Entry], new: list[Entry]) -> int:
    by_id = {entry.id: entry for entry in new}
    pairs = ((was, by_id[was.id]) for was in old if was.id in by_id)
    return sum(bool((was.kind and not now.kind) or (was.when and not now.when)) for was, now in pairs)


def _lost_details(old: list[Document], remaining: str) -> tuple[str, ...]:
    kept = {_key(detail[0]) for detail in _DETAIL.finditer(remaining)} | set(re.findall(r"\w+", remaining))
    kept |= {str(written.day) for written in find_dates(remaining)}
    gone: dict[str, _Detail] = {}
    for detail in (detail for document in old for detail in _details(document) if detail.key not in kept):
        gone[detail.key] = min(detail, gone.get(detail.key, detail))
    return tuple(detail.text for detail in sorted(gone.values(), key=lambda detail: detail.doubt))


class _Detail(NamedTuple):
    doubt: int  # How doubtful it is that the detail matters.
    text: str
    key: str  # The same for every spelling.


def _details(document: Document) -> Iterator[_Detail]:
    header = "".join(lines.partition(":")[2] for lines in fields(document.text).values())
    for text in header, *(entry.content for entry in document.entries):
        dates = [written for written in find_dates(text) if written.day]
        for found in _DETAIL.finditer(text):
            if written := next((each for each in dates if each.start <= found.start() < each.end), None):
                yield _Detail(0, text[written.start : written.end], str(written.day))
            elif (doubt := _doubt(found)) is not None:
                yield _Detail(doubt, found[0], _key(found[0]))
    yield from (_Detail(2, str(entry.date), str(entry.date)) for entry in document.entries if entry.date)


def _doubt(found: re.Match[str]) -> int | None:
    """Rate a detail, or return None for an ordinary word. A capital that opens a sentence leaves some doubt."""
    word = (found["word"] or "").lower()
    if not word or _SPELLED_NUMBER.fullmatch(word):
        return 0
    if word == found[0] or words.is_stop_word(word):
        return None
    if not _SENTENCE_START.search(found.string[max(0, found.start() - 8) : found.start()]):
        return 0
    return None if _NO_NAME.fullmatch(word) else 1


def _key(detail: str) -> str:
    return normalize(detail).strip("$€£%").replace(",", "")
