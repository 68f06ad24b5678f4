"""The reply to a search: as many of the best entries as fit, under their files' names."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from memfabric.errors import Invalid
from memfabric.markdown.names import is_archived
from memfabric.memory import Memory
from memfabric.replies.listing import opening
from memfabric.replies.phrasing import NOTES, counted, dated, within
from memfabric.results.search import Hit, Matches
from memfabric.search.excerpts import around_match

MAX_CHARACTERS = 8000
ENTRY_CHARACTERS = 600
_ENTRIES_A_PAGE = 100
_SUMMARY_CHARACTERS = 70  # The line that counts the entries.
_NAMES_CHARACTERS = 600  # Kept for the names of other topics, however many entries match.
_MOST_NAMES = 500
# Page 1 ends early, to save tokens, where the entries after the first few are weak beside the best.
_NEVER_WEAK, _WEAK = 15, 0.35
_OTHER_TOPICS = "Other topics: "


def search(memory: Memory, query: str, *, since: str | None, until: str | None, page: int) -> str:
    matches = memory.search(query, since=since, until=until, limit=page * _ENTRIES_A_PAGE)
    ranked = bool(query.strip())
    crowded = sum(len(hit.entry.text) for hit in matches.hits) > MAX_CHARACTERS
    overview = memory.overview(recent=(_MOST_NAMES // 8 if crowded else _MOST_NAMES) * ranked)
    today = overview.now.date()
    best = f"Best files: {', '.join(matches.files)}" if matches.files else ""
    others = [file.name for file in overview.recent if file.name not in matches.files and ranked]

    head = opening(overview)
    names_room = min(_NAMES_CHARACTERS, len(_OTHER_TOPICS + ", ".join(others)) + 1) if others else 0
    pages = _pages(matches.hits, today, MAX_CHARACTERS - len(head) - len(best) - names_room, ranked=ranked)
    if page > len(pages):
        raise Invalid(f"There is no page {page}: page {len(pages)} has the last of these entries.")
    before, hits = sum(map(len, pages[: page - 1])), pages[page - 1]
    summary = _summary(matches.total, before, len(hits), page, ranked=ranked)
    entries = entry_lines(by_file(hits) if ranked else hits, matches, today)
    if page > 1:
        return "\n".join([NOTES, summary, *entries])

    reply = "\n".join(filter(None, [head, summary, best, *entries]))
    shown = {hit.name for hit in hits}
    room = MAX_CHARACTERS - len(reply) - len(_OTHER_TOPICS)
    names = within((f"{name}," for name in others if name not in shown), room)
    return f"{reply}\n{_OTHER_TOPICS}{' '.join(names)[:-1]}" if names else reply


def by_file(hits: Sequence[Hit]) -> list[Hit]:
    """Best file first. A topic's entries stay best first, and a chat's go in the order they were said."""
    places = {name: place for place, name in enumerate(dict.fromkeys(hit.name for hit in hits))}
    return sorted(hits, key=lambda hit: (places[hit.name], hit.entry.start if is_archived(hit.name) else 0))


def entry_lines(hits: Sequence[Hit], matches: Matches, today: date) -> Iterator[str]:
    for name, its_hits in groupby(hits, key=lambda hit: hit.name):
        yield f"# {name}"
        for hit in its_hits:
            yield f"{_told(hit, today)} {around_match(hit.entry.content, matches.terms, ENTRY_CHARACTERS)}"


def _told(hit: Hit, today: date) -> str:
    return "description:" if hit.is_description else dated(hit.entry, today)


def _pages(hits: Sequence[Hit], today: date, first_room: int, *, ranked: bool) -> list[list[Hit]]:
    pages: list[list[Hit]] = [[]]
    room = first_room - _SUMMARY_CHARACTERS
    headed: set[str] = set()
    for hit in hits:
        line = len(_told(hit, today)) + min(len(hit.entry.content), ENTRY_CHARACTERS) + 2
        heading = len(hit.name) + 3
        full = line + heading * (hit.name not in headed) > room or len(pages[-1]) == _ENTRIES_A_PAGE
        if full or (len(pages) == 1 and len(pages[0]) >= _NEVER_WEAK and hit.score < _WEAK * hits[0].score):
            pages.append([])
            room, headed = MAX_CHARACTERS - len(NOTES) - _SUMMARY_CHARACTERS, set()
        room -= line + heading * (hit.name not in headed)
        headed = headed | {hit.name} if ranked else {hit.name}
        pages[-1].append(hit)
    return pages


def _summary(total: int, before: int, shown: int, page: int, *, ranked: bool) -> str:
    if not total:
        return "No entry matched. Try other words, or read a topic." if ranked else "No entry in that period."
    found = f"{counted(total, 'entry')} {'matched' if ranked else 'in that period'}"
    more = f" More: page={page + 1}." * (before + shown < total)
    return f"{found}." if shown == total else f"{found}; here are {before + 1} to {before + shown}.{more}"
