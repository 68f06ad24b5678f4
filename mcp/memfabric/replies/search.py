"""The reply to a search: as many of the best entries as fit, under their files' names."""

from collections.abc import Iterator, Sequence
from datetime import date

from memfabric.errors import Invalid
from memfabric.markdown.passages import excerpt
from memfabric.memory import Memory
from memfabric.replies.hits import ENTRY_CHARACTERS, Line, by_file, days, line, successor_lines, under_names
from memfabric.replies.listing import opening
from memfabric.replies.phrasing import NOTES, counted, some, within
from memfabric.results.search import Hit, Matches, oldest_first

MAX_CHARACTERS = 8000
_ENTRIES_A_PAGE = 100
_TIMELINE_ENTRIES = 400
_SUMMARY_CHARACTERS = 70  # The line that counts the entries.
_NAMES_CHARACTERS = 600  # Kept for the names of other topics, however many entries match.
_MOST_NAMES = 500
_MOST_WORDS_NAMED = 5
# Page 1 ends early, to save tokens, where the entries after the first few are weak beside the best.
_NEVER_WEAK, _WEAK = 15, 0.35
# When they do not all fit, the turns of a chat with an assistant are brief after the best few.
_WHOLE_TURNS, _BRIEF, _ADVICE = 5, 160, 300
_OTHER_TOPICS = "Other topics: "
_CUT = 'A line with … is cut: read_memory(filename, around="a few of its words") opens it with its neighbours.'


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
    timeline = timeline and ranked
    limit = _TIMELINE_ENTRIES if timeline else page * _ENTRIES_A_PAGE
    matches = memory.search(
        query, since=since, until=until, dates="both", timeline=timeline, folder=folder, limit=limit
    )
    hits = sorted(matches.hits, key=lambda hit: -hit.score) if timeline else matches.hits
    crowded = sum(min(len(hit.entry.text), ENTRY_CHARACTERS) for hit in hits[:_ENTRIES_A_PAGE]) > MAX_CHARACTERS * 0.8
    names_wanted = ranked and not (timeline and hits) and not folder.strip()
    overview = memory.overview(recent=(_MOST_NAMES // 8 if crowded else _MOST_NAMES) * names_wanted)
    today = overview.now.date()
    best = f"Best files: {', '.join(matches.files)}" if matches.files and not timeline else ""
    others = [file.name for file in overview.recent if file.name not in matches.files and names_wanted]

    head, notes = opening(overview), list(cautions(matches, folder))
    room = MAX_CHARACTERS - _SUMMARY_CHARACTERS - sum(len(note) + 1 for note in notes)
    if any(len(hit.entry.text) > _BRIEF and hit.role for hit in hits[:_ENTRIES_A_PAGE]):
        room -= len(_CUT) + 1
    names_room = min(_NAMES_CHARACTERS, len(_OTHER_TOPICS + ", ".join(others)) + 1) if others else 0
    lines = (
        line(hit, matches, today, _length(hit, rank, matches, crowded=crowded, timeline=timeline))
        for rank, hit in enumerate(hits)
    )
    order = oldest_first if timeline else list if not ranked else by_file if matches.terms else _by_days
    rooms = room - len(head) - len(best) - names_room, room - len(NOTES)
    pages = _pages(lines, today, rooms, page, by_name=order is by_file)
    if page > len(pages):
        raise Invalid(f"There is no page {page}: page {len(pages)} has the last of these entries.")

    before, shown = sum(map(len, pages[: page - 1])), {id(each.hit): each for each in pages[page - 1]}
    entries = list(under_names([shown[id(hit)] for hit in order([each.hit for each in shown.values()])], today))
    if timeline and shown:
        summary = _timeline_summary(matches, before, len(shown), page)
    else:
        summary = _summary(matches.total, before, len(shown), page, ranked=ranked)
    if any(each.hit.role and "…" in each.text and len(each.hit.entry.text) > _BRIEF for each in shown.values()):
        entries.append(_CUT)
    if page > 1:
        return "\n".join([NOTES, *notes, summary, *entries])
    reply = "\n".join(filter(None, [head, *notes, summary, best, *entries]))
    return _with_names(reply, [name for name in others if all(name != each.hit.name for each in shown.values())])


def cautions(matches: Matches, folder: str = "") -> Iterator[str]:
    """How the query was read, and which of its words the entries do not answer."""
    there = " in that folder" * bool(folder.strip())
    yield from (f'"{words}" is taken as {days(period)}.' for words, period in matches.periods.items())
    if lacking := [_quoted(each.word) for each in matches.absent if not (each.guesses or each.assistant_has)]:
        yield f"No entry{there} has {some(lacking, _MOST_WORDS_NAMED)}."
    for each in [each for each in matches.absent if each.guesses][:_MOST_WORDS_NAMED]:
        yield f"No entry{there} has {_quoted(each.word)}; matched as a guess: {', '.join(map(_quoted, each.guesses))}."
    if advised := [_quoted(each.word) for each in matches.absent if each.assistant_has]:
        yield f"No entry of the user's{there} has {some(advised, _MOST_WORDS_NAMED)}: only the assistant's turns do."


def _quoted(word: str) -> str:
    return f'"{excerpt(word, 40)}"'


def _length(hit: Hit, rank: int, matches: Matches, *, crowded: bool, timeline: bool) -> int:
    if timeline:
        return _BRIEF if crowded else _ADVICE
    if not hit.role:
        return ENTRY_CHARACTERS
    if crowded and rank >= _WHOLE_TURNS:
        return _BRIEF
    return _ADVICE if hit.role == "assistant" and matches.asks_for != "assistant" and rank else ENTRY_CHARACTERS


def _by_days(hits: Sequence[Hit]) -> list[Hit]:
    """For a query that is only a period: what is about it, and then what was told in it."""
    return sorted(oldest_first(hits), key=lambda hit: hit.about.first if hit.about else date.max)


def _pages(lines: Iterator[Line], today: date, rooms: tuple[int, int], last: int, *, by_name: bool) -> list[list[Line]]:
    """Those up to the last that is wanted. `rooms` are the first's and each other's."""
    pages: list[list[Line]] = [[]]
    room = rooms[0]
    headed: set[object] = set()
    for each in lines:
        hit = each.hit
        size = sum(len(text) + 1 for text in (each.text, *successor_lines(hit, today)))
        heading, group = len(hit.name) + 3, hit.name if by_name else (hit.name, hit.entry.date, hit.about)
        full = size + heading * (group not in headed) > room or len(pages[-1]) == _ENTRIES_A_PAGE
        weak = len(pages) == 1 and len(pages[0]) >= _NEVER_WEAK and hit.score < _WEAK * pages[0][0].hit.score
        if pages[-1] and (full or weak):
            if len(pages) == last:
                break
            pages.append([])
            room, headed = rooms[1], set()
        room -= size + heading * (group not in headed)
        headed.add(group)
        pages[-1].append(each)
    return pages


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
