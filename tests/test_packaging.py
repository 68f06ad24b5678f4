import json
import re
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1]


def toml(name):
    return tomllib.loads((PROJECT / name).read_text(encoding="utf-8"))


def test_the_plugin_has_the_versions_in_constraints_txt():
    """If this fails, run scripts/pin."""
    pins = {line.split()[0] for line in (PROJECT / "constraints.txt").read_text().splitlines()}
    plugins = {line.split()[0] for line in toml("plugin/pyproject.toml")["tool"]["uv"]["constraint-dependencies"]}

    assert plugins <= pins
    for requirement in toml("pyproject.toml")["project"]["dependencies"]:
        name = re.match(r"[\w-]+", requirement)[0]
        assert any(pin.startswith(f"{name}==") for pin in plugins), name


def test_the_plugin_runs_its_own_project_and_asks_no_more_time_than_a_session_s_end_has():
    manifest = json.loads((PROJECT / ".claude-plugin/plugin.json").read_text())
    hooks = {event: group["hooks"][0] for event, (group,) in manifest["hooks"].items()}

    assert "${CLAUDE_PLUGIN_ROOT}/plugin" in manifest["mcpServers"]["memfabric"]["args"]
    assert all('--project "${CLAUDE_PLUGIN_ROOT}/plugin"' in hook["command"] for hook in hooks.values())
    assert hooks["SessionEnd"]["timeout"] <= 1.5  # Claude Code gives a plugin no more, whatever it asks.
