"""Erasing for good. The text to erase travels only in a form's body, which no log or browser history keeps."""

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, NotFound
from memfabric.purge.results import Purged, What
from memfabric.sync.report import purge_line
from memfabric.web.console.page_request import PageRequest


def choose(request: PageRequest) -> Response:
    return request.show("purge", phrase="", name=request.text("name"))


def purge_change(request: PageRequest) -> Response:
    """Erase what a change forgot or reworded, after one confirmation."""
    number = request.number("number")
    try:
        if request.form.get("confirmed"):
            return show_result(request, request.memory.purge_change(number), "change")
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
    return show_result(request, result, "file" if name else "entries" if whole else "phrase")


def show_result(request: PageRequest, result: Purged, what: What) -> Response:
    at_hub = request.memory.sync.send_purge(None)
    return request.show("purged", result=result, what=what, at_hub=at_hub and purge_line(at_hub))
