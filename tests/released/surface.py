"""The names that programs and configurations can use, as a set of facts. surface.txt has those that the docs show."""

import inspect
from pathlib import Path
from tempfile import TemporaryDirectory

from cyclopts import Parameter

import memfabric
from memfabric import Memory
from memfabric.cli.app import build_app as build_command
from memfabric.settings import Settings
from memfabric.sync.service import Sync
from memfabric.tools.calls import CALLS
from memfabric.web.app import build_app
from memfabric.web.rest import RestEndpoint


def surface(commands):
    with TemporaryDirectory() as folder:
        return {*_python(), *_tools(), *_commands(commands), *_http(folder)}


def _python():
    yield from (f"export {name}" for name in memfabric.__all__)
    yield from (f"Memory.sync.{name}" for name in dir(Sync) if not name.startswith("_"))
    for name, member in inspect.getmembers(Memory):
        if not name.startswith("_") or name == "__init__":
            yield f"Memory.{name}"
            if inspect.isroutine(member):
                yield from _parameters(f"Memory.{name}", member)


def _parameters(owner, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
        required = ", required" if parameter.default is parameter.empty else ""
        yield f"{owner}({parameter.name} {where}{required})"


def _tools():
    for name, call in CALLS.items():
        yield f"tool {name}"
        yield from _properties(f"tool {name}", call.input_schema())


def _properties(owner, schema):
    for name, each in schema.get("properties", {}).items():
        yield f"{owner}.{name}{' required' if name in schema.get('required', ()) else ''}"
        yield from _properties(f"{owner}.{name}", each.get("items", each))


def _commands(names):
    def options(words, app):
        yield f"command {words}"
        for argument in (
            app.assemble_argument_collection(default_parameter=Parameter(negative=())) if app.default_command else ()
        ):
            yield from (f"command {words} {name}" for name in argument.names)
        for name in app:
            if not name.startswith("-"):
                yield from options(f"{words} {name}", app[name])

    for name in names:
        yield from options(name, build_command([name])[name])


def _http(folder):
    for route in build_app(Settings(data_dir=Path(folder), token="a-secret-of-some-length")).routes:
        yield from (f"route {method} {route.path}" for method in getattr(route, "methods", None) or ["*"])
        if isinstance(getattr(route, "endpoint", None), RestEndpoint):
            description = route.endpoint.api.openapi()
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            yield f"rest {method} {path} {operation['operationId']}"
            yield from (f"rest {method} {path} takes {each['name']}" for each in operation.get("parameters", []))
