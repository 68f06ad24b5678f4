"""Editing a whole file or the rules. What an AI wrote meanwhile is merged in, and a refusal keeps what was typed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.errors import Invalid, MemFabricError, Stale, TooLarge
from memfabric.store.limits import MAX_TOPIC_BYTES
from memfabric.topics.results.merging import Clash
from memfabric.topics.results.writing import Updated
from memfabric.web.console.entries import copies
from memfabric.web.console.page_request import Visit, done
from memfabric.web.console.rendering import places
from memfabric.web.console.rendering.urls import file_url, folder_url

_CHOICE = re.compile(r"keep-([0-9]{1,9})")


@dataclass(frozen=True)
class Editor:
    visit: Visit
    name: str  # Empty for rules.
    action: str
    back: str

    def open(self, text: str, version: str) -> Response:
        text = text.removeprefix("\ufeff")
        return self._show(text, text, version)

    def save(self, store: Callable[..., Updated]) -> Response:
        visit = self.visit
        text, base, version = visit.text("text"), visit.text("base"), visit.text("version")
        # The choices are about two texts. If either has changed again, they are asked for again.
        mine, _, theirs = visit.text("asked_about").partition(" ")
        choices = visit.form if mine == digest(text) else {}
        keep = {int(found[1]): side for field, side in choices.items() if (found := _CHOICE.fullmatch(field))}
        try:
            result = store(text, theirs if keep else version, base=base, keep=keep or None)
        except (Clash, Invalid) as refusal:
            return self._show(text, base, version, refusal)
        return done(self.back, result.change, merged="yes" if result.merged else None, **copies(result))

    def _show(self, text: str, base: str, version: str, refusal: MemFabricError | None = None) -> Response:
        conflicts = refusal.conflicts if isinstance(refusal, Clash) else ()
        others = self.visit.memory.changes(limit=1, name=self.name) if conflicts and self.name else ()
        return self.visit.show(
            "editor",
            refusal=refusal,
            name=self.name,
            action=self.action,
            back=self.back,
            text=text,
            base=base,
            version=version,
            conflicts=conflicts,
            asked_about=f"{digest(text)} {refusal.version}" if isinstance(refusal, Clash) else "",
            other=next(iter(others), None),
        )


def file(visit: Visit) -> Response:
    file = visit.file()
    if file.size > MAX_TOPIC_BYTES:
        raise TooLarge(f"{file.name} is over 1 MB, too long to edit as a whole here. Edit its entries instead.")
    return _editor(visit, file.name).open(file.text, file.version)


def save_file(visit: Visit) -> Response:
    name = visit.file().name
    return _editor(visit, name).save(partial(visit.memory.save, name))


def delete(visit: Visit) -> Response:
    name = visit.text("name")
    try:
        change = visit.memory.delete(name, version=visit.text("version"))
    except Stale:
        raise Stale(f"{name} has changed since you opened it, so it is not deleted. Look at it again.") from None
    return done(folder_url(places.folder_of(name), archive=places.is_archived(name)), change)


def _editor(visit: Visit, name: str) -> Editor:
    return Editor(visit, name, file_url(name, "edit"), file_url(name))
