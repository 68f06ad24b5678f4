"""The reply to a search: as many of the best entries as fit, under their files' names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from typing import NamedTuple

from memfabric.errors import Invalid
from memfabric.markdown.dates import Period
from memfabric.markdown.names import is_archived
from memfabric.markdown.passages import excerpt
from memfabric.search import chats, excerpts
from memfabric.search.results import Hit, Matches, Successor, oldest_first
from memfabric.topics.lookup import ShortIds
from memfabric.topics.opening.standing import standing
from memfabric.topics.phrasing import NOTES, counted, dated, some, within
from memfabric.topics.search import search
from memfabric.view.view import View

MAX_CHARACTERS = 8000
_TIMELINE_ENTRIES = 400
_SUMMARY_CHARACTERS = 70  # This is kept for the line that counts the entries.
_NAMES_CHARACTERS = 600  # This is kept for the names of other topics, however many entries match.
_MOST_NAMES = 500
_MOST_WORDS_NAMED = 5
_OTHER_TOPICS = "Other topics: "
_GAPS = "A step told in other words would be missing. A timeline with since, until and no query has every step."
_CUT = 'A line with … is cut: read_memory(around="its ^id") opens it with its neighbours.'
_STANDING_CHARACTERS = 3500  # The date, the rules and the pins get this much at most.

ENTRY_CHARACTERS = 600
_LABEL_CHARACTERS = 80
_SUCCESSOR_CHARACTERS = 300

ENTRIES_A_PAGE = 100
# Page 1 ends early, to save tokens, where the entries after the first few are weak beside the best.
_NEVER_WEAK, _WEAK, _WEAK_FOR_USER = 15, 0.35, 0.2
# After the best few, the turns of a chat with an assistant start brief, and grow if the page has room left.
_WHOLE_TURNS, _BRIEF, _HALF = 3, 150, 300


def reply(
    view: View,
    query: str,
    *,
    since: str | None,
    until: str | None,
    page: int,
    timeline: bool = False,
    folder: str = "",
) -> str:
    ranked = bool(query.strip())
    of_subject = timeline and ranked
    limit = _TIMELINE_ENTRIES if of_subject else page * ENTRIES_A_PAGE
    matches = search(
        view, query, since=since, until=until, dates="both", timeline=timeline, folder=folder, limit=limit, archive=True
    )
    hits = sorted(matches.hits, key=lambda hit: -hit.score) if of_subject else matches.hits
    today = view.today()
    best = f"Best files: {', '.join(matches.files)}" if matches.files and not timeline else ""
    others = _other_topics(view, matches) if ranked and not (timeline and hits) and not folder.strip() else []

    first = standing(view, _STANDING_CHARACTERS)
    head, notes = "\n".join([*first.head, *first.lines]), list(cautions(matches, folder))
    notes += [excerpt(problem, 220) for problem in view.catalog.unreadable()[:2]]  # The search has missed these.
    if of_subject and hits and page == 1:
        notes.append(_GAPS)
    room = MAX_CHARACTERS - _SUMMARY_CHARACTERS - sum(len(note) + 1 for note in notes)
    if any(hit.speaker for hit in hits[:ENTRIES_A_PAGE]):
        room -= len(_CUT) + 1
    names_room = min(_NAMES_CHARACTERS, len(_OTHER_TOPICS + ", ".join(others)) + 1) if others else 0
    order = _order(matches, timeline=timeline) if ranked else list
    short = _ids_of(view, hits)
    pager = _Pager(matches, today, short, timeline, by_name=order is by_file)
    before, lines = pager.page(hits, page, room - len(head) - len(best) - names_room, room - len(NOTES))

    line_of = {id(each.hit): each for each in lines}
    entries = list(_under_names([line_of[id(hit)] for hit in order([each.hit for each in lines])], today, short))
    if page == 1 and any(each.hit.speaker and each.is_cut for each in lines):
        entries.append(_CUT)
    if of_subject and lines:
        summary = _timeline_summary(matches, before, len(lines), page)
    else:
        summary = _summary(matches.total, before, len(lines), page, ranked=ranked)
    if page > 1:
        return "\n".join([NOTES, *notes, summary, *entries])
    shown = {each.hit.name for each in lines}
    reply = "\n".join(filter(None, [head, *notes, summary, best, *entries]))
    return _with_names(reply, [name for name in others if name not in shown])


def cautions(matches: Matches, folder: str = "") -> Iterator[str]:
    """Say how the query was read, and which of its words the entries do not answer."""
    there = " in that folder" if folder.strip() else ""
    for words, period in matches.periods.items():
        other_years = ", or the same in another year" if period.yearly else ""
        yield f'"{words}" is taken as {_days(replace(period, yearly=False))}{other_years}.'
    for phrase in matches.absent_phrases[:_MOST_WORDS_NAMED]:
        yield f"No entry{there} has the phrase {_quoted(phrase)}."
    if lacking := [_quoted(each.word) for each in matches.absent if not (each.guesses or each.assistant_has)]:
        yield f"No entry{there} has {some(lacking, _MOST_WORDS_NAMED)}."
    for each in [each for each in matches.absent if each.guesses][:_MOST_WORDS_NAMED]:
        yield f"No entry{there} has {_quoted(each.word)}; matched as a guess: {', '.join(map(_quoted, each.guesses))}."
    if advised := [_quoted(each.word) for each in matches.absent if each.assistant_has]:
        yield f"No entry of the user's{there} has {some(advised, _MOST_WORDS_NAMED)}: only the assistant's turns do."


def _other_topics(view: View, matches: Matches) -> list[str]:
    """Return the names of the newest topics, which fill the room that the entries leave."""
    is_crowded = sum(len(hit.entry.text) for hit in matches.hits[:ENTRIES_A_PAGE]) > MAX_CHARACTERS
    files = view.catalog.files(pinned=False, order="recent", limit=_MOST_NAMES // 8 if is_crowded else _MOST_NAMES)
    return [file.name for file in files if file.name not in matches.files]


def _quoted(word: str) -> str:
    return f'"{excerpt(word, 40)}"'


def _order(matches: Matches, *, timeline: bool) -> Callable[[Sequence[Hit]], list[Hit]]:
    """Return what puts a page of a query's hits in the order in which they are shown."""
    if timeline:
        return oldest_first
    return by_file if matches.terms else _by_days


def _by_days(hits: Sequence[Hit]) -> list[Hit]:
    """Order the hits for a query that is only a period: first what is about it, then what was told in it."""
    return sorted(oldest_first(hits), key=lambda hit: hit.about or Period(date.max, date.max))


def _summary(total: int, before: int, shown: int, page: int, *, ranked: bool) -> str:
    if not total:
        return "No entry matched. Try other words, or read a topic." if ranked else "No entry in that period."
    found = f"{counted(total, 'entry')} {'matched' if ranked else 'in that period'}"
    more = f" More: page={page + 1}." if before + shown < total else ""
    return f"{found}." if shown == total else f"{found}; here are {before + 1} to {before + shown}.{more}"


def _timeline_summary(matches: Matches, before: int, shown: int, page: int) -> str:
    if shown == matches.total:
        return f"{counted(shown, 'entry')} matched, oldest first."
    more = f"More: page={page + 1}." if before + shown < len(matches.hits) else "since and until narrow it."
    summary = f"The {'next best' if page > 1 else 'best'} {shown} of {matches.total:,}, oldest first."
    return f"{summary} {more}" if before + shown < matches.total else summary


def _with_names(reply: str, others: Sequence[str]) -> str:
    names = within((f"{name}," for name in others), MAX_CHARACTERS - len(reply) - len(_OTHER_TOPICS))
    return f"{reply}\n{_OTHER_TOPICS}{' '.join(names)[:-1]}" if names else reply


class _Line(NamedTuple):
    hit: Hit
    text: str
    is_cut: bool


def _ids_of(view: View, hits: Sequence[Hit]) -> ShortIds:
    """Work out the short ids for the lines of some hits and their successors."""
    successors = [each.entry.id for hit in hits for each in hit.successors]
    return ShortIds(view, [hit.entry.id for hit in hits] + successors)


def _line(hit: Hit, matches: Matches, today: date, short: ShortIds, characters: int = ENTRY_CHARACTERS) -> _Line:
    about = f" (about {_days(hit.about)})" if hit.about else ""
    if hit.is_description:
        text = excerpts.around_match(hit.entry.text, matches.terms, characters)
        return _Line(hit, f"{hit.entry.label or 'description'}{about}: {text}", text != hit.entry.text)
    text, is_cut = _words(hit, matches, characters)
    # A turn of a chat is never retired or marked, so it needs its id only to be opened.
    if is_cut or not is_archived(hit.name):
        text += f" {short.of(hit.name, hit.entry)}"
    return _Line(hit, f"{dated(hit.entry, today)}{about} {text}", is_cut)


def entry_lines(view: View, hits: Sequence[Hit], matches: Matches) -> Iterator[str]:
    today, short = view.today(), _ids_of(view, hits)
    return _under_names([_line(hit, matches, today, short) for hit in hits], today, short)


def _under_names(lines: Sequence[_Line], today: date, short: ShortIds) -> Iterator[str]:
    for name, its_lines in groupby(lines, key=lambda each: each.hit.name):
        yield f"# {name}"
        together = list(its_lines)
        for each in together:
            yield each.text
            yield from _successor_lines(each.hit, today, short, beside=[other.hit for other in together])


def _successor_lines(hit: Hit, today: date, short: ShortIds, *, beside: Iterable[Hit] = ()) -> Iterator[str]:
    """Show what replaced a retired entry, and what holds now if that was replaced too."""
    for number, successor in enumerate(hit.successors, 1):
        is_shown = successor.name == hit.name and any(other.entry == successor.entry for other in beside)
        if number in (1, len(hit.successors)) and not is_shown:
            yield f"{_successor(successor, hit.name, today)} {short.of(successor.name, successor.entry)}"


def by_file(hits: Sequence[Hit]) -> list[Hit]:
    """Put the best file first. A topic's entries stay best first, and a chat's go in the order they were said."""
    places = {group: place for place, group in enumerate(dict.fromkeys((hit.has_phrase, hit.name) for hit in hits))}
    return sorted(
        hits, key=lambda hit: (places[hit.has_phrase, hit.name], hit.entry.start if is_archived(hit.name) else 0)
    )


def _days(period: Period) -> str:
    span = f"{period.first}" if period.first == period.last else f"{period.first} to {period.last}"
    return f"{span}, yearly" if period.yearly else span


def _successor(successor: Successor, beside: str, today: date) -> str:
    words = excerpt(successor.entry.content, _SUCCESSOR_CHARACTERS)
    where = "" if successor.name == beside else f", in {successor.name}"
    return f"  replaced by{where}: {dated(successor.entry, today)} {words}"


def _words(hit: Hit, matches: Matches, characters: int) -> tuple[str, bool]:
    """Return an entry's words, after its speaker or its heading, and whether they are cut."""
    speaker, label = hit.speaker, hit.entry.label
    text = chats.said(hit.entry, speaker) if speaker else hit.entry.content
    start, end = excerpts.best_stretch(text, matches.terms, characters)
    shown, is_cut = excerpts.marked(text, start, end), end - start < len(text)
    if start and is_archived(hit.name) and not hit.role:
        speaker = chats.speaker_at(text, start) or speaker
    if is_cut and characters < ENTRY_CHARACTERS:
        shown = " ".join(shown.split())
    prefix = speaker or (excerpt(label, _LABEL_CHARACTERS) if start > len(label) else "")
    return f"{prefix}: {shown}" if prefix else shown, is_cut


@dataclass(frozen=True)
class _Pager:
    """Decides which entries go on a page, and how long each may be there."""

    matches: Matches
    today: date
    short: ShortIds
    timeline: bool
    by_name: bool  # Whether a file's entries will stand together, under one heading.

    def page(self, hits: Sequence[Hit], number: int, first_room: int, later_room: int) -> tuple[int, list[_Line]]:
        """Return how many of the entries, which come best first, are on earlier pages, and this page's lines."""
        before = 0
        for page in range(1, number + 1):
            if page > 1 and before == len(hits):
                raise Invalid(f"There is no page {number}: page {page - 1} has the last of these entries.")
            lines, left = self._fill(hits, before, first_room if page == 1 else later_room)
            before += len(lines)
        before -= len(lines)
        for place, brief in enumerate(lines):
            rank = before + place
            longest = self._longest(brief.hit, rank)
            if brief.is_cut and longest > self._shortest(brief.hit, rank):
                longer = _line(brief.hit, self.matches, self.today, self.short, longest)
                if (more := len(longer.text) - len(brief.text)) > left:
                    break
                lines[place], left = longer, left - more
        return before, lines

    def _fill(self, hits: Sequence[Hit], start: int, room: int) -> tuple[list[_Line], int]:
        lines: list[_Line] = []
        headed: set[object] = set()
        for rank, hit in enumerate(hits[start : start + ENTRIES_A_PAGE], start):
            if not start and rank >= _NEVER_WEAK and self._is_weak(hit, hits[0]):
                break
            its_line = _line(hit, self.matches, self.today, self.short, self._shortest(hit, rank))
            group = (hit.has_phrase, hit.name) if self.by_name else (hit.name, hit.entry.date, hit.about)
            size = sum(len(text) + 1 for text in (its_line.text, *_successor_lines(hit, self.today, self.short)))
            if group not in headed:
                size += len(f"# {hit.name}\n")
            if lines and size > room:
                break
            room -= size
            headed.add(group)
            lines.append(its_line)
        return lines, room

    def _is_weak(self, hit: Hit, best: Hit) -> bool:
        if hit.role == "user":
            return not self.timeline and hit.score < _WEAK_FOR_USER * best.score
        return hit.score < _WEAK * best.score

    def _shortest(self, hit: Hit, rank: int) -> int:
        return _BRIEF if self.timeline or (hit.role and rank >= _WHOLE_TURNS) else self._longest(hit, rank)

    def _longest(self, hit: Hit, rank: int) -> int:
        is_advice = hit.role == "assistant" and self.matches.asks_for != "assistant" and rank > 0
        return _HALF if self.timeline or is_advice else ENTRY_CHARACTERS
