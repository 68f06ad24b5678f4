import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric import Conflict
from memfabric.replies.pages import diffs
from tests.web.console.traces import traces_of


def test_the_timeline_says_who_did_what_and_reaches_every_change(owner, memory):
    for number in range(30):
        memory.as_client("Claude").remember("log", f"Fact {number}.")
    memory.as_client("ChatGPT").update("log", "Tale 29", old_text="Fact 29")
    assert "ChatGPT edited log" in owner.open("/history").text
    assert [each.text for each in owner.page("mark")] == ["Fact", "Tale"]
    assert len(owner.page.select(".events li") + owner.follow("Older").page.select(".events li")) == 31


def test_a_long_run_of_undos_is_one_row_that_opens_into_each(owner, memory):
    for number in [memory.remember(f"log-{count}", "A fact.").change for count in range(30)]:
        memory.undo(number)
    assert owner.open("/history").text.count("undid") == 1 and "undid 30 changes to log-29" in owner.text
    assert owner.follow("changes 31 to 60").text.count("undid a change") == 25
    assert owner.follow("Older").text.count("undid a change") == 5


def test_an_undo_that_a_later_edit_blocks_names_that_edit(owner, memory):
    memory.remember("pets", "The cat is Miso.")
    memory.update("pets", "Mochi", old_text="Miso")
    assert "altered by change 2" in owner.open("/history/1").press("Undo").text and owner.status == 409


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
    assert owner.open(f"/history/{change}").follow("Purge…").page.blockquote.text == forgotten
    assert "Zanzibar" not in str(owner.response.url)

    owner.press("Erase for good")
    assert traces_of("zanzibar", memory.data_dir)
    owner.press("Erase for good", confirmed="yes")
    assert "Erased that text" in owner.text and not owner.response.history
    assert not traces_of("zanzibar", memory.data_dir)
    assert "Has a garden." in owner.open("/history").text and owner.open(f"/history/{change}").status == 200


def test_one_confirmation_purges_every_paragraph_and_entry_that_a_change_removed(owner, memory):
    memory.remember("home", "\n\n".join(f"Zanzibar {number}." for number in range(25)))
    for number in range(25):
        memory.remember("home", f"Quokka {number}.")
    memory.remember("home", "Has a garden.")
    change = memory.save("home", "# Home\n\n## 2026-03-02\nHas a garden.\n", memory.read("home").version).change
    assert "and 25 more passages" in owner.open(f"/history/{change}").text
    owner.follow("Purge…").press("Erase for good", confirmed="yes")
    assert traces_of("zanzibar", memory.data_dir) == traces_of("quokka", memory.data_dir) == []
    assert "no forgotten text" in owner.open(f"/history/{change}/purge").text


def test_paragraphs_that_were_only_moved_are_not_offered_for_purging(owner, memory, files):
    (files / "home.md").write_text("Has a garden.\n\nA cat.\n\nA dog.\n")
    move = {"type": "move", "source_file": "home", "target_filename": "pets", "entries": ["A cat", "A dog"]}
    assert "Purge…" not in owner.open(f"/history/{memory.reorganize([move]).change}").text


def test_the_confirmation_shows_what_would_go(owner, memory):
    memory.remember("pets", "The cat has a cat flap.")
    assert "2 times, in pets" in owner.open("/purge").press("Purge this phrase", phrase="cat").text
    assert "pets is in your memory now" in owner.open("/purge").press("Purge this file", name="Pets").text
    assert "Give more" in owner.open("/purge").press("Purge this phrase", phrase="a").text


def test_a_deleted_file_is_purged_from_its_change(owner, memory):
    memory.remember("safe", "Zanzibar opens it.")
    owner.open(f"/history/{memory.delete('safe')}").follow("Purge…").press("Purge this file")
    assert "Erased safe" in owner.press("Erase for good", confirmed="yes").text
    assert not traces_of("zanzibar", memory.data_dir)
    assert "now purged" in owner.open("/history").text and "cannot be undone" in owner.open("/history/1").text


def test_a_purge_tells_earlier_names_from_the_file_it_erased(owner, memory):
    memory.remember("old", "A fact.")
    memory.reorganize([{"type": "rename", "old_filename": "old", "new_filename": "new"}])
    owner.open("/purge").press("Purge this file", name="new").press("Erase for good", confirmed="yes")
    assert "Erased new and its history. That includes its past as old." in owner.text


def test_a_purge_cannot_be_undone_and_an_undo_that_it_emptied_says_so(owner, memory):
    memory.remember("safe", "It is blue.")
    memory.remember("safe", "Zanzibar opens it.")
    memory.purge_text("Zanzibar opens it.")
    assert [form["action"] for form in owner.open("/history").page.select(".events form")] == [
        "/history/2",
        "/history/1",
    ]
    assert "Nothing had to change" in owner.press("Undo").text
    with pytest.raises(Conflict, match="purged"):
        memory.undo(3)


def test_messages_that_models_get_too_speak_of_nothing_that_the_page_lacks(owner, memory):
    memory.remember("pets", "See [[nowhere]].")
    assert "no change 9999. The latest is change 1." in owner.open("/history/9999").text
    assert "which does not exist: turn the link into plain text." in owner.open("/status").text


def test_history_takes_numbers_of_any_size(memory):
    memory.remember("pets", "A cat.")
    assert memory.changes(limit=10**20, before=10**20) == memory.changes(limit=-(10**20)) == [memory.change(1)]
    assert memory.changes(before=-(10**20)) == []


texts = st.lists(st.sampled_from(["", "a b", "a c", "b", "## 2026-01-01"]), max_size=20)


@given(texts, texts)
def test_a_diff_accounts_for_every_line(before, after):
    lines = diffs.lines(*("".join(f"{line}\n" for line in text) for text in (before, after)))
    removed, added = ([line.text for line in lines if line.kind == kind] for kind in ("removed", "added"))
    assert sorted(before + added) == sorted(after + removed)
