import json
import subprocess

import pytest
from filelock import FileLock

from memfabric.cli.app import run as command
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from tests.serving import MEMFABRIC, environment, run


def test_the_installed_hooks_answer_from_the_memory_that_setup_named(session, memory, monkeypatch, tmp_path):
    memory.remember("shop-payments", "Refunds → manager, 你好.")
    command(["setup", "claude-code"])
    hooks = dict(Configuration(CLIENTS["claude-code"]).hooks())
    monkeypatch.setenv("MEMFABRIC_DATA_DIR", str(tmp_path / "another"))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    event = json.dumps(session.event("UserPromptSubmit", prompt="→ refunds?"), ensure_ascii=False)

    done = subprocess.run(hooks["UserPromptSubmit"], input=event.encode(), capture_output=True)

    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == "UserPromptSubmit" and "→ manager, 你好" in output["additionalContext"]


@pytest.mark.parametrize(
    ("options", "event", "cause"),
    [
        ([], "", "needs an event"),
        ([], "[1]", "needs an event"),
        ([], '{"hook_event_name": "SessionStart", "cwd": 5}', "TypeError"),
        pytest.param([], " " * (32 << 20) + "{}", "over 32 MiB", id="huge"),
        (["--client", "vim"], "{}", "one of claude-code"),
        (["--wrong"], "{}", "not an option"),
        (["--data-dir", __file__], '{"hook_event_name": "SessionStart"}', "cannot be used as a folder"),
    ],
)
def test_a_failure_is_told_on_stderr_and_exits_0(tmp_path, options, event, cause):
    done = run(tmp_path / "data", "hook", *options, input=event, cwd=tmp_path)

    assert (done.returncode, done.stdout) == (0, "") and cause in done.stderr


def test_it_gives_up_when_a_writer_keeps_the_lock(session, memory):
    session.says("user", "Hello")
    with FileLock(memory.data_dir / "system/lock"):
        done = run(memory.data_dir, "hook", "--capture", input=json.dumps(session.event("Stop")))

    assert (done.returncode, done.stdout) == (0, "") and "No answer within" in done.stderr
    session.stop()
    assert memory.search("Hello").total == 1


def test_it_loads_none_of_the_heavy_libraries(session, memory):
    event = json.dumps(session.event("UserPromptSubmit", prompt="refunds"))
    variables = environment(memory.data_dir, env={"PYTHONPROFILEIMPORTTIME": "1"})

    done = subprocess.run([MEMFABRIC, "hook"], input=event, env=variables, capture_output=True, text=True)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "memfabric.memory" in loaded and not loaded & {"cyclopts", "rich", "fastmcp", "pydantic", "httpx2"}


@pytest.mark.parametrize("options", [[], ["--plugin"], ["--capture"]])
@pytest.mark.parametrize("name", ["SessionStart", "UserPromptSubmit"])
def test_the_command_answers_with_any_options_and_says_nothing_else(session, memory, options, name):
    memory.remember("shop-payments", "Refunds need approval.")
    event = json.dumps(session.event(name, prompt="do refunds need approval?"))

    done = run(memory.data_dir, "hook", *options, input=event)

    assert done.stderr == "" and "shop-payments" in done.stdout


def test_a_large_memory_is_not_indexed_by_a_hook(session, memory, files):
    for number in range(600):
        (files / f"shop-{number}.md").write_text(f"Refunds need approval, says cart.py, {number}.")

    assert session.prompt("do refunds need approval?") == ""
    assert "Call list_memories to be sure" in session.start()
    memory.search("anything")
    assert "Refunds need approval" in session.prompt("do refunds need approval?")
