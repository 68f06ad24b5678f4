import os
from datetime import datetime

import pytest
from hypothesis import HealthCheck, settings

from memfabric import Memory
from tests.assistant import Assistant

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


class Clock:
    """Stands still until it is set."""

    def __init__(self):
        self.set("2026-03-02T12:00Z")

    def set(self, timestamp):
        self.now = datetime.fromisoformat(timestamp).timestamp()

    def __call__(self):
        return self.now


@pytest.fixture(autouse=True)
def no_real_memory(monkeypatch, tmp_path):
    """Whatever a test starts finds a memory and a home of its own, and no setting of the developer's."""
    for name in [
        name for name in os.environ if name.startswith(("MEMFABRIC_", "RAILWAY_", "XDG_", "OPENCLAW_", "PORT"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MEMFABRIC_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    # Setup writes to the clients' configuration, and doctor starts the commands in it.
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(tmp_path, clock):
    with Memory(tmp_path / "data", timezone="UTC", clock=clock) as memory:
        yield memory


@pytest.fixture
def files(memory):
    """The folder of markdown files."""
    return memory.memory_dir


@pytest.fixture
def ai(memory):
    with Assistant.connected_to(memory) as assistant:
        yield assistant
