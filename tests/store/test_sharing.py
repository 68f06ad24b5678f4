"""Other processes, stuck ones included, and folders that come and go."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial

import pytest

from memfabric import MemFabricError, Memory, StorageError, Unreadable, status
from memfabric.search import cache
from memfabric.store import lock
from tests.serving import MEMFABRIC, environment

STUCK = """
import os, sys
from memfabric import Memory
memory = Memory(sys.argv[1], memory_dir=sys.argv[2])
os.replace = lambda *_, replace=os.replace: (print(os.getpid(), flush=True), sys.stdin.readline(), replace(*_))
memory.update("pets", "an old cat", old_text="a cat")
"""


@contextmanager
def stuck_in_a_write(data_dir, memory_dir):
    command = [sys.executable, "-c", STUCK, data_dir, memory_dir]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())  # On Windows, `process.pid` is a launcher's.
        process.communicate()


def test_two_data_dirs_with_one_memory_dir_lose_nothing(tmp_path):
    with (
        Memory(tmp_path / "a", memory_dir=tmp_path / "notes") as a,
        Memory(tmp_path / "b", memory_dir=a.memory_dir) as b,
    ):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: (a, b)[number % 2].remember("log", f"Line {number}."), range(60)))
        assert len(a.read("log").entries) == 60


def test_a_stuck_writer_holds_up_no_read_and_is_named_to_a_write(memory, files, monkeypatch):
    memory.remember("pets", "Mia is a cat.")
    with stuck_in_a_write(memory.data_dir, files) as pid:
        (files / "home.md").write_text("Lives in Leeds.")
        monkeypatch.setattr(lock, "TIMEOUT_SECONDS", None)  # A read that waited as a writer does would fail.
        assert [file.name for file in memory.list()] == ["home", "pets"]
        assert memory.search("Leeds").total == 1 and memory.read("pets") and memory.overview() and memory.changes()
        monkeypatch.setattr(lock, "TIMEOUT_SECONDS", 0.2)
        with ThreadPoolExecutor(3) as pool:
            for write in [pool.submit(memory.remember, "pets", f"Pet {number}.") for number in range(3)]:
                assert f"process {pid} " in str(write.exception())
        other = Memory(memory.data_dir.parent / "other", memory_dir=files)
        with other, pytest.raises(StorageError, match="another data dir"):
            other.remember("pets", "Rex is a dog.")
    assert [entry.text for entry in memory.read("pets").entries] == ["Mia is an old cat."]


def test_reads_and_writes_go_on_while_another_process_keeps_the_index_locked(memory, files, monkeypatch):
    monkeypatch.setattr(cache, "_RETRY_SECONDS", 0)
    memory.remember("pets", "Mia is a cat.")
    (index,) = (memory.data_dir / "cache").glob("*.sqlite")
    with closing(sqlite3.connect(index, isolation_level=None)) as stuck:
        stuck.execute("BEGIN IMMEDIATE")
        (files / "home.md").write_text("The cat lives in Leeds.")
        memory.remember("vet", "The cat sees Dr Rao.")
        assert memory.search("cat").total == 3
        stuck.execute("ROLLBACK")
        assert memory.search("cat").total == 3
        assert stuck.execute("SELECT count(*) FROM files").fetchone() == (3,)


@pytest.mark.parametrize("restarts", [False, True])
def test_an_empty_mount_point_is_refused_until_its_drive_is_back(tmp_path, restarts):
    mount, drive = tmp_path / "mount", tmp_path / "drive"
    with Memory(tmp_path / "data", memory_dir=mount) as first:
        first.remember("pets", "Mia is a cat.")
        mount.rename(drive)
        mount.mkdir()
        (mount / ".DS_Store").touch()
        with Memory(tmp_path / "data", memory_dir=mount) as second:
            memory = second if restarts else first
            for call in memory.list, lambda: memory.read("pets"), lambda: memory.remember("home", "In Leeds."):
                with pytest.raises(Unreadable, match="drive seems to be missing"):
                    call()
            assert os.listdir(mount) == [".DS_Store"]
            shutil.rmtree(mount)
            drive.rename(mount)
            assert [change.action for change in memory.changes()] == ["remember"]
            assert [file.name for file in memory.list()] == ["pets"]


def test_a_folder_can_be_emptied_or_replaced_on_purpose(memory, files):
    memory.remember("pets", "Mia is a cat.")
    (files / "pets.md").unlink()
    assert memory.list() == [] and memory.changes()[0].files[0].kind == "deleted"
    memory.remember("home", "In Leeds.")
    files.rename(files.with_name("old"))
    shutil.copytree(files.with_name("old"), files)
    assert memory.remember("home", "By the river.").entries == 2
    files.rename(files.with_name("older"))
    with Memory(memory.data_dir) as restarted:
        assert restarted.list() == []


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_deleted_data_dir_is_not_made_again_and_a_backup_can_take_its_place(tmp_path, elsewhere):
    data_dir = tmp_path / "data"
    with Memory(data_dir, memory_dir=tmp_path / "notes" if elsewhere else None) as memory:
        memory.remember("pets", "Mia is a cat.")
        memory.close()
        backup = shutil.copytree(data_dir, tmp_path / "backup")
        memory.list()
        shutil.rmtree(data_dir)
        for call in (
            memory.list,
            memory.status,
            partial(status.note_download, memory.view),
            lambda: memory.view.note_seen("stdio"),
        ):
            with suppress(MemFabricError):
                call()
        with pytest.raises(MemFabricError):
            memory.remember("pets", "Rex is a dog.")
        assert not data_dir.exists()
        shutil.copytree(backup, data_dir)
        assert memory.remember("pets", "Rex is a dog.").change == 2
        assert memory.search("Mia").total == 1 and memory.status().problems == ()


def test_a_file_past_the_limit_is_reported_unread_and_the_rest_work(ai, files):
    with open(files / "dump.md", "wb") as dump:
        dump.truncate(1024**3)
    ai.remember(filename="pets", content="Mia is a cat.")
    assert "dump.md cannot be read: it is over the limit of 16 MB" in ai.list_memories(query="cat")
    assert "Mia is a cat." in ai.read_all_memories()


def test_endless_standard_input_is_refused(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([MEMFABRIC, "remember", "a", "-"], env=environment(tmp_path / "data"), **pipes) as command:
        with pytest.raises(OSError):
            for _ in range(1000):
                command.stdin.write(b"x" * 65536)
        assert b"64 KB" in command.stderr.read()


if sys.platform != "win32":  # There, ending a process gives it no say.

    def test_stdio_leaves_no_log_behind_when_it_is_ended(tmp_path):
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        call = {"name": "remember", "arguments": {"filename": "pets", "content": "Mia is a cat."}}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([MEMFABRIC, "stdio"], env=environment(tmp_path / "data"), **pipes) as server:
            for number, (method, params) in enumerate([("initialize", hello), ("tools/call", call)]):
                request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                reply = server.stdout.readline()
            assert "Saved" in reply and list(tmp_path.rglob("*-wal"))
            server.terminate()
            server.wait(60)
        assert not list(tmp_path.rglob("*-wal"))
