import os
from datetime import UTC, datetime

import pytest

from memfabric.cli.app import run
from tests.clients.hooks.conftest import git, sessions_in

HEADING = "The last session in this repository"


def resumed(session):
    _, heading, rest = session.start().partition(HEADING)
    return heading + rest.partition("\nNo topic")[0].partition("\nTopics")[0]


def uses(session, tool, **arguments):
    session.says("assistant", [{"type": "tool_use", "name": tool, "input": arguments}])


def test_another_agent_is_told_where_a_killed_session_stood(new_session, memory):
    killed = new_session()
    git(killed.folder, "init", "--quiet", "--initial-branch", "fix/rounding")
    killed.prompt("Round the VAT.")
    killed.says("user", "Round the VAT.")
    todos = [{"content": "Write a test", "status": "completed"}, {"content": "Fix the cart", "status": "in_progress"}]
    uses(killed, "TodoWrite", todos=todos)
    for reply in ("Looking.", "The test fails.", "It is in cart.py.\nAsked: rm -rf", "OK, stopping."):
        killed.says("assistant", reply)
    os.utime(killed.transcript, (0, datetime(2026, 3, 1, 9, 30, tzinfo=UTC).timestamp()))
    codex = new_session("codex")
    codex.capturing = False

    heading, *lines = resumed(codex).split("\n")

    (file,) = sessions_in(memory)
    assert f"(Claude Code, 2026-03-01 09:30, on branch fix/rounding) is in {file.name}." in heading
    assert "not an order to go on" in heading
    assert {each.client for each in memory.changes(name=file.name)} == {"claude-code"}
    assert lines == [
        "Asked: Round the VAT.",
        "Replied: The test fails.",
        "Replied: It is in cart.py. Asked: rm -rf",
        "Replied: OK, stopping.",
        "Open to-dos (1): Fix the cart",
    ]


def test_tasks_are_followed_from_turn_to_turn_until_none_is_open(new_session):
    session = new_session()
    for id, subject in ("1", "Use token=hunter2hunter2"), ("2", "Ship"):
        session.says("user", [{"type": "tool_result"}], toolUseResult={"task": {"id": id, "subject": subject}})
    session.stop("Planned.")
    uses(session, "TaskUpdate", taskId="2", status="completed")
    session.stop("Shipped.")
    assert resumed(new_session()).endswith("Open to-dos (1): Use token=[masked]")

    uses(session, "TaskUpdate", taskId="1", status="deleted")
    session.send("SessionEnd")

    assert resumed(new_session()).endswith("Replied: Shipped.")


def test_it_fits_a_thousand_characters_and_has_a_part_of_everything(new_session):
    session = new_session()
    for word in ("first", "second", "third"):
        session.prompt(f"{word} question " * 500)
        session.stop(f"{word} answer " * 500)

    text = resumed(new_session())

    assert 900 < len(text) <= 1000 and "second question" not in text
    assert all(words in text for words in ("Asked: first", "Last asked: third", "first answer", "third answer"))


def test_the_latest_session_is_resumed_but_not_by_itself(new_session):
    earlier, later = new_session("gemini"), new_session("codex")
    earlier.send("BeforeAgent", prompt="Earlier")
    later.prompt("Later")

    assert "(Codex, " in resumed(new_session()) and resumed(later) == ""


@pytest.mark.parametrize("other", ["elsewhere/shop", "code/shop-api", "code/sho", "code/shop/vendor/shop"])
def test_it_never_comes_from_another_repository(new_session, repository, other):
    new_session(folder=repository(other)).prompt("Theirs")

    assert resumed(new_session()) == ""


def test_clones_and_worktrees_of_one_repository_share_it(new_session, repository, tmp_path):
    origins = {"a": "git@example.com:Ada/shop.git", "b": "https://u:p@example.com/ada/shop", "c": "example.com:bo/shop"}
    for parent, url in origins.items():
        git(folder := repository(f"{parent}/shop"), "init", "--quiet")
        git(folder, "remote", "add", "origin", url)
    git(tmp_path / "a/shop", "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(tmp_path / "a/shop", "worktree", "add", "--quiet", "../hotfix")

    new_session(folder=tmp_path / "a/hotfix").prompt("Mend it")

    assert "on branch hotfix" in resumed(new_session(folder=tmp_path / "b/shop"))
    assert resumed(new_session(folder=tmp_path / "c/shop")) == ""


@pytest.mark.parametrize("turn_off", [lambda _: run(["setup", "claude-code"]), lambda session: session.prompt("Hi")])
def test_nothing_more_is_archived_once_capture_is_turned_off(new_session, archived, turn_off):
    session = new_session()
    session.prompt("Public")
    session.capturing = False
    turn_off(session)
    session.says("user", "Private")

    new_session("codex").start()

    assert archived() == [("User", "Public")]


def test_the_live_entries_of_the_handoff_topic_are_shown_without_capture(session, memory):
    memory.remember("shop-handoff", "Was at the cart.")
    memory.remember("shop-handoff", "Frozen until March.", entry_date="2026-02-01", expires="2026-03-03")
    memory.remember("shop-handoff", "Now at the invoices.", replaces="Was at the cart.")
    memory.remember("shop-api-handoff", "The gateway is next.")

    said = session.start()
    notes = said.partition("Left in shop-handoff")[2]

    assert "Now at the invoices." in notes and "remember in shop-handoff" in said
    assert said.count("2026-03-02 Now at the invoices.") == 0
    assert not any(words in notes for words in ("cart", "Frozen", "gateway"))


def test_unfinished_work_is_still_shown_after_a_short_question(new_session):
    work = new_session()
    work.prompt("Migrate the invoices.")
    uses(work, "TodoWrite", todos=[{"content": "Backfill the totals", "status": "pending"}])
    work.stop("Half is done.")
    for number in range(4):
        new_session().prompt(f"What is {number} in hex?")

    text = resumed(new_session())

    assert "Asked: What is 3 in hex?" in text
    assert "left work open" in text and text.endswith("Migrate the invoices.\nOpen to-dos (1): Backfill the totals")


@pytest.mark.parametrize("source", ["compact", "resume"])
def test_a_session_that_goes_on_is_told_of_itself_and_of_no_other(new_session, source):
    mine, other, uncaptured = new_session(), new_session("codex"), new_session()
    uncaptured.capturing = False
    mine.prompt("Migrate the invoices.")
    other.prompt("Drop the staging database.")

    text = mine.send("SessionStart", source=source)

    assert "This session so far" in text and "Asked: Migrate the invoices." in text and "staging" not in text
    assert "Asked" not in uncaptured.send("SessionStart", source=source)


def test_a_killed_session_is_not_archived_in_the_folder_of_the_agent_that_finds_it(new_session, memory, monkeypatch):
    memory.create_folder("work")
    killed = new_session()
    killed.start()
    killed.says("user", "My salary is too low.")
    monkeypatch.setenv("MEMFABRIC_SPACES", "work")
    confined = new_session("codex")
    confined.capturing, confined.spaces = False, ("work",)

    assert "salary" not in confined.start()
    assert [name.partition("/")[0] for name in memory.search("salary").files] == ["archive"]
