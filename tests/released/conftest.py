import pytest

from tests.released.data import unpack


@pytest.fixture
def released(tmp_path):
    """A data dir as commit 7436492 left it."""
    return unpack("7436492", tmp_path / "released")
