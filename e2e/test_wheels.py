"""The package installs without a compiler on every system and Python that it claims. These tests need a registry."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from e2e.installed import installed

PROJECT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")
CLASSIFIERS = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["classifiers"]
OLDEST, *_, NEWEST = re.findall(r"Python :: (3\.\d+)", " ".join(CLASSIFIERS))
PLATFORMS = [
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "aarch64-unknown-linux-gnu",
    "x86_64-unknown-linux-gnu",
]


def run(*command, env=None):
    done = subprocess.run(command, cwd=PROJECT, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("python", [OLDEST, NEWEST])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_pin_has_a_wheel(platform, python):
    target = ["--python", sys.executable, "--python-version", python, "--python-platform", platform]
    wanted = ["pyproject.toml", "--extra", "documents", "--extra", "anthropic", "--constraint", "constraints.txt"]

    pins = run(UV, "pip", "compile", *target, *wanted, "--only-binary", ":all:")

    assert ("pystemmer==" in pins) == (python == OLDEST)  # Where it has wheels, the index is built with it.


def test_the_newest_python_installs_the_package_from_wheels_and_runs_it(tmp_path):
    python = installed("newest_python/bin/python")
    assert run(python, "--version").startswith(f"Python {NEWEST}.")
    run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    options = ["--no-build", "--python", python, "--constraints", "constraints.txt"]

    run(UV, "tool", "install", *options, f"{wheel}[documents,anthropic]", env=os.environ | folders)

    memfabric, env = tmp_path / "bin/memfabric", {"HOME": str(tmp_path / "home")}
    run(memfabric, "remember", "sport", "Goes running on Sundays.", env=env)
    assert "Sundays" in run(memfabric, "search", "runs", env=env)
    run(memfabric, "setup", "claude-code", env=env)
    checks = {check["name"]: check["outcome"] for check in json.loads(run(memfabric, "doctor", "--json", env=env))}
    assert checks["claude-code"] == checks["hooks"] == "ok"
    script = "from memfabric import Memory, anthropic; print(anthropic.MemoryTool(Memory()).to_dict())"
    assert "memory_20250818" in run(tmp_path / "tools/memfabric-mcp/bin/python", "-c", script, env=env)
