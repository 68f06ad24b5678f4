from memfabric.importing.sources import Passage


def test_what_one_side_digested_is_not_due_on_the_other_but_a_turn_added_meanwhile_is(hub, laptop, synced):
    hub.archive_turns("chat", [Passage("One", "User", "2026-01-05")])
    synced()
    laptop.mark_digested(laptop.next_to_digest().id)
    hub.archive_turns("chat", [Passage("Two", "User", "2026-01-05")], latest=True)
    synced()
    for side in hub, laptop:
        assert [turn.text for chat in side.next_to_digest().chats for turn in chat.turns] == ["Two"]
