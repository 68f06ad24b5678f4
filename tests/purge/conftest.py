import pytest


@pytest.fixture
def traces(memory):
    """The names of the files under the data dir whose bytes have one of these words."""

    def traces(*words):
        files = (path for path in memory.data_dir.rglob("*") if path.is_file())
        return [path.name for path in files if any(word.encode() in path.read_bytes().lower() for word in words)]

    return traces
