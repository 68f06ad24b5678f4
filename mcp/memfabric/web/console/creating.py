"""Starting a topic or a folder."""

from contextlib import suppress

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound
from memfabric.web.console import timeline
from memfabric.web.console.page_request import Visit, done, go
from memfabric.web.console.rendering import places
from memfabric.web.console.rendering.urls import file_url, folder_url


def topic(visit: Visit, refusal: MemFabricError | None = None) -> Response:
    title, folder = visit.text("title"), visit.text("folder")
    return visit.show("new", refusal=refusal, title=title, folder=folder, folders=visit.folders())


def make_topic(visit: Visit) -> Response:
    name = places.name_in(visit.text("folder"), visit.text("title"))
    try:
        with suppress(NotFound):
            taken = visit.memory.read(name, links=False, exact=True).name
            raise Conflict(f"There is already a topic named {taken}. Add to it, or choose another name.")
        result = visit.memory.remember(name, visit.text("text"), description=visit.text("description").strip() or None)
    except (Conflict, Invalid) as refusal:
        return topic(visit, refusal)
    return done(file_url(result.name), result.change)


def no_file(visit: Visit, error: MemFabricError) -> Response:
    """The page of a file that is missing, which offers to start it, or of one that cannot be read."""
    name, folders = visit.text("name"), visit.folders()
    folder = places.folder_of(name) if places.folder_of(name) in folders else ""
    return visit.show(
        "no-file",
        refusal=error,
        name=name,
        last=next(iter(visit.memory.changes(name=name, limit=1)), None),
        is_missing=isinstance(error, NotFound),
        done=timeline.just_done(visit),
        title=name.removeprefix(f"{folder}/"),
        folder=folder,
        folders=folders,
    )


def folder(visit: Visit, refusal: MemFabricError | None = None) -> Response:
    return visit.show("new-folder", refusal=refusal, folder=visit.text("folder"), folders=visit.folders())


def make_folder(visit: Visit) -> Response:
    try:
        name = visit.memory.create_folder(f"{visit.text('folder')}/{visit.text('title').strip()}".removeprefix("/"))
    except (Conflict, Invalid) as refusal:
        return folder(visit, refusal)
    return go(folder_url(name))
