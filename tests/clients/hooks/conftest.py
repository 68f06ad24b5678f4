import itertools
import json
import subprocess

import pytest

from memfabric.clients.hooks.agents import AGENTS
from memfabric.clients.hooks.hook import Hook
from memfabric.clients.hooks.running import archive, respond
from memfabric.clients.places import Local
from memfabric.topics import projects
from tests.serving import MEMFABRIC


class Session:
    """An agent at work in a folder, with its transcript. The shorthands are for Claude Code."""

    def __init__(self, place, folder, transcript, client="claude-code", capturing=False):
        self.place, self.folder, self.transcript = place, folder, transcript
        self.client, self.capturing, self.spaces = client, capturing, ()

    def send(self, name, capturing=None, **fields):
        hook = Hook(self.client, self.place, self.spaces, self.capturing if capturing is None else capturing)
        if not (event := AGENTS[self.client].event(self.event(name, **fields))):
            return ""
        context = respond(hook, event)
        archive(hook, event)
        return context

    def event(self, name, **fields):
        common = {"session_id": self.transcript.stem, "transcript_path": str(self.transcript), "cwd": str(self.folder)}
        return {**common, "hook_event_name": name, **fields}

    def start(self):
        return self.send("SessionStart", source="startup")

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def edit(self, path, tool="Edit"):
        tool_input = {"file_path": str(self.folder / path)}
        return self.send("PostToolUse", tool_name=tool, tool_input=tool_input)

    def stop(self, last="", capturing=True):
        return self.send("Stop", capturing, last_assistant_message=last)

    def record(self, **record):
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"timestamp": "2026-03-01T09:00:00.000Z", **record}, ensure_ascii=False), file=file)

    def says(self, role, content, **marks):
        self.record(type=role, message={"role": role, "content": content}, **marks)


@pytest.fixture
def memory(memory):
    """What a test saves was saved by a coding agent."""
    return memory.as_client("claude-code")


@pytest.fixture
def repository(tmp_path):
    def make(path):
        (tmp_path / path / ".git").mkdir(parents=True)
        return tmp_path / path

    return make


@pytest.fixture
def session(memory, repository, tmp_path):
    return Session(Local(memory.data_dir, timezone="UTC"), repository("code/shop"), tmp_path / "session.jsonl")


@pytest.fixture
def new_session(session, tmp_path):
    """Another session on the same memory, which is captured."""
    numbers = itertools.count()

    def start(client="claude-code", folder=session.folder):
        return Session(session.place, folder, tmp_path / f"{next(numbers)}.jsonl", client, capturing=True)

    return start


@pytest.fixture
def archived(memory):
    def turns():
        files = sessions_in(memory)
        return [(entry.label, entry.text) for file in files for entry in memory.read(file.name).entries]

    return turns


@pytest.fixture
def clone(tmp_path):
    def make(path, origin=None):
        (folder := tmp_path / path).mkdir(parents=True, exist_ok=True)
        git(folder, "init", "--quiet")
        if origin:
            git(folder, "remote", "add", "origin", origin)
        return folder

    return make


def git(folder, *arguments):
    subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments], cwd=folder, check=True)


def tool_reply(folder, tool, **arguments):
    """Call one tool of a server that an agent has started in a folder."""
    meta = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": {"name": "agent", "version": "1"}}
    params = {"name": tool, "arguments": arguments, "_meta": {f"io.modelcontextprotocol/{k}": meta[k] for k in meta}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([MEMFABRIC, "stdio"], cwd=folder, **pipes) as server:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        print(json.dumps(call), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]["content"][0]["text"]


def sessions_in(memory):
    return [file for file in memory.list(archive=True) if not file.name.endswith(projects.RECORD)]
