from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.errors import Invalid
from memfabric.topics import undo


def command(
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
    if change is not None and import_id is None:
        return _undo_change(change, as_json)
    if import_id is not None and change is None:
        return _undo_import(import_id, as_json)
    raise Invalid("Give either a change's number from `memfabric log`, or --import with an import's ID.")


def _undo_change(change: int, as_json: bool) -> int:
    with open_memory() as memory:
        result = memory.undo(change)
    if as_json:
        show_json(result)
    else:
        show(undo.undo_reply(result))
    return 0


def _undo_import(import_id: str, as_json: bool) -> int:
    with open_memory() as memory:
        result = memory.undo_import(import_id)
    if as_json:
        show_json(result)
    else:
        show("\n".join(result.lines()))
    return 1 if result.left else 0
