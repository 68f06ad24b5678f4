"""A search's entries as lines: each with its day and speaker, and cut to the room that it deserves."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from memfabric.markdown.dates import Period
from memfabric.markdown.names import is_archived
from memfabric.markdown.passages import excerpt
from memfabric.search import chats, excerpts
from memfabric.search.results import Hit, Matches, Successor
from memfabric.topics.lookup import ShortIds
from memfabric.topics.replies.phrasing import dated
from memfabric.view.view import View

ENTRY_CHARACTERS = 600
_LABEL_CHARACTERS = 80
_SUCCESSOR_CHARACTERS = 300


class Line(NamedTuple):
    hit: Hit
    text: str
    is_cut: bool


def ids_of(view: View, hits: Sequence[Hit]) -> ShortIds:
    """Work out the short ids for the lines of some hits and their successors."""
    successors = [each.entry.id for hit in hits for each in hit.successors]
    return ShortIds(view, [hit.entry.id for hit in hits] + successors)


def line(hit: Hit, matches: Matches, today: date, short: ShortIds, characters: int = ENTRY_CHARACTERS) -> Line:
    about = f" (about {days(hit.about)})" if hit.about else ""
    if hit.is_description:
        text = excerpts.around_match(hit.entry.text, matches.terms, characters)
        return Line(hit, f"{hit.entry.label or 'description'}{about}: {text}", text != hit.entry.text)
    text, is_cut = _words(hit, matches, characters)
    # A turn of a chat is never retired or marked, so it needs its id only to be opened.
    if is_cut or not is_archived(hit.name):
        text += f" {short.of(hit.name, hit.entry)}"
    return Line(hit, f"{dated(hit.entry, today)}{about} {text}", is_cut)


def entry_lines(view: View, hits: Sequence[Hit], matches: Matches) -> Iterator[str]:
    today, short = view.today(), ids_of(view, hits)
    return under_names([line(hit, matches, today, short) for hit in hits], today, short)


def under_names(lines: Sequence[Line], today: date, short: ShortIds) -> Iterator[str]:
    for name, its_lines in groupby(lines, key=lambda each: each.hit.name):
        yield f"# {name}"
        together = list(its_lines)
        for each in together:
            yield each.text
            yield from successor_lines(each.hit, today, short, beside=[other.hit for other in together])


def successor_lines(hit: Hit, today: date, short: ShortIds, *, beside: Iterable[Hit] = ()) -> Iterator[str]:
    """What replaced a retired entry, and what holds now if that was replaced too."""
    for number, successor in enumerate(hit.successors, 1):
        is_shown = successor.name == hit.name and any(other.entry == successor.entry for other in beside)
        if number in (1, len(hit.successors)) and not is_shown:
            yield f"{_successor(successor, hit.name, today)} {short.of(successor.name, successor.entry)}"


def by_file(hits: Sequence[Hit]) -> list[Hit]:
    """Best file first. A topic's entries stay best first, and a chat's go in the order they were said."""
    places = {group: place for place, group in enumerate(dict.fromkeys((hit.has_phrase, hit.name) for hit in hits))}
    return sorted(
        hits, key=lambda hit: (places[hit.has_phrase, hit.name], hit.entry.start if is_archived(hit.name) else 0)
    )


def days(period: Period) -> str:
    span = f"{period.first}" if period.first == period.last else f"{period.first} to {period.last}"
    return f"{span}, yearly" if period.yearly else span


def _successor(successor: Successor, beside: str, today: date) -> str:
    words = excerpt(successor.entry.content, _SUCCESSOR_CHARACTERS)
    where = "" if successor.name == beside else f", in {successor.name}"
    return f"  replaced by{where}: {dated(successor.entry, today)} {words}"


def _words(hit: Hit, matches: Matches, characters: int) -> tuple[str, bool]:
    """They start with whose they are, or with the heading that says what they are. Also whether they are cut."""
    speaker, label = hit.speaker, hit.entry.label
    text = chats.said(hit.entry, speaker) if speaker else hit.entry.content
    start, end = excerpts.best_stretch(text, matches.terms, characters)
    shown, is_cut = excerpts.marked(text, start, end), end - start < len(text)
    if start and is_archived(hit.name) and not hit.role:
        speaker = chats.speaker_at(text, start) or speaker
    if is_cut and characters < ENTRY_CHARACTERS:
        shown = " ".join(shown.split())
    opening = speaker or (excerpt(label, _LABEL_CHARACTERS) if start > len(label) else "")
    return f"{opening}: {shown}" if opening else shown, is_cut
