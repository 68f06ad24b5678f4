"""A search's entries as lines: each with its day and speaker, and cut to the room that it deserves."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from memfabric.markdown.dates import Period
from memfabric.markdown.names import is_archived
from memfabric.markdown.passages import excerpt
from memfabric.replies.phrasing import dated
from memfabric.results.search import Hit, Matches, Successor
from memfabric.search import excerpts, speakers

ENTRY_CHARACTERS = 600
_LABEL_CHARACTERS = 80
_SUCCESSOR_CHARACTERS = 300


class Line(NamedTuple):
    hit: Hit
    text: str


def line(hit: Hit, matches: Matches, today: date, characters: int = ENTRY_CHARACTERS) -> Line:
    about = f" (about {days(hit.about)})" if hit.about else ""
    if hit.is_description:
        text = excerpts.around_match(hit.entry.text, matches.terms, characters)
        return Line(hit, f"{hit.entry.label or 'description'}{about}: {text}")
    return Line(hit, f"{dated(hit.entry, today)}{about} {_words(hit, matches, characters)}")


def entry_lines(hits: Sequence[Hit], matches: Matches, today: date) -> Iterator[str]:
    return under_names([line(hit, matches, today) for hit in hits], today)


def under_names(lines: Sequence[Line], today: date) -> Iterator[str]:
    for name, its_lines in groupby(lines, key=lambda each: each.hit.name):
        yield f"# {name}"
        together = list(its_lines)
        for each in together:
            yield each.text
            yield from successor_lines(each.hit, today, beside=[other.hit for other in together])


def successor_lines(hit: Hit, today: date, *, beside: Iterable[Hit] = ()) -> Iterator[str]:
    """What replaced a retired entry, and what holds now if that was replaced too."""
    for number, successor in enumerate(hit.successors, 1):
        is_shown = successor.name == hit.name and any(other.entry == successor.entry for other in beside)
        if number in (1, len(hit.successors)) and not is_shown:
            sure = all(each.recorded for each in hit.successors[:number])
            yield _successor(successor, hit.name, today, "replaced by" if sure else "probably replaced by")


def by_file(hits: Sequence[Hit]) -> list[Hit]:
    """Best file first. A topic's entries stay best first, and a chat's go in the order they were said."""
    places = {name: place for place, name in enumerate(dict.fromkeys(hit.name for hit in hits))}
    return sorted(hits, key=lambda hit: (places[hit.name], hit.entry.start if is_archived(hit.name) else 0))


def days(period: Period) -> str:
    span = f"{period.first}" if period.first == period.last else f"{period.first} to {period.last}"
    return f"{span}, yearly" if period.yearly else span


def _successor(successor: Successor, beside: str, today: date, how: str) -> str:
    where = "" if successor.name == beside else f", in {successor.name}"
    return f"  {how}{where}: {dated(successor.entry, today)} {excerpt(successor.entry.content, _SUCCESSOR_CHARACTERS)}"


def _words(hit: Hit, matches: Matches, characters: int) -> str:
    speaker = hit.speaker
    text = speakers.said(hit.entry, speaker) if speaker else hit.entry.content
    if characters == ENTRY_CHARACTERS and len(text) <= characters and not (speaker and hit.entry.label):
        return hit.entry.content if hit.entry.content.startswith(speaker) else f"{speaker}: {text}"
    start, end = excerpts.best_stretch(text, matches.terms, characters)
    shown = excerpts.marked(text, start, end)
    if start and is_archived(hit.name) and not hit.role:
        speaker = speakers.speaker_at(text, start) or speaker
    # A heading says what, or whose, the rest is.
    opening = speaker or (excerpt(hit.entry.label, _LABEL_CHARACTERS) if start > len(hit.entry.label) else "")
    if characters < ENTRY_CHARACTERS and shown != text:
        shown = " ".join(shown.split())
    return f"{opening}: {shown}" if opening else shown
