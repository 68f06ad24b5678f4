"""Where scripts/install-e2e has put what these tests need besides Python."""

import os
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "memfabric-e2e")


def installed(path):
    assert (CACHE / path).exists(), f"{CACHE / path} is missing. Run scripts/install-e2e."
    return CACHE / path
