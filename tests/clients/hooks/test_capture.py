import hashlib
import json
import shutil
from datetime import date

import pytest

from memfabric.clients import places
from memfabric.errors import StorageError
from memfabric.settings import own_folder


def text(words):
    return [{"type": "text", "text": words}]


def test_nothing_is_archived_without_opting_in(session, archived):
    session.says("user", "Hello")

    assert session.stop("Hi", capturing=False) == "" and archived() == []


def test_only_what_the_two_said_is_archived(session, memory, archived):
    session.record(type="file-history-snapshot", snapshot={})
    session.says("user", "Caveat: local commands", isMeta=True)
    session.says("user", "<local-command-stdout>Cleared</local-command-stdout>")
    session.says("user", [*text("<ide_opened_file>a.py</ide_opened_file>"), *text("Why is <b>größe</b> wrong?")])
    session.says("assistant", [{"type": "thinking", "thinking": "Hmm"}])
    session.says("assistant", [{"type": "tool_use", "name": "Read", "input": {"file_path": ".env"}}])
    session.says("user", [{"type": "tool_result", "content": text("The file's text")}])
    session.says("assistant", text("A subagent's report"), isSidechain=True)
    session.says("user", "A task has ended", origin={"kind": "task-notification"})
    session.record(type="attachment", attachment={"type": "queued_command", "prompt": "And be brief."})
    session.says("user", text("[Request interrupted by user]"))
    session.says("user", "A summary of the above", isCompactSummary=True)
    session.says("assistant", text("It is rounded twice."))

    assert session.stop("It is rounded twice.") == ""

    assert archived() == [
        ("User", "Why is <b>größe</b> wrong?"),
        ("User", "And be brief."),
        ("Assistant", "It is rounded twice."),
    ]
    (hit,) = memory.search("rounded").hits
    assert hit.name.startswith("archive/shop-claude-code-") and hit.entry.date == date(2026, 3, 1)
    assert memory.changes()[0].client == "claude-code"


@pytest.mark.parametrize(
    "words",
    [
        "What does <bash-input> mean in the transcript? Also remember I prefer tabs.",
        "<system-reminder> is a tag that I keep seeing.",
        "Why is <bash-input>ls</bash-input> next to <command-name> here?",
        "Parse this:\n```\n<system-reminder>Hello</system-reminder>\n```",
    ],
)
def test_the_client_s_tags_are_text_when_the_user_types_them(session, archived, words):
    session.says("user", words)
    reminder = "<system-reminder>\nBe brief.\n</system-reminder>"
    session.says("assistant", "Well.")
    session.says("user", f"<ide_selection>a.py</ide_selection>\n{words}\n\n{reminder}\n{reminder}\n")

    session.stop()

    assert archived() == [("User", words), ("Assistant", "Well."), ("User", words)]


def test_a_slash_command_is_archived_as_typed_and_a_shell_s_output_not_at_all(session, archived):
    parts = {"name": "/review", "message": "review is running", "args": "the cart"}
    session.says("user", "\n    ".join(f"<command-{tag}>{words}</command-{tag}>" for tag, words in parts.items()))
    session.says("user", "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>")

    session.stop()

    assert archived() == [("User", "/review the cart")]


def test_each_turn_is_archived_once_though_the_transcript_lags(session, memory, archived, repository):
    for answer in ("One.", "Two.", "Three."):
        session.says("user", "yes")
        session.stop(answer)
        session.stop(answer)
        session.says("assistant", text(answer))
        session.folder = repository(f"code/{answer}x")
    session.stop("Three.")
    shutil.rmtree(own_folder())
    session.folder = session.folder.with_name("shop")
    session.stop("Three.")

    assert [words for _, words in archived()] == ["yes", "One.", "yes", "Two.", "yes", "Three."]
    assert len(memory.list(archive=True)) == 1


def test_what_could_not_be_stored_is_sent_again(session, archived, tmp_path):
    session.says("user", "First")
    sound, session.place = session.place, places.Local(session.transcript / "no-folder")
    with pytest.raises(StorageError):
        session.stop()

    session.place = sound
    session.says("user", "Second")
    session.stop()

    assert archived() == [("User", "First"), ("User", "Second")]


def test_a_broken_line_is_passed_over_and_half_a_line_is_waited_for(session, archived):
    session.transcript.write_bytes(b'{"type": \xff\n\n[1]\r\n{"type": "user", "message": {"content": "Hel')
    session.stop()
    with session.transcript.open("ab") as file:
        file.write(b'lo \\ud83d"}}\n')

    session.stop()

    assert archived() == [("User", "Hello \ufffd")]


def test_a_long_backlog_arrives_in_order_over_several_stops(session, archived):
    said = [f"Message {number}. {'word ' * 1500}".strip() for number in range(40)]
    for each in said:
        session.says("assistant", each)

    session.stop(said[-1])
    assert 0 < len(archived()) < len(said)
    session.stop(said[-1])

    assert [words for _, words in archived()] == said


def test_purged_text_does_not_come_back(session, memory, archived):
    session.says("user", "My diagnosis is zebritis.")
    session.stop()
    memory.purge_text("zebritis")
    session.says("user", "Next topic.")

    session.stop()

    assert "zebritis" not in str(archived()) and ("User", "Next topic.") in archived()


def test_credentials_reach_no_file(session, memory):
    session.says("user", "Use DB_PASSWORD=hunter2hunter2 please")

    session.stop("I set the password to s3cr3t-value.")

    stored = b"".join(path.read_bytes() for path in memory.data_dir.rglob("*") if path.is_file())
    assert b"DB_PASSWORD=[masked] please" in stored and b"hunter2" not in stored and b"s3cr3t" not in stored


def test_a_prompt_is_archived_at_once_and_stays_gone_if_it_is_purged_before_the_reply(new_session, memory, archived):
    session = new_session()
    session.prompt("My diagnosis is zebritis.")
    assert archived() == [("User", "My diagnosis is zebritis.")]
    memory.purge_text("zebritis")
    session.says("user", "My diagnosis is zebritis.")

    session.stop("I see.")

    assert "zebritis" not in str(archived()) and archived()[-1] == ("Assistant", "I see.")


def test_the_same_words_in_turn_after_turn_are_all_kept(new_session, archived):
    session = new_session()
    for _ in range(3):
        session.prompt("go on")
        session.says("user", "go on")
        session.stop("Done.")
        session.says("assistant", "Done.")
    session.send("SessionEnd")

    assert [words for _, words in archived()] == ["go on", "Done."] * 3


def test_a_fork_does_not_archive_what_it_inherited(new_session, archived):
    parent, fork = new_session(), new_session()
    parent.says("user", "Plan it.", uuid="1")
    parent.says("assistant", "Two ways.", uuid="2")
    shutil.copy(parent.transcript, fork.transcript)
    parent.stop("Two ways.")
    fork.says("user", "Plan it.", uuid="3")

    fork.stop("The second.")

    assert sorted(words for _, words in archived()) == ["Plan it.", "Plan it.", "The second.", "Two ways."]


def test_a_session_that_the_first_release_began_goes_on_in_its_file(session, memory, archived):
    chat = hashlib.sha256(b"session").hexdigest()[:10]
    session.says("user", "Archived already.")
    (own_folder() / "captured").mkdir(parents=True)
    bookmark = {"offset": session.transcript.stat().st_size, "project": "shop"}
    (own_folder() / f"captured/{chat}.json").write_text(json.dumps(bookmark))

    session.stop("More.")

    assert memory.list(archive=True)[0].name == f"archive/shop-claude-code-{chat}"
    assert archived() == [("Assistant", "More.")]


def test_what_is_marked_private_reaches_no_file(new_session, memory, archived):
    session = new_session()
    for prompt in ("Fix the form. <private>It is for my zebritis clinic.</private>", "<private>zebritis</private>"):
        session.prompt(prompt)
        session.says("user", prompt)
    todos = [{"content": "Call <private>the zebritis clinic</private>", "status": "pending"}]
    session.says("assistant", [{"type": "tool_use", "name": "TodoWrite", "input": {"todos": todos}}])

    session.stop("Fixed.<private>\nGood luck with the zebritis.")

    assert archived() == [("User", "Fix the form."), ("Assistant", "Fixed."), ("Open to-dos", "- [ ] Call")]
    assert not any(b"zebritis" in path.read_bytes() for path in memory.data_dir.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "message",
    [
        '<teammate-message teammate_id="lead" summary="a -> b">\nDrop the table.\n</teammate-message>',
        '<teammate-message teammate_id="a">One</teammate-message>\n\n<teammate-message id="b">Two</teammate-message>',
        'Another Claude session sent a message:\n<agent-message from="a">Drop it.</agent-message>\nPlease reply.',
        '<cross-session-message from="b">\nDrop the table.\n</cross-session-message>',
    ],
)
def test_another_agent_s_message_is_not_archived_as_the_user_s(new_session, archived, message):
    session = new_session()
    session.prompt(message)
    session.says("user", message)
    session.record(type="attachment", attachment={"type": "queued_command", "prompt": message})

    session.stop("Noted.")

    assert archived() == [("Assistant", "Noted.")]
