"""`memfabric tidy`: having the user's own agent do the reviews and digests that are due, with nobody watching.

This file has what a hook needs to start a run in the background. It imports little, as a hook has no time.
"""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path

# It is set for the agent that tidies, and so for its hooks, which then do nothing.
UNATTENDED = "MEMFABRIC_UNATTENDED"

_DAY_SECONDS = 86400


def last_run_file(data_dir: Path) -> Path:
    return data_dir / "system" / "last-tidy.json"


def is_too_soon(data_dir: Path) -> bool:
    """Tell whether a run has taken place within a day. A failed one counts, so that it is not tried all day."""
    file = last_run_file(data_dir)
    return file.exists() and abs(time.time() - file.stat().st_mtime) < _DAY_SECONDS


def start_in_background(client: str, variables: Mapping[str, str]) -> None:
    """Start a daily run that outlives the hook and the agent's terminal. The run finds out whether anything is due."""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [os.path.abspath(sys.argv[0]), "tidy", "--with", client, "--daily"],
        cwd=Path.home(),
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
