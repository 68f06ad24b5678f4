import io

import pytest

from memfabric import Conflict, Invalid, NotFound, status
from memfabric.importing import turns
from memfabric.importing.sources import Passage
from memfabric.topics import history
from memfabric.topics.undo import restore
from tests.importing.samples import as_bytes, chatgpt_chat


def numbers(changes):
    return [change.number for change in changes]


def rename(memory, old, new):
    return memory.reorganize([{"type": "rename", "old_filename": old, "new_filename": new}]).change


def test_changes_are_found_by_client_and_time(memory, clock):
    for day, client in enumerate(["Claude", "ChatGPT", "Claude"], 1):
        clock.set(f"2026-03-0{day}T12:00Z")
        memory.as_client(client).remember("log", f"Day {day}.")
    assert numbers(memory.changes(client="Claude")) == [3, 1]
    assert numbers(memory.changes(since="2026-03-02")) == numbers(memory.changes(after=1)) == [3, 2]
    assert numbers(memory.changes(since="2026-03-02T13:00")) == [3]
    assert numbers(memory.changes(since="0001-01-01")) == [3, 2, 1] and not memory.changes(since="9999-12-31")
    assert [(client, at.day) for client, at in memory.view.history.clients().items()] == [("Claude", 3), ("ChatGPT", 2)]
    with pytest.raises(Invalid, match="since"):
        memory.changes(since="Tuesday")


def test_changes_are_found_by_what_they_added_or_removed(memory):
    memory.remember("health", "Allergic to PEANUTS.")
    memory.remember("health", "Swims.")
    memory.remember("food", "Likes tea.")
    memory.update("health", "", old_text="Allergic to PEANUTS.")
    memory.update("health", "Runs.", old_text="Swims.")
    assert numbers(memory.changes(text="peanuts allergic")) == [4, 1]
    assert numbers(memory.changes(text="peanuts", before=4)) == [1]
    assert numbers(memory.changes(text="swims")) == [5, 2]
    assert numbers(memory.changes(text="FOOD")) == [3]
    assert not memory.changes(text="%")


def test_a_file_s_past_goes_on_through_its_renames_but_not_into_a_namesake_s(memory):
    memory.remember("draft", "Went elsewhere.")
    rename(memory, "draft", "other")
    memory.remember("draft", "A plan.")
    rename(memory, "draft", "plan")
    memory.remember("draft", "A third.")
    rename(memory, "plan", "garden")
    assert numbers(memory.changes(name="garden")) == [6, 4, 3]
    assert [history.successor(memory.view, name) for name in ("plan", "draft", "garden", "never")] == [
        "garden",
        None,
        None,
        None,
    ]
    memory.delete("garden")
    assert history.successor(memory.view, "plan") is None


def test_deleted_files_are_listed_and_come_back_one_by_one(memory):
    for name in "cats", "dogs", "old":
        memory.remember(name, f"About {name}.")
    rename(memory, "old", "new")
    both = memory.reorganize([{"type": "delete", "filename": name} for name in ("cats", "dogs")]).change
    assert [(each.name, each.change.number) for each in history.deleted(memory.view)] == [
        ("cats", both),
        ("dogs", both),
    ]
    restore(memory.view, "Dogs")
    assert [each.name for each in history.deleted(memory.view)] == ["cats"]
    assert memory.read("dogs").entries[0].text == "About dogs."
    for name in "dogs", "old":
        with pytest.raises(NotFound, match="no deleted file"):
            restore(memory.view, name)


def import_chats(memory, count):
    chats = [chatgpt_chat(f"c{n}", f"Chat {n}", "Hi.", time=None) for n in range(count)]
    return memory.import_file(io.BytesIO(as_bytes(chats)))


def test_an_import_and_a_conversation_are_one_event_each_on_any_page(memory):
    report = import_chats(memory, 45)
    for turn in range(3):
        turns.archive_turns(memory.view, "session", [Passage(f"Reply {n}.") for n in range(turn + 1)])
        memory.remember("health", f"Fact {turn}.")
    events = history.events(memory.view)
    assert [(each.kind, each.changes) for each in events] == [
        ("change", 1),
        ("capture", 3),
        ("change", 1),
        ("change", 1),
        ("import", 3),
    ]
    assert (events[-1].latest.batch, events[-1].file_count, events[-1].first) == (report.id, 45, 1)
    paged = history.events(memory.view, limit=1)
    while page := history.events(memory.view, limit=1, before=paged[-1].latest.number):
        paged += page
    assert paged == events


def test_a_partly_undone_import_shows_its_true_state(memory):
    report = import_chats(memory, 45)

    def state():
        (event,) = history.events(memory.view, batch=report.id)
        return event.state, event.undone

    assert state() == ("standing", 0)
    undo = memory.undo(3).change
    assert state() == ("partly undone", 1)
    memory.undo(undo)
    assert state() == ("standing", 0)
    memory.undo_import(report.id)
    assert state() == ("undone", 3)


@pytest.fixture
def inside(memory):
    memory.create_folder("work")
    return memory.as_client("agent", spaces=["work"])


def test_a_confined_connection_sees_only_its_own_past_in_full_pages(memory, inside):
    own = [inside.remember("plan", f"Step {step}.").change for step in range(3)]
    hidden = [memory.as_client("Claude").remember("plan", f"Therapy {n}.", pinned=True).change for n in range(8)]
    assert numbers(inside.changes(limit=2)) == own[:0:-1]
    assert numbers(inside.changes(name="plan")) == own[::-1]
    assert not inside.changes(text="therapy") and list(inside.view.history.clients()) == ["agent"]
    assert not inside.overview().rule_and_pin_changes
    assert status.activity(inside.view)[-1].changes == 3
    for call in inside.view.history.change, inside.view.history.edits, inside.undo:
        with pytest.raises(NotFound, match=f"The latest is change {own[-1]}."):
            call(hidden[0])


def test_a_change_that_touched_other_folders_shows_its_part_and_is_not_undone_from_inside(memory, inside):
    inside.remember("plan", "A step.")
    moved = rename(memory, "work/plan", "secret")
    assert [(touch.name, touch.into) for touch in inside.view.history.change(moved).files] == [("work/plan", None)]
    assert [edit.path for edit in inside.view.history.edits(moved)] == ["work/plan.md"]
    assert history.successor(inside.view, "plan") is None and [each.name for each in history.deleted(inside.view)] == [
        "work/plan"
    ]
    with pytest.raises(Conflict, match="from this connection") as refusal:
        inside.undo(moved)
    assert "secret" not in str(refusal.value)
    before = inside.changes()
    memory.remember("diary", "Private.")
    memory.purge("diary")
    assert inside.changes() == before


def test_the_past_of_an_ignored_file_is_hidden(memory, files):
    memory.remember("diary", "Private.")
    (files / ".memfabricignore").write_text("diary.md\n")
    assert memory.changes() == history.deleted(memory.view) == []


def test_the_rules_have_a_past_under_their_path(memory):
    change = memory.edit_rules("is_onboarded: true", old_text="is_onboarded: false").change
    assert numbers(memory.changes(name=memory.rules().path)) == [change]


def test_a_deleted_file_is_still_listed_when_its_name_is_used_again(memory):
    memory.remember("car", "Drives a Volvo.")
    change = memory.delete("car")
    memory.remember("car", "Needs winter tyres.")

    assert [(each.name, each.change.number, each.name_taken) for each in history.deleted(memory.view)] == [
        ("car", change, True)
    ]
