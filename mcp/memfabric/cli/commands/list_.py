from memfabric.cli.shared import AsJson, open_memory, show, show_json, warn
from memfabric.topics.opening.lines import file_line


def command(*, archive: bool = False, as_json: AsJson = False) -> None:
    """List the topics: name (entries, last update, size) and what each holds.

    Parameters
    ----------
    archive
        List the archive instead.
    """
    with open_memory() as memory:
        files, overview = memory.list(archive=archive), memory.overview()
    if as_json:
        show_json(files)
    elif files:
        show("\n".join(file_line(file, overview.now.tzinfo) for file in files))
    else:
        warn("The archive is empty." if archive else "No topics yet. Try: memfabric remember NAME TEXT")
    for problem in overview.problems:
        warn(problem)
