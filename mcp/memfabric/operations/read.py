"""Reading files, and what a model needs to open a conversation."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from sqlite3 import Connection

from memfabric.errors import MemFabricError
from memfabric.markdown import names
from memfabric.markdown.document import Entry
from memfabric.markdown.header import Header
from memfabric.operations.advice import tidy
from memfabric.operations.view.view import PATIENCE_SECONDS, Workspace
from memfabric.results.changes import Change
from memfabric.results.rules import Rules
from memfabric.search.catalog import tables as catalog
from memfabric.search.catalog.tables import FileInfo, Order
from memfabric.store.folder import StoredFile
from memfabric.store.history import ledger

_WEEK = 7 * 86400
_MOST_PINNED = 30


@dataclass(frozen=True)
class File:
    name: str
    text: str
    version: str
    size: int
    updated: datetime
    header: Header
    entries: tuple[Entry, ...]
    backlinks: tuple[str, ...] = ()
    broken_links: tuple[str, ...] = ()


@dataclass(frozen=True)
class Overview:
    now: datetime  # In the user's time zone.
    topics: int
    archived: int
    recent: tuple[FileInfo, ...]  # Pinned topics, then the most recently changed.
    pinned: tuple[File, ...]
    rules: Rules | None  # None if they cannot be read, which is among the problems.
    rule_and_pin_changes: tuple[Change, ...]  # Of the last week.
    problems: tuple[str, ...]
    tidying_due: str  # Why, in a few words, or empty.


def read(workspace: Workspace, name: str, *, links: bool = True) -> File:
    workspace.store.settle()
    file = workspace.open(name)
    backlinks: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()

    def both_ways(db: Connection) -> tuple[tuple[str, ...], tuple[str, ...]]:
        inward = catalog.backlinks(db, names.fold(file.path)).values()
        return tuple(inward), tuple(target for _, target in catalog.broken_links(db, path=file.path))

    if links:
        with suppress(MemFabricError):
            refresh = partial(workspace.index.refresh, patience=PATIENCE_SECONDS)
            backlinks, broken = workspace.index.ask(both_ways, prepare=refresh)
    return replace(_as_read(workspace.name_of(file), file), backlinks=backlinks, broken_links=broken)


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


def listing(
    workspace: Workspace, *, archive: bool, prefix: str, order: Order, limit: int | None, offset: int
) -> list[FileInfo]:
    start = names.ARCHIVE * archive + names.kebab(prefix) if prefix else ""
    return workspace.index.ask(
        partial(catalog.files, archive=archive, prefix=start, order=order, limit=limit, offset=offset)
    )


def overview(workspace: Workspace, recent: int) -> Overview:
    now = workspace.now()

    def survey(db: Connection) -> tuple[list[FileInfo], list[FileInfo], int, int, list[str], str]:
        pinned = catalog.files(db, pinned=True, limit=_MOST_PINNED)
        others = catalog.files(db, pinned=False, order="recent", limit=recent)
        counts = catalog.count(db, archive=False), catalog.count(db, archive=True)
        return pinned, others, *counts, catalog.problems(db), tidy.reason_due(db, now.date())

    pinned, others, topics, archived, problems, due = workspace.index.ask(survey)
    pinned_files, rules, changes = [], None, []
    for info in pinned:
        with suppress(MemFabricError):
            if file := workspace.store.folder.read(info.path):  # To find it by name would list the folder.
                pinned_files.append(_as_read(info.name, file))
    try:
        rules = workspace.rules()
        week = partial(ledger.changes_to_rules_and_pins, since=now.timestamp() - _WEEK, limit=100)
        changes = workspace.store.history.read(week)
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
