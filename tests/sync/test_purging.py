import pytest

from memfabric.purge.marks import Mark, key_of
from memfabric.sync.messages import Purges
from memfabric.sync.protocol import SyncFailed
from memfabric.sync.side import Side
from tests.sync.network import offline, reasons

SECRET = "hunter2x"
NOTE = f"# Cards\n\n- library card\n- bank code {SECRET}\n- gym card\n"


@pytest.fixture(autouse=True)
def secret(hub, synced):
    hub.remember("pets", f"The vet's code is {SECRET}.")
    synced()


def test_a_purge_on_the_hub_reaches_a_replica_that_has_reworded_and_renamed_it(hub, laptop, synced):
    laptop.edit("pets", SECRET, f"Door: {SECRET}")
    laptop.remember("pets", "Fish.")
    laptop.rename("pets", "animals")
    hub.purge_text(SECRET)
    laptop.requests.clear()
    synced()
    assert not laptop.traces(SECRET) and not hub.traces(SECRET) and SECRET not in str(laptop.requests)
    assert "Fish." in hub.texts("animals")


def test_what_was_added_in_the_place_of_the_purged_entry_stays(hub, laptop, synced):
    laptop.edit("pets", SECRET)
    laptop.remember("pets", "Fish.")
    hub.purge_text(f"The vet's code is {SECRET}.")
    synced()
    assert hub.texts("pets")[-1] == "Fish."


def test_a_conflict_about_another_entry_of_a_purged_file_keeps_both_wordings(hub, laptop, synced):
    hub.edit("pets", "Rex", "Rex is 4.")
    laptop.edit("pets", "Rex", "Rex is 5.")
    hub.purge_text(SECRET)
    assert synced().conflicts and {"Rex is 4.", "Rex is 5."} <= set(hub.texts("pets"))


def test_text_that_is_only_in_a_deleted_files_past_goes_too(hub, laptop, synced):
    hub.delete("pets")
    synced()
    hub.purge_text(SECRET)
    synced()
    assert not laptop.traces(SECRET)


def test_a_purge_on_the_hub_names_the_replicas_that_may_have_text_of_their_own(hub, laptop, synced):
    laptop.remember("bank", "The PIN is 44718293.")
    laptop.edit("bank", "PIN")
    synced()
    assert any("laptop" in note and "same purge" in note for note in hub.purge_text("44718293").spared)


@pytest.mark.parametrize("purger", ["hub", "laptop"])
def test_a_purged_file_leaves_not_even_its_name(hub, laptop, synced, purger):
    hub.remember("zanzibar", "Some words.")
    synced()
    laptop.is_owner = True
    (hub if purger == "hub" else laptop).purge("zanzibar")
    synced()
    assert not [trace for node in (hub, laptop) for text in ("zanzibar", "Some words") for trace in node.traces(text)]


@pytest.mark.parametrize("entries", [True, False])
@pytest.mark.parametrize("is_owner", [True, False])
def test_a_purge_on_a_replica_erases_the_hubs_history_only_for_the_owner(hub, laptop, synced, is_owner, entries):
    laptop.is_owner, line, laptop.line = is_owner, laptop.line, offline
    laptop.purge_text(SECRET, entries=entries)
    assert laptop.service.send_purge().outcome == "not_sent" and not laptop.traces(SECRET)
    hub.remember("pets", "Fish.")
    laptop.line = line
    assert laptop.service.send_purge().outcome == ("erased" if is_owner else "in_history")
    synced()
    assert SECRET not in hub.files()["pets.md"] and "Fish." in hub.texts("pets")
    assert not laptop.traces(SECRET) and bool(hub.traces(SECRET)) != is_owner


@pytest.mark.parametrize(
    ("edited", "waits"),
    [
        (NOTE.replace("- bank", "\n## Card\n- bank"), False),
        (NOTE + "- bus pass\n", False),
        (NOTE.replace("gym card", "pool card"), False),
        (NOTE.replace("bank code", "the code of my bank:"), True),
        (f"# Cards\n\n- bank code {SECRET}\n- first\n- library card\n- gym card\n", True),
        (f"# Cards\n\n- library card\n- gym card\n\n## Bank\nThe code is {SECRET}.\n", True),
    ],
)
def test_text_without_an_id_waits_only_if_it_collides_with_a_purge(hub, laptop, synced, edited, waits):
    hub.put("cards.md", NOTE)
    synced()
    laptop.put("cards.md", edited)
    hub.purge_text(f"bank code {SECRET}")
    hub.purge_text(SECRET)
    for _ in range(2):
        result = laptop.sync()
        assert not hub.traces(SECRET)
        # A merge may also see that a line was only moved, and then the purge takes it.
        assert reasons(result) == ({"cards.md": "purged_on_hub"} if waits and laptop.traces(SECRET) else {})
    assert waits or (laptop.files() == hub.files() and not laptop.traces(SECRET))
    assert SECRET in laptop.files()["cards.md"] or "The code is" not in edited


@pytest.mark.parametrize("whole_file", [False, True])
def test_in_a_first_round_the_extra_text_of_a_purged_file_waits_for_the_owner(hub, replica_of, whole_file):
    old = replica_of("old")
    old.put("pets.md", hub.files()["pets.md"] + "\n## undated\nFish.\n")
    hub.purge("pets") if whole_file else hub.purge_text(SECRET)
    for _ in range(2):
        assert reasons(old.sync()) == {"pets.md": "purged_on_hub"}
    assert not hub.traces(SECRET) and "Fish." in old.texts("pets")
    old.purge_text(SECRET)
    assert not old.sync(release=True).waiting
    assert "Fish." in hub.texts("pets") and not hub.traces(SECRET)


@pytest.mark.parametrize("entries", [True, False])
def test_a_hub_restored_from_before_a_purge_loses_the_entry_again(hub, laptop, synced, tmp_path, entries):
    hub.back_up(tmp_path / "backup")
    hub.purge_text(SECRET, entries=entries)
    synced()
    hub.restore_from(tmp_path / "backup")
    laptop.is_owner = True
    synced()
    assert not laptop.traces(SECRET) and not hub.traces(SECRET)


def test_text_without_an_id_on_a_hub_restored_from_before_its_purge_is_not_taken(hub, laptop, synced, tmp_path):
    hub.put("cards.md", NOTE)
    hub.back_up(tmp_path / "backup")
    synced()
    hub.purge_text(SECRET)
    synced()
    hub.restore_from(tmp_path / "backup")
    for _ in range(2):
        assert reasons(laptop.sync()) == {"cards.md": "purged_here"}
    assert not laptop.traces(SECRET)
    hub.purge_text(SECRET)
    synced()


def test_what_the_owner_deletes_from_a_held_file_leaves_its_history_too(hub, laptop, synced):
    hub.put("cards.md", NOTE)
    synced()
    laptop.put("cards.md", NOTE.replace("bank code", "my code is"))
    hub.purge_text(SECRET)
    assert reasons(laptop.sync()) == {"cards.md": "purged_on_hub"}
    laptop.put("cards.md", hub.files()["cards.md"])
    synced()
    assert not laptop.traces(SECRET)


def test_a_held_file_loses_its_past_though_the_replica_has_lost_its_sync_state(hub, laptop, synced):
    hub.put("cards.md", NOTE)
    synced()
    laptop.put("cards.md", NOTE.replace("bank code", "my code is"))
    hub.purge_text(SECRET)
    assert reasons(laptop.sync()) == {"cards.md": "purged_on_hub"}
    laptop.lose_state()
    laptop.put("cards.md", hub.files()["cards.md"])
    synced()
    assert not laptop.traces(SECRET)


def test_a_purge_reaches_the_past_of_a_file_that_an_entry_without_an_id_was_in_for_a_while(hub, laptop, synced):
    entry = "\n## 2026-01-05\nThe safe opens with 90817263.\n"
    hub.put("safe.md", f"# Safe\n{entry}")
    hub.put("home.md", "# Home\n\nA house.\n")
    synced()
    for text in f"# Home\n\nA house.\n{entry}", "# Home\n\nA house.\n":
        laptop.put("home.md", text)
        laptop.list()
    hub.purge_text("90817263", entries=True)
    synced()
    assert not laptop.traces("90817263") and "A house." in laptop.files()["home.md"]


def test_an_edit_follows_a_rename_that_a_purge_has_taken_from_history(hub, laptop, synced):
    hub.put("cards.md", NOTE)
    synced()
    laptop.put("cards.md", NOTE.replace("gym card", "pool card"))
    hub.rename("cards", "wallet")
    hub.purge_text(f"bank code {SECRET}")
    synced()
    assert "cards.md" not in hub.files() and hub.files()["wallet.md"].endswith("- library card\n- pool card\n")


def test_a_purge_of_an_earlier_name_leaves_it_nowhere_and_the_file_stays(hub, laptop, synced):
    hub.put("zanzibar.md", NOTE)
    synced()
    hub.rename("zanzibar", "wallet")
    hub.purge("zanzibar")
    synced()
    assert not hub.traces("zanzibar") and not laptop.traces("zanzibar")
    assert "gym card" in laptop.files()["wallet.md"]


def test_a_purged_second_wording_does_not_return_from_a_replica_with_no_base(hub, laptop, synced):
    hub.edit("pets", "Rex", "Rex is 4.")
    laptop.edit("pets", "Rex", "Rex has chip 44718293.")
    synced()
    hub.purge_text("44718293", entries=True)
    laptop.lose_state()
    laptop.sync()
    assert not hub.traces("44718293")


def test_a_purge_in_the_middle_of_a_round_erases_the_hubs_history_after_its_text_has_gone(hub, laptop, synced):
    def purging_meanwhile(deliver, action, request):
        if action == "write" and laptop.traces(SECRET):
            laptop.purge_text(SECRET)
        return deliver(action, request)

    laptop.is_owner = True
    laptop.remember("trip", "Lisbon.")
    laptop.line = purging_meanwhile
    synced()
    assert not hub.traces(SECRET) and not laptop.traces(SECRET)


@pytest.mark.parametrize("is_cut_between", [False, True])
def test_a_deleted_line_stays_so_when_both_sides_purge_an_entry_of_its_file(hub, laptop, synced, is_cut_between):
    def cut_at_the_write(deliver, action, request):
        return offline(deliver, action, request) if action == "write" else deliver(action, request)

    hub.put("pets.md", hub.files()["pets.md"] + "\n# To buy\n\n- a lead\n- a bowl\n")
    synced()
    laptop.is_owner = True
    laptop.put("pets.md", laptop.files()["pets.md"].replace("- a lead\n", ""))
    laptop.purge_text(SECRET, entries=True)
    if is_cut_between:
        line, laptop.line = laptop.line, cut_at_the_write
        with pytest.raises(SyncFailed):
            laptop.sync()
        laptop.line = line
        assert not laptop.traces(SECRET)
    hub.purge_text("Tom is a cat", entries=True)
    synced()
    assert hub.texts("pets") == ["Rex is 3.", "- a bowl"] and not laptop.traces(SECRET) and not hub.traces(SECRET)


@pytest.mark.parametrize("how", ["correct", "undo"])
@pytest.mark.parametrize("purger", ["hub", "laptop"])
def test_a_phrase_does_not_return_with_an_entry_that_was_cut_and_then_forgotten(hub, laptop, purger, how):
    one, other = (hub, laptop) if purger == "hub" else (laptop, hub)
    if how == "correct":
        other.edit("pets", SECRET, f"The vet's new code is {SECRET}.")
    else:
        other.undo(other.edit("pets", SECRET).change)
    one.purge_text(SECRET)
    one.edit("pets", "The vet's code")
    assert reasons(laptop.sync()) == {"pets.md": "purged_on_hub" if purger == "hub" else "purged_here"}
    assert not one.traces(SECRET)


def test_a_replica_that_is_killed_while_it_follows_a_purge_keeps_nothing_in_its_index(hub, laptop, synced, monkeypatch):
    def kill(*arguments):
        raise KeyboardInterrupt

    assert laptop.search(SECRET)
    hub.purge_text(SECRET, entries=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("memfabric.purge.erasing._scrub", kill)
        laptop.sync()
    laptop.restart()
    synced()
    assert not laptop.traces(SECRET)


@pytest.mark.parametrize("purger", ["hub", "laptop"])
@pytest.mark.parametrize("entries", [True, False])
def test_text_without_an_id_that_the_other_side_has_moved_and_reworded_waits(hub, laptop, synced, purger, entries):
    one, other = (hub, laptop) if purger == "hub" else (laptop, hub)
    laptop.is_owner = True
    hub.put("cards.md", NOTE)
    synced()
    other.put("cards.md", NOTE.replace(f"- bank code {SECRET}\n", ""))
    other.put("bank.md", f"My code is {SECRET}.\n")
    other.remember("trip", "Lisbon.")
    one.purge_text(SECRET, entries=entries)
    for _ in range(2):
        assert "bank.md" in reasons(laptop.sync())
    assert not one.traces(SECRET) and one.texts("trip") == ["Lisbon."] and SECRET in other.files()["bank.md"]


@pytest.mark.parametrize("heading", ["", "## 2026-01-05\n"])
@pytest.mark.parametrize("purger", ["hub", "laptop"])
def test_a_purge_takes_the_wording_that_the_other_side_moved_and_replaced_between_rounds(
    hub, laptop, synced, purger, heading
):
    one, other = (hub, laptop) if purger == "hub" else (laptop, hub)
    laptop.is_owner = True
    hub.put("gym.md", f"Swims.\n\n{heading}Locker zorblax.\n")
    synced()
    other.move("gym", "Locker zorblax.", "keys")
    other.update("keys", "Dial wombat.", old_text="Locker zorblax.")
    synced()
    one.purge_text("wombat", entries=True)
    synced()
    assert not [trace for node in (hub, laptop) for text in ("zorblax", "wombat") for trace in node.traces(text)]


@pytest.mark.parametrize("purger", ["hub", "laptop"])
@pytest.mark.parametrize("entries", [False, True])
@pytest.mark.parametrize("addition", ["- Passport ends in May.\n", "\n### Passport\nPassport ends in May.\n"])
def test_what_the_other_side_has_typed_below_a_purged_entry_waits(hub, laptop, synced, purger, entries, addition):
    one, other = (hub, laptop) if purger == "hub" else (laptop, hub)
    laptop.is_owner = True
    hub.remember("bank", "The PIN is 44718293.")
    synced()
    other.put("bank.md", other.files()["bank.md"] + addition)
    one.purge_text("44718293", entries=entries)
    assert reasons(laptop.sync()) == {"bank.md": "purged_on_hub" if purger == "hub" else "purged_here"}
    assert "Passport" not in one.files()["bank.md"]
    synced(release=True)
    assert "Passport ends in May." in hub.files()["bank.md"]
    assert not hub.traces("44718293") and not laptop.traces("44718293")


@pytest.mark.parametrize("how", ["saved it too", "deleted its id", "put a heading above it"])
def test_a_purge_by_id_takes_the_same_text_under_another_id_from_a_replicas_history(hub, laptop, synced, how):
    hub.put("bank.md", note := "# Bank\n\n## 2026-03-02 ^m-zzzzzzzzzz\n- Visa\n- PIN 44718293\n")
    if how == "saved it too":
        laptop.put("bank.md", note.replace("z", "a"))
    synced()
    if how == "deleted its id":
        laptop.put("bank.md", note.replace(" ^m-zzzzzzzzzz", ""))
    elif how == "put a heading above it":
        laptop.put("bank.md", note.replace("- PIN", "\n## Card\n- PIN"))
    hub.purge_entries(["m-zzzzzzzzzz"])
    synced()
    assert not hub.traces("44718293") and not laptop.traces("44718293")


def test_a_purge_reaches_the_past_of_a_file_that_was_deleted_before_the_state_was_lost(hub, laptop, synced):
    hub.remember("bank", "The PIN is 44718293 for now.")
    synced()
    hub.delete("bank")
    synced()
    laptop.lose_state()
    synced()
    hub.purge_text("44718293")
    synced()
    assert not laptop.traces("44718293")


def test_a_held_file_is_still_held_when_the_state_is_lost(hub, laptop, synced):
    hub.put("bank.md", "- Visa\n- PIN 44718293\n")
    synced()
    laptop.put("bank.md", "- Visa\n- The code is 44718293\n")
    hub.purge_text("44718293", entries=True)
    assert reasons(laptop.sync()) == {"bank.md": "purged_on_hub"}
    laptop.lose_state()
    assert reasons(laptop.sync()) == {"bank.md": "purged_on_hub"} and not hub.traces("44718293")


def test_a_correction_outlives_a_forgetting_though_both_sides_have_purged_from_its_file(hub, laptop, synced):
    hub.put("bank.md", "## 2026-01-05\nRent 1200.\n\n## 2026-01-06\nPIN 4471.\n\n## 2026-01-07\nPUK 9920.\n")
    synced()
    laptop.edit("bank", "Rent", "Rent 1300.")
    laptop.purge_text("PIN 4471", entries=True)
    hub.purge_text("PUK 9920", entries=True)
    hub.edit("bank", "Rent")
    laptop.sync(release=True)
    assert "Rent 1300." in hub.texts("bank")


@pytest.mark.parametrize("purger", ["hub", "laptop"])
def test_a_released_correction_does_not_keep_the_id_that_was_made_from_the_purged_text(hub, laptop, synced, purger):
    one, other = (hub, laptop) if purger == "hub" else (laptop, hub)
    laptop.is_owner = True
    hub.put("bank.md", "# Bank\n\n## 2026-01-05\nThe PIN is 4471.\n")
    synced()
    handle = hub.read("bank").entries[0].id
    other.edit("bank", "PIN", "The card is cancelled.")
    one.purge_text("4471", entries=True)
    assert laptop.sync().waiting
    synced(release=True)
    assert hub.texts("bank") == ["The card is cancelled."]
    assert not hub.traces(handle) and not laptop.traces(handle)


def test_a_late_purge_follows_a_rename_that_an_earlier_purge_took_from_the_hubs_history(hub, laptop, synced):
    hub.put("bank.md", "- PIN 44718293\n- PUK 99201177\n- Visa\n")
    synced()
    hub.rename("bank", "cards")
    hub.purge_text("99201177", entries=True)
    hub.update("cards", "", old_text="- PIN 44718293")
    Side(hub.view, is_hub=True).erase(Purges([Mark(key_of("bank.md"), "0123")], []))
    assert not hub.traces("44718293")


def test_a_moved_entry_stays_forgotten_though_both_sides_have_purged_from_its_file(hub, laptop, synced):
    hub.put("bank.md", "## 2026-01-05\nRent 1200.\n\n## 2026-01-06\nPIN 4471.\n\n## 2026-01-07\nPUK 9920.\n")
    synced()
    laptop.move("bank", "Rent", "flat")
    hub.edit("bank", "Rent")
    laptop.purge_text("PIN 4471", entries=True)
    hub.purge_text("PUK 9920", entries=True)
    laptop.sync(release=True)
    assert "Rent" not in "".join(hub.files().values())


def test_the_title_of_a_new_file_is_no_reason_to_hold_it(hub, laptop, synced):
    hub.put("bank.md", "- Visa\n- PIN 44718293\n")
    hub.remember("bank", "Rent is 1200.")
    synced()
    laptop.update("bank", "", old_text="- PIN 44718293")
    laptop.move("bank", "Rent", "flat")
    hub.purge_text("44718293", entries=True)
    synced()
    assert hub.texts("flat") == ["Rent is 1200."]


def test_a_purge_here_reaches_the_past_of_a_file_that_the_hub_renamed_and_that_then_waited(hub, laptop, synced):
    laptop.is_owner = True
    hub.put("cards.md", NOTE)
    hub.remember("cards", "Visa, PIN 44718293.")
    synced()
    laptop.purge_text("44718293")
    without_the_code = laptop.files()["cards.md"].replace(f"- bank code {SECRET}\n", "")
    laptop.put("cards.md", f"{without_the_code}\n## Bank\nThe code is {SECRET}.\n")
    hub.purge_text(SECRET, entries=True)
    hub.rename("cards", "wallet")
    for _ in range(2):
        assert reasons(laptop.sync())["wallet.md"] == "purged_on_hub"
    hub.edit("wallet", "Visa")
    synced(release=True)
    assert not hub.traces("44718293") and not laptop.traces("44718293")
