import json
import os
import select
import socket
from pathlib import Path

import pytest

from memfabric import Memory
from memfabric.cli.app import run
from memfabric.clients import places
from memfabric.clients.doctor.client_checks import check_network_variables
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from tests.serving import SECRET, serving
from tests.serving import run as command


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("hub")) as memory:
        memory.remember("pets", "Mia is a cat.")
        memory.remember(f"{memory.create_folder('northwind')}/notes", "They bill monthly.")
    with serving(memory.data_dir, token=SECRET) as server:
        server.data_dir = memory.data_dir
        yield server


def written():
    return "".join(file.read_text(encoding="utf-8") for file in Path.home().rglob("*") if file.is_file())


def checks(capsys):
    capsys.readouterr()
    run(["doctor", "--json"])
    return {check["name"]: check for check in json.loads(capsys.readouterr().out)}


def test_one_command_gives_a_local_server_on_a_replica(hub, monkeypatch, capsys):
    monkeypatch.setenv("MEMFABRIC_TOKEN", SECRET)
    run(["setup", "cursor", "--url", hub.url])
    capsys.readouterr()

    assert run(["setup", "codex", "--url", hub.url, "--sync", "--space", "northwind"]) == 0
    assert run(["read", "pets"]) == 0

    said, warned = capsys.readouterr()
    assert "Mia is a cat." in said and not warned
    assert '"stdio"' in written() and SECRET not in written() and places.saved()  # Cursor's hooks still need it.
    found = checks(capsys)
    assert [found[name]["outcome"] for name in ("codex", "sync", "clients")] == ["ok"] * 3
    run(["setup", "cursor", "--sync"])
    assert not places.saved()


def test_a_confined_token_s_spaces_become_the_client_s(hub, monkeypatch):
    token = command(hub.data_dir, "token", "create", "desk", "--space", "northwind", token=SECRET).stdout.strip()
    monkeypatch.setenv("MEMFABRIC_TOKEN", token)

    assert run(["setup", "codex", "--url", hub.url, "--sync"]) == 0
    assert 'MEMFABRIC_SPACES = "northwind"' in written() and token not in written()


def test_a_refused_token_changes_no_client(hub, monkeypatch, capsys):
    monkeypatch.setenv("MEMFABRIC_TOKEN", "not-the-secret")

    assert run(["setup", "codex", "--url", hub.url, "--sync"]) == 1
    assert "token" in capsys.readouterr().err and not written()


def test_doctor_says_why_sync_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MEMFABRIC_TOKEN", SECRET)
    with serving(tmp_path / "hub", token=SECRET) as server:
        run(["sync", server.url])
    run(["sync"])

    check = checks(capsys)["sync"]

    assert check["outcome"] == "failed" and server.url in check["detail"]


def test_a_dry_run_joins_nothing_and_sync_needs_an_address(capsys):
    assert run(["setup", "codex", "--sync"]) == 1
    assert run(["setup", "codex", "--sync", "--url", "http://127.0.0.1:9", "--dry-run"]) == 0
    assert "Would sync" in capsys.readouterr().out and not Path(os.environ["MEMFABRIC_DATA_DIR"]).exists()


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_a_second_hub_is_refused_before_anything_is_written_or_sent(hub, setup, monkeypatch, options):
    monkeypatch.setenv("MEMFABRIC_TOKEN", SECRET)
    setup("claude-code", "--url", hub.url, "--sync")
    before = written()

    with socket.create_server(("127.0.0.1", 0)) as second:
        said = setup("codex", "--url", f"http://127.0.0.1:{second.getsockname()[1]}", "--sync", *options, code=1)
        assert not select.select([second], [], [], 0)[0]

    assert f"syncs with {hub.url}" in said and written() == before


def test_a_replica_s_server_gets_even_a_proxy_with_a_password_and_doctor_misses_a_new_one(hub, setup, monkeypatch):
    monkeypatch.setenv("MEMFABRIC_TOKEN", SECRET)
    monkeypatch.setenv("HTTPS_PROXY", "http://ann:hunter2@127.0.0.1:3128")
    setup("cursor", "--url", hub.url, "--sync")
    assert "hunter2" in written()

    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1080")
    config = Configuration(CLIENTS["cursor"])
    (check,) = check_network_variables(config, config.place())

    assert check.outcome == "warning" and "ALL_PROXY" in check.detail and "HTTPS_PROXY" not in check.detail
