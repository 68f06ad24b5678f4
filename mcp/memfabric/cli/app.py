"""Finds the commands, runs one, and turns a refusal into a message and an exit code."""

import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from cyclopts import App, Parameter

from memfabric.cli import commands
from memfabric.errors import MemFabricError


def build_app(arguments: Sequence[str] = ()) -> App:
    """Return the app, with just the command that `arguments` ask for, or with all of them for help."""
    app = App(
        name="memfabric",
        help="One memory for every AI you use, kept as markdown files you can read.",
        version=lambda: version("memfabric-mcp"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    modules = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in [name for name in arguments[:1] if name in modules] or modules:
        app.command(import_module(f"{commands.__name__}.{modules[name]}").command, name=name)
    return app


def run(arguments: Sequence[str]) -> int:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        return int(build_app(arguments)(arguments) or 0)
    except BrokenPipeError:  # As in `memfabric list | head`. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (MemFabricError, OSError) as error:
        print(f"memfabric: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
