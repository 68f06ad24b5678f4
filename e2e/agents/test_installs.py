"""The plugin and the bundle, validated by their vendors' tools and started as their hosts start them."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from e2e.agents.machine import LISTING, OFFLINE, missing_tools

PROJECT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
PLUGIN = "memfabric@memfabric"


@pytest.fixture
def machine(machine):
    """It has uv, whose cache stands in for the network."""
    (machine.home / "bin/uv").symlink_to(UV)
    cache = subprocess.run([UV, "cache", "dir"], capture_output=True, text=True, check=True).stdout.strip()
    machine.env |= {"UV_CACHE_DIR": cache, "UV_OFFLINE": "1", "UV_PYTHON": os.path.realpath(sys.executable)}
    return machine


def fill_cache(source, scratch, project="."):
    shutil.copytree(source, scratch)
    command = [UV, "sync", "--quiet", "--python", os.path.realpath(sys.executable)]
    subprocess.run(command, cwd=scratch / project, check=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone") / "memfabric"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0"):
        if (PROJECT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, clone / name)
    fill_cache(clone, clone.with_name("scratch"), "plugin")
    return clone


def test_the_plugin_is_valid_and_has_the_packages_version(machine, clone):
    for manifest in ("marketplace.json", "plugin.json"):
        machine.run("claude", "plugin", "validate", "--strict", clone / ".claude-plugin" / manifest)
    version = tomllib.loads((clone / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((clone / ".claude-plugin/plugin.json").read_text())["version"] == version


def test_the_plugin_installs_the_pinned_versions_and_resolves_no_extra(clone):
    lock = tomllib.loads((clone.with_name("scratch") / "plugin/uv.lock").read_text())
    resolved = {f"{each['name']}=={each['version']}" for each in lock["package"] if "memfabric" not in each["name"]}

    assert resolved <= {line.split()[0] for line in (clone / "constraints.txt").read_text().splitlines()}
    assert "fastmcp" in str(resolved) and "pytest" not in str(resolved)


def test_the_plugin_shares_the_commands_memory_gives_nothing_twice_and_leaves_it(machine, clone):
    machine.run("memfabric", "remember", "shop-taxes", "VAT is rounded per line.")
    command = machine.home / "bin/memfabric"
    command.rename(command.with_name("hidden"))
    machine.run("claude", "plugin", "install", "memfabric", "--marketplace", clone, "--config", "capture=true")
    # Its first start installs the libraries, for which Claude Code may not keep the tools waiting.
    assert LISTING in machine.converse("claude-code", "Hello", {"say": "Hello."})[0]
    saving = {
        "tool": "mcp__plugin_memfabric_memfabric__remember",
        "arguments": {"filename": "shop-stack", "content": "The queue is NATS."},
    }
    first, _ = machine.converse("claude-code", "How is VAT rounded?", saving, {"say": "Per line, I see."})
    assert not missing_tools(first)
    assert first.count(LISTING) == first.count("that match this prompt") == 1

    command.with_name("hidden").rename(command)
    assert "plugin" in machine.run("memfabric", "setup", "claude-code")
    (first,) = machine.converse("claude-code", "And how is VAT rounded now?", {"say": "As before."})
    assert first.count(LISTING) == first.count("that match this prompt") == first.count("Per line, I see.") == 1

    machine.run("claude", "plugin", "uninstall", PLUGIN)
    assert "NATS" in machine.run("memfabric", "read", "shop-stack")


def test_without_uv_the_plugin_does_not_hold_up_a_prompt(machine, clone):
    machine.run("claude", "plugin", "install", "memfabric", "--marketplace", clone)
    (machine.home / "bin/uv").unlink()
    assert "Hello there" in machine.converse("claude-code", "Hello there", {"say": "Hello."})[0]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    subprocess.run([sys.executable, PROJECT / "bundle/build.py", folder / "memfabric.mcpb"], check=True)
    ZipFile(folder / "memfabric.mcpb").extractall(folder / "unpacked")
    fill_cache(folder / "unpacked", folder / "scratch")
    return folder / "memfabric.mcpb"


@pytest.mark.anyio
@pytest.mark.parametrize("chosen", [False, True])
async def test_the_bundle_shares_the_commands_memory_and_leaves_it(machine, bundle, chosen):
    extension = machine.home / "Claude Extensions/memfabric"
    machine.run("mcpb", "unpack", bundle, extension)
    machine.run("mcpb", "validate", extension / "manifest.json")
    text = (extension / "manifest.json").read_text().replace("${__dirname}", str(extension))
    host = dict(machine.env)
    if chosen:
        machine.env["MEMFABRIC_DATA_DIR"] = str(machine.home / "My memory")
        text = text.replace("${user_config.data_dir}", machine.env["MEMFABRIC_DATA_DIR"])
    machine.run("memfabric", "remember", "pets", "Mia is a cat.")

    config = json.loads(text)["server"]["mcp_config"]
    transport = StdioTransport(OFFLINE[0], [*OFFLINE[1:], config["command"], *config["args"]], host, keep_alive=False)
    async with Client(transport) as client:
        assert len(await client.list_tools()) == 10
        assert "pets" in (await client.call_tool("list_memories")).content[0].text
        await client.call_tool("remember", {"filename": "pets", "content": "Rex is a dog."})
    shutil.rmtree(extension)
    assert "Rex is a dog." in machine.run("memfabric", "read", "pets")
