from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from memfabric import Conflict, Memory, NotFound, StorageError
from memfabric.importing.undo import has_anything_to_undo
from memfabric.store import disk
from tests.importing.samples import chatgpt_chat, contents, names, texts

CHATS = [chatgpt_chat(f"c{number}", f"Chat {number}", "Hi", time=None) for number in range(45)]


def test_a_dry_run_changes_nothing_and_counts_as_the_import_does(memory, upload):
    export = [
        *CHATS,
        chatgpt_chat("c0", "Chat 0", "Hi", "Again"),
        chatgpt_chat("d", "Chat 1", "Hi", time=None),
    ]
    before = contents(memory)
    rehearsed = upload("c.json", export, dry_run=True)
    assert (contents(memory), memory.changes()) == (before, [])
    assert (rehearsed.archive_files_created, rehearsed.entries_added, rehearsed.entries_known) == (46, 47, 1)
    assert rehearsed == replace(upload("c.json", export), id=None, dry_run=True)


def test_others_can_write_between_an_imports_changes(memory, upload):
    told = []
    with Memory(memory.data_dir) as server, ThreadPoolExecutor() as pool:

        def meanwhile(done, total):
            if total:
                told.append((done, total))
                pool.submit(server.remember, "diary", f"Entry {done}.").result()

        report = upload("c.json", CHATS, progress=meanwhile)
    assert told == [(20, 45), (40, 45), (45, 45)]
    assert [change.batch for change in memory.changes()] == [None, report.id] * 3


def test_undo_takes_back_all_of_an_import_and_only_that(memory, upload):
    upload("c.json", CHATS[:1])
    before = contents(memory)
    export = [chatgpt_chat("c0", "Chat 0", "Hi", "More"), *CHATS[1:]]
    report = upload("c.json", export)
    undone = memory.undo_import(report.id)
    assert (contents(memory), len(undone.files), undone.left) == (before, 45, ())
    with pytest.raises(Conflict, match="Nothing of import"):
        memory.undo_import(report.id)
    assert upload("c.json", export).entries_added == 45


def test_undo_keeps_later_entries_and_names_what_it_cannot_take_back(memory, folder):
    report = folder({f"{name}.md": f"About {name}." for name in ("added", "edited", "renamed", "deleted", "same")})
    memory.remember("added", "Later.")
    edit = memory.update("edited", "Around", old_text="About")
    memory.reorganize([{"type": "rename", "old_filename": "renamed", "new_filename": "moved"}])
    memory.reorganize([{"type": "delete", "filename": "deleted"}])

    undone = memory.undo_import(report.id)
    assert (undone.kept_in, [each.what for each in undone.left]) == (("added",), ["edited", "renamed"])
    assert (names(memory), texts(memory, "added")) == (["added", "edited", "moved"], ["Later."])

    memory.undo(edit.change)
    again = memory.undo_import(report.id)
    assert (again.files, [each.what for each in again.left]) == (("edited",), ["renamed"])


def test_an_unknown_import_gets_the_latest_ids(memory, upload):
    report = upload("memories.txt", "Has a cat.")
    with pytest.raises(NotFound, match=report.id):
        memory.undo_import("last")


def test_an_import_that_the_disk_stops_says_so_and_can_be_completed(memory, upload, monkeypatch):
    def full(*arguments, **options):
        raise OSError(28, "No space left on device")

    with pytest.raises(StorageError, match=r"stopped partway.*No space.*undo --import i"):
        upload("c.json", CHATS, progress=lambda done, total: total and monkeypatch.setattr(disk, "stage", full))
    monkeypatch.undo()
    report = upload("c.json", CHATS)
    assert (report.entries_known, report.entries_added) == (20, 25)


def test_two_imports_of_one_export_at_once_add_each_chat_once(memory, upload):
    upload("c.json", CHATS, progress=lambda done, total: total and upload("c.json", CHATS))
    assert len(names(memory, archive=True)) == 45


def test_a_skip_can_be_printed_whatever_its_title(upload):
    [skip] = upload("c.json", chatgpt_chat("a", "\ud83d\x1b[2J\n" + "long " * 1000)).skipped
    assert skip.what.isprintable() and len(skip.what) <= 300


def test_an_undo_says_truly_that_it_undid_nothing_or_only_a_part(memory, folder):
    report = folder({"a.md": "Has a cat.", "b.md": "Bakes."})
    memory.update("a", "dog", old_text="cat")
    assert has_anything_to_undo(memory.view, report.id)
    assert memory.undo_import(report.id).lines()[0] == f"Took back a part of import {report.id} in 1 file."
    again = memory.undo_import(report.id)
    assert (again.files, again.lines()[0]) == ((), f"Nothing of import {report.id} could be taken back.")
    memory.delete("a")
    assert not has_anything_to_undo(memory.view, report.id)


def test_an_undo_names_a_file_whose_history_was_purged(memory, folder):
    report = folder({"a.md": "Has a cat.\n\nThe key is zanzibar.", "b.md": "Bakes."})
    memory.purge_text("zanzibar")
    undone = memory.undo_import(report.id)
    assert set(names(memory)) == {each.what for each in undone.left} == {"a", "b"} - set(undone.files)
