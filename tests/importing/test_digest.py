import io
import re

import pytest

from memfabric import Memory, NotFound, ReadOnly
from memfabric.importing.digest import count_due, mark_done, next_batch
from memfabric.importing.sources import Passage
from memfabric.importing.turns import archive_turns
from memfabric.topics.writing.edit import forget_entry
from tests.assistant import change_in
from tests.importing.samples import JANUARY_5, chatgpt_chat, contents
from tests.texts import id_of

LISBON = "archive/2026-01-05-lisbon"


def chats(count):
    return [
        chatgpt_chat(f"c{n}", f"Chat {n}", f"Fact {n}.", "Advice.", time=JANUARY_5 + n * 86400) for n in range(count)
    ]


def batch_in(reply):
    return re.search(r'done="(\w+)"', reply)[1]


def digest(memory):
    """The turns of the next batch, which is marked as done."""
    batch = next_batch(memory.view)
    if batch.id:
        mark_done(memory.view, batch.id)
    return [turn.text for chat in batch.chats for turn in chat.turns]


def test_a_model_gets_each_chat_once_the_newest_first_and_is_offered_it_until_then(memory, upload, ai):
    def offers():
        return ["start(digest=true)" in reply for reply in (ai.get_status(), ai.start(), ai.list_memories())]

    upload("lease.txt", "A document is no chat. " * 400)
    memory.delete("lease")
    assert offers() == [False] * 3
    assert upload("c.json", chats(25)).chats_to_digest == 25
    assert offers() == [True] * 3
    before, first = contents(memory), ai.start(digest=True)
    assert "[[archive/2026-01-29-chat-24]]\n2026-01-29:\n- Fact 24.\n" in first and "Advice" not in first
    assert ai.start(digest=True) == first
    assert "Left: 5" in ai.start(done=batch_in(first))
    second = ai.start(done=batch_in(first), digest=True)
    assert "digested before" in second
    assert re.findall(r"Fact (\d+)", first + second) == [str(n) for n in range(24, -1, -1)]
    assert ai.start(done=batch_in(second)).endswith("No chat is left to digest.")
    assert offers() == [False] * 3
    assert {path: text.replace(b"User (digested)", b"User") for path, text in contents(memory).items()} == before


def test_progress_outlives_the_process_and_the_index_and_can_be_undone(memory, upload, ai):
    upload("c.json", chats(2))
    batch = batch_in(ai.start(digest=True))
    change = change_in(ai.start(done=batch))
    with Memory(memory.data_dir) as later:
        assert count_due(later.view) == 0
    undone = memory.undo(change)
    assert count_due(memory.view) == 2
    memory.undo(undone.change)
    assert count_due(memory.view) == 0


@pytest.mark.parametrize("meanwhile", ["nothing", "forget", "purge", "rename"])
def test_a_chat_that_grows_is_due_for_its_new_turns_only(memory, upload, meanwhile):
    turns = "yes", "-", "My key is zanzibar", "-"
    upload("c.json", [chatgpt_chat("a", "Lisbon", *turns)])
    assert digest(memory) == ["yes", "My key is zanzibar"]
    if meanwhile == "forget":
        forget_entry(memory.view, id_of(memory, LISBON, 2))
    elif meanwhile == "purge":
        memory.purge_text("My key is zanzibar")
    elif meanwhile == "rename":
        memory.reorganize([{"type": "rename", "old_filename": LISBON, "new_filename": "archive/portugal"}])
    assert count_due(memory.view) == 0
    if meanwhile == "purge":  # An import adds nothing to a purged file, but the session itself may go on.
        archive_turns(memory.view, LISBON, [Passage("yes", "User")])
    upload("c.json", [chatgpt_chat("a", "Lisbon", *turns, "yes")])
    assert (digest(memory), digest(memory)) == (["yes"], [])


def test_turns_that_arrive_while_a_batch_is_out_stay_due(memory):
    archive_turns(memory.view, "chat", [Passage("One", "User")])
    batch = next_batch(memory.view)
    archive_turns(memory.view, "chat", [Passage("Two", "User")])
    assert mark_done(memory.view, batch.id).due == 1
    assert digest(memory) == ["Two"]


def test_a_long_chat_comes_in_bounded_replies_and_no_turn_is_lost(memory, ai):
    archive_turns(memory.view, "chat", [Passage(f"Start {n}. {'長い話 ' * 700}End {n}.", "User") for n in range(9)])
    replies = [ai.start(digest=True)]
    while "done=" in replies[-1]:
        replies.append(ai.start(done=batch_in(replies[-1]), digest=True))
    assert max(len(reply.encode()) for reply in replies) < 16_000
    assert re.findall(r"(?:Start|End) (\d)", "".join(replies)) == [str(n // 2) for n in range(18)]


def test_a_connection_digests_only_the_chats_of_folders_in_which_it_may_save(memory, upload):
    for folder in None, "work", "shared":
        upload("c.json", [chatgpt_chat(f"in-{folder}", "Lisbon", f"In {folder}")], into=folder)
    everything = next_batch(memory.view)
    agent = memory.as_client("agent", spaces=["work:append", "shared:read"])
    with pytest.raises(NotFound):
        mark_done(agent.view, everything.id)
    assert (digest(agent), count_due(agent.view)) == (["In work"], 0)
    assert sorted(digest(memory)) == ["In None", "In shared"]


def test_an_unknown_batch_and_a_read_only_connection_are_refused(memory, upload, ai):
    upload("c.json", chats(1))
    assert "No batch 'next'" in ai.refusal("start", done="next")
    viewer = memory.as_client("viewer", read_only=True)
    assert viewer.status().chats_to_digest == 0
    with pytest.raises(ReadOnly):
        next_batch(viewer.view)


def test_progress_travels_in_a_backup(memory, upload, tmp_path):
    upload("c.json", [chatgpt_chat("a", "Lisbon", "One", "-")])
    digest(memory)
    memory.export(backup := io.BytesIO())
    with Memory(tmp_path / "new", timezone="UTC") as restored:
        assert upload("backup.zip", backup.getvalue(), to=restored).chats_to_digest == 0
        upload("c.json", [chatgpt_chat("a", "Lisbon", "One", "-", "Two")], to=restored)
        assert digest(restored) == ["Two"]


def test_a_turn_that_is_forgotten_while_its_batch_is_out_leaves_later_ones_due(memory):
    archive_turns(memory.view, "chat", [Passage("One", "User"), Passage("Two", "User")])
    batch = next_batch(memory.view)
    memory.update("archive/chat", "", old_text="One")
    archive_turns(memory.view, "chat", [Passage("Three", "User")])
    mark_done(memory.view, batch.id)
    assert digest(memory) == ["Three"]


def test_an_import_can_be_taken_back_after_its_digest(memory, upload):
    before, report = contents(memory), upload("c.json", chats(2))
    digest(memory)
    assert (memory.undo_import(report.id).left, contents(memory)) == ((), before)
