import pytest

from memfabric.topics.writing import edit
from tests.web.console.traces import traces_of


def quoted(owner):
    return [each.text for each in owner.page("blockquote")]


@pytest.mark.parametrize(
    ("entry", "forgotten"),
    [
        ("Zanzibar opens the safe.", "Zanzibar opens the safe."),
        ("The safe is blue.\n\nZanzibar opens it.", "The safe is blue.\n\nZanzibar opens it."),
        ("The safe, Zanzibar, is blue.", ", Zanzibar,"),
    ],
)
def test_what_a_change_forgot_is_purged_after_a_confirmation_and_is_in_no_address(owner, memory, entry, forgotten):
    memory.remember("home", "Has a garden.")
    memory.remember("home", entry)
    assert "Zanzibar" in owner.open("/?q=safe").text
    change = memory.update("home", "", old_text=forgotten).change
    assert quoted(owner.open(f"/history/{change}").follow("Purge…")) == [entry]

    owner.press("Erase for good")
    assert traces_of("zanzibar", memory.data_dir)
    owner.press("Erase for good", confirmed="yes")
    assert "Erased that text" in owner.text and "Zanzibar" not in str(owner.response.url)
    assert not traces_of("zanzibar", memory.data_dir)
    assert "Has a garden." in owner.open("/history").text and owner.open(f"/history/{change}").status == 200
    assert "no forgotten text" in owner.open(f"/history/{change}/purge").text


def test_one_confirmation_purges_every_entry_that_a_change_removed(owner, memory):
    for number in range(12):
        memory.remember("home", f"Quokka {number}.")
    memory.remember("home", "Has a garden.")
    change = edit.save(
        memory.view, "home", "# Home\n\n## 2026-03-02\nHas a garden.\n", memory.read("home").version
    ).change
    assert len(quoted(owner.open(f"/history/{change}").follow("Purge…"))) == 12
    owner.press("Erase for good", confirmed="yes")
    assert not traces_of("quokka", memory.data_dir)


def test_paragraphs_that_were_only_moved_are_not_offered_for_purging(owner, memory, files):
    (files / "home.md").write_text("Has a garden.\n\nA cat.\n\nA dog.\n")
    move = {"type": "move", "source_file": "home", "target_filename": "pets", "entries": ["A cat", "A dog"]}
    assert "Purge…" not in owner.open(f"/history/{memory.reorganize([move]).change}").text


@pytest.mark.parametrize(("reach", "left"), [("phrase", ["Sees a <b>therapist, , weekly."]), ("entries", [])])
def test_the_entries_are_shown_first_and_can_go_whole(owner, memory, reach, left):
    memory.remember("health", "Sees someone.")
    memory.update("health", "a <b>therapist, Dr Okafor, weekly", old_text="someone")
    owner.open("/purge").press("Purge this phrase", phrase="dr okafor")
    assert quoted(owner) == ["Sees a <b>therapist, Dr Okafor, weekly.", "Sees someone."]
    assert "leaves Sees a <b>therapist, , weekly." in owner.text
    owner.press("Erase for good", confirmed="yes", reach=reach)
    assert [entry.text for entry in memory.read("health").entries] == left
    assert bool(traces_of("someone", memory.data_dir)) == bool(left)


def test_what_cannot_be_purged_is_said_before_the_confirmation(owner):
    assert "Give more" in owner.open("/purge").press("Purge this phrase", phrase="a").text
    assert "Check the name" in owner.open("/purge").press("Purge this file", name="nothing").text
    assert "No entry has" in owner.open("/purge").press("Purge this phrase", phrase="nothing").text


def test_a_deleted_file_is_purged_from_its_change(owner, memory):
    memory.remember("safe", "Zanzibar opens it.")
    owner.open(f"/history/{memory.delete('safe')}").follow("Purge…").press("Purge this file")
    assert "Only history has safe" in owner.text and quoted(owner) == ["Zanzibar opens it."]
    assert "Erased safe" in owner.press("Erase for good", confirmed="yes").text
    assert not traces_of("zanzibar", memory.data_dir)
    assert "cannot be undone" in owner.open("/history/1").text


def test_a_purge_tells_earlier_names_from_the_file_it_erased_and_names_what_is_left(owner, memory):
    for name in "old", "other":
        memory.remember(name, "A fact.")
    memory.reorganize([{"type": "rename", "old_filename": "old", "new_filename": "new"}])
    assert "new is in your memory now" in owner.open("/purge").press("Purge this file", name="New").text
    owner.press("Erase for good", confirmed="yes")
    assert "Erased new and its history. That includes its past as old." in owner.text
    assert "not everywhere" in owner.text and "other has a copy" in owner.text


def test_a_change_s_purge_is_not_green_while_a_superseded_entry_has_the_password(owner, memory):
    memory.remember("wifi", "We first set swordfish.")
    memory.remember("wifi", "The password is swordfish.", replaces="We first set")
    change = memory.update("wifi", "", old_text="The password is swordfish.").change
    owner.open(f"/history/{change}/purge").press("Erase for good", confirmed="yes")
    assert "not everywhere" in owner.text and "still has words of it: swordfish" in owner.text


def test_the_confirmation_says_when_a_file_loses_its_history(owner, memory, files):
    for text in "- Locker zorblax\n- Tea\n", "- Tea\n":
        (files / "note.md").write_text(text)
        change = memory.changes()[0].number
    assert "All the history of note goes too" in owner.open(f"/history/{change}/purge").text
    assert quoted(owner) == ["- Locker zorblax"]
    assert "All the history of note went" in owner.press("Erase for good", confirmed="yes").text
    assert not traces_of("zorblax", memory.data_dir)
