import pytest

from e2e.agents.machine import Machine


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def anyio_backend():
    return "asyncio"
