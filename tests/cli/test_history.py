import json

import pytest

from memfabric.importing import turns
from memfabric.importing.sources import Passage


@pytest.fixture(autouse=True)
def health(memory, clock):
    memory.as_client("Claude").remember("health", "Sees Dr Okafor for panic attacks.")
    clock.set("2026-03-09T12:00Z")
    memory.as_client("ChatGPT").remember("health", "Swims.")


def test_log_filters_and_shows_a_conversation_as_one_line(cli, memory):
    for count in range(1, 4):
        turns.archive_turns(memory.view, "session", [Passage(f"Reply {n}.") for n in range(count)])
    assert cli("log").splitlines()[0].startswith("3 changes from 3 to 5, ")
    assert len(json.loads(cli("log", "--json"))) == 5
    for option, value in ("--client", "Claude"), ("--text", "okafor"):
        assert [line[:9] for line in cli("log", option, value).splitlines()] == ["change 1,"]
    assert "change 2," in (recent := cli("log", "--since", "2026-03-05")) and "change 1," not in recent
    assert "since" in cli("log", "--since", "yesterday", code=1)


def test_purge_shows_the_entries_and_can_take_them_whole(cli, memory):
    assert "would leave: Sees  for panic attacks." in cli("purge", "--text", "dr okafor", "--dry-run")
    assert "the whole [e]ntries" in cli("purge", "--text", "dr okafor", stdin="\n", code=1)
    assert "Erased the entries" in cli("purge", "--text", "dr okafor", stdin="e\n")
    assert [entry.text for entry in memory.read("health").entries] == ["Swims."]


def test_purge_takes_a_change(cli, memory):
    change = str(memory.update("health", "Runs.", old_text="Swims.").change)
    assert "health, 2026-03-09, in history: Swims." in cli("purge", "--change", change, stdin="n\n", code=1)
    assert "No file has changed" in cli("purge", "--change", change, "--yes")
    assert cli("log", "--text", "swims") == ""
    assert "--entries goes with" in cli("purge", "health", "--entries", code=1)


def test_purge_takes_ids(cli, memory):
    first, second = (entry.id for entry in memory.read("health").entries)
    assert "Would erase 1 entry" in cli("purge", "--id", f"^{first[:7]}", "--dry-run")
    assert "Erased what you chose from health" in cli("purge", "--id", first, "--id", second, stdin="y\n")
    assert not memory.read("health").entries and cli("log", "--text", "swims") == ""
    assert "Give either" in cli("purge", "health", "--id", first, code=1)


def test_purge_says_that_text_without_an_id_takes_its_file_s_history(cli, memory):
    (memory.memory_dir / "note.md").write_text("- Locker zorblax\n- Tea\n")
    assert "All the history of note" in cli("purge", "--text", "zorblax", "--entries", "--dry-run")
    assert "also takes:\nAll the history of note" in cli("purge", "--text", "zorblax", stdin="n\n", code=1)
