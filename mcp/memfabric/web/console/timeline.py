"""Who changed what and when, and taking it back."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date
from functools import partial
from itertools import groupby

from starlette.responses import Response

from memfabric.importing.undo import has_anything_to_undo
from memfabric.markdown import names
from memfabric.purge import targets
from memfabric.store.changes import Change, Edit, Event
from memfabric.topics import history
from memfabric.topics.undo import restore as restore_file
from memfabric.web.console.page_request import PageRequest, done, page_of, redirect
from memfabric.web.console.rendering import diffs, wording
from memfabric.web.places import file_url, url

_EVENTS_A_PAGE = 25
_DELETED_A_PAGE = 50
_LINES_A_PAGE = 500
_MOST_CHANGES_SEARCHED = 50


def changes(request: PageRequest) -> Response:
    memory, name, batch = request.memory, request.text("name") or None, request.text("import") or None
    limit, before = _EVENTS_A_PAGE + 1, request.number("before") or None
    if batch or request.text("each"):
        events = [_as_event(each) for each in memory.changes(limit=limit, before=before, name=name, batch=batch)]
    else:
        client, text = request.text("client") or None, request.text("q").strip() or None
        events = history.events(
            memory.view, limit=limit, before=before, name=name, client=client, since=request.day("since"), text=text
        )
    zone = memory.view.now().tzinfo
    days: dict[date, list[Event]] = defaultdict(list)
    for event in events[:_EVENTS_A_PAGE]:
        days[event.latest.at.astimezone(zone).date()].append(event)
    return request.show(
        "history",
        days=days,
        name=name,
        batch=batch,
        can_undo=bool(batch and has_anything_to_undo(memory.view, batch)),
        kind=next((Event.kind_of(event.latest) for event in events), ""),
        clients=sorted(memory.view.history.clients(), key=str.casefold),
        preview=partial(preview, request),
        older_than=events[-2].latest.number if len(events) == limit else None,
    )


def change(request: PageRequest) -> Response:
    change = request.memory.view.history.change(request.number("number"))
    edits = request.memory.view.history.edits(change.number)
    touches = {touch.path: touch for touch in change.files}
    # An empty file has no line to show, and must still be named.
    lines = [
        (touches[edit.path], line)
        for edit in edits
        for line in diffs.lines(edit.before, edit.after) or [diffs.Line("gap")]
    ]
    shown, pager = page_of(lines, request.number("page"), most=_LINES_A_PAGE, length=lambda each: len(each[1].text))
    files = [(touch, [line for _, line in run]) for touch, run in groupby(shown, lambda each: each[0])]
    # The text of a file that was renamed or merged lives on.
    is_moved = change.action == "reorganize" and any(edit.after for edit in edits)
    deleted = [wording.file_of(touch) for touch, _ in files if touch.kind == "deleted" and not is_moved]
    removed = targets.forgotten(request.memory.view, change.number)
    return request.show("change", change=change, files=files, pager=pager, forgotten=removed, deleted=deleted)


def undo(request: PageRequest) -> Response:
    change = request.memory.view.history.change(request.number("number"))
    # One that is undone already, as from a page that was left open, has what was asked for.
    return done(request.back("/history"), change.undone_by or request.memory.undo(change.number).change)


def undo_import(request: PageRequest) -> Response:
    result = request.memory.undo_import(request.text("import"))
    if request.text("back") and result.files and not result.left:
        return redirect(request.back("/history"))
    return request.show("import-undone", result=result)


def deleted(request: PageRequest) -> Response:
    offset = request.number("offset")
    files = history.deleted(request.memory.view, limit=_DELETED_A_PAGE + 1, offset=offset)
    older = files[_DELETED_A_PAGE:] and url("/deleted", offset=offset + _DELETED_A_PAGE)
    return request.show("deleted", files=files[:_DELETED_A_PAGE], older=older)


def restore(request: PageRequest) -> Response:
    result = restore_file(request.memory.view, request.text("name"), change=request.number("change") or None)
    return done(file_url(result.files[0]), result.change)


def latest_change(request: PageRequest, name: str, matches: Callable[[Edit], bool]) -> Change | None:
    """Find the latest of a file's recent changes that has a matching edit."""
    for change in request.memory.changes(limit=_MOST_CHANGES_SEARCHED, name=name):
        if any(map(matches, request.memory.view.history.edits(change.number))):
            return change
    return None


def preview(request: PageRequest, event: Event) -> list[diffs.Line]:
    """Return the lines that say what a small change did. Only a change's own page has time for a large one."""
    change = event.latest
    is_large = event.changes > 1 or change.batch or change.action == "review" or len(change.files) > 2
    if is_large or any(touch.into or names.is_archived(touch.path) for touch in change.files):
        return []
    return [
        line
        for edit in request.memory.view.history.edits(change.number)
        for line in diffs.changed(edit.before, edit.after)
        if (line.changed or line.says_something) and not _is_own_title(line.text, edit.path)
    ]


def _is_own_title(line: str, path: str) -> bool:
    """Tell whether a line is the title that a new file is given."""
    return line == f"# {names.title(path, line.removeprefix('# '))}"


def _as_event(change: Change) -> Event:
    undone = bool(change.undone_by)
    files = tuple(wording.files_of([change]))
    return Event("change", change, change.number, 1, undone, "undone" if undone else "standing", files, len(files))
