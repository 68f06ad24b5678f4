"""What happens when both sides have changed."""

import pytest


def marked(node, name):
    return [entry.text for entry in node.read(name).entries if entry.conflict]


def test_additions_on_both_sides_are_kept_and_the_same_one_once(hub, laptop, synced):
    for node, fact in (hub, "Fish."), (laptop, "Newt."), (hub, "Same."), (laptop, "Same."):
        node.remember("pets", fact)
    synced()
    assert hub.texts("pets") == ["Rex is 3.", "Tom is a cat.", "Fish.", "Newt.", "Same."]


def test_files_arrive_byte_for_byte_in_any_folder(hub, laptop, synced):
    hub.put("People/Zoë Okafor.md", "---\r\na: 1\r\n---\r\nno line end")
    laptop.put("empty.md", "")
    laptop.put("archive/chat.md", "x\r\ny\n\n\n")
    assert synced().sent == ("archive/chat.md", "empty.md")


def test_a_correction_and_a_forgetting_of_different_entries_both_take_effect(hub, laptop, synced):
    hub.edit("pets", "Rex", "Rex is 4.")
    laptop.edit("pets", "Tom")
    assert not synced().conflicts and hub.texts("pets") == ["Rex is 4."]


@pytest.mark.parametrize(
    "settle", [lambda node: node.edit("pets", "is 4"), lambda node: node.remember("pets", "Rex is 6.", replaces="is 4")]
)
def test_two_corrections_are_both_kept_and_marked_until_an_ordinary_edit(hub, laptop, synced, settle):
    hub.edit("pets", "Rex", "Rex is 4.")
    laptop.edit("pets", "Rex", "Rex is 5.")
    assert synced().conflicts == ("pets.md",) and marked(hub, "pets") == ["Rex is 4.", "Rex is 5."]
    settle(hub)
    synced()
    assert "conflict" not in laptop.files()["pets.md"]


def test_an_entry_added_where_one_was_forgotten_is_no_correction_of_it(hub, laptop, synced):
    hub.edit("pets", "Tom", "Tom is a black cat.")
    laptop.edit("pets", "Tom")
    laptop.remember("pets", "Fish.")
    synced()
    assert marked(hub, "pets") == ["Tom is a black cat."] and "Fish." in hub.texts("pets")


@pytest.mark.parametrize("deleter", ["hub", "laptop"])
def test_a_deleted_file_holds_only_what_the_other_side_added(hub, laptop, synced, deleter):
    one, other = (hub, laptop) if deleter == "hub" else (laptop, hub)
    one.delete("pets")
    other.remember("pets", "Fish.")
    synced()
    assert hub.texts("pets") == ["Fish."]


@pytest.mark.parametrize("mover", ["hub", "laptop"])
@pytest.mark.parametrize("how", ["rename", "merge", "by hand"])
def test_changes_follow_a_file_to_its_new_name(hub, laptop, synced, mover, how):
    one, other = (hub, laptop) if mover == "hub" else (laptop, hub)
    if how == "merge":
        one.remember("animals", "Hens.")
        synced()
    if how == "by hand":
        (one.memory_dir / "pets.md").rename(one.memory_dir / "animals.md")
    else:
        getattr(one, how)("pets", "animals")
    other.edit("pets", "Rex")
    other.remember("pets", "Fish.")
    synced()
    assert list(hub.files()) == ["animals.md"] and set(hub.texts("animals")) - {"Hens."} == {"Tom is a cat.", "Fish."}


def test_a_rename_reaches_a_third_side_as_a_rename(hub, laptop, synced, replica_of):
    desktop = replica_of("desktop")
    desktop.sync()
    laptop.rename("pets", "animals")
    laptop.remember("pets", "A new file of the old name.")
    synced()
    desktop.edit("pets", "Rex")
    desktop.sync()
    assert hub.texts("animals") == ["Tom is a cat."] and hub.texts("pets") == ["A new file of the old name."]


def test_of_two_new_names_the_hubs_is_kept(hub, laptop, synced):
    hub.rename("pets", "animals")
    laptop.rename("pets", "beasts")
    laptop.remember("beasts", "Fish.")
    synced()
    assert list(hub.files()) == ["animals.md"] and hub.texts("animals") == ["Rex is 3.", "Tom is a cat.", "Fish."]


def test_different_fields_and_rules_both_take_effect(hub, laptop, synced):
    hub.remember("pets", "", description="Our animals")
    laptop.remember("pets", "", pinned=True)
    for node, rule in (hub, "- Answer in French.\n"), (laptop, "- Never save addresses.\n"):
        node.edit_rules(node.rules().text + rule, version=node.rules().version)
    synced()
    assert [(file.description, file.pinned) for file in hub.list()] == [("Our animals", True)]
    assert hub.rules() == laptop.rules() and "French" in hub.rules().text and "addresses" in hub.rules().text


def test_a_new_replica_does_not_bring_back_a_default_rule(hub, replica_of):
    hub.edit_rules("- Only this.\n", version=hub.rules().version)
    replica_of("new").sync()
    assert hub.rules().text.count("- ") == 1


def test_a_round_is_a_batch_with_a_change_for_each_client_and_can_be_undone(hub, laptop, synced):
    laptop.as_client("cursor").remember("code", "Tabs.")
    laptop.as_client("codex").remember("build", "Make.")
    hub.as_client("chatgpt").remember("trip", "Lisbon.")
    batch = synced().batch
    assert {change.client for change in hub.changes(batch=batch)} == {"cursor via laptop", "codex via laptop"}
    (received,) = laptop.changes(batch=batch)
    assert received.client == "chatgpt via hub"
    laptop.undo(received.number)
    assert synced().deleted_on_hub == ("trip.md",)
