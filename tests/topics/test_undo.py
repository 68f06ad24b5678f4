import pytest

from memfabric import Conflict
from memfabric.topics import history
from memfabric.topics.undo import restore


def texts(memory, name):
    return [entry.text for entry in memory.read(name).entries]


@pytest.fixture(autouse=True)
def pets(memory):
    for text in "A cat.", "A dog.", "A fish.":
        memory.remember("pets", text)


def test_an_undo_keeps_what_was_changed_elsewhere_in_the_file(memory):
    forgot = memory.update("pets", "", old_text="A cat.").change
    memory.update("pets", "A trout.", old_text="A fish.")
    memory.remember("pets", "", description="Animals at home")
    assert memory.undo(2).kept_in == memory.undo(forgot).kept_in == ("pets",)
    assert (texts(memory, "pets"), memory.read("pets").header.description) == (
        ["A cat.", "A trout."],
        "Animals at home",
    )


def test_a_pin_is_undone_beside_a_later_description(memory):
    pinned = memory.remember("pets", "", pinned=True).change
    memory.remember("pets", "", description="Animals at home")
    memory.undo(pinned)
    assert (memory.read("pets").header.pinned, memory.read("pets").header.description) == (False, "Animals at home")


@pytest.mark.parametrize(
    "alter",
    [
        lambda memory: memory.update("pets", "A beagle.", old_text="A dog."),
        lambda memory: memory.update("pets", "", old_text="A dog."),
        lambda memory: memory.reorganize(
            [{"type": "move", "source_file": "pets", "target_filename": "dogs", "entries": ["A dog"]}]
        ),
        lambda memory: memory.remember("pets", "Two dogs.", replaces="A dog"),
    ],
    ids=["corrected", "forgotten", "moved", "superseded"],
)
def test_an_entry_that_was_altered_since_is_refused_and_that_change_is_named(memory, alter):
    altered = alter(memory).change
    memory.update("pets", "A trout.", old_text="A fish.")
    memory.remember("pets", "A bird.")
    with pytest.raises(Conflict, match=f"altered by change {altered}\\."):
        memory.undo(2)


def test_an_undo_follows_its_file_through_renames_and_merges(memory):
    memory.remember("home", "A garden.")
    memory.reorganize([{"type": "rename", "old_filename": "pets", "new_filename": "animals"}])
    memory.reorganize([{"type": "merge", "source_files": ["animals", "home"], "target_filename": "home"}])
    memory.remember("pets", "A dog.")
    assert memory.undo(2).files == memory.undo(1).files == ("home",)
    assert (sorted(texts(memory, "home")), texts(memory, "pets")) == (["A fish.", "A garden."], ["A dog."])


def test_a_file_goes_when_all_that_was_put_in_it_is_undone_in_any_order(memory):
    for number in 2, 3, 1:
        memory.undo(number)
    assert memory.list() == []


def test_lines_added_by_hand_under_the_undone_entry_stay_undated(memory, files):
    with (files / "pets.md").open("a") as file:
        file.write("\nAnd a snail.\n")
    memory.undo(3)
    assert [(bool(entry.date), entry.text) for entry in memory.read("pets").entries[1:]] == [
        (True, "A dog."),
        (False, "And a snail."),
    ]


def test_a_purge_cannot_be_undone_and_a_change_that_it_emptied_brings_nothing_back(memory):
    memory.purge_text("A fish.")
    with pytest.raises(Conflict, match="purged"):
        memory.undo(4)
    undo = memory.undo(3).change
    assert memory.view.history.change(3).undone_by == undo and texts(memory, "pets") == ["A cat.", "A dog."]


def test_a_mark_is_undone_though_its_entry_was_corrected_since(memory):
    marked = memory.reorganize([{"type": "supersede", "entries": ["A dog"]}]).change
    memory.update("pets", "A beagle.", old_text="A dog.")
    memory.undo(marked)
    assert [(entry.text, entry.superseded) for entry in memory.read("pets").entries][1] == ("A beagle.", False)


def test_a_deleted_file_whose_name_is_taken_comes_back_into_the_new_one(memory):
    memory.delete("pets")
    memory.remember("pets", "A newt.")
    assert restore(memory.view, "pets").kept_in == ("pets",)
    assert texts(memory, "pets") == ["A cat.", "A dog.", "A fish.", "A newt."]
    assert history.deleted(memory.view) == []


def superseded(memory, name):
    return [entry.text for entry in memory.read(name).entries if entry.superseded]


def supersede(memory, old, new):
    memory.reorganize([{"type": "supersede", "entries": [old], "by": new}])


@pytest.mark.parametrize("topic", ["pets", "news"])
def test_undoing_a_fact_makes_current_again_what_it_was_later_said_to_outdate(memory, topic):
    saved = memory.remember(topic, "The cat has died.").change
    supersede(memory, "A cat.", "The cat has died.")
    memory.remember("pets", "A wolf.", replaces="A dog.")
    undone = memory.undo(saved)
    assert superseded(memory, "pets") == ["A dog."] and set(undone.files) == {"pets", topic}
    memory.undo(undone.change)
    assert superseded(memory, "pets") == ["A cat.", "A dog."]


def test_undoing_the_move_of_a_successor_or_its_return_revives_nothing(memory):
    memory.remember("pets", "The cat has died.", replaces="A cat.")
    moved = memory.reorganize([{"type": "move", "entries": ["The cat has died."], "target_filename": "news"}])
    memory.undo(moved.change)
    forgot = memory.update("pets", "", old_text="The cat has died.")
    memory.undo(memory.undo(forgot.change).change)
    assert superseded(memory, "pets") == ["A cat."]


def test_undoing_an_import_makes_current_again_what_its_facts_outdated(memory, tmp_path):
    (tmp_path / "facts.txt").write_text("- The cat has died.\n- Lives in Ghent.\n")
    batch = memory.import_file(tmp_path / "facts.txt").id
    supersede(memory, "A cat.", "The cat has died.")
    memory.undo_import(batch)
    assert superseded(memory, "pets") == []
