"""Forgetting or purging a subject in one step."""

import pytest

from tests.web.console.traces import traces_of


@pytest.fixture(autouse=True)
def life(memory):
    memory.remember("love", "Tom moved out in May.")
    memory.remember("travel", "Went to Porto with Tom.")
    memory.remember("travel", "Likes night trains.")
    memory.remember("work", "Tom Baker runs the payroll.")
    memory.remember("archive/chat", "Help me write to Tom about the sofa.")


def preview(owner):
    owner.open("/?q=Tom").follow("Forget this subject").tick("moved out", "Porto", "whole chat")
    return owner.press("Preview")


def left(memory):
    return sorted(
        entry.text for file in memory.list() + memory.list(archive=True) for entry in memory.read(file.name).entries
    )


def test_ticked_entries_and_chats_are_forgotten_as_one_change_and_one_undo_brings_them_back(owner, memory):
    before = left(memory)
    assert "Forget 2 entries and 1 whole file?" in preview(owner).text and left(memory) == before
    assert "and all of archive/chat" in owner.press("Forget these").text
    assert left(memory) == ["Likes night trains.", "Tom Baker runs the payroll."]
    owner.press("Undo")
    assert left(memory) == before


def test_a_purge_needs_a_confirmation_and_spares_the_other_tom(owner, memory):
    assert preview(owner).press("Erase for good").status == 400
    owner.press("Erase for good", confirmed="yes")
    assert not any(traces_of(word, memory.data_dir) for word in ("porto", "moved out", "sofa"))
    assert left(memory) == ["Likes night trains.", "Tom Baker runs the payroll."]


def test_nothing_goes_that_has_changed_since_the_preview(owner, memory):
    preview(owner)
    memory.update("travel", "Anna", old_text="Tom")
    assert owner.press("Forget these").status == 412 and "with Anna" in owner.text and len(left(memory)) == 5


def test_ticks_outlast_turning_pages_and_coming_back_from_the_preview(owner, memory, files):
    (files / "log.md").write_text("".join(f"## 2026-01-01\nZebra {number}.\n\n" for number in range(120)))
    memory.status()
    owner.open("/forget?q=zebra")
    for button in "Next", "Preview":
        owner.page.select_one("[type=checkbox][name=entry]")["checked"] = ""
        owner.press(button)
    assert "Forget 2 entries?" in owner.text
    assert "Forget 2 entries?" in owner.press("Change the ticks").press("Previous").press("Preview").text
