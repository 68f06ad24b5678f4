import pytest

from tests.spaces.consultant import NOTES, put


@pytest.fixture
def consultant(memory):
    """A memory with two clients, a shared folder and a private one."""
    put(memory.memory_dir, NOTES)
    return memory
