import shutil
import sqlite3
from contextlib import closing

import pytest

from memfabric import Memory, StorageError, Unreadable, status
from memfabric.errors import NewerFormat


def cut_in_half(data_dir):
    for file in [*(data_dir / "system").iterdir(), *(data_dir / "cache").iterdir()]:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


@pytest.mark.parametrize("closed_cleanly", [True, False])
def test_with_every_state_file_cut_in_half_memories_work_and_the_damage_is_reported(memory, tmp_path, closed_cleanly):
    for number in range(12):
        last = memory.remember("pets", f"Pet number {number}.").change
    status.note_download(memory.view)
    memory.search("pet")
    if closed_cleanly:
        memory.close()
    data_dir = shutil.copytree(memory.data_dir, tmp_path / "copy")
    cut_in_half(data_dir)

    with Memory(data_dir) as damaged:
        assert [file.entries for file in damaged.list()] == [12]
        assert damaged.search("pet").total == 12
        change = damaged.remember("pets", "One more.").change
        assert change > last
        problems = " ".join(damaged.status().problems)
        assert "History was damaged" in problems and "status.json was damaged" in problems
        damaged.undo(change)
        assert len(damaged.read("pets").entries) == 12


def test_a_damaged_history_is_kept_and_a_running_process_moves_on_to_the_new_one(memory):
    memory.remember("pets", "Mia is a cat.")
    history = memory.data_dir / "system/history.sqlite"
    for file in history.parent.glob("history.sqlite*"):
        file.unlink()
    history.write_bytes(b"not a database" * 100)
    with Memory(memory.data_dir) as other:
        assert other.remember("pets", "Rex is a dog.").change == 2
    assert memory.remember("pets", "Bo is a fish.").change == 3
    assert [change.number for change in memory.changes()] == [3, 2]
    (kept,) = history.parent.glob("history-damaged-*.sqlite")
    assert kept.read_bytes() == b"not a database" * 100
    assert any(kept.name in problem for problem in memory.status().problems)


def test_a_history_from_a_newer_release_is_refused_and_untouched(memory):
    memory.remember("pets", "Mia is a cat.")
    memory.close()
    history = memory.data_dir / "system/history.sqlite"
    with closing(sqlite3.connect(history)) as db:
        db.execute("PRAGMA user_version = 999")
    before = history.read_bytes()
    with Memory(memory.data_dir) as older:
        with pytest.raises(NewerFormat, match="Upgrade"):
            older.remember("pets", "Rex is a dog.")
        assert "Rex" not in older.read("pets").text
        assert "newer release" in older.status().problems[0]
    assert history.read_bytes() == before


def test_a_file_that_is_not_utf8_is_reported_and_never_written(ai, files):
    (files / "cafes.md").write_bytes(b"Caf\xe9 Nord")
    for tool in "remember", "update_memory":
        assert "cafes.md cannot be read: it is not UTF-8" in ai.refusal(tool, filename="cafes", content="Cafe Sud")
    ai.refusal("reorganize", operations=[{"type": "delete", "filename": "cafes"}])
    assert (files / "cafes.md").read_bytes() == b"Caf\xe9 Nord"
    assert "cafes.md cannot be read" in ai.list_memories()
    assert "page=2" not in ai.list_memories() and "No topics" in ai.list_memories()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_named_as_the_cause(memory, files, encoding):
    (files / "pets.md").write_text("Mia", encoding=encoding)
    with pytest.raises(Unreadable, match="Save it as UTF-8"):
        memory.read("pets")


def test_one_unreadable_file_stops_nothing_and_is_not_taken_as_deleted(ai, memory, files, monkeypatch):
    for name in "abc":
        memory.remember(name, f"Fact {name}.")
    (files / "b.md").touch()

    def flaky_open(path, *arguments, **options):
        if path.endswith("b.md"):
            raise OSError(11, "Resource deadlock avoided")
        return open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr("memfabric.store.folder.open", flaky_open, raising=False)
        for reply in ai.list_memories(), ai.read_all_memories(), ai.read_memory(filenames=["a", "b", "c"]):
            assert "Fact a." in reply and "Fact c." in reply
            assert reply.count("b.md cannot be read: Resource deadlock avoided") == 1
        assert len(memory.changes()) == 3
    assert "Fact b." in ai.list_memories()
    assert len(memory.changes()) == 3


def test_a_file_that_icloud_has_offloaded_is_not_taken_as_deleted(ai, memory, files):
    memory.remember("pets", "Mia is a cat.")
    (files / "pets.md").rename(files / ".pets.md.icloud")
    assert "iCloud" in ai.refusal("remember", filename="pets", content="Rex is a dog.")
    assert "iCloud" in ai.list_memories()
    assert len(memory.changes()) == 1


def test_a_memory_dir_on_an_unplugged_drive_is_not_taken_as_empty(tmp_path):
    with Memory(tmp_path / "data", memory_dir=tmp_path / "drive") as memory:
        memory.remember("pets", "Mia is a cat.")
    (tmp_path / "drive").rename(tmp_path / "elsewhere")
    with Memory(tmp_path / "data", memory_dir=tmp_path / "drive") as memory:
        for call in memory.list, lambda: memory.remember("pets", "Rex is a dog."):
            with pytest.raises(Unreadable, match="is missing"):
                call()
        (tmp_path / "elsewhere").rename(tmp_path / "drive")
        assert [change.action for change in memory.changes()] == ["remember"]


def test_reads_go_on_when_the_cache_cannot_be_written(memory, files):
    (files / "pets.md").write_text("Mia is a cat.")
    (memory.data_dir / "cache").write_text("a file in the folder's place")
    assert [file.name for file in memory.list()] == ["pets"]
    assert memory.search("cat").total == 1


def test_a_flipped_byte_in_historys_text_sets_it_aside(memory):
    memory.remember("pets", "Mia is a cat.")
    memory.close()
    history = memory.data_dir / "system/history.sqlite"
    history.write_bytes(history.read_bytes().replace(b"Mia is", b"M\xffa is"))
    assert memory.remember("pets", "Rex is a dog.").change > 1
    assert any("set aside" in problem for problem in memory.status().problems)


def test_a_file_with_the_longest_name_can_come_and_go(ai, files):
    file = files / f"{'旅' * 82}.md"
    file.write_text("Kyoto.")
    assert "Kyoto." in ai.list_memories()
    file.unlink()
    assert "No topics" in ai.list_memories()


def test_an_old_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))

    with pytest.raises(StorageError, match=r"needs 3\.35"):
        Memory(tmp_path / "new")
    assert not (tmp_path / "new").exists()
