import json
import tomllib
from pathlib import Path

import anyio
import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from memfabric.clients.setup import known
from tests.clients.setup.configurations import (
    DESKTOP,
    EVERY,
    URL,
    everything,
    file_of,
    hooks,
    servers,
    settings_file,
    theirs,
    write,
)


@pytest.mark.parametrize("client", EVERY)
def test_each_written_configuration_starts_a_server_on_the_same_memory(setup, client, memory, tmp_path):
    setup(client)
    entry = servers(client)["memfabric"]
    if client == "opencode":
        entry = {"command": entry["command"][0], "args": entry["command"][1:], "env": entry["environment"]}

    async def remember():
        transport = StdioTransport(
            entry["command"], entry["args"], entry["env"], keep_alive=False, log_file=tmp_path / "log"
        )
        async with Client(transport) as ai:
            await ai.call_tool("remember", {"filename": "pets", "content": "Has a cat."})

    anyio.run(remember)
    assert Path(entry["command"]).is_absolute()
    assert "Has a cat." in memory.read("pets").text


@pytest.mark.parametrize("client", EVERY)
def test_the_rest_of_the_file_stays_and_is_backed_up(setup, client):
    file = write(file_of(client), theirs(client))

    said = setup(client)

    (backup,) = file.parent.glob("*.bak")
    assert backup.name in said and backup.read_bytes() == theirs(client).encode()
    assert set(servers(client)) == {"docs", "memfabric"}
    setup(client, "--remove")
    assert file.read_text(encoding="utf-8").strip() == theirs(client).strip()
    assert backup.read_bytes() == theirs(client).encode()


@pytest.mark.parametrize("options", [(), ("--url", URL), ("--remove",)])
@pytest.mark.parametrize("client", EVERY)
def test_a_dry_run_and_a_repeat_change_nothing(setup, client, options, tmp_path):
    write(file_of(client), theirs(client))
    before = everything(tmp_path)
    assert str(file_of(client)) in setup(client, *options, "--dry-run")
    assert everything(tmp_path) == before

    setup(client, *options)
    once = everything(tmp_path)
    assert "Nothing to change" in setup(client, *options)
    assert everything(tmp_path) == once


def test_a_dry_run_with_spaces_starts_no_memory(setup, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMFABRIC_DATA_DIR", str(tmp_path / "new"))

    assert "nothing was written" in setup("cursor", "--space", "main", "--dry-run")

    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("client", ["cursor", "codex"])
def test_a_file_from_windows_keeps_its_mark_and_line_ends(setup, client):
    file = write(file_of(client), "\ufeff" + theirs(client).replace("\n", "\r\n"))

    setup(client)

    data = file.read_bytes()
    assert data.startswith(b"\xef\xbb\xbf") and data.count(b"\n") == data.count(b"\r\n")
    assert set(servers(client)) == {"docs", "memfabric"}


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("cursor", ""),
        ("cursor", "{}"),
        ("cursor", '{"mcpServers": null}'),
        ("cursor", '{"mcpServers": {"memfabric": {"command": "old"}, "memfabric": {"command": "older"}}}'),
        ("codex", 'model = "o9"'),
        ("codex", "mcp_servers = {}\n"),
        ("codex", 'mcp_servers = { docs = { command = "npx" } }\n'),
        ("codex", 'mcp_servers.docs.command = "npx"\nmodel = "o9"\n'),
        ("codex", '[mcp_servers]\ndocs.command = "npx"\nmemfabric = { command = "old" }\n'),
        ("codex", '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n'),
        (
            "codex",
            '[mcp_servers.memfabric]\ncommand = "old"\n[tui]\nx = 1\n[mcp_servers.memfabric.env]\nA = "b"\n',
        ),
    ],
)
def test_files_of_other_shapes_get_the_server_too(setup, client, text):
    file = write(file_of(client), text)

    setup(client)
    assert servers(client)["memfabric"]["args"] == ["stdio"]
    setup(client, "--remove")

    assert "memfabric" not in file.read_text()
    if client == "codex":
        before, after = tomllib.loads(text), tomllib.loads(file.read_text())
        before.setdefault("mcp_servers", {}).pop("memfabric", None)
        assert {"mcp_servers": {}} | after == before


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("cursor", '{\n"mcpServers": {\n"a": 1 "b": 2}}', "line 3"),
        ("cursor", "[]", "not an object"),
        ("cursor", '{"mcpServers": []}', "mcpServers is not an object"),
        ("cursor", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", "model = o9", "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_cause(setup, client, text, cause, tmp_path):
    file = write(file_of(client), text)
    before = everything(tmp_path)

    said = setup(client, "--url", URL, code=1)

    assert str(file) in said and cause in said
    assert everything(tmp_path) == before


def test_broken_hook_settings_leave_the_server_file_alone_too(setup):
    write(settings_file(), '{"hooks": {"Stop": "x"}}')

    assert "hooks.Stop is not a list" in setup("claude-code", code=1)
    assert not file_of("claude-code").exists()


def test_a_linked_file_stays_a_link_with_its_mode(setup, tmp_path):
    real = write(tmp_path / "dotfiles/mcp.json", "{}")
    real.chmod(0o644)
    mode = real.stat().st_mode
    file_of("cursor").parent.mkdir(parents=True)
    file_of("cursor").symlink_to(real)

    setup("cursor")

    assert file_of("cursor").is_symlink() and "memfabric" in real.read_text()
    assert real.stat().st_mode == mode


def test_what_the_user_added_to_the_entry_stays(setup):
    entry = {"command": "/gone/memfabric", "trust": True, "env": {"LANG": "fr"}}
    write(file_of("gemini"), json.dumps({"mcpServers": {"memfabric": entry}}))

    setup("gemini")

    entry = servers("gemini")["memfabric"]
    assert (entry["trust"], entry["env"]["LANG"]) == (True, "fr") and Path(entry["command"]).exists()


def test_the_clients_own_variables_move_their_files(setup, monkeypatch, tmp_path):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "work"))

    for client in ("claude-code", "codex", "gemini"):
        setup(client)

    written = {path.relative_to(tmp_path / "work").as_posix() for path in everything(tmp_path)}
    assert written == {".claude.json", "settings.json", "config.toml", "hooks.json", ".gemini/settings.json"}


def test_claude_desktop_s_file_is_the_one_that_the_app_reads():
    name = "Claude/claude_desktop_config.json"
    assert known.desktop_file("darwin") == Path.home() / "Library/Application Support" / name
    assert known.desktop_file("win32") == Path.home() / name
    packaged = Path.home() / "Packages/Claude_abc/LocalCache/Roaming" / name
    packaged.parent.mkdir(parents=True)
    ordinary = write(Path.home() / name, "{}")
    assert known.desktop_file("win32") == ordinary
    write(packaged, "{}")
    assert known.desktop_file("win32") == packaged


def test_hooks_join_the_user_s_own_and_leave_without_them(setup):
    mine = {"Stop": [{"hooks": [{"type": "command", "command": "echo memfabric hook"}]}]}
    write(settings_file(), json.dumps({"model": "opus", "hooks": mine}))

    setup("claude-code")
    assert set(hooks()) == {"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"}
    assert hooks()["Stop"] == mine["Stop"] and "Edit" in hooks()["PostToolUse"][0]["matcher"]
    assert "rules do not filter" in setup("claude-code", "--capture")
    assert "--capture" in json.dumps(hooks()["Stop"][1])
    assert "not archived" in setup("claude-code")
    assert hooks()["Stop"] == mine["Stop"]

    setup("claude-code", "--remove")
    assert json.loads(settings_file().read_text()) == {"model": "opus", "hooks": mine}


def test_a_hook_of_an_earlier_installation_is_replaced(setup):
    old = [{"hooks": [{"type": "command", "command": "'/old place/memfabric' hook"}, {"type": "prompt"}]}]
    write(settings_file(), json.dumps({"hooks": {"SessionStart": old}}))

    setup("claude-code")

    assert hooks()["SessionStart"][0] == {"hooks": [{"type": "prompt"}]}
    assert len(hooks()["SessionStart"]) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([DESKTOP, "--capture"], "needs hooks"),
        (["cursor", "--url", "http://memory.example.com"], "https://"),
        (["cursor", "--url", "memory.example.com"], "not a server's address"),
        (["cursor", "--url", URL, "--local"], "either"),
        (["cursor", "--url", URL, "--remove"], "Leave out"),
    ],
)
def test_options_that_cannot_work_are_refused(setup, arguments, cause, tmp_path):
    assert cause in setup(*arguments, code=1)
    assert not everything(tmp_path)


def test_comments_around_codex_s_table_outlive_a_change_and_a_removal(setup):
    file = write(file_of("codex"), theirs("codex"))
    setup("codex")
    later = '\n# For work\n[profiles.work]\nmodel = "o8"\n'
    write(file, file.read_text() + later)

    setup("codex", "--url", URL)
    assert servers("codex")["memfabric"]["url"] == f"{URL}/mcp" and file.read_text().endswith(later)
    setup("codex", "--remove")
    assert file.read_text() == theirs("codex") + later


def test_a_server_that_is_commented_out_stays(setup):
    text = '{\n  "mcpServers": {\n    // "old": {"command":"x"}\n  }\n}\n'
    file = write(file_of("cursor"), text)

    setup("cursor")
    assert '\n    // "old": {"command":"x"}\n' in file.read_text()
    setup("cursor", "--remove")
    assert file.read_text() == text


def test_a_list_of_hooks_keeps_its_comments_and_layout(setup):
    mine = """
      // Ring when done
      {"hooks": [{"type": "command", /* loud */ "command": "bell"}]}"""
    text = f'{{\n  "hooks": {{\n    "Stop": [{mine} // Mine\n    ]\n  }}\n}}\n'
    file = write(settings_file(), text)

    setup("claude-code", "--capture")
    assert f"{mine}, // Mine\n" in file.read_text() and "--capture" in file.read_text()
    setup("claude-code", "--remove")
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("cursor", '{"mcpServers": {"memfabric": {"command": "old", "env": {"A": "#b" // Why\n}}}}'),
        ("codex", '[mcp_servers.memfabric]\ncommand = "#b" # Why\n'),
        ("codex", '[mcp_servers.memfabric]\ncommand = "#b"\nargs = [\n  "stdio",\n  # Why\n]\n'),
        ("codex", '[mcp_servers.memfabric]\ncommand = "#b"\n# Why\n[mcp_servers.memfabric.env]\nA = "b"\n'),
    ],
)
def test_a_comment_in_memfabric_s_own_entry_stays(setup, client, text):
    file = write(file_of(client), text)

    for options in (), ("--url", URL), ("--remove",):
        setup(client, *options)
        assert file.read_text().count("Why") == 1
    assert "#b" not in file.read_text()


def test_the_user_s_variables_stay_as_they_are_written(setup):
    mine = {"DEBUG": True, "RETRIES": 3, "PYTHONPATH": None}
    write(file_of("vscode"), json.dumps({"servers": {"memfabric": {"command": "old", "env": mine}}}))

    setup("vscode")

    assert servers("vscode")["memfabric"]["env"].items() >= mine.items()
