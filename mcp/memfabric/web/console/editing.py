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
            action=self.action,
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
    return done(folder_url(names.folder_of(name), archive=names.is_archived(name)), change)


def _editor(request: PageRequest, name: str) -> Editor:
    return Editor(request, name, file_url(name, "edit"), file_url(name))


def rules(request: PageRequest) -> Response:
    rules = _rules_owner(request).rules()
    body = re.sub(r"\A# Memory Rules[\r\n]", "", rules.text)
    return request.show(
        "rules",
        path=rules.path,
        conflicts=open_conflicts(request.memory.view, rules.path) if "(conflict" in rules.text else (),
        cut=cut_rules(_rules_owner(request).view),
        body=markdown.render(body),
        folder=request.text("folder"),
        done=timeline.just_done(request),
    )


def add_to_rules(request: PageRequest) -> Response:
    return done(_rules_address(request), add_rule(_rules_owner(request).view, request.text("text")).change)


def edit_rules(request: PageRequest) -> Response:
    rules = _rules_owner(request).rules()
    return _rules_editor(request).open(rules.text, rules.version)


def save_edited_rules(request: PageRequest) -> Response:
    return _rules_editor(request).save(partial(save_rules, _rules_owner(request).view))


def _rules_owner(request: PageRequest) -> Memory:
    folder = request.text("folder")
    if folder in ("main", "all"):
        raise Invalid(f"A folder called {folder} cannot be given alone, so it has no rules. Rename it on disk.")
    return request.memory.as_client("console", spaces=[folder]) if folder else request.memory


def _rules_address(request: PageRequest, path: str = "/rules") -> str:
    return url(path, folder=request.text("folder"))


def _rules_editor(request: PageRequest) -> Editor:
    return Editor(
        request, _rules_owner(request).rules().path, _rules_address(request, "/rules/edit"), _rules_address(request)
    )
