"""The commands that start a server: `stdio` and `serve`."""

import os
import signal
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from memfabric.memory import Memory
from memfabric.settings import Settings
from memfabric.settings.bindings import Bindings
from memfabric.topics import projects
from memfabric.web.logs import log_discreetly


def stdio() -> None:
    """Serve MCP on standard input and output, for a client that starts the server itself."""
    from memfabric.tools import discovery  # It imports pydantic, which the help can spare.

    settings = Settings.from_env()
    with ExitStack() as running:
        granted = running.enter_context(Memory.from_settings(settings, client="cli"))
        _close_on_signals(running)
        # An unattended run is given its folder, wherever its agent is started.
        bound = None if settings.unattended else Bindings(granted.data_dir).at(_agents_folder())
        memory = granted.as_client("cli", spaces=bound)
        discovery.answer_on_stdio(memory)
        # Only now what takes time: the client has been waiting for its tools.
        running.enter_context(memory.watching())
        if not settings.unattended:
            project = projects.of_server(memory.view, _agents_folder(), is_bound=bool(bound))
            memory.view = replace(memory.view, project=project)
        from memfabric.tools.server import build_server  # It imports fastmcp, which takes most of a second.

        server = build_server(memory)
        log_discreetly()
        server.run("stdio", show_banner=False)  # The banner would check for updates over the network.


def _agents_folder() -> Path:
    """Return the directory that the agent works in.

    Cursor is reported to start servers elsewhere, and to name its workspace in this variable.
    """
    return Path(os.environ.get("WORKSPACE_FOLDER_PATHS", "").partition(",")[0] or ".").absolute()


def _close_on_signals(running: ExitStack) -> None:
    """Close the memory when the process is told to end.

    A database that is not closed leaves a log behind, which would damage a backup copied over it.
    """

    def close(number: int, frame: object) -> None:
        # Not by an exception, which would wait for the thread that reads standard input.
        signal.signal(number, signal.SIG_DFL)
        try:
            running.close()
        finally:
            signal.raise_signal(number)

    for name in ("SIGTERM", "SIGHUP", "SIGINT"):
        if number := getattr(signal, name, None):
            signal.signal(number, close)


def serve(*, host: str | None = None, port: int | None = None) -> None:
    """Serve the console, the REST API, and MCP at /mcp.

    Parameters
    ----------
    host
        The address to listen on: 127.0.0.1, or 0.0.0.0 on Railway. Beyond loopback it needs MEMFABRIC_TOKEN.
    port
        The port to listen on: PORT, or else 8000.
    """
    from memfabric.web.server import serve

    settings = Settings.from_env()
    serve(replace(settings, host=host or settings.host, port=settings.port if port is None else port))
