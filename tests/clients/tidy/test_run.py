import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from memfabric import Memory
from memfabric.cli.app import run as command
from memfabric.clients import tidy
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from tests.serving import MEMFABRIC

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for the agent is a shell script.")

RETIRE = ["reorganize", {"operations": [{"type": "supersede", "entries": ["Lives in Lyon."], "by": "Moved to Ghent."}]}]
REVIEW = [["start", {"review": True}], RETIRE, ["start", {"done": "BATCH"}]]


@pytest.fixture
def memory():
    """A review is due in it. It goes by the real clock, as the commands do."""
    with Memory(client="an AI") as memory:
        memory.remember("home", "Lives in Lyon.", entry_date="2020-01-01")
        memory.remember("home", "Moved to Ghent.", entry_date="2021-01-01")
        fill(memory, "books")
        yield memory


def fill(memory, name):
    for number in range(10):
        memory.remember(name, f"Has read volume {number}.")


@pytest.fixture(autouse=True)
def starts(tmp_path, monkeypatch):
    """Install the stand-in as `claude`, and return a function that says how it has been started."""
    program, log = tmp_path / "bin/claude", tmp_path / "agent.jsonl"
    program.parent.mkdir()
    (tmp_path / "home").mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("agent.py")}" "$@"\n')
    program.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PATH", str(program.parent))
    monkeypatch.setenv("AGENT_LOG", str(log))
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def run_tidy(*options, script=()):
    variables = os.environ | {"AGENT_SCRIPT": json.dumps(script)}
    done = subprocess.run([MEMFABRIC, "tidy", *options], env=variables, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout + done.stderr


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def assert_ended(start):
    with pytest.raises(ProcessLookupError):
        os.kill(start["pid"], 0)


def test_a_run_shows_progress_reports_what_it_did_and_is_one_undo(memory, starts):
    code, output = run_tidy("--with", "claude-code", script=REVIEW)

    assert code == 0 and re.search(r"(?m)^  change \d+, .* home$", output) and "- home: Lives in Lyon." in output
    assert "Still due" not in output and "review=true" in starts()[0]["prompt"]
    assert "- home: Lives in Lyon." in run_tidy("--last")[1]
    assert "Nothing is due" in run_tidy("--with", "claude-code")[1] and len(starts()) == 1

    assert memory.read("home").entries[0].superseded
    assert command(re.search(r"memfabric (undo .*)", output)[1].split()) == 0
    assert not memory.read("home").entries[0].superseded


def test_each_folder_gets_an_agent_of_its_own_and_a_share_of_the_batches(memory, starts):
    for folder in ("contoso", "northwind"):
        fill(memory, f"{memory.create_folder(folder)}/notes")

    _, output = run_tidy("--with", "claude-code", "--batches", "4")
    run_tidy("--with", "claude-code", "--batches", "1")

    given = [(start["MEMFABRIC_SPACES"], start["MEMFABRIC_UNATTENDED_BATCHES"]) for start in starts()]
    assert given == [("main", "1"), ("contoso", "1"), ("northwind", "2"), ("main", "1")]
    assert "Still due, for the next run: main, contoso, northwind." in output


def test_an_agent_is_sent_no_folder_that_setup_did_not_let_it_change(memory, starts):
    for folder in ("contoso", "northwind"):
        fill(memory, f"{memory.create_folder(folder)}/notes")
    command(["setup", "claude-code", "--space", "northwind", "--space", "contoso:read"])

    run_tidy("--with", "claude-code")

    assert [start["MEMFABRIC_SPACES"] for start in starts()] == ["northwind"]


def test_archived_chats_are_due_by_themselves(starts):
    with Memory() as memory:
        (memory.memory_dir / memory.create_folder("work") / "archive").mkdir()
        (memory.memory_dir / "work/archive/chat.md").write_text("## 2026-01-05 User\nI have a cat.\n")

    run_tidy("--with", "claude-code")

    assert [start["MEMFABRIC_SPACES"] for start in starts()] == ["work"]


def test_the_agent_is_stopped_at_the_limit_of_time(memory, starts):
    code, output = run_tidy("--with", "claude-code", "--minutes", "0.1", script=["--hang"])

    assert code == 0 and "Stopped at the limit" in output and "Still due" in output
    assert_ended(starts()[0])


def test_the_agent_ends_with_the_command(memory, starts):
    variables = os.environ | {"AGENT_SCRIPT": '["--hang"]'}
    with subprocess.Popen([MEMFABRIC, "tidy", "--with", "claude-code"], env=variables) as process:
        eventually(starts)
        process.terminate()

    assert_ended(starts()[0])
    assert "interrupted" in run_tidy("--last")[1]


def test_there_is_one_run_at_a_time(memory, starts):
    with FileLock(memory.data_dir / "system/tidy.lock"):
        code, output = run_tidy("--with", "claude-code")

    assert code == 1 and "being tidied already" in output and not starts()


@pytest.mark.parametrize(
    ("client", "said", "cause"),
    [
        ("gemini", "", "Gemini CLI is not installed"),
        ("claude-code", "Not logged in · Please run /login", "not signed in. Run `claude auth login`"),
        ("claude-code", "Credit balance is too low", "failed with exit code 1. It said: Credit balance is too low"),
    ],
)
def test_a_failure_names_its_cause_then_and_later(memory, client, said, cause):
    code, output = run_tidy("--with", client, script=["--fail", said])

    assert code == 1 and cause in output and cause in run_tidy("--last")[1]


def test_a_hosted_memory_needs_a_replica(monkeypatch, capsys):
    monkeypatch.delenv("MEMFABRIC_DATA_DIR")
    assert command(["setup", "codex", "--url", "https://memory.example.com", "--auto-tidy"]) == 1
    assert "Add --sync" in capsys.readouterr().err
    command(["setup", "codex", "--url", "https://memory.example.com"])

    assert "memfabric setup codex --sync" in run_tidy("--with", "codex")[1]


def test_only_an_agent_that_works_unattended_can_tidy_by_itself():
    assert command(["setup", "cursor", "--auto-tidy"]) == 1 and not Configuration(CLIENTS["cursor"]).hooks()


def send(event, **variables):
    words = dict(Configuration(CLIENTS["claude-code"]).hooks())[event]
    payload = json.dumps({"hook_event_name": event, "session_id": "1", "prompt": "Hello"})
    return subprocess.check_output(words, input=payload, env=os.environ | variables, text=True)


def test_the_end_of_a_session_starts_a_run_once_a_day(memory, starts):
    command(["setup", "claude-code", "--auto-tidy"])

    send("SessionEnd", AGENT_SCRIPT='["--fail", "No credit"]')
    eventually(lambda: "No credit" in run_tidy("--last")[1])

    assert "No run is due" in run_tidy("--with", "claude-code", "--daily")[1] and len(starts()) == 1
    os.utime(tidy.last_run_file(memory.data_dir), (0, time.time() - 86401))
    run_tidy("--with", "claude-code", "--daily")
    assert len(starts()) == 2
    command(["setup", "claude-code"])
    assert "SessionEnd" not in dict(Configuration(CLIENTS["claude-code"]).hooks())


def test_our_hooks_stand_aside_in_a_run(memory):
    command(["setup", "claude-code", "--capture"])

    assert send("SessionStart", MEMFABRIC_UNATTENDED="1") == send("UserPromptSubmit", MEMFABRIC_UNATTENDED="1") == ""
    assert not memory.list(archive=True) and send("SessionStart")
