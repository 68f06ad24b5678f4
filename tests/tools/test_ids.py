"""Every reply shows ids, every quote can be one, and an id never stands for the wrong entry."""

import re

import pytest

from memfabric import NotFound
from memfabric.markdown import ids
from memfabric.topics.lookup import find
from memfabric.topics.writing import edit
from tests.assistant import change_in, version_in
from tests.texts import no_ids

TWIN = "## 2026-01-05\nAllergic to nuts.\n"


def id_in(reply, words=""):
    """The id on the line that has these words."""
    line = next(line for line in reply.splitlines() if words in line and "^m-" in line)
    return re.findall(r"(?:[\w/-]+#)?\^m-\w+", line)[-1]


def ids_of(memory, name):
    return [entry.id for entry in memory.read(name).entries]


def current(memory, name):
    return [entry.text for entry in memory.read(name).entries if not entry.superseded]


def test_every_reply_shows_the_same_short_start_of_the_id(ai, memory):
    short = id_in(ai.remember(filename="plans", content="Dentist.", when="2026-03-05", pinned=True))
    assert len(short) == 9 and ids_of(memory, "plans")[0].startswith(short[1:])
    assert f"{short}\nDentist." in ai.read_memory(filename="plans") + ai.read_all_memories()
    assert f"Dentist. {short}" in ai.list_memories()
    assert ai.list_memories(query="dentist").count(f"Dentist. {short}") == 2
    assert f"Dentist. {short}" in ai.remember(filename="plans", content="Optician.")
    assert memory.search("dentist").hits[0].entry.id == ids_of(memory, "plans")[0]


def test_a_start_is_as_long_as_it_takes_and_a_shorter_one_is_refused(ai, files):
    (files / "a.md").write_text("## 2026-01-01 ^m-abcdefg111\nOne.\n")
    (files / "b.md").write_text("## 2026-01-01 ^m-abcdefg222\nTwo.\n")
    assert "^m-abcdefg1\n" in ai.read_memory(filename="a")
    refusal = ai.refusal("reorganize", operations=[{"type": "forget", "entries": ["m-abcdef"]}])
    assert "One. ^m-abcdefg1" in refusal and "Two. ^m-abcdefg2" in refusal


@pytest.mark.parametrize(
    "form",
    [
        "{id}",
        "^{id}",
        "^{short}",
        "{short}",
        " job#^{short} ",
        "[[job#^{id}]]",
        "2026-03-02 At Acme. ^{short}",
        "## 2026-03-02 ^{short}\nAt Acme.",
        "## 2026-03-02\nAt Acme.",
    ],
)
def test_replaces_takes_an_id_its_start_or_a_copied_line(ai, memory, form):
    old = memory.remember("job", "At Acme.").id
    memory.remember("tom", "Tom is at Acme.")
    ai.remember(filename="job", content="At Birch.", replaces=form.format(id=old, short=old[:8]))
    first, second = memory.read("job").entries
    assert (first.id, first.successor) == (old, second.id)


def test_a_word_that_looks_like_an_id_is_still_a_quote(ai, memory):
    memory.remember("money", "Pays by M-Pesa.")
    ai.remember(filename="money", content="Pays by card.", replaces="m-pesa")
    assert current(memory, "money") == ["Pays by card."]


def test_an_id_is_no_text_to_search_or_to_edit(ai, files):
    (files / "a.md").write_text("## 2026-01-01 ^m-4471zebra1\nPIN 4471.\n")
    assert "No entry matched" in ai.list_memories(query="4471zebra1")
    assert "does not occur" in ai.refusal("update_memory", filename="a", old_text="zebra", content="")
    ai.update_memory(filename="a", old_text="4471", content="9")
    assert (files / "a.md").read_text() == "## 2026-01-01 ^m-4471zebra1\nPIN 9.\n"


@pytest.mark.parametrize("heading", ["## 2026-01-05", "## 2026-01-05 ^m-p4h8zc3n7a"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Lyon", "Ghent"),
        ("## 2026-01-05\nIn Lyon.", "## 2026-01-05\nIn Ghent."),
        ("## 2026-01-05 {id}\nIn Lyon.", "## 2026-01-05 {id}\nIn Ghent."),
        ("In Lyon. {id}", "In Ghent. {id}"),
        ("{id}", "In Ghent."),
    ],
)
def test_a_correction_keeps_the_id_and_stamps_no_other_entry(ai, memory, files, heading, old, new):
    (files / "home.md").write_text(f"{heading}\nIn Lyon.\n\n## 2026-01-06\nHas a cat.\n")
    (entry_id, _), shown = ids_of(memory, "home"), id_in(ai.read_memory(filename="home"), "01-05")
    ai.update_memory(filename="home", old_text=old.format(id=shown), content=new.format(id=shown))
    assert (files / "home.md").read_text() == f"## 2026-01-05 ^{entry_id}\nIn Ghent.\n\n## 2026-01-06\nHas a cat.\n"


@pytest.mark.parametrize("as_shown", [True, False])
def test_a_rewrite_keeps_the_ids_and_successors_of_unchanged_entries(ai, memory, as_shown):
    memory.remember("job", "At Acme.")
    memory.remember("job", "At Birch.", replaces="Acme")
    before, read = memory.read("job").entries, ai.read_memory(filename="job")
    text = read.rpartition("===\n")[2] if as_shown else no_ids(memory.read("job").text)
    ai.update_memory(filename="job", content=f"{text}\n\n## 2026-03-02\nLikes it.", version=version_in(read))
    *kept, added = memory.read("job").entries
    assert [(each.id, each.successor) for each in kept] == [(each.id, each.successor) for each in before]
    assert added.has_id and not ids.is_derived(added.id)


def test_no_caller_can_supply_an_id(ai, memory):
    taken = memory.remember("other", "Mine.").id
    forged = f"## 2026-03-02 ^{taken}\nForged."
    ai.remember(filename="a", content=forged)
    ai.remember(filename="b", content="Text.")
    ai.update_memory(filename="b", old_text="Text.", content=f"Text.\n\n{forged}")
    ai.reorganize(
        operations=[{"type": "synthesize", "source_files": ["other"], "target_filename": "c", "content": forged}]
    )
    edit.save(memory.view, "a", forged, memory.read("a").version)
    assert [name for name in "abc" if taken in memory.read(name).text] == []


def test_an_id_stays_through_a_move_a_merge_a_split_a_rename_and_an_undo(ai, memory, files):
    (files / "a.md").write_text(f"{TWIN}\n## 2026-01-06\nStays.\n")
    handle = ids_of(memory, "a")[0]
    for operation in [
        {"type": "move", "entries": [handle[:8]], "target_filename": "b"},
        {"type": "merge", "source_files": ["a", "b"], "target_filename": "c"},
        {"type": "split", "source_file": "c", "new_files": {"d": TWIN, "e": "## 2026-01-06\nStays."}},
        {"type": "rename", "old_filename": "d", "new_filename": "f"},
    ]:
        change = change_in(ai.reorganize(operations=[operation]))
        assert find(memory.view, handle).entry.has_id
    memory.undo(change)
    assert find(memory.view, handle).name == "d"


def test_the_same_entry_in_two_files_is_shown_and_taken_with_its_files_name(ai, memory, files):
    for name in "anna", "tom":
        (files / f"{name}.md").write_text(TWIN)
    handle = ids_of(memory, "tom")[0]
    assert f"tom#^{handle[:8]}" in ai.list_memories(query="nuts")
    refusal = ai.refusal("remember", filename="tom", content="Outgrew it.", replaces=handle)
    ai.remember(filename="tom", content="Outgrew it.", replaces=id_in(refusal, "- tom"))
    assert (current(memory, "anna"), current(memory, "tom")) == (["Allergic to nuts."], ["Outgrew it."])


def test_an_entry_that_was_pasted_into_another_file_is_a_copy(ai, memory, files):
    original = memory.remember("z-original", "Has a cat.").id
    (files / "copy.md").write_text(memory.read("z-original").text)
    ai.list_memories()
    ai.reorganize(operations=[{"type": "forget", "entries": [id_in(ai.read_memory(filename="copy"))]}])
    assert (ids_of(memory, "z-original"), ids_of(memory, "copy")) == ([original], [])


def test_an_id_outside_a_connections_spaces_is_unknown(memory):
    memory.create_folder("work")
    hidden = memory.remember("health", "Takes sertraline.").id
    with pytest.raises(NotFound) as refusal:
        find(memory.as_client("agent", spaces=["work"]).view, f"^{hidden}")
    with pytest.raises(NotFound) as for_none:
        find(memory.view, "^m-zzzzzzzzzz")
    assert str(refusal.value).replace(hidden, "m-zzzzzzzzzz") == str(for_none.value)


def test_reading_by_id_tells_who_saved_the_entry_and_what_it_replaced(ai, memory, clock):
    old = memory.as_client("ChatGPT").remember("job", "At Acme.").id
    clock.set("2026-04-01T09:30Z")
    new = memory.as_client("Claude").remember("job", "At Brich.", replaces=old).id
    memory.update("job", "Birch", old_text="Brich")
    memory.reorganize([{"type": "move", "entries": [new], "target_filename": "career"}])
    memory.reorganize([{"type": "rename", "old_filename": "career", "new_filename": "work"}])
    memory.undo(memory.reorganize([{"type": "forget", "entries": [new]}]).change)
    reply = ai.read_memory(around=new[:8])
    assert "At Birch." in reply and "Saved by Claude on 2026-04-01 09:30 (change 2)." in reply
    assert f"It replaced, in job: 2026-03-02 (superseded 2026-04-01) At Acme. ^{old[:8]}" in reply
    reply = ai.read_memory(filename=f"^{old}")
    assert "Saved by ChatGPT on 2026-03-02" in reply and "It was replaced by, in work: 2026-04-01 At Birch." in reply


def test_an_entry_that_was_typed_by_hand_is_said_to_be(ai, memory, files):
    (files / "anna.md").write_text(TWIN)
    ai.list_memories()
    ai.update_memory(filename="anna", old_text="nuts", content="pecans")
    assert "Written outside MemFabric" in ai.read_memory(filename="anna", around=ids_of(memory, "anna")[0])


def test_a_retired_item_names_the_list_that_it_left(ai, memory, files):
    (files / "me.md").write_text("## 2026-01-05\n- Lives in Lyon\n- Has a cat\n")
    (handle,) = ids_of(memory, "me")
    ai.remember(filename="me", content="Lives in Oslo.", replaces="Lives in Lyon")
    rest, retired, new = memory.read("me").entries
    assert (rest.id, rest.text, retired.source, retired.successor) == (handle, "- Has a cat", handle, new.id)
