import json
import subprocess
from dataclasses import asdict

import pytest

from memfabric.cli.app import run
from memfabric.clients.hooks.calls import Call, for_sending
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from tests.serving import MEMFABRIC


@pytest.fixture(autouse=True)
def folders(memory):
    for folder in ("northwind", "contoso", "shared"):
        memory.create_folder(folder)
    memory.remember("northwind/api-architecture", "Refunds need approval; see billing.py.")
    memory.remember("contoso/shop-payments", "Refunds are secretly automatic; see billing.py.")
    memory.remember("shop-handoff", "Secretly halfway.")
    memory.remember("northwind/handoff", "The invoices are next.")


def everything_said(session):
    return "\n".join([session.start(), session.prompt("what about refunds?"), session.edit("billing.py")])


def test_a_bound_directory_takes_precedence_over_the_prefix(session):
    run(["space", "bind", str(session.folder), "northwind", "shared:read"])

    said = everything_said(session)

    assert said.count("need approval") == 3 and "remember in handoff" in said and "invoices are next" in said
    assert "ecretly" not in said and "contoso" not in said


def test_a_binding_holds_where_claude_code_has_gone_since_its_start(session, monkeypatch, repository):
    run(["space", "bind", str(session.folder), "northwind"])
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(session.folder))
    session.folder = repository("elsewhere/shop")

    assert "ecretly" not in everything_said(session)


def test_a_binding_narrows_the_client_s_spaces_and_never_widens_them(session):
    run(["space", "bind", str(session.folder), "northwind", "contoso"])
    session.spaces = ("northwind:read",)

    said = everything_said(session)

    assert "need approval" in said and "ecretly" not in said and "When you stop" not in said


def test_a_session_is_archived_in_its_home_and_resumed_only_from_within_it(new_session, memory):
    killed, outsider, insider = new_session(), new_session(), new_session()
    killed.spaces, outsider.spaces, insider.spaces = ("contoso:append",), ("northwind",), ("contoso:read",)
    killed.prompt("Fix the totals.")
    killed.says("assistant", "Secretly halfway.")

    assert "ecretly" not in outsider.start()
    assert "Replied: Secretly halfway." in insider.start()
    assert [file.name.rpartition("-")[0] for file in memory.list(archive=True)] == ["contoso/archive/shop-claude-code"]


@pytest.mark.parametrize("fields", [{"spaces": ("a",)}, {"binding": ("a",)}, {"event": "Stop", "client": "codex"}])
def test_what_the_first_release_would_ignore_is_sent_in_a_shape_that_it_refuses(fields):
    assert "event" not in asdict(for_sending(Call(**{"event": "SessionStart"} | fields)))
    assert "event" in asdict(for_sending(Call("Stop")))


def test_setup_confines_the_server_and_the_hooks_until_it_is_given_all(session, capsys):
    def start():
        command = dict(Configuration(CLIENTS["codex"]).hooks())["SessionStart"]
        return subprocess.check_output(command, input=json.dumps(session.event("SessionStart")), text=True)

    assert run(["setup", "codex", "--space", "nortwind"]) == 1 and not CLIENTS["codex"].file().exists()
    run(["setup", "codex", "--space", "northwind", "--space", "shared:read"])
    run(["setup", "codex", "--capture"])
    assert 'MEMFABRIC_SPACES = "northwind,shared:read"' in CLIENTS["codex"].file().read_text()
    assert "ecretly" not in start()

    run(["space", "bind", str(session.folder), "shared"])
    capsys.readouterr()
    run(["doctor"])
    report = capsys.readouterr().out
    assert "Codex: Can see and change the folder northwind. Can see, but not change, the folder shared." in report
    assert f"An agent in {session.folder}" in report

    run(["space", "unbind", str(session.folder)])
    run(["setup", "codex", "--space", "all"])
    assert "ecretly" in start() and "SPACES" not in CLIENTS["codex"].file().read_text()


def test_a_server_that_starts_in_a_bound_directory_is_confined(session, memory):
    run(["space", "bind", str(session.folder), "northwind"])
    meta = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": {"name": "agent", "version": "1"}}
    params = {"name": "list_memories", "_meta": {f"io.modelcontextprotocol/{key}": meta[key] for key in meta}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen([MEMFABRIC, "stdio"], cwd=session.folder, **pipes) as server:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        print(json.dumps(call), file=server.stdin, flush=True)
        listing = server.stdout.readline()

    assert "api-architecture" in listing and "contoso" not in listing
    assert [(each.client, each.via) for each in memory.seen()] == [("agent", "stdio")]
