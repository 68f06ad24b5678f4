"""The owner's rules, and those of a folder."""

import re

from starlette.responses import Response

from memfabric.errors import Invalid
from memfabric.memory import Memory
from memfabric.web.console import timeline
from memfabric.web.console.editing import Editor
from memfabric.web.console.page_request import Visit, done
from memfabric.web.console.rendering import markdown
from memfabric.web.console.rendering.urls import url


def rules(visit: Visit) -> Response:
    rules = _memory(visit).rules()
    body = re.sub(r"\A\ufeff?# Memory Rules[\r\n]", "", rules.text)
    return visit.show(
        "rules",
        path=rules.path,
        cut=rules.cut_lines,
        body=markdown.render(body),
        folder=visit.text("folder"),
        done=timeline.just_done(visit),
    )


def add(visit: Visit) -> Response:
    return done(_address(visit), _memory(visit).add_rule(visit.text("text")).change)


def edit(visit: Visit) -> Response:
    rules = _memory(visit).rules()
    return _editor(visit).open(rules.text, rules.version)


def save(visit: Visit) -> Response:
    return _editor(visit).save(_memory(visit).save_rules)


def _memory(visit: Visit) -> Memory:
    folder = visit.text("folder")
    if folder in ("main", "all"):
        raise Invalid(f"A folder called {folder} cannot be given alone, so it has no rules. Rename it on disk.")
    return visit.memory.as_client("console", spaces=[folder]) if folder else visit.memory


def _address(visit: Visit, path: str = "/rules") -> str:
    return url(path, folder=visit.text("folder"))


def _editor(visit: Visit) -> Editor:
    return Editor(visit, "", _address(visit, "/rules/edit"), _address(visit))
