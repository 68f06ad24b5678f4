"""Starting a command as a client would."""

import os
from collections.abc import Mapping

TIMEOUT_SECONDS = 30


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """A client that is started from the desktop lacks the shell's settings."""
    return {name: value for name, value in os.environ.items() if not name.startswith("MEMFABRIC_")} | {**variables}


def last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2][:300]
