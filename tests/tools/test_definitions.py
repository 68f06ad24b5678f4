import json

import pytest
from mcp import MCPError

SIGNATURES = {
    "list_memories": "about query since until folder timeline page",
    "read_memory": "filename filenames around page",
    "read_all_memories": "page",
    "remember": "filename* content* entry_date description pinned kind when repeats replaces keep expires superseded",
    "update_memory": "filename* content* old_text version",
    "reorganize": "operations*",
    "get_rules": "",
    "edit_rules": "content* old_text",
    "get_status": "",
    "start": "review digest done",
}


def signature(schema):
    return " ".join(name + "*" * (name in schema.get("required", ())) for name in schema["properties"])


def test_the_ten_tools_keep_their_names_and_arguments(ai):
    schemas = {tool.name: tool.input_schema for tool in ai.tools()}
    assert {name: signature(schema) for name, schema in schemas.items()} == SIGNATURES
    assert signature(schemas["reorganize"]["properties"]["operations"]["items"]) == (
        "type* entries by keep kind when repeats source_file source_files target_filename content new_files "
        "old_filename new_filename filename change versions"
    )


def test_the_definitions_are_small_and_plain(ai):
    tools = ai.tools()
    definitions = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools]
    text = json.dumps(definitions, separators=(",", ":"))
    assert len(text) <= 9500
    assert not [word for word in ("anyOf", "oneOf", "allOf", "$ref", "null") if word in text]
    assert all(len(tool.description) < 2048 and tool.output_schema is None for tool in tools)


def test_every_tool_has_a_title_and_all_its_hints(ai):
    hints = {tool.name: tool.annotations for tool in ai.tools() if tool.title}
    assert len(hints) == 10
    assert all(None not in each.model_dump().values() and not each.open_world_hint for each in hints.values())
    overwriting = {"update_memory", "reorganize", "edit_rules"}
    assert {name for name, each in hints.items() if each.destructive_hint} == overwriting
    assert {name for name, each in hints.items() if not each.read_only_hint} == overwriting | {"remember", "start"}


def test_an_unknown_tool_is_a_protocol_error(ai):
    with pytest.raises(MCPError, match="list_memories"):
        ai.forget()


@pytest.mark.parametrize(("name", "tool"), [("tidy", "get_status"), ("onboard", "start")])
def test_a_prompt_starts_the_job_from_the_client(ai, name, tool):
    (message,) = ai.portal.call(ai.client.get_prompt, name).messages
    assert tool in message.content.text


def test_an_invented_argument_is_refused(ai, memory):
    ai.remember(filename="pets", content="Mia is a cat.")
    assert "no argument append" in ai.refusal("update_memory", filename="pets", content="Rex.", append=True)
    assert "no argument operations[0].force" in ai.refusal(
        "reorganize", operations=[{"type": "delete", "filename": "pets", "force": True}]
    )
    assert "content does not belong" in ai.refusal(
        "reorganize",
        operations=[{"type": "rename", "old_filename": "pets", "new_filename": "cats", "content": "x"}],
    )
    assert len(memory.changes()) == 1


def test_lists_sent_as_strings_are_lists_and_content_stays_text(ai, memory):
    ai.remember(filename="a", content="[1]", entry_date="", pinned=None, replaces="", expires=None)
    ai.remember(filename="b", content='{"x": 1}', pinned="true")
    ai.remember(filename=2026, content=[2])
    reply = ai.read_memory(filenames='["a","b"]', filename="", page="1")
    assert "\n[1]\n" in reply and reply.endswith('{"x": 1}')
    ai.reorganize(
        operations='[{"type":"MERGE","source_files":"[\\"a\\",\\"2026\\"]","target_filename":"c","content":null}]'
    )
    assert [entry.text for entry in memory.read("c").entries] == ["[1]", "[2]"]


def test_an_unexpected_failure_shows_and_logs_no_text(ai, monkeypatch, caplog):
    secret = "my " + "diagnosis"
    monkeypatch.setattr("memfabric.Memory.rules", lambda self: int(secret))
    with pytest.raises(Exception, match="failed unexpectedly") as failure:
        ai.get_rules()
    assert "ValueError" in caplog.text
    assert secret not in caplog.text + str(failure.value)
