import json
import os
import re

import pytest


def plan(ai):
    """The steps as a model reads them: the reason, the tool and its arguments."""
    steps = re.findall(r"^\d+\. (.*)\n   (\w+) (\{.*\})$", ai.get_status(), re.M)
    return [(reason, tool, json.loads(arguments)) for reason, tool, arguments in steps]


def carry_out(ai):
    steps = plan(ai)
    for _, tool, arguments in steps:
        ai.call(tool, **arguments)
    return len(steps)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Works at Acme.", "Works at Birch."),
        ("Works at Acme Corp.", "Now works at Birch Labs."),
        ("Sarah lives in Lyon.", "Sarah lives in Berlin with Tom."),
        ("Favourite colour is blue.", "Her favourite colour is dark green now."),
        ("The dentist is Dr Okafor on Mill Lane.", "New dentist: Dr Patel, Mill Lane."),
        ("Sarah wohnt in Lyon.", "Sarah wohnt in Berlin."),
        ("Prefers tea.", "Prefers tea."),
    ],
)
def test_a_close_entry_of_any_topic_is_shown(ai, old, new):
    ai.remember(filename="about", content=old, entry_date="2026-01-01")
    assert f"- about, 2026-01-01: {old}" in ai.remember(filename="news", content=new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Sarah loves Italian food.", "Sarah loves hiking."),
        ("Went to the cinema.", "Went to Paris."),
        ("Sarah is a nurse.", "Sarah is visiting in May."),
        ("Works at Acme.", "Has a cat called Mia."),
    ],
)
def test_nothing_is_shown_when_nothing_is_close(ai, old, new):
    ai.remember(filename="about", content=old)
    assert "Similar" not in ai.remember(filename="about", content=new)


def test_at_most_three_are_shown_and_none_retired_archived_or_about_someone_else(ai, memory):
    memory.remember("archive/chat", "Works at Acme.")
    memory.remember("tom-career", "Works at Acme.")
    memory.remember("sarah-career", "Works at Zinc.")
    assert "Similar" not in ai.remember(filename="sarah-career", content="Works at Yew.", replaces="Zinc")
    for firm in "Elm", "Fir", "Oak":
        memory.remember("sarah-career", f"Works at {firm}.")
    hints = re.findall(r"^- (.*)", ai.remember(filename="sarah-career", content="Works at Birch."), re.M)
    assert len(hints) == 3 and all(hint.startswith("sarah-career") and "Zinc" not in hint for hint in hints)


def test_a_tidy_memory_has_no_plan(ai, memory):
    for name in "sarah-career", "tom-career", "trip-2024", "trip-2025", "meeting-notes", "food-likes-tom":
        memory.remember(name, f"About {name}.")
    memory.remember("tom-career", "See [[sarah-career]] and ![[photo.png]].")
    assert ai.get_status().endswith("nothing needs tidying.")
    assert "Tidying" not in ai.list_memories()


def test_a_plan_can_be_carried_out_as_written(ai, memory, files):
    memory.remember("pets", "Mia is a cat. See [[vets|our vet]] and [[nowhere]].")
    memory.remember("vet", "Dr Okafor.")
    memory.remember("visits", "Sarah is here.", entry_date="2026-01-01", expires="2026-01-05")
    memory.remember("visits", "Sarah is here.", entry_date="2026-02-01", expires="2026-02-05")
    memory.remember("visits", "Tom stays for good.")
    memory.remember("sarah-job", "A nurse.")
    memory.remember("sarah-career", "Trained in Lyon for years.")
    memory.remember("old-flat", "Rent was 600.")
    os.utime(files / "old-flat.md", (1e9, 1e9))
    conflicted = memory.read("vet").text + "\n## 2026-03-03\nOpens at 8.\n"
    (files / "vet (Ana's conflicted copy 2026-03-03).md").write_text(conflicted)
    (files / "car.sync-conflict-20260303-101500-ABCDEFG.md").write_text("A Volvo.")
    assert "Tidying is due (a sync left a conflict copy, entries have expired)" in ai.list_memories()

    assert carry_out(ai) == 8

    assert plan(ai) == []
    assert {file.name: [entry.text for entry in memory.read(file.name).entries] for file in memory.list()} == {
        "car": ["A Volvo."],
        "pets": ["Mia is a cat. See [[vet|our vet]] and nowhere."],
        "sarah-career": ["Trained in Lyon for years.", "A nurse."],
        "vet": ["Dr Okafor.", "Opens at 8."],
        "visits": ["Tom stays for good."],
    }
    assert [file.name for file in memory.list(archive=True)] == ["archive/old-flat"]


def test_large_files_vague_names_and_repeated_contents_are_noticed_but_left_alone(ai, memory):
    for number in range(8):
        memory.remember("diary", f"Day {number}. " + "word " * 200)
    memory.remember("notes", "Buy milk.")
    memory.remember("sarah-misc", "Likes owls.")
    memory.remember("garden", "Planted tomatoes, basil and courgettes in the raised beds.")
    memory.remember("allotment", "The raised beds have tomatoes, courgettes and basil planted.")
    changes = memory.changes()
    reasons = " | ".join(reason for reason, _, _ in plan(ai))
    assert re.fullmatch(r"allotment and garden say much.* \| diary has 8.0 KB.* \| notes .* \| sarah-misc .*", reasons)
    assert "files have grown large, a name is vague" in ai.list_memories()
    assert memory.changes() == changes


def test_no_step_undoes_or_trips_over_an_earlier_one(ai, memory, files):
    memory.remember("visits", "Staying at [[nowhere]].", expires="2026-01-05")
    memory.remember("home", "See [[pets]] and ![[budget.xlsx]].")
    (files / "pets (conflicted copy).md").write_text("Mia is a cat.")
    assert carry_out(ai) == 2
    assert memory.read("home").entries[0].text == "See [[pets]] and ![[budget.xlsx]]."
