import json
import sys
from typing import Annotated

from cyclopts import Parameter

from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.errors import Invalid
from memfabric.tools.calls import Reorganize
from memfabric.topics.reorganize.outcome import reorganized


def command(operations: Annotated[str, Parameter(allow_leading_hyphen=True)], /, *, as_json: AsJson = False) -> None:
    """Supersede, mark, forget or move entries, and describe, merge, rename or delete files, as one change.

    Parameters
    ----------
    operations
        The `reorganize` tool's operations as JSON, or - to read them from standard input.
    """
    try:
        given = json.loads(sys.stdin.read() if operations == "-" else operations)
    except (ValueError, RecursionError) as error:
        example = json.dumps({"type": "mark", "entries": ["m-2d7fe4"], "kind": "todo"})
        raise Invalid(f"The operations are not JSON ({error}). Give one or a list, such as {example}.") from None
    call = Reorganize.parse({"operations": given})
    with open_memory() as memory:
        result = memory.reorganize(call.operations)
        if as_json:
            show_json(result)
        else:
            show(reorganized(memory.view, result))
