import sys
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.markdown.marks import Kind
from memfabric.store.limits import MAX_ENTRY_BYTES
from memfabric.topics.writing import remember


def command(
    name: str,
    content: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    date: str | None = None,
    description: str | None = None,
    pinned: Annotated[bool | None, Parameter(negative="--no-pinned")] = None,
    kind: Kind | None = None,
    when: str | None = None,
    repeats: str | None = None,
    replaces: str | None = None,
    keep: str | None = None,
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
    kind
        What sort of fact it is. An `always` entry shapes every answer, and a `todo` is open until it is superseded.
    when
        The day that it is about or is due, as 2027-01-05, or its days, as 2026-12-21/2026-12-28.
    repeats
        How often `when` comes round: daily, weekly, monthly, yearly, or such as "2 weeks".
    replaces
        The id of the entry that this one supersedes, or a quote from it.
    keep
        What still holds of that entry.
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
            kind=kind,
            when=when,
            repeats=repeats,
            replaces=replaces,
            keep=keep,
            expires=expires,
            superseded=superseded,
        )
        if as_json:
            show_json(result)
        else:
            show(remember.remember_reply(memory.view, result))
        if warning := memory.sync.stays_here(result.name):
            warn(warning)
