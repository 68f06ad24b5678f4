"""The owner's rules, and those of a folder."""

import re
from functools import partial

from starlette.responses import Response

from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.topics.conflicts import open_conflicts
from memfabric.topics.opening.standing import cut_rules
from memfabric.topics.rules import add_rule, save_rules
from memfabric.web.console import timeline
from memfabric.web.console.editing import Editor
from memfabric.web.console.page_request import PageRequest, done
from memfabric.web.console.rendering import markdown
from memfabric.web.console.rendering.places import url


def rules(request: PageRequest) -> Response:
    rules = _memory(request).rules()
    body = re.sub(r"\A# Memory Rules[\r\n]", "", rules.text)
    return request.show(
        "rules",
        path=rules.path,
        conflicts=open_conflicts(request.memory.view, rules.path) if "(conflict" in rules.text else (),
        cut=cut_rules(_memory(request).view),
        body=markdown.render(body),
        folder=request.text("folder"),
        done=timeline.just_done(request),
    )


def add(request: PageRequest) -> Response:
    return done(_address(request), add_rule(_memory(request).view, request.text("text")).change)


def edit(request: PageRequest) -> Response:
    rules = _memory(request).rules()
    return _editor(request).open(rules.text, rules.version)


def save(request: PageRequest) -> Response:
    return _editor(request).save(partial(save_rules, _memory(request).view))


def _memory(request: PageRequest) -> Memory:
    folder = request.text("folder")
    if folder in ("main", "all"):
        raise Invalid(f"A folder called {folder} cannot be given alone, so it has no rules. Rename it on disk.")
    return request.memory.as_client("console", spaces=[folder]) if folder else request.memory


def _address(request: PageRequest, path: str = "/rules") -> str:
    return url(path, folder=request.text("folder"))


def _editor(request: PageRequest) -> Editor:
    return Editor(request, _memory(request).rules().path, _address(request, "/rules/edit"), _address(request))
