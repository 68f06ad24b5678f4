"""Real processes and a real connection, and servers that only pose as a hub."""

import json
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest

from memfabric import Memory
from memfabric.errors import MemFabricError
from tests.serving import MEMFABRIC, SECRET, environment, run, serving


def eventually(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_hub_and_a_laptop_stay_one_memory_until_the_token_is_revoked(tmp_path):
    there, here = tmp_path / "hub", tmp_path / "laptop"
    token = re.search(r"mft_\S+", run(there, "token", "create", "laptop", token=SECRET).stdout)[0]
    with serving(there, token=SECRET) as server, Memory(there) as hub, Memory(here) as laptop:
        hub.remember("pets", "Rex is 3.")
        joined = run(here, "sync", f"{server.url}/mcp", "--json", token=token)
        assert json.loads(joined.stdout)["received"] == ["pets.md"]
        assert httpx2.post(f"{server.url}/api/sync/v2/changes", json={}).status_code == 401
        for version, older in (1, "this replica"), (3, "the hub"):
            authorization = {"Authorization": f"Bearer {token}"}
            refusal = httpx2.post(f"{server.url}/api/sync/v{version}/changes", json={}, headers=authorization)
            assert refusal.status_code == 409 and f"Upgrade {older}" in refusal.json()["error"]["message"]

        with subprocess.Popen([MEMFABRIC, "stdio"], env=environment(here), stdin=subprocess.PIPE):
            laptop.remember("pets", "Tom is a cat.")
            eventually(lambda: "Tom" in hub.read("pets").text)
            hub.remember("pets", "Fish.")
            eventually(lambda: "Fish" in laptop.read("pets").text)
            assert run(there, "token", "revoke", "laptop", token=SECRET).returncode == 0
            laptop.remember("pets", "Newt.")
            eventually(lambda: "revoked" in (laptop.sync.status().failure or ""))
        assert "Newt" not in hub.read("pets").text and token not in server.log
        assert "revoked" in run(here, "status").stdout


@contextmanager
def posing(status, body=b"", **headers):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, b'{"error": {"code": "not_found", "message": "There is nothing at this address."}}', "too old"),
        (503, b'{"error": {"code": "storage", "message": "No space left\\u001b[2J on device"}}', "No space left "),
        (307, b"", "redirects"),
        (500, b"<html>Server error</html>", "status 500"),
        (200, b"<html>Sign in to the hotel's network</html>", "not one that this release understands"),
    ],
)
def test_a_failure_names_its_cause_and_joins_nothing(memory, status, body, cause):
    with posing(status, body, Location="/elsewhere") as (url, asked), pytest.raises(MemFabricError, match=cause):
        memory.sync.join(url, "token")
    assert len(asked) == 1 and not memory.sync.status()


def test_a_host_that_is_asleep_is_tried_again(memory, monkeypatch):
    monkeypatch.setattr("memfabric.network.RETRY_PAUSES", (0, 0))
    with posing(502, b"<html>Bad gateway</html>") as (url, asked), pytest.raises(MemFabricError, match="Try again"):
        memory.sync.join(url, "token")
    assert len(asked) == 3


def test_a_reply_past_the_limit_is_dropped(memory, monkeypatch):
    monkeypatch.setattr("memfabric.sync.protocol.LARGEST_MESSAGE", 1000)
    with posing(200, b" " * 2000) as (url, _), pytest.raises(MemFabricError, match="too long"):
        memory.sync.join(url, "token")


def test_plain_http_is_refused_beyond_this_machine(memory):
    service = memory.sync
    service.connect = lambda link: pytest.fail("It was about to connect.")
    with pytest.raises(MemFabricError, match="plain http"):
        service.join("http://hub.example", "token")
