import json
from pathlib import Path

from memfabric.cli.app import run
from tests.serving import MEMFABRIC


def test_what_the_released_setup_wrote_still_starts(tmp_path, capfd):
    for name, text in json.loads(Path(__file__).with_name("configurations-7436492.json").read_text()).items():
        file = tmp_path / "config" / name[8:] if name.startswith(".config/") else tmp_path / "home" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text.replace("/PROGRAM", MEMFABRIC).replace("/DATA", str(tmp_path / "data")))
    assert run(["doctor", "--json"]) == 0
    passed = {check["name"] for check in json.loads(capfd.readouterr().out) if check["outcome"] == "ok"}
    assert passed >= {"claude-desktop", "claude-code", "cursor", "codex", "gemini", "hooks"}
