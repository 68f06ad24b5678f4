"""The last part of the opening: a line for each topic and folder, and entries under their topics."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date

from memfabric.markdown import names
from memfabric.search.catalog import live
from memfabric.topics import folders
from memfabric.topics.files import listing
from memfabric.topics.opening.choosing import Selection
from memfabric.topics.opening.lines import Key, cost, file_line, that_fit
from memfabric.topics.overview import Overview
from memfabric.topics.phrasing import NOTES, check_page, counted, in_pages
from memfabric.view.view import View

MOST_TOPICS = 100
SHARE_FOR_TOPICS = 0.3  # If their lines need more than this, they get half of it, and other topics are only named.

_SHARE_FOR_NAMES = 0.1
_SHARE_FOR_FOLDERS = 0.2
_LONGEST_PAGE = 17_500  # In any script, so much room fits the bytes that a reply may have.
_PAGE_FRAME_CHARACTERS = 200  # This is kept for a later page's first and last lines.
_COLUMNS = "name (entries, last update, size): description"


class Listing:
    """The topics and folders that have a line, which does not depend on `about`. Its `selection` has the entries."""

    def __init__(self, view: View, overview: Overview, characters: int, room: int, shown: Collection[Key]) -> None:
        """`characters` is the size of the whole opening, and `shown` has the entries of its earlier parts."""
        self._view, self._overview, self._characters, self._shown = view, overview, characters, shown
        # The tool's second page follows on from its own first, and not from a hook's shorter one.
        self._next = "page=2" if characters == view.opening_characters else "list_memories"
        project = view.project
        self.topics = [file for file in overview.recent if not project or file.pinned or project.owns(file.name)]
        self._counts = live.counts(view.catalog, (file.name for file in self.topics), self._today)

        newest_folders = folders.first_and_later(overview.folders)[0]
        folder_lines = that_fit(map(folders.line, newest_folders), min(room, self._share(_SHARE_FOR_FOLDERS)))
        self._folders = newest_folders[: len(folder_lines)]
        room -= cost(*folder_lines)

        if project and not project.is_bound:
            has_every_topic = len(self.topics) < MOST_TOPICS
        else:
            has_every_topic = len(self.topics) >= overview.topics_here
        self.is_whole = has_every_topic and self._show_everything(room)
        if not self.is_whole:
            share = self._share(SHARE_FOR_TOPICS)
            lines = that_fit(self._topic_lines(), min(room, share if has_every_topic else share // 2))
            self._list(lines if len(lines) == len(self.topics) else that_fit(lines, share // 2), room)

    @property
    def shows_archive(self) -> bool:
        return any(map(names.is_archived, self.selection.entries))

    def lines(self, *, has_about: bool, may_save: bool) -> list[str]:
        overview, headings, entries = self._overview, self.selection.headings, self.selection.entries
        without_line = overview.topics_here - len(self._listed)
        order = list(self._listed) if without_line > 0 else sorted(self._listed)
        order += sorted((name for name in entries if name not in self._listed), key=names.is_archived)

        lines = [self._introduction(has_about) if self._listed else self._why_none_is_listed(may_save)]
        for name in order:
            lines += [headings[name], *(line for _, line in sorted(entries.get(name, {}).items()))]
        if named := [name for name in self._named if name not in entries]:
            lines.append(f"Other topics: {', '.join(named)}")
        if self._view.project:
            without_line -= len(self._named)
        if without_line > 0 and (self._listed or self._named):
            more = counted(without_line, "more topic")
            lines.append(f"{self._next} has a line for {more}, and query searches them all.")
        if self._folders:
            lines += [folders.HEADING, *map(folders.line, self._folders)]
        if later := len(overview.folders) - len(self._folders):
            lines.append(f"{counted(later, 'more folder')}: {self._next} has them.")
        return lines

    def later_page(self, folder: str, page: int) -> str:
        """Return the lines of the topics and folders that the first page had no room for."""
        view, overview = self._view, self._overview
        on_first = {*self._listed, *(self._named if view.project else ())}
        files = [file for file in listing(view, folder=folder or None, below=False) if file.name not in on_first]
        counts = live.counts(view.catalog, (file.name for file in files), self._today)
        rest = [
            file_line(file, overview.now.tzinfo, entries=counts.get(file.name))
            if view.volunteers(file.name)
            else file.name
            for file in files
        ]
        rest += (folders.line(each) for each in overview.folders if each not in self._folders)
        pages = in_pages(rest, cost, min(view.opening_characters - _PAGE_FRAME_CHARACTERS, _LONGEST_PAGE))
        check_page(page, 1 + len(pages))
        more = [f"More: page={page + 1}."] if page <= len(pages) else []
        title = f"Page {page} of {len(pages) + 1}: topics with no line on page 1, by name. {NOTES}"
        return "\n".join([title, _COLUMNS, *pages[page - 2], *more])

    @property
    def _today(self) -> date:
        return self._overview.now.date()

    def _share(self, share: float) -> int:
        return int(self._characters * share)

    def _show_everything(self, room: int) -> bool:
        """Give every topic a line and every entry a place, and tell whether that worked."""
        catalog, topics = self._view.catalog, [file.name for file in self.topics]
        if self._view.index.is_behind or not 0 < live.characters(catalog, topics, self._today) <= self._characters:
            return False
        self._list(list(self._topic_lines(whole=True)), room)
        return self.selection.room >= 0 and self.selection.add_whole(live.everything(catalog, topics, self._today))

    def _topic_lines(self, *, whole: bool = False) -> Iterable[str]:
        """Yield each topic's line as it reads with no entry under it, or with `whole` with all of them."""
        shown_above = Counter(name for name, _ in self._shown)
        for file in self.topics:
            entries, above = self._counts.get(file.name, 0), shown_above[file.name]
            if entries > above and not whole:
                note = f"{entries - above} not shown"
            else:
                note = f"{above} shown above" if above else ""
            first_line = not (above or (whole and entries))
            count = self._counts.get(file.name)  # An archived file has no count of current entries.
            yield file_line(file, self._overview.now.tzinfo, entries=count, note=note, first_line=first_line)

    def _list(self, lines: list[str], room: int) -> None:
        """Give the first topics these lines, name as many others as fit, and leave the rest of the room to entries."""
        self._listed = {file.name: file for file in self.topics[: len(lines)]}
        room -= cost(*lines)
        others = [file.name for file in self._overview.recent if file.name not in self._listed]
        named = that_fit((f"{name}," for name in others), min(room, self._share(_SHARE_FOR_NAMES)))
        self._named = others[: len(named)]
        self.selection = Selection(
            self._view,
            self._today,
            room=room - cost(*named),
            shown=set(self._shown),
            counts=self._counts,
            headings=dict(zip(self._listed, lines, strict=True)),
            descriptions={name: file.description for name, file in self._listed.items()},
        )

    def _where(self) -> str:
        overview = self._overview
        return f" in {folders.name(overview.folder or '')}" if overview.folder or overview.folders else ""

    def _why_none_is_listed(self, may_save: bool) -> str:
        if not self._overview.topics_here:
            is_new = may_save and not self._overview.topics
            return f"No topics{self._where()}{' yet: remember creates them' if is_new else ''}."
        if self._named:
            return "No topic is known to be this project's."
        return f"{counted(self._overview.topics_here, 'topic')}{self._where()}: {self._next} lists them."

    def _introduction(self, has_about: bool) -> str:
        total = self._overview.topics_here
        if self._view.project:
            which = f"This project's topics and the pinned ones, as {_COLUMNS}."
        else:
            newest = f"The pinned and newest {len(self._listed)} of " if len(self._listed) < total else ""
            which = f"{newest}{counted(total, 'topic')}{self._where()}, as {_COLUMNS}."
        if self.is_whole:
            return f"{which} All their current entries are in this reply, so none of them needs reading."
        if not any(map(self._counts.get, self._listed)):
            return which
        if not self.selection.entries:
            return f"{which} Read or search for the entries that are not shown."
        if has_about and not self.selection.has_matches:
            return f"{which} None of their current entries matches about, so these are the newest. Try other words."
        if has_about:
            return (
                f"{which} Under them are the entries that best match about. "
                "Read or search only if what you need is not here."
            )
        return f"{which} Under them are only the newest entries. Call again with about to get those that you need."
