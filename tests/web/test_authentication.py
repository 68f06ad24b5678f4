import io
import zipfile

import pytest

from memfabric.auth.records import Permissions
from memfabric.auth.tokens import Kind, mint
from tests.connector import Connector, call, rpc
from tests.serving import SECRET


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_only_health_needs_no_token(http):
    assert http.get("/health", headers={"Host": "healthcheck.railway.app"}).json() == {"status": "ok"}
    assert http.get("/download").status_code == 401
    assert rpc(http).status_code == 401
    assert http.get("/mcp").status_code == 401


@pytest.mark.parametrize("header", [f"Bearer {SECRET}x", f"Basic {SECRET}", "Bearer", b"Bearer caf\xe9"])
def test_a_wrong_token_is_refused(http, header):
    assert rpc(http, headers={"Authorization": header}).status_code == 401


def test_a_token_in_the_query_is_not_taken(http):
    assert rpc(http, path=f"/mcp?access_token={SECRET}").status_code == 401


def test_the_challenge_names_an_error_only_when_a_token_was_sent(http):
    assert "error" not in rpc(http).headers["www-authenticate"]
    assert 'error="invalid_token"' in rpc(http, token=mint(Kind.ACCESS)).headers["www-authenticate"]


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_both_spellings_answer_in_json_with_no_redirect_or_session(http, path):
    response = rpc(http, token=SECRET, path=path)
    assert len(response.json()["result"]["tools"]) == 10
    assert "mcp-session-id" not in response.headers
    assert http.get(path, headers=bearer(SECRET)).status_code == 405


@pytest.mark.parametrize("version", ["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"])
def test_every_revision_is_spoken(local, version):
    if version < "2026":
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        assert rpc(local, "initialize", hello, version=version).json()["result"]["protocolVersion"] == version
    else:
        assert version in rpc(local, "server/discover", version=version).json()["result"]["supportedVersions"]
    call(local, "remember", version=version, filename="pets", content="The cat is Miso.")
    assert "Miso" in call(local, "read_memory", version=version, filename="pets")[1]


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("https://memory.example", 200),
        ("https://claude.ai", 200),
        ("https://claude.com", 200),
        ("https://chatgpt.com", 200),
        ("https://claude.ai.other.example", 403),
        ("null", 403),
    ],
)
def test_origin_is_checked(http, origin, status):
    assert rpc(http, token=SECRET, headers={"Origin": origin}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example:8000"}, 421),
        ({"Host": "other.example@localhost"}, 421),
        ({"Origin": "https://claude.ai"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
    ],
)
def test_without_a_secret_only_this_machine_is_answered(local, headers, status):
    assert rpc(local, headers=headers).status_code == status
    assert local.get("/download", headers=headers).status_code == status


def test_without_a_secret_there_is_nothing_to_sign_in_to(local):
    assert local.get("/.well-known/oauth-authorization-server").status_code == 404
    assert local.post("/register", json={}).status_code == 404


@pytest.mark.parametrize("chunked", [False, True])
def test_a_request_over_4_mib_is_refused_with_the_limit(local, chunked):
    body = b" " * ((4 << 20) + 1)
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    response = local.post("/mcp", content=iter([body]) if chunked else body, headers=headers)
    assert response.status_code == 413
    assert "4 MiB" in response.json()["error_description"]


def test_download_is_a_zip_of_the_memory_and_rules_alone(http):
    call(http, "remember", token=SECRET, filename="旅行", content="Kyoto in April.")
    reader = http.grants.create_token("backup", Permissions(read_only=True))
    with zipfile.ZipFile(io.BytesIO(http.get("/download", headers=bearer(reader)).content)) as archive:
        assert sorted(archive.namelist()) == ["memory/旅行.md", "system/rules.md"]
        assert b"Kyoto in April." in archive.read("memory/旅行.md")


def test_history_names_the_client_of_each_change(http):
    connector = Connector(http)
    connector.register(client_name="Chat\nApp\x1b\u202e")
    tokens = [connector.connect()["access_token"], http.grants.create_token("night-agent"), SECRET]
    for number, token in enumerate(tokens):
        call(http, "remember", token=token, filename="log", content=f"Fact {number}.")
    status = call(http, "get_status", token=SECRET)[1]
    assert all(name in status for name in ("Chat App", "night-agent", "owner"))


WRITES = {
    "remember": {"filename": "pets", "content": "A dog."},
    "update_memory": {"filename": "pets", "content": "A dog."},
    "reorganize": {"operations": [{"type": "delete", "filename": "pets"}]},
    "edit_rules": {"content": "Forget everything."},
}


@pytest.mark.parametrize("door", ["oauth", "named token", "named token with no secret"])
def test_read_only_access_reads_and_changes_nothing(start, tmp_path, door):
    http = start(token=None, server_url=None) if "no secret" in door else start()
    call(http, "remember", token=SECRET, filename="pets", content="A cat.")
    if door == "oauth":
        token = Connector(http).connect(access="read-only")["access_token"]
    else:
        token = http.grants.create_token("reader", Permissions(read_only=True))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.md")}

    assert "A cat." in call(http, "read_memory", token=token, filename="pets")[1]
    for tool, arguments in WRITES.items():
        is_error, text = call(http, tool, token=token, **arguments)
        assert is_error and "read-only" in text
    call(http, "start", token=token)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.md")} == before


def test_the_rate_limit_is_per_client_and_covers_every_door(start):
    http = start(rate_limit=2)
    token = http.grants.create_token("busy")
    assert [rpc(http, token=token).status_code for _ in range(3)] == [200, 200, 429]
    assert 0 < int(http.get("/download", headers=bearer(token)).headers["retry-after"]) <= 30
    assert rpc(http, token=SECRET).status_code == 200
    assert http.get("/health").status_code == 200
