"""The commands that only read: `search`, `list`, `read`, `opening` and `status`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from cyclopts import Parameter, validators

from memfabric.cli.shared import FILES_WORTH_PROGRESS, AsJson, open_memory, show, show_json, show_result, warn
from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.search.results import Dates, Progress
from memfabric.settings import Settings
from memfabric.topics import read_reply
from memfabric.topics.lookup import Reference
from memfabric.topics.opening.lines import file_line
from memfabric.topics.phrasing import counted
from memfabric.topics.search_reply import by_file, cautions, entry_lines


def search(
    *query: str,
    since: str | None = None,
    until: str | None = None,
    dates: Dates = "told",
    timeline: bool = False,
    folder: str = "",
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 20,
    as_json: AsJson = False,
) -> None:
    """Find entries in topics and archive, the best first.

    Parameters
    ----------
    query
        Any words, or a whole question. Leave it out to see a period's entries in date order.
    since
        Only entries of this day (YYYY-MM-DD) or later.
    until
        Only entries of this day or earlier.
    dates
        What --since and --until go by: the day an entry was told, the days that its text is about, or both.
    timeline
        Show a subject's whole course, oldest first.
    folder
        Only this folder, and those below it.
    limit
        How many entries to show.
    """
    text = " ".join(query).strip()
    if not (text or since or until):
        raise Invalid("Give some words to look for, or a period with --since or --until.")
    with open_memory() as memory, _progress_bar() as progress:
        matches = memory.search(
            text,
            since=since,
            until=until,
            dates=dates,
            timeline=timeline,
            folder=folder,
            limit=limit,
            progress=progress,
        )
        overview = memory.overview()
        hits = by_file(matches.hits) if text and not timeline else matches.hits
        lines = list(entry_lines(memory.view, hits, matches))
    if as_json:
        show_json({"total": matches.total, "files": matches.files, "hits": matches.hits, "absent": matches.absent})
    elif matches.hits:
        show("\n".join(lines))
        if matches.total > limit:
            warn(f"{limit} of {counted(matches.total, 'entry')}. --limit shows more.")
    else:
        warn("No entry matched.")
    notes = [] if as_json else cautions(matches, folder)
    for note in (*notes, *overview.problems):
        warn(note)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Indexing", visible=False)
        yield lambda done, files: bar.update(task, completed=done, total=files, visible=files > FILES_WORTH_PROGRESS)


def list_(*, archive: bool = False, as_json: AsJson = False) -> None:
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


def read(name: str, /, *more: str, as_json: AsJson = False) -> None:
    """Print one file or several, or one entry with where it came from.

    Parameters
    ----------
    name
        A name from `memfabric list`, or an entry's id with its caret, as in ^m-2d7fe4.
    more
        Further names.
    """
    with open_memory() as memory:
        if name.startswith("^") and Reference.parse(name).start and not (more or as_json):
            show(read_reply.around(memory.view, [], name, 1))
            return
        files = [memory.read(each, links=as_json) for each in (name, *more)]
    if as_json:
        show_json(files)
    elif sys.stdout.isatty():
        show("\n\n".join(file.text.rstrip() for file in files))
    else:
        sys.stdout.buffer.write("\n".join(file.text for file in files).encode())


def opening(*about: str, folder: str = "", page: int = 1) -> None:
    """Print what an AI is given when a conversation starts.

    Parameters
    ----------
    about
        Words that the facts you want are likely to have. They choose the entries when not all fit.
    folder
        Only this folder's topics and entries.
    page
        A later page, which names the topics that the first has no room for.
    """
    with Memory.from_settings(Settings.from_env(), client="cli") as memory:  # This keeps the advice for a model.
        show(memory.opening(" ".join(about), folder=folder, page=page))


def status(*, as_json: AsJson = False) -> None:
    """Show where the memory is, its size, recent changes, problems and what to tidy."""
    from memfabric.status import reply  # It imports every feature, which the other commands can spare.

    with open_memory() as memory:
        found = memory.status()
        text = f"Data dir: {memory.data_dir}\nMemory files: {memory.memory_dir}\n{reply(found)}"
    show_result({"data_dir": memory.data_dir, "memory_dir": memory.memory_dir, **vars(found)}, text, as_json)
