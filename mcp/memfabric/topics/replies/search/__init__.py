"""The reply to a search: as many of the best entries as fit, under their files' names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from memfabric.markdown.dates import Period
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.search.results import Hit, Matches, oldest_first
from memfabric.topics.replies.listing import opening
from memfabric.topics.replies.phrasing import NOTES, counted, some, within
from memfabric.topics.replies.search.lines import by_file, days, ids_of, under_names
from memfabric.topics.replies.search.paging import ENTRIES_A_PAGE, Pager

MAX_CHARACTERS = 8000
_TIMELINE_ENTRIES = 400
_SUMMARY_CHARACTERS = 70  # The line that counts the entries.
_NAMES_CHARACTERS = 600  # Kept for the names of other topics, however many entries match.
_MOST_NAMES = 500
_MOST_WORDS_NAMED = 5
_OTHER_TOPICS = "Other topics: "
_GAPS = "A step told in other words would be missing. A timeline with since, until and no query has every step."
_CUT = 'A line with … is cut: read_memory(around="its ^id") opens it with its neighbours.'


def search(
    memory: Memory,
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
    matches = memory.search(
        query, since=since, until=until, dates="both", timeline=timeline, folder=folder, limit=limit
    )
    hits = sorted(matches.hits, key=lambda hit: -hit.score) if of_subject else matches.hits
    crowded = sum(len(hit.entry.text) for hit in hits[:ENTRIES_A_PAGE]) > MAX_CHARACTERS
    names_wanted = ranked and not (timeline and hits) and not folder.strip()
    overview = memory.overview(recent=(_MOST_NAMES // 8 if crowded else _MOST_NAMES) * names_wanted)
    today = overview.now.date()
    best = f"Best files: {', '.join(matches.files)}" if matches.files and not timeline else ""
    others = [file.name for file in overview.recent if file.name not in matches.files and names_wanted]

    head, notes = opening(memory.view, overview), list(cautions(matches, folder))
    notes += [_GAPS] * bool(of_subject and hits and page == 1)
    room = MAX_CHARACTERS - _SUMMARY_CHARACTERS - sum(len(note) + 1 for note in notes)
    room -= (len(_CUT) + 1) * any(hit.speaker for hit in hits[:ENTRIES_A_PAGE])
    names_room = min(_NAMES_CHARACTERS, len(_OTHER_TOPICS + ", ".join(others)) + 1) if others else 0
    order = list if not ranked else oldest_first if timeline else by_file if matches.terms else _by_days
    short = ids_of(memory.view, hits)
    pager = Pager(matches, today, short, timeline, by_name=order is by_file)
    before, lines = pager.page(hits, page, room - len(head) - len(best) - names_room, room - len(NOTES))

    line_of = {id(each.hit): each for each in lines}
    entries = list(under_names([line_of[id(hit)] for hit in order([each.hit for each in lines])], today, short))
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
    """How the query was read, and which of its words the entries do not answer."""
    there = " in that folder" * bool(folder.strip())
    for words, period in matches.periods.items():
        other_years = ", or the same in another year" if period.yearly else ""
        yield f'"{words}" is taken as {days(replace(period, yearly=False))}{other_years}.'
    for phrase in matches.absent_phrases[:_MOST_WORDS_NAMED]:
        yield f"No entry{there} has the phrase {_quoted(phrase)}."
    if lacking := [_quoted(each.word) for each in matches.absent if not (each.guesses or each.assistant_has)]:
        yield f"No entry{there} has {some(lacking, _MOST_WORDS_NAMED)}."
    for each in [each for each in matches.absent if each.guesses][:_MOST_WORDS_NAMED]:
        yield f"No entry{there} has {_quoted(each.word)}; matched as a guess: {', '.join(map(_quoted, each.guesses))}."
    if advised := [_quoted(each.word) for each in matches.absent if each.assistant_has]:
        yield f"No entry of the user's{there} has {some(advised, _MOST_WORDS_NAMED)}: only the assistant's turns do."


def _quoted(word: str) -> str:
    return f'"{excerpt(word, 40)}"'


def _by_days(hits: Sequence[Hit]) -> list[Hit]:
    """For a query that is only a period: what is about it, and then what was told in it."""
    return sorted(oldest_first(hits), key=lambda hit: hit.about or Period(date.max, date.max))


def _summary(total: int, before: int, shown: int, page: int, *, ranked: bool) -> str:
    if not total:
        return "No entry matched. Try other words, or read a topic." if ranked else "No entry in that period."
    found = f"{counted(total, 'entry')} {'matched' if ranked else 'in that period'}"
    more = f" More: page={page + 1}." * (before + shown < total)
    return f"{found}." if shown == total else f"{found}; here are {before + 1} to {before + shown}.{more}"


def _timeline_summary(matches: Matches, before: int, shown: int, page: int) -> str:
    if shown == matches.total:
        return f"{counted(shown, 'entry')} matched, oldest first."
    more = f"More: page={page + 1}." if before + shown < len(matches.hits) else "since and until narrow it."
    more *= before + shown < matches.total
    return f"The {'next ' * (page > 1)}best {shown} of {matches.total:,}, oldest first. {more}".rstrip()


def _with_names(reply: str, others: Sequence[str]) -> str:
    names = within((f"{name}," for name in others), MAX_CHARACTERS - len(reply) - len(_OTHER_TOPICS))
    return f"{reply}\n{_OTHER_TOPICS}{' '.join(names)[:-1]}" if names else reply
