"""What programs and configurations can hold on to, as a set of facts. Run it to add a release's to surface.txt."""

import dataclasses
import hashlib
import inspect
import pkgutil
import typing
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from cyclopts import Parameter

import memfabric
from memfabric import Memory
from memfabric.cli import commands
from memfabric.clients.hooks import calls as hook
from memfabric.operations.operation import Operation
from memfabric.settings import Settings
from memfabric.tools.calls import CALLS
from memfabric.web.app import build_app
from memfabric.web.rest import openapi

IMPORTS = {
    "memfabric.cli": "main",
    "memfabric.importers": "import_file ImportReport Skip",
    "memfabric.operations.incoming": "Passage Facts Transcript Note Notebook Skip Item",
    "memfabric.operations.operation": "Operation",
    "memfabric.recall.catalog": "Order",
    "memfabric.recall.index": "Progress",
    "memfabric.settings": "Settings",
}


def surface():
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        return {*_python(), *_results(memory), *_tools(), *_commands(), *_http(folder)}


def _python():
    yield from (f"export {name}" for name in memfabric.__all__)
    for module, names in IMPORTS.items():
        for name in names.split():
            yield f"import {module}.{name}"
            if inspect.isclass(value := getattr(import_module(module), name)) and dataclasses.is_dataclass(value):
                yield from _parameters(f"type {name}", value)
    for name, member in inspect.getmembers(Memory):
        if not name.startswith("_") or name == "__init__":
            yield f"Memory.{name}"
            if not isinstance(member, property):
                yield from _parameters(f"Memory.{name}", getattr(Memory, name))
    for shape in hook.Call, hook.Said:
        yield from (f"hook {shape.__name__}.{field.name}" for field in dataclasses.fields(shape))
    yield from (f"hook event {event}" for event in typing.get_args(typing.get_type_hints(hook.Call)["event"]))
    # History keeps a hash of this, by which a call that is sent again is known.
    yield f"request {[Operation(type='delete', filename='a')]!a}"


def _parameters(owner, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
        yield f"{owner}({parameter.name} {where}{', required' * (parameter.default is parameter.empty)})"


def _results(memory):
    """The fields of results are the commands' JSON."""
    from memfabric.importers import import_file
    from memfabric.operations.incoming import Passage

    yield f"default rules {hashlib.sha256(memory.rules().text.encode()).hexdigest()}"
    (source := memory.data_dir / "memories.txt").write_text("- Likes tea\n- Likes figs\n")
    results = [
        memory.remember("notes", "Works at Acme.", pinned=True),
        memory.remember("notes", "Works at Birch.", replaces="Acme"),
        memory.remember("pets", "Has a cat."),
        memory.update("pets", "dog", old_text="cat"),
        memory.update("pets", "", old_text="Has a dog."),
        memory.edit_rules("is_onboarded: true", old_text="is_onboarded: false"),
        memory.archive_turns("chat", [Passage("Hello there.", "User")]),
        reorganized := memory.reorganize([{"type": "rename", "old_filename": "pets", "new_filename": "cats"}]),
        memory.undo(reorganized.change),
        memory.edits(memory.delete("pets")),
        report := import_file(memory, source),
        memory.undo_import(report.id),
        *(memory.list(), memory.overview(), memory.read("notes"), memory.search("Birch"), memory.rules()),
        *(memory.status(), memory.activity(), memory.purge_text("Acme")),
    ]
    yield from (f"action {change.action}" for change in memory.changes(limit=None))
    while results:
        if isinstance(value := results.pop(), list | tuple):
            results += value
        elif dataclasses.is_dataclass(value):
            for field in dataclasses.fields(value):
                yield f"result {type(value).__name__}.{field.name}"
                results.append(getattr(value, field.name))


def _tools():
    for name, call in CALLS.items():
        yield f"tool {name}"
        yield from _properties(f"tool {name}", call.input_schema())


def _properties(owner, schema):
    for name, each in schema.get("properties", {}).items():
        yield f"{owner}.{name}{' required' * (name in schema.get('required', ()))}"
        yield from _properties(f"{owner}.{name}", each.get("items", each))


def _commands():
    from memfabric.cli.app import build_app

    def options(words, app):
        yield f"command {words}"
        for argument in (
            app.assemble_argument_collection(default_parameter=Parameter(negative=())) if app.default_command else ()
        ):
            yield from (f"command {words} {name}" for name in argument.names)
        for name in app:
            if not name.startswith("-"):
                yield from options(f"{words} {name}", app[name])

    for module in pkgutil.iter_modules(commands.__path__):
        name = module.name.rstrip("_")
        yield from options(name, build_app([name])[name])


def _http(folder):
    for route in build_app(Settings(data_dir=Path(folder), token="a-secret-of-some-length")).routes:
        yield from (f"route {method} {route.path}" for method in getattr(route, "methods", None) or ["*"])
    description = openapi.description()
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            yield f"rest {method} {path} {operation['operationId']}"
            yield from (f"rest {method} {path} takes {each['name']}" for each in operation["parameters"])
    for name, schema in description["components"]["schemas"].items():
        yield from (f"rest schema {name}.{field}" for field in schema["properties"])


if __name__ == "__main__":
    file = Path(__file__).with_name("surface.txt")
    file.write_text("".join(f"{fact}\n" for fact in sorted(surface())))
