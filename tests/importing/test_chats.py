import json

import pytest

from memfabric import Memory
from memfabric.importing import entries as importing_entries
from tests.importing.samples import (
    JANUARY_5,
    chatgpt_chat,
    claude_chat,
    contents,
    entries,
    names,
    texts,
    zipped,
)

LISBON = "archive/2026-01-05-lisbon"


def test_a_chatgpt_export_in_parts_has_true_counts_and_adds_nothing_twice(memory, upload):
    export = zipped(
        {
            "conversations-000.json": [chatgpt_chat("a", "Lisbon", "Where to eat?", "Try Tasca Azul.")],
            "conversations-001.json": [
                chatgpt_chat("b", None, "Hi", time=None),
                chatgpt_chat("c", "Blank"),
                7,
            ],
            "chat.html": "<html>Every chat again</html>",
            "file-2.md": "An attachment.",
            "user.json": {"id": "user-1"},
            "file-1.png": b"\x89PNG",
        }
    )
    report = upload("export.zip", export)
    assert (report.format, report.archive_files_created, report.entries_added) == (
        "ChatGPT conversations",
        2,
        3,
    )
    assert {skip.what for skip in report.skipped if skip.reason} == {
        "the chat “Blank”",
        "conversations-001.json, item 3",
        "chat.html",
        "user.json",
        "file-2.md",
        "file-1.png",
    }
    assert entries(memory, LISBON) == [
        ("2026-01-05", "User", "Where to eat?"),
        ("2026-01-05", "ChatGPT", "Try Tasca Azul."),
    ]
    assert entries(memory, "archive/untitled-chat") == [("", "User", "Hi")]
    assert names(memory) == []

    before = contents(memory)
    again = upload("export.zip", export)
    assert (again.id, again.entries_added, again.entries_known) == (None, 0, 3)
    assert contents(memory) == before


def test_only_what_was_said_on_the_branch_shown_is_kept(memory, upload):
    picture = {"content_type": "multimodal_text", "parts": [{"content_type": "image_asset_pointer"}, "This?"]}
    chat = chatgpt_chat(
        "a",
        "Lisbon",
        {"content": picture},
        {"recipient": "python", "content": {"content_type": "code", "text": "look()"}},
        {"author": {"role": "tool"}, "content": {"content_type": "text", "parts": ["42"]}},
        {"recipient": "bio", "content": {"content_type": "text", "parts": ["Likes trams."]}},
        {"metadata": {"is_visually_hidden_from_conversation": True}, "content": {"parts": ["Context"]}},
        "A tram.",
    )
    chat["mapping"]["retry"] = chatgpt_chat("", "", "?", "A bus.")["mapping"]["n1"]
    upload("conversations.json", [chat])
    assert texts(memory, LISBON) == ["[image]\n\nThis?", "Likes trams.", "A tram."]


def test_a_claude_export_keeps_pasted_text_but_not_thinking(memory, upload):
    chat = claude_chat("a", "Lisbon", "Sum this up", "Hmm. Trams.")
    question, answer = chat["chat_messages"]
    question["attachments"] = [{"file_name": "paste.txt", "extracted_content": "All about trams"}]
    del question["content"]
    answer["content"] = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Trams."}]
    assert upload("data.zip", zipped({"conversations.json": [chat]})).format == "Claude conversations"
    assert entries(memory, LISBON) == [
        ("2026-01-05", "User", "Sum this up"),
        ("2026-01-05", "User attached paste.txt", "All about trams"),
        ("2026-01-05", "Claude", "Trams."),
    ]


@pytest.mark.parametrize("chat", [chatgpt_chat, claude_chat])
def test_two_chats_with_one_title_stay_apart_and_each_grows_in_its_own_file(memory, upload, chat):
    upload("c.json", [chat("a", "Lisbon", "yes"), chat("b", "Lisbon", "yes")])
    report = upload("c.json", [chat("b", "Renamed", "yes", "Sure?", "yes"), chat("a", "Lisbon", "yes")])
    assert (report.archive_files_created, report.archive_files_extended, report.entries_added) == (0, 1, 2)
    assert texts(memory, LISBON) == ["yes"]
    assert texts(memory, f"{LISBON}-2") == ["yes", "Sure?", "yes"]


def test_a_chat_is_found_again_after_its_file_is_renamed(memory, upload):
    upload("c.json", [chatgpt_chat("a", "Lisbon", "Hi")])
    memory.reorganize([{"type": "rename", "old_filename": LISBON, "new_filename": "archive/portugal"}])
    upload("c.json", [chatgpt_chat("a", "Lisbon", "Hi", "Hello")])
    assert names(memory, archive=True) == ["archive/portugal"]
    assert texts(memory, "archive/portugal") == ["Hi", "Hello"]


def test_turns_get_the_users_date_and_a_new_time_zone_repeats_nothing(memory, upload):
    export = [chatgpt_chat("a", "Lisbon", "Hi", time=JANUARY_5 - 9 * 3600)]
    with Memory(memory.data_dir, timezone="America/Los_Angeles") as in_california:
        upload("c.json", export, to=in_california)
    assert upload("c.json", export).entries_added == 0
    assert entries(memory, "archive/2026-01-04-lisbon") == [("2026-01-04", "User", "Hi")]


@pytest.mark.parametrize("title", ["../../x", "🌱", "con", "a\n---\npinned: true\n## b", "長" * 500, "\ud83d\0"])
def test_any_title_gives_a_plain_file_in_the_archive(memory, upload, title):
    upload("c.json", [chatgpt_chat("x\npinned: true", title, "Hi", time=None)])
    [name] = names(memory, archive=True)
    assert texts(memory, name) == ["Hi"]
    assert not memory.list(archive=True)[0].pinned


def test_half_an_emoji_costs_only_itself_wherever_it_falls(memory, upload):
    text = "🎉\\ud83d" * 9000
    upload("c.json", [chatgpt_chat("a", "Lisbon", "a\ud83d b\ude00 c\0", text)])
    first, *rest = texts(memory, LISBON)
    assert (first, "".join(rest)) == ("a� b� c�", text)


@pytest.mark.parametrize(
    "spell",
    [
        lambda chats: "\ufeff" + json.dumps(chats, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
        lambda chats: chats[0],
        lambda chats: {"conversations": chats},
        lambda chats: zipped({"My export/conversations.json": chats, "__MACOSX/._conversations.json": b"\0"}),
        lambda chats: zipped({"part.zip": zipped({"conversations.json": chats})}),
    ],
)
def test_an_export_imports_alike_however_it_was_saved(memory, upload, spell):
    assert upload("download", spell([chatgpt_chat("a", "Lisbon", "Olá")])).skipped == ()
    assert entries(memory, LISBON) == [("2026-01-05", "User", "Olá")]


def test_a_chat_past_the_limit_of_a_file_goes_on_in_another(memory, upload, monkeypatch):
    monkeypatch.setattr(importing_entries, "MAX_ARCHIVE_BYTES", 2000)
    turns = [f"{number} {'word ' * 100}end" for number in range(8)]
    upload("c.json", [chatgpt_chat("a", "Lisbon", *turns[:5])])
    upload("c.json", [chatgpt_chat("a", "Lisbon", *turns)])
    assert names(memory, archive=True) == [LISBON, f"{LISBON}-part-2", f"{LISBON}-part-3"]
    assert [text for name in names(memory, archive=True) for text in texts(memory, name)] == turns


def test_two_chats_with_no_id_title_or_time_that_begin_alike_stay_two(upload):
    def chat(answer):
        said = [
            {"author": {"role": role}, "content": {"parts": [text]}}
            for role, text in (("user", "Hi"), ("assistant", answer))
        ]
        return {
            "title": None,
            "mapping": {"a": {"message": said[0]}, "b": {"parent": "a", "message": said[1]}},
        }

    export = [chat("Hello."), chat("Good day.")]
    report = upload("conversations.json", export)
    assert (report.archive_files_created, report.entries_added, report.entries_known) == (2, 4, 0)
    assert upload("conversations.json", export).id is None


@pytest.mark.parametrize("turn", ["    def f():\n        return 1\n    f()", "    # a comment\n    f()", "\t```\n\tx"])
def test_a_turn_keeps_the_indentation_of_its_first_line(memory, upload, turn):
    upload("conversations.json", [chatgpt_chat("c", "One", f" \n{turn}")])
    upload("conversations.json", [claude_chat("d", "Two", turn)])
    assert [texts(memory, name) for name in names(memory, archive=True)] == [[turn], [turn]]


def test_a_long_turn_keeps_the_indentation_where_it_continues(memory, upload):
    turn = "\n".join(f"    step({number})" for number in range(1500))
    upload("conversations.json", [chatgpt_chat("c", "Code", turn)])
    assert "\n".join(texts(memory, "archive/2026-01-05-code")) == turn
