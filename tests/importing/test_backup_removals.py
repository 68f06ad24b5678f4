"""Forgotten and purged text does not return by a backup, as long as the memory or a backup knows of the removal."""

import io
import shutil

import pytest

from memfabric import Invalid, Memory
from memfabric.store.records import states
from tests.importing.samples import contents, names, texts, write, zipped
from tests.web.console.traces import traces_of

SECRET = "The key is zanzibar."


def download(memory):
    memory.export(buffer := io.BytesIO())
    return buffer.getvalue()


def held(memory):
    return sorted(text for name in names(memory) for text in texts(memory, name))


@pytest.fixture
def other(tmp_path):
    with Memory(tmp_path / "other", timezone="UTC") as other:
        yield other


@pytest.fixture(params=["with ids", "without ids"])
def old(request, memory):
    """A backup from before the secret is removed."""
    if request.param == "with ids":
        for fact in "Has a cat.", SECRET:
            memory.remember("home", fact)
    else:
        write(memory.memory_dir, {"home.md": f"# Home\n\n## 2026-01-05\nHas a cat.\n\n## 2026-01-05\n{SECRET}\n"})
    memory.remember("work", "Bakes.")
    return download(memory)


def remove(memory, how):
    if how == "forget":
        memory.update("home", "", old_text=SECRET)
    elif how == "delete":
        memory.delete("home")
    elif how == "purge the file":
        memory.purge("home")
    else:
        memory.purge_text("zanzibar", entries=how == "purge the entry")


REMOVALS = ["forget", "delete", "purge the file", "purge the entry", "purge the phrase"]


@pytest.mark.parametrize("how", REMOVALS)
@pytest.mark.parametrize("into", [None, "copy"])
def test_an_old_backup_does_not_bring_back_what_the_memory_removed(memory, upload, old, how, into):
    remove(memory, how)
    upload("old.zip", old, into=into)
    assert b"zanzibar" not in b"".join(contents(memory).values())


@pytest.mark.parametrize("how", REMOVALS)
def test_nor_to_a_memory_that_was_rebuilt_from_a_newer_backup(memory, other, upload, old, how):
    remove(memory, how)
    upload("new.zip", download(memory), to=other)
    assert upload("old.zip", old, to=other).skipped
    assert contents(other) == contents(memory) and not traces_of("zanzibar", other.data_dir)


@pytest.mark.parametrize("how", REMOVALS)
def test_a_newer_backup_removes_it_from_a_memory_that_was_rebuilt_from_the_old(memory, other, upload, old, how):
    upload("old.zip", old, to=other)
    remove(memory, how)
    assert upload("new.zip", download(memory), to=other, dry_run=True).notices == () and SECRET in held(other)
    assert upload("new.zip", download(memory), to=other).notices == ()
    assert held(other) == held(memory)
    assert how in ("forget", "delete") or not traces_of("zanzibar", other.data_dir)


@pytest.mark.parametrize("how", REMOVALS[2:])
def test_what_was_added_to_the_file_here_outlives_the_backups_purge(memory, other, upload, old, how):
    upload("old.zip", old, to=other)
    other.remember("home", "Has a pond.")
    remove(memory, how)
    upload("new.zip", download(memory), to=other)
    assert held(other) == sorted([*held(memory), "Has a pond."]) and not traces_of("zanzibar", other.data_dir)


@pytest.mark.parametrize("how", REMOVALS[3:])
@pytest.mark.parametrize("steps", [1, 20])
def test_an_entry_that_left_the_purged_file_is_neither_lost_nor_doubled(
    memory, other, upload, old, monkeypatch, how, steps
):
    monkeypatch.setattr("memfabric.importing.batch._STEPS_PER_CHANGE", steps)
    upload("old.zip", old, to=other)
    memory.reorganize([{"type": "move", "source_file": "home", "target_filename": "pets", "entries": ["cat"]}])
    remove(memory, how)
    upload("new.zip", download(memory), to=other)
    assert held(other) == held(memory)
    kept = {name: other.read(name).text for name in names(other)}
    assert set(states(other.view.history.records(), kept).values()) <= {"live"}


@pytest.mark.parametrize("whole", [False, True])
def test_a_list_item_and_a_description_lose_what_the_backup_purged(memory, other, upload, whole):
    write(memory.memory_dir, {"home.md": "---\ndescription: Key zanzibar\n---\n- Tea\n- Key zanzibar\n"})
    upload("old.zip", download(memory), to=other)
    memory.purge_text("zanzibar", entries=whole)
    assert upload("new.zip", download(memory), to=other).notices == ()
    assert contents(other) == contents(memory) and not traces_of("zanzibar", other.data_dir)


def test_a_line_that_was_reworded_here_stays_and_its_file_is_named(memory, other, upload):
    write(memory.memory_dir, {"home.md": "- Tea\n- Key zanzibar\n"})
    upload("old.zip", download(memory), to=other)
    other.update("home", "Key zanzibar, in the shed", old_text="Key zanzibar")
    memory.purge_text("zanzibar", entries=True)
    [notice] = upload("new.zip", download(memory), to=other).notices
    assert "purged from home" in notice and "in the shed" in other.read("home").text


@pytest.mark.parametrize("old", ["without ids"], indirect=True)
@pytest.mark.parametrize(
    "operation",
    [
        {"type": "rename", "old_filename": "home", "new_filename": "house"},
        {"type": "move", "source_file": "home", "target_filename": "keys", "entries": ["zanzibar"]},
    ],
)
def test_the_owner_is_told_if_purged_text_without_an_id_has_left_its_file_here(memory, other, upload, old, operation):
    upload("old.zip", old, to=other)
    other.reorganize([operation])
    remove(memory, "purge the entry")
    assert any("purged from home" in notice for notice in upload("new.zip", download(memory), to=other).notices)


def test_a_purge_in_another_memory_takes_nothing_from_a_file_of_the_same_name(memory, other, upload, old, tmp_path):
    upload("old.zip", old, to=other)
    with Memory(tmp_path / "stranger") as stranger:
        stranger.remember("home", "Has a boat.")
        stranger.purge("home")
        [notice] = upload("new.zip", download(stranger), to=other).notices
    assert "purged from home" in notice and held(other) == held(memory)


def test_a_purged_file_that_is_then_ignored_is_not_taken_for_purged_whole(memory, other, upload, old):
    upload("old.zip", old, to=other)
    remove(memory, "purge the phrase")
    (memory.memory_dir / ".memfabricignore").write_text("home.md\n")
    upload("new.zip", download(memory), to=other)
    assert "Has a cat." in held(other)


@pytest.mark.parametrize("how", ["forget", "purge the entry", "purge the file"])
@pytest.mark.parametrize("form", ["in use", "closed", "zipped"])
def test_a_data_dir_brings_its_removals_as_a_zip_does(memory, other, upload, old, tmp_path, how, form):
    upload("old.zip", old, to=other)
    remove(memory, how)
    if form != "in use":
        memory.close()
    before = sorted(memory.data_dir.rglob("*"))
    other.import_file(
        shutil.make_archive(tmp_path / "data", "zip", memory.data_dir) if form == "zipped" else memory.data_dir
    )
    assert sorted(memory.data_dir.rglob("*")) == before
    upload("old.zip", old, to=other)
    assert held(other) == held(memory) and (how == "forget" or not traces_of("zanzibar", other.data_dir))


def test_a_data_dir_with_a_damaged_history_is_restored_and_the_report_says_what_is_missing(memory, upload):
    files = {"memory/a.md": "One.", "system/rules.md": "", "system/history.sqlite": "damage" * 200}
    [skip] = upload("data.zip", zipped(files)).skipped
    assert "forgotten or purged" in skip.what and names(memory) == ["a"]


def test_a_restore_keeps_ids_and_a_later_backup_adds_only_what_is_new(memory, other, upload, old):
    upload("old.zip", old, to=other)
    other.update("home", "dog", old_text="cat")
    other.reorganize([{"type": "rename", "old_filename": "work", "new_filename": "job"}])
    memory.remember("work", "Starts at four.")
    assert upload("new.zip", download(memory), to=other).entries_added == 1
    assert held(other) == ["Bakes.", "Has a dog.", "Starts at four.", SECRET]
    assert [entry.id for entry in other.read("job").entries] == [entry.id for entry in memory.read("work").entries]


def test_a_wording_that_only_the_backup_has_is_quoted(memory, other, upload, old):
    upload("old.zip", old, to=other)
    memory.update("work", "Mills", old_text="Bakes")
    [notice] = upload("new.zip", download(memory), to=other).notices
    assert "“Mills.”" in notice and texts(other, "work") == ["Bakes."]


def test_a_restore_that_was_undone_can_be_repeated(memory, other, upload, old):
    other.undo_import(upload("old.zip", old, to=other).id)
    upload("old.zip", old, to=other)
    assert contents(other) == contents(memory)


def test_files_that_were_deleted_by_mistake_are_named_and_come_back_by_force(memory, files, upload, old):
    before = contents(memory)
    memory.list()
    for file in files.glob("*.md"):
        file.unlink()
    assert ["--force" in skip.reason for skip in upload("old.zip", old).skipped] == [True, True]
    upload("old.zip", old, force=True)
    assert contents(memory) == before


def test_a_dry_run_stores_no_removal(memory, other, upload, old):
    memory.purge("home")
    upload("new.zip", download(memory), to=other, dry_run=True)
    upload("old.zip", old, to=other)
    assert SECRET in held(other)


def test_a_damaged_list_of_removals_is_refused(memory, upload):
    backup = {"memory/a.md": "One.", "system/rules.md": "", "system/removals.json": {"records": [{"id": 1}]}}
    with pytest.raises(Invalid, match="damaged"):
        upload("backup.zip", zipped(backup))
    assert names(memory) == []


def test_a_newer_backup_brings_back_what_was_forgotten_and_then_undone(memory, other, upload, old):
    forgetting = memory.update("home", "", old_text=SECRET).change
    for backup in old, download(memory):
        upload("backup.zip", backup, to=other)
    memory.undo(forgetting)
    upload("backup.zip", download(memory), to=other)
    assert SECRET in held(other)


def test_a_newer_backup_retires_what_its_new_entry_replaces(memory, other, upload, old):
    upload("backup.zip", old, to=other)
    memory.remember("pets", "The cat has died.", replaces="Has a cat.")
    upload("backup.zip", download(memory), to=other)
    assert [entry.text for entry in other.read("home").entries if entry.superseded] == ["Has a cat."]


def test_force_fills_a_file_that_an_editor_has_emptied(memory, files, upload, old, monkeypatch):
    monkeypatch.setattr("memfabric.store.placing.SAVE_SECONDS", 0)
    (files / "home.md").write_text("")
    upload("old.zip", old, force=True)
    assert texts(memory, "home") == ["Has a cat.", SECRET]
