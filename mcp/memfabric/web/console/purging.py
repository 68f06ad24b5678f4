"""Erasing for good. The text to erase travels only in a form's body, which no log or browser history keeps."""

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, NotFound
from memfabric.purge.replies import What
from memfabric.purge.results import Purged
from memfabric.sync.replies import purge_line
from memfabric.web.console.page_request import Visit


def choose(visit: Visit) -> Response:
    return visit.show("purge", phrase="", name=visit.text("name"))


def purge_change(visit: Visit) -> Response:
    """What a change forgot or reworded, after one confirmation."""
    number = visit.number("number")
    try:
        if visit.form.get("confirmed"):
            return _done(visit, visit.memory.purge_change(number), "change")
        return visit.show("purge-change", number=number, preview=visit.memory.preview_purge_change(number))
    except NotFound as refusal:
        return visit.show("purge", refusal=refusal, phrase="", name="")


def purge(visit: Visit) -> Response:
    memory, whole = visit.memory, visit.form.get("reach") == "entries"
    name, phrase = visit.form.get("name", "").strip(), visit.form.get("phrase", "").strip()
    try:
        if bool(name) == bool(phrase):
            raise Invalid("Give either a phrase or a file's name.")
        if not visit.form.get("confirmed"):
            preview = memory.preview_purge(name) if name else memory.preview_purge_text(phrase)
            more = preview.beyond(memory.preview_purge_text(phrase, entries=True)) if phrase else ()
            return visit.show("purge-confirm", phrase=phrase, name=name, preview=preview, more=more)
        result = memory.purge(name) if name else memory.purge_text(phrase, entries=whole)
    except (Conflict, Invalid, NotFound) as refusal:
        return visit.show("purge", refusal=refusal, phrase=phrase, name=name)
    return _done(visit, result, "file" if name else "entries" if whole else "phrase")


def _done(visit: Visit, result: Purged, what: What) -> Response:
    at_hub = visit.memory.sync.send_purge(None)
    return visit.show("purged", result=result, what=what, at_hub=at_hub and purge_line(at_hub))
