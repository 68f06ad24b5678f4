"""An entry is purged by its id, with every wording it has had, and no hash of its text is left."""

import pytest

from memfabric import Invalid, NotFound
from memfabric.markdown import ids
from memfabric.purge.erasing import follow
from memfabric.purge.marks import Mark, PurgeMarks, key_of

OLD_TOPIC = "# Home\n\n## 2026-01-05\nPIN is 44718293.\n\n## 2026-01-05\nLives in Lyon.\n"


def texts(memory, name):
    return [entry.text for entry in memory.read(name).entries]


def id_of(memory, name, text):
    (found,) = (entry.id for entry in memory.read(name).entries if text in entry.text)
    return found


def forget(memory, name, text):
    return memory.update(name, "", old_text=text).change


def correct(memory, handle):
    """Reword the first entry of `OLD_TOPIC`, and write its handle as its id."""
    (memory.memory_dir / "home.md").write_text(OLD_TOPIC.replace("\nPIN is 44718293.", f" ^{handle}\nHas a card."))
    return memory.changes()[0].number


def states(memory):
    return {record.id: record.state for record in memory.view.history.records()}


def marks(memory):
    with PurgeMarks(memory.data_dir) as own:
        return {mark.key for mark in own.all()}


def test_an_id_takes_every_wording_and_leaves_the_rest_of_history(memory, traces):
    memory.remember("gym", "Locker code zorblax.")
    memory.remember("gym", "Goes on Mondays.")
    other = forget(memory, "gym", "Goes on Mondays.")
    memory.update("gym", "Combination: quux!", old_text="Locker code zorblax.")
    memory.reorganize([{"type": "move", "source_file": "gym", "target_filename": "keys", "entries": ["quux"]}])
    id = id_of(memory, "keys", "quux")

    preview = memory.preview_purge_entries([id[:7]])
    assert [(each.text, each.is_current) for each in preview.entries] == [
        ("Combination: quux!", True),
        ("Locker code zorblax.", False),
    ]
    assert preview.dropped_pasts == () and traces("zorblax")
    result = memory.purge_entries([f"^{id}"])

    assert (result.files, result.spared) == (("keys",), ())
    assert not traces("zorblax", "quux")
    assert states(memory)[id] == "purged" and not marks(memory)
    memory.undo(other)
    assert texts(memory, "gym") == ["Goes on Mondays."]


def test_a_forgotten_entry_is_purged_by_its_id(memory, traces):
    memory.remember("gym", "Locker code zorblax.")
    id = id_of(memory, "gym", "zorblax")
    forget(memory, "gym", "Locker code zorblax.")
    assert memory.purge_entries([id]).files == ()
    assert not traces("zorblax") and states(memory)[id] == "purged"


def test_what_was_made_from_an_entry_and_its_other_wording_go_with_it(memory, files, traces):
    source, rival = ids.new_id(), ids.handle(None, "any")
    (files / "me.md").write_text(
        f"## 2026-01-05 (conflict with ^{rival}) ^{source}\nHas zorblax and asthma.\n\n"
        f"## 2026-01-05 (conflict with ^{source}) ^{rival}\nHas quux.\n\n## 2026-01-06 ^{ids.new_id()}\nSwims.\n"
    )
    (files / "more.md").write_text(f"## 2026-01-05 (from ^{source}) ^{ids.new_id()}\nHas zorblax.\n")
    memory.purge_entries([source])
    assert (texts(memory, "me"), texts(memory, "more")) == (["Swims."], [])
    assert not traces("zorblax", "quux", rival)


def test_text_without_an_id_drops_its_file_s_past_and_the_preview_says_so(memory, files, traces):
    for wording in "Locker zorblax", "Code quux":
        (files / "gym.md").write_text(f"- {wording}\n- Goes on Mondays\n")
        memory.list()
    assert memory.preview_purge_text("quux").dropped_pasts == ()
    assert memory.preview_purge_text("quux", entries=True).dropped_pasts == ("gym",)
    assert memory.purge_text("quux", entries=True).dropped_pasts == ("gym",)
    assert memory.read("gym").text == "- Goes on Mondays\n" and not traces("zorblax", "quux")
    assert marks(memory) == {key_of("gym.md")}


@pytest.mark.parametrize("before", ["nothing", "forget", "correct", "move", "supersede"])
@pytest.mark.parametrize("how", ["phrase", "entries", "id"])
def test_no_hash_of_the_text_is_left_and_the_entry_of_the_same_date_stays(memory, files, traces, before, how):
    (files / "home.md").write_text(OLD_TOPIC)
    handle = id_of(memory, "home", "PIN")
    if before == "forget":
        forget(memory, "home", "PIN is 44718293.")
    elif before == "correct":
        correct(memory, handle)
    elif before == "move":
        memory.reorganize([{"type": "move", "source_file": "home", "target_filename": "bank", "entries": ["PIN"]}])
    elif before == "supersede":
        memory.remember("home", "Has no card.", replaces="PIN is")
    memory.update("home", "Moved to Paris.", old_text="Lives in Lyon.")
    memory.search("card")

    if how == "id":
        memory.purge_entries([handle])
    else:
        memory.purge_text("44718293", entries=how == "entries")

    assert not traces("44718293", handle[2:])
    assert "Moved to Paris." in texts(memory, "home")
    assert ("Has a card." in texts(memory, "home")) == (before == "correct" and how != "id")


@pytest.mark.parametrize("form", ["- {}\n", "{}\n\n", "## 2026-01-05\n{}\n\n"])
@pytest.mark.parametrize("how", ["entries", "id", "change", "file"])
def test_text_without_an_id_that_was_moved_and_reworded_leaves_no_wording_behind(memory, files, traces, form, how):
    def move(source, quote, target):
        memory.reorganize([{"type": "move", "source_file": source, "target_filename": target, "entries": [quote]}])

    (files / "gym.md").write_text(form.format("Swims.") + form.format("Locker zorblax."))
    (files / "home.md").write_text(form.format("Has a shed.") + form.format("Spare next door."))
    move("gym", "Locker zorblax.", "sport")
    memory.update("sport", "Padlock quux.", old_text="Locker zorblax.")
    move("sport", "Padlock quux.", "keys")
    memory.update("keys", "Dial wombat.", old_text="Padlock quux.")
    if how == "entries":
        move("home", "Spare next door.", "keys")
        assert memory.preview_purge_text("wombat", entries=True).dropped_pasts == ("gym", "keys", "sport")
        memory.purge_text("wombat", entries=True)
    elif how == "id":
        memory.purge_entries([id_of(memory, "keys", "wombat")])
    elif how == "change":
        memory.purge_change(forget(memory, "keys", "Dial wombat."))
    else:
        assert memory.purge("keys").dropped_pasts == ("gym", "sport")

    assert not traces("zorblax", "quux", "wombat")
    assert memory.changes(name="home")


def test_a_dropped_past_leaves_no_hash_and_an_old_backup_brings_nothing_forgotten_back(memory, files, traces, tmp_path):
    (files / "home.md").write_text(OLD_TOPIC)
    handle = id_of(memory, "home", "PIN")
    with (backup := tmp_path / "old.zip").open("wb") as file:
        memory.export(file)
    forget(memory, "home", "PIN is 44718293.")
    assert memory.purge_text("Lyon", entries=True).dropped_pasts == ("home",)
    assert memory.import_file(backup).skipped and texts(memory, "home") == []
    assert not traces(handle[2:])


def test_no_hash_is_left_of_wordings_that_were_replaced_by_hand(memory, files, traces):
    handles = []
    for wording in "PIN is 44718293.", "The PIN: 44718293.", "Has a card.":
        (files / "home.md").write_text(OLD_TOPIC.replace("PIN is 44718293.", wording))
        handles.append(id_of(memory, "home", wording))
        memory.list()
    assert traces(handles[0][2:])
    memory.purge_entries(handles[-1:])
    assert not traces("44718293", *(handle[2:] for handle in handles))


def test_no_hash_is_left_of_what_was_forgotten_from_a_purged_file(memory, files, traces):
    (files / "home.md").write_text(OLD_TOPIC)
    handle = id_of(memory, "home", "PIN")
    forget(memory, "home", "PIN is 44718293.")
    memory.purge("home")
    assert not traces("44718293", handle[2:])


def test_purging_a_correction_replaces_the_id_that_was_made_from_the_old_text(memory, files, traces):
    (files / "home.md").write_text(OLD_TOPIC)
    handle = id_of(memory, "home", "PIN")
    memory.purge_change(correct(memory, handle))
    assert texts(memory, "home") == ["Has a card.", "Lives in Lyon."]
    assert not traces("44718293", handle[2:]) and not ids.is_derived(id_of(memory, "home", "card"))


def test_an_entry_whose_old_wording_had_the_phrase_stays(memory, traces):
    memory.remember("home", "PIN is 44718293.")
    memory.update("home", "Has a card.", old_text="PIN is 44718293.")
    id = id_of(memory, "home", "card")
    memory.purge_text("44718293", entries=True)
    assert texts(memory, "home") == ["Has a card."] and not traces("44718293")
    assert id not in states(memory) and marks(memory) == {key_of("home.md"), key_of(f"^{id}")}


def test_of_two_entries_with_one_handle_only_the_named_one_goes(memory, files):
    for name in "anna", "bob":
        (files / f"{name}.md").write_text("## 2026-01-05\nAllergic to nuts.\n")
    handle = id_of(memory, "anna", "nuts")
    with pytest.raises(Invalid, match=r"anna#\^.* or bob#\^"):
        memory.purge_entries([handle])
    result = memory.purge_entries([f"anna#^{handle}"])
    assert (texts(memory, "anna"), texts(memory, "bob")) == ([], ["Allergic to nuts."])
    assert result.spared == ("bob has a copy of some of its text",)


def test_of_two_identical_sections_about_different_people_only_the_named_one_goes(memory, files):
    allergy = "\n## Allergy\nNuts.\n"
    (files / "kids.md").write_text(f"# Anna\n{allergy}\n# Bob\n{allergy}\n## Sport\nJudo.\n")
    memory.purge_entries([memory.read("kids").entries[0].id])
    assert memory.read("kids").text == f"# Anna\n\n# Bob\n{allergy}\n## Sport\nJudo.\n"


def test_another_fact_under_a_copied_heading_stays(memory, files, traces):
    memory.remember("home", "PIN is 44718293.")
    id = id_of(memory, "home", "PIN")
    with (files / "home.md").open("a") as file:
        file.write(f"\n## 2026-03-02 ^{id}\nLives in Lyon.\n")
    memory.purge_entries([id])
    assert texts(memory, "home") == ["Lives in Lyon."] and not traces("44718293")


def test_entries_and_whole_files_go_in_one_step_or_not_at_all(memory, traces):
    memory.remember("people", "Dated Zorblax.")
    memory.remember("people", "Ann is a vet.")
    memory.remember("archive/chat", "Tell me about Zorblax")
    chosen = [f"people#^{id_of(memory, 'people', 'Zorblax')}"]
    with pytest.raises(NotFound):
        memory.purge_entries(chosen, files=["archive/typo"])
    assert memory.preview_purge_entries(chosen, files=["archive/chat"]).files == ("archive/chat", "people")

    memory.purge_entries(chosen, files=["archive/chat"])

    assert not traces("zorblax") and texts(memory, "people") == ["Ann is a vet."]
    assert [change.action for change in memory.changes()].count("purge") == 1


@pytest.mark.parametrize(("given", "error"), [([], Invalid), (["the PIN"], Invalid), (["m-2222222222"], NotFound)])
def test_what_is_no_entry_s_id_is_refused(memory, given, error):
    memory.remember("home", "PIN is 44718293.")
    with pytest.raises(error):
        memory.purge_entries(given)


@pytest.mark.parametrize("password", ["swordfish", "Tr0ub4dor", "correct-horse"])
@pytest.mark.parametrize("place", ["description", "superseded", "history"])
def test_a_change_s_purge_names_where_the_same_password_still_is(memory, password, place):
    memory.remember("wifi", "Guests may join.", description=f"Key {password}" if place == "description" else None)
    if place != "description":
        memory.remember("wifi", f"We first set {password} there.")
        memory.remember("wifi", "Ask Ann.", replaces="We first set")
    if place == "history":
        forget(memory, "wifi", f"We first set {password} there.")
    memory.remember("wifi", f"The password is {password}.")
    (note,) = memory.purge_change(forget(memory, "wifi", f"The password is {password}.")).spared
    assert "wifi" in note


def test_following_an_id_erases_its_wordings_and_can_be_repeated(memory, traces):
    memory.remember("home", "PIN is 44718293.")
    memory.remember("home", "Passport ends in May.")
    id, other = id_of(memory, "home", "PIN"), forget(memory, "home", "Passport ends in May.")
    forget(memory, "home", "PIN is 44718293.")
    for _ in range(2):
        follow(memory.view, ids=[id])
    assert not traces("44718293") and [change.action for change in memory.changes()].count("purge") == 1
    memory.undo(other)
    assert texts(memory, "home") == ["Passport ends in May."]


def test_following_a_mark_reaches_the_files_that_an_entry_was_moved_to(memory, files, traces):
    (files / "home.md").write_text(OLD_TOPIC)
    handle = id_of(memory, "home", "PIN")
    memory.reorganize([{"type": "move", "source_file": "home", "target_filename": "bank", "entries": ["PIN"]}])
    forget(memory, "bank", "PIN is 44718293.")
    follow(memory.view, [Mark(key_of("home.md"), "1")])
    assert not traces("44718293", handle[2:]) and texts(memory, "home") == ["Lives in Lyon."]
    with PurgeMarks(memory.data_dir) as own:
        assert key_of("home.md") in own.by_key() and not own.unsent()


def test_following_a_mark_reaches_the_name_that_the_file_has_been_given_here(memory, files, traces):
    (files / "home.md").write_text("- Tea\n- Code zorblax\n")
    memory.reorganize([{"type": "rename", "old_filename": "home", "new_filename": "house"}])
    for text in "- Tea\n- Code zorblax\n- Milk\n", "- Tea\n- Milk\n":
        (files / "house.md").write_text(text)
        memory.list()
    follow(memory.view, [Mark(key_of("home.md"), "1")])
    assert not traces("zorblax") and texts(memory, "house") == ["- Tea\n- Milk"]


def test_the_same_words_of_another_day_stay_in_history(memory, traces):
    memory.remember("log", "Went to the gym.", entry_date="2026-01-01")
    forgetting = forget(memory, "log", "Went to the gym.")
    memory.purge_entries([memory.remember("log", "Went to the gym.").id])
    memory.undo(forgetting)
    assert [str(entry.date) for entry in memory.read("log").entries] == ["2026-01-01"]


def test_a_retired_item_goes_from_the_past_of_its_list(memory, traces):
    memory.remember("home", "- Gas 9\n- PIN 44718293")
    memory.remember("home", "The new PIN is in the safe.", replaces="PIN 44718293")
    memory.purge_entries([id_of(memory, "home", "44718293")])
    assert texts(memory, "home") == ["- Gas 9", "The new PIN is in the safe."] and not traces("44718293")


def test_a_copy_that_was_made_by_hand_with_its_id_is_named(memory, files):
    entry_id = memory.remember("home", "PIN 44718293.").id
    (files / "copy.md").write_text(memory.read("home").text)
    assert "copy has a copy of some of its text" in memory.purge_entries([entry_id]).spared


def test_a_files_purge_follows_an_entry_that_was_moved_into_it_and_forgotten(memory, traces):
    for name, text in ("home", "Tea."), ("home", "PIN 44718293."), ("bank", "Visa."):
        memory.remember(name, text)
    memory.reorganize([{"type": "move", "entries": ["PIN"], "target_filename": "bank"}])
    forget(memory, "bank", "PIN 44718293.")
    memory.purge("bank")
    assert texts(memory, "home") == ["Tea."] and not traces("44718293")
