"""The console in a real browser, on a copy of the sample memory."""

import shutil
from pathlib import Path

import pytest

from e2e.console.browsing import sign_in
from memfabric import Memory
from tests.serving import SECRET, serving

SAMPLE = Path(__file__).parents[2] / "memory"


@pytest.fixture(scope="module")
def ai(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("data")
    shutil.copytree(SAMPLE, data_dir / "memory")
    with Memory(data_dir, client="Claude") as memory:
        yield memory


@pytest.fixture(scope="module")
def server(ai):
    with serving(ai.data_dir, token=SECRET) as server:
        yield server


@pytest.fixture
def page(new_page, server):
    page, errors = new_page(base_url=server.url), []
    page.on("pageerror", lambda error: errors.append(error))
    sign_in(page)
    yield page
    assert not (page.violations or errors)


@pytest.fixture
def slow(page):
    """The page, with 300 ms of latency."""
    line = page.context.new_cdp_session(page)
    line.send("Network.enable")
    conditions = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    line.send("Network.emulateNetworkConditions", conditions)
    return page
