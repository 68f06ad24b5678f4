"""What the console can do, REST can."""

from datetime import UTC, datetime, timedelta

import pytest

from memfabric.auth.records import Permissions
from memfabric.store.spaces import Spaces
from tests.serving import SECRET
from tests.texts import no_ids

ANY = {"If-Match": "*"}


@pytest.fixture
def api(start, memory):
    memory.as_client("Claude").remember("pets", "The cat is Miso.")
    http = start(data_dir=memory.data_dir)
    http.headers["Authorization"] = f"Bearer {SECRET}"
    http.base_url = http.base_url.join("/api/v1/")
    return http


def names(listed):
    return [each["name"] for each in listed]


def test_an_entrys_text_date_and_marks_change_one_by_one(api, memory):
    assert api.patch("entries/pets", json={"position": 0, "expires": "2030-01-01"}).status_code == 428
    for change in {"expires": "2030-01-01"}, {"content": "Mochi."}, {"date": "2025-01-01"}:
        api.patch("entries/pets", json={"position": 0, **change}, headers=ANY).raise_for_status()
    assert no_ids(memory.read("pets").text).endswith("## 2025-01-01 (expires 2030-01-01)\nMochi.\n")
    api.patch("entries/pets", json={"position": 0, "expires": None, "superseded": True}, headers=ANY)
    (entry,) = api.get("memories/pets").json()["entries"]
    assert (entry["expires"], entry["superseded"]) == (None, True)
    assert api.patch("entries/pets", json={"position": 1}, headers=ANY).status_code == 404


def test_a_put_with_its_base_merges_and_names_its_conflicts(api, memory):
    read = api.get("memories/pets")
    edit = {"base": read.json()["content"], "content": read.json()["content"].replace("Miso", "Mochi")}
    memory.remember("pets", "The dog is Rex.")
    api.patch("memories/pets", json={"old_text": "Miso", "content": "Tofu"})
    error = api.put("memories/pets", json=edit, headers={"If-Match": read.headers["etag"]}).json()["error"]
    assert ["Tofu" in each["theirs"] for each in error["conflicts"]] == [True]
    api.put("memories/pets", json=edit | {"keep": {"0": "ours"}}, headers={"If-Match": error["version"]})
    assert [entry.text for entry in memory.read("pets").entries] == ["The cat is Mochi.", "The dog is Rex."]


def test_a_put_with_its_base_keeps_later_entries_though_it_has_the_latest_etag(api, memory):
    base = api.get("memories/pets").json()["content"]
    memory.remember("pets", "The dog is Rex.")
    latest = {"If-Match": api.get("memories/pets").headers["etag"]}
    api.put("memories/pets", json={"base": base, "content": base.replace("Miso", "Mochi")}, headers=latest)
    assert [entry.text for entry in memory.read("pets").entries] == ["The cat is Mochi.", "The dog is Rex."]


def test_a_put_that_is_sent_again_without_its_choices_is_asked_for_them_again(api, memory):
    base = api.get("memories/pets").json()["content"]
    edit = {"base": base, "content": base.replace("Miso", "Mochi")}
    memory.update("pets", "Tofu", old_text="Miso")
    memory.remember("pets", "The dog is Rex.")
    version = api.put("memories/pets", json=edit, headers=ANY).json()["error"]["version"]
    assert api.put("memories/pets", json=edit, headers={"If-Match": version}).status_code == 412
    assert [entry.text for entry in memory.read("pets").entries] == ["The cat is Tofu.", "The dog is Rex."]


def test_a_put_of_the_rules_with_their_base_keeps_a_later_rule(api, memory):
    base = api.get("rules").json()["content"]
    latest = {"If-Match": api.post("rules", json={"content": "Never save my weight."}).headers["etag"]}
    api.put("rules", json={"base": base, "content": f"timezone: Asia/Tokyo\n{base}"}, headers=latest)
    assert (memory.rules().timezone, memory.rules().added_lines) == ("Asia/Tokyo", ["- Never save my weight."])


def test_a_sync_conflict_is_settled(api, files):
    (files / "dose.md").write_text(
        "## 2026-01-02 (conflict with ^m-bbbbbbbbbb) ^m-aaaaaaaaaa\n50 mcg.\n\n"
        "## 2026-01-02 (conflict with ^m-aaaaaaaaaa) ^m-bbbbbbbbbb\n75 mcg.\n"
    )
    api.post("settle/dose", json={"position": 1}, headers=ANY)
    assert [(each["content"], each["conflict"]) for each in api.get("memories/dose").json()["entries"]] == [
        ("75 mcg.", False)
    ]


def test_a_file_moves_to_a_new_folder_after_a_preview(api):
    assert api.post("folders", json={"name": "Home Life"}).json() == {"name": "home-life"}
    rename = {"type": "rename", "old_filename": "pets", "new_filename": "home-life/pets"}
    preview = api.post("reorganize/preview", json={"operations": [rename]}).json()
    assert sorted(names(preview["edits"])) == ["home-life/pets", "pets"]
    assert api.get("memories?folder=home-life").json()["total"] == 0
    api.post("reorganize", json={"operations": [rename | {"versions": preview["versions"]}]}).raise_for_status()
    assert names(api.get("memories?folder=home-life").json()["memories"]) == ["home-life/pets"]
    assert [api.get(f"search?q=cat&folder={folder}").json()["total"] for folder in ("home-life", "main")] == [1, 0]
    assert len(api.get("changes?name=home-life/pets").json()["changes"]) == 2


def test_a_folder_has_rules_of_its_own(api, memory):
    memory.create_folder("work")
    api.post("rules", json={"folder": "work", "content": "No rates."})
    rules = api.get("rules?folder=work")
    assert "No rates." in rules.text and "No rates." not in api.get("rules").text
    for status in 200, 412:
        saved = api.put(
            "rules", json={"folder": "work", "content": "- Terse."}, headers={"If-Match": rules.headers["etag"]}
        )
        assert saved.status_code == status


def test_the_past_is_searched_and_a_deleted_file_comes_back(api):
    api.post("memories/car", json={"content": "It is red."})
    api.delete("memories/pets")
    for route in "changes", "events":
        assert len(api.get(f"{route}?q=miso&client=Claude").json()[route]) == 1
    assert "Miso" in api.get("changes/3").json()["edits"][0]["before"]
    assert names(api.get("deleted").json()["deleted"]) == ["pets"]
    api.post("restore/pets").raise_for_status()
    assert "Miso" in api.get("memories/pets").text


def test_the_front_page_and_the_status_are_there_as_data(api, memory):
    day = datetime.now(UTC).date() + timedelta(3)
    memory.remember("misc", f"Dentist on {day}.", description="See [[nowhere]]")
    assert [each["first"] for each in api.get("coming-up").json()["upcoming"]] == [str(day)]
    ((item,),) = (each["items"] for each in api.get("news?after=1").json()["clients"])
    assert item["entries"][0]["entry"]["content"] == f"Dentist on {day}."
    assert [step["kind"] for step in api.get("status").json()["tidy_plan"]] == ["broken-link"]
    assert "pets (1" in api.get("listing").json()["text"]
    assert "pets (1" in api.get("listing", params={"about": "cat"}).json()["text"]


def test_no_route_tells_a_confined_token_of_other_folders(api, memory):
    memory.create_folder("work")
    memory.delete(memory.as_client("Claude").remember("pets-past", "Miso came on 1 January.").name)
    bearer = {"Authorization": f"Bearer {api.grants.create_token('agent', Permissions(Spaces.parse('work')))}"}
    paths = [path for path, methods in api.get("openapi.json").json()["paths"].items() if "get" in methods]
    for path in paths:
        address = path.removeprefix("/api/v1/").format(name="nowhere", number=1) + "?q=cat" * ("search" in path)
        response = api.get(address, headers=bearer)
        assert response.status_code < 500 and not any(word in response.text for word in ("pets", "Miso", "Claude"))


def test_only_the_owners_secret_changes_what_a_connection_sees(api, memory):
    memory.create_folder("work")
    bearer = {"Authorization": f"Bearer {api.grants.create_token('agent')}"}
    access = {"spaces": ["work"], "read_only": False}
    assert api.put("connections/1", json=access, headers=bearer).status_code == 403
    assert api.post("folders/include", json={"name": "work"}, headers=bearer).status_code == 403
    assert api.put("connections/1", json=access | {"spaces": ["gone"]}).status_code == 404
    assert api.put("connections/1", json=access).json() == api.get("connections").json()["connections"][0]
    assert api.get("memories", headers=bearer).json()["total"] == 0


def test_entries_and_hits_have_ids_that_stand_in_for_quotes_and_positions(api):
    old = api.post("memories/home", json={"content": "Lives in Lyon and has a cat."}).json()["id"]
    told = {"content": "Moved to Ghent.", "replaces": old, "keep": "Has a cat.", "kind": "decision"}
    new = api.post("memories/home", json=told).json()["id"]
    entries = {each["content"]: each for each in api.get("memories/home").json()["entries"]}
    assert (entries["Lives in Lyon and has a cat."]["successor"], entries["Has a cat."]["source"]) == (new, old)
    todo = api.post("memories/home", json={"content": "Unpack.", "kind": "todo", "when": "2020-01-01"}).json()["id"]
    assert [(each["id"], each["is_overdue"]) for each in api.get("coming-up").json()["todos"]] == [(todo, True)]
    (hit,) = api.get("search?q=ghent").json()["results"]
    assert (hit["name"], hit["id"], hit["kind"]) == ("home", new, "decision")

    change = {"id": new, "content": "Moved to Bruges.", "kind": None, "when": "2027-01-05", "repeats": "yearly"}
    api.patch("entries/home", json=change, headers=ANY).raise_for_status()
    (hit,) = api.get("search?q=bruges").json()["results"]
    assert (hit["id"], hit["kind"], hit["when"], hit["repeats"]) == (new, None, "2027-01-05", "yearly")
    for wrong in {}, {"id": new, "position": 0}, {"id": "Bruges"}:
        assert api.patch("entries/home", json={**wrong, "content": ""}, headers=ANY).status_code == 400


def test_the_operations_on_entries_say_what_they_changed_and_a_move_takes_positions(api):
    first, second = (api.post("memories/home", json={"content": text}).json() for text in ("Rent is 9.", "Rent is 12."))
    assert [each["id"] for each in second["may_outdate"]] == [first["id"]]
    retire = {"type": "supersede", "entries": [first["id"]], "by": second["id"]}
    (outcome,) = api.post("reorganize", json={"operations": [retire]}).json()["outcomes"]
    assert [(each["name"], each["id"]) for each in outcome["changed"]] == [("home", first["id"])]

    move = {"type": "move", "source_file": "home", "target_filename": "rent", "positions": [1]}
    for version, status in (second["version"], 412), (api.get("memories/home").json()["version"], 200):
        assert (
            api.post("reorganize", json={"operations": [move | {"versions": {"home": version}}]}).status_code == status
        )
    assert [each["id"] for each in api.get("memories/rent").json()["entries"]] == [second["id"]]
