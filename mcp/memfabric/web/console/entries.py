"""Adding, correcting and forgetting one entry. Whatever is refused, the page that says so keeps what was typed."""

from starlette.responses import Response

from memfabric.errors import Invalid, MemFabricError, NotFound, Stale
from memfabric.topics.results.files import Entry, File
from memfabric.topics.writing import entries
from memfabric.topics.writing.edit import Updated
from memfabric.web.console import creating
from memfabric.web.console.page_request import PageRequest, done, redirect
from memfabric.web.console.rendering import previews
from memfabric.web.console.rendering.urls import file_url

_MOST_COPIES_NAMED = 10


def add_or_describe(request: PageRequest) -> Response:
    """Add an entry, or set what the header says: the pin or the description."""
    try:
        name = request.file().name
    except NotFound as error:
        return creating.no_file(request, error)
    if pin := request.text("pinned"):
        return done(file_url(name), request.memory.remember(name, "", pinned=pin == "yes").change)
    if "description" in request.form:
        return done(file_url(name), request.memory.remember(name, "", description=request.text("description")).change)
    result = request.memory.remember(
        name, request.text("text"), entry_date=request.day("date"), expires=request.day("expires"), allow_keys=True
    )
    return done(file_url(name, at=result.size), result.change or "known")


def entry(request: PageRequest) -> Response:
    file = request.file()
    try:
        position = position_of(file, request.text("key"), request.number("position"))
    except Stale:  # As on going back after saving it.
        return redirect(file_url(file.name, gone="yes"))
    entry = file.entries[position]
    return _form(request, file, entry, entry.text, entry)


def save(request: PageRequest) -> Response:
    file, entry = request.file(), None
    marks = Entry("", request.day("date"), expires=request.day("expires"), superseded=bool(request.text("superseded")))
    try:
        position = position_of(file, request.text("key"), request.number("position"))
        entry = file.entries[position]
        result = _change(request, file, position, marks)
    except (Invalid, Stale) as refusal:
        if "text" not in request.form:
            raise
        return _form(request, file, entry, request.text("text"), marks, refusal)
    here = f"{file_url(file.name, at=entry.start)}#at-{entry.start}"
    return done(request.back(here), result.change, **copies(result))


def copies(result: Updated) -> dict[str, list[str]]:
    """For the confirmation: the files that still have what was forgotten."""
    return {"still_in": [*(result.still_in or ())][:_MOST_COPIES_NAMED]}


def position_of(file: File, key: str, shown_at: int) -> int:
    """Where an entry is now. Of twins, it is the one nearest to where it was shown."""
    alike = [position for position, entry in enumerate(file.entries) if file.key_of(entry) == key]
    if not alike:
        raise Stale("This entry was changed or removed after you opened it. Nothing was overwritten.")
    return min(alike, key=lambda position: abs(position - shown_at))


def _change(request: PageRequest, file: File, position: int, marks: Entry) -> Updated:
    if request.text("settle"):
        return request.memory.settle(file.name, position, file.version)
    view, reference = request.memory.view, f"{file.name}#^{file.entries[position].id}"
    if request.text("forget"):
        return entries.forget_entry(view, reference)
    if file.entries[position].text and not request.text("text").strip():
        raise Invalid("The entry is empty. To remove it, choose Forget.")
    return entries.edit_entry(
        view, reference, text=request.text("text"), date=marks.date, expires=marks.expires, superseded=marks.superseded
    )


def _form(
    request: PageRequest,
    file: File,
    entry: Entry | None,
    text: str,
    marks: Entry,
    refusal: MemFabricError | None = None,
) -> Response:
    """With no `entry`, as it has changed meanwhile, this shows that change and offers to add the text."""
    latest = None if entry else next(iter(request.memory.changes(limit=1, name=file.name)), None)
    return request.show(
        "entry",
        refusal=refusal,
        name=file.name,
        entry=entry,
        key=request.text("key"),
        position=request.number("position"),
        text=text,
        marks=marks,
        latest=latest,
        lines=previews.changed_lines(request.memory.edits(latest.number), most=12).lines if latest else (),
    )
