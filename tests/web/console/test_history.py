import io

from hypothesis import given
from hypothesis import strategies as st

from memfabric.web.console.rendering import diffs
from tests.importing.samples import as_bytes


def test_the_timeline_says_who_did_what_and_reaches_every_change(owner, memory):
    for number in range(30):
        memory.as_client("Claude").remember("log", f"Fact {number}.")
    memory.as_client("ChatGPT").update("log", "Tale 29", old_text="Fact 29")
    assert "ChatGPT edited log" in owner.open("/history").text
    assert [each.text for each in owner.page("mark")] == ["Fact", "Tale"]
    assert len(owner.page.select(".events li") + owner.follow("Older").page.select(".events li")) == 31


def test_an_import_is_one_row_that_shows_its_true_state(owner, memory):
    topics = [{"type": "entity", "name": f"topic-{number}", "observations": ["A fact."]} for number in range(60)]
    memory.import_file(io.BytesIO(as_bytes(topics)))
    assert len(memory.changes()) > 1 and len(owner.open("/history").page.select(".events li")) == 1
    owner.follow("Undo…").open(f"/history/{memory.changes()[0].number}").press("Undo")
    assert "partly undone" in owner.open("/history").text and "partly undone" in owner.open("/").text
    owner.follow("Undo…").press("Undo the whole import")
    assert "partly" not in owner.open("/history").text and "· undone" in owner.text


def test_history_is_searched_and_filtered_on_every_page(owner, memory):
    for number in range(30):
        memory.as_client("Claude").remember("log", f"Teak {number}.")
        memory.as_client("Codex").remember("log", f"Teak or oak {number}.")
    assert "Codex added" not in owner.open("/history").press("Filter", q="teak", client="Claude").text
    assert len(owner.follow("Older").page.select(".events li")) == 5
    assert "No change matches" in owner.press("Filter", since="2030-01-01").text


def test_deleted_files_are_listed_and_brought_back_but_renamed_ones_are_not_listed(owner, memory):
    memory.delete(memory.remember("boat", "Teak.").name)
    memory.remember("old", "Said before the rename.")
    memory.reorganize([{"type": "rename", "old_filename": "old", "new_filename": "new"}])
    assert [each.text for each in owner.open("/deleted").page.select(".events strong")] == ["boat"]
    assert "Brought back" in owner.press("Bring back").text and "Teak." in owner.text
    assert "Said before the rename." in owner.open("/memory/new").follow("History").text


def test_an_undo_that_a_later_edit_blocks_names_that_edit(owner, memory):
    memory.remember("pets", "The cat is Miso.")
    memory.update("pets", "Mochi", old_text="Miso")
    assert "altered by change 2" in owner.open("/history/1").press("Undo").text and owner.status == 409


def test_a_purge_has_no_undo_button(owner, memory):
    memory.remember("safe", "It is blue.")
    memory.remember("home", "Zanzibar opens it.")
    memory.purge("home")
    assert [form["action"].partition("?")[0] for form in owner.open("/history").page.select(".events form")] == [
        "/history/1"
    ]


def test_messages_that_models_get_too_speak_of_nothing_that_the_page_lacks(owner, memory):
    memory.remember("pets", "See [[nowhere]].")
    assert "no change 9999. The latest is change 1." in owner.open("/history/9999").text
    assert "[[nowhere]], which leads to no file." in owner.open("/status").text


def test_history_takes_numbers_of_any_size(memory):
    memory.remember("pets", "A cat.")
    assert (
        memory.changes(limit=10**20, before=10**20)
        == memory.changes(limit=-(10**20))
        == [memory.view.history.change(1)]
    )
    assert memory.changes(before=-(10**20)) == []


texts = st.lists(st.sampled_from(["", "a b", "a c", "b", "## 2026-01-01"]), max_size=20)


@given(texts, texts)
def test_a_diff_accounts_for_every_line(before, after):
    lines = diffs.lines(*("".join(f"{line}\n" for line in text) for text in (before, after)))
    removed, added = ([line.text for line in lines if line.kind == kind] for kind in ("removed", "added"))
    assert sorted(before + added) == sorted(after + removed)


def test_an_undo_that_takes_nothing_back_says_so_and_none_is_offered_once_it_is_done(owner, memory, tmp_path):
    (tmp_path / "list.txt").write_text("Plays the bassoon.\n")
    report = memory.import_file(tmp_path / "list.txt", as_list=True)
    corrected = memory.as_client("Claude").update("imported-memories", "oboe", old_text="bassoon").change
    owner.open(f"/history?import={report.id}").press("Undo the whole import")
    assert owner.page.h1.text == "Nothing was undone" and not owner.page.select(".banner.good")
    memory.undo(corrected)
    assert owner.open(f"/history?import={report.id}").press("Undo the whole import").page.h1.text == "Import undone"
    assert "Undo the whole" not in owner.open(f"/history?import={report.id}").text
