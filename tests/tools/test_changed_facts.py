"""A fact that changes does so wherever it is shown, and takes no other with it."""

import pytest

from memfabric.errors import ReadOnly
from tests.assistant import change_in
from tests.texts import no_ids

RELATED = "Stored notes that may be related"


def current(memory, name):
    return [entry.text for entry in memory.read(name).entries if not entry.superseded]


@pytest.mark.parametrize("heading", ["", "## About me\n", "## 2026-01-05\n"])
def test_replaces_retires_one_item_of_a_list(ai, memory, files, heading):
    note = f"---\npinned: true\n---\n{heading}- Lives in Lyon\n- Allergic to peanuts\n"
    (files / "profile.md").write_text(note)
    call = {"filename": "profile", "content": "Lives in Oslo.", "replaces": "Lives in Lyon"}
    reply = ai.remember(**call)
    retired = reply.partition(RELATED)[0]
    assert "Lives in Lyon" in retired and "peanuts" not in retired and "apart from the rest" in retired
    assert current(memory, "profile") == ["- Allergic to peanuts", "Lives in Oslo."]
    assert "peanuts" in ai.list_memories() and "Lyon" not in ai.list_memories()
    assert [hit.entry.superseded for word in ("Lyon", "peanuts") for hit in memory.search(word).hits] == [True, False]
    assert "Nothing changed" in ai.remember(**call)
    memory.undo(change_in(reply))
    assert (files / "profile.md").read_text() == note


def test_a_quote_from_two_items_is_refused_unless_it_is_all_of_one(ai, memory, files):
    (files / "home.md").write_text("## Homes\n- Lives in Lyon\n- Sarah lives in Lyon too\n")
    assert "Sarah" in ai.refusal("remember", filename="home", content="Moved.", replaces="in Lyon")
    ai.remember(filename="home", content="Moved.", replaces="Lives in Lyon")
    assert current(memory, "home") == ["- Sarah lives in Lyon too", "Moved."]


def test_an_older_fact_never_retires_a_newer_one_but_can_be_kept_as_superseded(ai, memory):
    ai.remember(filename="thyroid", content="Takes levothyroxine 75 mcg.", entry_date="2026-02-01")
    call = {"filename": "thyroid", "content": "Takes levothyroxine 50 mcg.", "entry_date": "2025-08-01"}
    reply = ai.remember(**call)
    assert "superseded true" in reply and "replaces" not in reply
    assert "superseded true" in ai.refusal("remember", **call, replaces="75 mcg")
    assert "marked superseded" in ai.remember(**call, superseded=True)
    reply = ai.remember(filename="thyroid", content="Took 25 mcg.", entry_date="2024-01-01", superseded=True)
    assert "marked superseded" in reply
    assert current(memory, "thyroid") == ["Takes levothyroxine 75 mcg."]
    assert len(memory.read("thyroid").entries) == 3
    assert (
        no_ids(memory.read("thyroid").text).count("(superseded)\n") == 2
    )  # A day would say that they held until today.


def test_a_daily_note_is_as_new_as_its_name(ai, files):
    (files / "2026-02-01.md").write_text("Dose raised to 75 mcg.")
    assert "newer" in ai.refusal(
        "remember", filename="a", content="50 mcg.", entry_date="2025-08-01", replaces="75 mcg"
    )


def test_an_entry_told_in_the_future_is_reported_and_can_be_replaced(ai, memory, clock):
    clock.set("2027-03-02T12:00Z")
    assert "future" not in ai.remember(filename="thyroid", content="Takes 50 mcg.")
    clock.set("2026-03-02T12:00Z")
    assert "thyroid.md has an entry dated 2027-03-02" in ai.list_memories()
    assert "'Takes 50 mcg.' is dated 2027-03-02" in ai.remember(filename="thyroid", content="Takes 75 mcg.")
    assert "future" not in ai.remember(filename="thyroid", content="Takes 75 mcg.", replaces="50 mcg")
    assert current(memory, "thyroid") == ["Takes 75 mcg."] and memory.status().problems == ()


def test_replaces_passes_over_what_the_writer_may_not_change(memory):
    memory.create_folder("work")
    memory.remember("office", "The desk is on floor 2.")
    agent = memory.as_client("agent", spaces=["work", "main:read"])
    with pytest.raises(ReadOnly):
        agent.remember("desk", "Now on floor 3.", replaces="floor 2")
    agent.remember("desk", "Sits on floor 2.")
    assert [each.entry.text for each in agent.remember("desk", "Floor 3.", replaces="floor 2").superseded] == [
        "Sits on floor 2."
    ]


@pytest.mark.parametrize(
    ("pinned", "old", "new"),
    [
        ("Takes levothyroxine 50 mcg each morning.", "Was prescribed levothyroxine 50 mcg daily.", "Now on 75 mcg."),
        ("Levothyroxine 50mcg.", "Takes levothyroxine 50 mcg.", "Levothyroxine raised from 50 to 75 mcg."),
        ("Is Noor. Takes sertraline 50 mg.", "Takes sertraline 50 mg.", "Raised Noor's sertraline from 50 to 100 mg."),
        ("Is Noor, and lives in Leeds.", "Lives in Leeds.", "Today Noor moved from Leeds to York."),
        ("Based in Lyon with two children.", "Lives in Lyon.", "Moved to Oslo."),
        ("Vegetarian, and cooks most days.", "Is vegetarian.", "Eats fish again."),
        ("Severely allergic to peanuts.", "Allergic to peanuts.", "No longer allergic to peanuts."),
    ],
)
def test_the_reply_shows_the_pinned_entry_that_says_what_was_just_changed(ai, memory, pinned, old, new):
    for fact in "Is called Ines, and is 50 years old.", pinned, "Takes the tram each morning.":
        memory.remember("profile", fact, pinned=True)
    memory.remember("topic", old)
    reply = ai.remember(filename="topic", content=new, replaces=memory.read("topic").entries[0].id)
    assert no_ids(reply).partition(RELATED)[2].splitlines()[1:3] == ["profile:", f"- {pinned}"]


@pytest.mark.parametrize(
    "echo",
    [
        "2026-01-26 Prefers green tea.",
        "2026-01-26: Prefers green tea.",
        "# drinks\n2026-01-26 (expires 2027-01-01) prefers green tea.",
        "- drinks, 2026-01-26: Prefers green tea.",
        "## 2026-01-26 (expires 2027-01-01)\nPrefers green tea.",
    ],
)
@pytest.mark.parametrize("name", ["drinks", "preferences"])
def test_an_entry_copied_from_a_reply_is_known_already(ai, memory, name, echo):
    saved = memory.remember("drinks", "Prefers green tea.", entry_date="2026-01-26", expires="2027-01-01")
    if name != "drinks":  # Only its id shows that it is another topic's entry, and not a fact about someone else.
        echo += f" ^{saved.id[:8]}"
    assert "Already known under 2026-01-26 in drinks" in ai.remember(filename=name, content=echo)
    assert len(memory.changes()) == 1


def test_so_is_an_undated_or_a_superseded_one_but_not_another_days(ai, memory, files):
    (files / "runs.md").write_text("Runs on Sundays.\n\n## 2026-01-26 (superseded 2026-02-01)\nRan 5 km.\n")
    assert "Already known under undated" in ai.remember(filename="runs", content="undated Runs on Sundays.")
    assert "marked superseded" in ai.remember(filename="runs", content="2026-01-26 (superseded 2026-02-01) Ran 5 km.")
    ai.remember(filename="runs", content="2026-01-27 Ran 5 km.")
    assert current(memory, "runs") == ["Runs on Sundays.", "2026-01-27 Ran 5 km."]
