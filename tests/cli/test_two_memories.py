import json
import shlex
from pathlib import Path

import pytest

from memfabric.cli.app import run
from memfabric.clients.doctor.client_checks import check_clients


@pytest.fixture
def warned(capsys):
    def warned(*arguments):
        capsys.readouterr()
        assert run(arguments) == 0
        return capsys.readouterr().err

    return warned


def cursor_has(entry):
    file = Path.home() / ".cursor/mcp.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(entry if isinstance(entry, str) else json.dumps({"mcpServers": {"memfabric": entry}}))


@pytest.mark.parametrize("variable", ["MEMFABRIC_DATA_DIR", "MEMFABRIC_MEMORY_DIR"])
def test_commands_and_doctor_say_how_to_reach_the_clients_folder(warned, monkeypatch, tmp_path, variable):
    (tmp_path / "my notes").mkdir()
    folder = str(tmp_path / "my notes")
    (tmp_path / "list.txt").write_text("- Has a cat.\n- Prefers tabs.\n")
    monkeypatch.setenv(variable, folder)
    run(["setup", "cursor"])
    monkeypatch.delenv(variable)
    setting = f"{variable}={shlex.quote(folder)}"

    for command in ["import", str(tmp_path / "list.txt")], ["list"], ["token", "list"]:
        assert "Cursor" in (said := warned(*command)) and setting in said
    *_, check = check_clients()
    assert check.outcome == "warning" and "one memory" not in check.detail and setting in check.remedy

    monkeypatch.setenv(variable, folder)
    assert warned("status") == ""


def test_a_data_dir_that_was_named_is_meant_and_only_doctor_remarks_on_it(warned, monkeypatch, tmp_path):
    cursor_has({"command": str(tmp_path / "memfabric")})

    assert warned("status") == ""
    assert any(check.name == "commands" and check.outcome == "warning" for check in check_clients())


def test_a_link_to_the_clients_folder_is_the_same_memory(warned, monkeypatch, tmp_path):
    monkeypatch.delenv("MEMFABRIC_DATA_DIR")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    run(["setup", "cursor"])
    (tmp_path / "link").symlink_to(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "link"))

    assert warned("status") == ""


@pytest.mark.parametrize(
    ("entry", "is_elsewhere"),
    [({"url": "https://memory.example.com/mcp"}, True), ({"url": "http://localhost:8000/mcp"}, False), ("{", False)],
)
def test_a_client_that_was_set_up_by_hand_counts_too(warned, monkeypatch, entry, is_elsewhere):
    monkeypatch.delenv("MEMFABRIC_DATA_DIR")
    cursor_has(entry)

    assert ("are not joined" in warned("status")) == is_elsewhere
