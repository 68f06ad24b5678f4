import pytest

from memfabric import Invalid, Memory
from memfabric.topics.writing.edit import edit_entry
from memfabric.view.files import Files
from tests.assistant import change_in
from tests.texts import no_ids


def test_a_fact_becomes_a_dated_entry_in_a_new_file(ai, files):
    reply = ai.remember(filename="Family and Friends", content="Sister Sarah loves Italian food.")
    assert no_ids(reply) == "Saved under 2026-03-02 in family-and-friends (new file, 1 entry, 83 B): change 1."
    assert no_ids((files / "family-and-friends.md").read_text()) == (
        "# Family and Friends\n\n## 2026-03-02\nSister Sarah loves Italian food.\n"
    )


@pytest.mark.parametrize("opening", ["# Pets\n", "## 2026-03-02\n", "# pets\n\n## 2 March 2026\r\n"])
def test_headings_that_the_file_has_already_are_not_doubled(ai, files, opening):
    ai.remember(filename="pets", content=f"{opening}Mia is a cat.")
    assert no_ids((files / "pets.md").read_text()) == "# Pets\n\n## 2026-03-02\nMia is a cat.\n"


def test_other_headings_are_demoted_and_an_open_fence_is_closed(ai, memory):
    ai.remember(filename="code", content="# Setup\nRun:\n```sh\n# as root\nmake")
    ai.remember(filename="code", content="Next.")
    assert [e.text for e in memory.read("code").entries] == [
        "### Setup\nRun:\n```sh\n# as root\nmake\n```",
        "Next.",
    ]


def test_an_entry_is_dated_by_the_users_day(tmp_path, clock):
    clock.set("2026-03-15T01:17Z")
    with Memory(tmp_path / "a", timezone="America/Los_Angeles", clock=clock) as memory:
        assert str(memory.remember("log", "One.").date) == "2026-03-14"
        assert str(memory.remember("log", "Two.", entry_date="2026-01-01T03:00:00Z").date) == "2025-12-31"
    with Memory(tmp_path / "b", clock=clock) as memory:
        memory.edit_rules("is_onboarded: true\ntimezone: America/Los_Angeles", old_text="is_onboarded: false")
        assert str(memory.remember("log", "One.").date) == "2026-03-14"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": " \n"}, "content is empty"),
        ({"content": "é" * 33_000}, "64 KB"),
        ({"content": "a\0b"}, "NUL"),
        ({"entry_date": "last Friday"}, "YYYY-MM-DD"),
        ({"expires": "2026-02-30"}, "expires is"),
        ({"filename": "x" * 201}, "200 bytes"),
        ({"filename": "con"}, "Windows"),
        ({"description": "x" * 301}, "300 characters"),
        ({"replaces": "never said"}, "No other entry"),
    ],
)
def test_bad_input_is_refused_by_its_cause(ai, files, arguments, cause):
    assert cause in ai.refusal("remember", **{"filename": "pets", "content": "Mia is a cat."} | arguments)
    assert not list(files.iterdir())


def test_half_a_character_is_refused(memory):
    with pytest.raises(Invalid, match="half of a character"):
        memory.remember("pets", "a\ud83d")


def test_a_topic_past_its_limit_stays_readable_and_can_shrink_but_not_grow(ai, files):
    (files / "big.md").write_text("Remove me.\n\n" + "Filler line.\n" * 90_000)
    assert "limit of 1 MB" in ai.refusal("remember", filename="big", content="More.")
    assert "Filler line." in ai.read_memory(filename="big")
    ai.update_memory(filename="big", old_text="Remove me.", content="")


def test_the_reply_says_when_to_split_and_when_a_name_is_close(ai):
    assert "split" not in ai.remember(filename="sarah-career", content="word " * 500)
    assert "large enough to split" in ai.remember(filename="sarah-career", content="other " * 200)
    for name in "career-sarah", "sarah-carreer", "sarah-careers":
        assert "close to" in (reply := ai.remember(filename=name, content=f"About {name}.")) and "sarah-career" in reply
    for name in "sarah-health", "tom-career", "trip-2024", "trip-2025":
        assert "close to" not in ai.remember(filename=name, content=f"About {name}.")


def test_the_same_text_on_the_same_day_is_stored_once(ai, memory):
    ai.remember(filename="drinks", content="Prefers tea.")
    for text in "Prefers tea.", "prefers  tea.", " PREFERS TEA.\n", "Prefers\ntea.":
        assert "Already known" in ai.remember(filename="drinks", content=text)
    assert (len(memory.read("drinks").entries), len(memory.changes())) == (1, 1)


def test_on_another_day_it_is_stored_and_the_earlier_one_is_named(ai, memory):
    ai.remember(filename="runs", content="Ran 5 km.", entry_date="2026-02-01")
    assert "also there under 2026-02-01" in ai.remember(filename="runs", content="Ran 5 km.")
    assert len(memory.read("runs").entries) == 2


def test_a_repeat_can_still_set_the_expiry_and_the_header(ai, files):
    ai.remember(filename="visits", content="Sarah is here.", expires="2026-03-05")
    ai.remember(filename="visits", content="Sarah is here.", expires="2026-03-09", description="Who is staying")
    assert no_ids((files / "visits.md").read_text()) == (
        "---\ndescription: Who is staying\n---\n# Visits\n\n## 2026-03-02 (expires 2026-03-09)\nSarah is here.\n"
    )


def test_the_header_can_be_set_alone_and_stays_when_not_given(ai, memory):
    ai.remember(filename="profile", content="Allergic to peanuts.", description="The basics")
    assert "header" in ai.remember(filename="profile", content="", pinned=True)
    ai.remember(filename="profile", content="Lives in Leeds.")
    assert [(file.pinned, file.description, file.entries) for file in memory.list()] == [(True, "The basics", 2)]
    ai.remember(filename="profile", content="", pinned=False)
    assert not memory.list()[0].pinned


def test_a_changed_fact_outranks_the_old_one_which_stays(ai, files):
    ai.remember(filename="career", content="Works at Acme.", entry_date="2026-03-01")
    call = {
        "filename": "job",
        "content": "Works at Birch.",
        "entry_date": "2026-09-01",
        "replaces": "works at ACME",
    }
    assert "career, 2026-03-01: Works at Acme." in ai.remember(**call)
    assert "## 2026-03-01 (superseded 2026-09-01)\nWorks at Acme." in no_ids((files / "career.md").read_text())
    found = ai.list_memories(query="works")
    assert found.index("Works at Birch.") < found.index("superseded") < found.index("Works at Acme.")
    assert "Nothing changed" in ai.remember(**call)


def test_replaces_works_after_the_new_text_is_stored_even_if_it_holds_the_quote(ai, memory):
    ai.remember(filename="career", content="Works at Acme.", entry_date="2026-01-01")
    ai.remember(filename="career", content="Left Acme, works at Birch.")
    reply = ai.remember(filename="career", content="Left Acme, works at Birch.", replaces="Acme")
    assert "Already known" in reply and "Works at Acme." in reply
    assert [entry.superseded for entry in memory.read("career").entries] == [True, False]
    memory.undo(change_in(reply))
    assert [entry.superseded for entry in memory.read("career").entries] == [False, False]


def test_a_fact_can_become_true_again_on_the_same_day(ai, memory):
    ai.remember(filename="plans", content="Dinner at 7.")
    ai.remember(filename="plans", content="Dinner at 8.", replaces="Dinner at 7")
    ai.remember(filename="plans", content="Dinner at 7.", replaces="Dinner at 8")
    assert [entry.text for entry in memory.read("plans").entries if not entry.superseded] == ["Dinner at 7."]


def test_a_quote_from_two_entries_is_refused_naming_them(ai):
    ai.remember(filename="sarah", content="Sarah lives in Lyon.")
    ai.remember(filename="tom", content="Tom lives in Lyon.")
    refusal = ai.refusal("remember", filename="tom", content="Tom moved to Oslo.", replaces="lives in Lyon")
    assert "Sarah lives" in refusal and "Tom lives" in refusal


@pytest.mark.parametrize("quote", ["lives in Lyon", "ves in Ly", "in", "2020-05-17", "Lyon (里昂", "昂"])
def test_replaces_finds_any_part_of_an_entry(ai, memory, quote):
    ai.remember(filename="pets", content="Has a cat.")
    ai.remember(filename="home", content="Sarah lives in Lyon (里昂).", entry_date="2020-05-17")
    ai.remember(filename="news", content="Moved to Oslo.", replaces=quote)
    assert memory.read("home").entries[0].superseded


def test_replaces_opens_only_the_topics_that_have_the_words(ai, memory, monkeypatch):
    for name, text in ("pets", "Has a cat."), ("home", "Lives in Lyon."), ("trips", "Saw Lyon."):
        ai.remember(filename=name, content=text)
    monkeypatch.setattr(Files, "read_each", lambda *_, **__: pytest.fail("Every topic was read."))
    ai.remember(filename="news", content="Moved to Oslo.", replaces="lives in Lyon")
    assert [memory.read(name).entries[0].superseded for name in ("home", "trips")] == [True, False]


def test_replaces_sees_a_second_match_in_a_topic_that_is_not_indexed_yet(ai, files):
    ai.remember(filename="sarah", content="Sarah lives in Lyon.")
    (files / "tom.md").write_text("Tom lives in Lyon.\n\n" + "Some other line.\n\n" * 20_000)
    assert "Tom lives" in ai.refusal("remember", filename="news", content="Moved to Oslo.", replaces="lives in Lyon")


def test_a_hand_written_paragraph_can_be_superseded_alone(ai, memory, files):
    (files / "home.md").write_text("Lives in Lyon. Has a garden.\n\nOwns a bike.\n")
    assert "Lives in Lyon. Has a garden.\nALL of that is retired" in ai.remember(
        filename="home", content="In Oslo.", replaces="in Lyon"
    )
    assert [(entry.text, entry.superseded) for entry in memory.read("home").entries] == [
        ("Lives in Lyon. Has a garden.", True),
        ("Owns a bike.", False),
        ("In Oslo.", False),
    ]


def test_an_entry_is_expired_the_day_after_and_ranks_lower(ai, clock):
    ai.remember(filename="visits", content="Tom is visiting.", entry_date="2026-03-01")
    ai.remember(filename="visits", content="Sarah is visiting.", expires="2026-03-05")
    clock.set("2026-03-05T23:00Z")
    assert "expired" not in ai.read_memory(filename="visits") + ai.list_memories() + ai.list_memories(query="visit")
    clock.set("2026-03-06T00:00Z")
    assert "1 entry expired" in ai.read_memory(filename="visits")
    found = ai.list_memories(query="visiting")
    assert found.index("Tom is visiting") < found.index("expired 2026-03-05") < found.index("Sarah is visiting")


def test_a_resent_replacement_does_not_go_on_to_retire_another_fact(ai, memory):
    ai.remember(filename="my-job", content="Works at Acme.")
    ai.remember(filename="tom", content="Tom works at Acme as a welder.")
    for day in "2026-03-02", "2026-03-02", "2026-03-03":
        ai.remember(filename="my-job", content="Works at Birch.", replaces="Works at Acme", entry_date=day)
    assert memory.read("my-job").entries[0].superseded
    assert not memory.read("tom").entries[0].superseded


@pytest.mark.parametrize("name", ["anna", "news"])
def test_a_better_fit_about_someone_else_is_not_retired(ai, memory, name):
    ai.remember(filename="tom", content="Allergic to nuts.")
    ai.remember(filename="anna", content="Allergic to nuts. Carries an EpiPen.")
    refusal = ai.refusal("remember", filename=name, content="Outgrew it.", replaces="Allergic to nuts")
    assert "- anna: " in refusal and "- tom: " in refusal
    ai.remember(filename="anna", content="Outgrew it.", replaces="Allergic to nuts. Carries an EpiPen.")
    assert [memory.read(each).entries[0].superseded for each in ("anna", "tom")] == [True, False]


def test_a_resent_call_does_not_bring_back_what_was_superseded_since(ai, memory):
    calls = [
        {"filename": "car", "content": "Drives a Golf."},
        {"filename": "car", "content": "Drives a Polo.", "replaces": "Golf"},
        {"filename": "car", "content": "Drives a Tesla.", "replaces": "Polo"},
    ]
    for call in calls:
        ai.remember(**call)
    for call in calls[:2]:
        reply = ai.remember(**call)
        assert "Nothing changed" in reply and "It is marked superseded" in reply
    assert [entry.superseded for entry in memory.read("car").entries] == [True, True, False]


def test_a_quote_that_retires_nothing_is_reported(ai):
    ai.remember(filename="car", content="Drives a Golf.")
    assert "already" not in ai.remember(filename="car", content="Drives a Polo.", replaces="Golf")
    assert "superseded already" in ai.remember(filename="car", content="Drives a Tesla.", replaces="Golf")


def test_a_pinned_file_that_outgrows_the_listing_is_reported_and_shows_both_ends(ai):
    assert "no longer fits" not in ai.remember(filename="profile", content="Is called Ines.", pinned=True)
    for number in range(30):
        ai.remember(
            filename="profile", content=f"Some preference that takes up room, {'much room, ' * 70}number {number}."
        )
    assert "no longer fits" in ai.remember(filename="profile", content="Severely allergic to peanuts.")
    opening = ai.list_memories(query="what to cook")
    assert "read it for the rest" in opening
    assert opening.index("Is called Ines.") < opening.index("Severely allergic to peanuts.")


def test_the_same_text_about_someone_else_is_not_retired(ai, memory):
    for name in "sarah-health", "tom-health":
        ai.remember(filename=name, content="Allergic to peanuts.")
    call = {"content": "Has outgrown the allergy.", "replaces": "Allergic to peanuts"}
    refusal = ai.refusal("remember", filename="news", **call)
    assert "- sarah-health: " in refusal and "- tom-health: " in refusal
    ai.remember(filename="sarah-health", **call)
    assert [memory.read(name).entries[0].superseded for name in ("sarah-health", "tom-health")] == [
        True,
        False,
    ]


def test_a_rule_in_an_entry_does_not_close_a_header_that_was_left_open(ai, memory, files):
    (files / "trip.md").write_text("---\ndescription: Trip\n")
    ai.remember(filename="trip", content="Flight: TP123\n---\nHotel")
    assert memory.read("trip").entries[-1].text == "Flight: TP123\n---\nHotel"


def test_a_comment_on_a_header_line_stays_when_its_value_changes(ai, files):
    (files / "home.md").write_text('---\npinned: false # ask Sam\ndescription: "no # comment"\n---\nText.\n')
    ai.remember(filename="home", content="", pinned=True, description="The flat")
    assert (files / "home.md").read_text() == "---\npinned: true # ask Sam\ndescription: The flat\n---\nText.\n"


def test_indented_code_keeps_its_first_line_when_saved_and_when_edited(memory):
    code = "    def f():\n        return 1"
    entry_id = memory.remember("snippets", f"\n{code}\n").id
    assert memory.read("snippets").entries[0].text == code
    edit_entry(memory.view, entry_id, text=code.replace("1", "2"))
    assert memory.read("snippets").entries[0].text == code.replace("1", "2")
