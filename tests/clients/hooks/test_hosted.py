import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest

from memfabric import Invalid, Memory, network
from memfabric.cli.app import run as command
from memfabric.clients.hooks.calls import ROUTE, Call, NoAnswer, ask_hosted
from memfabric.clients.places import Hosted
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from tests.serving import SECRET, free_port, run, serving


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("hosted"), client="claude-code") as memory:
        memory.remember("shop-payments", "Refunds need approval; see billing.py.")
        memory.remember("blog-payments", "Refunds are automatic; see billing.py.")
        yield memory


@pytest.fixture(scope="module")
def server(hosted):
    with serving(hosted.data_dir, token=SECRET) as server:
        yield server


@contextmanager
def mock(status=200, body=b'{"context": ""}', headers=()):
    """A loopback server that gives one reply to everything, and keeps what it was sent."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers.get("content-length", 0))))
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_CONNECT = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        try:
            yield Hosted(f"http://127.0.0.1:{listening.server_port}", "a-token"), requests
        finally:
            listening.shutdown()


def test_each_hook_works_on_a_hosted_memory(session, server, hosted, memory):
    session.place = Hosted(server.url, SECRET)
    session.says("user", "Remember the zebra.")

    assert "This project is shop" in session.start()
    for text in session.prompt("what about refunds?"), session.edit("billing.py"):
        assert "need approval" in text and "automatic" not in text
    session.stop("Noted.")

    assert hosted.search("zebra").total and not memory.list(archive=True)


def test_setup_leads_the_hook_and_doctor_to_the_server(session, server, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMFABRIC_TOKEN", SECRET)
    command(["setup", "claude-code", "--url", server.url])

    done = run(tmp_path / "unused", "hook", input=json.dumps(session.event("SessionStart")))
    checks = json.loads(run(tmp_path / "unused", "doctor", "--json").stdout)

    assert "shop-payments" in done.stdout and not (tmp_path / "unused").exists()
    assert [check["outcome"] for check in checks if check["name"] in ("claude-code", "hooks")] == ["ok", "ok"]


def test_a_coding_agent_s_own_calls_are_shown_only_the_names_of_topics(server):
    def listing(headers):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_memories"}}
        return httpx2.post(
            f"{server.url}/mcp", json=call, headers={"Authorization": f"Bearer {SECRET}", **headers}
        ).text

    command(["setup", "claude-code", "--url", server.url])
    as_agent = listing(Configuration(CLIENTS["claude-code"]).server()["headers"])

    assert "blog-payments" in as_agent and "automatic" not in as_agent and "automatic" in listing({})


def test_a_read_only_token_recalls_but_does_not_archive(session, server, hosted):
    token = run(hosted.data_dir, "token", "create", "laptop", "--read-only", token=SECRET).stdout.strip()
    session.place = Hosted(server.url, token)
    session.says("user", "Remember the giraffe.")

    assert "shop-payments" in session.start()
    with pytest.raises(NoAnswer, match="read-only"):
        session.stop()
    assert not hosted.search("giraffe").total


@pytest.mark.parametrize("token", [None, "wrong"])
def test_the_route_needs_a_token(server, token):
    with pytest.raises(NoAnswer, match="401"):
        ask_hosted(Hosted(server.url, token), Call("start"))


@pytest.mark.parametrize("body", [b"", b"[]", b'{"event": "Other"}', b'{"event": "archive", "turns": [1]}'])
def test_the_route_refuses_what_is_no_call(server, body):
    response = httpx2.post(f"{server.url}{ROUTE}", content=body, headers={"Authorization": f"Bearer {SECRET}"})

    assert response.status_code == 400


def test_credentials_are_masked_before_they_leave(session):
    session.says("user", "Use password=hunter2 here")
    with mock() as (session.place, requests):
        session.prompt("Use password=hunter2 here")
        session.stop("So password=hunter2 it is")

    assert len(requests) == 2 and all(b"[masked]" in body and b"hunter2" not in body for body in requests)


def test_private_text_does_not_leave(session):
    with mock() as (session.place, requests):
        session.prompt("Fix the form <private>for my zebritis clinic</private>")

    assert len(requests) == 1 and b"Fix the form" in requests[0] and b"zebritis" not in requests[0]


def test_a_server_of_an_earlier_release_is_not_asked_by_the_route_that_it_knows():
    assert ROUTE != "/hook"
    with mock(404) as (place, _), pytest.raises(NoAnswer, match="Upgrade"):
        ask_hosted(place, Call("start"))


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "ALL_PROXY"])
def test_a_server_is_reached_through_the_proxy_that_a_variable_names(monkeypatch, variable):
    for name in network.VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with mock(403) as (proxy, requests), pytest.raises(network.Unreachable, match="proxy"):
        monkeypatch.setenv(variable, proxy.url)
        ask_hosted(Hosted("https://memory.invalid"), Call("start"))

    assert len(requests) == 1


def test_the_certificates_are_those_of_every_other_request(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))

    with pytest.raises(Invalid, match="SSL_CERT_FILE"):
        ask_hosted(Hosted(f"https://127.0.0.1:{free_port()}"), Call("start"))


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(status):
    with (
        mock() as (elsewhere, requests),
        mock(status, headers=[("Location", f"{elsewhere.url}{ROUTE}")]) as (place, _),
        pytest.raises(NoAnswer, match=str(status)),
    ):
        ask_hosted(place, Call("start"))

    assert requests == []


@pytest.mark.parametrize("body", [b"<html>Sign in to the hotel's network", b"[]", b'{"context": 1}'])
def test_another_service_s_reply_does_not_reach_the_model(body):
    with mock(body=body) as (place, _), pytest.raises(NoAnswer, match="as MemFabric does"):
        ask_hosted(place, Call("start"))


def test_a_server_that_is_down_or_silent_is_given_up_on():
    with pytest.raises(NoAnswer, match="No answer"):
        ask_hosted(Hosted(f"http://127.0.0.1:{free_port()}"), Call("start"))
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(NoAnswer, match="timed out"):
        ask_hosted(Hosted(f"http://127.0.0.1:{silent.getsockname()[1]}"), Call("start"))


def test_a_binding_is_sent_along_and_narrows_the_token_s_spaces(session, server, hosted):
    for folder in ("northwind", "shared", "contoso"):
        hosted.remember(f"{hosted.create_folder(folder)}/notes", f"Refunds at {folder} are slow.")
    token = run(hosted.data_dir, "token", "create", "desk", "--space", "northwind,shared", token=SECRET).stdout.strip()
    session.place = Hosted(server.url, token)
    command(["setup", "codex", "--url", server.url])
    command(["space", "bind", str(session.folder), "northwind", "contoso"])

    listing = session.start()

    assert "northwind/notes" in listing and not any(word in listing for word in ("shared", "contoso", "payments"))
