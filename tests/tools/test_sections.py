"""Hand-made files whose `#` headings say what the notes below them are about."""

import pytest

PEOPLE = "# Annabel\n\nAllergic to nuts.\n\n## Hobbies\nRows.\n\n# Bart\n\nAllergic to fish.\n"


@pytest.fixture(autouse=True)
def people(files):
    (files / "people.md").write_text(PEOPLE)


def found(memory, query):
    return {hit.entry.text for hit in memory.search(query).hits}


def test_a_heading_finds_the_notes_under_it(ai, memory):
    assert found(memory, "Annabel") == {"Allergic to nuts.", "Rows."}
    assert "undated (under Bart) Allergic to fish." in ai.list_memories(query="fish")


def test_a_title_finds_its_file_until_a_second_heading_narrows_it(memory, files):
    text = "# Mortgage with Halifax\n\n## 2026-01-01\nFixed until May.\n\n"
    (files / "abc.md").write_text(text + "Rate is 4%.\n")
    assert found(memory, "Halifax") == {"Fixed until May.\n\nRate is 4%."}
    (files / "abc.md").write_text("# Halifax\n\nRate is 4%.\n")
    assert found(memory, "Halifax") == {"Rate is 4%."}
    (files / "abc.md").write_text("# Halifax\n\nRate is 4%.\n\n# Barclays\n\nRate is 5%.\n")
    assert [(hit.entry.section, hit.entry.text) for hit in memory.search("Halifax").hits] == [
        ("Halifax", "Rate is 4%.")
    ]


def test_pinned_notes_say_whose_they_are_and_a_new_entry_is_nobodys(ai):
    ai.remember(filename="people", content="Both live in Leeds.", pinned=True)
    listing = ai.list_memories()
    assert "(under Annabel) Allergic to nuts." in listing and "2026-03-02 Both live in Leeds." in listing


def test_a_moved_note_takes_its_heading_along(ai, memory):
    move = {"type": "move", "source_file": "people", "target_filename": "club", "entries": ["nuts", "Rows"]}
    ai.reorganize(operations=[move])
    assert [entry.content for entry in memory.read("club").entries] == [
        "Annabel\nAllergic to nuts.",
        "Annabel: Hobbies\nRows.",
    ]
