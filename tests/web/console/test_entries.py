"""An entry's page, to-dos, conflicts, and what reviews have retired."""

from datetime import UTC, datetime, timedelta

import pytest

from memfabric.markdown.merge import merge
from memfabric.topics.reorganize.applier import reorganize
from memfabric.topics.reorganize.operation import Operation
from memfabric.topics.rules import add_rule

TODAY = datetime.now(UTC).date()


def page_of(owner, name, entry_id):
    return owner.open(f"/entry/{name}?id={entry_id}")


def test_kind_day_and_repetition_are_set_shown_and_taken_off(owner, memory):
    entry_id = memory.remember("car", "Have it serviced.").id
    page_of(owner, "car", entry_id).press("Save", kind="todo", when="2031-03-02", until="2031-03-04", repeats="2 years")
    assert "To-do" in owner.text and "2 Mar 2031 to 4 Mar 2031, every 2 years" in owner.text
    assert "Nothing had to change" in page_of(owner, "car", entry_id).press("Save").text
    assert page_of(owner, "car", entry_id).press("Save", repeats="often", text="Mine.").status == 400
    assert owner.typed == "Mine." and owner.page.select_one("#repeats")["value"] == "often"
    page_of(owner, "car", entry_id).press("Save", kind="", when="", until="", repeats="")
    (entry,) = memory.read("car").entries
    assert (entry.id, entry.kind, entry.when, entry.repeats) == (entry_id, None, None, None)


def test_a_heading_that_is_the_fact_can_be_changed(owner, memory, files):
    (files / "house.md").write_text("## Boiler code is 4471\n")
    page_of(owner, "house", memory.read("house").entries[0].id).press("Save", label="Boiler code is 5582")
    assert (files / "house.md").read_text() == "## Boiler code is 5582\n"


def test_the_page_says_who_saved_an_entry_and_what_it_replaced(owner, memory):
    old = memory.remember("home", "Lives in Lyon.").id
    new = memory.as_client("Claude").remember("moves", "Moved to Ghent.", replaces=old).id
    text = page_of(owner, "moves", new).text
    assert "Saved by Claude" in text and "It replaced" in text and "Lives in Lyon." in text
    assert "Replaced by" in page_of(owner, "home", old).text and "Moved to Ghent." in owner.text


def test_an_edit_follows_its_entry_to_another_file_and_names_the_ai_that_changed_it(owner, memory):
    entry_id = memory.remember("pets", "The cat is Miso.").id
    page_of(owner, "pets", entry_id)
    memory.reorganize([{"type": "move", "entries": [entry_id], "target_filename": "cats"}])
    memory.as_client("Claude").update("cats", "Tofu", old_text="Miso")
    memory.as_client("Codex").remember("cats", "It is grey.")
    text = owner.press("Save", text="The cat is Mochi.").text
    assert "Claude changed it" in text and "The cat is Tofu." in text and "Codex" not in text
    owner.press("Save mine in its place")
    assert [entry.text for entry in memory.read("cats").entries] == ["The cat is Mochi.", "It is grey."]


def test_a_stale_page_never_forgets_a_twin_in_another_file(owner, memory, files):
    for name in "a", "b":
        (files / f"{name}.md").write_text("## 2026-01-01\nThe same.\n")
    memory.reorganize([{"type": "mark", "entries": ["same"], "source_file": "b", "kind": "lesson"}])
    owner.open("/memory/a")
    (files / "a.md").write_text("Other.\n")
    assert owner.press("Forget").status == 412 and memory.read("b").entries


def test_a_card_on_the_front_page_shows_what_holds_now(owner, memory):
    memory.as_client("Claude").remember("diet", "Is allergic to peas.")
    owner.open("/").follow("Correct").press("Save", text="Is allergic to peanuts.")
    card = owner.page.select_one(".news article").text
    assert "peanuts" in card and "peas" not in card and "Corrected since" in card and "Undo" not in card
    assert "Forgotten: “Is allergic to peanuts.”" in owner.press("Forget").text
    card = owner.page.select_one(".news article")
    assert "Forgotten since" in card.text and "Learned" not in card.text and not card.select(".tools *")


def test_to_dos_are_listed_overdue_first_and_ticked_and_one_that_repeats_comes_round(owner, memory):
    memory.remember("home", "Paint the fence.", kind="todo")
    memory.remember("home", "Water the fern.", kind="todo", when=TODAY + timedelta(2), repeats="weekly")
    memory.remember("admin", "Renew the passport.", kind="todo", when=TODAY - timedelta(3))

    def todos():
        return [each.text for each in owner.page.select(".todos a.stored")]

    assert "Overdue" in owner.open("/").text
    assert todos() == ["Renew the passport.", "Water the fern.", "Paint the fence."]
    assert "Done: “Renew the passport.”" in owner.press("Done").text
    assert "Next due" in owner.press("Done: Water").text and todos() == ["Water the fern.", "Paint the fence."]
    assert memory.read("admin").entries[0].superseded
    assert memory.read("home").entries[1].when.first == TODAY + timedelta(9)


@pytest.mark.parametrize(
    ("first", "repeats", "later"),
    [
        ("2131-01-31", "monthly", ["2131-02-28", "2131-03-31", "2131-04-30", "2131-05-31"]),
        ("2131-01-30", "monthly", ["2131-02-28", "2131-03-30"]),
        ("2131-08-31", "6 months", ["2132-02-29", "2132-08-31"]),
        ("2132-02-29", "yearly", ["2133-02-28", "2134-02-28", "2135-02-28", "2136-02-29"]),
        ("2131-02-28", "monthly", ["2131-03-28"]),
    ],
)
def test_a_ticked_to_do_comes_back_to_its_day_after_a_short_month(owner, memory, first, repeats, later):
    memory.remember("home", "Pay the rent.", kind="todo", when=first, repeats=repeats)
    for day in later:
        owner.open("/").press("Done")
        assert str(memory.read("home").entries[0].when.first) == day
    assert memory.read("home").entries[0].repeats == repeats


def test_a_new_day_for_a_ticked_to_do_takes_the_place_of_the_31st(owner, memory):
    entry_id = memory.remember("home", "Pay the rent.", kind="todo", when="2131-01-31", repeats="monthly").id
    assert "28 Feb 2131, monthly on the 31st" in owner.open("/").press("Done").text
    page_of(owner, "home", entry_id).press("Save", when="2131-02-15")
    assert "15 Mar 2131, monthly ·" in owner.open("/").press("Done").text


def test_what_is_coming_up_links_to_the_rest(owner, memory):
    for number in range(7):
        memory.remember("diary", f"Visit {number}.", when=TODAY + timedelta(number + 1))
    assert "Visit 6." not in owner.open("/").page.select_one(".coming").text
    assert "Visit 6." in owner.follow("And 2 more in the next").text


def test_what_a_review_retired_stands_beside_its_replacement_and_is_put_back(owner, memory):
    old, new = (memory.remember("dad", text).id for text in ("Takes warfarin.", "Now on apixaban."))
    reorganize(memory.as_client("Claude").view, [Operation(type="supersede", entries=[old], by=new)], action="review")
    pair = owner.open("/").page.select_one(".retired .before-after").text
    assert "warfarin" in pair and "apixaban" in pair and "warfarin" in owner.open("/retired").text
    assert "Put back: “Takes warfarin.”" in owner.open("/").press("Put back").text
    assert not owner.page.select(".retired") and not memory.read("dad").entries[0].superseded


def retire_in_review(memory, old, keep):
    new = memory.remember("dad", "Now on apixaban.").id
    operation = Operation(type="supersede", entries=[old], by=new, keep=keep)
    reorganize(memory.as_client("Claude").view, [operation], action="review")


def current(memory, *names):
    return [entry.text for name in names for entry in memory.read(name).entries if not entry.superseded]


@pytest.mark.parametrize("is_moved", [False, True])
def test_putting_back_takes_away_the_part_that_was_kept(owner, memory, is_moved):
    memory.remember("pills", "They are in the hall.")
    retire_in_review(memory, memory.remember("dad", "Takes warfarin and iron.").id, keep="Takes iron.")
    if is_moved:
        memory.reorganize([{"type": "move", "entries": ["Takes iron."], "target_filename": "pills"}])
    assert "Put back: “Takes warfarin and iron.”" in owner.open("/").press("Put back").text
    assert current(memory, "dad", "pills") == ["Takes warfarin and iron.", "Now on apixaban.", "They are in the hall."]
    owner.press("Undo")
    assert "Takes iron." in current(memory, "dad", "pills")


def test_putting_back_leaves_a_kept_part_that_was_corrected_since(owner, memory):
    retire_in_review(memory, memory.remember("dad", "Takes warfarin and iron.").id, keep="Takes iron.")
    memory.update("dad", "Takes iron at noon.", old_text="Takes iron.")
    owner.open("/").press("Put back")
    assert current(memory, "dad") == ["Takes warfarin and iron.", "Now on apixaban.", "Takes iron at noon."]


def test_putting_back_an_item_takes_its_kept_part_and_putting_back_its_list_leaves_the_item(owner, memory):
    whole = memory.remember("dad", "- Takes warfarin and iron.\n- Walks daily.").id
    retire_in_review(memory, "Takes warfarin and iron.", keep="Takes iron.")
    owner.open("/").press("Put back")
    retire_in_review(memory, whole, keep=None)
    page_of(owner, "dad", whole).press("Save", superseded="")
    assert current(memory, "dad") == ["- Walks daily.", "- Takes warfarin and iron.", "Now on apixaban."]


@pytest.mark.parametrize("address", ["/", "/status"])
def test_a_review_that_is_due_is_announced_with_how_to_get_one(owner, memory, address):
    claude = memory.as_client("Claude")
    for number in range(15):
        claude.remember("notes", f"Fact {number}.")
    assert "A review is due" in owner.open(address).text and "Tidy my memory" in owner.text


def test_a_conflict_shows_its_pair_and_settling_removes_only_the_other_wording(owner, memory, files):
    for text in "Rent is 1200.", "Parking is 50.":
        memory.remember("flat", text)
    base = memory.read("flat").text
    ours, theirs = (
        base.replace("is 1200", f"is {rent}").replace("is 50", f"is {fee}") for rent, fee in [(1300, 60), (1400, 70)]
    )
    (files / "flat.md").write_text(merge(base, ours, theirs, keep="both", mark=True).text)
    pairs = [
        [each.text for each in pair.select(".stored")] for pair in owner.open("/memory/flat").page.select(".wordings")
    ]
    assert pairs == [["Rent is 1400.", "Rent is 1300."], ["Parking is 70.", "Parking is 60."]]
    owner.press("Keep this one", keep="1")
    assert [entry.text for entry in memory.read("flat").entries] == [
        "Rent is 1300.",
        "Parking is 70.",
        "Parking is 60.",
    ]


def test_a_conflict_in_the_rules_shows_on_home_and_status_until_it_is_settled(owner, memory):
    memory.remember("pets", "A cat.")
    add_rule(memory.view, "Answer in Dutch.")
    rules = memory.rules()
    merged = merge(
        rules.text, rules.text.replace("Dutch", "French"), rules.text.replace("Dutch", "Greek"), keep="both", mark=True
    )
    (memory.data_dir / "system/rules.md").write_text(merged.text)
    memory.status()
    assert all("1 conflict, in the rules" in owner.open(address).text for address in ("/", "/status"))
    assert "No conflicts are open" in owner.follow("Choose what holds").press("Keep this one").text
    assert memory.rules().added_lines == ["- Answer in Greek."] and "conflict" not in owner.open("/").text
