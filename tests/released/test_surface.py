import subprocess
import sys
from pathlib import Path

from tests.released.surface import surface

HERE = Path(__file__).parent


def test_all_that_was_released_is_still_there():
    released = set((HERE / "surface.txt").read_text().splitlines())
    assert sorted(released - surface()) == []


def test_the_launcher_of_the_original_memfabric_starts_the_server():
    done = subprocess.run([sys.executable, HERE.parents[1] / "mcp/server.py", "--help"], capture_output=True, text=True)
    assert "--port" in done.stdout
