"""Whatever an editor does during a change, or after one was killed, every fact is in a file afterwards."""

import itertools
import sys
import threading
import time
from contextlib import suppress
from functools import partial

import pytest

from memfabric import Conflict, Memory, Stale
from memfabric.store import placing
from tests.store.interruptions import CHANGE, interrupted, snapshot

FACTS = ["Mia is a cat.", "Rex is a dog.", "The roses are red.", "sleep in the hall."]
FILES = ["pets.md", "dogs.md", "home.md"]  # One that is made, one that is deleted, and one that shrinks.
BY_HAND = "Written by hand."


def append(file):
    with open(file, "a") as opened:
        opened.write(f"\n## 2026-01-01\n{BY_HAND}\n")


def text_after_restart(data_dir):
    with Memory(data_dir) as memory:
        memory.list()
        assert not list(memory.memory_dir.rglob("*.tmp"))
        return b"".join(snapshot(memory.memory_dir).values()).decode()


def killed_before_the_first_rename(data_dir):
    with Memory(data_dir) as memory:
        memory.remember("pets", "Bo is a fish.")
        with interrupted(kill_at="link") as steps:
            memory.reorganize([{"type": "merge", "source_files": ["dogs", "pets"], "target_filename": "pets"}])
    assert "link" in steps and "replace" not in steps
    return memory.memory_dir


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "moments",
    [lambda step: (step, None), lambda step: (None, step), lambda step: (step, step + 1)],
    ids=["edit at each step", "kill at each step, then edit", "edit at each step, killed at the next"],
)
def test_a_hand_edit_at_any_step_costs_no_fact_and_doubles_none(states, name, moments):
    copy, before, _ = states
    for step in itertools.count():
        edit_at, kill_at = moments(step)
        with Memory(copy(), timezone="UTC") as memory:
            edit, refused = partial(append, memory.memory_dir / name), False
            with interrupted(edit_at=edit_at, edit=edit, kill_at=kill_at) as steps:
                try:
                    memory.reorganize(CHANGE)
                except Conflict:
                    refused = True
        if len(steps) <= step:
            break
        if edit_at is None:
            edit()
        text = text_after_restart(memory.data_dir)
        assert [text.count(fact) for fact in (*FACTS, BY_HAND)] == [1] * 5, (step, steps)
        if refused:
            assert snapshot(memory.memory_dir) | {name: b""} == before | {name: b""}
    assert step > 15


@pytest.mark.parametrize(
    "edit",
    [append, lambda file: file.write_text("Rewritten."), lambda file: file.write_text(""), lambda file: file.unlink()],
)
def test_a_source_is_deleted_only_once_its_text_has_arrived(states, edit):
    files = killed_before_the_first_rename(data_dir := states[0]())
    edit(files / "pets.md")
    by_hand = (files / "pets.md").read_text() if (files / "pets.md").exists() else ""
    text_after_restart(data_dir)
    assert "Rex is a dog." in (files / "pets.md").read_text() and not (files / "dogs.md").exists()
    assert set(by_hand.splitlines()) - {""} <= set((files / "pets.md").read_text().splitlines())


def test_a_source_stays_if_its_target_can_no_longer_be_read(states):
    files = killed_before_the_first_rename(data_dir := states[0]())
    (files / "pets.md").write_bytes(b"Caf\xe9")
    with Memory(data_dir) as memory:
        assert "was interrupted" in memory.status().problems[0]
        assert "Rex is a dog." in memory.read("dogs").text
    assert (files / "pets.md").read_bytes() == b"Caf\xe9"


def truncate_and_write(file, pause):
    with open(file, "w") as opened:
        pause()
        opened.write(BY_HAND)


def back_up_and_write(file, pause):
    file.rename(f"{file}~")
    pause()
    file.write_text(BY_HAND)


@pytest.mark.parametrize("has_leases", [True, False])
@pytest.mark.parametrize("save", [truncate_and_write, back_up_and_write])
def test_a_write_in_the_middle_of_an_editors_save_waits_for_it(memory, files, monkeypatch, save, has_leases):
    if not has_leases:
        monkeypatch.setattr(placing, "_is_open_for_writing", lambda place: None)
    monkeypatch.setattr(placing, "SAVE_SECONDS", 30)
    memory.remember("pets", "Mia is a cat.")
    halfway = threading.Event()
    editor = threading.Thread(target=save, args=(files / "pets.md", lambda: (halfway.set(), time.sleep(0.2))))
    editor.start()
    halfway.wait()
    with suppress(Stale):
        memory.remember("pets", "Rex is a dog.")
    editor.join()
    assert memory.remember("pets", "Rex is a dog.").entries == 2
    assert BY_HAND in (files / "pets.md").read_text()


def test_a_file_that_was_emptied_and_closed_can_be_written_to(memory, files, monkeypatch):
    monkeypatch.setattr(placing, "SAVE_SECONDS", 0.1)
    (files / "pets.md").touch()
    assert memory.remember("pets", "Mia is a cat.").added


if sys.platform == "linux":

    def test_a_file_that_a_program_keeps_open_for_writing_is_refused(memory, files, monkeypatch):
        monkeypatch.setattr(placing, "SAVE_SECONDS", 0.1)
        with open(files / "pets.md", "w") as opened:
            print("Half of", file=opened, flush=True)
            with pytest.raises(Stale, match="open for writing"):
                memory.remember("pets", "Mia is a cat.")
