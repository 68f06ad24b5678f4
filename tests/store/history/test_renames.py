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
        assert all(memory.edits(number) for number in range(1, 17))
        assert memory.purge("pets").earlier_names == ("animals", "cats", "dogs")
