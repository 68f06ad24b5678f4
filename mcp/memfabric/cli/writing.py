"""The commands that change files: `remember` and `reorganize`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, open_memory, show_result, text_or_input, warn
from memfabric.errors import Invalid
from memfabric.markdown.marks import Kind
from memfabric.store.limits import MAX_ENTRY_BYTES
from memfabric.topics import projects
from memfabric.topics.reorganize.outcome import reorganized
from memfabric.topics.writing.remember import remember_reply


def remember(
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
    superseded: bool = False,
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
        One line that sums the file up.
    pinned
        Give the file to every conversation.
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
        # Within a repository the command makes a topic the project's, as an agent there would.
        project = projects.of_server(memory.view, Path.cwd(), is_bound=False)
        projects.for_topic(replace(memory.view, project=project), name)
        result = memory.remember(
            name,
            text_or_input(content, MAX_ENTRY_BYTES + 1),
            entry_date=memory.view.day(date, "--date"),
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
        show_result(result, remember_reply(memory.view, result), as_json)
        for warning in memory.sync.stays_here(result.change):
            warn(warning)


def reorganize(operations: Annotated[str, Parameter(allow_leading_hyphen=True)], /, *, as_json: AsJson = False) -> None:
    """Supersede, mark, forget or move entries, and describe, merge, rename or delete files, as one change.

    Parameters
    ----------
    operations
        The `reorganize` tool's operations as JSON, or - to read them from standard input.
    """
    from memfabric.tools.calls import Reorganize  # It imports pydantic, which `remember` can spare.

    try:
        given = json.loads(text_or_input(operations))
    except (ValueError, RecursionError) as error:
        example = json.dumps({"type": "mark", "entries": ["m-2d7fe4"], "kind": "todo"})
        raise Invalid(f"The operations are not JSON ({error}). Give one or a list, such as {example}.") from None
    call = Reorganize.parse({"operations": given})
    with open_memory() as memory:
        result = memory.reorganize(call.operations)
        show_result(result, reorganized(memory.view, result), as_json)
        for warning in memory.sync.stays_here(result.change):
            warn(warning)
