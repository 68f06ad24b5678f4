"""Renaming, moving, archiving, merging and tidying. Each is previewed, and then done as it was shown."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from memfabric.errors import Conflict, Invalid, MemFabricError, NotFound, Stale
from memfabric.markdown import names
from memfabric.markdown.document import Document
from memfabric.topics import history
from memfabric.topics.files import File
from memfabric.topics.phrasing import counted, some
from memfabric.topics.reorganize.outcome import Outcome, Preview
from memfabric.web import places
from memfabric.web.console.page_request import PageRequest, done, page_of, redirect
from memfabric.web.places import file_url

_ENTRIES_A_PAGE = 100
_MOST_SUGGESTED = 300


@dataclass(frozen=True)
class Job:
    """Some operations, and the words with which their preview asks whether to carry them out."""

    verb: str
    question: str
    operations: Sequence[dict[str, Any]]
    back: str
    reason: str = ""

    def preview(self, request: PageRequest, refusal: MemFabricError | None = None) -> Response:
        preview = request.memory.preview(self.operations)
        # A file that is only renamed shows no lines.
        made = {edit.after: edit for edit in preview.edits if edit.before is None}
        renamed = {edit: made[edit.before] for edit in preview.edits if edit.after is None and edit.before in made}
        return request.show(
            "preview",
            refusal=refusal,
            job=self,
            versions=json.dumps(dict(preview.versions)),
            warnings=list(_warnings(preview)),
            renamed=renamed.items(),
            edits=[edit for edit in preview.edits if edit not in renamed and edit not in renamed.values()],
        )

    def carry_out(self, request: PageRequest, *, then: str = "") -> Response:
        first, *rest = self.operations
        try:
            result = request.memory.reorganize([first | {"versions": _versions(request)}, *rest])
        except Stale:
            stale = Stale("A file has changed since the preview, so nothing was done. This is what would happen now.")
            return self.preview(request, stale)
        return done(then or file_url(result.outcomes[-1].targets[0]), result.change)


def choices(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    file = request.file()
    return request.show("organize", refusal=refusal, file=file, others=_neighbours(request, file))


def entries(request: PageRequest, refusal: MemFabricError | None = None) -> Response:
    file, at = request.file(), request.number("at")
    number = request.number("turn_to") or request.number("page")
    shown, pager = page_of(file.entries, number, most=_ENTRIES_A_PAGE, is_reached=lambda entry: entry.start <= at)
    others = [names.stem(name) for name in _neighbours(request, file)]
    return request.show("move", refusal=refusal, file=file, entries=shown, pager=pager, others=others)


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
        return entries(request, refusal) if request.text("do") == "move" else choices(request, refusal)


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
    return [each.name for each in found if each.name != file.name]


def _versions(request: PageRequest) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        return {name: str(version) for name, version in json.loads(request.text("versions")).items()}
    raise Stale("The form has no versions.")


def _warnings(preview: Preview) -> Iterator[str]:
    for outcome in preview.outcomes:
        yield from _costs(outcome)
    for edit in preview.edits:
        if edit.after and names.is_archived(edit.path):
            before, after = Document(edit.before or ""), Document(edit.after)
            if after.header.pinned and edit.before is None:
                yield "This file is pinned, but in the archive it will no longer be given to your AIs unasked."
            if _in_every_opening(after) > _in_every_opening(before):
                yield "In the archive, entries marked Always and open to-dos are no longer given to your AIs unasked."


def _in_every_opening(document: Document) -> int:
    return sum(entry.kind in ("always", "todo") and not entry.superseded for entry in document.entries)


def _costs(outcome: Outcome) -> Iterator[str]:
    if outcome.lost.entries:
        yield f"{counted(outcome.lost.entries, 'entry')} would no longer be in any of these files, but only in history."
    if outcome.lost.unpinned:
        yield "The result would not be pinned."
    if outcome.ambiguous_subjects:
        subjects = some(outcome.ambiguous_subjects, 5)
        yield f"Entries that do not name their subject could no longer be told apart: {subjects}."
    if outcome.broken_links_in:
        yield f"Links would break in {some(outcome.broken_links_in, 5)}."
    if outcome.left_empty:
        yield f"{outcome.left_empty[0]} would be left with no entries."
