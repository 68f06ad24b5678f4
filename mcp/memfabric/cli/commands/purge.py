import sys

from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.errors import Invalid
from memfabric.replies.phrasing import counted
from memfabric.replies.purge import purged


def command(name: str | None = None, /, *, text: str | None = None, yes: bool = False, as_json: AsJson = False) -> int:
    """Erase a file or a phrase for good, from the files, rules, history and index.

    Parameters
    ----------
    name
        The file to erase, which may have been deleted already.
    text
        The phrase to erase instead, wherever it occurs, whatever its case and spacing.
    yes
        Do not ask first.
    """
    if (name is None) == (text is None):
        raise Invalid("Give either a file's name or --text PHRASE.")
    with open_memory() as memory:
        if not yes:
            for file, count in memory.occurrences(text).items() if text is not None else ():
                warn(f"{file}: {counted(count, 'time')}")
            _confirm(f"the phrase {text!r} everywhere" if name is None else f"{name} and its history")
        result = memory.purge_text(text or "") if name is None else memory.purge(name)
    if as_json:
        show_json(result)
    else:
        show(purged(result, was_file=name is not None))
    for note in (*result.spared, *result.unread):
        warn(f"Not erased: {note}")
    return 1 if result.unread else 0


def _confirm(what: str) -> None:
    print(
        f"Erase {what}, and any damaged history set aside? This cannot be undone. [y/N] ",
        end="",
        file=sys.stderr,
    )
    sys.stderr.flush()
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Invalid("Nothing was erased. Answer y, or pass --yes.")
