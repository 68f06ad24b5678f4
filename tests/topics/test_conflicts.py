import pytest

from memfabric import NotFound, Stale
from memfabric.markdown import names
from memfabric.topics import conflicts

RENT = "## 2026-03-01 (conflict with ^m-bbbbbbbbbb) ^m-aaaaaaaaaa\nRent is 1300.\n"
RIVAL = "## 2026-03-01 (conflict with ^m-aaaaaaaaaa) ^m-bbbbbbbbbb\nRent is 1400.\n"
RULES = "- Be brief. (conflict 1a)\n- Be thorough. (conflict 1b)\n"


def write(memory, client, **texts):
    with memory.as_client(client).view.change("sync") as draft:
        for name, text in texts.items():
            draft.write(names.RULES if name == "rules" else f"{name}.md", text)


def test_a_conflict_says_where_each_wording_came_from(memory):
    write(memory, "phone", home="## 2026-03-01 ^m-aaaaaaaaaa\nRent is 1300.\n")
    write(memory, "laptop", home=f"{RENT}\n{RIVAL}")
    (conflict,) = conflicts.open_conflicts(memory.view)
    assert [(each.text, each.client) for each in conflict.wordings] == [
        *(("Rent is 1300.", "phone"), ("Rent is 1400.", "laptop"))
    ]
    with pytest.raises(Stale):
        conflicts.settle(memory.view, "home", conflict.key, 1, version="a0000000")
    conflicts.settle(memory.view, "home", conflict.key, 1, version=conflict.version)
    assert memory.read("home").text.strip() == "## 2026-03-01 ^m-bbbbbbbbbb\nRent is 1400."
    with pytest.raises(NotFound):
        conflicts.settle(memory.view, "home", conflict.key, 0)


@pytest.mark.parametrize(
    "settle",
    [
        lambda memory: conflicts.keep_entry(memory.view, "flat", "m-bbbbbbbbbb"),
        lambda memory: conflicts.settle(memory.view, "home", "m-aaaaaaaaaa", 1),
        lambda memory: memory.update("home", "", old_text="Rent is 1300."),
        lambda memory: memory.reorganize([{"type": "supersede", "entries": ["1300"], "by": "1400"}]),
        lambda memory: memory.remember("home", "Rent is paid.", replaces="1300"),
        lambda memory: memory.delete("home"),
    ],
)
def test_a_pair_in_two_files_is_one_conflict_and_is_settled_in_both(memory, settle):
    write(memory, "laptop", home=RENT, flat=RIVAL)
    assert [len(each.wordings) for each in conflicts.open_conflicts(memory.view)] == [2]
    settle(memory)
    assert conflicts.open_conflicts(memory.view) == []
    assert memory.read("flat").text == "## 2026-03-01 ^m-bbbbbbbbbb\nRent is 1400.\n"


@pytest.mark.parametrize(
    "settle",
    [
        lambda memory: conflicts.settle(memory.view, names.RULES, "1", 0),
        lambda memory: memory.edit_rules("", old_text="- Be thorough. (conflict 1b)"),
        lambda memory: memory.edit_rules("", old_text="- Be thorough."),
    ],
)
def test_a_conflict_in_the_rules_shows_like_any_other_and_its_mark_goes_with_the_fix(ai, memory, settle):
    write(memory, "laptop", rules=memory.rules().text + RULES)
    assert "there are conflicts" in ai.list_memories()
    assert "The rules: “- Be brief.” and “- Be thorough.” are in conflict" in ai.get_status()
    settle(memory)
    assert memory.rules().text.endswith("rules\n- Be brief.\n") and "conflict" not in ai.get_status()


def test_a_conflict_in_a_folders_rules_is_listed_for_the_owner_only(memory):
    memory.create_folder("work")
    memory.create_folder("home")
    with memory.view.change("sync") as draft:
        draft.write(f"work/{names.FOLDER_RULES}", RULES)
    assert [each.name for each in conflicts.open_conflicts(memory.view)] == [f"work/{names.FOLDER_RULES}"]
    assert conflicts.open_conflicts(memory.as_client("agent", spaces="home").view) == []
