"""An import does not add to a file that was purged. It names what it left out, and `force` takes it."""

import io

import pytest

from memfabric import Memory
from memfabric.importing.sources import Passage
from memfabric.importing.turns import archive_turns
from tests.importing.samples import chatgpt_chat, claude_chat, contents, names, texts, zipped
from tests.web.console.traces import traces_of

SECRET, NEWS = "zanzibar42", "Something else has happened since"


def note(*more):
    return zipped({"Home.md": "\n\n".join(["Lives in Porto.", f"Wifi:\nthe key is {SECRET}", *more]), "B.md": "Bakes."})


def mem0(*more):
    return [
        {"id": n, "memory": fact, "created_at": "2026-01-05"}
        for n, fact in enumerate([f"Key {SECRET}", "Bakes", *more], 1)
    ]


SOURCES = {
    "chatgpt.json": lambda *more: [
        chatgpt_chat("a", "Wifi", "Hi", f"Use {SECRET}.\nThen wait.", f"Is {SECRET} ok", *more)
    ],
    "claude.json": lambda *more: [claude_chat("a", "", f"My key is {SECRET}", "Noted.", *more)],
    "memories.txt": lambda *more: "\n".join([*more, "Has a cat.", f"The wifi key is {SECRET}."]),
    "mem0.json": mem0,
    "summary.json": lambda *more: [
        {"account_uuid": "u", "conversations_memory": "\n\n".join([f"Key {SECRET}.", "Bakes.", *more])}
    ],
    "vault.zip": note,
}


def holds(memory, words):
    return b"".join(contents(memory).values()).count(words.encode())


@pytest.mark.parametrize("before_purge", ["nothing", "undo", "rename"])
@pytest.mark.parametrize("name", SOURCES)
def test_purged_text_stays_out_and_what_else_is_left_out_is_named(memory, upload, name, before_purge):
    report = upload(name, SOURCES[name]())
    if before_purge == "undo":
        memory.undo_import(report.id)
    elif before_purge == "rename":
        [file] = memory.search(SECRET).files
        memory.reorganize([{"type": "rename", "old_filename": file, "new_filename": f"{file[:12]}-moved"}])
    memory.purge_text(SECRET)
    assert not traces_of(SECRET, memory.data_dir)
    report = upload(name, SOURCES[name](NEWS))
    assert report.skipped and all("purged" in skip.reason for skip in report.skipped)
    assert holds(memory, NEWS) == 0 and not traces_of(SECRET, memory.data_dir)


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("name", SOURCES)
def test_force_takes_what_was_left_out_and_later_imports_need_it_no_more(memory, upload, name, whole):
    upload(name, SOURCES[name]())
    memory.purge(*memory.search(SECRET).files) if whole else memory.purge_text(SECRET)
    forced = upload(name, SOURCES[name](NEWS), force=True)
    assert (forced.skipped, holds(memory, NEWS), bool(holds(memory, SECRET))) == ((), 1, True)
    later = upload(name, SOURCES[name](NEWS, "And again"))
    assert (later.skipped, holds(memory, NEWS), holds(memory, "And again")) == ((), 1, 1)
    memory.purge_text(SECRET)
    upload(name, SOURCES[name](NEWS))
    assert not traces_of(SECRET, memory.data_dir)


def test_a_new_line_of_the_same_length_as_a_purged_one_is_named(memory, upload):
    upload("memories.txt", "Bakes.\nMy PIN is 482913.")
    memory.purge_text("My PIN is 482913.")
    [skip] = upload("memories.txt", "Bakes.\nHas a dog, Bruno.").skipped
    assert (skip.what, texts(memory, "imported-memories")) == ("“Has a dog, Bruno.”", ["Bakes."])


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("name", SOURCES)
def test_it_stays_out_of_another_folder_and_under_another_name_of_the_source(memory, upload, name, whole):
    upload(name, SOURCES[name]())
    memory.purge(*memory.search(SECRET).files) if whole else memory.purge_text(SECRET)
    upload(name, SOURCES[name](), source="another")
    upload(name, SOURCES[name](), into="elsewhere")
    assert not traces_of(SECRET, memory.data_dir)


@pytest.mark.parametrize("name", SOURCES)
def test_a_file_that_was_purged_whole_stays_out(memory, upload, name):
    upload(name, SOURCES[name]())
    memory.purge(*memory.search(SECRET).files)
    report = upload(name, SOURCES[name]())
    assert report.id is None and "purged" in report.skipped[0].reason
    assert not traces_of(SECRET, memory.data_dir)


def test_the_name_of_a_purged_note_is_not_kept(memory, upload):
    source = zipped({f"People/{SECRET}.md": "A friend.", "B.md": "Bakes."})
    upload("v.zip", source)
    memory.purge(SECRET)
    upload("v.zip", source)
    assert names(memory) == ["b"] and not traces_of(SECRET, memory.data_dir)


@pytest.mark.parametrize(
    "later", [f"One.\n\nThe new key: {SECRET}, they say\n\nTwo.\n\n{NEWS}", f"Key {SECRET}\n\nOne.\n\nTwo.\n\n{NEWS}"]
)
def test_a_purged_line_stays_out_though_the_source_edits_or_moves_it(memory, folder, later):
    folder({"Home.md": f"One.\n\nKey {SECRET}\n\nTwo."})
    memory.purge_text(SECRET)
    assert [skip.what for skip in folder({"Home.md": later}).skipped] == ["Home.md"]
    assert not traces_of(SECRET, memory.data_dir)


def test_a_wording_that_only_the_record_has_is_purged_too(memory, folder):
    folder({"Home.md": "One.\n\nKey unknown."})
    memory.update("home", "lost", old_text="unknown")
    folder({"Home.md": f"One.\n\nKey {SECRET}."})
    assert traces_of(SECRET, memory.data_dir)
    memory.purge_text(SECRET)
    folder({})
    assert not traces_of(SECRET, memory.data_dir)


def test_a_document_is_not_known_by_a_hash_of_its_words(memory, upload):
    def headers(pin):
        upload("lease.txt", f"The door code is {pin}.\n\n" + "It rained all day. " * 400)
        return {file.read_text().split("---")[1] for file in (memory.memory_dir / "archive").iterdir()}

    first = headers(4471)
    memory.purge_text("4471")
    assert headers(4471) == first and (len(names(memory, archive=True)), holds(memory, "4471")) == (1, 0)
    with Memory(memory.data_dir.with_name("other")) as other:
        upload("lease.txt", "The door code is 9999.\n\n" + "It rained all day. " * 400, to=other)
        assert {other.read("archive/lease").text.split("---")[1]} == first


def test_a_session_that_is_sent_again_does_not_bring_it_back(memory):
    turns = [Passage(text, "User") for text in ("Hi", f"The key is {SECRET}", NEWS)]
    archive_turns(memory.view, "chat", turns[:2])
    memory.purge_text(SECRET)
    before = texts(memory, "archive/chat")
    archive_turns(memory.view, "chat", turns)
    assert texts(memory, "archive/chat") == [*before, NEWS]
    assert not traces_of(SECRET, memory.data_dir)


@pytest.mark.parametrize("whole", [False, True])
def test_what_a_backup_brought_stays_out_of_the_backup_and_of_the_export(memory, upload, whole):
    with Memory(memory.data_dir.with_name("old"), timezone="UTC") as old:
        upload("c.json", chats := SOURCES["chatgpt.json"](), to=old)
        old.export(backup := io.BytesIO())
    upload("b.zip", backup.getvalue())
    memory.purge("archive/2026-01-05-wifi") if whole else memory.purge_text(SECRET)
    assert (upload("b.zip", backup.getvalue()).id, upload("c.json", chats).id) == (None, None)
    assert not traces_of(SECRET, memory.data_dir)
