"""The memory's size, health and recent activity."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import partial
from sqlite3 import Connection

from memfabric.errors import MemFabricError
from memfabric.operations.advice import tidy
from memfabric.operations.advice.tidy import TidyStep
from memfabric.operations.view.view import Workspace
from memfabric.results import rules
from memfabric.results.changes import Change
from memfabric.search.catalog import tables as catalog
from memfabric.search.catalog.tables import FileInfo
from memfabric.store.history import ledger

_SYNCED_FOLDER = re.compile(
    r"(?:dropbox|onedrive|google ?drive|my drive|icloud ?drive|mobile documents|cloudstorage|nextcloud|owncloud)\b",
    re.I,
)
_SYNC_MARKERS = (".stfolder", ".dropbox.cache")


@dataclass(frozen=True)
class Totals:
    files: int
    entries: int
    size: int


@dataclass(frozen=True)
class Status:
    now: datetime
    topics: Totals
    archive: Totals
    files_since_reorganize: int
    last_reorganize: date | None
    last_download: datetime | None
    largest: tuple[FileInfo, ...]
    oldest: tuple[FileInfo, ...]
    recent_changes: tuple[Change, ...]
    problems: tuple[str, ...]
    tidy_plan: tuple[TidyStep, ...]


@dataclass(frozen=True)
class DayOfActivity:
    day: date
    changes: int
    size: int  # Of all files, at the day's end.


def status(workspace: Workspace) -> Status:
    workspace.prepare()
    index, store, now = workspace.index, workspace.store, workspace.now()

    def survey(db: Connection) -> tuple[Totals, Totals, list[FileInfo], list[FileInfo], list[str]]:
        topics, archive = (Totals(*catalog.totals(db, archive=each)) for each in (False, True))
        largest, oldest = (
            catalog.files(db, order="largest", limit=3),
            catalog.files(db, order="oldest", limit=3),
        )
        return topics, archive, largest, oldest, catalog.problems(db)

    topics, archive, largest, oldest, problems = index.ask(survey, prepare=partial(index.refresh, force=True))
    recent, new_files, last_reorganize = [], 0, None
    try:
        recent = store.history.read(partial(ledger.changes, limit=5))
        new_files, last_reorganize = _since_reorganize(workspace)
    except MemFabricError as error:
        problems.insert(0, str(error))
    downloaded = store.state.get("last_download", float)
    return Status(
        now=now,
        topics=topics,
        archive=archive,
        files_since_reorganize=new_files,
        last_reorganize=last_reorganize,
        last_download=datetime.fromtimestamp(downloaded, UTC) if downloaded else None,
        largest=tuple(largest),
        oldest=tuple(oldest),
        recent_changes=tuple(recent),
        problems=(*_system_problems(workspace), *problems),
        tidy_plan=tuple(tidy.plan(workspace)),
    )


def activity(workspace: Workspace, days: int) -> list[DayOfActivity]:
    """The last days, oldest first."""
    today, zone = workspace.today(), workspace.zone()
    size = sum(workspace.index.ask(partial(catalog.totals, archive=each))[2] for each in (False, True))
    since = workspace.store.clock() - (days + 1) * 86400
    growth = defaultdict(list)
    for at, grown in workspace.store.history.read(partial(ledger.activity, since=since)):
        growth[datetime.fromtimestamp(at, zone).date()].append(grown)
    result = []
    for day in (today - timedelta(back) for back in range(days)):
        result.append(DayOfActivity(day, len(growth[day]), max(size, 0)))
        size -= sum(growth[day])
    return result[::-1]


def _since_reorganize(workspace: Workspace) -> tuple[int, date | None]:
    history, state = workspace.store.history, workspace.store.state
    last = history.read(ledger.last_reorganize)
    created = history.read(partial(ledger.topics_created, after=last.number if last else 0))
    if last:
        return created, last.at.astimezone(workspace.zone()).date()
    # A data dir of the original MemFabric counts these in status.json.
    try:
        day = date.fromisoformat(state.get("last_reorganize_date", str) or "")
    except ValueError:
        day = None
    return created + (state.get("files_since_last_reorganize", int) or 0), day


def _system_problems(workspace: Workspace) -> list[str]:
    store = workspace.store
    problems = list(store.state.notices())
    if aside := store.history.set_aside():
        problems.append(
            f"A damaged history was set aside as system/{aside[0].name}, and a new one begun. The memory files are "
            "not affected. Delete it when you no longer want it."
        )
    if any(store.data_dir.glob("system/grants.damaged-*.sqlite")):
        problems.append("The grants database was damaged, so clients must connect again. See `memfabric doctor`.")
    try:
        if name := workspace.rules().timezone:
            rules.zone(name)
    except MemFabricError as error:
        problems.append(f"In the rules: {error}")
    folders = [store.data_dir.resolve(), *store.data_dir.resolve().parents]
    if any(_SYNCED_FOLDER.match(each.name) or any((each / m).exists() for m in _SYNC_MARKERS) for each in folders):
        problems.append(
            "The data dir seems to be in a synced folder, which damages its databases. Move MEMFABRIC_DATA_DIR out "
            "of it, and sync only MEMFABRIC_MEMORY_DIR."
        )
    return problems + [f"{path} is ignored: {why}." for path, why in sorted(workspace.index.ignored.items())]
