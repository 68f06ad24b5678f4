"""Forgotten and purged text does not return by a backup, as long as the memory or a backup knows of the removal."""

import io

import pytest

from memfabric import Invalid, Memory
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
def test_a_newer_backup_removes_it_from_a_memory_that_was_rebuilt_from_the_old_or_says_where_it_may_be(
    memory, other, upload, old, how
):
    upload("old.zip", old, to=other)
    has_ids = memory.read("home").entries[0].has_id
    remove(memory, how)
    report = upload("new.zip", download(memory), to=other)
    if how in ("forget", "delete"):
        assert held(other) == held(memory)
    elif has_ids and how != "purge the file":
        assert held(other) == held(memory) and not traces_of("zanzibar", other.data_dir)
    else:
        assert any("purged from home" in notice for notice in report.notices)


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
