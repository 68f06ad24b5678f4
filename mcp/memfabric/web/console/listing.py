"""A folder's topics or its archive, search results in their place, and starting a topic or a folder."""

import math
from collections import defaultdict
from contextlib import suppress

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.markdown import names
from memfabric.search.results import Order
from memfabric.topics.search_reply import cautions
from memfabric.web import places
from memfabric.web.console import timeline
from memfabric.web.console.page_request import Pager, PageRequest, done, redirect
from memfabric.web.console.rendering.markdown import highlighted
from memfabric.web.places import file_url, folder_url, url

_FILES_A_PAGE = 100
_FOLDERS_A_PAGE = 60
_HITS_A_PAGE = 30
_ORDERS: dict[Order, str] = {"recent": "Recent", "name": "Name", "largest": "Size"}


def topics(request: PageRequest) -> Response:
    return _list(request, "/topics", archive=False)


def archive(request: PageRequest) -> Response:
    return _list(request, "/archive", archive=True)


def results(request: PageRequest, path: str) -> Response:
    query, folder, page = request.text("q").strip(), request.text("folder"), max(1, request.number("page"))
    found = request.memory.search(query, folder=folder or None, limit=_HITS_A_PAGE, offset=(page - 1) * _HITS_A_PAGE)
    by_file = defaultdict(list)
    for hit in found.hits:
        by_file[hit.name].append((hit.entry, highlighted(hit.entry, found.terms)))
    return request.show(
        "results",
        path=path,
        archive=path == "/archive",
        folder=folder,
        done=timeline.just_done(request),
        total=found.total,
        cautions=list(cautions(found)),
        by_file=by_file,
        pager=Pager.at(
            page, math.ceil(found.total / _HITS_A_PAGE), lambda n: url(path, folder=folder, q=query, page=n)
        ),
    )


def _list(request: PageRequest, path: str, *, archive: bool) -> Response:
    if request.text("q").strip():
        return results(request, path)
    memory, known = request.memory, request.memory.view.folders.all()
    overview = memory.overview(folder=request.text("folder"))
    folder = names.folder_of(f"{overview.folder}/")
    count = sum(each.archived if archive else each.topics for each in known if each.name == folder)
    order = next((each for each in _ORDERS if each == request.text("order")), next(iter(_ORDERS)))
    pager = Pager.at(
        request.number("page"),
        math.ceil(count / _FILES_A_PAGE),
        lambda n: url(path, folder=folder, order=order, page=n),
    )
    offset = (pager.number - 1) * _FILES_A_PAGE
    files = memory.list(
        folder=folder or None, below=False, archive=archive, order=order, limit=_FILES_A_PAGE, offset=offset
    )
    pinned = [] if archive else [file for file in overview.recent if file.pinned]
    inside = [
        each for each in places.tree(known) if names.folder_of(each.name) == folder and (each.archived or not archive)
    ]
    folder_pager = Pager.at(
        request.number("folders"),
        math.ceil(len(inside) / _FOLDERS_A_PAGE),
        lambda n: url(path, folder=folder, folders=n),
    )
    return request.show(
        "files",
        path=path,
        archive=archive,
        folder=folder,
        count=count,
        overview=overview,
        done=timeline.just_done(request),
        folders=inside[(folder_pager.number - 1) * _FOLDERS_A_PAGE :][:_FOLDERS_A_PAGE] if pager.number == 1 else [],
        folder_pager=folder_pager,
        files=[*(pinned if pager.number == 1 else ()), *(file for file in files if file not in pinned)],
        order=order,
        orders=_ORDERS,
        pager=pager,
    )


def new_topic(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    title, folder = request.text("title"), request.text("folder")
    return request.show("new", refusal=refusal, title=title, folder=folder, folders=request.folders())


def make_topic(request: PageRequest) -> Response:
    name = places.name_in(request.text("folder"), request.text("title"))
    try:
        with suppress(NotFound):
            taken = request.memory.read(name, links=False, exact=True).name
            raise Conflict(f"There is already a topic named {taken}. Add to it, or choose another name.")
        result = request.memory.remember(
            name, request.text("text"), description=request.text("description").strip() or None, allow_keys=True
        )
    except (Conflict, Invalid) as refusal:
        return new_topic(request, refusal)
    return done(file_url(result.name), result.change)


def new_folder(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    return request.show("new-folder", refusal=refusal, folder=request.text("folder"), folders=request.folders())


def make_folder(request: PageRequest) -> Response:
    try:
        name = request.memory.create_folder(
            f"{request.text('folder')}/{request.text('title').strip()}".removeprefix("/")
        )
    except (Conflict, Invalid) as refusal:
        return new_folder(request, refusal)
    return redirect(folder_url(name))
