"""What a model's new text leaves out of the text that it replaces."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memfabric.markdown.dates import find_dates
from memfabric.markdown.document import Document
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
    remaining = normalize("\n".join(without_ids(document.text) for document in new))
    spaced = _spaced(remaining)
    reworded = (_contents(old, marked=True) | _contents(old, marked=False)) - _contents(new, marked=False)
    absent = {content for content in reworded - _contents(new, marked=True) if _spaced(content) not in spaced}
    dropped = sum(wording(entry) in absent for document in old for entry in document.entries)
    revived = (_contents(old, marked=True) - _contents(old, marked=False)) & _contents(new, marked=False)
    unpinned = any(each.header.pinned for each in old) and not any(each.header.pinned for each in new)

    kept = {_key(detail[0]) for detail in _DETAIL.finditer(remaining)} | set(re.findall(r"\w+", remaining))
    kept |= {str(written.day) for written in find_dates(remaining)}
    gone: dict[str, _Detail] = {}
    for detail in (detail for document in old for detail in _details(document) if detail.key not in kept):
        gone[detail.key] = min(detail, gone.get(detail.key, detail))
    details = tuple(detail.text for detail in sorted(gone.values(), key=lambda detail: detail.doubt))
    now = {entry.id: entry for document in new for entry in document.entries}
    pairs = ((was, now[was.id]) for document in old for was in document.entries if was.id in now)
    unmarked = sum(bool((was.kind and not entry.kind) or (was.when and not entry.when)) for was, entry in pairs)
    return Losses(dropped, details, len(revived), unpinned, unmarked)


def _spaced(text: str) -> str:
    """Put spaces around each word, so that "likes tea" is not found in "dislikes tea"."""
    return f" {' '.join(_WORD.findall(normalize(text)))} "


def _contents(documents: Iterable[Document], *, marked: bool) -> set[str]:
    entries = (entry for document in documents for entry in document.entries)
    return {wording(entry) for entry in entries if bool(entry.superseded or entry.expires) == marked}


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
