"""The front page: what is coming up, and what each AI has learned since the last visit."""

from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from functools import partial

from starlette.responses import Response

from memfabric.web.console import connecting, listing, timeline
from memfabric.web.console.page_request import Visit, go
from memfabric.web.cookies import Cookie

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
    def of(cls, visit: Visit) -> "Visits":
        with suppress(ValueError, TypeError):
            return cls(*(abs(int(part[:11])) for part in (_cookie(visit).get(visit.request) or "").split(".")))
        return cls()

    def ended(self) -> "Visits":
        return replace(self, last_change=self.change, last_time=self.time)

    def saved(self, visit: Visit, response: Response) -> Response:
        _cookie(visit).set(response, ".".join(map(str, astuple(self))), max_age=_COOKIE_LIFE)
        return response


def front(visit: Visit) -> Response:
    if visit.text("q").strip():
        return listing.results(visit, "/")
    memory, visits = visit.memory, Visits.of(visit)
    overview, now = memory.overview(), int(memory.now().timestamp())
    latest = next((change.number for change in memory.changes(limit=1)), 0)
    is_empty = not (overview.topics or overview.archived or overview.problems or visit.folders())
    if is_empty and not visit.text("done") and not memory.deleted(limit=1):
        return connecting.steps(visit, is_empty=True)
    if visits.change > latest:  # Another memory has had this address, or a backup was restored.
        visits = Visits()
    elif now - visits.time > _VISIT_GAP:
        visits = visits.ended()
    page = visit.show(
        "home",
        overview=overview,
        done=timeline.just_done(visit),
        coming=overview.coming_up,
        news=memory.news(after=visits.last_change),
        preview=partial(timeline.preview, visit),
        last_visit=datetime.fromtimestamp(visits.last_time, UTC) if visits.last_time else None,
        latest=latest,
        recent=memory.list(order="recent", limit=_RECENT_TOPICS),
    )
    return replace(visits, change=latest, time=now).saved(visit, page)


def mark_seen(visit: Visit) -> Response:
    """Up to what the page showed, so that nothing which came since goes unseen."""
    shown = Visits(change=visit.number("latest"), time=int(visit.memory.now().timestamp()))
    return shown.ended().saved(visit, go("/"))


def _cookie(visit: Visit) -> Cookie:
    return Cookie("memfabric-visits", visit.gate)
