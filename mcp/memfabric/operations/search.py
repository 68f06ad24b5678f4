"""Searching topics and archive."""

from datetime import date

from memfabric.errors import Invalid, Message
from memfabric.operations.view.view import View
from memfabric.results.search import Matches, Progress


def search(
    view: View,
    query: str,
    *,
    since: date | str | None,
    until: date | str | None,
    offset: int,
    limit: int,
    archive: bool,
    progress: Progress | None,
) -> Matches:
    first, last = view.day(since, "since"), view.day(until, "until")
    if first and last and first > last:
        raise Invalid(Message("search.period_reversed", first=first, last=last))
    return view.text.search(
        progress, query=query, today=view.today(), since=first, until=last, offset=offset, limit=limit, archive=archive
    )
