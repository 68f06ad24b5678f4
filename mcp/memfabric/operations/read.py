"""Reading files, and what a model needs to open a conversation."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.operations.advice import tidy
from memfabric.operations.view.view import View
from memfabric.results.files import File, FileInfo, Order, Overview
from memfabric.search.catalog.queries import Catalog
from memfabric.store.file import StoredFile

_WEEK = 7 * 86400
_MOST_PINNED = 30


def read(view: View, name: str, *, links: bool = True) -> File:
    view.files.settle()
    file = view.files.open(name)
    backlinks: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()

    def both_ways(catalog: Catalog) -> tuple[tuple[str, ...], tuple[str, ...]]:
        inward = catalog.backlinks(names.fold(file.path)).values()
        return tuple(inward), tuple(target for _, target in catalog.broken_links(path=file.path))

    if links:
        with suppress(MemFabricError):
            backlinks, broken = view.survey(both_ways, wait=False)
    return replace(_as_read(view.files.name_of(file.path), file), backlinks=backlinks, broken_links=broken)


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


def listing(view: View, *, archive: bool, prefix: str, order: Order, limit: int | None, offset: int) -> list[FileInfo]:
    start = names.ARCHIVE * archive + names.kebab(prefix) if prefix else ""
    return view.survey(partial(Catalog.files, archive=archive, prefix=start, order=order, limit=limit, offset=offset))


def overview(view: View, recent: int) -> Overview:
    now = view.now()

    def survey(catalog: Catalog) -> tuple[list[FileInfo], list[FileInfo], int, int, list[str], str]:
        pinned = catalog.files(pinned=True, limit=_MOST_PINNED)
        others = catalog.files(pinned=False, order="recent", limit=recent)
        counts = catalog.count(archive=False), catalog.count(archive=True)
        return pinned, others, *counts, catalog.problems(), tidy.reason_due(catalog, now.date())

    pinned, others, topics, archived, problems, due = view.survey(survey)
    pinned_files, rules, changes = [], None, []
    for info in pinned:
        with suppress(MemFabricError):
            if file := view.files.read(info.path):  # To find it by name would list the folder.
                pinned_files.append(_as_read(info.name, file))
    try:
        rules = view.rules()
        changes = view.history.changes_to_rules_and_pins(now.timestamp() - _WEEK, 100)
    except MemFabricError as error:
        problems.insert(0, str(error))
    return Overview(
        now,
        topics,
        archived,
        (*pinned, *others),
        tuple(pinned_files),
        rules,
        tuple(changes),
        tuple(problems),
        due,
    )
