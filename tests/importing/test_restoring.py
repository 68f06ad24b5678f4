import io
import os
import zipfile

import pytest

from memfabric import Invalid, Memory
from tests.importing.samples import contents, names, texts, write, zipped

FILES = {
    "Garden Plan.md": b"\xef\xbb\xbf# Garden\r\n\r\n## 2026-01-05\r\nFigs. [[Me]]",
    "garden-plan.md": b"Its twin.\n",
    "me.md": b"---\npinned: true\n---\nAllergic to nuts.\n",
    "🌱.md": b"",
    "huge.md": b"word " * 300_000,
    "cafes.md": b"Caf\xe9 Nord",
    "Pictures/photo.png": b"\x89PNG\0",
    "archive/Old Chat.md": b"## 2025-01-01 User\nHi\n",
}


@pytest.fixture
def old(tmp_path):
    with Memory(tmp_path / "old") as memory:
        write(memory.memory_dir, FILES)
        write(memory.data_dir, {"system/rules.md": b"is_onboarded: true\r\n- Be brief.\r\n"})
        for path in FILES:
            os.utime(memory.memory_dir / path, (1e9, 1e9))
        yield memory


def download(memory):
    memory.export(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("as_zip", [True, False])
def test_an_empty_memory_is_restored_byte_for_byte_with_its_times(memory, files, old, upload, as_zip):
    def restore():
        return upload("backup.zip", download(old)) if as_zip else memory.import_file(old.data_dir)

    report = restore()
    assert contents(memory) == contents(old)
    assert {(files / path).stat().st_mtime for path in FILES} == {1e9}
    assert (report.topics_created, report.archive_files_created, report.attachments, report.skipped) == (5, 1, 2, ())
    again = restore()
    assert (again.id, again.topics_created, again.skipped) == (None, 0, ())


def test_a_dry_run_restores_nothing(memory, old, upload):
    before = contents(memory)
    assert upload("backup.zip", download(old), dry_run=True).topics_created == 5
    assert contents(memory) == before


def test_an_interrupted_restore_is_completed(memory, files, old, upload):
    write(files, {"Garden Plan.md": FILES["Garden Plan.md"]})
    upload("backup.zip", download(old))
    assert contents(memory) == contents(old)


def test_a_memory_in_use_keeps_its_entries_its_rules_and_its_pins(memory, old, upload):
    memory.remember("garden-plan", "Leeks.")
    before = contents(memory)
    report = upload("backup.zip", download(old))
    assert contents(memory)["rules"] == before["rules"]
    assert sorted(texts(memory, "garden-plan")) == ["Figs. [[Me]]", "Its twin.", "Leeks."]
    assert not any(file.pinned for file in memory.list())
    assert texts(memory, "me") == ["Allergic to nuts."]
    assert {skip.what for skip in report.skipped} == {"system/rules.md"}
    assert upload("backup.zip", download(old)).id is None


def test_rules_that_the_user_wrote_survive_a_restore(memory, old, upload):
    memory.edit_rules(memory.rules().text + "- Mine.\n")
    assert [skip.what for skip in upload("backup.zip", download(old)).skipped] == ["system/rules.md"]
    assert memory.rules().added_lines == ["- Mine."]


def test_a_rezipped_download_reports_what_it_lacks_and_keeps_its_status_out(memory, upload):
    backup = {
        "copy/memory/pets.md": "A cat.",
        "copy/system/status.json": {"last_download": 1.0},
        "copy/LEFT-OUT.txt": "These files could not be read:\nbooks.md: Permission denied",
    }
    [skip] = upload("copy.zip", zipped(backup)).skipped
    assert (skip.what, "Permission denied" in skip.reason, names(memory)) == ("books.md", True, ["pets"])
    assert "last_download" not in (memory.data_dir / "system" / "status.json").read_text()


def test_undoing_a_restore_names_the_files_that_history_never_held(memory, old, upload):
    before = contents(memory)
    undone = memory.undo_import(upload("backup.zip", download(old)).id)
    assert [each.what for each in undone.left] == ["Pictures/photo.png", "cafes.md"]
    assert contents(memory) == before | {path: FILES[path] for path in ("Pictures/photo.png", "cafes.md")}


def test_a_disk_that_ignores_case_gets_both_of_two_files_that_differ_only_in_it(memory, upload, monkeypatch):
    monkeypatch.setattr("memfabric.importing.restore._ignores_case", lambda root: True)
    backup = zipped({"memory/Plan.md": "Figs.", "memory/plan.md": "Leeks.", "memory/Plan 2.md": "Kale."})
    before = contents(memory)
    report = upload("backup.zip", backup)
    assert contents(memory) == before | {"plan.md": b"Leeks.", "Plan 2.md": b"Kale.", "plan-3.md": b"Figs."}
    assert "plan-3.md" in report.notices[0]
    assert upload("backup.zip", backup).id is None


def test_files_that_differ_only_in_case_both_come_back_on_this_disk(memory, files, upload):
    upload("backup.zip", zipped({"memory/Plan.md": "Figs.", "memory/plan.md": "Leeks."}))
    assert sorted(file.read_text() for file in files.iterdir() if file.is_file()) == ["Figs.", "Leeks."]


def zipped_without_saying(encoding, path, content):
    """As Info-ZIP and macOS write UTF-8 names, and older Windows those in its code page."""
    name = path.encode(encoding)
    return zipped({"x" * len(name): content}).replace(b"x" * len(name), name)


@pytest.mark.parametrize("name", ["Café Zoë.md", "旅行计划.md"])
def test_names_in_a_zip_that_states_no_encoding_are_utf_8(memory, upload, name):
    upload("backup.zip", zipped_without_saying("utf-8", f"memory/{name}", "Figs."))
    assert contents(memory).keys() == {name, "rules"}


@pytest.mark.parametrize(("encoding", "name"), [("cp437", "Café.md"), ("cp866", "План.md")])
def test_names_in_a_code_page_that_states_no_encoding_are_refused(upload, encoding, name):
    with pytest.raises(Invalid, match=r"names that are not UTF-8\. Unzip it"):
        upload("notes.zip", zipped_without_saying(encoding, name, "Figs."))


@pytest.mark.parametrize("as_zip", [True, False])
def test_empty_folders_come_back(memory, files, old, upload, as_zip):
    (old.memory_dir / "Work" / "Next Year").mkdir(parents=True)
    upload("backup.zip", download(old)) if as_zip else memory.import_file(old.data_dir)
    assert (files / "Work" / "Next Year").is_dir()


def test_an_attachment_of_the_same_name_is_not_overwritten(memory, files, old, upload):
    write(files, {"Pictures/photo.png": b"mine!"})
    assert [skip.what for skip in upload("backup.zip", download(old)).skipped] == ["Pictures/photo.png"]
    assert contents(memory)["Pictures/photo.png"] == b"mine!"


def test_a_confined_download_has_no_attachments_and_no_download_has_what_is_ignored_or_linked(old, tmp_path):
    write(old.memory_dir, {".memfabricignore": "*.key", "Pictures/house.key": "x"})
    (old.memory_dir / "link.pdf").symlink_to(write(tmp_path, {"private.pdf": "x"}) / "private.pdf")

    def attachments(memory):
        held = zipfile.ZipFile(io.BytesIO(download(memory))).namelist()
        return [name for name in held if not name.endswith((".md", "/"))]

    assert attachments(old) == ["memory/Pictures/photo.png"]
    assert attachments(old.as_client("agent", spaces=["pictures"])) == []
