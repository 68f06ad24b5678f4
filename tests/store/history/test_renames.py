import os
import time

import pytest

from memfabric import Memory
from tests.released.data import unpack


def renames(memory):
    return {touch.path: touch.into for change in memory.changes(limit=None) for touch in change.files if touch.into}


def test_history_says_what_a_file_was_renamed_to_or_merged_into(memory):
    for name in "cats", "dogs", "trip", "fish":
        memory.remember(name, f"Likes {name}.")
    merge = {"type": "merge", "source_files": ["cats", "dogs"], "target_filename": "pets", "content": "Likes pets."}
    memory.reorganize([merge, {"type": "delete", "filename": "fish"}])
    memory.undo(memory.reorganize([{"type": "rename", "old_filename": "trip", "new_filename": "lisbon"}]).change)
    assert renames(memory) == {
        "cats.md": "pets.md",
        "dogs.md": "pets.md",
        "trip.md": "lisbon.md",
        "lisbon.md": "trip.md",
    }


def test_a_rename_made_outside_is_recognized_and_a_mere_deletion_is_not(memory, files):
    for name in "garden", "work":
        memory.remember(name, f"Likes {name}.")
    (files / "garden.md").rename(files / "yard.md")
    (files / "work.md").unlink()
    (files / "other.md").write_text("Likes tea.")
    memory.list()
    assert renames(memory) == {"garden.md": "yard.md"}
    assert memory.purge("yard").earlier_names == ("garden",)


def test_the_renames_in_a_released_history_are_inferred_and_it_stays_whole(tmp_path):
    with Memory(unpack("7436492", tmp_path / "released")) as memory:
        assert renames(memory) == {
            "cats.md": "animals.md",
            "dogs.md": "animals.md",
            "animals.md": "pets.md",
            "trip.md": "lisbon.md",
            "lisbon.md": "trip.md",
            "garden.md": "yard.md",
        }
        assert all(memory.view.history.edits(number) for number in range(1, 17))
        assert memory.purge("pets").earlier_names == ("animals", "cats", "dogs")


@pytest.mark.parametrize("age", [0, 10**6], ids=["made since history began", "older than history"])
def test_a_folder_of_hundreds_of_notes_is_renamed_outside(memory, files, age):
    (files / "Old").mkdir()
    for number in range(260):
        # Some are alike, and some have a link that the editor rewrites.
        note = files / f"Old/{number}.md"
        note.write_text("To do.\n" if number < 5 else f"Note {number}, see [[{'Old/' * (number < 20)}0]].\n")
        os.utime(note, (time.time() + 9 - age,) * 2)
    memory.changes()
    (files / "Old").rename(files / "New")
    for number in range(5, 20):
        (files / f"New/{number}.md").write_text(f"Note {number}, see [[New/0]].\n")
    memory.status()
    assert renames(memory) == {f"Old/{number}.md": f"New/{number}.md" for number in range(260)}


def test_a_rename_is_recognized_when_its_deletion_is_seen_first_but_not_much_later(memory, files, clock, tmp_path):
    for name in "garden", "work":
        memory.remember(name, f"Likes {name}.")
        (files / f"{name}.md").rename(tmp_path / name)
    memory.list()
    (tmp_path / "garden").rename(files / "yard.md")
    memory.list()
    clock.now += 3600
    (tmp_path / "work").rename(files / "job.md")
    assert renames(memory) == {"garden.md": "yard.md"}
