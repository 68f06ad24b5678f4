import pytest
from starlette.testclient import TestClient

from memfabric import Memory
from memfabric.auth.records import Permissions
from tests.serving import SECRET
from tests.texts import no_ids

PETS = "/api/v1/memories/pets"
CAT = {"content": "The cat is Miso."}


@pytest.fixture
def api(http):
    http.headers["Authorization"] = f"Bearer {SECRET}"
    return http


def refusal(response):
    error = response.json()["error"]
    assert error.keys() == {"code", "message"}
    return response.status_code, error["code"]


def test_an_entry_is_appended_once_and_then_read_listed_and_found(api):
    first, again = (api.post(PETS, json=CAT | {"entry_date": "2026-03-02"}) for _ in range(2))
    assert (first.status_code, first.json()["change"], first.json()["created"]) == (201, 1, True)
    assert (again.status_code, again.json()["change"]) == (200, None)

    file = api.get(first.headers["location"])
    assert no_ids(file.json()["content"]) == "# Pets\n\n## 2026-03-02\nThe cat is Miso.\n"
    assert file.headers["etag"] == first.headers["etag"] == f'"{file.json()["version"]}"'
    assert [each["name"] for each in api.get("/api/v1/memories").json()["memories"]] == ["pets"]
    (hit,) = api.get("/api/v1/search?q=cats&limit=5").json()["results"]
    assert (hit["name"], hit["date"], hit["content"]) == ("pets", "2026-03-02", "The cat is Miso.")


@pytest.mark.parametrize("name", ["archive/old-chat", "archive%2Fold-chat", "旅行计划", "Garden Plan.md"])
def test_any_name_reads_back_from_its_location(api, name):
    assert "Miso" in api.get(api.post(f"/api/v1/memories/{name}", json=CAT).headers["location"]).text


def test_lists_are_paged(api):
    for name in "a", "b", "c", "archive/d":
        api.post(f"/api/v1/memories/{name}", json=CAT)
    page = api.get("/api/v1/memories?limit=1&offset=1").json()
    assert ([each["name"] for each in page["memories"]], page["total"]) == (["b"], 3)
    assert api.get("/api/v1/memories?archive=true").json()["memories"][0]["name"] == "archive/d"
    assert [each["number"] for each in api.get("/api/v1/changes?limit=2&before=4").json()["changes"]] == [
        3,
        2,
    ]


@pytest.mark.parametrize("spelling", ['"{}"', 'W/"{}"', "{}", '"other", "{}"', "*"])
def test_a_file_is_replaced_with_its_etag(api, spelling):
    version = api.post(PETS, json=CAT).json()["version"]
    saved = api.put(PETS, json={"content": "A dog.\n"}, headers={"If-Match": spelling.format(version)})
    file = api.get(PETS)
    assert (file.json()["content"], file.headers["etag"]) == ("A dog.\n", saved.headers["etag"])


def test_a_stale_or_missing_etag_overwrites_nothing(api):
    stale = {"If-Match": api.post(PETS, json=CAT).headers["etag"]}
    api.post(PETS, json={"content": "The dog is Rex."})
    assert refusal(api.put(PETS, json=CAT, headers=stale)) == (412, "stale")
    assert refusal(api.delete(PETS, headers=stale)) == (412, "stale")
    assert refusal(api.put(PETS, json=CAT)) == (428, "precondition_required")
    assert "Rex" in api.get(PETS).text


def test_a_deletion_is_recorded_under_the_tokens_name_and_can_be_undone_once(api):
    api.headers["Authorization"] = f"Bearer {api.grants.create_token('agent')}"
    api.post(PETS, json=CAT)
    number = api.delete(PETS).json()["change"]
    assert refusal(api.delete(PETS)) == (404, "not_found")
    change = api.get("/api/v1/changes").json()["changes"][0]
    assert (change["client"], change["files"]) == ("agent", [{"name": "pets", "kind": "deleted"}])

    assert api.post(f"/api/v1/changes/{number}/undo").json()["files"] == ["pets"]
    assert "Miso" in api.get(PETS).text
    assert refusal(api.post(f"/api/v1/changes/{number}/undo")) == (409, "conflict")


def test_every_refusal_is_json_with_its_status(api, tmp_path):
    (tmp_path / "memory/cafes.md").write_bytes(b"Caf\xe9 Nord")
    as_json = {"Content-Type": "application/json"}
    for response, expected in [
        (api.get(PETS, headers={"Authorization": ""}), (401, "invalid_token")),
        (api.get(PETS, headers={"Origin": "https://other.example"}), (403, "forbidden")),
        (api.get("/api/v1/nothing", headers={"Accept": "text/html"}), (404, "not_found")),
        (api.post("/api/v1/changes/one/undo"), (404, "not_found")),
        (api.patch("/api/v1/search"), (405, "method_not_allowed")),
        (api.post(PETS, json=CAT | {"append": True}), (400, "invalid")),
        (api.post(PETS, json={"content": 7}), (400, "invalid")),
        (api.post(PETS, content=b'{"content": "\\ud800"}', headers=as_json), (400, "invalid")),
        (api.post(PETS, content=b"[" * 100_000, headers=as_json), (400, "invalid")),
        (api.get("/api/v1/search?q=cat&limit=0"), (400, "invalid")),
        (api.post(PETS, data=CAT), (415, "unsupported_media_type")),
        (api.post(PETS, json={"content": "x" * 70_000}), (413, "too_large")),
        (api.post(PETS, json={"content": "x" * (5 << 20)}), (413, "too_large")),
        (api.get("/api/v1/memories/cafes"), (422, "unreadable")),
    ]:
        assert refusal(response) == expected
    assert api.get(PETS).status_code == 404


def test_a_read_only_token_reads_and_changes_nothing(api):
    api.post(PETS, json=CAT)
    api.headers["Authorization"] = f"Bearer {api.grants.create_token('backups', Permissions(read_only=True))}"
    writes = (
        api.post(PETS, json=CAT),
        api.put(PETS, json=CAT),
        api.delete(PETS),
        api.post("/api/v1/changes/1/undo"),
    )
    assert {refusal(response) for response in writes} == {(403, "read_only")}
    assert "Miso" in api.get(PETS).text


def test_the_rate_limit_applies(start):
    api = start(token=None, server_url=None, rate_limit=1)
    assert api.get("/api/v1/memories").status_code == 200
    refused = api.get("/api/v1/memories")
    assert refusal(refused) == (429, "too_many_requests") and "retry-after" in refused.headers


@pytest.mark.parametrize(
    "page",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_without_a_secret_no_other_page_can_write(local, page):
    assert local.post(PETS, json=CAT).status_code == 201
    for response in local.post("/api/v1/changes/1/undo", headers=page), local.delete(PETS, headers=page):
        assert refusal(response) == (403, "forbidden")
    assert "Miso" in local.get(PETS).text


def test_a_fault_of_our_own_is_json_too_and_quotes_nothing(local, monkeypatch):
    monkeypatch.setattr(Memory, "read", lambda memory, name: {}["a private word"])
    response = TestClient(local.app, base_url="http://localhost", raise_server_exceptions=False).get(PETS)
    assert refusal(response) == (500, "error") and "private" not in response.text


def test_a_caller_is_authenticated_before_its_body_is_judged(http):
    response = http.post(PETS, content=b"{", headers={"Content-Type": "application/json"})
    assert refusal(response) == (401, "invalid_token")


def test_a_parameter_is_refused_if_unknown_and_left_out_if_empty(api):
    assert refusal(api.post(f"{PETS}?append=true", json=CAT)) == (400, "invalid")
    assert refusal(api.get("/api/v1/status?all=true")) == (400, "invalid")
    assert refusal(api.get("/api/v1/search?q=cat&order=name")) == (400, "invalid")
    operations = [{"type": "delete", "filename": "pets", "force": True}]
    assert refusal(api.post("/api/v1/reorganize", json={"operations": operations})) == (400, "invalid")
    assert api.get("/api/v1/search?q=cat&since=&limit=").status_code == 200


def test_a_body_may_start_with_a_byte_order_mark_and_head_gives_the_etag(api):
    made = api.post(PETS, content=b'\xef\xbb\xbf{"content": "Miso."}', headers={"Content-Type": "application/json"})
    assert made.status_code == 201 and api.head(PETS).headers["etag"] == made.headers["etag"]


def test_a_body_of_unstated_length_is_held_to_the_limit(api):
    chunks = (b" " * (1 << 20) for _ in range(5))
    assert refusal(api.post(PETS, content=chunks, headers={"Content-Type": "application/json"})) == (413, "too_large")
