"""What was forgotten or purged stays so, whatever becomes of the hub or the replica."""

import shutil

import pytest

from memfabric.sync.protocol import SyncFailed
from tests.sync.network import URL, offline, reasons

OLD_FILE = "# Bank\n\n## 2026-01-05\nThe PIN is 44718293.\n\n## 2026-01-05\nThe branch is in Lyon.\n"


@pytest.fixture(params=["with ids", "without ids"])
def bank(request, hub, synced):
    if request.param == "with ids":
        hub.remember("bank", "The PIN is 44718293.")
        hub.remember("bank", "The branch is in Lyon.")
    else:
        hub.put("bank.md", OLD_FILE)
    synced()


def remove(node, how):
    node.edit("bank", "PIN") if how == "forget" else node.purge_text("44718293", entries=True)


def rebuild_from(backup, hub):
    hub.close()
    shutil.rmtree(hub.folder)
    hub.restart()
    hub.import_file(backup)


def export(node, place):
    with place.open("wb") as file:
        node.export(file)
    return place


@pytest.mark.usefixtures("bank")
@pytest.mark.parametrize("how", ["snapshot", "zip"])
def test_a_hub_from_an_older_backup_brings_back_neither_an_entry_nor_a_wording(hub, laptop, synced, tmp_path, how):
    hub.back_up(tmp_path / "snapshot")
    export(hub, tmp_path / "backup.zip")
    hub.edit("bank", "PIN")
    hub.edit("bank", "Lyon", "Moved to Paris.")
    synced()
    hub.restore_from(tmp_path / "snapshot") if how == "snapshot" else rebuild_from(tmp_path / "backup.zip", hub)
    hub.remember("bank", "Open on Saturdays.")
    assert synced().hub_replaced and hub.texts("bank") == ["Moved to Paris.", "Open on Saturdays."]


@pytest.mark.usefixtures("bank")
@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_replica_brings_nothing_back_to_a_hub_that_was_rebuilt_after_a_removal(hub, laptop, tmp_path, how):
    remove(hub, how)
    rebuild_from(export(hub, tmp_path / "backup.zip"), hub)
    result = laptop.sync()
    assert hub.texts("bank") == ["The branch is in Lyon."]
    assert "PIN" not in laptop.files()["bank.md"] or reasons(result) == {"bank.md": "purged_on_hub"}


def test_a_line_stays_deleted_when_the_hub_is_rebuilt_from_a_later_backup(hub, laptop, synced, tmp_path):
    hub.put("health.md", "- Swims\n- Has gout\n- Rent 1200\n- Tea\n- Rows\n")
    synced()
    hub.put("health.md", "- Swims\n- Rent 1300\n- Tea\n- Rows\n")
    laptop.put("health.md", "- Swims\n- Has gout\n- Rent 1200\n- Tea\n- Rows\n- Runs\n")
    rebuild_from(export(hub, tmp_path / "backup.zip"), hub)
    preview = laptop.sync(dry_run=True)
    result = synced()
    assert hub.files()["health.md"] == "- Swims\n- Rent 1300\n- Tea\n- Rows\n- Runs\n"
    assert (preview.received, preview.sent, preview.conflicts) == (result.received, result.sent, ())


def test_a_line_is_not_lost_when_the_hub_is_rebuilt_from_an_earlier_backup(hub, laptop, synced, tmp_path):
    hub.put("health.md", "- Swims\n")
    backup = export(hub, tmp_path / "backup.zip")
    hub.put("health.md", "- Swims\n- Rows\n")
    synced()
    rebuild_from(backup, hub)
    synced()
    assert hub.files()["health.md"] == "- Swims\n- Rows\n"


@pytest.mark.usefixtures("bank")
@pytest.mark.parametrize("remover", ["hub", "laptop"])
def test_a_rejoin_brings_nothing_back(hub, laptop, synced, remover):
    laptop.service.stop()
    (hub if remover == "hub" else laptop).edit("bank", "PIN")
    laptop.remember("bank", "Open on Saturdays.")
    assert synced().first and hub.texts("bank") == ["The branch is in Lyon.", "Open on Saturdays."]


@pytest.mark.usefixtures("bank")
def test_an_old_copy_with_no_history_loses_the_entry_to_its_own_history(hub, replica_of):
    old = replica_of("old")
    old.put("bank.md", hub.files()["bank.md"] + "\n## 2026-02-02\nOpen on Saturdays.\n")
    hub.edit("bank", "PIN")
    received = old.changes(batch=old.sync().batch)
    assert hub.texts("bank") == old.texts("bank") == ["The branch is in Lyon.", "Open on Saturdays."]
    assert any("PIN" in (edit.before or "") for change in received for edit in old.view.history.edits(change.number))


@pytest.mark.usefixtures("bank")
def test_an_undo_outranks_the_forgetting_on_every_side(hub, laptop, synced):
    laptop.edit("bank", "PIN")
    hub.undo(hub.edit("bank", "PIN").change)
    synced()
    laptop.service.stop()
    synced()
    assert "The PIN is 44718293." in hub.texts("bank")


@pytest.mark.usefixtures("bank")
@pytest.mark.parametrize("purger", ["hub", "laptop"])
def test_a_purge_follows_an_entry_that_the_other_side_has_moved(hub, laptop, synced, purger):
    one, other = (hub, laptop) if purger == "hub" else (laptop, hub)
    laptop.is_owner = True
    other.move("bank", "The PIN", "codes")
    remove(one, "purge")
    synced()
    assert not hub.traces("44718293") and not laptop.traces("44718293")


@pytest.mark.usefixtures("bank")
def test_a_purge_spares_the_correction_of_another_entry_of_the_same_date(hub, laptop, synced):
    laptop.edit("bank", "PIN")
    laptop.edit("bank", "Lyon", "Moved to Paris.")
    remove(hub, "purge")
    synced()
    assert hub.texts("bank") == ["Moved to Paris."] and not laptop.traces("44718293")


@pytest.mark.usefixtures("bank")
def test_a_purge_on_a_replica_spares_what_another_saved_in_the_entrys_place(hub, laptop, synced, replica_of):
    desktop = replica_of("desktop", is_owner=True)
    desktop.sync()
    laptop.edit("bank", "PIN")
    laptop.remember("bank", "The passport expires in May.")
    synced()
    remove(desktop, "purge")
    assert not desktop.sync().waiting
    synced()
    for node in hub, laptop, desktop:
        assert node.texts("bank")[-1] == "The passport expires in May." and not node.traces("44718293")


def test_an_append_only_token_sends_no_removal(hub, replica_of):
    hub.put("inbox/log.md", OLD_FILE)
    hub.remember("inbox/log", "With an id.")
    agent = replica_of("agent", spaces=["inbox:append"])
    agent.sync()
    agent.edit("inbox/log", "PIN")
    agent.edit("inbox/log", "With an id")
    assert reasons(agent.sync()) == {"inbox/log.md": "append_only"}
    assert len(hub.texts("inbox/log")) == 3 and not hub.view.history.records()


def test_a_token_cannot_make_a_removal_final(hub, laptop, synced):
    laptop.purge_text("Tom is a cat", entries=True)
    synced()
    hub.undo(hub.changes(limit=1)[0].number)
    assert [record.state for record in hub.view.history.records()] == ["live"]


@pytest.mark.parametrize("change", ["none", "forget", "correct"])
def test_an_entry_that_leaves_a_grant_is_not_forgotten_and_an_edit_of_it_waits(hub, replica_of, change):
    hub.create_folder("work")
    hub.remember("work/plan", "Ship in May.")
    hub.remember("work/plan", "Ask for a raise.")
    agent = replica_of("agent", spaces=["work"])
    agent.sync()
    hub.move("work/plan", "Ask for a raise.", "private")
    hub.edit("private", hub.remember("private", "Outside.") and "Outside.")
    if change != "none":
        agent.edit("work/plan", "raise", "Ask for a bonus." if change == "correct" else "")
    assert reasons(agent.sync()) == ({"work/plan.md": "left_grant"} if change == "correct" else {})
    assert hub.texts("private") == ["Ask for a raise."] and hub.texts("work/plan") == ["Ship in May."]
    assert len(hub.view.history.records()) == 1
    assert all(record.folder == "work" for record in agent.view.history.records())


@pytest.mark.usefixtures("bank")
def test_an_entry_that_one_side_moves_by_hand_is_forgotten_with_the_others(hub, laptop, synced):
    title, pin, branch = laptop.files()["bank.md"].split("\n## ")
    laptop.put("bank.md", f"{title}\n## {branch}")
    laptop.put("codes.md", f"## {pin}")
    hub.edit("bank", "PIN")
    synced()
    assert "PIN" not in str(hub.files())


def test_two_replicas_with_one_correction_give_a_restored_hub_one_conflict(hub, laptop, synced, replica_of):
    old_text, desktop = hub.files()["pets.md"], replica_of("desktop")
    laptop.edit("pets", "Rex", "Rex is 4.")
    synced()
    desktop.sync()
    hub.close()
    shutil.rmtree(hub.folder)
    hub.restart()
    hub.put("pets.md", old_text + "\nA note.\n")
    for replica in laptop, desktop:
        replica.service.join(URL, "token")
    assert hub.texts("pets").count("Rex is 4.") == 1


def test_a_token_is_not_told_the_derived_id_of_what_was_forgotten_before_it_and_still_cannot_bring_it_back(
    hub, replica_of
):
    note = "# Card\n\n## 2026-01-01\nPIN is 4471.\n\n## 2026-01-02\nIt is a Visa.\n"
    hub.put("w/card.md", note)
    handle = hub.read("w/card").entries[0].id
    hub.edit("w/card", "PIN")
    hub.clock.set("2026-04-01T12:00Z")
    grant = {"spaces": ["w"], "since": {"/": hub.clock()}}
    new, old_copy = replica_of("new", **grant), replica_of("old copy", **grant)
    old_copy.put("w/card.md", note)

    new.sync(), old_copy.sync()

    assert not any(handle.encode() in reply for _, _, reply in new.requests)
    assert hub.texts("w/card") == old_copy.texts("w/card") == ["It is a Visa."]


PIN = "## 2026-01-05\nThe PIN is 44718293.\n"


def move_pin(node, how):
    if how == "by hand":
        node.put("bank.md", node.files()["bank.md"].replace(PIN, ""))
        node.put("codes.md", PIN)
    elif how == "by a tool":
        node.move("bank", "The PIN", "codes")
    else:
        (node.memory_dir / "bank.md").rename(node.memory_dir / "codes.md")
    node.list()


@pytest.mark.parametrize("how", ["by hand", "by a tool", "with its file"])
@pytest.mark.parametrize("removal", ["forget", "purge"])
def test_an_entry_without_an_id_stays_gone_though_a_restored_hub_moves_it_out_of_a_purged_file(
    hub, laptop, synced, tmp_path, removal, how
):
    laptop.is_owner = True
    hub.put("bank.md", f"{OLD_FILE}\n## 2026-01-06\nThe safe opens with zorblax.\n")
    synced()
    hub.back_up(tmp_path / "snapshot")
    remove(hub, removal)
    hub.purge_text("zorblax", entries=True)
    synced()
    hub.restore_from(tmp_path / "snapshot")
    move_pin(hub, how)

    synced()

    assert "PIN" not in str(hub.files()) and "Lyon" in str(hub.files())
    erased = ["zorblax", "44718293"] if removal == "purge" else ["zorblax"]
    assert not [trace for node in (hub, laptop) for text in erased for trace in node.traces(text)]


@pytest.mark.parametrize("how", ["by hand", "by a tool", "with its file"])
@pytest.mark.parametrize("behind", ["hub", "laptop"])
def test_with_no_base_text_that_was_moved_out_of_a_purged_file_waits(
    hub, laptop, synced, tmp_path, monkeypatch, behind, how
):
    # The last purge empties a file. Except on Linux, that looks for a moment like an editor's save.
    monkeypatch.setattr("memfabric.store.placing.SAVE_SECONDS", 0)
    hub.put("bank.md", OLD_FILE)
    synced()
    hub.back_up(tmp_path / "snapshot")
    remove(hub, "purge")
    if behind == "hub":
        synced()
        hub.restore_from(tmp_path / "snapshot")
    stale, purged = (hub, laptop) if behind == "hub" else (laptop, hub)
    move_pin(stale, how)
    stale.remember("trip", "Lisbon.")
    laptop.lose_state()

    for _ in range(2):
        assert reasons(laptop.sync())["codes.md"] == ("purged_here" if behind == "hub" else "purged_on_hub")
    assert not purged.traces("44718293") and purged.texts("trip") == ["Lisbon."]

    stale.purge_text("44718293", entries=True)
    synced(release=True)
    stale.put("later.md", "A note.\n")
    synced()
    assert not purged.traces("44718293")


def test_a_restored_hub_that_has_left_a_purged_file_alone_holds_nothing_back(hub, laptop, synced, tmp_path):
    hub.put("cards.md", "- library card\n- PIN 44718293\n")
    synced()
    hub.back_up(tmp_path / "snapshot")
    hub.purge_text("PIN 44718293")
    synced()
    hub.restore_from(tmp_path / "snapshot")
    hub.put("note.md", "Written after the restore.\n")
    synced()
    assert "PIN" not in str(hub.files()) and not laptop.traces("44718293")


def test_a_line_stays_deleted_however_many_edits_a_restored_hub_has_missed(hub, laptop, synced, tmp_path, monkeypatch):
    monkeypatch.setattr("memfabric.sync.feed.MOST_VERSIONS", 2)
    hub.put("list.md", "- rope\n- map\n")
    synced()
    hub.back_up(tmp_path / "snapshot")
    for number in range(3):
        laptop.put("list.md", f"- map\n- {number} stoves\n")
        synced()
    hub.restore_from(tmp_path / "snapshot")
    synced()
    assert hub.files()["list.md"] == "- map\n- 2 stoves\n"


def test_a_forgetting_reaches_a_restored_hub_though_its_file_had_to_wait(hub, laptop, synced, tmp_path):
    hub.remember("pets", "The PIN is 44718293.")
    hub.back_up(tmp_path / "snapshot")
    hub.edit("pets", "PIN")
    hub.remember("pets", "Fish.")
    synced()
    hub.restore_from(tmp_path / "snapshot")
    text = laptop.files()["pets.md"]
    (laptop.memory_dir / "pets.md").write_bytes(b"\xff\xfe")
    assert reasons(laptop.sync()) == {"pets.md": "unreadable"}
    laptop.put("pets.md", text)
    synced()
    assert hub.texts("pets") == ["Rex is 3.", "Tom is a cat.", "Fish."]


def test_a_correction_that_outlived_one_forgetting_does_not_outlive_its_own(hub, laptop, synced):
    def cut_at_the_write(deliver, action, request):
        return offline(deliver, action, request) if action == "write" else deliver(action, request)

    hub.edit("pets", "Rex", "Rex is 4.")
    laptop.edit("pets", "Rex")
    line, laptop.line = laptop.line, cut_at_the_write
    with pytest.raises(SyncFailed):
        laptop.sync()
    assert "Rex is 4." in laptop.texts("pets")
    hub.edit("pets", "Rex")
    laptop.line = line
    synced()
    assert hub.texts("pets") == ["Tom is a cat."]
    assert [record.state for node in (hub, laptop) for record in node.view.history.records()] == ["forgotten"] * 2


def test_a_record_that_came_ahead_of_its_file_does_not_stop_another_replica(hub, laptop, synced, replica_of):
    hub.put("bank.md", OLD_FILE)
    synced()
    desktop = replica_of("desktop")
    desktop.sync()
    laptop.move("bank", "The PIN", "codes")
    laptop.edit("codes", "PIN")
    (laptop.memory_dir / "bank.md").write_bytes(b"\xff\xfe")
    assert reasons(laptop.sync()) == {"bank.md": "unreadable"}

    desktop.remember("bank", "The PIN is new.", replaces="The PIN is 44718293.")
    assert not desktop.sync().waiting
    laptop.put("bank.md", OLD_FILE.replace(PIN, ""))
    synced()
    assert hub.texts("bank") == ["The branch is in Lyon.", "The PIN is new."]


@pytest.mark.parametrize("text", ["- a visa\n", "## 2026-01-05\nA visa.\n", "## 2026-01-05 ^m-aaaaaaaaaa\nA visa.\n"])
def test_what_was_moved_and_moved_back_is_not_lost_by_a_replica_that_has_lost_its_state(hub, laptop, synced, text):
    def put(node, **files):
        for name, each in files.items():
            node.put(f"{name}.md", each)
        node.list()

    put(hub, trip=f"- a tent\n\n{text}", home="- a lamp\n")
    synced()
    # The laptop never has the hub's next version of `trip`, so the last that both had is from before the move.
    put(hub, trip="- a tent\n- a map\n", home=f"- a lamp\n\n{text}")
    put(laptop, trip="- a tent\n- a rope\n", home=f"- a lamp\n\n{text}")
    put(hub, trip=f"- a tent\n- a map\n\n{text}", home="- a lamp\n- a rug\n")
    laptop.lose_state()
    synced()
    assert str(hub.files()).count("visa") == 1


def test_an_earlier_undo_does_not_outrank_forgetting_what_a_cut_round_brought(hub, laptop, synced):
    def cut(done, total):
        raise KeyboardInterrupt

    hub.undo(hub.edit("pets", "Rex").change)
    hub.edit("pets", "Rex", "Rex is 4.")
    with pytest.raises(KeyboardInterrupt):
        laptop.sync(progress=cut)
    laptop.edit("pets", "Rex is 4.")
    synced()
    assert hub.texts("pets") == ["Tom is a cat."]


def test_a_forgetting_that_is_undone_in_the_middle_of_a_round_removes_nothing(hub, laptop, synced):
    forgettings = []

    def line(deliver, action, request):
        if action != "records" or forgettings:
            return deliver(action, request)
        forgettings.append(hub.edit("pets", "Fish.").change)
        reply = deliver(action, request)
        hub.undo(forgettings[0])
        return reply

    hub.remember("pets", "Fish.")
    laptop.line = line
    synced()
    assert forgettings and "Fish." in hub.texts("pets")


@pytest.mark.parametrize("is_whole_file", [False, True])
def test_an_entry_that_is_forgotten_while_it_is_being_sent_stays_on_record_as_that(hub, laptop, synced, is_whole_file):
    def line(deliver, action, request):
        if action == "records" and "Fish." in "".join(laptop.files().values()):
            laptop.delete("pond") if is_whole_file else laptop.edit("pond", "Fish.")
        return deliver(action, request)

    laptop.remember("pond", "A newt.")
    laptop.remember("pond", "Fish.")
    laptop.line = line
    synced()
    assert "Fish." not in "".join(hub.files().values())
    assert {record.state for side in (hub, laptop) for record in side.view.history.records()} == {"forgotten"}


@pytest.mark.parametrize("is_undo_sent", [False, True])
def test_an_undo_is_not_lost_by_a_replica_that_has_lost_its_state(hub, laptop, synced, is_undo_sent):
    correction = laptop.edit("pets", "Rex", "Rex is 4.").change
    synced()
    laptop.undo(correction)
    if is_undo_sent:
        synced()
    hub.remember("pets", "Fish.")
    laptop.lose_state()
    synced()
    assert {"Rex is 3.", "Tom is a cat.", "Fish."} <= set(hub.texts("pets"))
    assert ("(conflict" in hub.files()["pets.md"]) != is_undo_sent


@pytest.mark.parametrize("is_whole_file", [False, True])
def test_an_earlier_undo_does_not_outrank_a_deletion_by_hand(hub, laptop, synced, is_whole_file):
    hub.remember("trip", "Lisbon.")
    hub.undo(hub.edit("trip", "Lisbon.").change)
    synced()
    if is_whole_file:
        (laptop.memory_dir / "trip.md").unlink()
    else:
        laptop.put("trip.md", "# Trip\n")
    synced()
    assert "Lisbon" not in str(hub.files())


@pytest.mark.usefixtures("bank")
def test_an_entry_stays_forgotten_that_the_hub_moves_out_of_a_file_which_waits_for_its_first_round(hub, laptop, synced):
    hub.put("bank.md", f"{hub.files()['bank.md']}\n## Notes\nAsk Quirin.\n")
    synced()
    laptop.edit("bank", "PIN")
    laptop.purge_text("Quirin", entries=True)
    laptop.lose_state()
    hub.put("bank.md", hub.files()["bank.md"].replace("Ask Quirin.", "Ring Quirin about fees."))
    assert reasons(laptop.sync()) == {"bank.md": "purged_here"}
    hub.move("bank", "PIN", "codes")
    result = laptop.sync()
    assert "PIN" not in "".join(laptop.files().values())
    # The purge has taken the record of an entry without an id, so its new file waits for the owner too.
    assert "PIN" not in "".join(hub.files().values()) or "codes.md" in reasons(result)


def test_a_correction_that_was_not_sent_yet_outlives_the_forgetting_of_another_one(hub, laptop, synced, replica_of):
    phone = replica_of("phone")
    phone.sync()
    laptop.edit("pets", "Rex", "Rex is 4.")
    phone.edit("pets", "Rex", "Rex is 33.")
    hub.edit("pets", "Rex")

    def cut_at_the_write(deliver, action, request):
        return offline(deliver, action, request) if action == "write" else deliver(action, request)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SyncFailed):
        patch.setattr(laptop, "line", cut_at_the_write)
        laptop.sync()
    phone.sync()
    hub.edit("pets", "Rex is 33.")

    synced()
    assert hub.texts("pets") == ["Rex is 4.", "Tom is a cat."]
    hub.edit("pets", "Rex is 4.")
    synced()
    assert hub.texts("pets") == ["Tom is a cat."]
