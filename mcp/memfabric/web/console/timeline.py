"""Who changed what and when, and taking it back."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import groupby, islice

from starlette.responses import Response

from memfabric.errors import NotFound
from memfabric.replies.pages import diffs, wording
from memfabric.replies.pages.urls import url
from memfabric.results.changes import Change, Edit
from memfabric.results.files import is_archived
from memfabric.results.purge import can_be_purged
from memfabric.web.console.paging import Pager, into_pages
from memfabric.web.console.visit import Visit, go

# What `done` says in place of a change's number, when a form has made no change.
NOTHING, KNOWN = "nothing", "known"

_EVENTS_A_PAGE = 25
_LINES_A_PAGE = 500
_PREVIEW_LINES = 6
_MOST_UNDOS_APART = 3


@dataclass(frozen=True)
class Event:
    """A change, or several in a row that belong to one import or are all undos."""

    changes: list[Change]
    preview: list[diffs.Line]
    more_lines: int = 0


def changes(visit: Visit) -> Response:
    name, batch = visit.text("name") or None, visit.text("import") or None
    found = _newest_first(visit, name, batch)
    each = visit.text("each")
    runs = ([change] for change in found) if name or batch or each else _runs(found)
    events = [_event(visit, run) for run in islice(runs, _EVENTS_A_PAGE)]
    zone = visit.memory.now().tzinfo
    days: dict[date, list[Event]] = defaultdict(list)
    for event in events:
        days[event.changes[0].at.astimezone(zone).date()].append(event)
    same = {"name": name, "import": batch, "each": each}
    older = next(runs, None) and url("/history", before=events[-1].changes[-1].number, **same)
    return visit.show("history", days=days, name=name, batch=batch, each=each, older=older, done=just_done(visit))


def change(visit: Visit) -> Response:
    change = visit.memory.change(visit.number("number"))
    edits = visit.memory.edits(change.number)
    touches = {touch.path: touch for touch in change.files}
    # An empty file has no line to show, and must still be named.
    lines = [
        (touches[edit.path], line)
        for edit in edits
        for line in diffs.lines(edit.before, edit.after) or [diffs.Line("gap")]
    ]
    pages = into_pages(lines, lambda each: len(each[1].text), most=_LINES_A_PAGE)
    pager = Pager.at(visit.number("page"), len(pages), lambda n: url(f"/history/{change.number}", page=n))
    files = [
        (touch, [line for _, line in run]) for touch, run in groupby(pages[pager.number - 1], lambda each: each[0])
    ]
    # The text of a file that was renamed or merged lives on.
    is_moved = change.action == "reorganize" and any(edit.after for edit in edits)
    deleted = [wording.file_of(touch) for touch, _ in files if touch.kind == "deleted" and not is_moved]
    return visit.show("change", change=change, files=files, pager=pager, forgotten=forgotten(edits), deleted=deleted)


def undo(visit: Visit) -> Response:
    return go(url("/history", done=visit.memory.undo(visit.number("number")).change or NOTHING))


def undo_import(visit: Visit) -> Response:
    return visit.show("import-undone", result=visit.memory.undo_import(visit.text("import")))


def just_done(visit: Visit) -> Change | None:
    """The change that the last form made, for the next page to confirm."""
    if visit.text("done") in (NOTHING, KNOWN):
        return None
    with suppress(NotFound):
        return visit.memory.change(number) if (number := visit.number("done")) else None
    return None


def latest(visit: Visit, name: str) -> Event | None:
    found = visit.memory.changes(limit=1, name=name)
    return _event(visit, found) if found else None


def forgotten(edits: list[Edit]) -> list[str]:
    """The passages that a change took out of its files, and put in none of them."""
    passages = (
        each for edit in edits if edit.after is not None for each in diffs.removed_passages(edit.before, edit.after)
    )
    left = "\n".join(edit.after or "" for edit in edits)
    return [
        passage
        for passage in dict.fromkeys(passages)
        if can_be_purged(passage) and not all(line in left for line in passage.splitlines())
    ]


def _newest_first(visit: Visit, name: str | None, batch: str | None) -> Iterator[Change]:
    before = visit.number("before") or None
    while found := visit.memory.changes(limit=_EVENTS_A_PAGE + 1, before=before, name=name, batch=batch):
        yield from found
        before = found[-1].number


def _runs(found: Iterator[Change]) -> Iterator[list[Change]]:
    """An import is many changes, and so is undoing it."""
    for _, group in groupby(found, lambda each: each.batch or (each.action == "undo" and [each.client]) or each.number):
        run = list(group)
        yield from [run] if run[0].batch or len(run) > _MOST_UNDOS_APART else ([change] for change in run)


def _event(visit: Visit, changes: list[Change]) -> Event:
    change = changes[0]
    # Archive files and imports can be many megabytes, which only a change's own page has time for.
    in_archive = any(is_archived(touch.path) for touch in change.files)
    if change.batch or changes[1:] or in_archive or len(change.files) > 2:
        return Event(changes, [])
    edits = visit.memory.edits(change.number)
    if len(edits) == 2 and {edit.before for edit in edits} == {edit.after for edit in edits}:
        return Event(changes, [])  # A rename.
    lines = [
        line
        for edit in edits
        for line in diffs.lines(edit.before, edit.after)
        if line.kind in ("added", "removed")
        and (line.changed or line.says_something)
        and not wording.is_own_title(line.text, edit.path)
    ]
    return Event(changes, lines[:_PREVIEW_LINES], max(0, len(lines) - _PREVIEW_LINES))
