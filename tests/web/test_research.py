"""ChatGPT's search and fetch."""

import json
import re

import pytest

from memfabric.auth.records import Permissions
from memfabric.store.spaces import Spaces
from tests.connector import Connector, rpc
from tests.serving import SECRET
from tests.web.console.owner import Owner

PATH = "/mcp/research"


@pytest.fixture
def http(start, memory):
    memory.remember("pets", "The cat is Miso.")
    memory.remember(f"{memory.create_folder('work')}/Café plan", "The office cat is Tofu.")
    return start(data_dir=memory.data_dir)


def call(http, tool, token=SECRET, **arguments):
    result = rpc(http, "tools/call", {"name": tool, "arguments": arguments}, token=token, path=PATH).json()["result"]
    if result.get("isError"):
        return result["content"][0]["text"]
    assert [json.loads(block["text"]) for block in result["content"]] == [result["structuredContent"]]
    return result["structuredContent"]


def test_it_has_the_two_read_only_tools_and_the_main_address_keeps_its_ten(http):
    tools = rpc(http, token=SECRET, path=PATH).json()["result"]["tools"]
    assert {tool["name"]: list(tool["inputSchema"]["properties"]) for tool in tools} == {
        "search": ["query"],
        "fetch": ["id"],
    }
    assert all(tool["annotations"]["readOnlyHint"] and tool["outputSchema"] for tool in tools)
    assert len(rpc(http, token=SECRET).json()["result"]["tools"]) == 10


def test_what_is_found_is_fetched_and_its_url_opens_the_file_in_the_console(http):
    (found,) = call(http, "search", query="Tofu")["results"]
    fetched = call(http, "fetch", id=found["id"])
    assert found.keys() == {"id", "title", "url"} and found.items() < fetched.items()
    assert "The office cat is Tofu." in fetched["text"] and "^m-" not in fetched["text"]
    assert found["url"].startswith("https://memory.example/") and "Tofu" in Owner(http).sign_in(found["url"]).text


def test_a_client_signs_in_at_this_address_and_sees_only_its_spaces(http):
    challenge = rpc(http, path=PATH).headers["www-authenticate"]
    resource = http.get(re.search('resource_metadata="(.*?)"', challenge)[1]).json()["resource"]
    assert resource == f"https://memory.example{PATH}"
    connector = Connector(http)
    assert connector.authorize(resource=resource).status_code == 200
    token = connector.exchange(connector.code(), resource=resource).json()["access_token"]
    assert len(call(http, "search", token, query="cat")["results"]) == 2
    http.grants.set_access(1, Permissions(Spaces.parse("work"), read_only=True))
    assert [each["id"] for each in call(http, "search", token, query="cat")["results"]] == ["work/café-plan"]
    assert "Miso" not in str(call(http, "fetch", token, id="/pets"))


def test_a_long_file_comes_in_parts_that_lose_nothing_and_a_search_names_the_part(http, memory):
    text = "".join(f"## 2026-01-01\nNote {number}: {'word ' * 200}\n\n" for number in range(120))
    text += "## 2026-01-02\nThe zebra is last.\n"
    (memory.memory_dir / "long.md").write_text(text)
    memory.status()
    parts = [call(http, "fetch", id="long")]
    while following := parts[-1]["metadata"].get("next"):
        parts.append(call(http, "fetch", id=following))
    assert "".join(part["text"] for part in parts) == text and len(parts) == 3
    assert all(part["text"].lstrip().startswith("## ") for part in parts)
    assert call(http, "search", query="zebra")["results"][0]["id"] == parts[-1]["id"]
    assert "no part 4" in call(http, "fetch", id="long#part-4")
