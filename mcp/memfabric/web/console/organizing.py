"""Renaming, moving, archiving, merging and tidying. Each is previewed, and then done as it was shown."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound, Stale
from memfabric.markdown import names
from memfabric.topics import history
from memfabric.topics.files import File
from memfabric.topics.phrasing import counted
from memfabric.web import places
from memfabric.web.console.page_request import Pager, PageRequest, done, into_pages, redirect
from memfabric.web.console.rendering import previews
from memfabric.web.places import file_url

_ENTRIES_A_PAGE = 100
_MOST_SUGGESTED = 300
_MOST_FILES_SHOWN = 20


@dataclass(frozen=True)
class Job:
    verb: str
    question: str
    operations: Sequence[dict[str, Any]]
    back: str
    reason: str = ""

    def preview(self, request: PageRequest, refusal: MemFabricError | None = None) -> Response:
        preview = request.memory.preview(self.operations)
        files, more_files = previews.of_files(preview.edits, most=_MOST_FILES_SHOWN)
        return request.show(
            "preview",
            refusal=refusal,
            **vars(self),
            versions=json.dumps(dict(preview.versions)),
            warnings=list(previews.warnings(preview)),
            files=files,
            more_files=more_files,
        )

    def carry_out(self, request: PageRequest, *, then: str = "") -> Response:
        first, *rest = self.operations
        try:
            result = request.memory.reorganize([first | {"versions": _versions(request)}, *rest])
        except Stale:
            return self.preview(
                request,
                Stale("A file has changed since the preview, so nothing was done. This is what would happen now."),
            )
        return done(then or file_url(result.outcomes[-1].targets[0]), result.change)


def choices(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    file = request.file()
    others = [name for name in _neighbours(request, file) if name != file.name]
    return request.show("organize", refusal=refusal, file=file, folders=request.folders(), others=others)


def entries(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    file, at = request.file(), request.number("at")
    pages = into_pages(file.entries, lambda each: 0, most=_ENTRIES_A_PAGE)
    number = request.number("turn_to") or request.number("page")
    number = number or sum(bool(page) and page[0].start <= at for page in pages)
    pager = Pager.at(number, len(pages), lambda n: file_url(file.name, "move", page=n))
    return request.show(
        "move",
        refusal=refusal,
        file=file,
        entries=pages[pager.number - 1],
        pager=pager,
        folders=request.folders(),
        others=[names.stem(name) for name in _neighbours(request, file) if name != file.name],
    )


def preview_or_do(request: PageRequest) -> Response:
    if successor := history.successor(request.memory.view, request.text("name")):  # As on going back after a rename.
        return redirect(file_url(successor, gone="yes"))
    file = request.file()
    try:
        job = _job(request, file)
        return job.carry_out(request) if request.form else job.preview(request)
    except Stale:
        return redirect(file_url(file.name, gone="yes"))
    except (Conflict, Invalid, NotFound) as refusal:
        return (entries if request.text("do") == "move" else choices)(request, refusal)


def _job(request: PageRequest, file: File) -> Job:
    # Cancelling leads back to the form, filled in as it was.
    form = file_url(file.name, "move" if request.text("do") == "move" else "organize")
    name, back = file.name, f"{form}?{request.http.url.query}"
    folder, leaf, archived = names.folder_of(name), names.stem(name), names.is_archived(name)

    def renaming(verb: str, question: str, new_name: str) -> Job:
        return Job(verb, question, [{"type": "rename", "old_filename": name, "new_filename": new_name}], back)

    match request.text("do"):
        case "rename":
            new_name = places.name_in(request.text("folder"), request.text("to"), archived=archived)
            if request.text("to").strip() == leaf:
                return renaming("Move", f"Move {name} to {new_name}?", new_name)
            return renaming("Rename", f"Rename {name} to {new_name}?", new_name)
        case "archive":
            new_name = places.name_in(folder, leaf, archived=True)
            return renaming("Archive", f"Archive {name}?", new_name)
        case "unarchive":
            new_name = places.name_in(folder, leaf)
            return renaming("Take it out", f"Take {leaf} out of the archive?", new_name)
        case "merge":
            target = request.memory.read(request.text("into"), links=False).name
            if target == name:
                raise Invalid("That is this file. Name another to merge it into.")
            merge = {"type": "merge", "source_files": [target, name], "target_filename": target}
            return Job("Merge", f"Merge {name} into {target}?", [merge], back)
        case "move":
            target, ticked = places.name_in(request.text("folder"), request.text("to")), _ticked(request, file)
            move = {"type": "move", "source_file": name, "target_filename": target, "entries": ticked}
            question = f"Move {counted(len(ticked), 'entry')} to {target}?"
            return Job("Move", question, [move], back)
    raise Invalid("Choose what to do with this file.")


def _ticked(request: PageRequest, file: File) -> list[str]:
    if not (ticked := list(dict.fromkeys(request.texts("entry")))):
        raise Invalid("Tick the entries to move.")
    if not {entry.id for entry in file.entries}.issuperset(ticked):
        raise Stale("One of these entries was changed or removed after you ticked it.")
    return [f"^{entry_id}" for entry_id in ticked]


def _neighbours(request: PageRequest, file: File) -> list[str]:
    found = request.memory.list(
        folder=names.folder_of(file.name) or None, below=False, order="recent", limit=_MOST_SUGGESTED
    )
    return [each.name for each in found]


def _versions(request: PageRequest) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        return {name: str(version) for name, version in json.loads(request.text("versions")).items()}
    raise Stale("The form has no versions.")
