from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric import Invalid, ReadOnly
from memfabric.importing.sources import Passage
from memfabric.importing.turns import archive_turns
from memfabric.markdown.document import Document
from memfabric.markdown.passages import as_entries
from tests.importing.samples import texts


def turns(*texts):
    return [Passage(text, "User", "2026-01-05T10:00Z") for text in texts]


def test_turns_become_dated_entries_of_an_archive_file(memory):
    archive_turns(memory.view, "Chat", turns("Hello"))
    [entry] = memory.read("archive/chat").entries
    assert len(memory.changes()) == 1
    assert (entry.date, entry.label, entry.text) == (date(2026, 1, 5), "User", "Hello")


def test_a_conversation_sent_again_adds_only_its_new_turns(memory):
    archive_turns(memory.view, "chat", turns("Go on?", "yes"))
    archive_turns(memory.view, "chat", turns("Go on?", "yes"))
    assert len(memory.changes()) == 1
    archive_turns(memory.view, "archive/chat", turns("Go on?", "yes", "Sure?", "yes"))
    assert texts(memory, "archive/chat") == ["Go on?", "yes", "Sure?", "yes"]


def test_the_latest_turns_may_overlap_the_file_or_repeat_an_older_turn(memory):
    for latest in ["yes", "Done"], ["yes", "Done again"], ["Done again", "Thanks"], ["Thanks"]:
        archive_turns(memory.view, "chat", turns(*latest))
    assert texts(memory, "archive/chat") == ["yes", "Done", "yes", "Done again", "Thanks"]


def test_a_forgotten_turn_does_not_come_back(memory):
    archive_turns(memory.view, "chat", turns("Hello", "My PIN is 1234"))
    memory.update("archive/chat", "", old_text="My PIN is 1234")
    archive_turns(memory.view, "chat", turns("Hello", "My PIN is 1234", "Bye"))
    assert list(filter(None, texts(memory, "archive/chat"))) == ["Hello", "Bye"]


def test_headings_and_open_fences_stay_inside_their_turn(memory):
    archive_turns(memory.view, "chat", turns("# Plan\n## 2020-01-01\nOld\n```sh\n# a comment", "Next"))
    assert texts(memory, "archive/chat") == ["### Plan\n### 2020-01-01\nOld\n```sh\n# a comment\n```", "Next"]


def test_a_long_turn_continues_in_further_entries_and_so_does_its_code(memory):
    lines = [f"# comment {number}" for number in range(3000)]
    archive_turns(memory.view, "chat", turns("```\n" + "\n".join(lines) + "\n```"))
    entries = memory.read("archive/chat").entries
    assert [entry.label for entry in entries[:2]] == ["User", "User (continued)"]
    assert [line for entry in entries for line in entry.text.splitlines() if line != "```"] == lines


def test_a_speaker_cannot_forge_a_mark_or_an_entry(memory):
    archive_turns(memory.view, "chat", [Passage("Hi", "User (superseded)\n## 2020-01-01", date(2026, 1, 5))])
    [entry] = memory.read("archive/chat").entries
    assert (entry.date, entry.superseded) == (date(2026, 1, 5), False)


def test_a_bad_date_or_a_read_only_client_is_refused(memory):
    with pytest.raises(Invalid, match="YYYY-MM-DD"):
        archive_turns(memory.view, "chat", [Passage("Hi", "User", "yesterday")])
    with pytest.raises(ReadOnly):
        archive_turns(memory.as_client("viewer", read_only=True).view, "chat", turns("Hi"))
    assert memory.list(archive=True) == []


@given(st.lists(st.sampled_from(["\n", "\r", " ", "    ", "#", "## ", "```", "~~~", "w", "\0", "x" * 5000])))
def test_any_text_stays_within_its_own_entries_and_keeps_its_letters(parts):
    text = "".join(parts)
    blocks = list(as_entries(text, "User", None))
    entries = Document("\n".join([*blocks, "## End\nend"])).entries
    assert len(entries) == len(blocks) + 1
    assert sum(entry.text.count("x") + entry.text.count("w") for entry in entries) == sum(map(text.count, "xw"))


def test_a_sessions_notes_are_added_when_they_change_and_do_not_hide_the_overlap(memory):
    archive_turns(memory.view, "chat", [], notes={"Branch": "main"})
    assert memory.changes() == []
    for latest, branch in (["One"], "main"), (["One", "Two"], "main"), (["Two"], "fix"), ([], "main"):
        archive_turns(memory.view, "chat", turns(*latest), notes={"Branch": branch, "To-do": ""})
    assert texts(memory, "archive/chat") == ["One", "main", "Two", "fix", "main"]
