"""Every client gets the same memory, local or hosted."""

import json
import stat
import sys

import pytest

from memfabric.cli.app import run
from memfabric.clients import places
from memfabric.clients.doctor.memory_checks import check_memories
from tests.clients.setup.configurations import (
    DESKTOP,
    HEADERS,
    URL,
    everything,
    file_of,
    servers,
    write,
)


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("MEMFABRIC_TOKEN", "the-token")


def test_the_token_is_in_one_file_that_only_its_owner_reads(setup, tmp_path):
    said = setup("claude-code", "--url", f"{URL}/mcp/")

    assert servers("claude-code")["memfabric"] == {"type": "http", "url": f"{URL}/mcp", "headers": HEADERS}
    holders = [path for path, data in everything(tmp_path).items() if b"the-token" in data]
    assert holders == [places.hosted_file()] and "the-token" not in said
    assert sys.platform == "win32" or stat.S_IMODE(holders[0].stat().st_mode) == 0o600


def test_later_clients_get_the_saved_server(setup):
    setup("cursor", "--url", URL)

    setup("codex")
    setup("gemini")

    assert servers("codex")["memfabric"] == {"url": f"{URL}/mcp", "http_headers": HEADERS}
    assert servers("cursor")["memfabric"] == {"url": f"{URL}/mcp", "headers": HEADERS}
    assert servers("gemini")["memfabric"] == {"type": "http", "url": f"{URL}/mcp", "headers": HEADERS}


def test_claude_desktop_is_pointed_to_its_connector(setup):
    setup(DESKTOP)
    assert "memfabric setup claude-desktop" in setup("cursor", "--url", URL)

    said = setup(DESKTOP)

    assert f"custom connector with the URL {URL}/mcp" in said and "are not joined" in said
    assert servers(DESKTOP) == {}


def test_setup_and_doctor_say_that_commands_act_on_the_local_memory(setup, capsys):
    run(["remember", "pets", "Has a cat."])
    assert capsys.readouterr().err == ""
    assert "also has a local memory" in setup("cursor", "--url", URL)

    run(["list", "--json"])

    out, err = capsys.readouterr()
    assert json.loads(out)[0]["name"] == "pets"
    assert not err
    *_, check = check_memories({})
    assert check.name == "commands" and "local memory" in check.detail and URL in check.detail


def test_a_token_does_not_follow_to_another_server(setup, monkeypatch):
    entry = {"url": f"{URL}/mcp", "headers": {"Authorization": "Bearer mine", **HEADERS}}
    write(file_of("cursor"), json.dumps({"mcpServers": {"memfabric": entry}}))
    setup("cursor", "--url", URL)
    monkeypatch.delenv("MEMFABRIC_TOKEN")
    setup("cursor", "--url", URL)
    assert servers("cursor")["memfabric"] == entry and places.saved().token == "the-token"

    setup("cursor", "--url", "https://other.example.com")

    assert servers("cursor")["memfabric"] == {"url": "https://other.example.com/mcp", "headers": HEADERS}
    assert places.saved().token is None
    assert "no token" in setup("claude-code")


def test_another_client_s_hooks_are_not_turned_to_a_second_server(setup, tmp_path):
    setup("claude-code", "--url", URL, "--capture")
    before = everything(tmp_path)

    said = setup("codex", "--url", "https://work.example.com", code=1)

    assert "Claude Code" in said and URL in said and everything(tmp_path) == before


def test_a_server_that_was_entered_by_hand_is_not_replaced_unasked(setup):
    write(file_of("cursor"), json.dumps({"mcpServers": {"memfabric": {"url": f"{URL}/mcp"}}}))

    assert "--local" in setup("cursor", code=1)


def test_going_back_forgets_the_server(setup):
    setup("cursor", "--url", URL)
    setup("codex")

    assert "memfabric setup codex --local" in setup("cursor", "--local")

    assert places.saved() is None and set(servers("cursor")["memfabric"]) == {"command", "args", "env"}


def test_the_token_goes_with_the_last_client(setup):
    setup("cursor", "--url", URL)
    setup("codex")

    setup("cursor", "--remove")
    assert places.saved()
    setup("codex", "--remove")
    assert places.saved() is None


def test_a_damaged_saved_file_does_not_lead_to_the_local_memory(setup):
    write(places.hosted_file(), '{"url": "https://mem')

    assert "cannot be read" in setup("cursor", code=1)
    setup("cursor", "--url", URL)
    assert places.saved().url == URL


def test_a_shell_without_the_variables_gives_the_folders_in_use(setup, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMFABRIC_MEMORY_DIR", str(tmp_path / "vault"))
    setup("cursor")
    monkeypatch.delenv("MEMFABRIC_MEMORY_DIR")
    monkeypatch.delenv("MEMFABRIC_DATA_DIR")

    setup("codex")

    folders = {
        "MEMFABRIC_DATA_DIR": str(tmp_path / "data"),
        "MEMFABRIC_MEMORY_DIR": str(tmp_path / "vault"),
    }
    assert servers("codex")["memfabric"]["env"] == folders
