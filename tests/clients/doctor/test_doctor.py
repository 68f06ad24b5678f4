import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest

from memfabric import network
from memfabric.clients.doctor.handshake import check_server
from memfabric.clients.doctor.memory_checks import check_local
from memfabric.settings import Settings
from tests.serving import SECRET, environment, free_port, run, serving


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def server(data_dir):
    with serving(data_dir, token=SECRET) as server:
        yield server


def failure(checks):
    *earlier, last = checks
    assert {check.outcome for check in earlier} <= {"ok"} and last.outcome == "failed"
    return f"{last.name}: {last.detail} {last.remedy}"


@pytest.mark.parametrize("path", ["", "/mcp/"])
def test_a_sound_server_passes_every_step_and_is_left_with_no_connection(server, data_dir, path):
    result = run(data_dir, "doctor", server.url + path, "--json", token=SECRET)
    outcomes = {check["name"]: check["outcome"] for check in json.loads(result.stdout)}
    assert result.returncode == 0 and outcomes.pop("reach") == "warning"
    assert set(outcomes.values()) == {"ok"} and "revocation" in outcomes
    assert run(data_dir, "token", "list", "--json").stdout == "[]\n"


@pytest.mark.parametrize("secret", [None, "not the secret", "mft_" + "x" * 43])
def test_a_missing_or_wrong_secret_fails_at_consent(server, secret):
    found = failure(check_server(server.url, secret))
    assert found.startswith("consent") and "Set MEMFABRIC_TOKEN here" in found


def test_a_server_that_is_down_fails_at_health(tmp_path):
    result = run(tmp_path, "doctor", f"http://127.0.0.1:{free_port()}")
    assert result.returncode == 1 and "failed   health" in result.stdout


def test_a_server_with_no_secret_fails_at_the_challenge(tmp_path):
    with serving(tmp_path) as server:
        assert failure(check_server(server.url, SECRET)).startswith("challenge: The server asks for no sign-in")


@contextmanager
def always_answering(body):
    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


@pytest.mark.parametrize(
    ("body", "step"), [(b"<html>For sale</html>", "health"), (b"[]", "health"), (b'{"status": "ok"}', "challenge")]
)
def test_another_site_is_not_taken_for_a_memfabric_server(body, step):
    with always_answering(body) as url:
        found = failure(check_server(url, SECRET))
    assert found.startswith(step) and "not a MemFabric server" in found and "MEMFABRIC_TOKEN" not in found


def test_a_client_that_points_to_another_site_fails(tmp_path):
    with always_answering(b"<html>For sale</html>") as url:
        run(tmp_path, "setup", "cursor", "--url", url)
        result = run(tmp_path, "doctor")
    assert result.returncode == 1 and "not a MemFabric server" in result.stdout


def test_a_server_that_names_another_address_is_not_followed_there(tmp_path):
    with serving(tmp_path, token=SECRET, env={"MEMFABRIC_SERVER_URL": f"http://localhost:{free_port()}"}) as server:
        assert f"MEMFABRIC_SERVER_URL={server.url} " in failure(check_server(server.url, SECRET))


@pytest.mark.parametrize(
    ("path", "reply", "expected"),
    [
        ("/mcp", httpx2.Response(307, headers={"Location": "/mcp/"}), "challenge: /mcp answered 307"),
        ("/mcp", httpx2.Response(401), "challenge: The 401 has no WWW-Authenticate"),
        ("/.well-known/oauth-authorization-server", httpx2.Response(200, text="<html>"), "discovery:"),
        ("/register", httpx2.Response(403), "registration: /register answered 403"),
        ("/consent", httpx2.Response(429), "consent: Wrong tokens have come from this address"),
        ("/token", httpx2.Response(400, json={"error": "invalid_grant"}), "token:"),
    ],
)
def test_a_proxy_in_the_way_is_found_at_the_step_it_breaks(server, monkeypatch, path, reply, expected):
    send = httpx2.HTTPTransport.handle_request
    monkeypatch.setattr(
        httpx2.HTTPTransport,
        "handle_request",
        lambda self, request: reply if request.url.path == path else send(self, request),
    )
    assert failure(check_server(server.url, SECRET)).startswith(expected)


def test_local_checks_name_each_problem(tmp_path):
    for name, data in {"memory/cafes.md": b"Caf\xe9", "system/grants.sqlite": b"x" * 999}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(data)
    report = [f"{check.outcome} {check.detail}" for check in check_local(Settings(data_dir=tmp_path, token="short"))]
    for outcome, words in [("failed", "too short"), ("warning", "cafes"), ("warning", "grants database")]:
        assert any(line.startswith(outcome) and words in line for line in report)


def test_a_named_token_suits_a_client_s_shell_but_not_a_deployed_server(tmp_path):
    named = {"data_dir": tmp_path, "token": "mft_" + "x" * 43}
    at_home = next(check_local(Settings(**named)))
    deployed = next(check_local(Settings(**named, server_url="https://memory.example.com")))
    assert at_home.outcome == "ok" and "unset it" in at_home.remedy
    assert deployed.outcome == "failed" and "a secret of its own" in deployed.detail


def test_a_data_dir_that_is_missing_is_not_made_and_one_that_is_a_file_fails(tmp_path):
    folder = tmp_path / "data"
    assert [check.outcome for check in check_local(Settings(data_dir=folder))] == ["ok", "warning"]
    folder.write_text("")
    assert "MEMFABRIC_DATA_DIR" in failure(check_local(Settings(data_dir=folder)))


def test_doctor_token_and_export_do_without_fastmcp(server, tmp_path):
    commands = [["doctor"], ["doctor", server.url], ["token", "list"], ["export", "--url", server.url]]
    script = f"""
import sys
from memfabric.cli.app import run
assert not any(map(run, {commands}))
assert "fastmcp" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], env=environment(tmp_path, SECRET), cwd=tmp_path, check=True)


def test_an_old_sqlite_fails_even_before_there_is_a_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))

    found = failure(check_local(Settings(data_dir=tmp_path / "new")))

    assert found.startswith("sqlite") and "3.35 or newer" in found


def test_a_sleeping_host_is_given_time_to_wake(server, monkeypatch):
    send, first = httpx2.HTTPTransport.handle_request, [httpx2.Response(502, stream=httpx2.ByteStream(b""))]
    monkeypatch.setattr(network, "RETRY_PAUSES", (0,))
    monkeypatch.setattr(
        httpx2.HTTPTransport, "handle_request", lambda self, request: first.pop() if first else send(self, request)
    )

    assert "failed" not in {check.outcome for check in check_server(server.url, SECRET)} and not first


@pytest.mark.parametrize("command", [["doctor"], ["sync"], ["export", "--url"]])
def test_a_missing_certificate_file_is_a_message(tmp_path, command):
    url, variables = f"https://127.0.0.1:{free_port()}", {"SSL_CERT_FILE": str(tmp_path / "gone.pem")}

    result = run(tmp_path, *command, url, token=SECRET, env=variables, cwd=tmp_path)

    assert result.returncode == 1 and "SSL_CERT_FILE names" in result.stderr and "Traceback" not in result.stderr
