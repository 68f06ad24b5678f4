import sqlite3
import unicodedata
from contextlib import closing

import pytest

from memfabric import Conflict, Invalid, Memory, NotFound, ReadOnly, StorageError
from tests.texts import no_ids


def holders(memory, *words):
    files = (path for path in memory.data_dir.rglob("*") if path.is_file())
    return [path.name for path in files if any(word in path.read_bytes().lower() for word in words)]


@pytest.fixture
def other(memory):
    """Another process, as far as the databases can tell, which keeps them open."""
    with Memory(memory.data_dir) as other:
        yield other


def test_a_phrase_is_erased_from_files_rules_history_and_index(memory, other):
    memory.remember("health", "Swims.")
    memory.remember("health", "Diagnosed with Zorblax syndrome in May.", description="Zorblax syndrome")
    memory.remember("archive/chat", "I have ZORBLAX\n  syndrome")
    memory.remember("gone", "zorblax syndrome")
    memory.reorganize([{"type": "delete", "filename": "gone"}])
    memory.edit_rules("is_onboarded: true\nNever mention zorblax syndrome", old_text="is_onboarded: false")
    (memory.data_dir / "system/history-damaged-1.sqlite").write_text("zorblax syndrome")
    (memory.memory_dir / ".memfabric-0.tmp").write_text("zorblax syndrome")
    assert other.search("zorblax").total >= 2

    result = memory.purge_text("Zorblax syndrome")

    assert set(result.files) == {"health", "archive/chat", "system/rules.md"}
    assert holders(memory, b"zorblax", b"syndrom") == []
    assert (other.search("zorblax").total, other.search("swims").total) == (0, 1)
    assert "Diagnosed with  in May." in other.read("health").text
    assert no_ids(other.view.history.edits(1)[0].after) == "# Health\n\n## 2026-03-02\nSwims.\n"
    other.undo(2)
    assert [entry.text for entry in other.read("health").entries] == ["Swims."]
    assert holders(memory, b"zorblax") == []


def test_a_phrase_that_was_only_forgotten_is_erased_from_history(memory):
    memory.remember("health", "Takes zorblax.")
    memory.search("zorblax")
    memory.update("health", "", old_text="Takes zorblax.")
    assert holders(memory, b"zorblax")
    assert memory.purge_text("zorblax").histories == 1
    assert holders(memory, b"zorblax") == []


def test_a_name_is_erased_with_its_earlier_names_and_copies_are_spared(memory, other):
    memory.remember("first-quux", "Met Zorblax.")
    memory.remember("first-quux", "Shared text.")
    memory.remember("pets", "Shared text.")
    rename = memory.reorganize([{"type": "rename", "old_filename": "first-quux", "new_filename": "second-quux"}])
    other.search("zorblax")

    result = memory.purge("Second Quux")

    assert result.spared == ("pets has a copy of some of its text",)
    assert holders(memory, b"zorblax", b"quux") == []
    assert [file.name for file in other.list()] == ["pets"]
    with pytest.raises(Conflict, match="purged"):
        memory.undo(rename.change)
    assert memory.remember("pets", "More.").change > rename.change + 1


def test_a_deleted_file_can_be_purged_and_an_unknown_one_is_refused(memory):
    memory.remember("secret", "Zorblax.")
    memory.reorganize([{"type": "delete", "filename": "secret"}])
    memory.purge("secret")
    assert holders(memory, b"zorblax") == []
    with pytest.raises(NotFound):
        memory.purge("secret")


def test_what_could_not_be_erased_is_reported(memory, files):
    memory.remember("zorblax-notes", "Zorblax.")
    (files / "latin.md").write_bytes(b"Zorblax \xe9")
    result = memory.purge_text("zorblax")
    assert "zorblax-notes" in result.spared[0] and "latin.md" in result.unread[0]


@pytest.mark.parametrize("how", ["phrase", "id"])
def test_a_file_that_has_become_unreadable_is_named_and_the_rest_is_erased(memory, files, how):
    memory.remember("safe", "Zorblax opens it.")
    (entry,) = memory.read("safe").entries
    (files / "safe.md").write_bytes((files / "safe.md").read_bytes() + b"\xe9")
    result = memory.purge_text("zorblax") if how == "phrase" else memory.purge_entries([entry.id])
    assert result.files == () and "safe.md" in result.unread[0]
    assert holders(memory, b"zorblax") == ["safe.md"]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("end", ["", "\n", "  \n\n"])
def test_an_entry_goes_however_its_file_was_saved(memory, files, start, newline, end):
    for code in "zorblax", "quux":
        text = f"{start}## 2026-01-05 ^m-p4h8zc3n7a\nCode {code}.\n\n## 2026-01-06\nSwims.{end}"
        (files / "gym.md").write_bytes(text.replace("\n", newline).encode())
        memory.list()
    memory.purge_entries(["m-p4h8"])
    assert [entry.text for entry in memory.read("gym").entries] == ["Swims."]
    assert holders(memory, b"zorblax", b"quux") == []


def test_a_purge_fails_rather_than_leave_text_in_a_log_that_is_being_read(memory, monkeypatch):
    monkeypatch.setattr("memfabric.store.database._TIMEOUT_SECONDS", 0.1)
    memory.remember("secret", "Zorblax.")
    memory.close()
    with closing(sqlite3.connect(memory.data_dir / "system/history.sqlite", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM files").fetchall()
        with pytest.raises(StorageError, match="Another program"):
            memory.purge("secret")
    with pytest.raises(NotFound):
        memory.purge("secret")
    assert holders(memory, b"zorblax") == []


def test_purging_needs_write_access_and_a_real_phrase(memory):
    memory.remember("pets", "Mia is a cat.")
    for call in Memory.purge, Memory.purge_text:
        with pytest.raises(ReadOnly):
            call(memory.as_client("reader", read_only=True), "pets")
    for phrase in "", " ", "a", "\u00a0":
        with pytest.raises(Invalid):
            memory.purge_text(phrase)


def test_a_name_takes_with_it_what_was_renamed_or_merged_into_it(memory):
    memory.remember("one", "Secret dingo [[two]].")
    memory.remember("two", "Secret wombat.")
    memory.reorganize([{"type": "rename", "old_filename": old, "new_filename": f"{old}-b"} for old in ("one", "two")])
    memory.reorganize([{"type": "merge", "source_files": ["one-b", "two-b"], "target_filename": "all"}])
    memory.remember("one", "Unrelated.")
    result = memory.purge("all")
    assert (result.files, result.earlier_names) == (("all",), ("one", "one-b", "two", "two-b"))
    assert memory.read("one").entries[0].text == "Unrelated."
    assert holders(memory, b"dingo", b"wombat") == []


def test_other_histories_and_backups_that_hold_the_text_are_named(memory, files):
    memory.remember("old", "Secret dingo.")
    memory.delete("old")
    memory.remember("new", "Secret dingo.")
    (files / "new.md~").write_text("Secret dingo.")
    memory.list()
    history, backup = memory.purge("new").spared
    assert history.startswith("the history of old") and backup.startswith("'new.md~'")


def test_a_deleted_twin_is_purged_without_the_living_file(memory, files):
    for filename in "Garden Plan.md", "garden-plan.md":
        (files / filename).write_text(f"In {filename}")
    memory.delete("Garden Plan.md")
    memory.purge("Garden Plan.md")
    assert memory.read("garden-plan").text == "In garden-plan.md"


def test_a_phrase_is_whole_words_and_is_found_in_a_header_without_breaking_it(memory):
    memory.remember("trip", "Planning Cannes with Ann. 和Ann去", description='Ann - code "blue heron"', pinned=True)
    assert "longer words" in memory.purge_text("ann").spared[0]
    memory.purge_text('code "blue heron"')
    file = memory.read("trip")
    assert (file.entries[0].text, file.header.pinned) == ("Planning Cannes with . 和去", True)
    assert holders(memory, b"heron") == []


@pytest.mark.parametrize(("stored", "phrase"), [("KIRMIZI", "kırmızı"), ("İzmir", "izmir"), ("Cafe\u0301s", "CAFÉS")])
def test_a_phrase_matches_in_any_case_and_form(memory, stored, phrase):
    memory.remember("trip", f"Saw {stored} today.")
    assert memory.purge_text(phrase).files == ("trip",)


@pytest.mark.parametrize("name", ["my-secret", "Café Plan"])
def test_a_damaged_history_goes_only_for_a_name_that_it_has(memory, files, name):
    (files / f"{name}.md").write_text("Zorblax.")
    memory.delete(name)
    memory.close()
    with (memory.data_dir / "system/history.sqlite").open("r+b") as history:
        history.write(b"damage" * 10)

    for typo in "typo-name", "secret", "plan", "zorblax", "":
        with pytest.raises(NotFound):
            memory.purge(typo)
    assert any(holder.startswith("history-damaged") for holder in holders(memory, b"zorblax"))
    memory.purge(name.upper())
    assert holders(memory, b"zorblax") == []


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
def test_a_phrase_with_a_dotted_capital_goes_in_any_unicode_form(memory, stored, typed):
    memory.remember("trips", unicodedata.normalize(stored, "Met her in İstanbul today."))
    memory.purge_text(unicodedata.normalize(typed, "İstanbul"))
    assert holders(memory, b"stanbul") == []
