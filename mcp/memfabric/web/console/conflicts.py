"""The conflicts that a sync has left, each with its two wordings side by side."""

from starlette.responses import Response

from memfabric.topics import conflicts
from memfabric.web.console import timeline
from memfabric.web.console.page_request import PageRequest, done


def listing(request: PageRequest) -> Response:
    found = conflicts.open_conflicts(request.memory.view)
    return request.show("conflicts", conflicts=found, done=timeline.just_done(request))


def settle(request: PageRequest) -> Response:
    keep = request.number("keep") if request.text("keep") else None
    result = conflicts.settle(
        request.memory.view, request.text("name"), request.text("key"), keep, version=request.text("version")
    )
    return done(request.back("/conflicts"), result.change)
