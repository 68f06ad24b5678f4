"""The rules, and the editor for them and for whole files. It merges in what an AI wrote meanwhile."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from memfabric.auth.tokens import digest
from memfabric.errors import Invalid, MemFabricError, Stale, TooLarge
from memfabric.markdown import names
from memfabric.markdown.shown_ids import without_ids
from memfabric.memory import Memory
from memfabric.store.changes import Change, Edit
from memfabric.store.limits import MAX_TOPIC_BYTES
from memfabric.topics.conflicts import open_conflicts
from memfabric.topics.opening.standing import cut_rules
from memfabric.topics.rules import add_rule, save_rules
from memfabric.topics.writing.edit import Clash, Updated
from memfabric.topics.writing.edit import save as save_text
from memfabric.web.console import timeline
from memfabric.web.console.entries import copies
from memfabric.web.console.hidden_ids import with_ids_of
from memfabric.web.console.page_request import PageRequest, done
from memfabric.web.console.rendering import markdown
from memfabric.web.places import file_url, folder_url, url

_CHOICE = re.compile(r"keep-([0-9]{1,9})")


@dataclass(frozen=True)
class Editor:
    """Its form carries the text that was opened, as the base of a merge. A refusal keeps what was typed."""

    request: PageRequest
    name: str  # For rules, it is their path.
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
        with_ids = with_ids_of(base, text, request.text("origins"))
        try:
            result = store(with_ids, theirs if keep else version, base=base, keep=keep or None)
        except (Clash, Invalid) as refusal:
            return self._show(text, base, version, refusal)
        return done(self.back, result.change, merged="yes" if result.merged else None, **copies(result))

    def _show(self, text: str, base: str, version: str, refusal: MemFabricError | None = None) -> Response:
        conflicts = refusal.conflicts if isinstance(refusal, Clash) else ()
        return self.request.show(
            "editor",
            refusal=refusal,
            name="" if names.is_rules(self.name) else self.name,
            back=self.back,
            text=text,
            base=base,
            version=version,
            origins=self.request.text("origins") if refusal else "",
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


def edit_file(request: PageRequest) -> Response:
    file = request.file()
    editor = Editor(request, file.name, back=file_url(file.name))
    if request.form:
        return editor.save(partial(save_text, request.memory.view, file.name))
    if file.size > MAX_TOPIC_BYTES:
        raise TooLarge(f"{file.name} is over 1 MB, too long to edit as a whole here. Edit its entries instead.")
    return editor.open(file.text, file.version)


def delete(request: PageRequest) -> Response:
    name = request.text("name")
    try:
        change = request.memory.delete(name, version=request.text("version"))
    except Stale:
        raise Stale(f"{name} has changed since you opened it, so it is not deleted. Look at it again.") from None
    return done(folder_url(names.folder_of(name), archive=names.is_archived(name)), change)


def rules(request: PageRequest) -> Response:
    memory = _memory_for_rules(request)
    rules = memory.rules()
    return request.show(
        "rules",
        path=rules.path,
        conflicts=open_conflicts(request.memory.view, rules.path) if "(conflict" in rules.text else (),
        cut=cut_rules(memory.view),
        body=markdown.render(re.sub(r"\A# Memory Rules[\r\n]", "", rules.text)),
        folder=request.text("folder"),
    )


def add_to_rules(request: PageRequest) -> Response:
    result = add_rule(_memory_for_rules(request).view, request.text("text"))
    return done(request.address(), result.change)


def edit_rules(request: PageRequest) -> Response:
    memory = _memory_for_rules(request)
    rules = memory.rules()
    editor = Editor(request, rules.path, back=url("/rules", folder=request.text("folder")))
    return editor.save(partial(save_rules, memory.view)) if request.form else editor.open(rules.text, rules.version)


def _memory_for_rules(request: PageRequest) -> Memory:
    """Return the whole memory for the owner's rules, and only a folder for that folder's."""
    folder = request.text("folder")
    if folder in ("main", "all"):
        raise Invalid(f"A folder called {folder} cannot be given alone, so it has no rules. Rename it on disk.")
    return request.memory.as_client("console", spaces=[folder] if folder else None)
