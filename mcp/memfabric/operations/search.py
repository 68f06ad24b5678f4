"""Searching topics and archive."""

from datetime import date
from functools import partial

from memfabric.errors import Invalid
from memfabric.operations.view.view import Workspace
from memfabric.search import search as ranking
from memfabric.search.index import Progress
from memfabric.search.search import Matches


def search(
    workspace: Workspace,
    query: str,
    *,
    since: date | str | None,
    until: date | str | None,
    offset: int,
    limit: int,
    archive: bool,
    progress: Progress | None,
) -> Matches:
    first, last = workspace.day(since, "since"), workspace.day(until, "until")
    if first and last and first > last:
        raise Invalid(f"since ({first}) is after until ({last}). Swap them.")

    def prepare() -> None:
        workspace.index.refresh()
        workspace.index.make_searchable(progress=progress)

    question = partial(
        ranking.search,
        query=query,
        today=workspace.today(),
        since=first,
        until=last,
        offset=offset,
        limit=limit,
        archive=archive,
    )
    return workspace.index.ask(question, prepare=prepare)
