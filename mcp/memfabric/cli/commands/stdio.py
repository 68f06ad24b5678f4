from pathlib import Path

from memfabric.cli.shared import open_memory
from memfabric.settings.bindings import Bindings
from memfabric.tools import build_server
from memfabric.web.logs import log_discreetly


def command() -> None:
    """Serve MCP on standard input and output, for a client that starts the server itself."""
    from memfabric.tools import discovery  # It imports pydantic, which the help can spare.

    with open_memory() as granted:
        memory = granted.as_client("cli", spaces=Bindings(granted.data_dir).at(Path.cwd()))
        discovery.answer_on_stdio(memory)
        with memory.watching():
            server = build_server(memory)
            log_discreetly()
            server.run("stdio", show_banner=False)  # The banner would check for updates over the network.
