"""Running a command, and turning a refusal into a message and an exit code."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from cyclopts import App, Parameter

from memfabric.errors import MemFabricError

# This gives each command's module and its name there. A run imports only the module that it needs.
_COMMANDS = {
    "doctor": ("clients", "doctor"),
    "export": ("importing", "export"),
    "hook": ("clients", "hook"),
    "import": ("importing", "import_"),
    "list": ("reading", "list_"),
    "log": ("history", "log"),
    "opening": ("reading", "opening"),
    "purge": ("history", "purge"),
    "read": ("reading", "read"),
    "remember": ("writing", "remember"),
    "reorganize": ("writing", "reorganize"),
    "search": ("reading", "search"),
    "serve": ("serving", "serve"),
    "setup": ("clients", "setup"),
    "space": ("space", "command"),
    "status": ("reading", "status"),
    "stdio": ("serving", "stdio"),
    "sync": ("sync", "sync"),
    "tidy": ("clients", "tidy"),
    "token": ("token", "command"),
    "undo": ("history", "undo"),
}


def build_app(arguments: Sequence[str] = ()) -> App:
    """Return the app, with just the command that `arguments` ask for, or with all of them for help."""
    app = App(
        name="memfabric",
        help="One memory for every AI you use, kept as markdown files you can read.",
        version=lambda: version("memfabric-mcp"),
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        module, function = _COMMANDS[name]
        app.command(getattr(import_module(f"memfabric.cli.{module}"), function), name=name)
    return app


def run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape")
    for stream in (sys.stdout, sys.stderr):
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
