"""Doctor, and no other command, says when commands act on a memory that no client uses."""

import json
import shlex
from pathlib import Path

import pytest

from memfabric.cli.app import run
from memfabric.clients.doctor.memory_checks import check_memories
from memfabric.clients.setup.configuration import in_use


def remark():
    checks = check_memories({place: [client.title] for client, place in in_use()})
    return next((check for check in checks if check.name == "commands"), None)


def cursor_has(entry):
    file = Path.home() / ".cursor/mcp.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(entry if isinstance(entry, str) else json.dumps({"mcpServers": {"memfabric": entry}}))


@pytest.mark.parametrize("variable", ["MEMFABRIC_DATA_DIR", "MEMFABRIC_MEMORY_DIR"])
def test_only_doctor_says_how_to_reach_the_clients_folder(capsys, monkeypatch, tmp_path, variable):
    (tmp_path / "my notes").mkdir()
    folder = str(tmp_path / "my notes")
    monkeypatch.setenv(variable, folder)
    run(["setup", "cursor"])
    monkeypatch.delenv(variable)
    capsys.readouterr()

    assert run(["list"]) == 0 and "Cursor" not in capsys.readouterr().err
    check = remark()
    assert check.outcome == "warning" and "Cursor" in check.detail
    assert f"{variable}={shlex.quote(folder)}" in check.remedy

    monkeypatch.setenv(variable, folder)
    assert remark() is None


def test_doctor_remarks_on_a_data_dir_that_was_named_too(tmp_path):
    cursor_has({"command": str(tmp_path / "memfabric")})

    assert remark().outcome == "warning"


def test_a_link_to_the_clients_folder_is_the_same_memory(monkeypatch, tmp_path):
    monkeypatch.delenv("MEMFABRIC_DATA_DIR")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    run(["setup", "cursor"])
    (tmp_path / "link").symlink_to(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "link"))

    assert remark() is None


@pytest.mark.parametrize(
    ("entry", "is_elsewhere"),
    [({"url": "https://memory.example.com/mcp"}, True), ({"url": "http://localhost:8000/mcp"}, False), ("{", False)],
)
def test_a_client_that_was_set_up_by_hand_counts_too(monkeypatch, entry, is_elsewhere):
    monkeypatch.delenv("MEMFABRIC_DATA_DIR")
    cursor_has(entry)

    assert bool(remark()) == is_elsewhere
