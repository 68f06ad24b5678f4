import pytest

from memfabric.errors import NotFound


@pytest.fixture
def north(write, memory):
    write("north/plan", "Tea for the restaurant.", "Visit on 4 March.")
    write("north/deep/notes", "More tea.")
    write("north/archive/chat", "Tea, long ago.")
    write(
        "south/secret", *(f"Tea at the resturant {number} on 5 March" for number in range(600)), "Krankenversicherung"
    )
    return memory.as_client("agent", spaces=["north"])


def test_a_confined_search_counts_guesses_and_fills_its_page_from_its_own_folders(north):
    assert north.search("tea", limit=3).total == len(north.search("tea", limit=3).hits) == 3
    assert north.search("resturant").absent[0].guesses == ("restaurant",)
    assert [(each.word, each.guesses) for each in north.search("Versicherung").absent] == [("Versicherung", ())]
    assert north.search(since="2026-01-01", dates="both").total == 4
    assert [each.name for each in north.overview().coming_up] == ["north/plan"]


def test_not_even_a_score_depends_on_another_folder(north, files):
    before = north.search("tea restaurant in March")
    (files / "south" / "secret.md").unlink()
    assert north.search("tea restaurant in March") == before


def test_a_folder_confines_a_search_to_it_and_those_below(north, memory, ai):
    assert set(memory.search("tea", folder="North").files) == {"north/plan", "north/deep/notes", "north/archive/chat"}
    assert memory.search("tea", folder="north/archive").files == ("north/archive/chat",)
    assert 'No entry in that folder has "visit".' in ai.list_memories(query="visit", folder="south")
    with pytest.raises(NotFound):
        north.search("tea", folder="south")
