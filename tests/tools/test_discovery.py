import json
import subprocess

import pytest

from tests.serving import MEMFABRIC

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "patient", "version": "1"}}


def modern(method, version="2026-07-28", **params):
    meta = {"protocolVersion": version, "clientInfo": HELLO["clientInfo"], "clientCapabilities": {}}
    return method, params | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}


@pytest.fixture
def ask():
    with subprocess.Popen([MEMFABRIC, "stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(*requests):
            """Sends all at once, as a slow start leaves them waiting."""
            for id, (method, params) in enumerate(requests):
                message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
                server.stdin.write(f"{json.dumps(message)}\n".encode())
            server.stdin.flush()
            replies = sorted((json.loads(server.stdout.readline()) for _ in requests), key=lambda reply: reply["id"])
            return [reply.get("result") or reply["error"] for reply in replies]

        yield ask
    assert server.returncode == 0


def test_initialize_is_accepted_from_a_client_that_gave_up_on_discover(ask):
    _, unsupported, hello = ask(modern("server/discover"), modern("server/discover", "2099"), ("initialize", HELLO))

    assert unsupported["code"] == -32022 and hello["protocolVersion"] == "2025-11-25"


def test_the_early_answers_are_those_that_fastmcp_gives_later(ask, memory):
    questions = [modern("server/discover"), modern("tools/list"), modern("prompts/list")]
    early = ask(*questions)
    ask(modern("tools/call", name="remember", arguments={"filename": "pets", "content": "Mia is a cat.\r\n\x1a"}))
    later = ask(*questions)

    for definition in (*later[1]["tools"], *later[2]["prompts"]):
        del definition["_meta"]["fastmcp"]
        if not definition["_meta"]:
            del definition["_meta"]
    assert early[0].pop("capabilities").keys() <= later[0].pop("capabilities").keys()
    assert early == later and memory.changes()[0].client == "patient"
