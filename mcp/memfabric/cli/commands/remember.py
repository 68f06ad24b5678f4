import sys
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.store.limits import MAX_ENTRY_BYTES
from memfabric.topics.writing import replies as writing


def command(
    name: str,
    content: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    date: str | None = None,
    description: str | None = None,
    pinned: Annotated[bool | None, Parameter(negative="--no-pinned")] = None,
    replaces: str | None = None,
    expires: str | None = None,
    superseded: Annotated[bool, Parameter(negative=())] = False,
    as_json: AsJson = False,
) -> None:
    """Add a dated entry to a file, creating the file if needed.

    Parameters
    ----------
    name
        One subject and topic, such as sarah-career.
    content
        The fact, or - to read it from standard input.
    date
        The day it was told, as YYYY-MM-DD. Today by default.
    description
        The file's line in the listing.
    pinned
        Show the file in every listing.
    replaces
        A quote from the entry that this one supersedes.
    expires
        The last day that the fact holds, as YYYY-MM-DD.
    superseded
        Keep it as an old fact that a later entry has outdated.
    """
    with open_memory() as memory:
        result = memory.remember(
            name,
            sys.stdin.read(MAX_ENTRY_BYTES + 1) if content == "-" else content,
            entry_date=date,
            description=description,
            pinned=pinned,
            replaces=replaces,
            expires=expires,
            superseded=superseded,
        )
        if as_json:
            show_json(result)
        else:
            show(writing.remembered(result, memory.now().date()))
