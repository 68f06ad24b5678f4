import io
import json
import re
import subprocess
import sys

import pytest

from memfabric.cli.app import run
from tests.texts import no_ids


def test_remember_list_read_log_and_undo(cli):
    assert "change 1" in cli("remember", "pets", "- Mia is a cat.", "--date", "2026-01-01", "--pinned")
    assert json.loads(cli("remember", "pets", "-", "--json", stdin="Rex is a dog.\n"))["change"] == 2
    assert cli("list").startswith("pets (2, ")
    assert [(file["name"], file["pinned"]) for file in json.loads(cli("list", "--json"))] == [("pets", True)]
    assert "## 2026-01-01\n- Mia is a cat.\n" in no_ids(cli("read", "pets"))
    assert "cli: remember pets (created)" in cli("log")
    assert "+Rex is a dog." in cli("log", "--change", "2")
    assert "Undid change 2 in pets" in cli("undo", "2")
    assert [change["undone_by"] for change in json.loads(cli("log", "pets", "--json"))] == [None, 3, None]
    assert [entry["text"] for entry in json.loads(cli("read", "pets", "--json"))[0]["entries"]] == ["- Mia is a cat."]
    assert json.loads(cli("status", "--json"))["topics"]["entries"] == 1
    assert "Topics: 1 file, 1 entry" in cli("status")


def test_failures_go_to_stderr_with_a_non_zero_exit(cli, monkeypatch):
    assert "no file named 'pets'" in cli("read", "pets", code=1)
    assert "no change 7" in cli("undo", "7", code=1)
    assert "--text" in cli("purge", code=1)
    monkeypatch.setenv("MEMFABRIC_TIMEZONE", "Mars/Olympus")
    assert "IANA" in cli("list", code=1)
    monkeypatch.setenv("PORT", "eighty")
    assert "PORT is 'eighty'" in cli("list", code=1)


def test_purge_asks_first(cli):
    cli("remember", "pets", "Mia is a cat.")
    for answer in "", "n\n":
        assert "Nothing was erased" in cli("purge", "pets", stdin=answer, code=1)
    assert "Erased the phrase from pets" in cli("purge", "--text", "mia", stdin="y\n")
    assert "spared" in cli("purge", "pets", "--yes")
    assert cli("list", "--json") == "[]\n"


def test_stored_text_cannot_steer_the_terminal(cli):
    cli("remember", "pets", "Mia\x1b[2J")
    assert "\x1b" not in cli("list") + cli("log", "--change", "1")


def test_the_library_and_the_everyday_commands_do_not_import_fastmcp():
    script = """
import sys
from memfabric.cli.app import build_app, run
build_app()
assert not any([run(["remember", "pets", "Mia."]), run(["list"]), run(["search", "mia"]), run(["status"])])
assert "fastmcp" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_an_entry_is_marked_retired_and_traced_by_its_id(cli):
    saved = json.loads(cli("remember", "admin", "Renew it.", "--kind", "todo", "--when", "2027-01-06", "--json"))
    entry_id = saved["entry"]["id"]
    assert "Superseded in admin: Renew it." in cli(
        "reorganize", json.dumps({"type": "supersede", "entries": [entry_id]})
    )
    shown = cli("read", f"^{entry_id}")
    assert "(todo, on 2027-01-06) (superseded)" in shown and "Saved by" in shown


def test_only_the_opening_tells_a_person_to_call_a_tool(cli):
    printed = [cli("status")]
    printed += [cli("remember", "pets", f"Cat number {number} sees [[the-vet]], and purrs.") for number in range(10)]
    printed.append(cli("remember", "pets", "A dog comes.", "--date", "2999-01-01"))
    printed.append(cli("remember", "pets", "It has moved out.", "--replaces", "Cat number 3"))
    printed.append(cli("remember", "pets", "Old.", "--replaces", "Cat number 4", "--date", "2001-01-01", code=1))
    printed.append(cli("remember", "pets", "Old.", "--date", "yesterday", code=1))
    printed.append(cli("status"))
    assert "start(review=true)" in cli("opening")
    split = {"type": "split", "source_file": "pets", "new_files": {"cats": "Cats purr."}}
    printed.append(cli("reorganize", json.dumps(split)))
    text = "".join(printed)
    for fact in "may be related.", "in the future", "is retired.", "A review is due", "leads to no file", "undo it.":
        assert fact in text
    assert not re.search(r'start\(|_memor|entry_date|\{"|this call|the user', text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("command", [["remember", "pets", "-"], ["reorganize", "-"]])
def test_input_that_is_not_utf_8_is_refused_by_cause(command, encoding, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Zoë".encode(encoding)), encoding="utf-8"))
    assert run(command) == 1
    assert "not UTF-8" in capsys.readouterr().err
