import re

import pytest

from benchmarks.vault.following import call, follow

NEW = "\n## 2026-02-01\nTom feeds them.\n"


@pytest.fixture
def parted(memory):
    """The text that both machines had."""
    for day, fact in enumerate(("Mia is 3.", "The code is 4417.", "Luna is new."), 1):
        memory.remember("cats", fact, entry_date=f"2026-01-0{day}")
    return memory.read("cats").text


def merged(memory, copy, name="cats"):
    (memory.memory_dir / "cats (conflicted copy 2026-03-02).md").write_text(copy)
    assert [step.tool for step in follow(memory)] == ["reorganize"]
    assert [file.name for file in memory.list()] == [name]
    return [entry.text + " (conflict)" * entry.conflict for entry in memory.read(name).entries if not entry.superseded]


def test_what_the_original_forgot_or_corrected_stays_so(memory, parted):
    memory.update("cats", "", old_text="The code is 4417.")
    memory.update("cats", "Mia is 4", old_text="Mia is 3")
    assert merged(memory, parted + NEW) == ["Mia is 4.", "Luna is new.", "Tom feeds them."]


def test_what_was_changed_outside_is_marked_since_the_sync_tool_may_have_done_it(memory, files, parted):
    (files / "cats.md").write_text(re.sub(r"\n## .*\nLuna is new.\n", "", parted.replace("is 3", "is 4")))
    assert merged(memory, parted + NEW) == [
        *(
            "Mia is 4. (conflict)",
            "Mia is 3. (conflict)",
            "The code is 4417.",
            "Luna is new. (conflict)",
            "Tom feeds them.",
        )
    ]


def test_nothing_that_the_original_has_is_lost_to_the_copy(memory, parted):
    memory.remember("cats", "They sleep indoors.")
    copy = re.sub(r"\n## .*\nThe code is 4417.\n", "", parted.replace("is 3", "is 4"))
    assert merged(memory, copy) == [
        *("Mia is 3. (conflict)", "Mia is 4. (conflict)", "The code is 4417.", "Luna is new.", "They sleep indoors.")
    ]


def test_two_corrections_are_both_kept_for_the_user_to_settle(memory, parted):
    memory.update("cats", "Mia is 4", old_text="Mia is 3")
    assert merged(memory, parted.replace("is 3", "is 5"))[:2] == ["Mia is 4. (conflict)", "Mia is 5. (conflict)"]
    assert [step.kind for step in memory.status().tidy_plan] == ["conflict"]


def test_additions_of_one_day_are_both_kept(memory, parted):
    memory.remember("cats", "They sleep indoors.", entry_date="2026-02-01")
    assert set(merged(memory, parted + NEW)[3:]) == {"They sleep indoors.", "Tom feeds them."}


def test_our_own_text_may_be_the_one_that_was_moved_aside(memory, files, parted):
    memory.remember("cats", "They sleep indoors.")
    ours = memory.read("cats").text
    (files / "cats.md").write_text(parted + NEW)
    assert merged(memory, ours)[3:] == ["Tom feeds them.", "They sleep indoors."]


@pytest.mark.parametrize("copy", ["", "# Cats\n\nMia.\n\nNala.\n"])
def test_without_history_nothing_counts_as_removed(memory, files, copy):
    (files / "cats.md").write_text("# Cats\n\nMia.\n\nLuna.\n")
    assert {"Mia.", "Luna.", *copy.split()[2:]} == set(merged(memory, copy))


def test_a_deleted_file_does_not_come_back_with_its_copy(memory, parted):
    memory.delete("cats")
    assert merged(memory, parted + NEW) == ["Tom feeds them."]


def test_the_copy_of_a_deleted_file_goes_if_it_has_nothing_new(memory, files, parted):
    memory.delete("cats")
    (files / "cats (conflicted copy).md").write_text(parted)
    follow(memory)
    assert memory.list() == []


def test_a_copy_follows_its_original_to_a_new_name(memory, parted):
    memory.reorganize([{"type": "rename", "old_filename": "cats", "new_filename": "pets"}])
    memory.update("pets", "", old_text="The code is 4417.")
    assert merged(memory, parted + NEW, "pets") == ["Mia is 3.", "Luna is new.", "Tom feeds them."]


def test_the_reply_counts_what_was_left_out_but_does_not_repeat_it(memory, files, parted):
    memory.update("cats", "", old_text="The code is 4417.")
    (files / "cats (conflicted copy).md").write_text(parted + NEW)
    merge = {"type": "merge", "source_files": ["cats-conflicted-copy", "cats"], "target_filename": "pets"}
    reply = call(memory, "reorganize", operations=[merge])
    assert "1 entry of the copy" in reply and "4417" not in reply + memory.read("pets").text


def test_a_new_entry_of_the_copy_keeps_a_line_that_another_has_lost(memory):
    memory.remember("cats", "Mia:\n- eats fish\n- is grey")
    copy = memory.read("cats").text + "\n## 2026-03-02 ^m-2d7fe4kq9x\nLuna:\n- eats fish\n"
    memory.update("cats", "", old_text="- eats fish")
    assert merged(memory, copy) == ["Mia:\n- is grey", "Luna:\n- eats fish"]


def test_an_entry_that_is_forgotten_while_the_copy_is_there_stays_forgotten(memory, files, parted):
    (files / "cats (conflicted copy 2026-03-02).md").write_text(parted)
    memory.list()
    memory.update("cats", "", old_text="The code is 4417.")
    assert merged(memory, parted) == ["Mia is 3.", "Luna is new."]


def test_the_copys_mark_holds_for_an_entry_that_the_original_has_corrected(memory, parted):
    memory.update("cats", "Mia is 3, and grey", old_text="Mia is 3")
    copy = parted.replace("## 2026-01-01", "## 2026-01-01 (superseded)")
    assert merged(memory, copy) == ["The code is 4417.", "Luna is new."]


def test_the_copys_correction_of_an_entry_that_has_been_moved_is_marked(memory, files, parted):
    memory.reorganize([{"type": "move", "entries": ["Mia is 3."], "target_filename": "mia"}])
    (files / "cats (conflicted copy 2026-03-02).md").write_text(parted.replace("is 3", "is 4"))
    follow(memory)
    assert [entry.text for entry in memory.read("cats").entries if entry.conflict] == ["Mia is 4."]


def test_a_mark_names_the_entry_that_stays_when_two_files_have_the_same(memory):
    memory.remember("home", "Lives in Lyon.")
    memory.remember("towns", "Lives in Ghent.")
    memory.remember("home", "Lives in Ghent.", replaces="Lyon")
    memory.reorganize([{"type": "merge", "source_files": ["home", "towns"], "target_filename": "towns"}])
    ghent, lyon = memory.read("towns").entries
    assert lyon.successor == ghent.id
