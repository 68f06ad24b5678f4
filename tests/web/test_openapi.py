import subprocess
import sys
from pathlib import Path

import httpx2

from tests.serving import SECRET, serving

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_500_and_no_reply_that_differs_from_the_description(memory, tmp_path):
    memory.remember("family", "Sarah loves Italian food.")
    with serving(memory.data_dir, token=SECRET, env={"MEMFABRIC_RATE_LIMIT": "0"}) as server:
        options = f"--seed 1 --max-examples 6 --phases examples,coverage,fuzzing --checks {CHECKS}"
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/openapi.json"]
        command += [
            *options.split(),
            "--generation-database",
            "none",
            "--header",
            f"Authorization: Bearer {SECRET}",
        ]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600)
        paths = httpx2.get(command[2], trust_env=False).json()["paths"]
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"Tested: {sum(map(len, paths.values()))}" in result.stdout
    assert any(change.client == "owner" for change in memory.changes())
