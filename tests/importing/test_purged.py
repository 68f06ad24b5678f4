"""What was purged stays out when its source is imported again, and nothing of it is kept for that."""

import io

import pytest

from memfabric import Memory
from memfabric.importing.sources import Passage
from tests.importing.samples import chatgpt_chat, claude_chat, contents, entries, names, zipped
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
def test_purged_text_stays_out_and_what_is_new_comes_in(memory, upload, name, before_purge):
    report = upload(name, SOURCES[name]())
    if before_purge == "undo":
        memory.undo_import(report.id)
    elif before_purge == "rename":
        [file] = memory.search(SECRET).files
        memory.reorganize([{"type": "rename", "old_filename": file, "new_filename": f"{file[:12]}-moved"}])
    memory.purge_text(SECRET)
    assert not traces_of(SECRET, memory.data_dir)
    assert (upload(name, SOURCES[name]()).id is None) == (before_purge != "undo")
    for _ in range(2):
        upload(name, SOURCES[name](NEWS))
        assert holds(memory, NEWS) == 1 and not traces_of(SECRET, memory.data_dir)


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
    folder({"Home.md": later})
    assert holds(memory, NEWS) == 1 and not traces_of(SECRET, memory.data_dir)


@pytest.mark.parametrize("heading", ["2026-01-02", SECRET])
def test_a_new_entry_after_a_purged_one_keeps_its_date(memory, folder, heading):
    log = f"## 2026-01-01\nOne.\n\n## {heading}\nKey {SECRET}\n"
    folder({"Log.md": log})
    memory.purge_text(SECRET, entries=True)
    folder({"Log.md": f"{log}\n## 2026-01-03\n{NEWS}\n"})
    assert entries(memory, "log") == [("2026-01-01", "", "One."), ("2026-01-03", "", NEWS)]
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


@pytest.mark.parametrize("latest", [False, True])
def test_a_session_that_is_sent_again_does_not_bring_it_back(memory, latest):
    turns = [Passage(text, "User") for text in ("Hi", f"The key is {SECRET}", NEWS)]
    memory.archive_turns("chat", turns[:2], latest=latest)
    memory.purge_text(SECRET)
    assert memory.archive_turns("chat", turns, latest=latest).added == 1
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
