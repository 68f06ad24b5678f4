"""Giving spaces: by the command, the environment, a binding and the consent page."""

import json
import subprocess

import pytest
from starlette.testclient import TestClient

from memfabric import Memory
from memfabric.auth.grants import Grants
from memfabric.auth.records import Permissions
from memfabric.cli import app
from memfabric.settings import Settings
from memfabric.settings.bindings import Bindings
from memfabric.store.spaces import Spaces
from memfabric.web.app import build_app
from tests.connector import Connector, answer_in, call, fill_in, rpc
from tests.released.data import unpack
from tests.serving import SECRET


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        assert app.run([str(each) for each in arguments]) == code
        return "".join(capsys.readouterr())

    return run


def served(data_dir, secret=SECRET):
    settings = Settings(data_dir=data_dir, token=secret, server_url=secret and "https://memory.example")
    http = TestClient(build_app(settings, grants=(grants := Grants(settings))), settings.url, follow_redirects=False)
    http.grants = grants
    return http


def test_a_token_is_given_folders_which_every_list_shows_and_which_change_at_once(consultant, run):
    token = run("token", "create", "agent", "--space", "Clients/Northwind", "--space", "shared:read").split()[0]
    words = "Can see and change the folder clients/northwind. Can see, but not change, the folder shared."
    assert words in run("token", "list") and words in run("space", "list")
    assert json.loads(run("token", "list", "--json"))[0]["spaces"] == ["clients/northwind", "shared:read"]
    assert "There is no folder" in run("token", "create", "other", "--space", "nortwind", code=1)
    with served(consultant.data_dir) as http:
        assert "40,000" in call(http, "read_memory", token=token, filename="budget")[1]
        run("token", "set", "agent", "--space", "clients/oakline")
        assert "90,000" in call(http, "read_memory", token=token, filename="budget")[1]


def test_the_variable_confines_commands_and_python(consultant, run, monkeypatch):
    assert "is ready" in run("space", "create", "Clients/Birch Works")
    monkeypatch.setenv("MEMFABRIC_SPACES", "clients/birch-works, shared:read")
    assert "clients/birch-works/rate" in run("remember", "rate", "Pays 90 an hour.")
    assert "therapy" not in run("list") + run("space", "list") + run("log") + run("status")
    with Memory() as memory:
        assert [file.name for file in memory.list()] == ["clients/birch-works/rate", "shared/style"]


def test_the_longest_binding_wins_and_a_worktree_has_its_checkouts(consultant, run, tmp_path):
    code, bindings = tmp_path / "code", Bindings(consultant.data_dir)
    (code / "shop/src").mkdir(parents=True)
    git = ["git", "-C", code / "shop", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for arguments in ["init"], ["commit", "--allow-empty", "-m", "Start"], ["worktree", "add", tmp_path / "fix"]:
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    run("space", "bind", code, "shared")
    run("space", "bind", code / "shop", "clients/northwind", "shared:read")
    assert str(bindings.at(code / "shop/src")) == str(bindings.at(tmp_path / "fix")) == "clients/northwind,shared:read"
    assert bindings.at(code / "shopping") == Spaces.parse("shared") and bindings.at(tmp_path) is None
    assert "There is no folder" in run("space", "bind", code, "sharde", code=1)
    run("space", "unbind", code / "shop")
    assert bindings.at(code / "shop") == Spaces.parse("shared")
    assert "is not bound" in run("space", "unbind", code / "shop", code=1)


def test_the_consent_page_names_folders_only_once_the_secret_is_given(consultant):
    with served(consultant.data_dir) as http:
        connector = Connector(http)
        connector.register()
        first = connector.authorize()
        wrong = fill_in(http, first, access="folders", token="a guess", **{"folder:therapy": "write"})
        assert "Only some folders" in first.text and "therapy" not in (first.text + wrong.text).lower()
        second = fill_in(http, first, access="folders")
        assert "clients/northwind" in second.text and not http.grants.connections()
        assert "at least one folder" in fill_in(http, second, access="folders", token="").text
        allowed = fill_in(http, second, access="folders", token="", **{"folder:shared": "read"})
        token = connector.exchange(answer_in(allowed)["code"]).json()["access_token"]
        listing = call(http, "list_memories", token=token)[1]
        assert "shared/style" in listing and "therapy" not in listing


def test_a_client_that_is_approved_again_can_replace_its_earlier_connection(memory):
    with served(memory.data_dir) as http:
        full, named = Connector(http).connect()["access_token"], http.grants.create_token("Claude")
        again = Connector(http)
        again.register()
        assert "Replace its earlier connection" in again.authorize().text
        Connector(http).connect(access="read-only", replace="yes")
        assert [rpc(http, token=each).status_code for each in (full, named)] == [401, 200]


def test_released_tokens_keep_what_they_had_and_get_no_more(tmp_path):
    data_dir = unpack("7436492", tmp_path / "released")
    tokens = json.loads((data_dir / "tokens.json").read_text())
    with served(data_dir, tokens["secret"]) as http:
        assert {each.spaces for each in http.grants.connections()} == {("all",)}
        refused = [
            call(http, "remember", token=tokens[each], filename="pets", content="A newt.")[0]
            for each in ("writer", "reader")
        ]
        assert refused == [False, True]
        assert call(http, "read_memory", token=tokens["writer"], filename="private/diary")[0]


@pytest.mark.parametrize("name", ["console", "Owner", "outside"])
def test_no_connection_passes_for_the_owner_in_history(memory, run, name):
    assert "owner's own changes" in run("token", "create", name, code=1)
    with served(memory.data_dir) as http:
        connector = Connector(http)
        connector.register(client_name=name)
        call(http, "remember", token=connector.connect()["access_token"], filename="pets", content="A cat.")
    assert memory.changes()[0].client == f"{name} (app)"


def test_with_no_secret_a_mistyped_token_gets_nothing(memory):
    with served(memory.data_dir, None) as http:
        token = http.grants.create_token("reader", Permissions(read_only=True))
        for sent in token[:-1], token[1:], f"{token}x", token.upper():
            assert rpc(http, token=sent).status_code == 401
        assert rpc(http, headers={"Authorization": token}).status_code == 401
        assert rpc(http).status_code == rpc(http, token=token).status_code == 200
