"""A grant starts when it is given: it opens neither a folder's past, nor a later folder of the same name."""

import io
import json
import shutil
import time
import zipfile

import pytest

from memfabric import Memory
from memfabric.auth.records import Permissions
from memfabric.store.spaces import Spaces
from tests.connector import call, rpc
from tests.released.data import unpack


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path) as memory:
        memory.create_folder("w/contracts")
        memory.create_folder("home")
        yield memory


def forget_a_secret(memory, name):
    memory.remember(name, "The desk is by the window.")
    memory.remember(name, "The code is 4471.")
    return memory.update(name, "", old_text="The code is 4471.").change


def get(http, token, path):
    return http.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize("spaces", ["w", "w:append", "all"])
def test_a_new_token_learns_nothing_that_was_forgotten_or_moved_away_before(memory, http, spaces):
    forgot = forget_a_secret(memory, "w/office")
    memory.remember("w/diary", "A private thought.")
    memory.delete("w/diary")
    token = http.grants.create_token("work", Permissions(Spaces.parse(spaces)))
    later = memory.remember("w/office", "The chair is new.").change

    assert [each["number"] for each in get(http, token, "changes").json()["changes"]] == [later]
    assert get(http, token, f"changes/{forgot}").status_code == 404
    assert get(http, token, "deleted").json()["deleted"] == []
    assert http.post("/api/v1/restore/w/diary", headers={"Authorization": f"Bearer {token}"}).status_code == 404
    assert call(http, "reorganize", token=token, operations=[{"type": "undo", "change": forgot}])[0]
    assert "4471" not in memory.read("w/office").text


def test_widening_opens_no_past_and_what_was_given_before_keeps_its_own(memory, http):
    token = http.grants.create_token("work", Permissions(Spaces.parse("w/contracts")))
    had, lacked, elsewhere = (forget_a_secret(memory, name) for name in ("w/contracts/a", "w/b", "home/c"))

    def statuses_with(spaces):
        http.grants.set_access(1, Permissions(Spaces.parse(spaces)))
        return [get(http, token, f"changes/{number}").status_code for number in (had, lacked, elsewhere)]

    assert statuses_with("w") == statuses_with("all") == statuses_with("w/contracts:read") == [200, 404, 404]
    assert statuses_with("home") == statuses_with("all") == [404, 404, 404]


def test_connections_that_a_release_made_see_no_past_of_a_folder_that_they_gained(tmp_path, start, grants_clock):
    data_dir, made = unpack("aa301ea-grants", tmp_path / "released"), 1_780_000_000
    tokens = json.loads((data_dir / "tokens.json").read_text())
    numbers = []
    for moment in made - 60, made + 60:
        with Memory(data_dir, clock=lambda moment=moment: moment) as memory:
            numbers.append(forget_a_secret(memory, f"{memory.create_folder('w')}/office-{moment}"))
    grants_clock.ahead = made + 120 - time.time()
    http = start(data_dir=data_dir)

    assert [each.spaces for each in http.grants.connections()] == [("w", "shared:read"), ("all",)]
    with Memory(data_dir) as memory:
        numbers.append(forget_a_secret(memory, "w/office"))
    seen = [[get(http, token, f"changes/{number}").status_code for number in numbers] for token in tokens.values()]
    assert sorted(seen) == [[404, 200, 200], [404, 404, 200]]


def test_what_was_removed_by_hand_just_before_a_token_is_made_is_of_the_past(memory, http):
    forget_a_secret(memory, "w/office")
    (memory.memory_dir / "w/office.md").write_text("Nothing now.\n")
    token = http.grants.create_token("work", Permissions.checked(memory, ["w"]))
    memory.status()
    assert get(http, token, "changes").json()["changes"] == []


@pytest.mark.parametrize("spaces", [["w"], ["home", "w/contracts:read"], ["w", "all:read"]])
@pytest.mark.parametrize("remove", [shutil.rmtree, lambda folder: folder.rename(folder.with_name("old"))])
def test_a_token_is_shut_out_when_its_folders_name_passes_to_another(memory, http, spaces, remove):
    token = http.grants.create_token("work", Permissions.checked(memory, spaces))
    remove(memory.memory_dir / "w")
    memory.remember(f"{memory.create_folder('w/contracts')}/rival", "Another client's secret.")
    other = http.grants.create_token("other", Permissions.checked(memory, spaces))

    refused = get(http, token, "memories/w/contracts/rival")
    assert refused.status_code == 403 and "not the one that it was given" in refused.text
    assert rpc(http, token=token).status_code == 403
    assert http.get("/download", headers={"Authorization": f"Bearer {token}"}).status_code == 403
    assert get(http, other, "memories/w/contracts/rival").status_code == 200


def test_a_token_that_is_given_the_new_folder_sees_none_of_its_past(memory, http):
    token = http.grants.create_token("work", Permissions.checked(memory, ["w"]))
    shutil.rmtree(memory.memory_dir / "w")
    forgot = forget_a_secret(memory, f"{memory.create_folder('w')}/office")
    http.grants.set_access(1, Permissions.checked(memory, ["w"]))
    assert [get(http, token, path).status_code for path in ("memories/w/office", f"changes/{forgot}")] == [200, 404]


def test_a_token_keeps_a_folder_that_is_emptied_or_put_back_from_a_copy(memory, http, tmp_path_factory):
    token = http.grants.create_token("work", Permissions.checked(memory, ["home", "w"]))
    memory.delete(memory.remember("w/office", "The desk is by the window.").name)
    copy = shutil.copytree(memory.memory_dir / "w", tmp_path_factory.mktemp("bin") / "w")
    shutil.rmtree(memory.memory_dir / "w")
    assert get(http, token, "memories").status_code == 200
    shutil.copytree(copy, memory.memory_dir / "w")
    memory.remember("w/office", "The chair is new.")
    assert get(http, token, "memories/w/office").status_code == 200 and not memory.status().problems


def test_a_folders_id_is_in_no_backup(memory):
    Permissions.checked(memory, ["w"])
    assert memory.export(backup := io.BytesIO()) == []
    assert not [name for name in zipfile.ZipFile(backup).namelist() if ".memfabric-grant-" in name]


def test_a_folder_that_only_limits_a_token_may_be_replaced(memory, http):
    token = http.grants.create_token("work", Permissions.checked(memory, ["all", "w:read"]))
    shutil.rmtree(memory.memory_dir / "w")
    memory.remember(f"{memory.create_folder('w')}/office", "The chair is new.")
    assert get(http, token, "memories/w/office").status_code == 200
    assert http.delete("/api/v1/memories/w/office", headers={"Authorization": f"Bearer {token}"}).status_code == 403


def test_a_token_that_a_release_made_is_tied_to_its_folder_when_the_server_starts(tmp_path, start):
    data_dir = unpack("aa301ea-grants", tmp_path / "released")
    [token] = (each for each in json.loads((data_dir / "tokens.json").read_text()).values() if each.startswith("mft_"))
    with Memory(data_dir) as memory:
        memory.create_folder("w")
        http = start(data_dir=data_dir)
        assert get(http, token, "memories").status_code == 200
        shutil.rmtree(memory.memory_dir / "w")
        memory.create_folder("w")
    assert get(http, token, "memories").status_code == 403
