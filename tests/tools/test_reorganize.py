import pytest

from memfabric import Conflict
from tests.assistant import change_in, version_in
from tests.store.interruptions import snapshot
from tests.texts import no_ids


@pytest.fixture(autouse=True)
def pets(memory):
    memory.remember("cats", "Mia is 3.", entry_date="2026-01-01", description="The cats")
    memory.remember("dogs", "Rex came from Berlin.", entry_date="2026-01-02", pinned=True, expires="2030-01-01")
    memory.remember("cats", "Luna is new.", entry_date="2026-01-03")
    memory.remember("home", "See [[Dogs|the dog]], [[dogs#Rex]], [[cats]] and `[[dogs]]`.")


def do(ai, **operation):
    return ai.reorganize(operations=[operation])


def test_a_merge_without_content_is_word_for_word_in_date_order_and_links_follow(ai, memory):
    reply = do(ai, type="merge", source_files=["cats", "dogs"], target_filename="pets")
    assert reply == "Done: change 5.\nMerged cats, dogs into pets, 3 entries word for word.\nLinks updated in home."
    assert no_ids(memory.read("pets").text) == (
        "---\ndescription: The cats\npinned: true\n---\n# Pets\n\n## 2026-01-01\nMia is 3.\n\n"
        "## 2026-01-02 (expires 2030-01-01)\nRex came from Berlin.\n\n## 2026-01-03\nLuna is new.\n"
    )
    assert memory.read("home").entries[0].text == "See [[pets|the dog]], [[pets#Rex]], [[pets]] and `[[dogs]]`."
    assert "linked from home" in ai.read_memory(filename="pets")


def test_a_merge_keeps_all_of_hand_made_files(ai, memory, files):
    (files / "a.md").write_text("---\nzip: 01234\ntags: [x]\n---\n# Vets in Leeds\nIntro.\n\n## Prices\n```\nopen")
    (files / "b.md").write_text(
        "---\ntags: [y]\n---\nLoose.\n# Sarah\n## 2026-02-02\nHer cat.\n# Tom\n## 2026-02-01\nHis."
    )
    do(ai, type="merge", source_files=["a", "b", "cats"], target_filename="cats")
    merged = memory.read("cats")
    assert [entry.content for entry in merged.entries] == [
        *("Intro.", "Prices\n```\nopen\n```", "Loose.", "Her cat.", "His.", "Mia is 3.", "Luna is new.")
    ]
    assert all(text in merged.text for text in ("zip: 01234", "# Vets in Leeds\n", "# Tom\n## 2026-02-01"))
    assert merged.header.tags == ("x", "y")


def test_merging_a_conflict_copy_adds_only_what_is_new_in_it(ai, memory, files):
    twice = "\n## 2026-01-04\nFed them.\n" * 2
    (files / "cats (conflicted copy 2026-01-05).md").write_text(memory.read("cats").text + twice)
    memory.remember("cats", "Mia is 4.", replaces="Mia is 3")
    do(ai, type="merge", source_files=["cats-conflicted-copy-2026-01-05", "cats"], target_filename="cats")
    assert [entry.text for entry in memory.read("cats").entries if not entry.superseded] == [
        *("Luna is new.", "Mia is 4.", "Fed them.", "Fed them.")
    ]


def test_new_text_for_a_merge_or_split_is_checked_for_lost_details(ai):
    reply = do(ai, type="merge", source_files=["cats", "dogs"], target_filename="pets", content="Mia, Luna and Rex.")
    assert "no longer appear: 3, Berlin, 2026-01-01" in reply and '"type":"undo","change":5' in reply
    reply = do(ai, type="split", source_file="pets", new_files={"mia": "Mia.", "rex": "Rex."})
    assert "no longer appear: Luna" in reply and "broken in home" in reply
    assert "broken links to pets" in ai.read_memory(filename="home")


def test_a_part_of_a_split_may_keep_the_name_and_a_synthesis_keeps_its_sources(ai, memory):
    do(ai, type="split", source_file="cats", new_files={"cats": "Mia is 3.", "luna": "Luna is new."})
    do(ai, type="synthesize", source_files=["cats", "dogs"], target_filename="pets", content="Two pets.")
    assert {file.name: file.description for file in memory.list() if file.description} == {"cats": "The cats"}
    assert [file.name for file in memory.list()] == ["cats", "dogs", "home", "luna", "pets"]


def test_a_move_carries_entries_word_for_word(ai, memory):
    do(ai, type="move", source_file="cats", target_filename="luna", entries=["luna IS"])
    reply = do(ai, type="move", source_file="dogs", target_filename="luna", entries=["Rex"])
    assert "dogs has no entries left" in reply and "No description yet: luna." in reply
    assert no_ids(memory.read("luna").text) == (
        "# Luna\n\n## 2026-01-03\nLuna is new.\n\n## 2026-01-02 (expires 2030-01-01)\nRex came from Berlin.\n"
    )
    assert no_ids(memory.read("cats").text).endswith("# Cats\n\n## 2026-01-01\nMia is 3.\n")


def test_an_archived_file_leaves_the_listing_but_is_found_and_linked(ai, memory):
    do(ai, type="rename", old_filename="cats", new_filename="archive/cats")
    assert "cats (" not in ai.list_memories()
    assert "archive/cats" in ai.list_memories(query="Luna")
    assert memory.read("archive/cats").backlinks == ("home",)


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        ({"type": "rename", "old_filename": "cats", "new_filename": "Dogs"}, "dogs already exists"),
        ({"type": "rename", "old_filename": "cats", "new_filename": "cats"}, "has that name already"),
        ({"type": "merge", "source_files": ["cats", "dogs"], "target_filename": "house"}, "house exists"),
        ({"type": "merge", "source_files": ["cats", "Cats"], "target_filename": "x"}, "two or more"),
        ({"type": "split", "source_file": "cats", "new_files": {"dogs": "x", "y": "y"}}, "dogs exists"),
        ({"type": "split", "source_file": "cats", "new_files": {"a b": "x", "a-b": "y"}}, "Two of new_files"),
        ({"type": "split", "source_file": "cats", "new_files": {"a": "x", "b": ""}}, "content is empty"),
        (
            {"type": "synthesize", "source_files": ["cats"], "target_filename": "dogs", "content": "x"},
            "dogs exists",
        ),
        (
            {"type": "move", "source_file": "cats", "target_filename": "x", "entries": [" is "]},
            "fits 2 entries",
        ),
        (
            {"type": "move", "source_file": "cats", "target_filename": "x", "entries": ["Rex"]},
            "No entry of cats",
        ),
        ({"type": "move", "source_file": "cats", "target_filename": "x"}, "entries is missing"),
        ({"type": "delete", "filename": "cat"}, "Did you mean cats?"),
        ({"type": "delete", "filename": "cats", "versions": {"cats": "a1234567"}}, "cats has changed"),
        ({"type": "undo", "change": 99}, "no change 99"),
    ],
)
def test_one_bad_operation_stops_them_all(ai, files, operation, cause):
    before = snapshot(files)
    first = {"type": "rename", "old_filename": "home", "new_filename": "house"}
    refusal = ai.refusal("reorganize", operations=[first, operation])
    assert "Operation 2 of 2" in refusal and cause in refusal
    assert snapshot(files) == before


def test_operations_see_the_results_of_earlier_ones_and_versions_are_those_read(ai, memory):
    versions = {"cats": version_in(ai.read_memory(filename="cats"))}
    operations = [
        {
            "type": "move",
            "source_file": "cats",
            "target_filename": "tmp",
            "entries": ["Mia"],
            "versions": versions,
        },
        {"type": "rename", "old_filename": "cats", "new_filename": "luna", "versions": versions},
        {"type": "rename", "old_filename": "tmp", "new_filename": "cats"},
    ]
    ai.reorganize(operations=operations)
    assert [memory.read(name).entries[0].text for name in ("cats", "luna")] == ["Mia is 3.", "Luna is new."]
    assert "100 operations" in ai.refusal("reorganize", operations=operations * 34)


def test_a_resent_call_names_the_change_that_did_it(ai):
    operations = [{"type": "rename", "old_filename": "cats", "new_filename": "felines"}]
    change = change_in(ai.reorganize(operations=operations))
    assert f"already carried out, as change {change}" in ai.refusal("reorganize", operations=operations)


def test_an_undo_restores_every_byte_and_can_be_undone(ai, files):
    before = snapshot(files)
    merge = change_in(do(ai, type="merge", source_files=["cats", "dogs"], target_filename="pets"))
    merged = snapshot(files)
    reply = do(ai, type="undo", change=merge)
    assert "No longer there: pets." in reply
    undo = change_in(reply)
    assert snapshot(files) == before
    assert f"already carried out, as change {undo}" in ai.refusal(
        "reorganize", operations=[{"type": "undo", "change": merge}]
    )
    do(ai, type="undo", change=undo)
    assert snapshot(files) == merged


def test_an_undo_keeps_entries_added_since(ai, memory):
    assert "stay in cats" in do(ai, type="undo", change=1)
    assert no_ids(memory.read("cats").text) == "# Cats\n\n## 2026-01-03\nLuna is new.\n"


def test_a_line_added_by_hand_does_not_fall_under_an_older_date(memory, files):
    with (files / "cats.md").open("a") as file:
        file.write("By hand.\n")
    memory.undo(3)
    assert [(str(e.date), e.text) for e in memory.read("cats").entries] == [
        ("2026-01-01", "Mia is 3."),
        ("None", "By hand."),
    ]


def test_an_undo_names_the_later_change_that_stands_in_its_way(memory, files):
    memory.remember("cats", "Appending is no obstacle.")
    (files / "cats.md").write_text("Rewritten by hand.")
    with pytest.raises(Conflict, match="cats was then altered by change 6"):
        memory.undo(3)
    memory.undo(6)
    memory.undo(3)
    assert "Luna" not in memory.read("cats").text


def test_a_resent_move_does_not_take_another_entry(ai, memory):
    memory.remember("cats", "They say Mia is 3 kg.")
    operations = [{"type": "move", "source_file": "cats", "target_filename": "mia", "entries": ["Mia is 3"]}]
    ai.reorganize(operations=operations)
    assert "already carried out" in ai.refusal("reorganize", operations=operations)


def test_a_merge_keeps_whose_undated_text_is_whose(ai, memory, files):
    for name in "Sarah", "Tom":
        (files / f"{name}.md").write_text(f"# {name}\n\nallergic to nuts", newline="\n")
    do(ai, type="merge", source_files=["sarah", "tom"], target_filename="family")
    assert memory.read("family").text == "# Family\n\n# Sarah\nallergic to nuts\n\n# Tom\nallergic to nuts\n"


def test_a_merge_says_how_many_entries_it_kept_only_once(ai):
    for name in "sarah", "tom":
        ai.remember(filename=name, content="Allergic to nuts.")
    reply = do(ai, type="merge", source_files=["sarah", "tom"], target_filename="family")
    assert "1 entry stood in more than one source" in reply
    assert "more than one" not in do(ai, type="merge", source_files=["cats", "dogs"], target_filename="pets")


def test_a_merge_says_when_entries_lose_their_subject(ai):
    for name, fact in ("anna-school", "Teacher is Mr Okafor."), ("tom-school", "Tom's teacher is Ms Lind."):
        ai.remember(filename=name, content=fact)
    reply = do(ai, type="merge", source_files=["anna-school", "tom-school"], target_filename="school")
    assert "whom some entries are about (anna)" in reply and '"type":"undo"' in reply
    for name in "tom-pets", "tom-animals":
        ai.remember(filename=name, content=f"A note on {name[4:]}.")
    assert "undo" not in do(ai, type="merge", source_files=["tom-pets", "tom-animals"], target_filename="tom-pets")


@pytest.mark.parametrize("text", ["# Fish\n\nNemo.\n\nDory.\n", "# Tank\nNemo.\n\n# Pond\n## 2026-01-01\nDory.\n"])
def test_a_conflict_copy_of_hand_made_notes_adds_only_what_is_new(ai, memory, files, text):
    (files / "fish.md").write_text(text)
    (files / "fish (conflicted copy).md").write_text(f"{text}\n## Newcomer\nGill.\n")
    do(ai, type="merge", source_files=["fish-conflicted-copy", "fish"], target_filename="fish")
    assert [entry.text for entry in memory.read("fish").entries] == ["Nemo.", "Dory.", "Gill."]


def test_what_a_conflict_copy_has_retired_stays_retired(ai, memory, files):
    copy = memory.read("cats").text.replace("2026-01-01", "2026-01-01 (superseded 2026-02-01)")
    (files / "cats (conflicted copy).md").write_text(copy, newline="\n")
    do(ai, type="merge", source_files=["cats", "cats-conflicted-copy"], target_filename="cats")
    assert memory.read("cats").text == copy


def test_a_synthesis_guts_its_own_source_only_with_that_sources_version(ai, memory):
    memory.remember("cats", "word " * 200)
    operation = {
        "type": "synthesize",
        "source_files": ["cats", "dogs"],
        "target_filename": "cats",
        "content": "Hi.",
    }
    ai.refusal("reorganize", operations=[operation | {"versions": {"dogs": memory.read("dogs").version}}])
    do(ai, **operation, versions={"Cats": memory.read("cats").version})


def test_a_deleted_file_does_not_come_back_as_a_twin(memory, files):
    (files / "Garden Plan.md").write_text("Beans.")
    deletion = memory.delete("garden-plan")
    creation = memory.remember("garden-plan", "Peas.").change
    with pytest.raises(Conflict, match=f"by change {creation}"):
        memory.undo(deletion)


def test_many_judgements_are_counted_so_that_the_other_operations_still_show(ai, memory):
    ids = [memory.remember("old", f"Fact number {number}.").id for number in range(12)]

    operations = [
        {"type": "supersede", "entries": ids},
        {"type": "rename", "old_filename": "old", "new_filename": "past"},
    ]
    reply = ai.reorganize(operations=operations)

    assert reply.splitlines()[1:] == ["Superseded 12 entries, and marked 0 entries.", "Renamed old to past."]


def test_a_move_from_several_topics_names_the_one_that_it_empties(ai, memory):
    ids = [memory.remember(name, text).id for name, text in [("kids", "Mia is six."), ("family", "Ben is nine.")]]
    memory.remember("family", "Grandma lives in Porto.")

    reply = ai.reorganize(operations=[{"type": "move", "entries": ids, "target_filename": "children"}])

    assert "kids has no entries left" in reply and "family has no" not in reply
