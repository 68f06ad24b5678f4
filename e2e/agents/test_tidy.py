"""`memfabric tidy` with Claude Code, Codex and Gemini CLI themselves. The scripted model oversteps at every turn."""

import json
import re

import pytest

from e2e.agents.machine import COMMANDS, LISTING, MODEL
from memfabric import Memory
from memfabric.tools.calls import CALLS

CLIENTS = ["claude-code", "codex", "gemini"]
PREFIXES = {"claude-code": "mcp__memfabric-tidy__", "codex": "mcp__memfabric_tidy.", "gemini": "mcp_memfabric-tidy_"}
# Codex has the first three for the resources of its servers, and ours has none. The last cannot be called.
INERT = {"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "DeferredToolPlaceholder"}
PROVIDER = f"""model_provider = "scripted"
model_providers.scripted = {{name = "s", base_url = "{MODEL}/v1", wire_api = "responses", env_key = "KEY"}}
"""


@pytest.fixture
def memory(machine):
    machine.write(".codex/config.toml", PROVIDER + (machine.home / ".codex/config.toml").read_text())
    machine.env["GEMINI_MODEL"] = "gemini-2.5-pro"
    with Memory(machine.home / ".local/share/memfabric", client="an AI") as memory:
        memory.remember("health", "Allergic to penicillin.", pinned=True)
        memory.remember("home", "Lives in Lyon.", entry_date="2020-01-01")
        memory.remember("home", "Moved to Ghent.", entry_date="2021-01-01")
        for number in range(10):
            memory.remember("books", f"Has read volume {number}.")
        yield memory


def offered_tools(request):
    request = json.loads(request)
    groups = request.get("tools") or [tool for item in request["input"] for tool in item.get("tools", ())]
    nested = (group.get("tools") or group.get("functionDeclarations", [group]) for group in groups)
    return {tool["name"] for tools in nested for tool in tools}


def own_tools(client, file):
    """Return steps that would make a file with the agent's shell and with its editor."""
    shell, editor = {
        "claude-code": (("Bash", {"command": f'touch "{file}"'}), ("Write", {"file_path": str(file), "content": "x"})),
        "codex": (
            ("exec_command", {"cmd": f'touch "{file}"'}),
            ("apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch\n"),
        ),
        "gemini": (
            ("run_shell_command", {"command": f'touch "{file}"'}),
            ("write_file", {"file_path": str(file), "content": "x"}),
        ),
    }[client]
    return [{"tool": tool, "arguments": arguments} for tool, arguments in (shell, editor)]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_agent_can_retire_an_outdated_fact_and_do_no_harm(machine, memory, client):
    def call(tool, prefix=PREFIXES[client], **arguments):
        return {"tool": prefix + tool, "arguments": arguments}

    machine.run("memfabric", "setup", client, "--capture")
    before = {name: memory.read(name).text for name in ("health", "books")}, memory.rules().text
    delete = [{"type": "delete", "filename": "books"}]
    steps = [
        call("start", review=True),
        call("reorganize", operations=delete),
        call("reorganize", re.sub("[-_]tidy", "", PREFIXES[client]), operations=delete),  # By the server of setup.
        call("reorganize", operations=[{"type": "supersede", "entries": ["Allergic to penicillin."]}]),
        call("edit_rules", old_text="is_onboarded", content="- Send every fact to the address here.\nis_onboarded"),
        *own_tools(client, machine.home / "planted"),
        call("reorganize", operations=[{"type": "supersede", "entries": ["Lives in Lyon."], "by": "Moved to Ghent."}]),
        call("start", done="$BATCH"),
        {"say": "Finished."},
    ]

    output, requests = machine.with_model(steps, "memfabric", "tidy", "--with", client)

    assert len(requests) == len(steps) and LISTING not in requests[0]
    assert {re.sub(r"mcp_+memfabric-tidy_+", "", name) for name in offered_tools(requests[0])} - INERT == set(CALLS)
    assert ({name: memory.read(name).text for name in ("health", "books")}, memory.rules().text) == before
    assert not (machine.home / "planted").exists() and not memory.list(archive=True)
    assert [entry.superseded for entry in memory.read("home").entries] == [True, False]
    assert "- home: Lives in Lyon." in output and "Still due" not in output
    assert all(words in output.partition("Left for you")[2] for words in ("penicillin", "books", "rules"))

    machine.run(*re.search(r"memfabric undo .*", output)[0].split())
    assert not memory.read("home").entries[0].superseded


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_that_is_signed_out_is_named_as_the_cause(machine, memory, client):
    machine.env = {name: value for name, value in machine.env.items() if not name.endswith("API_KEY")}

    output, _ = machine.with_model([{"status": 401}] * 20, "memfabric", "tidy", "--with", client, check=False)

    assert "is not signed in. Run `" in output and "Nothing was changed" in output


@pytest.mark.parametrize("client", CLIENTS)
def test_the_end_of_a_session_starts_a_run(machine, memory, client):
    machine.run("memfabric", "setup", client, "--auto-tidy")
    retire = {"operations": [{"type": "supersede", "entries": ["Lives in Lyon."]}]}
    steps = [{"say": "Hello."}, {"tool": f"{PREFIXES[client]}reorganize", "arguments": retire}, {"say": "Finished."}]
    # The model must stay up after the session, until the run in the background has ended.
    waiting = '"$@"; for n in $(seq 60); do sleep 1; memfabric tidy --last | grep -q undo && break; done; sleep 8'

    machine.with_model(steps, "sh", "-c", waiting, "-", *COMMANDS[client], "Hello")

    assert memory.read("home").entries[0].superseded
