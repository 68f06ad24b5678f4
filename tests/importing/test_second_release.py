"""What commit aa301ea recorded of imports and digests is taken over.

That release imported the first chat and digested it, then earlier versions of the vault and of mem0's facts, and then
`SECOND_FILES`. It added to `overview`, renamed `todo` to `tasks` and the first chat to `archive/portugal`, forgot "I am
shy", corrected Faro to Porto, captured a session and forgot its second turn, and purged "quokka77" and `wombat`.
"""

import pytest

from memfabric import Memory
from memfabric.importing import digest
from memfabric.importing.sources import Passage
from memfabric.importing.turns import archive_turns
from tests.importing.earlier_sources import SECOND_FILES, SECOND_VAULT, mem0
from tests.importing.samples import chatgpt_chat, contents, texts, zipped
from tests.released.data import unpack
from tests.web.console.traces import traces_of


@pytest.fixture
def memory(tmp_path):
    with Memory(unpack("aa301ea-imports", tmp_path / "data"), timezone="UTC") as memory:
        yield memory


@pytest.mark.parametrize("renamed", ["{}", "copy-of-{}"])
def test_the_same_sources_add_nothing_and_what_was_purged_is_named(memory, upload, renamed):
    before = contents(memory)
    reports = [upload(renamed.format(name), content) for name, content in SECOND_FILES.items()]
    assert contents(memory) == before
    assert [skip.what for report in reports for skip in report.skipped] == ["Door.md", "People/Wombat.md"]
    assert not traces_of("quokka77", memory.data_dir) and not traces_of("wombat", memory.data_dir)


def test_changed_sources_are_merged_into_the_files_that_they_became(memory, upload):
    changed = {path: text.replace("100", "120").replace("[ ] Call", "[x] Call") for path, text in SECOND_VAULT.items()}
    assert upload("vault.zip", zipped(changed)).updated == ("overview", "tasks")
    assert texts(memory, "overview") == ["Rate: 120", "Contact: Ana", "See [[tasks]].", "Pays late."]
    upload("mem0.json", mem0("Porto"))
    assert texts(memory, "mem0-memories") == ["Keeps bees", "Lives in Porto"]
    upload("memories.txt", SECOND_FILES["memories.txt"] + "\nSings.")
    assert texts(memory, "chatgpt-memories") == ["Has a cat.", "Lives in Porto.", "Bakes.", "Sings."]


def test_a_captured_session_goes_on_without_its_forgotten_turn(memory):
    turns = [Passage(text, "Assistant", "2026-01-05") for text in ("One", "Two", "Three")]
    before = texts(memory, "archive/session")
    archive_turns(memory.view, "session", turns)
    assert texts(memory, "archive/session") == [*before, "Three"]


def test_digested_turns_stay_digested_and_get_their_mark(memory, upload):
    assert digest.count_due(memory.view) == 1
    upload("chatgpt.json", [chatgpt_chat("a", "Lisbon", "I fly in May", "Noted.", "I am shy", "So?", "I left")])
    batch = digest.next_batch(memory.view)
    assert [turn.text for chat in batch.chats for turn in chat.turns] == ["I left", "I swim"]
    assert memory.read("archive/portugal").entries[0].digested
    assert digest.mark_done(memory.view, batch.id).due == 0
