"""The `memfabric` command."""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    # A hook runs before each prompt, and Codex waits a second for a server: neither has time for the CLI's libraries.
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        gc.disable()  # The process ends before there is anything to collect.
        from memfabric.clients.hooks import running

        running.run(arguments[1:])
    elif arguments == ["stdio"]:
        from memfabric.cli.serving import stdio
        from memfabric.errors import MemFabricError

        try:
            stdio()
        except (MemFabricError, OSError) as error:
            sys.exit(f"memfabric: {error}")
    else:
        from memfabric.cli import app

        sys.exit(app.run(arguments))
