"""Anthropic's memory tool: beside the SDK's own on a file system, and through its tool runner."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from anthropic import Anthropic
from anthropic.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric import Memory
from memfabric.anthropic import MemoryTool
from tests.serving import SECRET, serving

ODD_TEXT = "---\npinned: no\r\n---\n## 2026-01-01\n\ttabs  \r\n```\nopen fence, é, no last newline"


@pytest.fixture
def tool(memory):
    return MemoryTool(memory)


def create(path, text="x"):
    return {"command": "create", "path": path, "file_text": text}


def view(path, **more):
    return {"command": "view", "path": path, **more}


def replace(path, old, new):
    return {"command": "str_replace", "path": path, "old_str": old, "new_str": new}


def insert(path, line, text):
    return {"command": "insert", "path": path, "insert_line": line, "insert_text": text}


def rename(old, new):
    return {"command": "rename", "old_path": old, "new_path": new}


def delete(path):
    return {"command": "delete", "path": path}


def outcome(tool, command):
    """The reply, or None for a refusal. A directory's size is the disk's own affair, and so is a listing's order."""
    try:
        reply = tool.call(command)
    except ToolError:
        return None
    if reply.startswith("Here're"):
        return sorted(re.sub(r"(?m)^\S+\t(/memories(/\w+)?|.*/)$", r"\1", reply).splitlines())
    return reply


def test_the_same_commands_get_the_same_replies_as_from_the_sdk_s_own_tool(tool, tmp_path):
    reference = BetaLocalFilesystemMemoryTool(str(tmp_path / "reference"))
    notes = "/memories/Team_Notes.txt"
    accepted = [
        view("/memories"),
        create(notes, "one\ntwo\nthree\ntwo\nfour\nfive\n"),
        create("/memories/people/ann.md", ODD_TEXT),
        create("/memories/people/old/2025/bob.v2.md", "b" * 1500),
        create("/memories/todo.list", ""),
        view("/memories"),
        view("/memories/people"),
        view("/memories/people/ann.md"),
        view(notes, view_range=[2, 3]),
        view(notes, view_range=[5, -1]),
        replace(notes, "three", "3\n3"),
        insert(notes, 0, "zero\n"),
        insert("/memories/people/ann.md", 2, "x"),
        insert("/memories/todo.list", 0, "first"),
        rename(notes, "/memories/work/notes.md"),
        rename("/memories/people", "/memories/friends"),
        view("/memories/work/notes.md"),
        view("/memories/friends/ann.md"),
        delete("/memories/friends"),
        view("/memories"),
    ]
    refused = [
        create("/memories/todo.list"),
        create("/memories/todo.list/below.md"),
        create("/memories/work"),
        view("/memories/friends/ann.md"),
        replace("/memories/work/notes.md", "two", "2"),
        replace("/memories/work/notes.md", "six", "6"),
        replace("/memories/work", "two", "2"),
        insert("/memories/todo.list", 5, "x"),
        rename("/memories/todo.list", "/memories/work/notes.md"),
        rename("/memories/work", "/memories/work/inner"),
        rename("/memories/gone.md", "/memories/new.md"),
        delete("/memories/gone.md"),
        delete("/memories"),
    ]
    for command in accepted:
        assert (expected := outcome(reference, command)) and outcome(tool, command) == expected, command
    for command in refused:
        assert outcome(reference, command) is None and outcome(tool, command) is None, command


texts = st.text("ab\n\r #", max_size=8)
edits = st.builds(replace, st.just("/memories/a"), texts, texts) | st.builds(
    insert, st.just("/memories/a"), st.integers(-1, 4), texts
)


@settings(max_examples=40)
@given(texts, st.lists(edits, max_size=4))
def test_any_edits_leave_the_same_bytes_as_the_sdk_s_own_tool(tmp_path_factory, text, commands):
    folder = tmp_path_factory.mktemp("both")
    reference = BetaLocalFilesystemMemoryTool(str(folder))
    with Memory(folder / "data") as memory:
        tool = MemoryTool(memory)
        for command in [create("/memories/a", text), *commands]:
            assert outcome(tool, command) == outcome(reference, command)
        assert (memory.memory_dir / "memories/a..md").read_bytes() == (folder / "memories/a").read_bytes()


def test_text_is_stored_exactly_and_each_command_is_a_change_that_can_be_undone(tool, memory, files):
    tool.call(create("/memories/trip/plan.txt", ODD_TEXT))
    tool.call(create("/memories/trip/hotel.md", "Stays at the Alpenhof."))
    assert [hit.name for hit in memory.search("Alpenhof").hits] == ["memories/trip/hotel"]

    tool.call(delete("/memories/trip"))
    assert not list(files.rglob("*.md")) and len(memory.changes()) == 3
    memory.undo(memory.changes()[0].number)

    assert (files / "memories/trip/plan.txt.md").read_bytes() == ODD_TEXT.encode()
    assert "/memories/trip/plan.txt" in tool.call(view("/memories"))


def test_the_files_sync_to_an_agent_on_the_hub(tool, memory, tmp_path):
    paths = ["/memories/Team Notes.txt", "/memories/deep/er/plan", "/memories/ann.md"]
    for path in paths:
        tool.call(create(path, ODD_TEXT))

    with serving(tmp_path / "hub", token=SECRET) as server:
        memory.sync.join(server.url, SECRET)

    with Memory(tmp_path / "hub") as hub:
        for path in ["/memories", *paths]:
            assert MemoryTool(hub).call(view(path)) == tool.call(view(path))


def test_a_byte_order_mark_is_stored_too(tool, files):
    tool.call(create("/memories/a.md", "\ufeffone"))
    tool.call(replace("/memories/a.md", "one", "two"))

    assert (files / "memories/a.md").read_bytes() == "\ufefftwo".encode()


@pytest.mark.parametrize(
    "path",
    [
        "/memories/../pets.md",
        "/memories/a/../../pets.md",
        "/memories/%2e%2e/pets.md",
        "/memories/%252e%252e%252fpets.md",
        "/memories/..\\pets.md",
        "/memories-old/pets.md",
        "/pets.md",
        "memories/pets.md",
        "",
        "/memories/.memfabric-rules.md",
        "/memories/a\0.md",
        "/memories/C:pets.md",
    ],
)
def test_a_path_outside_the_folder_or_hidden_in_it_is_refused(tool, memory, path):
    memory.remember("pets", "Mia is a cat.")
    tool.call(create("/memories/mine.md"))
    mine = "/memories/mine.md"

    for command in view(path), create(path), insert(path, 0, "x"), delete(path), rename(path, mine), rename(mine, path):
        with pytest.raises(ToolError, match=r"outside|cannot be used"):
            tool.call(command)

    assert len(memory.changes()) == 2


@pytest.mark.parametrize("path", ["/memories/Work/plan.md", "/memories/work/My_Plan.md", "/memories/nul.txt"])
def test_a_name_that_some_disk_would_confuse_or_refuse_is_refused(tool, memory, path):
    tool.call(create("/memories/work/my-plan.md"))

    with pytest.raises(ToolError, match=r"too much like /memories/work/my-plan\.md|Windows reserves"):
        tool.call(create(path))

    assert len(memory.changes()) == 1


@pytest.mark.parametrize("command", [{"command": "create", "path": "/memories/a"}, {"command": "list"}, "view"])
def test_a_command_that_is_not_valid_is_refused_in_words(tool, command):
    with pytest.raises(ToolError, match="not valid"):
        tool.call(command)


def test_a_confined_memory_keeps_the_files_in_its_own_folder_and_its_rights(memory, files):
    memory.create_folder("agent")
    MemoryTool(memory.as_client("agent", spaces=["agent"])).call(create("/memories/deep/a.md"))
    reader = MemoryTool(memory.as_client("reader", spaces=["agent:read"]), "agent")

    assert (files / "agent/deep/a.md").read_text() == "x" and "a.md" in reader.call(view("/memories"))
    with pytest.raises(ToolError, match="only read"):
        reader.call(delete("/memories/deep"))


def test_the_sdk_s_tool_runner_runs_a_model_s_commands(tool, files):
    script = [view("/memories"), create("/memories/tea.md", "Likes oolong."), view("/memories/coffee.md")]
    requests = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            block, reason = {"type": "text", "text": "Saved."}, "end_turn"
            if script:
                block = {"type": "tool_use", "id": f"toolu_{len(script)}", "name": "memory", "input": script.pop(0)}
                reason = "tool_use"
            message = {"id": "msg", "type": "message", "role": "assistant", "model": "scripted", "content": [block]}
            message |= {"stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(message).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        client = Anthropic(api_key="dummy", base_url=f"http://127.0.0.1:{server.server_port}")
        messages = [{"role": "user", "content": "I like oolong."}]
        runner = client.beta.messages.tool_runner(model="scripted", max_tokens=99, messages=messages, tools=[tool])
        last = runner.until_done()
        server.shutdown()

    assert requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    results = [request["messages"][-1]["content"][0] for request in requests[1:]]
    assert [bool(result.get("is_error")) for result in results] == [False, False, True]
    assert last.content[0].text == "Saved." and (files / "memories/tea.md").read_text() == "Likes oolong."
