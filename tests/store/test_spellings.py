"""Names that a disk takes for one. CI runs these on Linux, and under Wine, whose disk ignores case."""

import errno
import unicodedata

import pytest

from memfabric import Unreadable


def decomposed(name):
    return unicodedata.normalize("NFD", name)


def rename(place, name):
    """Wine ignores a rename that changes only the case, so this one goes through a third name."""
    place.rename(place.with_name("between")).rename(place.with_name(name))


def paths(memory):
    return [each.path for each in memory.list()]


def test_a_file_whose_case_is_changed_by_hand_is_one_renamed_file(memory, files):
    memory.remember("plan", "Plant the beans.")

    rename(files / "plan.md", "Plan.md")

    assert paths(memory) == ["Plan.md"]
    assert memory.view.history.later_paths("plan.md", 0) == ["Plan.md"]
    memory.remember("plan", "Water them.")
    assert [file.name for file in files.glob("*.md")] == ["Plan.md"]
    assert len(memory.read("plan").entries) == 2


def test_a_folder_whose_case_is_changed_by_hand_is_one_renamed_folder(memory, files):
    memory.create_folder("garden")
    memory.remember("garden/plan", "Plant the beans.")

    rename(files / "garden", "Garden")

    assert paths(memory) == ["Garden/plan.md"]
    assert [hit.name for hit in memory.search("beans").hits] == ["garden/plan"]


def test_a_decomposed_name_has_the_composed_path_and_keeps_its_form_on_the_disk(memory, files):
    (folder := files / decomposed("Été")).mkdir()
    (folder / decomposed("Café.md")).write_text("Open on Sundays.\n")

    assert paths(memory) == ["Été/Café.md"]
    memory.remember("été/café", "Closed in August.")
    memory.remember("été/thé", "Green only.")

    assert [each.name for each in files.iterdir() if each.is_dir()] == [decomposed("Été")]
    assert sorted(each.name for each in folder.iterdir()) == [decomposed("Café.md"), "thé.md"]
    assert len(memory.read("été/café").entries) == 2


def test_a_name_that_changes_its_form_is_no_change(memory, files):
    change = memory.remember("café", "Open on Sundays.").change

    (files / "café.md").rename(files / decomposed("café.md"))

    assert paths(memory) == ["café.md"]
    assert memory.changes()[0].number == change


def test_a_file_that_icloud_has_evicted_is_named_with_the_cause(memory, monkeypatch):
    memory.remember("plan", "Plant the beans.")

    def evicted(*arguments, **options):
        raise OSError(errno.EDEADLK, "Resource deadlock avoided")

    monkeypatch.setattr("memfabric.store.folder.open", evicted, raising=False)

    with pytest.raises(Unreadable, match="iCloud"):
        memory.read("plan")
