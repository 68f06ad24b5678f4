"""A grant does not open a folder's past."""

import pytest

from memfabric import MemFabricError, NotFound
from memfabric.topics import history, undo


@pytest.fixture
def past(memory, clock):
    """The changes that moved a note out of `w`, forgot a fact there and deleted a file, an hour ago."""
    memory.create_folder("w")
    memory.remember("w/salary", "Earns 91,000.")
    memory.remember("w/notes", "The door code is 4471.")
    memory.remember("w/notes", "Standup is at nine.")
    memory.remember("w/draft", "Resigning in May.")
    numbers = [
        memory.reorganize([{"type": "rename", "old_filename": "w/salary", "new_filename": "salary"}]).change,
        memory.update("w/notes", "", old_text="The door code is 4471.").change,
        memory.delete("w/draft"),
    ]
    clock.now += 3600
    return numbers


@pytest.mark.parametrize(("space", "folder"), [("w", "w"), ("w:append", "w"), ("all", "/")])
def test_nothing_from_before_a_grant_can_be_read_or_restored(memory, clock, past, space, folder):
    agent = memory.as_client("agent", spaces=space, since={folder: clock()})

    assert (
        agent.changes()
        == agent.changes(text="4471")
        == agent.changes(name="w/notes")
        == history.deleted(agent.view)
        == []
    )
    for number in past:
        with pytest.raises(NotFound):
            agent.view.history.edits(number)
        with pytest.raises(MemFabricError):
            agent.undo(number)
    for name in ("w/salary", "w/draft"):
        with pytest.raises(NotFound):
            undo.restore(agent.view, name)
    assert agent.view.history.lineage("w/notes.md", list) == []


def test_what_happens_under_a_grant_can_be_read_and_undone(memory, clock, past):
    agent = memory.as_client("agent", spaces="w", since={"w": clock()})

    change = memory.update("w/notes", "ten", old_text="nine").change

    assert [each.number for each in agent.changes()] == [change]
    agent.undo(change)
    assert "nine" in memory.read("w/notes").text


def test_each_folder_of_a_widened_grant_has_its_own_start(memory, clock, past):
    agent = memory.as_client("agent", spaces="main, w", since={"": 0, "w": clock()})

    assert [[touch.path for touch in change.files] for change in agent.changes()] == [["salary.md"]]


def test_narrowing_a_connection_does_not_open_its_past(memory, clock, past):
    agent = memory.as_client("agent", since={"/": clock()}).as_client("hook", spaces="w", since={"w": 0})

    assert agent.changes() == []
