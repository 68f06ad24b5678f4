"""The transcripts of Claude Code and Codex. The samples are invented."""

import json

import pytest

from memfabric import transcripts
from memfabric.importing.sources import Passage
from memfabric.importing.turns import archive_turns
from tests.importing.samples import contents, entries, names, texts

AT = "2026-01-05T10:00:00.000Z"
SESSION = "7b1e0c52-0000-4000-8000-000000000001"
TURNS = ["Use PASSWORD=hunter2abc <private>my diagnosis</private>for now", "Done."]


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def claude_code(*turns):
    def row(number, role, content, **more):
        common = {"sessionId": SESSION, "cwd": "/home/ines/shop", "timestamp": AT, "uuid": f"u{number}"}
        return {"type": role, "message": {"role": role, "content": content}, **common, **more}

    return lines(
        {"type": "file-history-snapshot", "snapshot": {}},
        row("m", "user", "A caveat.", isMeta=True),
        *(row(n, "assistant" if n % 2 else "user", [{"type": "text", "text": text}]) for n, text in enumerate(turns)),
        row("t", "user", [{"type": "tool_result", "content": "A file's text."}]),
    )


def codex(*turns, older=False):
    def event(number, text):
        if older:
            return {"type": "agent_message" if number % 2 else "user_message", "message": text}
        item = {
            "type": "AgentMessage" if number % 2 else "UserMessage",
            "content": [{"text": text}],
            "id": f"i{number}",
        }
        return {"type": "item_completed", "item": item}

    injected = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "<environment_context>"}]}
    return lines(
        {"timestamp": AT, "type": "session_meta", "payload": {"id": SESSION, "cwd": "C:\\code\\shop"}},
        {"timestamp": AT, "type": "response_item", "payload": injected},
        *({"timestamp": AT, "type": "event_msg", "payload": event(*each)} for each in enumerate(turns)),
    )


AGENTS = [("claude-code", claude_code), ("codex", codex), ("codex", lambda *turns: codex(*turns, older=True))]


@pytest.mark.parametrize(("agent", "transcript"), AGENTS)
def test_a_session_is_archived_masked_and_gains_only_its_new_turns(memory, upload, agent, transcript):
    assert upload("session.jsonl", transcript(*TURNS)).skipped == ()
    [(day, speaker, said), reply] = entries(memory, f"archive/2026-01-05-{agent}-in-shop")
    assert (day, speaker, reply) == ("2026-01-05", "User", ("2026-01-05", "Assistant", "Done."))
    stored = b"".join(contents(memory).values())
    assert "[masked]" in said and b"hunter2" not in stored and b"diagnosis" not in stored
    assert upload("renamed.jsonl", transcript(*TURNS, "Thanks")).entries_added == 1


@pytest.mark.parametrize("since", ["nothing", "delete", "purge"])
def test_a_session_that_the_hooks_captured_does_not_come_twice(memory, upload, since):
    name = f"archive/shop-claude-code-0a1b2c{transcripts.chat_id(SESSION)}"
    archive_turns(memory.view, name, [Passage("Hi", "User", AT)])
    if since != "nothing":
        getattr(memory, since)(name)
    report = upload("session.jsonl", claude_code("Hi", "Hello"))
    if since == "nothing":
        assert (names(memory, archive=True), texts(memory, name)) == ([name], ["Hi", "Hello"])
    else:
        assert (names(memory, archive=True), len(report.skipped)) == ([], 1)


def test_a_projects_folder_gives_notes_and_sessions_and_all_that_it_says_to_import_alone_can_be(
    memory, folder, tmp_path
):
    files = {
        f"projects/-home-ines-shop/{SESSION}.jsonl": claude_code("Hi") + '{"type":"assist',
        "projects/-home-ines-shop/memory/MEMORY.md": "No mocks.",
        "history.jsonl": lines({"display": "Hi"}),
        "CLAUDE.md": "Be brief.",
    }
    report = folder(files)
    assert (names(memory), len(names(memory, archive=True))) == (["shop-memory"], 2)  # One is the record.
    assert sorted(skip.what.rpartition(".")[2] for skip in report.skipped) == ["jsonl", "jsonl, line 5", "md"]
    [alone] = [skip.what for skip in report.skipped if "alone" in skip.reason]
    assert memory.import_file(tmp_path / "source" / alone).entries_added == 1
