"""The front page: what is coming up or to do, and what reviews and AIs have done since the last visit."""

import re
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from functools import partial

from starlette.responses import Response

from memfabric.topics import history, tidying
from memfabric.topics.agenda import agenda
from memfabric.topics.conflicts import open_conflicts
from memfabric.topics.review import due
from memfabric.topics.review.results import retired
from memfabric.web.authentication import LONGEST_COOKIE_LIFE, Cookie
from memfabric.web.console import connections, listing, timeline
from memfabric.web.console.page_request import PageRequest, redirect

_RECENT_TOPICS = 5
_RETIRED_SHOWN = 5
_MOST_RETIRED = 500
_VISITS = re.compile(r"[0-9]{1,11}(\.[0-9]{1,11}){3}")
_VISIT_GAP = 30 * 60  # A longer pause begins a new visit, so a reload or a correction clears no news.


@dataclass(frozen=True)
class Visits:
    """When the front page was last shown in this visit and in the one before, and which change was the latest then."""

    last_change: int = 0
    last_time: int = 0
    change: int = 0
    time: int = 0

    @classmethod
    def of(cls, request: PageRequest) -> "Visits":
        stored = _cookie(request).get(request.http) or ""
        return cls(*map(int, stored.split("."))) if _VISITS.fullmatch(stored) else cls()

    def ended(self) -> "Visits":
        return replace(self, last_change=self.change, last_time=self.time)

    def saved(self, request: PageRequest, response: Response) -> Response:
        _cookie(request).set(response, ".".join(map(str, astuple(self))), max_age=LONGEST_COOKIE_LIFE)
        return response


def front(request: PageRequest) -> Response:
    if request.text("q").strip():
        return listing.results(request, "/")
    memory, visits = request.memory, Visits.of(request)
    overview, now = memory.overview(), int(memory.view.now().timestamp())
    latest = next((change.number for change in memory.changes(limit=1)), 0)
    is_empty = not (overview.topics or overview.archived or overview.problems or request.folders())
    if is_empty and not request.text("done") and not history.deleted(memory.view, limit=1):
        return connections.connect(request, is_empty=True)
    if visits.change > latest:  # Another memory has had this address, or a backup was restored.
        visits = Visits()
    elif now - visits.time > _VISIT_GAP:
        visits = visits.ended()
    ahead = agenda(memory.view)
    page = request.show(
        "home",
        overview=overview,
        coming=ahead.coming_up,
        todos=ahead.todos,
        conflicts=open_conflicts(memory.view),
        review_due=due.why_due(memory.view),
        tidying_due=tidying.why_due(memory.view),
        retired=retired(memory.view, limit=_RETIRED_SHOWN + 1, after=visits.last_change),
        most_retired=_RETIRED_SHOWN,
        news=history.news(memory.view, after=visits.last_change),
        preview=partial(timeline.preview, request),
        last_visit=datetime.fromtimestamp(visits.last_time, UTC) if visits.last_time else None,
        latest=latest,
        recent=memory.list(order="recent", limit=_RECENT_TOPICS),
    )
    return replace(visits, change=latest, time=now).saved(request, page)


def retired_by_reviews(request: PageRequest) -> Response:
    found = retired(request.memory.view, limit=_MOST_RETIRED)
    return request.show("retired", retired=found)


def coming_up(request: PageRequest) -> Response:
    found = agenda(request.memory.view)
    return request.show("coming-up", coming=found.coming_up, todos=found.todos)


def mark_seen(request: PageRequest) -> Response:
    """Mark only what the page showed, so that nothing which came since goes unseen."""
    shown = Visits(change=request.number("latest"), time=int(request.memory.view.now().timestamp()))
    return shown.ended().saved(request, redirect("/"))


def _cookie(request: PageRequest) -> Cookie:
    return Cookie("memfabric-visits", request.authenticator.settings)
