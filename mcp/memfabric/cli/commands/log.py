from difflib import unified_diff

from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.replies.phrasing import change_line


def command(name: str | None = None, /, *, limit: int = 20, change: int | None = None, as_json: AsJson = False) -> None:
    """Show the latest changes, or what one of them did.

    Parameters
    ----------
    name
        Only changes to this file, which may have been deleted.
    limit
        How many to show. 0 shows all.
    change
        Show this change's differences.
    """
    with open_memory() as memory:
        zone = memory.now().tzinfo
        changes = memory.changes(limit=limit or None, name=name) if change is None else [memory.change(change)]
        edits = [] if change is None else memory.edits(change)
    if as_json:
        show_json(changes if change is None else {"change": changes[0], "edits": edits})
        return
    if not changes:
        warn("No changes yet.")
    for each in changes:
        show(change_line(each, zone))
    for edit in edits:
        before, after = (edit.before or "").splitlines(), (edit.after or "").splitlines()
        show("\n".join(unified_diff(before, after, edit.path, edit.path, lineterm="")))
