from datetime import date

import pytest

from memfabric import Stale
from memfabric.topics import rules
from memfabric.topics.conflicts import keep_entry
from memfabric.topics.writing.edit import Clash, edit_entry, forget_entry, save
from tests.texts import id_of, no_ids

RIVALS = (
    "## 2026-03-01 (conflict with ^m-bbbbbbbbbb) ^m-aaaaaaaaaa\nTakes 50 mcg.\n\n"
    "## 2026-03-01 (conflict with ^m-aaaaaaaaaa) ^m-bbbbbbbbbb\nTakes 75 mcg.\n"
)


def marks(memory, name):
    return [(entry.text, entry.conflict) for entry in memory.read(name).entries]


def test_an_entrys_text_date_and_marks_are_set_in_one_change(memory, files):
    (files / "visits.md").write_bytes(b"## 1 March 2026: Sarah (expires 2026-03-05)\r\n\r\nStays a week.\r\n")
    told = date(2026, 3, 1)
    for text, wanted, written in [
        (
            "Stays a week.",
            {"date": told, "expires": None, "superseded": True},
            "## 1 March 2026: Sarah (superseded 2026-03-02)\n\nStays a week.\n",
        ),
        (
            "Stays on.",
            {"date": None, "expires": date(2026, 4, 1), "superseded": False},
            "## Sarah (expires 2026-04-01)\nStays on.\n",
        ),
    ]:
        change = edit_entry(memory.view, id_of(memory, "visits"), text=text, **wanted).change
        assert [no_ids(edit.after) for edit in memory.view.history.edits(change)] == [written.replace("\n", "\r\n")]


def test_a_paragraph_can_be_dated_and_reworded_at_once(memory, files):
    (files / "home.md").write_text("One.\n\nTwo.\n")
    edit_entry(memory.view, id_of(memory, "home"), text="First.", date=date(2026, 1, 1), superseded=True)
    assert no_ids((files / "home.md").read_text()).lstrip() == "Two.\n\n## 2026-01-01 (superseded 2026-03-02)\nFirst.\n"


def test_a_save_is_merged_with_what_was_added_meanwhile(memory):
    memory.remember("pets", "Mia is a cat.")
    opened = memory.read("pets")
    memory.remember("pets", "Rex is a dog.")
    typed = opened.text.replace("a cat", "an old cat")
    with pytest.raises(Stale):
        save(memory.view, "pets", typed, opened.version)
    assert save(memory.view, "pets", typed, opened.version, base=opened.text).merged
    assert [entry.text for entry in memory.read("pets").entries] == ["Mia is an old cat.", "Rex is a dog."]


def test_a_clash_is_settled_only_against_the_version_that_was_shown(memory):
    memory.remember("pets", "Mia is 3.")
    opened = memory.read("pets")
    typed, version, keep = opened.text.replace("3.", "4."), opened.version, None
    for old, new in ("is 3", "is 5"), ("is 5", "is 6"):
        memory.update("pets", new, old_text=old)
        with pytest.raises(Clash) as clash:
            save(memory.view, "pets", typed, version, base=opened.text, keep=keep)
        (conflict,) = clash.value.conflicts
        assert new in conflict.theirs
        version, keep = clash.value.version, {conflict.number: "ours"}
    save(memory.view, "pets", typed, version, base=opened.text, keep=keep)
    assert memory.read("pets").text == typed


def test_a_person_can_remove_the_time_zone_and_a_rule_is_added_once(memory):
    memory.edit_rules("is_onboarded: true\ntimezone: Europe/Oslo", old_text="is_onboarded: false")
    opened = memory.rules()
    assert [bool(rules.add_rule(memory.view, rule).change) for rule in ("Be brief.", "- be  brief.", "No emoji.")] == [
        1,
        0,
        1,
    ]
    rules.save_rules(memory.view, opened.text.replace("timezone: Europe/Oslo\n", ""), opened.version, base=opened.text)
    assert memory.rules().timezone is None
    assert memory.rules().text.endswith("own rules\n\n- Be brief.\n- No emoji.\n")


@pytest.mark.parametrize(
    "settle",
    [
        lambda memory: keep_entry(memory.view, "dose", memory.read("dose").entries[1].id),
        lambda memory: memory.update("dose", "", old_text="Takes 50 mcg."),
        lambda memory: forget_entry(memory.view, id_of(memory, "dose")),
    ],
)
def test_dropping_one_wording_settles_a_conflict(memory, files, settle):
    (files / "dose.md").write_text(RIVALS)
    settle(memory)
    assert marks(memory, "dose") == [("Takes 75 mcg.", False)]


def test_replacing_one_wording_settles_both_and_confirming_one_settles_that(memory, files):
    (files / "dose.md").write_text(RIVALS)
    memory.remember("dose", "Takes 100 mcg.", replaces="75 mcg")
    assert not any(conflict for _, conflict in marks(memory, "dose"))
    (files / "dose.md").write_text(RIVALS)
    assert memory.remember("dose", "Takes 75 mcg.", entry_date="2026-03-01").settled
    assert marks(memory, "dose") == [("Takes 50 mcg.", True), ("Takes 75 mcg.", False)]
    memory.update("dose", "Takes 50", old_text="Takes 50")
    assert marks(memory, "dose") == [("Takes 50 mcg.", False), ("Takes 75 mcg.", False)]


def test_an_entry_that_is_only_a_heading_can_be_marked(memory, files):
    (files / "todo.md").write_text("## Call Dr Okafor\n")
    edit_entry(memory.view, id_of(memory, "todo"), text="", superseded=True)
    assert (files / "todo.md").read_text() == "## Call Dr Okafor (superseded 2026-03-02)\n"


def test_a_whole_file_that_is_sent_with_its_byte_order_mark_reads_as_a_clean_one(memory, files):
    (files / "cats.md").write_text("---\npinned: true\n---\n## 2026-03-01 ^m-2d7fe4kq9x\nMia is 3.\n")
    memory.update("cats", "\ufeff## 2026-03-01 ^m-2d7fe4\nMia is 4.\n")
    assert (files / "cats.md").read_bytes() == b"---\npinned: true\n---\n## 2026-03-01 ^m-2d7fe4kq9x\nMia is 4.\n"


@pytest.mark.parametrize(("stop", "comma"), [(".", ", "), ("!", ", "), ("。", "，")])
def test_forgotten_words_are_found_elsewhere_whatever_ended_their_sentence(memory, stop, comma):
    memory.remember("home", f"我住在里昂{stop}")
    memory.remember("work", f"我住在里昂{comma}在巴黎工作{stop}")
    assert memory.update("home", "", old_text=f"我住在里昂{stop}").still_in == ("work",)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- tea\n- PIN 4471\n- milk\n", "- tea\n- milk\n"),
        ("1. tea\r\n   * [ ] PIN 4471 \r\n2. milk\r\n", "1. tea\r\n2. milk\r\n"),
        ("- tea\n- PIN 4471", "- tea\n"),
        ("- tea\n- PIN 4471 or so\n", "- tea\n-  or so\n"),
        ("- tea\n- PIN 4471\n  - for the Visa\n", "- tea\n- \n  - for the Visa\n"),
    ],
)
def test_forgetting_an_items_words_takes_its_bullet_unless_others_stand_under_it(memory, files, before, after):
    (files / "list.md").write_bytes(before.encode())
    memory.update("list", "", old_text="PIN 4471")
    assert (files / "list.md").read_bytes().decode() == after


def test_forgetting_an_entry_that_is_only_a_heading_leaves_no_id_behind(memory, files):
    (files / "cats.md").write_text("## 2026-03-01\nMia is 3.\n\n## 2026-03-02 Vet visit ^m-2d7fe4kq9x\n")
    memory.update("cats", "", old_text="## 2026-03-02 Vet visit ^m-2d7fe4")
    assert [entry.content for entry in memory.read("cats").entries] == ["Mia is 3."]
