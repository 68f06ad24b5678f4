"""Searching topics and archive."""

from dataclasses import replace
from datetime import date
from typing import get_args

from memfabric.errors import Invalid
from memfabric.search.results import Dates, Matches, Progress
from memfabric.topics.provenance import with_successors
from memfabric.view.view import View


def search(
    view: View,
    query: str,
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    dates: Dates = "told",
    timeline: bool = False,
    folder: str | None = None,
    offset: int = 0,
    limit: int,
    archive: bool,
    roughly: bool = False,
    progress: Progress | None = None,
) -> Matches:
    first, last = view.day(since, "since"), view.day(until, "until")
    if first and last and first > last:
        raise Invalid(f"since ({first}) is after until ({last}). Swap them.")
    if dates not in get_args(Dates):
        raise Invalid(f"dates is {str(dates)[:40]!r}. It can be told, about or both.")
    matches = view.text.within(view.folders.named(folder) if folder and folder.strip() else None).search(
        progress,
        query=query,
        today=view.today(),
        since=first,
        until=last,
        dates=dates,
        timeline=timeline,
        offset=offset,
        limit=limit,
        archive=archive,
        roughly=roughly,
    )
    if any(hit.entry.successor for hit in matches.hits):
        return replace(matches, hits=tuple(with_successors(view, hit) for hit in matches.hits))
    return matches
