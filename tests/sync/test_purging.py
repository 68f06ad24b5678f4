import shutil

import pytest

from tests.sync.network import offline

SECRET = "hunter2x"


@pytest.fixture(autouse=True)
def secret(hub, synced):
    hub.remember("pets", f"The vet's code is {SECRET}.")
    synced()


def reasons(result):
    return {each.path: each.reason for each in result.waiting}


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


def test_text_that_is_only_in_a_deleted_files_past_goes_too(hub, laptop, synced):
    hub.delete("pets")
    synced()
    hub.purge_text(SECRET)
    synced()
    assert not laptop.traces(SECRET)


@pytest.mark.parametrize("purger", ["hub", "laptop"])
def test_a_purged_file_leaves_not_even_its_name(hub, laptop, synced, purger):
    hub.remember("zanzibar", "Some words.")
    synced()
    laptop.is_owner = True
    (hub if purger == "hub" else laptop).purge("zanzibar")
    synced()
    assert not [trace for node in (hub, laptop) for text in ("zanzibar", "Some words") for trace in node.traces(text)]


@pytest.mark.parametrize("is_owner", [True, False])
def test_a_purge_on_a_replica_erases_the_hubs_history_only_for_the_owner(hub, laptop, synced, is_owner):
    laptop.is_owner, line, laptop.line = is_owner, laptop.line, offline
    laptop.purge_text(SECRET)
    assert laptop.service.send_purge().outcome == "not_sent" and not laptop.traces(SECRET)
    hub.remember("pets", "Fish.")
    laptop.line = line
    assert laptop.service.send_purge().outcome == ("erased" if is_owner else "in_history")
    synced()
    assert SECRET not in hub.files()["pets.md"] and "Fish." in hub.texts("pets")
    assert not laptop.traces(SECRET) and bool(hub.traces(SECRET)) != is_owner


@pytest.mark.parametrize("whole_file", [False, True])
def test_in_a_first_round_the_extra_entries_of_a_purged_file_wait_for_the_owner(hub, replica_of, whole_file):
    old = replica_of("old")
    old.put("pets.md", hub.files()["pets.md"] + "\n## undated\nFish.\n")
    hub.purge("pets") if whole_file else hub.purge_text(SECRET)
    for _ in range(2):
        assert reasons(old.sync()) == {"pets.md": "purged_on_hub"}
    assert not hub.traces(SECRET) and "Fish." in old.texts("pets")
    old.purge_text(SECRET)
    assert not old.sync(release=True).waiting
    assert "Fish." in hub.texts("pets") and not hub.traces(SECRET)


def test_a_hub_restored_from_before_a_purge_does_not_bring_the_text_back(hub, laptop, synced, tmp_path):
    hub.close()
    shutil.copytree(hub.folder, tmp_path / "backup")
    hub.purge_text(SECRET)
    synced()
    hub.close()
    shutil.rmtree(hub.folder)
    shutil.copytree(tmp_path / "backup", hub.folder)
    hub.restart()
    for _ in range(2):
        assert reasons(laptop.sync()) == {"pets.md": "purged_here"}
    assert not laptop.traces(SECRET)
    hub.purge_text(SECRET)
    synced()
