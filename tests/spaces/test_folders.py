import io
import time
import zipfile

import pytest

from memfabric import Conflict, Invalid, Memory, NotFound, Unreadable
from tests.released.data import unpack
from tests.spaces.consultant import put, reply, snapshot


def names(memory, **which):
    return [file.name for file in memory.list(**which)]


def test_every_note_is_listed_found_and_read_by_its_folded_path(memory, files):
    paths = {
        "People/Maya Okafor.md": "people/maya-okafor",
        "📥/Idea.md": "📥/idea",
        "a/b/c/d/Deep.md": "a/b/c/d/deep",
        "system/rules.md": "system/rules",
        "main/x.md": "main/x",
        "all/y.md": "all/y",
        "odd.md/inner.md": "odd-md/inner",
    }
    put(files, {path: f"Mentions quokka{place}." for place, path in enumerate(paths)})
    before = snapshot(files)
    assert names(memory) == sorted(paths.values())
    for place, name in enumerate(paths.values()):
        assert memory.search(f"quokka{place}").hits[0].name == name
        assert memory.read(name).text == f"Mentions quokka{place}."
        assert name in reply(memory, "list_memories", folder=name.rpartition("/")[0])
    memory.status()
    assert snapshot(files) == before


def test_a_note_is_never_taken_for_the_rules(memory, files):
    put(files, {"system/rules.md": "The rules of chess.\n"})
    rules = memory.rules().text
    memory.undo(memory.remember("system/rules", "Castling is allowed once.").change)
    memory.remember("system/rules.md", "Pawns move forward.")
    assert "Pawns" in (files / "system/rules.md").read_text() and memory.rules().text == rules
    memory.export(archive := io.BytesIO())
    assert sorted(name for name in zipfile.ZipFile(archive).namelist() if name.endswith(".md")) == [
        "memory/system/rules.md",
        "system/rules.md",
    ]


def test_a_slash_names_a_folder_only_where_there_is_one(memory, files):
    assert memory.remember("CI/CD notes", "Deploys on Fridays.").name == "ci-cd-notes"
    memory.create_folder("ci")
    assert memory.remember("CI/CD notes", "Uses runners.").name == "ci-cd-notes"
    assert memory.remember("ci/cache/keys", "By lock file.").name == "ci/cache-keys"
    assert memory.remember("../../ci/../x", "Stays inside.").name == "ci/x"
    assert [each.name for each in memory.view.folders.all()] == ["", "ci"]


def test_a_read_takes_a_last_part_and_a_write_never_guesses(consultant):
    assert consultant.read("Style").name == "shared/style"
    assert consultant.read("oakline/budget").name == "clients/oakline/budget"
    with pytest.raises(NotFound, match="clients/northwind/budget, clients/oakline/budget"):
        consultant.read("budget")
    with pytest.raises(NotFound, match="Did you mean shared/style"):
        consultant.delete("style")
    saved = reply(consultant, "remember", filename="style", content="Wears hats.")
    assert "in style (new file" in saved and "There is also shared/style" in saved


def test_a_new_file_goes_into_the_directory_as_it_is_spelled_and_each_folder_has_an_archive(consultant, files):
    consultant.remember("clients/northwind/contacts", "Ida runs it.")
    move = {"type": "rename", "old_filename": "shared/style", "new_filename": "shared/archive/style"}
    consultant.reorganize([move])
    assert {"Clients/Northwind/contacts.md", "Shared/archive/Style.md"} <= snapshot(files).keys()
    assert names(consultant, archive=True) == names(consultant, folder="shared/archive") == ["shared/archive/style"]
    assert "shared/archive/style" in reply(consultant, "list_memories", folder="shared/archive")


def test_the_listing_has_a_line_for_each_folder_and_pages_reach_them_all(memory, files):
    put(
        files,
        {f"Daily/2026-01-{day:02}.md": "Rain." for day in range(1, 29)} | {"pictures/a.png": "", "pets.md": "Cat."},
    )
    (files / "Inbox").mkdir()
    listing = reply(memory, "list_memories")
    assert "daily/ (28): daily/2026-01-" in listing and "inbox/ (empty)" in listing and "pictures" not in listing
    assert listing.count("daily/2026") == 3 and "1 topic in main" in listing
    put(files, {f"f{number}/note.md": "Text." for number in range(60)})
    both = reply(memory, "list_memories") + reply(memory, "list_memories", page=2)
    assert all(f"f{number}/ (1)" in both for number in range(60))
    assert "There is no folder 'dayly'" in reply(memory, "list_memories", folder="dayly")


def test_what_the_ignore_file_names_does_not_exist_and_is_not_taken_for_deleted(consultant, files):
    consultant.remember("therapy/sessions", "Moved to Tuesdays.")
    (files / ".memfabricignore").write_bytes("\ufeff# Private\r\ntherapy/\r\nsecret-*\r\n".encode())
    put(files, {".trash/old.md": "Quill again."})
    for tool, arguments in ("list_memories", {}), ("list_memories", {"query": "Quill"}), ("get_status", {}):
        assert not {"therapy", "Mondays", "trash"} & set(reply(consultant, tool, **arguments).replace("/", " ").split())
    assert consultant.changes(name="therapy/sessions") == []
    with pytest.raises(NotFound):
        consultant.read("Therapy/Sessions.md")
    with pytest.raises(Invalid, match="memfabricignore"):
        consultant.remember("secret-plan", "Would vanish.")
    (files / ".memfabricignore").unlink()
    assert "Tuesdays" in consultant.read("sessions").text
    assert "deleted" not in {touch.kind for change in consultant.changes() for touch in change.files}


def test_a_hook_follows_the_ignore_file_at_once_however_large_the_memory(memory, files):
    put(files, {f"Diary/{number}.md": "Private." for number in range(510)})
    assert len(memory.list()) == 510
    (files / ".memfabricignore").write_text("Diary")
    with Memory(memory.data_dir, nonblocking=True) as nonblocking:
        assert nonblocking.list() == []


def test_an_ignore_file_that_cannot_be_read_shows_nothing(consultant, files):
    (files / ".memfabricignore").write_text("Therapy/", encoding="utf-16")
    with pytest.raises(Unreadable, match="UTF-8"):
        consultant.read("therapy/sessions")


def test_a_linked_folder_is_not_followed_and_cannot_be_given(memory, files, tmp_path):
    put(tmp_path, {"outside/secret.md": "Not ours."})
    (files / "Linked").symlink_to(tmp_path / "outside")
    assert memory.list() == [] and "symbolic link" in reply(memory, "get_status")
    assert memory.remember("linked/new", "Stays inside.").name == "linked-new"
    for attempt in lambda: memory.as_client("x", spaces=["linked"]), lambda: memory.create_folder("linked/sub"):
        with pytest.raises(Invalid, match="symbolic link"):
            attempt()
    assert list(snapshot(tmp_path / "outside")) == ["secret.md"]


def test_a_data_dir_within_the_memory_dir_is_no_part_of_it(tmp_path):
    with Memory(tmp_path / "vault/memfabric", memory_dir=tmp_path / "vault") as memory:
        memory.remember("pets", "A cat.")
        assert names(memory) == ["pets"]


def test_an_upgrade_shows_no_folder_until_the_owner_lets_it_in(tmp_path):
    with Memory(unpack("7436492", tmp_path / "released")) as memory:
        assert not memory.search("diary").hits and "private/diary" not in names(memory)
        assert "memfabric space include Private" in reply(memory, "get_status")
        put(memory.memory_dir, {"Later/note.md": "Made after the upgrade."})
    with Memory(tmp_path / "released") as memory:
        assert "later/note" in names(memory) and "private/diary" not in names(memory)
        with pytest.raises(Invalid, match="space include"):
            memory.create_folder("private")
        assert memory.view.folders.include("private") == ["Private"]
        assert "private/diary" in names(memory) and memory.view.folders.held_back() == []


def test_a_server_follows_a_folder_that_is_moved(memory, files):
    put(files, {f"Old/{number}.md": "Text." for number in range(510)})
    with memory.watching():
        assert len(names(memory, folder="old")) == 510
        (files / "Old").rename(files / "New")
        deadline = time.monotonic() + 60
        while names(memory, limit=1) != ["new/0"] and time.monotonic() < deadline:
            time.sleep(0.1)
        assert names(memory, limit=1) == ["new/0"]


def test_an_ignore_file_that_hides_the_home_is_named(memory, files):
    (files / ".memfabricignore").write_text("/*.md")
    assert "hides this connection's home (main)" in reply(memory, "get_status")
    assert "hidden by .memfabricignore" in reply(memory, "remember", filename="pets", content="A cat.")


def test_the_ignore_file_knows_gits_character_classes(memory, files):
    for name in ("2026-diary", "pets"):
        memory.remember(name, "A fact.")

    (files / ".memfabricignore").write_text("[[:digit:]]*.md\n")
    assert names(memory) == ["pets"]

    (files / ".memfabricignore").write_text("[[:punct:]]*.md\n")
    with pytest.raises(Unreadable, match=r"\[:punct:\]"):
        memory.list()


def test_the_released_list_of_held_back_folders_moves_to_the_ignore_file(tmp_path):
    Memory(tmp_path).close()
    for folder in ("Diary [old]", "Work"):
        (tmp_path / "memory" / folder).mkdir()
        (tmp_path / "memory" / folder / "notes.md").write_text("A fact.\n")
    (tmp_path / "memory/.memfabricignore").write_text("*.draft.md")
    (tmp_path / "system/held-back.json").write_text('["Diary [old]"]')

    with Memory(tmp_path) as memory:
        assert names(memory) == ["work/notes"]
        assert memory.view.folders.include("diary-old") == ["Diary [old]"]
    with Memory(tmp_path) as memory:
        assert names(memory) == ["diary-old/notes", "work/notes"]
    assert (tmp_path / "memory/.memfabricignore").read_text().startswith("*.draft.md\n")


def test_two_spellings_that_differ_in_punctuation_do_not_share_a_folder(memory):
    name = memory.create_folder("people/ann.lee@x.com")

    for again in ("people/ann.lee@x.com", "People/Ann.Lee@x.com", name):
        assert memory.create_folder(again) == name
    with pytest.raises(Conflict, match=r"made for 'ann\.lee@x\.com'"):
        memory.create_folder("people/ann_lee@x.com/notes")
