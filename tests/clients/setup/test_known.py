"""What is particular to each client: its files, the form of its entry, its own command, and how it is found."""

import io
import json
import sys
from pathlib import Path

import pytest

from memfabric.clients.doctor import client_checks
from memfabric.clients.setup.configuration import Configuration, in_use
from memfabric.clients.setup.known import CLIENTS
from tests.clients.setup.configurations import EVERY, HEADERS, URL, everything, file_of, servers, theirs, write

HOSTED = {
    "vscode": {"type": "http", "url": f"{URL}/mcp", "headers": HEADERS},
    "windsurf": {"transport": "http", "url": f"{URL}/mcp", "headers": HEADERS},
    "zed": {"url": f"{URL}/mcp", "headers": HEADERS},
    "opencode": {"type": "remote", "url": f"{URL}/mcp", "headers": HEADERS},
    "openclaw": {"transport": "streamable-http", "auth": "oauth", "url": f"{URL}/mcp"},
    "antigravity": {"serverUrl": f"{URL}/mcp", "headers": HEADERS},
}
LOCAL_KEYS = {
    "vscode": {"type", "command", "args", "env"},
    "opencode": {"type", "command", "environment"},
    "openclaw": {"command", "args", "env", "cwd"},
}


def connected():
    return [client.name for client, _ in in_use()]


def install(programs, name, code=""):
    write(programs / name, f"#!{sys.executable}\nimport json, pathlib, sys\n{code}\n").chmod(0o755)


@pytest.mark.parametrize("client", HOSTED)
def test_an_entry_goes_from_local_to_hosted_and_back_in_the_client_s_own_form(setup, client):
    setup(client)
    local = servers(client)["memfabric"]
    assert set(local) == LOCAL_KEYS.get(client, {"command", "args", "env"})

    assert "Sign in" in setup(client, "--url", URL)
    assert servers(client)["memfabric"] == HOSTED[client]
    setup(client, "--local")
    assert servers(client)["memfabric"] == local


def test_doctor_starts_what_every_client_was_given(setup):
    for client in EVERY:
        setup(client)

    outcomes = {check.name: check.outcome for check in client_checks.check_clients()}

    assert set(EVERY) == set(CLIENTS) and {outcomes[name] for name in [*EVERY, "clients"]} == {"ok"}


def test_windsurf_s_old_file_is_used_and_still_found_once_devin_has_its_own(setup):
    old = write(Path.home() / ".codeium/windsurf/mcp_config.json", theirs("windsurf"))

    setup("windsurf", "--url", URL)
    assert json.loads(old.read_text())["mcpServers"]["memfabric"] == {"serverUrl": f"{URL}/mcp", "headers": HEADERS}
    write(file_of("windsurf"), theirs("windsurf"))
    setup("devin", "--remove")

    assert old.read_text() == file_of("windsurf").read_text() == theirs("windsurf")


def test_opencode_s_commented_file_and_second_form_are_used_where_the_user_has_them(setup):
    text = '// Mine\n{\n  "mcp": {\n    "servers": {\n      "docs": {"command": ["npx"]}\n    }\n  }\n}\n'
    file = write(file_of("opencode").with_suffix(".jsonc"), text)

    setup("opencode")
    assert set(json.loads(file.read_text().removeprefix("// Mine"))["mcp"]["servers"]) == {"docs", "memfabric"}
    setup("opencode", "--remove")

    assert file.read_text() == text and not file_of("opencode").exists()


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("zed", '// Zed settings\n//\n// See https://zed.dev\n{\n  "theme": "One Dark", // It\'s mine\n}\n'),
        ("zed", "// Nothing yet\n"),
        (
            "openclaw",
            "// Mine\n{\n  mcp: {\n    servers: {\n      docs: { command: 'npx', },\n    },\n  },\n}",
        ),
    ],
)
def test_a_file_with_comments_keeps_every_line_and_is_not_left_to_the_client_s_command(setup, programs, client, text):
    install(programs, client, f"pathlib.Path({str(file_of(client))!r}).write_text('{{}}')")
    file = write(file_of(client), text)

    setup(client)
    assert connected() == [client]
    setup(client, "--remove")

    assert not connected() and set(text.splitlines()) <= set(file.read_text().splitlines())


def test_the_client_s_own_command_adds_the_server_after_a_backup(setup, programs):
    file = write(file_of("openclaw"), "{}")
    config = "{'meta': 1, 'mcp': {'servers': {sys.argv[3]: json.loads(sys.argv[4])}}}"
    install(programs, "openclaw", f"pathlib.Path({str(file)!r}).write_text(json.dumps({config}))")

    setup("openclaw", "--dry-run")
    assert file.read_text() == "{}"
    setup("openclaw")

    assert json.loads(file.read_text())["meta"] == 1 and connected() == ["openclaw"]
    assert [backup.read_text() for backup in file.parent.glob("*.bak")] == ["{}"]


def test_if_the_client_s_command_fails_its_file_is_edited(setup, programs):
    install(programs, "opencode", "sys.exit('Unknown argument')")

    setup("opencode")

    assert connected() == ["opencode"]


@pytest.mark.parametrize(
    ("variable", "value", "file"),
    [
        ("OPENCLAW_HOME", "a", "a/.openclaw/openclaw.json"),
        ("OPENCLAW_STATE_DIR", "b", "b/openclaw.json"),
        ("OPENCLAW_CONFIG_PATH", "c.json5", "c.json5"),
    ],
)
def test_openclaw_s_variables_move_its_file(setup, monkeypatch, tmp_path, variable, value, file):
    monkeypatch.setenv(variable, str(tmp_path / value))

    setup("openclaw")

    assert list(everything(tmp_path)) == [tmp_path / file]


def test_the_proxy_and_certificates_are_passed_on_to_the_clients_that_withhold_them(setup, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:3128")
    monkeypatch.setenv("ALL_PROXY", "socks5://ann:hunter2@127.0.0.1:1080")
    monkeypatch.setenv("SSL_CERT_FILE", "company.pem")

    for client in ("claude-code", "codex", "gemini"):
        said = setup(client)

    passed = servers("gemini")["memfabric"]["env"]
    assert (passed["HTTPS_PROXY"], passed["SSL_CERT_FILE"]) == ("http://127.0.0.1:3128", str(tmp_path / "company.pem"))
    assert "HTTPS_PROXY, SSL_CERT_FILE" in said
    assert {"HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_FILE"} <= set(servers("codex")["memfabric"]["env_vars"])
    assert "PROXY" not in file_of("claude-code").read_text()
    # A memory that does not sync has no use for the password.
    assert not any(b"hunter2" in data for data in everything(tmp_path).values())

    monkeypatch.setenv("HTTPS_PROXY", "")
    monkeypatch.delenv("SSL_CERT_FILE")
    setup("gemini")
    assert set(servers("gemini")["memfabric"]["env"]) == {"MEMFABRIC_DATA_DIR", "SSL_CERT_FILE"}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def three_clients(programs):
    install(programs, "codex")
    file_of("zed").parent.mkdir(parents=True)
    file_of("antigravity").parent.mkdir(parents=True)  # This is no sign of Gemini CLI.


def test_with_no_client_those_that_are_installed_are_offered(setup, three_clients, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal("y\nn\nyes\n"))

    said = setup("--capture")

    assert said.count("Set up ") == 3 and connected() == ["codex", "antigravity"]
    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    assert "Codex has MemFabric already" in setup()
    assert "zed" in connected() and "--capture" in Configuration(CLIENTS["codex"]).hooks()[0][1]
    setup("--remove", "--yes")
    assert not connected()


def test_with_no_terminal_they_are_only_listed(setup, three_clients, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n" * 3))

    said = setup()

    assert said.count("Found ") == 3 and "--yes" in said
    assert "Would change" in setup("--dry-run") and not everything(tmp_path)


def test_one_client_s_broken_file_does_not_stop_the_rest(setup, three_clients):
    write(file_of("zed"), "{")

    assert "not valid JSON" in setup("--yes", code=1)
    assert connected() == ["codex", "antigravity"]


def test_with_none_installed_the_names_are_given(setup):
    assert "claude-desktop, claude-code" in setup(code=1)
