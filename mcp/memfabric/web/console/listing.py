"""A folder's topics or its archive, search results in their place, and starting a topic or a folder."""

import math
from contextlib import suppress

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.markdown import names
from memfabric.search.results import Order
from memfabric.topics.search_reply import cautions
from memfabric.web import places
from memfabric.web.console.page_request import Pager, PageRequest, done, page_of, redirect
from memfabric.web.console.rendering.markdown import hits_by_file
from memfabric.web.places import file_url, folder_url

_FILES_A_PAGE = 100
_FOLDERS_A_PAGE = 60
_HITS_A_PAGE = 30
_USUAL_ORDER: Order = "recent"
_ORDERS: dict[Order, str] = {"recent": "Recent", "name": "Name", "largest": "Size"}


def topics(request: PageRequest) -> Response:
    return _list(request, "/topics", archive=False)


def archive(request: PageRequest) -> Response:
    return _list(request, "/archive", archive=True)


def results(request: PageRequest, path: str) -> Response:
    query, folder, page = request.text("q").strip(), request.text("folder"), max(1, request.number("page"))
    found = request.memory.search(query, folder=folder or None, limit=_HITS_A_PAGE, offset=(page - 1) * _HITS_A_PAGE)
    return request.show(
        "results",
        path=path,
        archive=path == "/archive",
        folder=folder,
        total=found.total,
        cautions=list(cautions(found)),
        by_file=hits_by_file(found),
        pager=Pager.at(page, math.ceil(found.total / _HITS_A_PAGE)),
    )


def _list(request: PageRequest, path: str, *, archive: bool) -> Response:
    if request.text("q").strip():
        return results(request, path)
    memory, known = request.memory, request.memory.view.folders.all()
    overview = memory.overview(folder=request.text("folder"))
    folder = names.folder_of(f"{overview.folder}/")
    count = sum(each.archived if archive else each.topics for each in known if each.name == folder)
    order = next((each for each in _ORDERS if each == request.text("order")), _USUAL_ORDER)
    pager = Pager.at(request.number("page"), math.ceil(count / _FILES_A_PAGE))
    offset = (pager.number - 1) * _FILES_A_PAGE
    files = memory.list(
        folder=folder or None, below=False, archive=archive, order=order, limit=_FILES_A_PAGE, offset=offset
    )
    pinned = [] if archive else [file for file in overview.recent if file.pinned]
    files = [file for file in files if file not in pinned]
    inside = [each for each in places.tree(known) if names.folder_of(each.name) == folder]
    if archive:
        inside = [each for each in inside if each.archived]
    folders, folder_pager = page_of(inside, request.number("folders"), most=_FOLDERS_A_PAGE)
    return request.show(
        "files",
        path=path,
        archive=archive,
        folder=folder,
        count=count,
        overview=overview,
        folders=folders if pager.number == 1 else [],
        folder_pager=folder_pager,
        files=pinned + files if pager.number == 1 else files,
        order=order,
        orders=_ORDERS,
        pager=pager,
    )


def new_topic(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    return request.show("new", refusal=refusal, title=request.text("title"), folder=request.text("folder"))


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
    return request.show("new-folder", refusal=refusal, folder=request.text("folder"))


def make_folder(request: PageRequest) -> Response:
    wanted = f"{request.text('folder')}/{request.text('title').strip()}".removeprefix("/")
    try:
        name = request.memory.create_folder(wanted)
    except (Conflict, Invalid) as refusal:
        return new_folder(request, refusal)
    return redirect(folder_url(name))
