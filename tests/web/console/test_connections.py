import pytest

from memfabric.auth.records import Permissions
from memfabric.store.spaces import Spaces
from memfabric.topics import rules
from memfabric.topics.phrasing import NOTES
from tests.connector import Connector, rpc
from tests.web.console.owner import Owner


@pytest.fixture(autouse=True)
def folders(memory):
    memory.remember("health", "Sleeps badly.")
    for folder in "northwind", "shared":
        memory.remember(f"{memory.create_folder(folder)}/plan", f"The plan of {folder}.")


def make_token(owner, name="agent", **access):
    owner.open("/connections").press("Make token", name=name, **access)
    return {"Authorization": f"Bearer {owner.page.select_one('.copyable code').text}"}


def names(owner, bearer):
    return [each["name"] for each in owner.http.get("/api/v1/memories", headers=bearer).json()["memories"]]


def test_a_token_is_shown_once_and_works_until_it_is_revoked(owner):
    bearer = make_token(owner, access="read-only")
    assert owner.http.delete("/api/v1/memories/health", headers=bearer).status_code == 403
    assert "already a token named agent" in owner.open("/connections").press("Make token", name="agent").text
    assert bearer["Authorization"][7:] not in owner.text
    assert "Revoked" in owner.press("Revoke").text
    assert owner.http.get("/api/v1/memories", headers=bearer).status_code == 401


def test_a_connections_folders_are_said_in_plain_words_and_changed_at_once(owner):
    bearer = make_token(owner, access="folders", **{"folder:shared": "read", "folder:northwind": "write"})
    words = "Can see and change the folder northwind. Can see, but not change, the folder shared. Sees nothing else."
    assert words in owner.text and words in owner.open("/connections").text
    assert names(owner, bearer) == ["northwind/plan", "shared/plan"]
    assert words in owner.follow("Change").press("Save").text
    owner.follow("Change").press("Save", home="shared", **{"folder:shared": "append", "folder:northwind": "write"})
    assert owner.http.grants.connections()[0].spaces == ("shared:append", "northwind")
    owner.follow("Change").press("Save", access="full")
    assert "health" in names(owner, bearer)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "at least one folder"),
        ({"folder:gone": "read"}, "gone"),
        ({"folder:shared": "read", "folder:northwind": "write", "home": "shared"}, "cannot save new topics"),
    ],
)
def test_folders_that_cannot_be_given_are_refused(owner, fields, cause):
    assert cause in owner.open("/connections").press("Make token", name="a", access="folders", **fields).text
    assert not owner.http.grants.connections()


def test_revoking_one_of_two_namesakes_says_that_the_other_still_has_access(owner):
    for _ in range(2):
        Connector(owner.http).connect()
    assert "Connection 1" in owner.open("/connections").text and "Connection 2" in owner.text
    assert "still connected, as connection 2. Can see and change everything" in owner.press("Revoke").text
    assert "still connected" not in owner.press("Revoke").text


def test_what_a_connection_sees_is_its_very_listing(owner, hosted, memory):
    make_token(owner, access="folders", **{"folder:northwind": "write"})
    shown = owner.open("/connections").follow("What it sees").page.pre.text
    expected = memory.as_client("agent", spaces="northwind").opening()
    assert shown.partition(NOTES)[2] == expected.partition(NOTES)[2] != ""
    assert f"{len(shown):,} characters" in owner.text and "Your home is northwind/" in shown
    assert "outside its folders" in owner.page.select_one(".cuts").text


def test_what_was_cut_from_a_listing_is_named(owner, memory, files):
    entries = "".join(f"## 2026-01-01\nFact {number}: {'word ' * 30}\n\n" for number in range(120))
    (files / "profile.md").write_text(f"---\npinned: true\n---\n{entries}")
    for number in range(110):
        (files / f"topic-{number}.md").write_text("A fact.")
    listed, cuts = owner.open("/sees").page.pre.text, owner.page.select_one(".cuts").text
    assert all((f"Fact {number}:" in listed) != (f"Fact {number}:" in cuts) for number in range(120))
    assert "112 older topics" in cuts and "2 topics in other folders" in cuts


def test_the_owner_and_a_program_can_try_what_a_conversation_is_about(owner, memory, files):
    (files / "runs.md").write_text("".join(f"## 2026-01-01\nLap {number}: {'word ' * 30}\n" for number in range(200)))
    (files / "health.md").write_text("## 2020-01-01\nFine.\n## 2020-01-01\nAllergic to penicillin.")
    assert "penicillin" not in owner.open("/sees").page.pre.text
    assert "entries of the topics that it is shown" in owner.page.select_one(".cuts").text
    assert "penicillin" in owner.open("/sees?about=allergy").page.pre.text


def test_a_local_client_is_listed_with_its_folders_and_when_it_was_last_seen(owner, memory):
    memory.as_client("Cursor", spaces="northwind").view.note_seen("stdio")
    assert "Cursor Local Can see and change the folder northwind" in owner.open("/connections").text
    assert "Last seen 2 Mar 2026" in owner.text
    assert "health" not in owner.follow("What it sees").text
    assert "Cursor has connected" in owner.open("/connect").text


def test_a_client_that_needs_no_token_is_said_to_have_connected(hosted):
    owner = Owner(hosted(token=None, server_url=None))
    assert "No AI has connected" in owner.open("/connect").text
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "Cursor", "version": "1"}}
    rpc(owner.http, "initialize", hello)
    assert "Cursor has connected" in owner.open("/connect").text


def test_a_confined_connection_is_said_to_lack_the_rules_and_pins_and_can_be_given_rules(owner, memory):
    memory.remember("allergies", "Peanuts.", pinned=True)
    memory.remember("style", "Likes short answers.", kind="always")
    for rule in "Answer in Dutch.", "Never mention my divorce.":
        rules.add_rule(memory.view, rule)
    owner.http.grants.create_token("agent", Permissions(Spaces.parse(memory.create_folder("shop"))))
    cuts = owner.open("/sees?number=1").page.select_one(".cuts").text
    assert "2 lines of your rules, which it is not given" in cuts and "allergies" in cuts
    assert "Likes short answers." in cuts
    assert "all your rules" not in owner.text
    listing = owner.press("Give it these rules", rule=["- Answer in Dutch."]).page.pre.text
    assert "Answer in Dutch." in listing and "divorce" not in listing and "1 line of your rules" in owner.text


@pytest.mark.parametrize(("home", "spaces"), [(None, ("shop",)), ("shop/contracts", ("shop/contracts", "shop"))])
def test_a_grant_is_widened_to_the_folder_above(owner, memory, home, spaces):
    owner.http.grants.create_token("agent", Permissions(Spaces.parse(memory.create_folder("shop/contracts"))))
    choices = {"folder:shop": "write", "folder:shop/contracts": ""} | ({"home": home} if home else {})
    assert "Saved" in owner.open("/connections/1").press("Save", **choices).text
    assert owner.http.grants.connections()[0].spaces == spaces


def test_a_connection_whose_folder_was_replaced_is_said_to_be_shut_out_until_it_is_saved_again(owner, memory, files):
    owner.http.grants.create_token("agent", Permissions.checked(memory, [memory.create_folder("shop")]))
    (files / "shop").rename(files / "old-shop")
    memory.create_folder("shop")
    assert "agent is shut out: the folder shop" in owner.open("/connections").text
    assert "shut out" not in owner.open("/connections/1").press("Save").text
