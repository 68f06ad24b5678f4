"""The opening, put together. Its parts claim the room in the order in which they stand.

1. Today, the user's rules, pinned files and `always` entries.
2. Open to-dos, and what is coming up.
3. A line for each topic and folder. Those of a large memory go on in later pages.
4. Entries, under their topics: all of them if they fit, or else those that match `about`, and the newest.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date

from memfabric.errors import Invalid
from memfabric.markdown import names, schedule
from memfabric.markdown.dates import Period
from memfabric.markdown.document import Entry
from memfabric.markdown.passages import excerpt
from memfabric.search.catalog import live
from memfabric.search.results import FileInfo
from memfabric.store.limits import COMING_UP_DAYS, LEAST_OPENING_CHARACTERS
from memfabric.store.spaces import Level
from memfabric.topics import folders
from memfabric.topics.agenda import Todo, Upcoming
from memfabric.topics.files import listing
from memfabric.topics.lookup import ShortIds
from memfabric.topics.opening.choosing import Selection
from memfabric.topics.opening.lines import Key, cost, file_line, heading, that_fit
from memfabric.topics.opening.standing import LAST_LINES_CHARACTERS, standing
from memfabric.topics.overview import Overview, overview_of
from memfabric.topics.phrasing import NOTES, check_page, counted, some, within
from memfabric.topics.tidying import digest_offer
from memfabric.view.view import View

_MOST_TOPICS = 100
_SHARE_FOR_TOPICS = 0.3  # If their lines need more than this, they get half of it, and other topics are only named.
_SHARE_FOR_NAMES = 0.1
_SHARE_FOR_FOLDERS = 0.2
_SHARE_FOR_NEWEST = 0.5  # Without `about`, the newest entries are only a guess at what is wanted.
_FRAME_CHARACTERS = 380  # This is kept for the lines that explain the topics, and say what is left out.
_ARCHIVE_CHARACTERS = 200  # This is kept for the lines that count the archive, and offer to digest it.
_LONGEST_AGENDA_TEXT = 1500
_LONGEST_NOTE = "10 shown above"
_PAGE_BYTES = 28_000
_COLUMNS = "name (entries, last update, size): description"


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
    """Return the opening, or with `folder` the part of it that is about that folder.

    `besides` are entries that the caller shows itself. `notices` and `count_undigested` come from sync and importing.
    """
    about, folder, characters = about.strip(), folder.strip(), characters or view.opening_characters
    if characters < LEAST_OPENING_CHARACTERS:
        raise Invalid(f"An opening needs at least {LEAST_OPENING_CHARACTERS:,} characters.")
    if folder:  # An agent that names a folder has asked for it.
        view = replace(view, project=None)
    overview = overview_of(view, _MOST_TOPICS, folder)
    lines, shown, is_cut = [NOTES], set(besides), False
    if not folder:
        first = standing(view, characters - LAST_LINES_CHARACTERS)
        is_cut, shown = first.is_cut, shown | first.shown
        left = characters - LAST_LINES_CHARACTERS - cost(*first.head, *first.lines)
        lines = [*first.head, *that_fit([*notices, *_notices(view, overview)], left), *first.lines]

    room = 0 if is_cut else characters - LAST_LINES_CHARACTERS - cost(*lines)
    agenda, is_agenda_cut = _agenda(view, overview, room, shown)
    lines += agenda
    room = 0 if is_cut or is_agenda_cut else characters - cost(*lines) - _FRAME_CHARACTERS
    room -= (_ARCHIVE_CHARACTERS if overview.archived else 0) + (cost(folders.HEADING) if overview.folders else 0)

    topics = _Topics(view, overview, characters, room, shown)
    if page != 1:
        return _later_page(view, overview, topics, folder, page)
    has_more = not topics.is_whole or overview.archived or overview.topics > overview.topics_here
    if about and room > 0 and has_more:
        topics.add_about(about, folder)
    elif not topics.is_whole:
        topics.add_newest(int(characters * _SHARE_FOR_NEWEST))
    lines += topics.lines(has_about=bool(about))
    if overview.archived and not folder:
        lines.append(f"{counted(overview.archived, 'archived source')} can be found by about or query.")
        if room > 0 and _may_save(view) and not view.project and (topics.shows_archive or not overview.topics):
            lines += digest_offer(count_undigested())
        if not (overview.topics or topics.shows_archive or view.project):
            lines += _newest_sources(view, min(room, int(characters * _SHARE_FOR_TOPICS)))
    return "\n".join(lines)


def _newest_sources(view: View, room: int) -> list[str]:
    """Show what an archive is about, for a memory that has nothing else yet."""
    title = "Call again with about to get what the user said in them. The newest:"
    files = view.catalog.files(archive=True, order="recent", limit=_MOST_TOPICS)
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

    def line(when: str, text: str, name: str, entry: Entry) -> str:
        conflict = " (conflict)" if entry.conflict else ""
        entry_id = f" {short.of(name, entry)}" if entry.id else ""
        return f"{when}{conflict}: {excerpt(text, _LONGEST_AGENDA_TEXT)} ({name}){entry_id}"

    todo_lines = [line(_due(each), each.entry.content, each.name, each.entry) for each in todos]
    coming_lines = [line(_days(each.days, each.repeats), each.text, each.name, each.entry) for each in coming_up]
    headings = "Open to-dos:", f"Coming up within {COMING_UP_DAYS} days:"
    if is_cut := bool(todos or coming_up) and cost(*headings, *todo_lines, *coming_lines) > room:
        room -= LAST_LINES_CHARACTERS
        todo_lines = that_fit(todo_lines, max(room // 2, room - cost(*coming_lines)))
        coming_lines = that_fit(coming_lines, room - cost(*todo_lines))

    texts = [(each.name, each.entry, each.entry.content) for each in todos[: len(todo_lines)]]
    texts += [(each.name, each.entry, each.text) for each in coming_up[: len(coming_lines)]]
    for name, entry, text in texts:
        if entry.end and excerpt(text, _LONGEST_AGENDA_TEXT) == " ".join(entry.content.split()):
            shown.add((name, entry.id))
    if later_todos := todos[len(todo_lines) :]:
        topics = some(list(dict.fromkeys(each.name for each in later_todos)), 5)
        todo_lines.append(excerpt(f"{len(later_todos):,} more, in {topics}.", 60 if room <= 0 else 150))
    if later := coming_up[len(coming_lines) :]:
        coming_lines.append(_rest_of_the_days(later, today))
    lines = [headings[0], *todo_lines] if todos else []
    return [*lines, headings[1], *coming_lines] if coming_up else lines, is_cut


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


class _Topics:
    """The lines for topics and folders, and the entries under them. Which get a line does not depend on `about`."""

    files: list[FileInfo]  # These topics have a line, and the next only their names.
    named: list[FileInfo]
    selection: Selection
    _lines_cost: int

    def __init__(self, view: View, overview: Overview, characters: int, room: int, shown: set[Key]) -> None:
        self._view, self._overview, self._today = view, overview, overview.now.date()
        # The tool's second page follows on from its own first, and not from a hook's shorter one.
        self._next = "page=2" if characters == view.opening_characters else "list_memories"
        project = view.project
        self._own = [file for file in overview.recent if not project or file.pinned or project.owns(file.name)]

        newest_folders = folders.first_and_later(overview.folders)[0]
        folder_room = min(room, int(characters * _SHARE_FOR_FOLDERS))
        self.folders = newest_folders[: len(that_fit(map(folders.line, newest_folders), folder_room))]
        room -= cost(*map(folders.line, self.folders))
        zone, is_whole_folder = overview.now.tzinfo, not project or project.is_bound
        has_every_topic = overview.topics_here <= len(self._own) if is_whole_folder else len(self._own) < _MOST_TOPICS
        self.is_whole = False
        if has_every_topic:
            with_shown = {name for name, _ in shown}
            notes = ((file, _LONGEST_NOTE if file.name in with_shown else "") for file in self._own)
            lines = [file_line(file, zone, note=note, first_line=False) for file, note in notes]
            self._list(lines, room, characters, shown)
            self.is_whole = self._add_all(characters)
        if not self.is_whole:
            share = int(characters * _SHARE_FOR_TOPICS)
            longest = (file_line(file, zone, note=_LONGEST_NOTE) for file in self._own)
            lines = that_fit(longest, min(room, share if has_every_topic else share // 2))
            if len(lines) < len(self._own):
                lines = that_fit(lines, share // 2)
            self._list(lines, room, characters, shown)

    @property
    def shows_archive(self) -> bool:
        return any(map(names.is_archived, self.selection.lines))

    def add_newest(self, room: int) -> None:
        self.selection.add_newest(self._own, room)

    def add_about(self, about: str, folder: str) -> None:
        wanted = self.selection.find(about, folder)
        self.selection.add_wanted(wanted)
        if not self.is_whole:
            self._reclaim_room()
            self.selection.add_wanted(wanted)
            self.add_newest(self.selection.room)
            self._reclaim_room()
            self.add_newest(self.selection.room)

    def lines(self, *, has_about: bool) -> list[str]:
        overview, entries, headings = self._overview, self.selection.lines, self._topic_lines()
        without_line = overview.topics_here - len(self.files)
        order = list(headings) if without_line > 0 else sorted(headings)
        order += sorted((name for name in entries if name not in headings), key=names.is_archived)
        headings |= self._headings([name for name in entries if name not in headings])

        lines = [self._introduction(has_about=has_about, has_all_names=without_line <= 0)]
        for name in order:
            lines += [headings[name], *(line for _, line in sorted(entries.get(name, {}).items()))]
        if named := [file.name for file in self.named if file.name not in entries]:
            lines.append(f"Other topics: {', '.join(named)}")
        if self._view.project:
            without_line -= len(self.named)
        if without_line > 0 and (self.files or self.named):
            lines.append(
                f"{self._next} has a line for {counted(without_line, 'more topic')}, and query searches them all."
            )
        if self.folders:
            lines += [folders.HEADING, *map(folders.line, self.folders)]
        if later := len(overview.folders) - len(self.folders):
            lines.append(f"{counted(later, 'more folder')}: {self._next} has them.")
        return lines

    def _reclaim_room(self) -> None:
        """Fit more entries into the room that shortened topic lines have left."""
        before, self._lines_cost = self._lines_cost, cost(*self._topic_lines().values())
        self.selection.room += before - self._lines_cost

    def _topic_lines(self) -> dict[str, str]:
        """Return the line of each listed topic, by name."""
        shown, lines = Counter(name for name, _ in self.selection.shown), {}
        zone = self._overview.now.tzinfo
        for file in self.files:
            holding = self._sizes.get(file.path, live.Size()).entries
            left_out = max(0, holding - shown[file.name])
            if self.is_whole or file.name not in self.selection.lines:
                above = shown[file.name] - len(self.selection.lines.get(file.name, ()))
                note = f"{left_out} not shown" if left_out else f"{above} shown above" if above else ""
                current = replace(file, entries=holding)
                lines[file.name] = file_line(current, zone, note=note, first_line=not shown[file.name])
            else:
                lines[file.name] = heading(file.name, left_out, file.description)
        return lines

    def _headings(self, unlisted: Sequence[str]) -> dict[str, str]:
        """Return a heading for each topic or chat that has no line, but has entries to show."""
        catalog, shown = self._view.catalog, Counter(name for name, _ in self.selection.shown)
        known = {file.name: file for file in self._own}
        files = [known[name] for name in unlisted if name in known]
        if unknown := [names.fold(name) for name in unlisted if not (name in known or names.is_archived(name))]:
            files += catalog.named(unknown)
        sizes = live.sizes(catalog, (file.path for file in files), self._today)
        left_out = {file.name: sizes[file.path].entries - shown[file.name] for file in files if file.path in sizes}
        return {name: heading(name, max(0, left_out.get(name, 0))) for name in unlisted}

    def _introduction(self, *, has_about: bool, has_all_names: bool) -> str:
        overview = self._overview
        where = f" in {folders.name(overview.folder or '')}" if overview.folder or overview.folders else ""
        count = counted(overview.topics_here, "topic") + where
        if not self.files:
            if not overview.topics_here:
                is_new = not overview.topics and _may_save(self._view)
                return f"No topics{where} yet: remember creates them." if is_new else f"No topics{where}."
            return "No topic is known to be this project's." if self.named else f"{count}: {self._next} lists them."
        if self._view.project:
            which = f"This project's topics and the pinned ones, as {_COLUMNS}."
        else:
            newest = "" if has_all_names else f"The pinned and newest {len(self.files)} of "
            which = f"{newest}{count}, as {_COLUMNS}."
        if self.is_whole:
            return f"{which} All their current entries are in this reply, so none of them needs reading."
        if not self._sizes:
            return which
        if has_about:
            return (
                f"{which} Under them are the entries that best match about. "
                "Read or search only if what you need is not here."
            )
        return f"{which} Under them are only the newest entries. Call again with about to get those that you need."

    def _list(self, lines: Sequence[str], room: int, characters: int, shown: set[Key]) -> None:
        """Give the first topics these lines, name as many others as fit, and leave the rest of the room to entries."""
        self.files, self._lines_cost = self._own[: len(lines)], cost(*lines)
        self._sizes = live.sizes(self._view.catalog, (file.path for file in self.files), self._today)
        listed, room = {file.name for file in self.files}, room - self._lines_cost
        others = [file for file in self._overview.recent if file.name not in listed]
        named = that_fit((f"{file.name}," for file in others), min(room, int(characters * _SHARE_FOR_NAMES)))
        self.named = others[: len(named)]
        self.selection = Selection(self._view, self._today, room - cost(*named), listed, set(shown))

    def _add_all(self, characters: int) -> bool:
        """Give every entry a place, and tell whether that worked."""
        if not 0 < sum(size.characters for size in self._sizes.values()) <= characters or self._view.index.is_behind:
            return False
        hits = live.everything(self._view.catalog, (file.path for file in self.files), self._today)
        return self.selection.add(hits, whole=True) and self.selection.room >= 0


def _later_page(view: View, overview: Overview, topics: _Topics, folder: str, page: int) -> str:
    """Return the lines of the topics and folders that the first page had no room for."""
    on_first = {file.name for file in (*topics.files, *(topics.named if view.project else ()))}
    files = listing(view, archive=False, prefix="", folder=folder or None, below=False)
    rest = [
        file_line(file, overview.now.tzinfo) if view.volunteers(file.name) else file.name
        for file in files
        if file.name not in on_first
    ]
    rest += [folders.line(each) for each in overview.folders if each not in topics.folders]
    pages: list[list[str]] = []
    used = _PAGE_BYTES
    for line in rest:
        used += (needed := len(line.encode()) + 1)
        if used > _PAGE_BYTES:
            pages.append([])
            used = needed
        pages[-1].append(line)
    check_page(page, 1 + len(pages))
    more = [f"More: page={page + 1}."] if page <= len(pages) else []
    title = f"Page {page} of {len(pages) + 1}: topics with no line on page 1, by name. {NOTES}"
    return "\n".join([title, _COLUMNS, *pages[page - 2], *more])
