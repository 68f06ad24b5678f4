from datetime import tzinfo
from difflib import unified_diff
from typing import Any

from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.store.changes import Change, Edit
from memfabric.topics import history
from memfabric.topics.history import event_line
from memfabric.topics.phrasing import change_line, some


def command(
    name: str | None = None,
    /,
    *,
    limit: int = 20,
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
    wanted: dict[str, Any] = {"name": name, "since": since, "client": client, "text": text, "batch": batch}
    with open_memory() as memory:
        zone = memory.view.now().tzinfo
        if change is not None:
            _show_change(memory.view.history.change(change), memory.view.history.edits(change), zone, as_json)
        elif as_json:
            show_json(memory.changes(limit=limit or None, **wanted))
        else:
            if name or batch:
                lines = [change_line(each, zone) for each in memory.changes(limit=limit or None, **wanted)]
            else:
                lines = [event_line(each, zone) for each in history.events(memory.view, limit=limit or None, **wanted)]
            if lines:
                show("\n".join(lines))
            elif client and client not in (clients := list(memory.view.history.clients())):
                warn(f"No changes by {client!r}. History has these clients: {some(clients, 20) or 'none'}.")
            else:
                warn("No such changes." if any(wanted.values()) else "No changes yet.")


def _show_change(change: Change, edits: list[Edit], zone: tzinfo | None, as_json: bool) -> None:
    if as_json:
        show_json({"change": change, "edits": edits})
        return
    show(change_line(change, zone))
    for edit in edits:
        before, after = (edit.before or "").splitlines(), (edit.after or "").splitlines()
        show("\n".join(unified_diff(before, after, edit.path, edit.path, lineterm="")))
