"""Events and records in the shapes that each agent sends. e2e/agents runs the real ones, but for Cursor."""

import json
import subprocess

import pytest

from memfabric.cli.app import run
from memfabric.clients.setup.configuration import Configuration
from memfabric.clients.setup.known import CLIENTS
from tests.serving import MEMFABRIC


@pytest.fixture(autouse=True)
def facts(memory):
    memory.remember("shop-payments", "Refunds of <500 euros need no approval; see src/billing.py.")
    memory.remember("shop-cart", "The basket is a cookie; see cart.py.")


def test_codex_is_told_of_every_file_in_a_patch(new_session):
    patch = "*** Begin Patch\n*** Update File: src/billing.py\n@@\n+x\n*** Add File: cart.py\n+y\n*** End Patch"

    context = new_session("codex").send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})

    assert "no approval" in context and "cookie" in context


def test_codex_is_archived_from_its_events_if_its_transcript_has_a_new_format(new_session, memory, archived):
    codex = new_session("codex")
    codex.prompt("Why?")
    codex.record(type="something new", payload={"text": "Why?"})
    codex.stop("Because.")

    assert archived() == [("User", "Why?"), ("Assistant", "Because.")]
    assert memory.list(archive=True)[0].name.startswith("archive/shop-codex-")
    assert memory.changes()[0].client == "codex"


def test_gemini_s_additions_and_repeated_records_are_not_archived(new_session, archived):
    gemini, prompt = new_session("gemini"), "<hook_context>Refunds, approval, basket</hook_context>\n\nHello"
    gemini.record(id="0", type="user", content=[{"text": "<session_context>Today</session_context>"}])
    assert gemini.send("BeforeAgent", prompt=prompt) == ""
    gemini.record(id="1", type="user", content=[{"text": prompt}, {"text": "<hook_context>More</hook_context>"}])
    gemini.record(id="2", type="gemini", content="Looking.")
    gemini.record(id="2", type="gemini", content="Looking.", toolCalls=[{"name": "glob"}])
    gemini.record(id="3", type="user", content=[{"functionResponse": {}}])
    gemini.record(id="4", type="gemini", content="Hi.")

    gemini.send("AfterAgent", prompt=prompt, prompt_response="Looking.\nHi.")

    assert archived() == [("User", "Hello"), ("Assistant", "Looking."), ("Assistant", "Hi.")]


def test_gemini_is_not_told_again_what_its_transcript_has_in_escaped_form(new_session):
    gemini, edit = new_session("gemini"), {"tool_name": "replace", "tool_input": {"file_path": "src/billing.py"}}
    context = gemini.send("AfterTool", **edit)
    gemini.record(type="user", content=[{"text": context.replace("<", "&lt;")}])

    assert "no approval" in context and gemini.send("AfterTool", **edit) == ""


def test_cursor_gets_each_thing_once_though_it_runs_claude_code_s_hooks_too(session, memory, archived, tmp_path):
    run(["setup", "claude-code", "--capture"])
    run(["setup", "cursor", "--capture"])
    commands = dict(Configuration(CLIENTS["cursor"]).hooks())
    claude = dict(Configuration(CLIENTS["claude-code"]).hooks())["SessionStart"]

    def send(name, **fields):
        event = {"conversation_id": "7", "workspace_roots": [str(session.folder)], "cursor_version": "3.18", **fields}
        payload = json.dumps(event | {"hook_event_name": name}).encode("utf-8-sig")  # As PowerShell passes it on.
        outputs = [subprocess.check_output(each, input=payload, cwd=tmp_path) for each in (commands[name], claude)]
        return [json.loads(output)["additional_context"] for output in outputs if output]

    edit = {"tool_name": "Write", "tool_input": {"file_path": str(session.folder / "cart.py")}}
    (listing,), (recalled,) = send("sessionStart"), send("postToolUse", **edit)
    assert "This project is shop" in listing and "cookie" in recalled
    assert send("postToolUse", **edit) == []
    (answer,) = send("beforeSubmitPrompt", prompt="Refunds?")
    assert "no approval" in answer and send("afterAgentResponse", text="Fine.") == []
    assert archived() == [("User", "Refunds?"), ("Assistant", "Fine.")] and memory.changes()[0].client == "cursor"


def test_cursor_is_told_to_go_on_with_a_prompt_that_got_context(session, memory):
    event = {"hook_event_name": "beforeSubmitPrompt", "workspace_roots": [str(session.folder)], "prompt": "Refunds?"}

    output = subprocess.check_output([MEMFABRIC, "hook", "--client", "cursor"], input=json.dumps(event).encode())

    assert json.loads(output).keys() == {"continue", "additional_context"} and json.loads(output)["continue"] is True


def test_claude_code_s_hooks_stand_aside_when_devin_runs_them(new_session, archived, monkeypatch):
    devin = new_session()
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(devin.folder))

    assert devin.start() == devin.prompt("Refunds?") == devin.edit("cart.py") == devin.stop("Fine.") == ""
    assert archived() == []


def test_the_plugin_s_hooks_stand_aside_for_setup_s(session):
    def plugin():
        event = json.dumps(session.event("SessionStart")).encode()
        return subprocess.check_output([MEMFABRIC, "hook", "--plugin"], input=event)

    assert b"shop-payments" in plugin()
    run(["setup", "claude-code"])
    assert plugin() == b""
