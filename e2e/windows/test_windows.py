"""Windows' Python, under Wine. That is not Windows: it has no packaged apps, no virus scanner and no PowerShell."""

import json
import re
from pathlib import Path

import pytest

from e2e.windows.wine import Windows, windows_path
from memfabric.clients.setup.known import CLIENTS

UNIX_ONLY = Path(__file__).with_name("unix-only.txt")
# Wine sets these itself, whatever it is given.
AS_USER = """
import os, subprocess, sys
home = sys.argv[1]
os.environ.update(USERPROFILE=home, APPDATA=home + r"\\AppData\\Roaming", LOCALAPPDATA=home + r"\\AppData\\Local")
sys.exit(subprocess.call(sys.argv[2:] if sys.argv[3:] else sys.argv[2], shell=not sys.argv[3:]))
"""


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    windows = Windows(tmp_path_factory.mktemp("windows"))
    windows.install()
    return windows


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "Pat O'Neil (é)").mkdir()
    return home


@pytest.fixture
def memfabric(windows, home):
    return lambda *words: windows.python("-c", AS_USER, home, windows.scripts / "memfabric.exe", *words)


@pytest.mark.parametrize("area", ["store", "sync", "tools", "search"])
def test_the_suite_passes(windows, area, tmp_path):
    left_out = [f"--deselect={name}" for name in re.findall(r"(?m)^tests/\S+", UNIX_ONLY.read_text())]
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp", tmp_path / "temp", *left_out]

    summary = windows.python("-m", "pytest", *options, f"tests/{area}").splitlines()[-1]

    assert " passed" in summary and "skipped" not in summary


def test_200_writes_succeed_while_a_reader_keeps_opening_the_file(windows, tmp_path):
    script = """
import contextlib, sys, threading, time
from memfabric import Memory

def read():
    while True:
        with contextlib.suppress(OSError), open(memory.memory_dir / "log.md", "rb") as file:
            reads.append(len(file.read()))
            time.sleep(0.002)
        time.sleep(0.002)

memory, reads = Memory(sys.argv[1]), []
threading.Thread(target=read, daemon=True).start()
for number in range(200):
    memory.remember("log", f"Reading number {number}.")
print(len(memory.read("log").entries), len(reads) > 200)
"""
    assert windows.python("-c", script, tmp_path / "data").split() == ["200", "True"]


@pytest.mark.parametrize(
    "existing", [None, "AppData/Local/memfabric", "AppData/Local/Packages/Claude_x/LocalCache/Local/memfabric"]
)
def test_a_new_memory_is_outside_appdata_and_an_existing_one_stays(memfabric, home, existing):
    (home / "AppData/Local/memfabric/captured").mkdir(parents=True)  # The hooks' notes are no memory.
    if existing:
        (home / existing / "memory").mkdir(parents=True)

    memfabric("remember", "pets", "Mia is a cat.")

    assert list(home.rglob("pets.md")) == [home / (existing or ".memfabric") / "memory/pets.md"]


def test_every_configuration_works_with_spaces_in_its_paths(windows, memfabric, home):
    memfabric("remember", "shop-stack", "The queue is NATS.")
    memfabric("remember", "archive/repositories", "shop: topic shop-stack")
    for client in CLIENTS.values():
        memfabric("setup", client.name, *(["--capture"] if client.hooks else []))

    checks = json.loads(memfabric("doctor", "--json"))

    assert [check["name"] for check in checks if check["outcome"] == "ok"].count("hooks") == 4
    assert {check["name"] for check in checks if check["outcome"] == "ok"} >= set(CLIENTS)
    line = json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    (home / "shop/.git").mkdir(parents=True)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "Is the queue NATS?"}
    event["cwd"] = windows_path(home / "shop")
    assert "The queue is NATS." in windows.python("-c", AS_USER, home, line, input=json.dumps(event))  # Through cmd.
    assert len(list(home.glob(".memfabric/memory/archive/shop-codex-*.md"))) == 1
