"""The commands that work on the past: `log`, `undo` and `purge`."""

import sys
from dataclasses import replace
from datetime import tzinfo
from difflib import unified_diff
from typing import Annotated

from cyclopts import Parameter, validators

from memfabric.cli.shared import AsJson, open_memory, show, show_json, show_result, warn
from memfabric.errors import Invalid
from memfabric.purge import erasing, results
from memfabric.purge.targets import Request
from memfabric.settings import Settings
from memfabric.store.changes import Change, Edit
from memfabric.sync import report as sync
from memfabric.topics import history
from memfabric.topics.history import event_line
from memfabric.topics.phrasing import change_line, some
from memfabric.topics.undo import undo_reply
from memfabric.view.view import View


def log(
    name: str | None = None,
    /,
    *,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 20,
    change: int | None = None,
    since: str | None = None,
    client: str | None = None,
    text: str | None = None,
    batch: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest changes, or what one of them did.

    Parameters
    ----------
    name
        Only changes to this file, under its earlier names too. It may have been deleted.
    limit
        How many to show. 0 shows all.
    change
        Show this change's differences.
    since
        Only changes from this day or moment on, such as 2026-03-01.
    client
        Only this client's changes.
    text
        Only changes that added or removed these words.
    batch
        Each change of this import or round of sync, which is otherwise one line.
    """
    wanted: history.Conditions = {"name": name, "since": since, "client": client, "text": text, "batch": batch}
    with open_memory() as memory:
        view, zone = memory.view, memory.view.now().tzinfo
        if change is not None:
            _show_change(view.history.change(change), view.history.edits(change), zone, as_json)
            return
        if as_json:
            show_json(memory.changes(limit=limit or None, **wanted))
            return
        if name or batch:
            lines = [change_line(each, zone) for each in memory.changes(limit=limit or None, **wanted)]
        else:
            lines = [event_line(each, zone) for each in history.events(view, limit=limit or None, **wanted)]
        if lines:
            show("\n".join(lines))
        elif client and client not in (clients := list(view.history.clients())):
            warn(f"No changes by {client!r}. History has these clients: {some(clients, 20) or 'none'}.")
        else:
            warn("No such changes." if any(wanted.values()) else "No changes yet.")


def _show_change(change: Change, edits: list[Edit], zone: tzinfo | None, as_json: bool) -> None:
    lines = [change_line(change, zone)]
    for edit in edits:
        before, after = (edit.before or "").splitlines(), (edit.after or "").splitlines()
        lines += unified_diff(before, after, edit.path, edit.path, lineterm="")
    show_result({"change": change, "edits": edits}, "\n".join(lines), as_json)


def undo(
    change: int | None = None,
    /,
    *,
    import_id: Annotated[str | None, Parameter(name=["--import", "--batch"])] = None,
    as_json: AsJson = False,
) -> int:
    """Take back a change, or a whole import or round of sync. What was changed since then stays.

    Parameters
    ----------
    change
        A number from `memfabric log`.
    import_id
        The ID that `memfabric import` ended with, or that `memfabric log` shows.
    """
    with open_memory() as memory:
        if change is not None and import_id is None:
            undone = memory.undo(change)
            show_result(undone, undo_reply(undone), as_json)
            return 0
        if import_id is not None and change is None:
            result = memory.undo_import(import_id)
            show_result(result, "\n".join(result.lines()), as_json)
            return 1 if result.left else 0
    raise Invalid("Give either a change's number from `memfabric log`, or --import with an import's ID.")


def purge(
    name: str | None = None,
    /,
    *,
    ids: Annotated[list[str] | None, Parameter(name="--id")] = None,
    text: str | None = None,
    entries: bool = False,
    change: int | None = None,
    dry_run: bool = False,
    yes: bool = False,
    as_json: AsJson = False,
) -> int:
    """Erase a file, an entry or a phrase for good, from the files, rules, history and index.

    Parameters
    ----------
    name
        The file to erase, which may have been deleted already.
    ids
        The id of an entry to erase instead, with every wording it has had. Repeat it for more entries.
    text
        The phrase to erase instead, wherever it occurs, whatever its case and spacing.
    entries
        With --text, erase each entry that has the phrase, with its earlier wordings.
    change
        Erase from history what this change forgot or reworded, with its earlier wordings.
    dry_run
        Only show what would go.
    yes
        Do not ask first.
    """
    if [name, ids, text, change].count(None) != 3:
        raise Invalid("Give either a file's name, --id ID, --text PHRASE or --change NUMBER.")
    if entries and text is None:
        raise Invalid("--entries goes with --text PHRASE.")
    request = Request(text, entries, change, ids or (), () if name is None else [name])
    with open_memory() as memory:
        if dry_run:
            preview = erasing.preview(memory.view, request)
            show_json(preview) if as_json else show(results.would_purge(preview, request.what))
            return 0
        if not yes:
            request = _confirm(memory.view, request)
        result = erasing.purge(memory.view, request)
        show_json(result) if as_json else show(results.purged(result, request.what))
        sys.stdout.flush()
        for note in (*result.spared, *result.unread):
            warn(f"Not erased: {note}")
        if at_hub := memory.sync.send_purge(Settings.from_env().token):
            (warn if as_json else show)(sync.purge_line(at_hub))
    return 1 if result.unread else 0


def _confirm(view: View, request: Request) -> Request:
    """Show what would go, and return the request that the owner agrees to."""
    preview, whole = erasing.preview(view, request), replace(request, whole=True)
    wider = erasing.preview(view, whole) if request.what == "phrase" else preview
    can_widen = request.what == "phrase" and bool(preview.beyond(wider) or preview.leaves_remains)
    warn(results.question(preview, wider, request.what))
    print("[y]es, the whole [e]ntries, or [N]o: " if can_widen else "[y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip().lower()
    if can_widen and answer in ("e", "entries"):
        return whole
    if answer not in ("y", "yes"):
        raise Invalid("Nothing was erased. Answer y, or pass --yes.")
    return request
