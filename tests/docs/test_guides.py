"""Follows the README and each guide as a reader would, in an empty home.

In a `console` block, a line that starts with `$` is run, and the lines below it are its output, where `...` stands for
any text. A `python` block is saved as example.py. An `sh` block has only commands that are not run here.
"""

import ast
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.docs.pages import GUIDES, README, code_blocks
from tests.serving import free_port

# These download packages, or connect whichever clients the machine has.
NOT_RUN = ("scripts/serve", "scripts/test", "uv tool install ", "pip install ", "memfabric setup  ")
END_OF_OUTPUT = "exit status of the command:"
VARYING = {r"\d{4}-\d\d-\d\d": "DATE", r"\bm-[0-9a-z]{6,10}\b": "ID", r"\(\d+ ms\)": "TIME"}


def without_what_varies(text):
    for pattern, name in VARYING.items():
        text = re.sub(pattern, name, text)
    return text.strip()


def assert_is_as_shown(printed, shown):
    pattern = ".*".join(map(re.escape, without_what_varies(shown).split("...")))
    assert re.fullmatch(pattern, without_what_varies(printed), re.DOTALL), f"Shown:\n{shown}\nPrinted:\n{printed}"


def run_in_one_shell(commands, home):
    """Return each command's output and exit status. No server that they start outlives the shell."""
    script = "".join(f'{command}\necho "{END_OF_OUTPUT}$?"\n' for command in commands)
    variables = {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(["bash", "-c", script], cwd=home, env=variables, start_new_session=True, **options) as shell:
        try:
            printed, _ = shell.communicate(timeout=300)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return re.findall(rf"(.*?){END_OF_OUTPUT}(\d+)\n", printed, re.DOTALL)


@pytest.mark.skipif(sys.platform != "linux", reason="The guides show Linux's paths.")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_leads_to_the_output_that_it_shows(guide, tmp_path):
    for block in code_blocks(guide, "python"):
        (tmp_path / "example.py").write_text(block.content, encoding="utf-8")
    session = "".join(block.content for block in code_blocks(guide, "console"))
    session = session.replace("8000", str(free_port())).replace("/home/you", str(tmp_path))
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]
    assert steps

    results = run_in_one_shell([command for command, _ in steps], tmp_path)

    for (command, shown), (printed, status) in zip(steps, results, strict=True):
        assert status == "0", f"{command}\n{printed}"
        assert_is_as_shown(printed, shown)


def test_only_installing_is_left_out():
    lines = [
        line for page in [README, *GUIDES] for block in code_blocks(page, "sh") for line in block.content.splitlines()
    ]
    assert [line for line in lines if not line.startswith(NOT_RUN)] == []
    assert code_blocks(README, "console", "python") == []


def test_the_exchange_in_the_readme_gives_its_reply_and_its_file(ai, clock, files):
    exchange, file = code_blocks(README, "text", "markdown")
    call, reply = exchange.content.split("\n", 1)
    call = ast.parse(call, mode="eval").body
    clock.set("2026-09-01T12:00Z")
    ai.remember(filename="home", content="Lives in Lyon.", entry_date="2026-05-10")

    assert_is_as_shown(ai.call(call.func.id, **{each.arg: each.value.value for each in call.keywords}), reply)
    assert_is_as_shown((files / "home.md").read_text(encoding="utf-8"), file.content)
