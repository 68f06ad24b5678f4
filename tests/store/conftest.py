import itertools
import shutil

import pytest

from memfabric import Memory
from tests.store.interruptions import CHANGE, fill, snapshot


@pytest.fixture
def states(memory, tmp_path):
    """A way to copy the filled memory, and its files before and after the change."""
    fill(memory)
    memory.list()
    memory.close()
    numbers = itertools.count()

    def copy():
        return shutil.copytree(memory.data_dir, tmp_path / f"copy-{next(numbers)}")

    with Memory(copy(), timezone="UTC") as finished:
        finished.reorganize(CHANGE)
    return copy, snapshot(memory.memory_dir), snapshot(finished.memory_dir)
