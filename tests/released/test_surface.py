import subprocess
import sys
from pathlib import Path

from tests.released.surface import surface

HERE = Path(__file__).parent


def test_the_documented_names_are_still_there():
    released = set((HERE / "surface.txt").read_text().splitlines())
    commands = {fact.split()[1] for fact in released if fact.startswith("command ")}
    assert sorted(released - surface(commands)) == []


def test_the_launcher_of_the_original_memfabric_starts_the_server():
    done = subprocess.run([sys.executable, HERE.parents[1] / "mcp/server.py", "--help"], capture_output=True, text=True)
    assert "--port" in done.stdout
