"""The facts that open a conversation: the date, the pins, the rules, what is due, and the latest topics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo, FolderInfo
from memfabric.store.changes import Change
from memfabric.store.rules import Rules
from memfabric.store.spaces import Spaces
from memfabric.topics import tidying
from memfabric.topics.agenda import Todo, Upcoming, agenda_in
from memfabric.topics.files import File
from memfabric.view.project import Project
from memfabric.view.view import View

_MOST_PINNED = 30
_WEEK = 7 * 86400


@dataclass(frozen=True)
class Overview:
    now: datetime  # In the user's time zone.
    topics: int
    archived: int
    recent: tuple[FileInfo, ...]  # Pinned topics, then the most recently changed.
    pinned: tuple[File, ...]
    rules: Rules | None  # None if they cannot be read, which is among the problems.
    rule_and_pin_changes: tuple[Change, ...]  # From the last week.
    problems: tuple[str, ...]
    tidying_due: str  # The sentences that say that a review or tidying is due, or empty.
    spaces: Spaces
    todos: tuple[Todo, ...] = ()
    coming_up: tuple[Upcoming, ...] = ()  # The next 14 days, the soonest first.
    project: Project | None = None
    # For the listing of one folder:
    folder: str | None = None
    topics_here: int = 0  # This does not count the topics of subfolders.
    folders: tuple[FolderInfo, ...] = ()  # The folders beside and below it.


def overview_of(view: View, recent: int = 0, folder: str | None = None) -> Overview:
    """Gather the facts for an opening. With a folder, `recent` has only its own topics. An empty one is the home."""
    now = view.now()
    listed = view.spaces.home if folder == "" else folder and view.folders.named(folder)

    def survey(catalog: Catalog) -> Overview:
        pinned = catalog.files(pinned=True, limit=_MOST_PINNED)
        counts = catalog.count(archive=False), catalog.count(archive=True)
        # A problem may quote its file.
        in_files = catalog.problems_by_path(now.date())
        shown = (problem for path, problem in in_files if view.volunteers(view.spaces.shown(names.fold(path))))
        problems = (*view.folders.home_problems(), *shown)
        found = Overview(now, *counts, tuple(pinned), _pinned(view, pinned), None, (), problems, "", view.spaces)
        asked_about = catalog.within(names.folder_of(f"{listed}/")) if folder else catalog
        agenda = agenda_in(replace(view, project=None) if folder else view, asked_about)
        found = replace(found, todos=agenda.todos, coming_up=agenda.coming_up)
        if listed is None:
            return replace(found, recent=(*pinned, *catalog.files(pinned=False, order="recent", limit=recent)))
        return _of_folder(found, catalog, listed, recent, is_home=not folder)

    found = replace(view.survey(survey), tidying_due=tidying.notice(view))
    if view.project and not folder:
        found = _for_project(view, view.project, found, recent)
    try:
        found = replace(found, rules=view.rules())
        changes = view.history.changes_to_rules_and_pins(now.timestamp() - _WEEK, 100)
    except MemFabricError as error:
        return replace(found, problems=(str(error), *found.problems))
    return replace(found, rule_and_pin_changes=tuple(changes))


def _of_folder(found: Overview, catalog: Catalog, listed: str, recent: int, *, is_home: bool) -> Overview:
    folder, archive = names.folder_of(f"{listed}/"), names.is_archived(f"{listed}/")
    pinned = [] if archive else [file for file in found.recent if names.folder_of(file.path) == folder]
    files = catalog.files(
        archive=archive, pinned=None if archive else False, directly_in=folder, order="recent", limit=recent
    )
    return replace(
        found,
        recent=(*pinned, *files),
        folder=listed,
        topics_here=catalog.count(archive=archive, directly_in=folder),
        folders=() if archive else tuple((catalog if is_home else catalog.within(folder)).folders(beside=folder)),
    )


def _for_project(view: View, project: Project, found: Overview, recent: int) -> Overview:
    """Put the project's topics first, and leave only the names of the others."""
    named = (view.catalog.files(prefix=name, order="recent", limit=recent) for name in project.names)
    files = dict.fromkeys([*found.recent, *(file for each in named for file in each if project.owns(file.name))])
    shown = [file for file in files if file.pinned or project.owns(file.name)]
    others = [replace(file, description="", first_line="") for file in files if file not in shown]
    return replace(found, project=project, recent=(*shown, *others))


def _pinned(view: View, pinned: Sequence[FileInfo]) -> tuple[File, ...]:
    named = {info.path: info.name for info in pinned}  # To find them by name would list the folder.
    files = {file.path: file for file in view.files.read_these(named)}
    return tuple(File.of(name, files[path]) for path, name in named.items() if path in files)
