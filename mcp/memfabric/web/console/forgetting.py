"""Forgetting or purging what the owner ticks among a search's hits, and purging a phrase, a file or a change.

The text to erase travels only in a form's body, which no log or browser history keeps.
"""

import math
from dataclasses import dataclass

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound, Stale
from memfabric.purge.results import Purged, What
from memfabric.sync.report import purge_line
from memfabric.topics.files import File
from memfabric.topics.history import follower, state_of
from memfabric.topics.lookup import Placed
from memfabric.topics.reorganize.operation import Operation
from memfabric.web.console.page_request import Pager, PageRequest, done
from memfabric.web.console.rendering.markdown import hits_by_file
from memfabric.web.places import url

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
    return request.show(
        "forget",
        refusal=refusal,
        by_file=hits_by_file(found),
        shown={f"{hit.name}#^{hit.entry.id}" for hit in found.hits},
        pager=Pager.at(page, math.ceil(found.total / _HITS_A_PAGE)),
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


def purge_ticked(request: PageRequest) -> Response:
    try:
        selection = _as_previewed(request)
        if not request.text("confirmed"):
            raise Invalid("To purge, confirm that it cannot be undone.")
    except (Invalid, NotFound, Stale) as refusal:
        return preview(request, refusal)
    result = request.memory.purge_entries(selection.references, files=selection.names)
    return _show_purged(request, result, "ids")


def _as_previewed(request: PageRequest) -> Selection:
    selection = Selection.ticked(request)
    if selection.version != request.text("version"):
        raise Stale("Some of this has changed, so nothing was done. Look at it again.")
    return selection


def purge_form(request: PageRequest) -> Response:
    return request.show("purge", phrase="", name=request.text("name"))


def purge_change(request: PageRequest) -> Response:
    """Erase what a change forgot or reworded, after one confirmation."""
    number = request.number("number")
    try:
        if request.form.get("confirmed"):
            return _show_purged(request, request.memory.purge_change(number), "change")
        return request.show("purge-change", number=number, preview=request.memory.preview_purge_change(number))
    except NotFound as refusal:
        return request.show("purge", refusal=refusal, phrase="", name="")


def purge(request: PageRequest) -> Response:
    memory, whole = request.memory, request.form.get("reach") == "entries"
    name, phrase = request.form.get("name", "").strip(), request.form.get("phrase", "").strip()
    try:
        if bool(name) == bool(phrase):
            raise Invalid("Give either a phrase or a file's name.")
        if not request.form.get("confirmed"):
            preview = memory.preview_purge(name) if name else memory.preview_purge_text(phrase)
            wider = memory.preview_purge_text(phrase, entries=True) if phrase else preview
            return request.show("purge-confirm", phrase=phrase, name=name, preview=preview, wider=wider)
        result = memory.purge(name) if name else memory.purge_text(phrase, entries=whole)
    except (Conflict, Invalid, NotFound) as refusal:
        return request.show("purge", refusal=refusal, phrase=phrase, name=name)
    return _show_purged(request, result, "file" if name else "entries" if whole else "phrase")


def _show_purged(request: PageRequest, result: Purged, what: What) -> Response:
    at_hub = request.memory.sync.send_purge(None)
    return request.show("purged", result=result, what=what, at_hub=at_hub and purge_line(at_hub))
