"""A hook's command line for Windows, in the Linux builds of the shells that the clients use there."""

import subprocess

import pytest

from e2e.installed import installed
from memfabric.clients.setup.handlers import command_line


@pytest.mark.parametrize("shell", ["bash", "powershell"])
@pytest.mark.parametrize("folder", ["Pat O'Neil (é) & co", "a $b"])
def test_the_shell_passes_on_each_word_and_the_event(shell, folder, tmp_path):
    (program := tmp_path / folder / "memfabric").parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"; cat\n')
    program.chmod(0o755)
    line = command_line([str(program), "hook", "--data-dir", rf"C:\{folder}", "--space", "shared:read"], "win32")
    start = ["bash", "-c"] if shell == "bash" else [installed("powershell/bin/pwsh"), "-NoProfile", "-Command"]
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    output = subprocess.check_output([*start, line], input="{}", env=env, encoding="utf-8")

    assert output.splitlines() == ["hook", "--data-dir", f"C:/{folder}", "--space", "shared:read", "{}"]
