import re

import pytest

from benchmarks.vault.following import call


def remember(memory, name, content, **more):
    return call(memory, "remember", filename=name, content=content, **more)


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
        ("Lives in Leeds. See [[archive/chat-moving]].", "Lives in York. See [[archive/chat-moving]]."),
        ("Works at [[Acme]].", "Works at [[Birch]]."),
        ("[[Sarah]] lives in Lyon.", "[[Sarah]] lives in Berlin."),
    ],
)
def test_a_close_entry_of_any_topic_is_shown(memory, old, new):
    remember(memory, "about", old, entry_date="2026-01-01")
    assert f"- about, 2026-01-01: {old}" in remember(memory, "news", new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Sarah loves Italian food.", "Sarah loves hiking."),
        ("Went to the cinema.", "Went to Paris."),
        ("Sarah is a nurse.", "Sarah is visiting in May."),
        ("Works at Acme.", "Has a cat called Mia."),
    ],
)
def test_nothing_is_shown_when_nothing_is_close(memory, old, new):
    remember(memory, "about", old)
    assert "Similar" not in remember(memory, "about", new)


def test_at_most_three_are_shown_and_none_retired_archived_or_about_someone_else(memory):
    memory.remember("archive/chat", "Works at Acme.")
    memory.remember("tom-career", "Works at Acme.")
    memory.remember("sarah-career", "Works at Zinc.")
    assert "Similar" not in remember(memory, "sarah-career", "Works at Yew.", replaces="Zinc")
    for firm in "Elm", "Fir", "Oak":
        memory.remember("sarah-career", f"Works at {firm}.")
    hints = re.findall(r"^- (.*)", remember(memory, "sarah-career", "Works at Birch."), re.M)
    assert len(hints) == 3 and all(hint.startswith("sarah-career") and "Zinc" not in hint for hint in hints)


@pytest.mark.parametrize(
    "source",
    [
        " [[archive/chat-2026-01-05-planning-the-big-move]]",
        " Learned in the long chat [[planning-the-big-move]].",
        " (source: [the planning chat](archive/chat-planning-the-big-move.md))",
        "\nhttps://example.com/share/planning-the-big-move",
        " #from/chat #personal #imported",
    ],
)
def test_a_shared_source_does_not_make_entries_similar(memory, source):
    remember(memory, "about", f"Lives in Leeds.{source}")
    assert "Similar" not in remember(memory, "about", f"Partner is Noor.{source}")


def test_another_repositorys_entry_is_no_hint(memory):
    remember(memory, "shop-architecture", "Runs on Postgres 15.")
    assert "Similar" not in remember(memory, "shop-api-architecture", "Runs on Postgres 16.")


def test_hints_stay_in_their_folder_pinned_files_aside(memory):
    for folder in "birch", "oak":
        memory.create_folder(folder)
    remember(memory, "birch/terms", "The day rate is 800 euros.")
    assert "Similar" not in remember(memory, "oak/terms", "The day rate is 900 euros.")
    remember(memory, "profile", "Lives in Leeds.", pinned=True)
    assert "- profile, " in remember(memory, "oak/travel", "Lives in York.")
    assert "- oak/travel, " in remember(memory, "profile", "Lives in Hull.")


def test_nothing_is_offered_that_the_connection_may_not_change(memory):
    remember(memory, "sarah-career", "Works at Acme.")
    reply = remember(memory.as_client("guest", spaces="main:append"), "sarah-careers", "Works at Birch.")
    assert "Similar" not in reply and "close to" not in reply


def test_a_close_name_is_no_slip_if_each_file_has_a_description_of_its_own(memory):
    for name in "ana-dog-care", "ana-dog-training", "ana-dogs":
        assert "close to" not in remember(memory, name, f"On {name}.", description=f"All on {name}")
    assert "close to ana-dog-care" in remember(memory, "ana-dog-cares", "Brushed daily.")
    assert "close to ana-dog-training" in remember(
        memory, "ana-dog-trainig", "Sits.", description="All on ana-dog-training."
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [("2026-03-04", "2026-04-03"), ("2026-03-03", "2026-03-04"), ("shop-architecture", "shop-api-architecture")],
)
def test_names_of_other_days_or_projects_are_not_close(memory, old, new):
    remember(memory, old, "Rain.")
    assert "close to" not in remember(memory, new, "Sun.")
