"""The front page: what is coming up, and what each AI has learned since the last visit."""

from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from functools import partial

from starlette.responses import Response

from memfabric.web.authentication import Cookie
from memfabric.web.console import connecting, listing, timeline
from memfabric.web.console.page_request import PageRequest, redirect

_RECENT_TOPICS = 5
_VISIT_GAP = 30 * 60  # A longer pause begins a new visit, so a reload or a correction clears no news.
_COOKIE_LIFE = 400 * 24 * 3600


@dataclass(frozen=True)
class Visits:
    """For this visit and the one before: the latest change when the front page was last shown, and the time."""

    last_change: int = 0
    last_time: int = 0
    change: int = 0
    time: int = 0

    @classmethod
    def of(cls, request: PageRequest) -> "Visits":
        with suppress(ValueError, TypeError):
            return cls(*(abs(int(part[:11])) for part in (_cookie(request).get(request.http) or "").split(".")))
        return cls()

    def ended(self) -> "Visits":
        return replace(self, last_change=self.change, last_time=self.time)

    def saved(self, request: PageRequest, response: Response) -> Response:
        _cookie(request).set(response, ".".join(map(str, astuple(self))), max_age=_COOKIE_LIFE)
        return response


def front(request: PageRequest) -> Response:
    if request.text("q").strip():
        return listing.results(request, "/")
    memory, visits = request.memory, Visits.of(request)
    overview, now = memory.overview(), int(memory.now().timestamp())
    latest = next((change.number for change in memory.changes(limit=1)), 0)
    is_empty = not (overview.topics or overview.archived or overview.problems or request.folders())
    if is_empty and not request.text("done") and not memory.deleted(limit=1):
        return connecting.steps(request, is_empty=True)
    if visits.change > latest:  # Another memory has had this address, or a backup was restored.
        visits = Visits()
    elif now - visits.time > _VISIT_GAP:
        visits = visits.ended()
    page = request.show(
        "home",
        overview=overview,
        done=timeline.just_done(request),
        coming=overview.coming_up,
        news=memory.news(after=visits.last_change),
        preview=partial(timeline.preview, request),
        last_visit=datetime.fromtimestamp(visits.last_time, UTC) if visits.last_time else None,
        latest=latest,
        recent=memory.list(order="recent", limit=_RECENT_TOPICS),
    )
    return replace(visits, change=latest, time=now).saved(request, page)


def mark_seen(request: PageRequest) -> Response:
    """Up to what the page showed, so that nothing which came since goes unseen."""
    shown = Visits(change=request.number("latest"), time=int(request.memory.now().timestamp()))
    return shown.ended().saved(request, redirect("/"))


def _cookie(request: PageRequest) -> Cookie:
    return Cookie("memfabric-visits", request.authenticator.settings)
