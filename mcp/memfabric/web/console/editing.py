"""Editing a whole file or the rules. What an AI wrote meanwhile is merged in, and a refusal keeps what was typed."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.errors import Invalid, MemFabricError, Stale, TooLarge
from memfabric.markdown import edits, names
from memfabric.markdown.document import Document, Entry
from memfabric.markdown.shown_ids import keep_ids, without_ids
from memfabric.store.changes import Change, Edit
from memfabric.store.limits import MAX_TOPIC_BYTES
from memfabric.topics.writing.edit import Clash, Updated
from memfabric.topics.writing.edit import save as save_text
from memfabric.web.console import timeline
from memfabric.web.console.entries import copies
from memfabric.web.console.page_request import PageRequest, done
from memfabric.web.console.rendering import places
from memfabric.web.console.rendering.urls import file_url, folder_url

_CHOICE = re.compile(r"keep-([0-9]{1,9})")


@dataclass(frozen=True)
class Editor:
    request: PageRequest
    name: str  # For rules, it is their path.
    action: str
    back: str

    def open(self, text: str, version: str) -> Response:
        return self._show(without_ids(text), text, version)

    def save(self, store: Callable[..., Updated]) -> Response:
        request = self.request
        text, base, version = request.text("text"), request.text("base"), request.text("version")
        # The choices are about two texts. If either has changed again, they are asked for again.
        mine, _, theirs = request.text("asked_about").partition(" ")
        choices = request.form if mine == digest(text) else {}
        keep = {int(found[1]): side for field, side in choices.items() if (found := _CHOICE.fullmatch(field))}
        try:
            result = store(_with_ids_of(base, text), theirs if keep else version, base=base, keep=keep or None)
        except (Clash, Invalid) as refusal:
            return self._show(text, base, version, refusal)
        return done(self.back, result.change, merged="yes" if result.merged else None, **copies(result))

    def _show(self, text: str, base: str, version: str, refusal: MemFabricError | None = None) -> Response:
        conflicts = refusal.conflicts if isinstance(refusal, Clash) else ()
        return self.request.show(
            "editor",
            refusal=refusal,
            name="" if names.is_rules(self.name) else self.name,
            action=self.action,
            back=self.back,
            text=text,
            base=base,
            version=version,
            conflicts=[(conflict, self._cause_of(conflict.base, conflict.theirs)) for conflict in conflicts],
            asked_about=f"{digest(text)} {refusal.version}" if isinstance(refusal, Clash) else "",
        )

    def _cause_of(self, base: str, theirs: str) -> Change | None:
        """Find the latest change that wrote or removed one of the lines in which their wording differs."""
        was, now = _lines(base), _lines(theirs)

        def wrote_it(edit: Edit) -> bool:
            before, after = _lines(edit.before), _lines(edit.after)
            return bool((after - before) & (now - was) or (before - after) & (was - now))

        return timeline.latest_change(self.request, self.name, wrote_it)


def _lines(text: str | None) -> set[str]:
    return {line.strip() for line in (text or "").splitlines()} - {""}


def _with_ids_of(base: str, edited: str) -> str:
    """Give the edited text the ids that the editor did not show.

    An entry is known by its date and text. A changed one is known by its text, or by its place among the changed
    entries of its date. Where entries of that date were also added or removed, none is taken for another.
    """
    if edited == without_ids(base):
        return base
    old = Document(base)
    new = Document(keep_ids([old], [edited])[0])
    gone = [entry for entry in old.entries if entry.id not in new.by_id]
    come = [entry for entry in new.entries if entry.id not in old.by_id]
    origins: dict[Entry, Entry] = {}
    for field in "content", "date":
        key = attrgetter(field)
        groups: dict[object, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
        for side, entries in enumerate((gone, come)):
            for entry in entries:
                groups[key(entry)][side].append(entry)
        for before, after in groups.values():
            if len(before) == len(after):
                origins.update(zip(after, before, strict=True))
        paired = set(origins.values())
        gone, come = [each for each in gone if each not in paired], [each for each in come if each not in origins]
    known = {entry: was.id for entry, was in origins.items() if entry.has_heading and (was.has_id or was.date)}
    return keep_ids([old], [edits.set_ids(new, known)])[0]


def file(request: PageRequest) -> Response:
    file = request.file()
    if file.size > MAX_TOPIC_BYTES:
        raise TooLarge(f"{file.name} is over 1 MB, too long to edit as a whole here. Edit its entries instead.")
    return _editor(request, file.name).open(file.text, file.version)


def save_file(request: PageRequest) -> Response:
    name = request.file().name
    return _editor(request, name).save(partial(save_text, request.memory.view, name))


def delete(request: PageRequest) -> Response:
    name = request.text("name")
    try:
        change = request.memory.delete(name, version=request.text("version"))
    except Stale:
        raise Stale(f"{name} has changed since you opened it, so it is not deleted. Look at it again.") from None
    return done(folder_url(places.folder_of(name), archive=places.is_archived(name)), change)


def _editor(request: PageRequest, name: str) -> Editor:
    return Editor(request, name, file_url(name, "edit"), file_url(name))
