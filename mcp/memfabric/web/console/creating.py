"""Starting a topic or a folder."""

from contextlib import suppress

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.markdown import names
from memfabric.web.console import timeline
from memfabric.web.console.page_request import PageRequest, done, redirect
from memfabric.web.console.rendering import places
from memfabric.web.console.rendering.places import file_url, folder_url


def topic(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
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
        return topic(request, refusal)
    return done(file_url(result.name), result.change)


def no_file(request: PageRequest, error: MemFabricError) -> Response:
    """Show the page of a file that is missing, which offers to start it, or of one that cannot be read."""
    name, folders = request.text("name"), request.folders()
    folder = names.folder_of(name) if names.folder_of(name) in folders else ""
    return request.show(
        "no-file",
        refusal=error,
        name=name,
        last=next(iter(request.memory.changes(name=name, limit=1)), None),
        is_missing=isinstance(error, NotFound),
        done=timeline.just_done(request),
        title=name.removeprefix(f"{folder}/"),
        folder=folder,
        folders=folders,
    )


def folder(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    return request.show("new-folder", refusal=refusal, folder=request.text("folder"), folders=request.folders())


def make_folder(request: PageRequest) -> Response:
    try:
        name = request.memory.create_folder(
            f"{request.text('folder')}/{request.text('title').strip()}".removeprefix("/")
        )
    except (Conflict, Invalid) as refusal:
        return folder(request, refusal)
    return redirect(folder_url(name))
