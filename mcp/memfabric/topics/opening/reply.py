"""The opening, put together. Its parts claim the room in the order in which they stand.

1. Today, the user's rules, pinned files and `always` entries.
2. Open to-dos, and what is coming up.
3. A line for each topic and folder. Those of a large memory go on in later pages.
4. Entries, under their topics: all of them if they fit, or else those that match `about`, and the newest.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date

from memfabric.errors import Invalid
from memfabric.markdown import marks, names, schedule
from memfabric.markdown.dates import Period
from memfabric.markdown.document import Entry
from memfabric.markdown.passages import excerpt
from memfabric.store.limits import COMING_UP_DAYS, LEAST_OPENING_CHARACTERS
from memfabric.store.spaces import Level
from memfabric.topics import folders
from memfabric.topics.agenda import Todo, Upcoming
from memfabric.topics.lookup import ShortIds
from memfabric.topics.opening.lines import Key, cost, file_line, that_fit
from memfabric.topics.opening.listing import MOST_TOPICS, SHARE_FOR_TOPICS, Listing
from memfabric.topics.opening.standing import LAST_LINES_CHARACTERS, standing
from memfabric.topics.overview import Overview, overview_of
from memfabric.topics.phrasing import counted, some, within
from memfabric.topics.tidying import digest_offer
from memfabric.view.view import View

_SHARE_FOR_NEWEST = 0.5  # Without `about`, the newest entries are only a guess at what is wanted.
_FRAME_CHARACTERS = 380  # This is kept for the lines that explain the topics, and say what is left out.
_ARCHIVE_CHARACTERS = 200  # This is kept for the lines that count the archive, and offer to digest it.
_LONGEST_AGENDA_TEXT = 1500  # A longer to-do is cut to this, unless there is room for all of them whole.
_AROUND_AGENDA_TEXT = 120  # Its days, its topic and its id take about this much.


def opening(
    view: View,
    *,
    about: str = "",
    folder: str = "",
    page: int = 1,
    characters: int | None = None,
    besides: Collection[Key] = (),
    notices: Sequence[str] = (),
    count_undigested: Callable[[], int] = int,
) -> str:
    """Return the opening. With `folder` it has no notices, and only that folder's dates and topics.

    `besides` are entries that the caller shows itself. `notices` and `count_undigested` come from sync and importing.
    """
    about, folder, characters = about.strip(), folder.strip(), characters or view.opening_characters
    if characters < LEAST_OPENING_CHARACTERS:
        raise Invalid(f"An opening needs at least {LEAST_OPENING_CHARACTERS:,} characters.")
    if folder:  # An agent that names a folder has asked for it.
        view = replace(view, project=None)
    overview = overview_of(view, MOST_TOPICS, folder)
    first = standing(view, characters - LAST_LINES_CHARACTERS)
    shown, left = first.shown.union(besides), characters - LAST_LINES_CHARACTERS - cost(*first.head, *first.lines)
    notices = [] if folder else that_fit([*notices, *_notices(view, overview)], left)
    lines = [*first.head, *notices, *first.lines]

    room = 0 if first.is_cut else characters - LAST_LINES_CHARACTERS - cost(*lines)
    agenda, is_agenda_cut = _agenda(view, overview, room, shown)
    lines += agenda
    room = 0 if first.is_cut or is_agenda_cut else characters - cost(*lines) - _FRAME_CHARACTERS
    room -= (_ARCHIVE_CHARACTERS if overview.archived else 0) + (cost(folders.HEADING) if overview.folders else 0)

    listing = Listing(view, overview, characters, room, shown)
    if page != 1:
        return listing.later_page(folder, page)
    has_more = not listing.is_whole or overview.archived or overview.topics > overview.topics_here
    if about and room > 0 and has_more:
        listing.selection.add_about(about, folder)
    if not listing.is_whole:
        newest_room = characters if about else int(characters * _SHARE_FOR_NEWEST)
        listing.selection.add_newest([file.name for file in listing.topics], newest_room)
    lines += listing.lines(has_about=bool(about), may_save=_may_save(view))
    if overview.archived and not folder:
        lines.append(f"{counted(overview.archived, 'archived source')} can be found by about or query.")
        if room > 0 and _may_save(view) and not view.project and (listing.shows_archive or not overview.topics):
            lines += digest_offer(count_undigested())
        if not (overview.topics or listing.shows_archive or view.project):
            no_match = bool(about) and not listing.selection.has_matches
            lines += _newest_sources(view, min(room, int(characters * SHARE_FOR_TOPICS)), no_match=no_match)
    return "\n".join(lines)


def _newest_sources(view: View, room: int, *, no_match: bool) -> list[str]:
    """Show what an archive is about, for a memory that has nothing else yet."""
    title = "Call again with about to get what the user said in them. The newest:"
    if no_match:
        title = "Nothing in them matches about. Try other words. The newest:"
    files = view.catalog.files(archive=True, order="recent", limit=MOST_TOPICS)
    return that_fit([title, *(file_line(file, view.zone()) for file in files)], room)


def _may_save(view: View) -> bool:
    return not view.read_only and any(space.level >= Level.APPEND for space in view.spaces.entries)


def _notices(view: View, overview: Overview) -> list[str]:
    lines = []
    if view.index.is_behind:
        lines.append("The index is still catching up, so this may lack something. Call list_memories to be sure.")
    if overview.rules and not overview.rules.onboarded and view.access.may(overview.rules.path):
        lines.append("Onboarding is due: after helping with what was asked, offer to set the memory up (start).")
    if overview.tidying_due and _may_save(view):
        lines.append(overview.tidying_due)
    lines += [f"Problem: {excerpt(problem, 220)}" for problem in overview.problems[:2]]
    if len(overview.problems) > 2:
        lines.append(f"get_status lists {counted(len(overview.problems) - 2, 'more problem')}.")
    return lines + _rule_and_pin_changes(overview)


def _rule_and_pin_changes(overview: Overview) -> list[str]:
    latest: dict[str, str] = {}  # This has each client's last change of each kind.
    for change in overview.rule_and_pin_changes:
        what = [
            "rules edited" if names.is_rules(touch.path) else f"{touch.name} {'pinned' if touch.pinned else 'unpinned'}"
            for touch in change.files
            if names.is_rules(touch.path) or touch.pinned is not None
        ]
        day = change.at.astimezone(overview.now.tzinfo).date()
        latest.setdefault(f"{some(what, 3)} by {change.client}", f"on {day} (change {change.number})")
    events = [f"{what} {when}" for what, when in latest.items()]
    shown = within(events, 700)
    more = f"; and {len(events) - len(shown)} earlier" if shown != events else ""
    return [f"This week: {'; '.join(shown)}{more}."] if events else []


def _agenda(view: View, overview: Overview, room: int, shown: set[Key]) -> tuple[list[str], bool]:
    """Return the lines for to-dos and what is coming up, and whether any is left out. Each may have half the room."""
    todos, coming_up, today = overview.todos, overview.coming_up, overview.now.date()
    short = ShortIds(view, [*(each.entry.id for each in todos), *(each.entry.id for each in coming_up)])

    whole = cost(*(each.entry.content for each in todos), *(each.text for each in coming_up))
    longest = room if whole + _AROUND_AGENDA_TEXT * (len(todos) + len(coming_up)) <= room else _LONGEST_AGENDA_TEXT

    def line(when: str, text: str, name: str, entry: Entry) -> str:
        other_marks = "".join(f" ({mark})" for mark in marks.shown(entry, besides=marks.KIND_AND_DAYS))
        entry_id = f" {short.of(name, entry)}" if entry.id else ""
        return f"{when}{other_marks}: {excerpt(text, longest)} ({name}){entry_id}"

    todo_lines = [line(_due(each), each.entry.content, each.name, each.entry) for each in todos]
    coming_lines = [line(_days(each.days, each.repeats), each.text, each.name, each.entry) for each in coming_up]
    headings = "Open to-dos:", f"Coming up within {COMING_UP_DAYS} days:"
    is_cut = bool(todos or coming_up) and cost(*headings, *todo_lines, *coming_lines) > room
    if is_cut:
        room -= LAST_LINES_CHARACTERS
        todo_lines = that_fit(todo_lines, max(room // 2, room - cost(*coming_lines)))
        coming_lines = that_fit(coming_lines, room - cost(*todo_lines))

    texts = [(each.name, each.entry, each.entry.content) for each in todos[: len(todo_lines)]]
    texts += [(each.name, each.entry, each.text) for each in coming_up[: len(coming_lines)]]
    for name, entry, text in texts:
        if entry.end and excerpt(text, longest) == " ".join(entry.content.split()):
            shown.add((name, entry.id))
    if later_todos := todos[len(todo_lines) :]:
        topics = some(list(dict.fromkeys(each.name for each in later_todos)), 5)
        todo_lines.append(excerpt(f"{len(later_todos):,} more, in {topics}.", 60 if room <= 0 else 150))
    if later := coming_up[len(coming_lines) :]:
        coming_lines.append(_rest_of_the_days(later, today))
    lines = [headings[0], *todo_lines] if todos else []
    if coming_up:
        lines += [headings[1], *coming_lines]
    return lines, is_cut


def _due(todo: Todo) -> str:
    if not todo.due:
        return f"No day set, told {todo.entry.date}" if todo.entry.date else "No day set"
    return f"OVERDUE since {todo.due.last}" if todo.is_overdue else f"Due {_days(todo.due, todo.entry.repeats)}"


def _days(days: Period, repeats: str | None) -> str:
    text = f"{days.first:%a} {days.first}" + (f" to {days.last}" if days.last > days.first else "")
    return f"{text}, {schedule.repeats_in_words(repeats)}" if repeats else text


def _rest_of_the_days(later: Sequence[Upcoming], today: date) -> str:
    since, until = max(today, later[0].days.first), max(each.days.first for each in later)
    return f"{len(later):,} more: since={since}, until={max(since, until)}."
