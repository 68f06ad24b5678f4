import pytest

from memfabric.topics import rules
from memfabric.topics.writing import edit
from tests.texts import no_ids


@pytest.fixture(autouse=True)
def pets(memory):
    memory.remember("pets", "The cat is Miso.")


def contents(memory):
    return [entry.text for entry in memory.read("pets").entries]


def edit_first_entry(owner):
    return owner.open(owner.open("/memory/pets").page.select_one(".tools a")["href"])


@pytest.mark.parametrize(
    "stored",
    [
        b"\n\nStarts late.\n",
        b"One.\r\nTwo.\r\n",
        b"\xef\xbb\xbf# T\nNo last newline",
        b"</textarea> &amp; \xc3\xa9 \n",
    ],
)
def test_saving_what_was_shown_changes_no_byte(owner, files, stored):
    (files / "pets.md").write_bytes(stored)
    assert owner.open("/edit/pets").press("Save").status == 200
    assert (files / "pets.md").read_bytes() == stored


def test_a_browsers_line_ends_do_not_reach_the_file(owner, files):
    owner.open("/edit/pets").press("Save", text="One.\nTwo.\n")
    assert (files / "pets.md").read_bytes() == b"One.\nTwo.\n"


def test_what_an_ai_adds_meanwhile_is_merged_in(owner, memory, files):
    (files / "pets.md").write_bytes(b"\xef\xbb\xbf## 2026-01-01\r\nThe cat is Miso.\r\n")
    mine = owner.open("/edit/pets").typed.replace("Miso", "Mochi")
    memory.as_client("Claude").remember("pets", "The dog is Rex.")
    assert "merged in" in owner.press("Save", text=mine).text
    assert contents(memory) == ["The cat is Mochi.", "The dog is Rex."]


@pytest.mark.parametrize(
    "opened", ["## 2026-01-01 ^m-aaaaaaaaaa\nThe cat is Miso.\n", "## 2026-01-01\nThe cat is Miso.\n", "- Miso"]
)
def test_replacing_all_the_text_spares_entries_that_were_added_meanwhile(owner, memory, files, opened):
    (files / "pets.md").write_text(opened)
    owner.open("/edit/pets")
    memory.remember("pets", "The dog is Rex.")
    with (files / "pets.md").open("a") as file:
        file.write("\n## 2026-02-02\nThe fish is Bo.\n")
    owner.press("Save", text="No cat.\n")
    assert contents(memory) == ["No cat.", "The dog is Rex.", "The fish is Bo."]


@pytest.mark.parametrize(("side", "kept"), [("ours", ["Mochi"]), ("theirs", ["Tofu"]), ("both", ["Mochi", "Tofu"])])
def test_there_is_a_choice_only_where_both_changed_the_same_lines(owner, memory, side, kept):
    mine = owner.open("/edit/pets").typed.replace("Miso", "Mochi")
    memory.remember("pets", "The dog is Rex.")
    memory.as_client("Claude").update("pets", "Tofu", old_text="Miso")
    owner.press("Save", text=mine)
    assert (owner.status, owner.typed, len(owner.page("fieldset"))) == (412, mine, 1) and "Claude" in owner.text
    owner.press("Save with these choices", **{"keep-0": side})
    assert sorted(contents(memory)) == [*(f"The cat is {name}." for name in kept), "The dog is Rex."]


def test_a_choice_is_asked_for_again_if_either_text_has_changed_again(owner, memory):
    mine = owner.open("/edit/pets").typed.replace("Miso", "Mochi")
    memory.update("pets", "Tofu", old_text="Miso")
    owner.press("Save", text=mine)
    memory.update("pets", "Udon", old_text="Tofu")
    assert owner.press("Save with", **{"keep-0": "ours"}).status == 412 and "Udon" in owner.text
    assert owner.press("Save with", text=mine.replace("Mochi", "Soba"), **{"keep-0": "theirs"}).status == 412
    assert contents(memory) == ["The cat is Udon."]


def test_an_entrys_date_and_marks_are_shown_and_changed(owner, memory):
    edit_first_entry(owner).press("Save", date="2025-05-06", expires="2030-01-02", superseded="yes")
    (entry,) = memory.read("pets").entries
    assert (str(entry.date), str(entry.expires), entry.superseded) == ("2025-05-06", "2030-01-02", True)
    assert "Nothing had to change" in edit_first_entry(owner).press("Save").text
    assert "not a date" in edit_first_entry(owner).press("Save", date="soon", text="Mine.").text
    assert owner.typed == "Mine."
    edit_first_entry(owner).press("Save", expires="", superseded="")
    assert no_ids(memory.read("pets").text).endswith("## 2025-05-06\nThe cat is Miso.\n")


def test_an_entry_that_is_only_a_heading_is_marked_and_not_forgotten(owner, memory, files):
    (files / "pets.md").write_text("## Call the vet\n")
    edit_first_entry(owner).press("Save", superseded="yes")
    assert [(entry.label, entry.superseded) for entry in memory.read("pets").entries] == [("Call the vet", True)]


def test_a_pin_or_a_rule_that_the_listing_has_no_room_for_is_said_to_be_cut(owner, memory):
    for number in range(20):
        memory.remember("pets", f"Fact {number}: {'word ' * 220}")
        rules.add_rule(memory.view, f"Rule {number}: {'word ' * 220}")
    assert "leaves out part or all of pets" in owner.open("/memory/pets").press("Pin").text
    assert "too long for what your AIs are given" in owner.open("/rules").text


def test_an_entry_for_a_file_that_was_deleted_meanwhile_is_kept_on_the_page(owner, memory):
    memory.remember(f"{memory.create_folder('neighbours')}/pets", "A namesake.")
    owner.open("/memory/pets")
    memory.delete("pets")
    assert owner.press("Add", text="A fish.").typed == "A fish." and not memory.search("fish").total


def test_typed_text_is_kept_when_it_is_too_long_or_its_file_is_gone(owner, memory):
    assert owner.open("/edit/pets").press("Save", text="x" * 70_000).typed == "x" * 70_000
    assert "64 KB" in owner.text
    memory.delete("pets")
    assert owner.press("Save", text="Mine.").typed == "Mine." and owner.status == 404


def test_an_entry_is_edited_in_place_though_others_have_moved_it(owner, memory):
    edit_first_entry(owner)
    file = memory.read("pets")
    edit.save(memory.view, "pets", f"## 2020-01-01\nAn older cat.\n\n{file.text}", file.version)
    owner.press("Save", text="The cat is Mochi.")
    assert contents(memory) == ["An older cat.", "The cat is Mochi."]


def test_an_entry_that_changed_meanwhile_is_neither_overwritten_nor_forgotten(owner, memory):
    shown = owner.open("/memory/pets").page
    edit_first_entry(owner)
    memory.update("pets", "Mochi", old_text="Miso")
    assert owner.press("Save", text="Mine.").status == 412 and "Mochi" in owner.text
    owner.press("Add mine as a new entry")
    owner.page = shown
    assert owner.press("Forget").status == 412
    assert contents(memory) == ["The cat is Mochi.", "Mine."]


def test_forgetting_says_where_the_text_remains_and_can_be_undone(owner, memory):
    memory.remember("home", "The cat is Miso.")
    assert "It still occurs in home" in owner.open("/memory/pets").press("Forget").text
    assert contents(memory) == []
    owner.press("Undo")
    assert contents(memory) == ["The cat is Miso."]


def test_a_file_is_pinned_and_unpinned(owner, memory):
    owner.open("/memory/pets").press("Pin")
    assert memory.read("pets").header.pinned
    owner.press("Unpin")
    assert not memory.read("pets").header.pinned


def test_a_file_is_deleted_only_as_it_was_shown_and_comes_back_from_history(owner, memory):
    owner.open("/memory/pets")
    memory.remember("pets", "The dog is Rex.")
    assert owner.press("Delete").status == 412
    assert "Deleted" in owner.open("/memory/pets").press("Delete").text
    owner.open("/memory/pets").follow("See its history").press("Undo")
    assert contents(memory) == ["The cat is Miso.", "The dog is Rex."]


def test_rules_are_added_once_and_edited_beside_an_ai(owner, memory):
    assert "Never keep my weight." in owner.open("/rules").press("Add", text="Never keep\nmy weight.").text
    assert "Nothing had to change" in owner.press("Add", text="Never keep my weight.").text
    assert "console edited the rules" in owner.follow("History").text
    shown = owner.open("/rules/edit").typed
    memory.edit_rules("height", old_text="weight")
    assert "not a time zone" in owner.press("Save", text=f"timezone: Mars\n{shown}").text
    owner.press("Save", text=f"timezone: Asia/Tokyo\n{shown}")
    assert (memory.rules().timezone, memory.rules().added_lines) == ("Asia/Tokyo", ["- Never keep my height."])
    owner.open("/rules/edit").press("Save", text=owner.typed.replace("timezone: Asia/Tokyo\n", ""))
    assert memory.rules().timezone is None


def test_a_form_that_changes_nothing_says_so(owner):
    owner.open("/memory/pets").press("Add", text="A dog.")
    assert "Already known" in owner.press("Add", text="A dog.").text
    assert "Nothing had to change" in owner.follow("Edit file").press("Save").text
    assert "Nothing had to change" in edit_first_entry(owner).press("Save").text
    assert "Nothing had to change" in owner.open("/rules/edit").press("Save").text


def ids(memory):
    return {entry.text: entry.id for entry in memory.read("pets").entries}


def test_the_editor_hides_ids_and_entries_keep_them_through_corrections_and_new_dates(owner, memory):
    memory.remember("pets", "The dog is Rex.", entry_date="2025-01-01")
    memory.remember("pets", "The fish is Bo.")
    memory.remember("pets", "The fish is Flo.", replaces="The fish is Bo.")
    before, shown = ids(memory), owner.open("/edit/pets").typed
    assert "^" not in shown
    owner.press("Save", text=shown.replace("Miso", "Mochi").replace("Flo", "Jo").replace("2025-01-01", "2025-02-02"))
    assert list(ids(memory).values()) == list(before.values()) and "The cat is Mochi." in ids(memory)
    assert memory.read("pets").entries[2].successor == ids(memory)["The fish is Jo."]
    for address in "/memory/pets", "/history", "/history/4", "/history/5", "/?q=fish", "/":
        assert "^m-" not in owner.open(address).text, address


def test_an_entry_never_gets_the_id_of_one_that_was_removed_beside_it(owner, memory):
    memory.remember("pets", "The dog is Rex.")
    cat, shown = ids(memory)["The cat is Miso."], owner.open("/edit/pets").typed
    owner.press("Save", text=shown.partition("The cat is Miso.")[0] + "The dog is Max.\n")
    assert list(ids(memory)) == ["The dog is Max."] and cat not in ids(memory).values()


@pytest.mark.parametrize(
    ("origins", "was"),
    [
        ("3,4,", "The dog is Rex."),
        ("0,4,", "The dog is Rex."),  # The cat's text went, with the dog's heading.
        ("3,,", "The dog is Rex."),  # The text was typed anew under its heading.
        ("0,1,", "The cat is Miso."),
        (",,", None),
        ("3,4", None),
        ("x,-4,", None),
        ("999,999,", None),
    ],
)
def test_a_corrected_entry_has_the_id_of_the_one_that_its_lines_come_from(owner, memory, files, origins, was):
    (files / "pets.md").write_text("## 2026-01-01\nThe cat is Miso.\n\n## 2026-01-01\nThe dog is Rex.\n")
    before = {entry_id: text for text, entry_id in ids(memory).items()}
    owner.open("/edit/pets").press("Save", text="## 2026-01-01\nIt is Max.\n", origins=origins)
    assert before.get(ids(memory)["It is Max."]) == was


def test_the_conflict_page_names_the_ai_that_clashed_and_not_the_last_to_write(owner, memory):
    mine = owner.open("/edit/pets").typed.replace("Miso", "Mochi")
    memory.as_client("Claude").update("pets", "Tofu", old_text="Miso")
    memory.as_client("Codex").remember("pets", "The dog is Rex.")
    text = owner.press("Save", text=mine).text
    assert "Claude" in text and "Tofu" in text and "Codex" not in text and "^m-" not in text
