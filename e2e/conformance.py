"""The official MCP conformance suite, against throwaway servers. Run it with scripts/conformance.

Its other scenarios call fixture tools of its own, or check nothing on a stateless server.
"""

import re
import subprocess
from pathlib import Path

import httpx2
import pytest

from e2e.installed import installed
from tests.connector import Connector, fill_in
from tests.serving import SECRET, free_port, serving

SUITE = [installed("node/bin/node"), installed("npm/node_modules/.bin/conformance")]
BASELINE = Path(__file__).with_name("conformance-baseline.yml")
COMMON = ["tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": [*COMMON, "server-initialize", "ping"],
    "2026-07-28": [
        *COMMON,
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-sse-multiple-streams",
        "server-stateless",
    ],
}


@pytest.fixture(scope="module")
def open_server(tmp_path_factory):
    """The suite cannot send a token."""
    with serving(tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.mark.parametrize(
    ("version", "scenario"), [(version, each) for version in SCENARIOS for each in SCENARIOS[version]]
)
def test_server(open_server, tmp_path, version, scenario):
    options = ["--spec-version", version, "--scenario", scenario, "--expected-failures", BASELINE]
    subprocess.run([*SUITE, "server", "--url", f"{open_server.url}/mcp", *options], cwd=tmp_path, check=True)


def test_authorization_metadata_and_code_grant(tmp_path):
    port = free_port()
    with serving(tmp_path, token=SECRET) as server, httpx2.Client(base_url=server.url) as http:
        connector = Connector(http, callback=f"http://127.0.0.1:{port}/callback")
        connector.register()
        command = [
            *SUITE,
            "authorization",
            "--url",
            server.url,
            "--client-id",
            connector.client_id,
            "-p",
            str(port),
        ]
        approved = False
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as suite:
            for line in suite.stdout:
                print(line, end="")
                if not approved and (url := re.search(rf"{server.url}/authorize\?\S+", line)):
                    approved = http.get(fill_in(http, http.get(url[0])).headers["location"]).is_success
    assert approved and suite.returncode == 0
