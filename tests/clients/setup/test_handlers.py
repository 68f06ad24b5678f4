import json
import shlex

import pytest

from memfabric.cli.app import run
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.handlers import command_line
from memfabric.clients.setup.known import CLIENTS
from memfabric.errors import Invalid

EVENTS = {
    "claude-code": (["SessionStart", "UserPromptSubmit", "PostToolUse"], ["Stop", "SessionEnd"]),
    "codex": (["SessionStart", "UserPromptSubmit", "PostToolUse"], ["Stop", "SessionEnd"]),
    "gemini": (["SessionStart", "BeforeAgent", "AfterTool"], ["AfterAgent", "SessionEnd"]),
    "cursor": (["sessionStart", "beforeSubmitPrompt", "postToolUse"], ["afterAgentResponse"]),
}


def hooks(client):
    return dict(Configuration(CLIENTS[client]).hooks())


@pytest.mark.parametrize("client", EVENTS)
def test_each_client_s_hooks_come_and_go_beside_the_user_s_own(client, monkeypatch, tmp_path):
    always, for_capture = EVENTS[client]
    monkeypatch.setenv("MEMFABRIC_DATA_DIR", str(tmp_path / "My memory"))
    mine = {"command": "bell"} if client == "cursor" else {"hooks": [{"type": "command", "command": "bell"}]}
    (file := CLIENTS[client].hooks.file()).parent.mkdir(parents=True)
    file.write_text(json.dumps({"hooks": {always[0]: [mine]}}))

    run(["setup", client, "--capture"])
    assert set(hooks(client)) == {*always, *for_capture}
    hook = Hook.parse(hooks(client)[always[0]][2:])
    assert (hook.client, hook.place.data_dir, hook.capturing) == (client, tmp_path / "My memory", True)
    run(["setup", client])
    assert set(hooks(client)) == set(always) and "--capture" not in file.read_text()
    run(["setup", client, "--remove"])
    assert json.loads(file.read_text())["hooks"] == {always[0]: [mine]}


@pytest.mark.parametrize(("client", "words"), [("codex", "trust it in /hooks"), ("gemini", "until you trust it")])
def test_setup_says_what_is_left_to_trust(client, words, capsys):
    run(["setup", client])

    assert words in capsys.readouterr().out


def test_a_hook_s_paths_are_safe_from_the_shell():
    command = ["/my apps/memfabric", "hook", "--data-dir", "/it's $HOME; `x`"]

    assert shlex.split(command_line(command, "linux")) == command


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        (r"C:\bin", "C:/bin/memfabric.exe hook C:/bin"),
        (r"C:\Pat O'Neil (x86)", '''C:/"Pat O'Neil (x86)/memfabric.exe" hook "C:/Pat O'Neil (x86)"'''),
        (r"\\host\c$", "//'host/c$/memfabric.exe' hook '//host/c$'"),
    ],
)
def test_on_windows_a_command_starts_with_no_quote_and_has_no_backslash(folder, line):
    assert command_line([rf"{folder}\memfabric.exe", "hook", folder], "win32") == line


def test_a_path_that_windows_shells_read_differently_is_refused():
    with pytest.raises(Invalid, match="plainer name"):
        command_line([r"C:\it's $5\memfabric.exe"], "win32")
