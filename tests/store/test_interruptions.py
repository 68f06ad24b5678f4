import errno
import itertools
import os
import sqlite3
import subprocess
import sys

import pytest

from memfabric import Memory, Stale, StorageError
from memfabric.errors import Unfinished
from memfabric.store import disk
from tests.store import interruptions
from tests.store.interruptions import CHANGE, before_each_write, fill, snapshot


def killed_at(step, data_dir):
    code = subprocess.run([sys.executable, interruptions.__file__, data_dir, str(step)]).returncode
    assert code in (0, 9)
    return code == 9


def test_a_change_killed_at_any_step_is_whole_or_absent(states):
    copy, before, after = states
    outcomes = []
    for step in itertools.count():
        data_dir = copy()
        if not killed_at(step, data_dir):
            break
        with Memory(data_dir) as memory:
            listed = [file.name for file in memory.list()]
            whole = snapshot(memory.memory_dir) == after
            assert whole or snapshot(memory.memory_dir) == before
            assert listed == (["home", "pets"] if whole else ["cats", "dogs", "home"])
            assert [change.action for change in memory.changes()] == ["reorganize"] * whole + ["remember"] * 4
            assert not list(memory.memory_dir.rglob("*.tmp"))
            assert memory.status().problems == ()
            if whole:
                memory.undo(5)
                assert snapshot(memory.memory_dir) == before
        outcomes.append(whole)
    assert outcomes == sorted(outcomes)
    assert outcomes.count(False) > 5 and outcomes.count(True) > 5


@pytest.mark.parametrize("stays_full", [False, True])
def test_a_disk_that_fills_at_any_step_leaves_the_change_as_it_was_reported(states, stays_full):
    copy, before, after = states
    reports = set()
    for step in itertools.count():
        taken = itertools.count()

        def fill_up(kind, step=step, taken=taken):
            number = next(taken)
            if number == step or (stays_full and number > step and kind != "unlink"):
                if kind != "commit":
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode, error.sqlite_errorname = sqlite3.SQLITE_FULL, "SQLITE_FULL"
                raise error

        with Memory(copy(), timezone="UTC") as memory:
            memory.list()
            with pytest.MonkeyPatch.context() as patch:
                before_each_write(fill_up, patch.setattr)
                try:
                    memory.reorganize(CHANGE)
                    report = "done"
                except StorageError as error:
                    report = "unfinished" if isinstance(error, Unfinished) else "refused"
                never_reached = next(taken) <= step
                assert "sleep in the hall" in memory.read("home").text
            memory.list()
            assert snapshot(memory.memory_dir) == (before if report == "refused" else after)
            assert len(memory.changes()) == (4 if report == "refused" else 5)
            assert memory.remember("later", "Writing works again.").change
        reports.add(report)
        if never_reached:
            break
    assert reports == {"done", "refused"} | ({"unfinished"} if stays_full else set())


def test_an_editor_saving_in_the_middle_of_a_change_is_not_overwritten(memory, files, monkeypatch):
    fill(memory)
    before, real = snapshot(files), disk.stage

    def stage_while_someone_saves(*arguments, **options):
        (files / "dogs.md").write_bytes(b"By hand.")
        return real(*arguments, **options)

    monkeypatch.setattr(disk, "stage", stage_while_someone_saves)
    with pytest.raises(Stale, match="dogs was edited outside"):
        memory.reorganize(CHANGE)
    assert snapshot(files) == before | {"dogs.md": b"By hand."}


def test_data_then_history_then_the_folder_reach_the_disk_before_the_reply(memory, monkeypatch):
    memory.remember("cats", "Mia is a cat.")
    memory.search("cat")
    steps = []
    before_each_write(steps.append, monkeypatch.setattr)
    memory.update("cats", "dog", old_text="a cat")
    assert steps[:8] == ["open", "fsync", "commit", "rename", "link", "replace", "unlink", "fsync"]


def test_processes_and_threads_writing_at_once_lose_nothing(tmp_path):
    script = """
import sys
from concurrent.futures import ThreadPoolExecutor
from memfabric import Memory
memory = Memory(sys.argv[1])
with ThreadPoolExecutor(5) as pool:
    for result in pool.map(lambda n: memory.remember("project-notes", f"Line {sys.argv[2]}-{n}."), range(25)):
        print(result.change)
"""
    writers = [
        subprocess.Popen([sys.executable, "-c", script, tmp_path / "new", name], stdout=subprocess.PIPE)
        for name in "abc"
    ]
    numbers = [int(line) for writer in writers for line in writer.communicate()[0].split()]
    assert sorted(numbers) == list(range(1, 76))
    with Memory(tmp_path / "new") as memory:
        stored = sorted(entry.text for entry in memory.read("project-notes").entries)
    assert stored == sorted(f"Line {name}-{n}." for name in "abc" for n in range(25))
