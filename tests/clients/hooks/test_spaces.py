import json
import subprocess

import pytest

from memfabric.cli.app import run
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from memfabric.errors import Conflict
from memfabric.settings.bindings import Bindings
from tests.clients.hooks.conftest import git, sessions_in, tool_reply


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
    assert [file.name.rpartition("-")[0] for file in sessions_in(memory)] == ["contoso/archive/shop-claude-code"]


def test_setup_confines_the_server_and_the_hooks_until_it_is_given_all(session, capsys):
    def start():
        command = dict(Configuration(CLIENTS["codex"]).hooks())["SessionStart"]
        return subprocess.check_output(command, input=json.dumps(session.event("SessionStart")), text=True)

    assert run(["setup", "codex", "--space", "nortwind"]) == 1 and not CLIENTS["codex"].servers[0].file().exists()
    run(["setup", "codex", "--space", "northwind", "--space", "shared:read"])
    run(["setup", "codex", "--capture"])
    assert 'MEMFABRIC_SPACES = "northwind,shared:read"' in CLIENTS["codex"].servers[0].file().read_text()
    assert "ecretly" not in start()

    run(["space", "bind", str(session.folder), "shared"])
    capsys.readouterr()
    run(["doctor"])
    report = capsys.readouterr().out
    assert "Codex: Can see and change the folder northwind. Can see, but not change, the folder shared." in report
    assert f"An agent in {session.folder}" in report

    run(["space", "unbind", str(session.folder)])
    run(["setup", "codex", "--space", "all"])
    assert "ecretly" in start() and "SPACES" not in CLIENTS["codex"].servers[0].file().read_text()


def test_a_server_that_starts_in_a_bound_directory_is_confined(session, memory):
    run(["space", "bind", str(session.folder), "northwind"])

    listing = tool_reply(session.folder, "list_memories")

    assert "api-architecture" in listing and "contoso" not in listing
    assert [(each.client, each.via) for each in memory.view.seen()] == [("agent", "stdio")]


def is_confined(session):
    said = everything_said(session)
    return "invoices are next" in said and "contoso" not in said


@pytest.mark.parametrize("below", [".", "services/api"])
@pytest.mark.parametrize("origin", [None, "example.com:northwind/api"])
def test_a_binding_follows_a_checkout_that_is_renamed(session, clone, memory, tmp_path, origin, below):
    (clone("work/api", origin) / below).mkdir(parents=True, exist_ok=True)
    run(["space", "bind", str(tmp_path / "work/api" / below), "northwind"])

    session.folder = (tmp_path / "work/api").rename(tmp_path / "backend") / below

    assert is_confined(session) and list(Bindings(memory.data_dir).all()) == [session.folder.resolve()]
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=session.folder) == b""
    assert run(["space", "unbind", str(session.folder)]) == 0 and not is_confined(session)


def test_a_binding_follows_a_directory_of_repositories(session, clone, tmp_path):
    clone("clients/nw/api")
    run(["space", "bind", str(tmp_path / "clients/nw"), "northwind"])

    session.folder = (tmp_path / "clients").rename(tmp_path / "customers") / "nw/api"

    assert is_confined(session)


def test_a_binding_covers_other_clones_and_worktrees_but_no_namesake(session, clone, tmp_path):
    first = clone("a/api", "git@example.com:northwind/api.git")
    run(["space", "bind", str(first), "northwind"])
    git(first, "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(first, "worktree", "add", "--quiet", "../../hotfix")
    folders = tmp_path / "hotfix", clone("b/copy", "https://example.com/northwind/api"), clone("c/api", "x.com:bo/api")

    confined = []
    for session.folder in folders:
        confined.append(is_confined(session))

    assert confined == [True, True, False]


def test_a_third_clone_of_two_that_are_bound_apart_is_refused(session, clone):
    first, second, session.folder = (clone(f"{each}/api", "example.com:ada/api") for each in "abc")
    run(["space", "bind", str(first), "northwind"])
    run(["space", "bind", str(second), "contoso"])

    with pytest.raises(Conflict, match="space bind"):
        session.start()


def test_a_binding_that_was_stored_as_a_path_alone_follows_once_it_has_been_read(session, memory):
    (memory.data_dir / "system/bindings.json").write_text(json.dumps({str(session.folder.resolve()): "northwind"}))
    assert is_confined(session)

    session.folder = session.folder.rename(session.folder.with_name("store"))

    assert is_confined(session)


def test_a_bare_name_that_another_folder_has_is_refused_and_the_full_name_makes_it(memory):
    memory.remember("health", "Allergic to penicillin.")
    agent = memory.as_client("agent", spaces=["northwind", "main"])

    with pytest.raises(Conflict, match=r"/health, or a new topic northwind/health"):
        agent.remember("Health", "Has asthma.")

    assert not memory.search("asthma").total
    assert agent.remember("northwind/health", "The check is at /healthz.").created
    assert agent.remember("health", "It answers 204.").name == "northwind/health"
