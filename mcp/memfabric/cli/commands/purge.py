import sys
from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.errors import Invalid
from memfabric.purge import erasing, results
from memfabric.purge.targets import Request
from memfabric.settings import Settings
from memfabric.sync import report as sync
from memfabric.view.view import View


def command(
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
