"""What real exports have, and no specification mentions."""

import json

import pytest

from tests.importing.samples import chatgpt_chat, claude_chat, entries, names, texts

LISBON = "archive/2026-01-05-lisbon"
ROOT = "00000000-0000-4000-8000-000000000000"


def claude_tree(*messages):
    """Each message is its id, its parent's, its sender and the minute at which it was sent. Its text is its id."""
    return claude_chat("a", "Lisbon") | {
        "chat_messages": [
            {"uuid": id, "parent_message_uuid": parent, "sender": sender, "text": id}
            | {"created_at": f"2026-01-05T10:{minute:02}:00Z"}
            for id, parent, sender, minute in messages
        ]
    }


def said(memory):
    return [(label, text) for _, label, text in entries(memory, LISBON)]


@pytest.mark.parametrize(
    ("others", "live"),
    [
        ([("edit", ROOT, "human", 5), ("reply", "edit", "assistant", 6)], ["edit", "reply"]),
        ([("retry", "ask", "assistant", 5)], ["ask", "retry"]),
        ([("more", "answer", "human", 9), ("retry", "ask", "assistant", 5)], ["ask", "answer", "more"]),
        ([("more", "not exported", "human", 5)], ["ask", "answer", "more"]),
        ([("more", "more", "human", 5)], ["ask", "answer"]),
    ],
)
def test_only_the_live_branch_of_a_claude_chat_is_kept(memory, upload, others, live):
    upload("c.json", [claude_tree(("ask", ROOT, "human", 0), ("answer", "ask", "assistant", 1), *others)])
    assert texts(memory, LISBON) == live


def test_claudes_documents_are_kept_and_its_thinking_is_not(memory, upload):
    def call(**input):
        return {"type": "tool_use", "name": "artifacts", "input": input}

    chat = claude_chat("a", "Lisbon", "Plan it", "Hmm.\n```\nThis block is not supported on your device.\n```")
    chat["chat_messages"][1]["content"] = [
        {"type": "thinking", "thinking": "Hmm."},
        call(id="p", command="create", title="Plan", type="text/markdown", content="Day 1: trams"),
        call(id="s", command="create", title="Script", type="application/vnd.ant.code", content="# fares\nsum()"),
        call(id="p", command="update", old_str="trams", new_str="ferries"),
        {"type": "tool_use", "name": "web_search", "input": {"content": "lisbon"}},
    ]
    upload("c.json", [chat])
    assert said(memory)[1:] == [
        ("Claude wrote Plan", "Day 1: trams"),
        ("Claude wrote Script", "```\n# fares\nsum()\n```"),
        ("Claude edited Plan", "ferries"),
    ]


def test_claudes_tags_of_2024_are_resolved_but_not_where_the_user_quotes_them(memory, upload):
    question = "What is <antThinking> for?"
    answer = 'Sure.\n\n<antThinking>Hmm.</antThinking>\n\n<antArtifact title="A > B">\nTrams\n</antArtifact>\n\nDone.'
    upload("c.json", [claude_chat("a", "Lisbon", question, answer)])
    assert said(memory) == [("User", question), ("Claude", "Sure.\n\nDone."), ("Claude wrote A > B", "Trams")]


def test_claudes_sample_project_is_left_out(memory, upload):
    sample = {"uuid": "p", "name": "How to", "is_starter_project": True, "docs": [{"content": "A guide."}]}
    assert [skip.what for skip in upload("projects.json", [sample]).skipped] == ["the project How to"]
    assert memory.changes() == []


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('Try <entity|["restaurant","Noma",0]>. <cite|turn0search1|turn0news2> Book.', "Try Noma. Book."),
        ('<entity|["city","S\\u00e3o Paulo"]> is big.<filecite|turn0file0>', "São Paulo is big."),
        ("See <url|the menu|https://example.com/m>.", "See the menu (https://example.com/m)."),
        ('Look.<image_group|{"query":["tram"]}> <entity|[broken>', "Look."),
        ("\ue203Open daily.\ue204 Cut off <cite|turn0", "Open daily. Cut off"),
    ],
)
def test_chatgpts_markers_are_resolved(memory, upload, written, shown):
    upload("c.json", [chatgpt_chat("a", "Lisbon", "?", written.translate(str.maketrans("<|>", "\ue200\ue202\ue201")))])
    assert texts(memory, LISBON)[1] == shown


def test_chatgpts_canvas_is_kept(memory, upload):
    def call(tool, **arguments):
        return {"recipient": f"canmore.{tool}_textdoc", "content": {"parts": [json.dumps(arguments)]}}

    made = call("create", name="Plan", type="document", content="Day 1: trams")
    edited = call("update", updates=[{"pattern": ".*", "replacement": "Day 1: ferries"}])
    upload("c.json", [chatgpt_chat("a", "Lisbon", "Plan it", made, "Change it", edited)])
    assert said(memory)[1::2] == [("ChatGPT wrote Plan", "Day 1: trams"), ("ChatGPT edited Plan", "Day 1: ferries")]


def test_a_chat_that_was_kept_out_of_memory_stays_out(memory, upload):
    chats = [chatgpt_chat(id, id, "Hi") | {"is_do_not_remember": id == "Rash"} for id in ("Lisbon", "Rash")]
    [skip] = upload("c.json", chats).skipped
    assert (names(memory, archive=True), skip.what, "kept out" in skip.reason) == ([LISBON], "the chat “Rash”", True)


def test_mem0_in_javascripts_spelling_and_at_its_default_limit(memory, upload):
    results = [{"memory": f"Fact {n}", "userId": "ines", "createdAt": "2026-01-05T10:00:00Z"} for n in range(20)]
    [skip] = upload("mem0.json", {"results": results}).skipped
    assert entries(memory, "mem0-ines")[0] == ("2026-01-05", "", "Fact 0")
    assert "higher limit" in skip.reason


def test_a_claude_block_of_an_unknown_type_is_named_and_its_turn_is_kept(memory, upload):
    chat = claude_chat("a", "Lisbon", "I fly in May", "Noted.")
    chat["chat_messages"][0]["content"] = [{"type": "voice_note", "title": "May"}]
    [skip] = upload("c.json", [chat]).skipped
    assert "Lisbon" in skip.what and "voice_note" in skip.reason
    assert texts(memory, LISBON) == ["I fly in May", "Noted."]
