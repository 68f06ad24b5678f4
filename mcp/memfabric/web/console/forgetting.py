"""Forgetting a subject: the owner ticks entries and whole files among a search's hits, and removes them in one step."""

import math
from collections import defaultdict
from dataclasses import dataclass

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.errors import Invalid, MemFabricError, NotFound, Stale
from memfabric.topics.files import File
from memfabric.topics.history import follower, state_of
from memfabric.topics.lookup import Placed
from memfabric.topics.reorganize.operation import Operation
from memfabric.web.console import purging
from memfabric.web.console.page_request import Pager, PageRequest, done
from memfabric.web.console.rendering.matches import highlighted
from memfabric.web.console.rendering.urls import url

_HITS_A_PAGE = 100


@dataclass(frozen=True)
class Selection:
    entries: list[Placed]
    files: list[File]

    @classmethod
    def ticked(cls, request: PageRequest) -> "Selection":
        memory, follow = request.memory, follower(request.memory.view)
        files = [memory.read(name, links=False, exact=True) for name in dict.fromkeys(request.texts("file"))]
        entries = []
        for reference in dict.fromkeys(request.texts("entry")):
            name, _, entry_id = reference.rpartition("#^")
            if not (placed := follow(name, entry_id)):
                raise NotFound(f"An entry that you ticked in {name} has been changed or removed since. Look again.")
            if all(placed.name != file.name for file in files):
                entries.append(placed)
        if not (entries or files):
            raise Invalid("Tick what is to be forgotten.")
        return cls(entries, files)

    @property
    def references(self) -> list[str]:
        return [f"{each.name}#^{each.entry.id}" for each in self.entries]

    @property
    def names(self) -> list[str]:
        return [file.name for file in self.files]

    @property
    def version(self) -> str:
        """Return what changes whenever any of the selected text does."""
        return digest(repr([[state_of(each.entry) for each in self.entries], [file.version for file in self.files]]))


def choose(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    query, folder = request.text("q").strip(), request.text("folder")
    page = request.number("turn_to") or request.number("page") or 1
    found = request.memory.search(query, folder=folder or None, limit=_HITS_A_PAGE, offset=(page - 1) * _HITS_A_PAGE)
    by_file = defaultdict(list)
    for hit in found.hits:
        by_file[hit.name].append((hit.entry, highlighted(hit.entry, found.terms)))
    return request.show(
        "forget",
        refusal=refusal,
        by_file=by_file,
        shown={f"{hit.name}#^{hit.entry.id}" for hit in found.hits},
        pager=Pager.at(page, math.ceil(found.total / _HITS_A_PAGE), str),
    )


def preview(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    try:
        selection = Selection.ticked(request)
    except (Invalid, NotFound) as error:
        return choose(request, error)
    erased = request.memory.preview_purge_entries(selection.references, files=selection.names)
    return request.show("forget-preview", refusal=refusal, selection=selection, purge=erased)


def forget(request: PageRequest) -> Response:
    try:
        selection = _as_previewed(request)
    except (Invalid, NotFound, Stale) as refusal:
        return preview(request, refusal)
    operations = [Operation(type="forget", entries=selection.references)] if selection.entries else []
    for file in selection.files:
        operations.append(Operation(type="delete", filename=file.name, versions={file.name: file.version}))
    change = request.memory.reorganize(operations).change
    return done(url("/topics", q=request.text("q"), folder=request.text("folder")), change)


def purge(request: PageRequest) -> Response:
    try:
        selection = _as_previewed(request)
        if not request.text("confirmed"):
            raise Invalid("To purge, confirm that it cannot be undone.")
    except (Invalid, NotFound, Stale) as refusal:
        return preview(request, refusal)
    result = request.memory.purge_entries(selection.references, files=selection.names)
    return purging.show_result(request, result, "ids")


def _as_previewed(request: PageRequest) -> Selection:
    selection = Selection.ticked(request)
    if selection.version != request.text("version"):
        raise Stale("Some of this has changed, so nothing was done. Look at it again.")
    return selection
