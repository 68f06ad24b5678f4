import json
import sys
from pathlib import Path

import pytest

from memfabric.cli.app import run
from memfabric.clients.doctor import client_checks
from memfabric.clients.doctor.client_checks import check_clients
from tests.serving import free_port


def checks():
    return {check.name: check for check in check_clients()}


def cursor_has(entry):
    file = Path.home() / ".cursor/mcp.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(entry if isinstance(entry, str) else json.dumps({"mcpServers": {"memfabric": entry}}))


def test_doctor_starts_the_server_and_the_hooks_that_setup_wrote(memory, capsys):
    run(["setup", "claude-code", "--capture"])
    capsys.readouterr()

    assert run(["doctor", "--json"]) == 0

    found = json.loads(capsys.readouterr().out)
    ours = [check for check in found if check["name"] in ("claude-code", "hooks", "clients")]
    assert [check["outcome"] for check in ours] == ["ok"] * 3 and "10 tools" in ours[0]["detail"]
    assert memory.changes() == []


@pytest.mark.parametrize(
    ("code", "cause"),
    [("raise SystemExit('No such module')", "No such module"), ("print('Hello')", "does not answer")],
)
def test_a_command_that_is_no_server_fails_with_its_last_words(code, cause):
    cursor_has({"command": sys.executable, "args": ["-c", code]})

    check = checks()["cursor"]

    assert check.outcome == "failed" and cause in check.detail and "setup cursor" in check.remedy


@pytest.mark.parametrize("has_own_hooks", [True, False])
def test_the_plugin_s_hooks_are_said_to_stand_aside_only_for_setup_s(memory, monkeypatch, has_own_hooks):
    monkeypatch.setattr(client_checks, "_count_tools", lambda *_: 10)
    run(["setup", "claude-code"])
    file = Path.home() / ".claude/settings.json"
    settings = json.loads(file.read_text()) if has_own_hooks else {}
    file.write_text(json.dumps(settings | {"enabledPlugins": {"memfabric@memfabric": True}}))

    found = checks()

    assert "each tool twice" in found["plugin"].detail
    assert ("stand aside" in found["plugin"].detail) == has_own_hooks
    assert not any("has no hooks" in check.detail for check in found.values())


def test_a_command_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(client_checks, "TIMEOUT_SECONDS", 0.2)
    cursor_has({"command": sys.executable, "args": ["-c", "import time; time.sleep(600)"]})

    assert "no answer" in checks()["cursor"].detail


def test_a_command_or_a_hook_that_has_gone_fails(tmp_path):
    gone = (tmp_path / "memfabric").as_posix()
    cursor_has({"command": gone})
    (Path.home() / ".claude").mkdir()
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"{gone} hook"}]}]}
    (Path.home() / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))

    found = checks()

    assert all(found[name].outcome == "failed" and gone in found[name].detail for name in ("cursor", "hooks"))


def test_a_server_that_is_down_fails_and_two_memories_are_a_warning(tmp_path):
    url = f"http://127.0.0.1:{free_port()}"
    run(["setup", "gemini", "--url", url])
    cursor_has({"command": str(tmp_path / "memfabric")})

    found = checks()

    assert found["gemini"].outcome == "failed" and url in found["gemini"].remedy
    assert found["clients"].outcome == "warning" and "are not joined" in found["clients"].detail


def test_one_broken_file_stops_no_other_check():
    cursor_has("{")

    found = checks()

    assert "not valid JSON" in found["cursor"].detail and found["clients"].outcome == "ok"
