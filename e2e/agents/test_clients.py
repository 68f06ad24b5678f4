"""Claude Code, Codex and Gemini CLI themselves, each set up by `memfabric setup`. The model is scripted."""

import json
import re
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from e2e.agents.machine import LISTING, missing_tools
from memfabric import Memory
from tests.serving import MEMFABRIC, serving

CLIENTS = ["claude-code", "codex", "gemini"]
TITLES = {"claude-code": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}
REMEMBER = {
    "claude-code": "mcp__memfabric__remember",
    "codex": "mcp__memfabric.remember",
    "gemini": "mcp_memfabric_remember",
}


@pytest.fixture
def memory(machine):
    with Memory(machine.home / ".local/share/memfabric", client="cursor") as memory:
        yield memory


def writing(client, file):
    if client == "codex":
        return {"tool": "apply_patch", "arguments": f"*** Begin Patch\n*** Add File: {file}\n+pass\n*** End Patch\n"}
    tool = "Write" if client == "claude-code" else "write_file"
    return {"tool": tool, "arguments": {"file_path": str(file), "content": "pass"}}


def planning(client, todo):
    tool, arguments = {
        "claude-code": ("TaskCreate", {"subject": todo, "description": todo}),
        "codex": ("update_plan", {"plan": [{"step": todo, "status": "pending"}]}),
        "gemini": ("write_todos", {"todos": [{"description": todo, "status": "pending"}]}),
    }[client]
    return {"tool": tool, "arguments": arguments}


def turns(memory, client):
    (file,) = memory.list(archive=True, prefix=f"shop-{client}")
    return [entry.text for entry in memory.read(file.name).entries if entry.label in ("User", "Assistant")]


def test_each_client_has_the_tools_the_listing_and_what_the_one_before_saved(machine, memory):
    for number in range(90):  # A full listing, which no client may cut.
        memory.remember(f"shop-trip-{number}", "Went.", description="旅行の記録 " * 12)
    memory.remember("shop-stack", "The zeppelin queue is drained by nobody.")
    for before, client in zip(["nobody", *CLIENTS], CLIENTS, strict=False):
        memory.remember("shop-files", f"Keep {client}.py free of <floats>.")
        machine.run("memfabric", "setup", client)
        fact = {"filename": "shop-stack", "content": f"The zeppelin queue is drained by {client}."}
        edit = writing(client, machine.repository / f"{client}.py")

        first, *_, last = machine.converse(
            client,
            "Who drains the zeppelin queue?",
            {"tool": REMEMBER[client], "arguments": fact},
            edit,
            writing(client, machine.repository / f"lib/{client}.py"),
            {"say": "Done."},
        )

        assert not missing_tools(first)
        assert first.count(LISTING) == 1 and first.count("shop-trip-") > 30 and "more topics" in first
        assert f"drained by {before}." in first
        assert "mention the edited file" not in first and last.count("mention the edited file") == 1
        assert len(re.findall(rf"shop-files, [\d-]+: Keep {client}\.py", last)) == 1
        assert client.partition("-")[0] in memory.changes()[0].client
    assert not memory.list(archive=True, prefix="shop")


def test_each_client_resumes_a_task_that_the_one_before_was_killed_in(machine, memory):
    for client in CLIENTS:
        machine.run("memfabric", "setup", client, "--capture")
    for before, client in zip([None, *CLIENTS], CLIENTS, strict=False):
        step = {"say": f"Halfway, says {client}.", **planning(client, f"Round the totals of {client}")}
        first, _ = machine.converse(client, f"Fix VAT, {client}", step)
        assert_resumed(first, before)

    (first,) = machine.converse("claude-code", "Where were we?", {"say": "OK, stopping."})

    assert_resumed(first, "gemini")
    assert turns(memory, "codex") == ["Fix VAT, codex", "Halfway, says codex."]
    assert turns(memory, "gemini") == ["Fix VAT, gemini", "Halfway, says gemini."]
    assert {change.client for change in memory.changes()} == set(CLIENTS)


def assert_resumed(request, client):
    assert request.count("The last session in this repository") == bool(client)
    if client:
        assert f"({TITLES[client]}, " in request and f"on branch fix-rounding) is in archive/shop-{client}-" in request
        assert f"Asked: Fix VAT, {client}\\nReplied: Halfway, says {client}." in request
        assert f"Open to-dos (1): Round the totals of {client}" in request


@pytest.mark.parametrize("client", CLIENTS)
def test_a_finished_conversation_is_archived_once(machine, memory, client):
    memory.remember("shop-taxes", "VAT is rounded per line.")
    machine.run("memfabric", "setup", client, "--capture")
    edit = {"say": "Looking.", **writing(client, machine.repository / "tax.py")}

    machine.converse(client, "How is VAT rounded?", edit, {"say": "Per line."})

    assert turns(memory, client) == ["How is VAT rounded?", "Looking.", "Per line."]
    checks = json.loads(machine.run("memfabric", "doctor", "--json"))
    assert [check["outcome"] for check in checks if check["name"] in (client, "hooks")][:2] == ["ok", "ok"]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_server_gets_the_shell_s_proxy_and_certificates(machine, client):
    network = {"HTTPS_PROXY": "http://127.0.0.1:3128", "SSL_CERT_FILE": "/etc/ssl/certs/ca-certificates.crt"}
    machine.env |= network | {"NO_PROXY": "127.0.0.1"}
    machine.run("memfabric", "setup", client)
    (machine.home / "bin/memfabric").unlink()
    machine.write("bin/memfabric", f'#!/bin/sh\nenv >"$HOME/$1.env"\nexec "{MEMFABRIC}" "$@"\n')
    (machine.home / "bin/memfabric").chmod(0o755)

    machine.converse(client, "Hello", {"say": "Hello."})

    for process in ("stdio", "hook"):
        given = (machine.home / f"{process}.env").read_text().splitlines()
        assert {f"{name}={value}" for name, value in network.items()} <= set(given)


def test_a_fork_archives_only_its_own_turns(machine, memory):
    machine.run("memfabric", "setup", "claude-code", "--capture")
    machine.converse("claude-code", "Plan it.", {"say": "Two ways."})

    machine.converse("claude-code", "Take the second.", {"say": "Taken."}, options=["--continue", "--fork-session"])

    texts = sorted(memory.read(file.name).text for file in memory.list(archive=True, prefix="shop"))
    assert len(texts) == 2 and "".join(texts).count("Two ways.") == "".join(texts).count("Taken.") == 1


@pytest.mark.parametrize("client", CLIENTS)
def test_the_consoles_command_connects_the_client_over_http(machine, memory, client):
    with serving(memory.data_dir) as server, urlopen(server.url) as page:
        command = re.search(f">({client.partition('-')[0]} mcp add [^<]+)", page.read().decode())[1]
    machine.run("sh", "-c", command)
    save = {"tool": REMEMBER[client], "arguments": {"filename": "pets", "content": "Has a cat."}}

    machine.converse(client, "I have a cat.", save, {"say": "Saved."}, port=urlsplit(server.url).port)

    assert [entry.text for entry in memory.read("pets").entries] == ["Has a cat."]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_of_a_hosted_memory_is_shown_only_the_names_of_other_topics(machine, memory, client):
    memory.remember("job-search", "Interviewing at Stripe; has not told his manager.")
    memory.remember("shop-payments", "The Stripe checkout is hosted.")
    machine.run("memfabric", "setup", client, "--url", "http://127.0.0.1:8124")
    listing = {"tool": REMEMBER[client].replace("remember", "list_memories"), "arguments": {}}
    wait = ["-c", "mcp_servers.memfabric.required=true"] if client == "codex" else []

    _, last = machine.converse(client, "Fix the Stripe checkout.", listing, {"say": "Done."}, options=wait, port=8124)

    assert "topics are only named. Read" in last and "job-search" in last and "not told his manager" not in last
