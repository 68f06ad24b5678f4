import json
import shutil
import struct
from types import SimpleNamespace

import pytest

from memfabric import MemFabricError, ReadOnly, StorageError, TooLarge
from memfabric.importing.formats import records
from memfabric.store.limits import MAX_UPLOAD_BYTES, check_upload_size
from tests.importing.samples import chatgpt_chat, docx, names, pdf, zipped

CHATS = json.dumps([chatgpt_chat(f"c{number}", "Lisbon", f"Hi {number}") for number in range(60)])


def claiming(size, archive):
    """A zip whose table of contents gives every file this size."""
    head, *rows = archive.split(b"PK\1\2")
    return b"PK\1\2".join([head, *(row[:20] + struct.pack("<I", size) + row[24:] for row in rows)])


def with_a_flipped_byte(data):
    return data[:200] + bytes([data[200] ^ 0xFF]) + data[201:]


REFUSED = {
    "photo.png": (b"\x89PNG\r\n\x1a\n\0", "unknown format"),
    "table.csv": ("a,b\n1,2", "unknown format"),
    "settings.json": ({"theme": "dark"}, "unknown format"),
    "none.json": ([], "no records"),
    "manifest.json": ({"data_files": [{"filename": "memories-000.zip"}]}, "Download those"),
    "pictures.zip": (zipped({"a.png": b"1", "b.png": b"2"}), "nothing of a known format"),
    "absolute.zip": (zipped({"/x.md": "x"}), "leads outside"),
    "two-arrays.json": (CHATS + CHATS, "damaged"),
    "empty.txt": ("", "is empty"),
    "utf16.txt": ("Has a cat.".encode("utf-16"), "not UTF-8"),
    "utf16.json": (CHATS.encode("utf-16"), "not UTF-8"),
    "cut.json": (CHATS[:-30], "damaged"),
    "cut-object.json": ('{"results": [\n{"memory": "Likes tea"},\n{"mem', "damaged"),
    "cut.zip": (zipped({"conversations.json": CHATS})[:-30], "damaged"),
    "flipped.zip": (with_a_flipped_byte(zipped({"conversations.json": CHATS})), "damaged"),
    "part.zip": (zipped({"conversations-000.json": CHATS, "conversations-001.json": CHATS[:30]}), "damaged"),
    "deep.json": ("[" * 200_000, "nested too deeply"),
    "bomb.zip": (claiming(3 * 1024**3, zipped({"a.md": "a", "b.md": "b"})), "past the limit of 4,096 MB"),
    "understated.zip": (claiming(10, zipped({"a.txt": "a" * 100_000})), "damaged"),
    "bomb.docx": (claiming(1024**3, docx("a", "b")), "past the limit of 256 MB"),
    "cut.pdf": (pdf("Terms")[:200], "damaged"),
    "scan.pdf": (pdf(""), "no text"),
    "locked.pdf": (pdf("Terms", password="fig"), "password"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_imported_is_refused_by_cause_before_anything_is_written(memory, upload, name):
    content, cause = REFUSED[name]
    with pytest.raises(MemFabricError, match=cause):
        upload(name, content)
    assert memory.changes() == []


def test_a_streamed_file_may_pass_the_limit_that_one_record_may_not(upload, monkeypatch):
    monkeypatch.setattr(records, "MAX_WHOLE_FILE_BYTES", 300_000)
    assert upload("c.json", [chatgpt_chat(id, id, "word " * 10_000) for id in "abcdef"]).archive_files_created == 6
    with pytest.raises(TooLarge, match="One record"):
        upload("c.json", [chatgpt_chat("g", "Long", "word " * 70_000)])


def test_free_space_is_checked_first(memory, upload, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=33 * 1024**2))
    with pytest.raises(StorageError, match="33 MB is free"):
        upload("c.json", [chatgpt_chat("a", "Long", "word " * 100_000)])
    assert memory.changes() == []
    assert upload("memories.txt", "Has a cat.").entries_added == 1


def test_an_upload_may_have_a_gigabyte():
    check_upload_size(MAX_UPLOAD_BYTES)
    with pytest.raises(TooLarge, match="1 GB"):
        check_upload_size(MAX_UPLOAD_BYTES + 1)


def test_a_read_only_client_cannot_import(memory, upload):
    with pytest.raises(ReadOnly):
        upload("memories.txt", "Has a cat.", to=memory.as_client("viewer", read_only=True))


@pytest.mark.parametrize("path", ["memory/../../x.md", "/x.md", "..\\x.md"])
def test_a_path_that_leads_outside_a_zip_stops_no_other_file(memory, upload, path):
    [skip] = upload("notes.zip", zipped({"a.md": "Fine.", path: "x"})).skipped
    assert ("leads outside" in skip.reason, names(memory)) == (True, ["a"])


def test_a_damaged_note_or_inner_zip_stops_no_other_file(memory, upload, folder):
    long = "".join(map(str, range(3000)))
    [skip] = upload("notes.zip", with_a_flipped_byte(zipped({"a.md": long, "b.md": "Fine."}))).skipped
    assert (skip.what, "damaged" in skip.reason, names(memory)) == ("a.md", True, ["b"])
    [skip] = folder({"one.zip": zipped({"c.md": "Fine."}), "two.zip": b"PK cut"}).skipped
    assert (skip.what, names(memory)) == ("two.zip", ["b", "c"])


def test_a_file_that_stands_where_a_folder_is_needed_stops_no_other_note(memory, files, folder):
    memory.create_folder("in")
    (files / "in" / "People").write_text("Not a folder.")
    report = folder({"People/Ines.md": "A baker.", "Plan.md": "Figs."}, into="in")
    assert ([skip.what for skip in report.skipped], names(memory)) == (["People/Ines.md"], ["in/plan"])


@pytest.mark.parametrize(
    ("name", "content", "is_complete"),
    [
        ("notes.zip", zipped({"a.md": "One.", ".DS_Store": "x", "__MACOSX/._a.md": "x"}), True),
        ("notes.zip", zipped({"a.md": "One.", ".trash/b.md": "Two."}), False),
        ("chats.json", CHATS, False),
        ("lease.pdf", pdf("Terms"), False),
    ],
    ids=["litter", "hidden", "chats", "document"],
)
def test_a_report_is_complete_only_if_nothing_was_left_out(upload, name, content, is_complete):
    assert upload(name, content).is_complete == is_complete
