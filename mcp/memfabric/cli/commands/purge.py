import sys

from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.purge import replies as say
from memfabric.purge.results import Purged, PurgePreview
from memfabric.settings import Settings
from memfabric.sync import replies as sync


def command(
    name: str | None = None,
    /,
    *,
    text: str | None = None,
    entries: bool = False,
    change: int | None = None,
    dry_run: bool = False,
    yes: bool = False,
    as_json: AsJson = False,
) -> int:
    """Erase a file, a phrase or an entry for good, from the files, rules, history and index.

    Parameters
    ----------
    name
        The file to erase, which may have been deleted already.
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
    if [name, text, change].count(None) != 2:
        raise Invalid("Give either a file's name, --text PHRASE or --change NUMBER.")
    if entries and text is None:
        raise Invalid("--entries goes with --text PHRASE.")
    what: say.What = "entries" if entries else "phrase" if text is not None else "change" if name is None else "file"
    with open_memory() as memory:
        if dry_run or not yes:
            preview = _preview(memory, name, text, change, entries)
            if dry_run:
                show_json(preview) if as_json else show(say.would_purge(preview, what))
                return 0
            whole = _preview(memory, name, text, change, True) if what == "phrase" else preview
            what = _confirm(preview, whole, what)
        if name is not None:
            result = memory.purge(name)
        elif change is not None:
            result = memory.purge_change(change)
        else:
            result = memory.purge_text(text or "", entries=what == "entries")
        _report(result, what, as_json)
        if at_hub := memory.sync.send_purge(Settings.from_env().token):
            (warn if as_json else show)(sync.purge_line(at_hub))
    return 1 if result.unread else 0


def _report(result: Purged, what: say.What, as_json: bool) -> None:
    show_json(result) if as_json else show(say.purged(result, what))
    sys.stdout.flush()
    for note in (*result.spared, *result.unread):
        warn(f"Not erased: {note}")


def _preview(memory: Memory, name: str | None, text: str | None, change: int | None, entries: bool) -> PurgePreview:
    if name is not None:
        return memory.preview_purge(name)
    if change is not None:
        return memory.preview_purge_change(change)
    return memory.preview_purge_text(text or "", entries=entries)


def _confirm(preview: PurgePreview, whole: PurgePreview, what: say.What) -> say.What:
    more = preview.beyond(whole)
    can_widen = what == "phrase" and bool(more or preview.leaves_remains)
    warn(say.question(preview, more, what))
    print(say.choices(can_widen=can_widen), end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip().lower()
    if can_widen and answer in ("e", "entries"):
        return "entries"
    if answer not in ("y", "yes"):
        raise Invalid("Nothing was erased. Answer y, or pass --yes.")
    return what
