"""Reading files, and what a model needs to open a conversation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from memfabric.errors import MemFabricError
from memfabric.markdown import links, names
from memfabric.search.catalog.links import Links
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo
from memfabric.store.file import StoredFile
from memfabric.topics import tidying
from memfabric.topics.agenda import agenda_in
from memfabric.topics.linking import broken_links
from memfabric.topics.results.files import File, Overview
from memfabric.view.project import Project
from memfabric.view.view import View

_MOST_PINNED = 30
_WEEK = 7 * 86400


def read(view: View, name: str, *, links: bool = True, exact: bool = False) -> File:
    view.files.recover()
    file = view.files.open(name, guess=not exact)
    backlinks: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()

    def both_ways(catalog: Catalog) -> tuple[tuple[str, ...], tuple[str, ...]]:
        found = Links(catalog)
        nowhere = {names.fold(target) for _, _, target in broken_links(view, found, file.path)}
        return tuple(found.backlinks(file).values()), tuple(sorted(nowhere))

    if links:
        with suppress(MemFabricError):
            backlinks, broken = view.survey(both_ways, wait=False)
    return replace(_as_read(view.files.name_of(file.path), file), backlinks=backlinks, broken_links=broken)


def link_targets(view: View, name: str) -> dict[str, str]:
    """For each link of a file, by its target as written, the name of the file that it leads to."""
    file = view.files.open(name, guess=True)
    written = {link.file for link in links.find(file.document) if link.is_to_note}
    found = view.survey(lambda catalog: {target: Links(catalog).resolve(file.path, target) for target in written})
    return {target: view.files.name_of(each.path) for target, each in found.items() if each}


def _as_read(name: str, file: StoredFile) -> File:
    return File(
        name=name,
        text=file.text,
        version=file.version,
        size=file.size,
        updated=datetime.fromtimestamp(file.modified).astimezone(),
        header=file.document.header,
        entries=file.document.entries,
    )


def listing(view: View, *, archive: bool, prefix: str, folder: str | None, below: bool, **page: Any) -> list[FileInfo]:
    meant = None if folder is None else view.folders.named(folder)
    if meant and names.is_archived(f"{meant}/"):
        archive, below, meant = True, False, names.folder_of(f"{meant}/")
    directly_in = None if below else view.spaces.home if meant is None else meant
    which = {"archive": archive, "prefix": names.kebab(prefix), "directly_in": directly_in, **page}
    return view.survey(lambda catalog: catalog.within(meant).files(**which))


def overview(view: View, recent: int, folder: str | None) -> Overview:
    """Gather the facts for an opening. With a folder, `recent` has only its own topics. An empty one is the home."""
    now = view.now()
    listed = view.spaces.home if folder == "" else folder and view.folders.named(folder)

    def survey(catalog: Catalog) -> Overview:
        pinned = catalog.files(pinned=True, limit=_MOST_PINNED)
        counts = catalog.count(archive=False), catalog.count(archive=True)
        problems = (*view.folders.home_problems(), *catalog.problems(now.date()))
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
    return tuple(_as_read(name, files[path]) for path, name in named.items() if path in files)
