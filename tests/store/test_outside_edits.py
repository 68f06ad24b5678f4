import os
import stat
import time
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest

from memfabric import Memory, Unreadable
from memfabric.markdown.identity import version_of
from memfabric.store.database import Database
from memfabric.store.history.delta import delta
from memfabric.store.history.schema import MIGRATIONS
from memfabric.topics import history
from tests.assistant import version_in
from tests.texts import no_ids


def test_a_hand_made_file_is_reached_by_its_folded_name(ai, files):
    (files / "Garden Plan.md").write_text("Beans.\n")
    ai.remember(filename="garden-plan", content="Peas.")
    assert os.listdir(files) == ["Garden Plan.md"]
    assert "garden-plan (2," in ai.list_memories()


def test_names_in_any_script_stay_apart_and_unicode_forms_are_one(ai, memory):
    spellings = ["旅行计划", "здоровье", "काम", "कम", "café", unicodedata.normalize("NFD", "café")]
    for number, name in enumerate(spellings):
        ai.remember(filename=name, content=f"Fact {number}.")
    assert {file.name: file.entries for file in memory.list()} == dict.fromkeys(spellings[:4], 1) | {"café": 2}
    for name in "🌱", "---":
        assert "no letter or digit" in ai.refusal("remember", filename=name, content="Fact.")


@pytest.mark.parametrize(
    ("spelling", "name"),
    [("CI/CD notes", "ci-cd-notes"), ("a\\b", "a-b"), ("../x", "x"), ("system/rules.md", "system-rules")],
)
def test_no_name_leads_out_of_the_folder(ai, files, spelling, name):
    ai.remember(filename=spelling, content="Fact.")
    assert os.listdir(files) == [f"{name}.md"]
    assert "Fact." in ai.read_memory(filename=spelling)


def test_no_symlink_leads_out_of_the_folder(ai, files, tmp_path):
    (tmp_path / "secret.md").write_text("Classified.")
    (files / "link.md").symlink_to(tmp_path / "secret.md")
    (files / "archive").symlink_to(tmp_path)
    for name in "link", "archive/secret":
        assert "Classified" not in ai.refusal("read_memory", filename=name)
        assert "link" in ai.refusal("remember", filename=name, content="Fact.")
    assert "Classified" not in ai.list_memories(query="classified") + ai.read_all_memories()
    assert (tmp_path / "secret.md").read_text() == "Classified."


def test_files_with_no_name_of_their_own_go_by_their_file_name(ai, memory, files):
    texts = {"Garden Plan.md": "Beans.", "garden_plan.md": "Peas.", "🌱.md": "Sprouts."}
    for filename, text in texts.items():
        (files / filename).write_text(text)
    assert {file.name: memory.read(file.name).text for file in memory.list()} == texts
    assert "Garden Plan.md, garden_plan.md" in ai.refusal("remember", filename="garden-plan", content="Leeks.")
    assert len(memory.status().problems) == 3
    memory.reorganize([{"type": "merge", "source_files": list(texts), "target_filename": "garden_plan.md"}])
    assert [(file.name, file.entries) for file in memory.list()] == [("garden-plan", 3)]


def test_an_editors_save_is_seen_at_the_next_call(ai, memory, files):
    ai.remember(filename="books", content="Reading Dune.")
    ai.list_memories(query="dune")
    (files / "books.md").rename(files / "books.md~")
    (files / ".books.md.swp").write_bytes(b"\xff")
    (files / "books.md").write_text("Reading Middlemarch.")
    assert "Reading Middlemarch." in ai.list_memories(query="middlemarch")
    assert "Middlemarch" in ai.read_memory(filename="books")
    assert [file.name for file in memory.list()] == ["books"]


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(memory, files):
    (files / "pets.md").write_text("cat")
    times = (files / "pets.md").stat()
    memory.list()
    (files / "pets.md").write_text("dog")
    os.utime(files / "pets.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert memory.list()[0].first_line == "dog"


def test_a_hand_edit_is_not_overwritten_from_an_old_read(ai, files):
    ai.remember(filename="pets", content="Mia is a cat.")
    version = version_in(ai.read_memory(filename="pets"))
    with (files / "pets.md").open("a") as file:
        file.write("Rex is a dog.\n")
    assert "has changed" in ai.refusal("update_memory", filename="pets", content="Mia is old.", version=version)
    assert "Rex is a dog." in (files / "pets.md").read_text()


def test_a_deletion_outside_is_a_change_that_can_be_undone(memory, files):
    (files / "pets.md").write_bytes(b"Mia is a cat.\r\n")
    memory.list()
    (files / "pets.md").unlink()
    latest = memory.changes()[0]
    assert (latest.client, latest.files[0].kind) == ("outside", "deleted")
    memory.undo(latest.number)
    assert (files / "pets.md").read_bytes() == b"Mia is a cat.\r\n"


def test_a_large_memory_that_is_watched_sees_outside_edits(memory, files):
    def eventually(query, total):
        deadline = time.monotonic() + 30
        while memory.search(query).total != total:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    for number in range(510):
        (files / f"topic-{number}.md").write_text("Filler.")
    with memory.watching():
        eventually("filler", 510)
        (files / "topic-1.md").write_text("A walrus.")
        eventually("walrus", 1)
        (files / "archive").mkdir()
        (files / "archive/chat.md").write_text("Another walrus.")
        eventually("walrus", 2)
        (files / "topic-1.md").unlink()
        eventually("walrus", 1)


@pytest.mark.parametrize(
    "text", ["---\ndescription: Trip: Lisbon\n---\nTram 28.\n", "---\ndescription: Lisbon\nTram 28."]
)
def test_a_header_that_does_not_parse_is_plain_text(ai, files, text):
    (files / "trip.md").write_text(text)
    assert "Lisbon" in ai.list_memories()
    assert "Tram 28." in ai.list_memories(query="tram")
    ai.remember(filename="trip", content="Pastries in Belém.")
    assert (files / "trip.md").read_text(encoding="utf-8").startswith(text)


def test_a_write_keeps_the_header_as_typed_and_the_files_mode(ai, files):
    header = "---\n# my comment\nzip: 01234\ncountry: NO\n"
    (files / "home.md").write_text(f"{header}---\nText.\n")
    (files / "home.md").chmod(0o640)
    ai.remember(filename="home", content="More.", pinned=True)
    assert no_ids((files / "home.md").read_text()) == f"{header}pinned: true\n---\nText.\n\n## 2026-03-02\nMore.\n"
    assert stat.S_IMODE((files / "home.md").stat().st_mode) == 0o640


def test_reading_changes_no_file(ai, files):
    (files / "pets.md").write_bytes(b"\xef\xbb\xbf## 2 March 2026\r\nMia")
    before = (files / "pets.md").stat()
    ai.list_memories(), ai.list_memories(query="mia"), ai.read_all_memories(), ai.get_status()
    after = (files / "pets.md").stat()
    assert (after.st_mtime_ns, after.st_ino, os.listdir(files)) == (
        before.st_mtime_ns,
        before.st_ino,
        ["pets.md"],
    )


def test_a_private_file_stays_private_under_a_new_name(ai, files):
    ai.remember(filename="secret", content="The key is under the mat.")
    (files / "secret.md").chmod(0o600)
    ai.reorganize(operations=[{"type": "rename", "old_filename": "secret", "new_filename": "keys"}])
    assert stat.S_IMODE((files / "keys.md").stat().st_mode) == 0o600


def test_a_byte_order_mark_is_no_part_of_the_text_and_stays_with_the_file(memory, files):
    (files / "pets.md").write_bytes(b"\xef\xbb\xbf## 2026-03-01\nMia is a cat.\n")

    memory.remember("pets", "Rex is a dog.", description="Animals")
    memory.reorganize([{"type": "rename", "old_filename": "pets", "new_filename": "animals"}])

    assert memory.read("animals").text.startswith("---")
    assert (files / "animals.md").read_bytes() == b"\xef\xbb\xbf" + memory.read("animals").text.encode()


def test_a_history_that_has_byte_order_marks_in_its_texts_is_migrated(tmp_path):
    before, after = "\ufeff# Pets\n\n## 2026-03-01\nMia is a cat.\n", "\ufeff# Pets\n\n## 2026-03-01\nMia is a tabby.\n"
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory/pets.md").write_bytes(after.encode())
    with closing(Database(tmp_path / "system/history.sqlite", MIGRATIONS[:2])) as old, old.write() as db:
        db.execute("INSERT INTO files VALUES ('pets.md', ?, ?, NULL)", (version_of(after), after))
        db.execute("INSERT INTO changes (at, client, action) VALUES (0, 'claude', 'update')")
        db.execute("INSERT INTO edits VALUES (1, 'pets.md', 'changed', NULL, 2, ?, NULL)", (delta(after, before),))

    with Memory(tmp_path) as memory:
        assert [change.number for change in memory.changes(name="pets")] == [1]
        memory.undo(1)

    assert (tmp_path / "memory/pets.md").read_bytes() == before.encode()


def test_the_files_of_a_subfolder_whose_drive_is_away_are_not_deleted(memory, files, tmp_path, monkeypatch):
    memory.create_folder("nas")
    change = memory.remember("nas/plan", "Plant the beans.").change
    with monkeypatch.context() as mounted:
        mounted.setattr("os.path.ismount", lambda place: Path(place) == files / "nas")
        memory.list()

    (files / "nas/plan.md").rename(tmp_path / "plan.md")

    assert any("drive at nas/" in problem for problem in memory.status().problems)
    assert memory.changes()[0].number == change
    with pytest.raises(Unreadable, match="drive"):
        memory.remember("nas/other", "This would be hidden once the drive is back.")

    (files / "nas").rmdir()
    assert [each.name for each in history.deleted(memory.view)] == ["nas/plan"]
