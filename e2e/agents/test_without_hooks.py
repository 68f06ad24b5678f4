"""opencode and OpenClaw themselves, set up by `memfabric setup`, and the examples. The model is scripted."""

import json

import pytest

from e2e.agents.machine import MODEL, missing_tools
from e2e.installed import installed
from memfabric import Memory
from memfabric.tools.calls import CALLS

FACT = {"filename": "pets", "content": "Rex is a dog."}
OPENCODE = {
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{MODEL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
    },
    "share": "disabled",
}
OPENCLAW = {
    "plugins": {"enabled": False},  # They take long to load, and its own memory would ask for embeddings.
    "agents": {"defaults": {"model": {"primary": "scripted/scripted"}}},
    "models": {
        "providers": {
            "scripted": {
                "baseUrl": MODEL,
                "apiKey": "dummy",
                "api": "anthropic-messages",
                "models": [{"id": "scripted", "name": "Scripted"}],
            }
        }
    },
}
FILES = {"opencode": ".config/opencode/opencode.json", "openclaw": ".openclaw/openclaw.json"}


@pytest.fixture
def memory(machine):
    with Memory(machine.home / ".local/share/memfabric") as memory:
        memory.remember("pets", "Mia is a cat.")
        yield memory


def calling(client, tool, arguments):
    if client == "openclaw":  # It has the model call a server's tools through one of its own.
        return {"tool": "tool_call", "arguments": {"id": f"memfabric__{tool}", "args": arguments}}
    return {"tool": f"memfabric_{tool}" if client == "opencode" else tool, "arguments": arguments}


def assert_reads_and_saves(machine, memory, client):
    steps = calling(client, "list_memories", {}), calling(client, "remember", FACT), {"say": "Saved."}

    first, second, _ = machine.converse(client, "I have a dog too.", *steps)

    assert "Mia is a cat." in second and "Mia is a cat." not in first
    assert [entry.text for entry in memory.read("pets").entries] == ["Mia is a cat.", "Rex is a dog."]
    return first


@pytest.mark.parametrize(("client", "settings"), [("opencode", OPENCODE), ("openclaw", OPENCLAW)])
def test_the_client_reads_and_saves_after_setup_and_has_no_server_after_removal(machine, memory, client, settings):
    if client == "opencode":  # In a repository it would be shown only that project's facts.
        (machine.repository / ".git").rename(machine.home / "no-project")
    machine.write(FILES[client], json.dumps(settings))

    machine.run("memfabric", "setup", client)

    # Each client's own command leaves its mark in the file.
    assert {"$schema", "meta"} & set(json.loads((machine.home / FILES[client]).read_text()))
    first = assert_reads_and_saves(machine, memory, client)
    assert bool(missing_tools(first)) == (client == "openclaw")  # Setup tells its user what to do about that.
    machine.run("memfabric", "setup", client, "--remove")
    assert "memfabric" not in machine.run(client, "mcp", "list")


@pytest.mark.parametrize("client", FILES)
def test_the_client_accepts_a_hosted_entry_in_a_file_with_comments(machine, client):
    machine.write(FILES[client], "// Mine\n{}\n")

    machine.run("memfabric", "setup", client, "--url", "http://127.0.0.1:8124")

    assert "memfabric" in machine.run(client, "mcp", "list")
    assert "// Mine" in (machine.home / FILES[client]).read_text()


@pytest.mark.parametrize("example", ["openai_agents.py", "langchain_agent.py"])
def test_the_example_reads_and_saves(machine, memory, example):
    installed("examples")
    machine.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{MODEL}/v1", "OPENAI_AGENTS_DISABLE_TRACING": "1"}

    first = assert_reads_and_saves(machine, memory, example)

    assert {tool["name"] for tool in json.loads(first)["tools"]} == set(CALLS)
