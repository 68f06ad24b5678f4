from memfabric.importing import digest, turns
from memfabric.importing.sources import Passage


def test_what_one_side_digested_is_not_due_on_the_other_but_a_turn_added_meanwhile_is(hub, laptop, synced):
    turns.archive_turns(hub.view, "chat", [Passage("One", "User", "2026-01-05")])
    synced()
    digest.mark_done(laptop.view, digest.next_batch(laptop.view).id)
    turns.archive_turns(hub.view, "chat", [Passage("Two", "User", "2026-01-05")])
    synced()
    for side in hub, laptop:
        assert [turn.text for chat in digest.next_batch(side.view).chats for turn in chat.turns] == ["Two"]
