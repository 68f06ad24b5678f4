"""What happens when both sides have changed."""

import os
import re
from unicodedata import normalize

import pytest

from memfabric.topics import rules


def marked(node, name):
    return [entry.text for entry in node.read(name).entries if entry.conflict]


def test_additions_on_both_sides_are_kept_and_the_same_one_once(hub, laptop, synced):
    for node, fact in (hub, "Fish."), (laptop, "Newt."), (hub, "Same."), (laptop, "Same."):
        node.remember("pets", fact)
    synced()
    assert hub.texts("pets") == ["Rex is 3.", "Tom is a cat.", "Fish.", "Newt.", "Same."]


def test_files_arrive_byte_for_byte_in_any_folder(hub, laptop, synced):
    hub.put("People/Zoë Okafor.md", "\ufeff---\r\na: 1\r\n---\r\nno line end")
    laptop.put("empty.md", "")
    os.utime(laptop.memory_dir / "empty.md", (0, 0))  # It was not emptied just now, as in the middle of a save.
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


def test_a_forgetting_follows_an_entry_to_another_file(hub, laptop, synced):
    laptop.move("pets", "Tom is a cat.", "cats")
    laptop.move("pets", "Rex is 3.", "dogs")
    hub.edit("pets", "Tom")
    hub.edit("pets", "Rex", "A dog of four.")
    assert not synced().conflicts
    assert "Tom" not in str(hub.files()) and hub.texts("dogs") == ["A dog of four."]


@pytest.mark.parametrize("when", range(4))
@pytest.mark.parametrize("merger", ["hub", "laptop"])
def test_files_that_are_merged_in_the_middle_of_a_round_bring_nothing_back(hub, laptop, synced, merger, when):
    def line(deliver, action, request):
        if len(laptop.requests) == when:
            one.merge("pets", "zoo")
        return deliver(action, request)

    one, other = (hub, laptop) if merger == "hub" else (laptop, hub)
    hub.remember("zoo", "Lions.")
    synced()
    other.edit("pets", "Tom")
    other.remember("zoo", "Bears.")
    one.remember("zoo", "Wolves.")
    laptop.requests.clear()
    laptop.line = line
    laptop.sync()
    synced()
    assert list(hub.files()) == ["zoo.md"] and sorted(hub.texts("zoo")) == ["Bears.", "Lions.", "Rex is 3.", "Wolves."]


def test_a_forgotten_entry_does_not_return_as_superseded(hub, laptop, synced):
    hub.edit("pets", "Tom")
    laptop.remember("pets", "The cat has died.", replaces="Tom is a cat.")
    synced()
    assert hub.texts("pets") == ["Rex is 3.", "The cat has died."]


def test_two_replacements_of_one_entry_are_a_conflict(hub, laptop, synced):
    hub.remember("pets", "Rex is 14.", replaces="Rex is 3.")
    laptop.remember("pets", "Rex is 41.", replaces="Rex is 3.")
    assert synced().conflicts and sorted(marked(hub, "pets")) == ["Rex is 14.", "Rex is 41."]


@pytest.mark.parametrize("other_file", ["pets", "dog"])
def test_a_conflict_that_each_side_settles_differently_is_a_conflict_again(hub, laptop, synced, other_file):
    hub.edit("pets", "Rex", "Rex is 4.")
    laptop.edit("pets", "Rex", "Rex is 5.")
    synced()
    if other_file != "pets":
        hub.move("pets", "Rex is 5.", other_file)
        synced()
    hub.edit("pets", "is 4")
    laptop.edit(other_file, "is 5")
    assert synced().conflicts and sorted({*marked(hub, "pets"), *marked(hub, other_file)}) == ["Rex is 4.", "Rex is 5."]


def test_two_titles_are_a_conflict(hub, laptop, synced):
    for node, title in (hub, "# Animals"), (laptop, "# Beasts"):
        node.put("pets.md", node.files()["pets.md"].replace("# Pets", title))
    assert synced().conflicts == ("pets.md",)
    assert "Animals" in hub.files()["pets.md"] and "Beasts" in hub.files()["pets.md"]


def test_a_new_replica_sends_nothing_for_the_rules_of_its_folder(hub, replica_of):
    hub.create_folder("work")
    rules.add_rule(hub.as_client("agent", spaces=["work"]).view, "Use British spelling.")
    before = hub.files()
    joined = (agent := replica_of("agent", spaces=["work"])).sync()
    assert not joined.sent and not joined.waiting and hub.files() == before == agent.files()


def test_a_file_that_an_editor_has_emptied_to_save_it_waits(hub, laptop, synced):
    text = laptop.files()["pets.md"]
    with open(laptop.memory_dir / "pets.md", "w", encoding="utf-8", newline="") as editor:
        assert not laptop.sync().moved
        editor.write(text + "\nA note.\n")
    synced()
    laptop.put("pets.md", "")
    assert not laptop.sync().moved and "Rex" in hub.files()["pets.md"]
    os.utime(laptop.memory_dir / "pets.md", (0, 0))
    assert synced().sent == ("pets.md",)


def test_names_that_differ_only_in_unicode_form_are_one_file(hub, laptop, synced):
    hub.put(normalize("NFC", "Café.md"), "- espresso\n")
    laptop.put(normalize("NFD", "Café.md"), "- latte\n")
    assert not laptop.sync().waiting and not laptop.sync().moved
    for node in hub, laptop:
        assert len(node.files()) == 2 and node.read("café").text == "- espresso\n- latte\n"


@pytest.mark.parametrize("renamer", ["hub", "laptop"])
def test_a_name_whose_case_is_changed_by_hand_is_one_file_renamed(hub, laptop, synced, renamer):
    root = (hub if renamer == "hub" else laptop).memory_dir
    (root / "pets.md").rename(root / "between").rename(root / "Pets.md")
    synced()
    assert list(hub.files()) == ["Pets.md"] and len(hub.texts("pets")) == 2


@pytest.mark.parametrize("hubs_id", [" ^m-zzzzzzzzzz", ""])
def test_an_append_only_replica_that_added_the_same_as_the_hub_goes_on_sending(hub, replica_of, hubs_id):
    hub.remember("pets", "Rex is 3.")
    agent = replica_of("agent", spaces=["main:append"])
    agent.sync()
    for side, entry_id in (hub, hubs_id), (agent, " ^m-aaaaaaaaaa"):
        side.put("pets.md", side.files()["pets.md"] + f"\n## 2026-03-02{entry_id}\nTom is a cat.\n")
    agent.remember("pets", "Has a fish.")

    assert not agent.sync().waiting
    assert hub.texts("pets") == agent.texts("pets") == ["Rex is 3.", "Tom is a cat.", "Has a fish."]


def test_two_files_whose_names_differ_only_in_case_both_survive_on_any_disk(hub, laptop):
    hub.put("plan.md", "The hub's plan.")
    laptop.put("Plan.md", "The laptop's plan.")
    waiting = laptop.sync().waiting
    assert hub.files()["plan.md"] == "The hub's plan." and laptop.files()["Plan.md"] == "The laptop's plan."
    assert laptop.files() == hub.files() or [each.reason for each in waiting] == ["clash", "clash"]


def test_two_replacements_in_different_files_are_a_conflict(hub, laptop, synced):
    hub.remember("pets", "Rex is 4.", replaces="Rex is 3.")
    laptop.remember("dog", "Rex is 5.", replaces="Rex is 3.")

    synced()

    assert hub.read("pets").entries[-1].conflict and hub.read("dog").entries[-1].conflict


def test_a_line_that_was_moved_to_another_file_by_hand_and_removed_is_gone(hub, laptop, synced):
    hub.put("a.md", "- milk\n- PIN 4471\n- tea\n")
    hub.put("b.md", "- Visa\n")
    synced()
    for side in hub, laptop:
        side.put("a.md", "- milk\n- tea\n")
    laptop.put("b.md", "- Visa\n  * PIN 4471\n- Amex\n")

    synced()

    assert hub.files()["b.md"] == "- Visa\n- Amex\n"


BY_HAND = ["- Swims.\n- Locker 4471 at the gym.\n- Rows.\n", "Swims.\n\nLocker 4471 at the gym.\n\nRows.\n"]


@pytest.mark.parametrize("note", BY_HAND)
@pytest.mark.parametrize("other_file", ["gym", "keys"])
def test_two_replacements_of_text_without_an_id_are_a_conflict(hub, laptop, synced, note, other_file):
    hub.put("gym.md", note)
    synced()
    hub.remember("gym", "Locker 14.", replaces="Locker 4471 at the gym.")
    laptop.remember(other_file, "Locker 41.", replaces="Locker 4471 at the gym.")
    assert synced().conflicts and {*marked(hub, "gym"), *marked(hub, other_file)} == {"Locker 14.", "Locker 41."}
    assert hub.files()["gym.md"].count("superseded") == 1


@pytest.mark.parametrize("note", BY_HAND)
@pytest.mark.parametrize("forgetter", ["hub", "laptop"])
@pytest.mark.parametrize("left", ["", "At the gym."])
def test_forgotten_text_without_an_id_does_not_return_as_what_was_kept(hub, laptop, synced, note, forgetter, left):
    one, other = (hub, laptop) if forgetter == "hub" else (laptop, hub)
    hub.put("gym.md", note)
    synced()
    one.update("gym", left, old_text="Locker 4471 at the gym.")
    other.remember("gym", "Goes to the pool.", replaces="Locker 4471 at the gym.", keep="Locker 4471.")
    result = synced()
    assert "4471" not in hub.files()["gym.md"] and "Goes to the pool." in hub.texts("gym")
    assert left or not result.conflicts


SECTIONS = "## Sport\nSwims.\n\n## Locker\nLocker 4471 at the gym.\n\n## Boat\nRows.\n"


def entries_with(node, words):
    return [(path, each) for path in node.files() for each in node.read(path[:-3]).entries if words in each.text]


@pytest.mark.usefixtures("no_editor")
@pytest.mark.parametrize("note", [*BY_HAND, SECTIONS])
@pytest.mark.parametrize("mover", ["hub", "laptop"])
@pytest.mark.parametrize("mark", ["always", "superseded"])
def test_text_without_an_id_keeps_its_mark_though_the_other_side_has_moved_it(hub, laptop, synced, note, mover, mark):
    one, other = (hub, laptop) if mover == "hub" else (laptop, hub)
    hub.put("gym.md", note)
    synced()
    one.move("gym", "Locker 4471", "keys")
    if mark == "always":
        other.reorganize([{"type": "mark", "entries": ["Locker 4471"], "kind": "always"}])
    else:
        other.remember("gym", "Locker 14.", replaces="Locker 4471 at the gym.")
    synced()
    ((_, entry),) = entries_with(hub, "4471")
    assert entry.kind == "always" if mark == "always" else entry.superseded
    assert [len(entries_with(hub, words)) for words in ("Swims", "Rows")] == [1, 1]


@pytest.mark.usefixtures("no_editor")
@pytest.mark.parametrize("note", [*BY_HAND, SECTIONS])
def test_of_two_moves_of_text_without_an_id_the_hubs_is_kept(hub, laptop, synced, note):
    hub.put("gym.md", note)
    synced()
    hub.move("gym", "Locker 4471", "keys")
    laptop.move("gym", "Locker 4471", "codes")
    synced()
    assert [path for path, _ in entries_with(hub, "4471")] == ["keys.md"] and "codes.md" not in hub.files()


@pytest.mark.parametrize("heading", ["", "## Locker\n", "## 2026-01-05\n", "## 2026-01-05 ^m-abcdefghi{}\n"])
@pytest.mark.parametrize("second_file", ["gym.md", "keys.md"])
def test_entries_that_each_side_supersedes_by_the_other_are_a_conflict(hub, laptop, synced, heading, second_file):
    for number, path in (1, "gym.md"), (2, second_file):
        hub.put(path, f"{hub.files().get(path, '')}\n{heading.format(number)}Locker number {number}.\n")
    synced()
    hub.reorganize([{"type": "supersede", "entries": ["Locker number 1."], "by": "Locker number 2."}])
    laptop.reorganize([{"type": "supersede", "entries": ["Locker number 2."], "by": "Locker number 1."}])
    assert synced().conflicts
    assert [(each.superseded, each.conflict) for _, each in entries_with(hub, "Locker")] == [(False, True)] * 2


def test_the_latest_successor_is_in_conflict_with_the_other_sides(hub, laptop, synced):
    hub.remember("pets", "Rex is 4.", replaces="Rex is 3.")
    hub.remember("dog", "Rex is 5.", replaces="Rex is 4.")
    laptop.remember("pets", "Rex is 6.", replaces="Rex is 3.")
    synced()
    assert {*marked(hub, "pets"), *marked(hub, "dog")} == {"Rex is 5.", "Rex is 6."}


def test_what_one_side_kept_of_an_entry_that_the_other_has_superseded_is_a_conflict(hub, laptop, synced):
    hub.remember("flat", "Rent is 1200. Parking is 50.")
    synced()
    hub.remember("flat", "Parking is 60.", replaces="Parking is 50.", keep="Rent is 1200.")
    laptop.remember("flat", "Rent is 1300.", replaces="Rent is 1200.", keep="Parking is 50.")
    synced()
    assert {"Rent is 1200.", "Parking is 50."} <= set(marked(hub, "flat"))


@pytest.mark.parametrize("note", ["- Rent {}\n- Gas 9\n", "# Flat\n\n## 2026-01-05 ^m-abcdefghij\nRent {}\n"])
def test_a_conflict_that_each_side_settles_differently_in_an_editor_is_a_conflict_again(hub, laptop, synced, note):
    hub.put("flat.md", note.format(1200))
    synced()
    hub.put("flat.md", note.format(1300))
    laptop.put("flat.md", note.format(1400))
    synced()
    disputed = hub.files()["flat.md"]
    for side, rent in (hub, 1300), (laptop, 1400):
        side.put("flat.md", re.sub(rf"(?m)^(?:##.*\n|- )Rent {rent}.*\n", "", disputed))
    assert synced().conflicts and sorted(hub.files()["flat.md"].split()) == sorted(disputed.split())


@pytest.mark.parametrize("how", ["forget", "purge"])
def test_an_entry_stays_removed_though_another_replica_had_saved_the_same(hub, laptop, synced, replica_of, how):
    desktop = replica_of("desktop")
    desktop.sync()
    for side, entry_id in (laptop, "m-zzzzzzzzzz"), (desktop, "m-aaaaaaaaaa"):
        side.put("bank.md", f"# Bank\n\n## 2026-03-02 ^{entry_id}\nPIN 44718293.\n")
        side.sync()
    laptop.edit("bank", "PIN") if how == "forget" else laptop.purge_text("44718293")
    synced()
    assert "44718293" not in hub.files()["bank.md"]
