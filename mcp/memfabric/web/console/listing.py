"""The lists of topics and of the archive, and search results in their place."""

import math
from collections import defaultdict
from typing import Any

from starlette.responses import Response

from memfabric.replies.pages.matches import highlighted
from memfabric.replies.pages.urls import url
from memfabric.results.files import Order
from memfabric.web.console import connections, timeline
from memfabric.web.console.paging import Pager
from memfabric.web.console.visit import Visit

_FILES_A_PAGE = 100
_HITS_A_PAGE = 30
_ORDERS: dict[Order, str] = {"recent": "Recent", "name": "Name", "largest": "Size"}


def topics(visit: Visit) -> Response:
    return _list(visit, "/", archive=False)


def archive(visit: Visit) -> Response:
    return _list(visit, "/archive", archive=True)


def _list(visit: Visit, path: str, *, archive: bool) -> Response:
    overview = visit.memory.overview()
    if not (archive or overview.topics or overview.archived or overview.problems or visit.text("done")):
        return connections.how_to_connect(visit, is_empty=True)
    count = overview.archived if archive else overview.topics
    shared: dict[str, Any] = {
        "path": path,
        "archive": archive,
        "count": count,
        "overview": overview,
        "done": timeline.just_done(visit),
    }
    if query := visit.text("q").strip():
        return visit.show("results", **shared, **_search(visit, path, query))
    order = next((each for each in _ORDERS if each == visit.text("order")), next(iter(_ORDERS)))
    pager = Pager.at(visit.number("page"), math.ceil(count / _FILES_A_PAGE), lambda n: url(path, order=order, page=n))
    offset = (pager.number - 1) * _FILES_A_PAGE
    files = visit.memory.list(archive=archive, order=order, limit=_FILES_A_PAGE, offset=offset)
    pinned = () if archive else overview.recent
    return visit.show(
        "files",
        **shared,
        files=[*(pinned if pager.number == 1 else ()), *(file for file in files if file not in pinned)],
        order=order,
        orders=_ORDERS,
        pager=pager,
    )


def _search(visit: Visit, path: str, query: str) -> dict[str, Any]:
    page = max(1, visit.number("page"))
    found = visit.memory.search(query, limit=_HITS_A_PAGE, offset=(page - 1) * _HITS_A_PAGE)
    by_file = defaultdict(list)
    for hit in found.hits:
        by_file[hit.name].append((hit.entry, highlighted(hit.entry, found.terms)))
    pager = Pager.at(page, math.ceil(found.total / _HITS_A_PAGE), lambda n: url(path, q=query, page=n))
    return {"query": query, "total": found.total, "by_file": by_file, "pager": pager}
