"""The memory's size, health and recent activity, and what is due. It reports on every feature, so it is above them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from memfabric.errors import MemFabricError
from memfabric.importing import digest
from memfabric.search.catalog.queries import Catalog
from memfabric.search.results import FileInfo, Totals
from memfabric.settings import time_zone
from memfabric.store.changes import Event, Filter
from memfabric.sync import report as sync_replies
from memfabric.sync.report import SyncStatus
from memfabric.sync.service import Sync
from memfabric.text import for_model
from memfabric.topics import tidying
from memfabric.topics.history import event_line
from memfabric.topics.phrasing import counted, size, within
from memfabric.topics.review import due
from memfabric.topics.tidying import TidyStep
from memfabric.view.folders import held_back_message
from memfabric.view.view import View

_SYNCED_FOLDER = re.compile(
    r"(?:dropbox|onedrive|google ?drive|my drive|icloud ?drive|mobile documents|cloudstorage|nextcloud|owncloud)\b",
    re.I,
)
_SYNC_MARKERS = (".stfolder", ".dropbox.cache")


@dataclass(frozen=True, kw_only=True)
class Status:
    now: datetime
    topics: Totals
    archive: Totals
    largest: tuple[FileInfo, ...]
    oldest: tuple[FileInfo, ...]
    problems: tuple[str, ...]
    # These four keep their defaults if history cannot be read.
    files_since_reorganize: int = 0
    last_reorganize: date | None = None
    recent_events: tuple[Event, ...] = ()  # An import or a captured conversation counts as one.
    chats_to_digest: int = 0
    last_download: datetime | None = None
    tidy_plan: tuple[TidyStep, ...] = ()
    review_due: str = ""  # Why a review is due, if one is.
    sync: SyncStatus | None = None  # None unless the memory is a replica.
    is_confined: bool = False  # It then tells of some folders only, and not of backups.


@dataclass(frozen=True)
class DayOfActivity:
    day: date
    changes: int
    size: int  # The bytes of all files at the day's end.


def status(view: View) -> Status:
    view.prepare()

    def of_files(catalog: Catalog) -> Status:
        return Status(
            now=view.now(),
            topics=catalog.totals(archive=False),
            archive=catalog.totals(archive=True),
            largest=tuple(catalog.files(order="largest", limit=3)),
            oldest=tuple(catalog.files(order="oldest", limit=3)),
            problems=tuple(catalog.problems(view.today())),
        )

    found = view.survey(of_files)
    try:
        new_files, last_reorganize = _since_reorganize(view)
        found = replace(
            found,
            files_since_reorganize=new_files,
            last_reorganize=last_reorganize,
            recent_events=tuple(view.history.events(Filter(), limit=5)),
            chats_to_digest=digest.count_due(view),
        )
    except MemFabricError as error:
        found = replace(found, problems=(str(error), *found.problems))
    downloaded = None if view.access.is_confined else view.state.get("last_download", float)
    return replace(
        found,
        problems=(*_system_problems(view), *_folder_problems(view), *found.problems),
        last_download=datetime.fromtimestamp(downloaded, UTC) if downloaded else None,
        tidy_plan=tuple(tidying.plan(view)),
        review_due=due.why_due(view),
        sync=Sync(view).status(),
        is_confined=view.access.is_confined,
    )


def note_download(view: View) -> None:
    """Record that a backup has just been taken, so that the status can show its age."""
    if not view.access.is_confined:  # A part of the memory is no backup.
        view.state.set(last_download=float(view.clock()))


def activity(view: View, days: int = 90) -> list[DayOfActivity]:
    """Return the last days, the oldest first."""
    today, zone = view.today(), view.zone()
    size = sum(view.survey(partial(Catalog.totals, archive=each)).size for each in (False, True))
    since = view.clock() - (days + 1) * 86400
    growth = defaultdict(list)
    for at, grown in view.history.activity(since=since):
        growth[datetime.fromtimestamp(at, zone).date()].append(grown)
    result = []
    for day in (today - timedelta(back) for back in range(days)):
        result.append(DayOfActivity(day, len(growth[day]), max(size, 0)))
        size -= sum(growth[day])
    return result[::-1]


def _since_reorganize(view: View) -> tuple[int, date | None]:
    """Return how many topics were created since the last reorganize, and its day."""
    last, created = view.history.last_reorganize()
    if last:
        return created, last.at.astimezone(view.zone()).date()
    if view.access.is_confined:
        return created, None
    # A data dir of the original MemFabric counts these in status.json.
    try:
        day = date.fromisoformat(view.state.get("last_reorganize_date", str) or "")
    except ValueError:
        day = None
    return created + (view.state.get("files_since_last_reorganize", int) or 0), day


def _system_problems(view: View) -> list[str]:
    if view.access.is_confined:
        return []
    problems = list(view.state.notices())
    if aside := view.history.set_aside():
        problems.append(
            f"A damaged history was set aside as system/{aside[0].name}, and a new one begun. The memory files are not "
            "affected. Delete it when you no longer want it."
        )
    if any(view.data_dir.glob("system/grants.damaged-*.sqlite")):
        problems.append("The grants database was damaged, so clients must connect again. See `memfabric doctor`.")
    try:
        if name := view.rules().timezone:
            time_zone(name)
    except MemFabricError as error:
        problems.append(f"In the rules: {error}")
    if any(map(_is_synced, [view.data_dir.resolve(), *view.data_dir.resolve().parents])):
        problems.append(
            "The data dir seems to be in a synced folder, which damages its databases. Move MEMFABRIC_DATA_DIR out of "
            "it, and sync only MEMFABRIC_MEMORY_DIR."
        )
    return problems


def _is_synced(folder: Path) -> bool:
    return bool(_SYNCED_FOLDER.match(folder.name)) or any((folder / marker).exists() for marker in _SYNC_MARKERS)


def _folder_problems(view: View) -> list[str]:
    missing = [folder for folder in view.spaces.folders if view.folders.directory(folder) is None]
    return [
        *(
            f"This connection was given the folder {folder}, which is missing or is hidden by .memfabricignore."
            for folder in missing
        ),
        *view.folders.home_problems(),
        *map(held_back_message, view.folders.held_back()),
        *(f"{path} is ignored: {why}." for path, why in sorted(view.files.ignored.items())),
    ]


def reply(status: Status) -> str:
    """Word the status for a model or a terminal."""
    zone = status.now.tzinfo
    last = status.last_reorganize
    since = f"the last reorganize, on {last}" if last else "the start (never reorganized)"
    downloaded = f"{_age(status.now - status.last_download)} ago" if status.last_download else "never"
    backup = "" if status.is_confined else f" Last backup download: {downloaded}."
    lines = [
        f"Today is {status.now.date()}. Topics: {_totals(status.topics)}. Archive: {_totals(status.archive)}.",
        f"New files since {since}: {status.files_since_reorganize}.{backup}",
    ]
    if status.sync:
        lines += sync_replies.status_lines(status.sync)
    if status.largest:
        largest = (f"{file.name} ({size(file.size)})" for file in status.largest)
        oldest = (f"{file.name} ({file.told or file.updated.astimezone(zone).date()})" for file in status.oldest)
        lines += [f"Largest: {', '.join(largest)}.", f"Longest untouched: {', '.join(oldest)}."]
    if status.recent_events:
        lines += ["Recent changes:", *(f"- {event_line(event, zone)}" for event in status.recent_events)]
    if status.problems:
        shown = within((f"- {problem}" for problem in status.problems), 4000)
        left = len(status.problems) - len(shown)
        lines += [f"Problems{for_model(' to tell the user about')}:", *shown]
        if left:
            lines.append(f"- and {left} more, which `memfabric status --json` lists")
    lines += tidying.digest_offer(status.chats_to_digest)
    if status.review_due:
        advice = for_model(" To tidy, do that first: start(review=true).")
        lines.append(f"A review is due ({status.review_due}).{advice}")
    if status.tidy_plan:
        lines += tidying.plan_lines(status.tidy_plan)
    elif not status.review_due:
        advice = for_model(" start(review=true) looks for outdated entries.")
        lines.append(f"Nothing needs tidying that the server can see.{advice}")
    return "\n".join(lines)


def _totals(totals: Totals) -> str:
    if not totals.files:
        return "none"
    return f"{counted(totals.files, 'file')}, {counted(totals.entries, 'entry')}, {size(totals.size)}"


def _age(age: timedelta) -> str:
    minutes = max(0, int(age.total_seconds() // 60))
    if minutes < 120:
        return counted(minutes, "minute")
    return counted(minutes // 60, "hour") if age.days < 2 else counted(age.days, "day")
