import sys

from memfabric.cli.shared import AsJson, open_memory, show, show_json
from memfabric.topics import read_reply


def command(name: str, /, *more: str, as_json: AsJson = False) -> None:
    """Print one file or several, or one entry with where it came from.

    Parameters
    ----------
    name
        A name from `memfabric list`, or an entry's id with its caret, as in ^m-2d7fe4.
    more
        Further names.
    """
    with open_memory() as memory:
        if name.startswith("^") and not (more or as_json):
            show(read_reply.around(memory.view, [], name, 1))
            return
        files = [memory.read(each, links=as_json) for each in (name, *more)]
    if as_json:
        show_json(files)
    elif sys.stdout.isatty():
        show("\n\n".join(file.text.rstrip() for file in files))
    else:
        sys.stdout.buffer.write("\n".join(file.text for file in files).encode())
