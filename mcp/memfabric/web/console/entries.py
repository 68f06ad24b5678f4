"""Adding, correcting, ticking and forgetting one entry. Whatever is refused, the page keeps what was typed."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from memfabric.errors import Invalid, MemFabricError, NotFound, Stale, TooLarge
from memfabric.markdown.document import Entry
from memfabric.store.changes import Change, Edit
from memfabric.topics import history
from memfabric.topics.lookup import Placed
from memfabric.topics.provenance import provenance
from memfabric.topics.writing.edit import Updated, edit_entry, forget_entry, ticked_off
from memfabric.web.console import reading, timeline
from memfabric.web.console.page_request import PageRequest, done, entry_version, redirect
from memfabric.web.places import entry_url, file_url

_MOST_COPIES_NAMED = 10


def add_or_describe(request: PageRequest) -> Response:
    """Add an entry, or set what the header says: the pin or the description."""
    try:
        name, memory = request.file().name, request.memory
    except NotFound as error:
        return reading.no_file(request, error)
    if pin := request.text("pinned"):
        return done(file_url(name), memory.remember(name, "", pinned=pin == "yes").change)
    if "description" in request.form:
        return done(file_url(name), memory.remember(name, "", description=request.text("description")).change)
    fields = _typed_fields(request)
    text = "\n".join(filter(None, [fields.pop("label", ""), fields.pop("text")]))
    result = memory.remember(name, text, entry_date=fields.pop("date"), allow_keys=True, **fields)
    return done(file_url(name, at=result.size), result.change or "known")


def entry(request: PageRequest) -> Response:
    if not (placed := _find(request)):  # The owner has gone back after forgetting it, for example.
        return redirect(file_url(request.text("name"), gone="yes"))
    return _form(request, placed, _form_values(placed.entry))


def save(request: PageRequest) -> Response:
    placed = _find(request)
    try:
        if not placed or entry_version(placed.entry) != request.text("version"):
            raise Stale("This entry was changed or removed after you opened it. Nothing was overwritten.")
        result = _change(request, placed)
    except (Invalid, Stale, TooLarge) as refusal:
        if "text" not in request.form:
            raise
        return _form(request, placed, request.form, refusal)
    is_gone = bool(request.text("forget"))
    here = file_url(placed.name, at=placed.entry.start) if is_gone else entry_url(placed.name, placed.entry)
    return done(request.back(here), result.change, **copies(result))


def copies(result: Updated) -> dict[str, list[str]]:
    """Name, for the confirmation, the files that still have what was forgotten."""
    return {"still_in": [*(result.still_in or ())][:_MOST_COPIES_NAMED]}


def _find(request: PageRequest) -> Placed | None:
    request.memory.view.refresh()
    return history.follower(request.memory.view)(request.text("name"), request.text("id"))


def _change(request: PageRequest, placed: Placed) -> Updated:
    view, entry = request.memory.view, placed.entry
    reference = f"{placed.name}#^{entry.id}"
    if request.text("forget"):
        return forget_entry(view, reference, was=entry.content)
    if request.text("put_back"):
        return edit_entry(view, reference, was=entry.content, superseded=False)
    if request.text("tick"):
        return edit_entry(view, reference, was=entry.content, **ticked_off(entry, view.today()))
    fields = _typed_fields(request)
    if not (fields["text"].strip() or fields.get("label")):
        raise Invalid("The entry is empty. To remove it, choose Forget.")
    return edit_entry(view, reference, was=entry.content, **fields)


def _typed_fields(request: PageRequest) -> dict[str, Any]:
    first, last = request.day("when"), request.day("until")
    if last and not (first and first <= last):
        raise Invalid("The last day needs a first day that is not after it.")
    fields = {
        "text": request.text("text"),
        "date": request.day("date"),
        "expires": request.day("expires"),
        "superseded": bool(request.text("superseded")),
        "kind": request.text("kind") or None,
        "when": f"{first}/{last or first}" if first else None,
        "repeats": request.text("repeats").strip() or None,
    }
    return fields | {"label": request.text("label").strip()} if "label" in request.form else fields


def _form_values(entry: Entry) -> dict[str, object]:
    first, last = (entry.when.first, entry.when.last) if entry.when else (None, None)
    return {
        "text": entry.text,
        "label": entry.label,
        "date": entry.date,
        "expires": entry.expires,
        "superseded": entry.superseded,
        "kind": entry.kind,
        "when": first,
        "until": last if last != first else None,
        "repeats": entry.repeats,
    }


def _form(
    request: PageRequest, placed: Placed | None, values: Mapping[str, object], refusal: MemFabricError | None = None
) -> Response:
    """Show the form. If the entry has changed meanwhile, also show who changed it and what it says now."""
    name, is_stale = placed.name if placed else request.file().name, isinstance(refusal, Stale)
    return request.show(
        "entry",
        refusal=refusal,
        name=name,
        entry=placed and placed.entry,
        values=values,
        origin=placed and provenance(request.memory.view, placed),
        is_stale=is_stale,
        cause=_last_change_to(request, name, request.text("id")) if is_stale else None,
    )


def _last_change_to(request: PageRequest, name: str, entry_id: str) -> Change | None:
    def changes_it(edit: Edit) -> bool:
        return any(entry_id in (each.entry.id, each.was and each.was.id) for each in history.entry_changes([edit]))

    return timeline.latest_change(request, name, changes_it)
