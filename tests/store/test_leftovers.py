"""A scan deletes the temporary files that a crash left, but none that a writer still needs."""

import os
import threading

import pytest

from memfabric import Memory
from memfabric.auth.records import Permissions
from tests.sync.network import Node, Replica


@pytest.fixture
def scan_before_renames(monkeypatch):
    """Have another thread scan a memory just before each of this thread's renames."""

    def start(memory):
        real, writer = os.replace, threading.current_thread()

        def replace(source, target):
            if threading.current_thread() is writer and memory.memory_dir in target.parents:
                scan = threading.Thread(target=memory.view.refresh, kwargs={"force": True})
                scan.start()
                scan.join()
            real(source, target)

        monkeypatch.setattr(os, "replace", replace)

    return start


def test_a_folder_is_given_to_a_token_during_a_scan(memory, scan_before_renames):
    memory.create_folder("work")
    scan_before_renames(memory)
    assert list(Permissions.checked(memory, ["work"]).folder_ids) == ["work"]


def test_a_hub_is_joined_during_a_scan(tmp_path, scan_before_renames):
    hub = Node(tmp_path / "hub")
    laptop = Replica(tmp_path / "laptop", hub)
    scan_before_renames(laptop)
    laptop.sync()
    assert (laptop.memory_dir / ".memfabric-folder").read_text()
    hub.close()
    laptop.close()


def test_held_back_folders_are_migrated_during_a_scan(tmp_path, scan_before_renames):
    with Memory(tmp_path / "data") as running:
        running.list()
        (running.data_dir / "system/held-back.json").write_text('["private"]')
        scan_before_renames(running)
        Memory(tmp_path / "data").close()
        assert "/private/" in (running.memory_dir / ".memfabricignore").read_text()
