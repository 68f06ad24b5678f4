import pytest

from memfabric.topics import history


@pytest.fixture
def claude(memory):
    memory.as_client("console").remember("pets", "The cat is Miso.")
    memory.as_client("console").remember("pets", "The dog is Rex.")
    return memory.as_client("Claude")


def told(memory, **options):
    items = (item for each in history.news(memory.view, **options) for item in each.items)
    return [
        (each.kind, each.name, each.entry.text, bool(each.now) and each.still_stands)
        for item in items
        for each in item.entries
    ]


def test_each_kind_of_change_is_told_with_the_entry_as_it_still_stands(memory, claude):
    claude.update("pets", "Mochi", old_text="Miso")
    claude.update("pets", "", old_text="The dog is Rex.")
    claude.remember("pets", "Has a fish.", replaces="Mochi")
    assert told(memory) == [
        ("superseded", "pets", "The cat is Mochi.", True),
        ("learned", "pets", "Has a fish.", True),
        ("forgot", "pets", "The dog is Rex.", False),
        ("corrected", "pets", "The cat is Mochi.", False),
    ]
    assert len(told(memory, after=4)) == 2


def test_moving_is_no_learning_and_news_follows_a_rename(memory, claude):
    claude.remember("fish", "Bob is a carp.")
    claude.reorganize([{"type": "move", "source_file": "pets", "target_filename": "dogs", "entries": ["Rex"]}])
    claude.reorganize([{"type": "rename", "old_filename": "fish", "new_filename": "pond"}])
    assert told(memory) == [("learned", "pond", "Bob is a carp.", True)]
    assert len(history.news(memory.view)[0].items) == 3


def test_a_confined_client_hears_only_of_its_folders(memory, claude):
    memory.create_folder("work")
    claude.remember("work/rates", "90 an hour.")
    memory.as_client("Therapist").remember("health", "Sleeps badly.")
    confined = memory.as_client("agent", spaces=["work"])
    assert [each.client for each in history.news(confined.view)] == ["Claude"]
    assert told(confined) == [("learned", "work/rates", "90 an hour.", True)]
