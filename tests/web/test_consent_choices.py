"""Replacing an earlier connection, and the consent form's second step."""

import pytest

from tests.connector import Connector, answer_in, fill_in

CLAUDE_CODE = "https://claude.ai/oauth/claude-code-client-metadata"
LOOPBACK = "http://localhost:4711/callback"


@pytest.fixture
def http(start, memory):
    memory.create_folder("work")
    return start(data_dir=memory.data_dir)


def test_of_two_clients_with_one_name_only_its_own_earlier_connection_ends_and_only_once_the_new_one_works(http):
    laptop, desktop = Connector(http), Connector(http)
    old, others = laptop.connect(), desktop.connect()
    code = laptop.code(replace="yes")
    assert laptop.is_admitted(old)
    new = laptop.exchange(code).json()
    assert [laptop.is_admitted(each) for each in (old, new, others)] == [False, True, True]


@pytest.mark.parametrize("client_id", [None, CLAUDE_CODE])
def test_where_several_could_be_its_own_the_owner_says_which(http, documents, client_id):
    first, second, again = (Connector(http, client_id=client_id, callback=LOOPBACK) for _ in range(3))
    kept, replaced = first.connect(), second.connect()
    assert "Connection 1" not in again.authorize().text
    question = fill_in(http, again.authorize(), replace="yes")
    assert "Connection 1" in question.text and "Connection 2" in question.text
    new = again.exchange(answer_in(fill_in(http, question, token="", replace="2"))["code"]).json()
    assert [again.is_admitted(each) for each in (kept, replaced, new)] == [True, False, True]


@pytest.mark.parametrize("redeemed", [0, 1])
def test_a_double_click_on_allow_leaves_the_new_connection_working(http, connector, redeemed):
    old, page = connector.connect(), connector.authorize()
    codes = [answer_in(fill_in(http, page, replace="yes"))["code"] for _ in range(2)]
    new = connector.exchange(codes[redeemed]).json()
    fill_in(http, page, replace="yes")
    assert connector.is_admitted(new) and not connector.is_admitted(old)


def folder_step(http, connector):
    page = fill_in(http, connector.authorize(), access="folders")
    return lambda **fields: fill_in(http, page, **{"token": "", "access": "folders", "folder:work": "read"} | fields)


def test_the_folder_step_gives_no_code_after_deny_and_deny_voids_one_that_it_gave(http, connector):
    send = folder_step(http, connector)
    code = answer_in(send())["code"]
    assert answer_in(send(decision="deny"))["error"] == "access_denied"
    assert send().status_code == 403 and connector.exchange(code).status_code != 200


def test_the_folder_step_can_be_clicked_twice_but_is_spent_once_the_app_is_connected(http, connector):
    send = folder_step(http, connector)
    send()
    assert connector.is_admitted(connector.exchange(answer_in(send())["code"]).json())
    assert send().status_code == 403


def test_every_folder_is_offered_however_many_and_however_long_their_names(http, connector, memory):
    folders = [f"{'очень-длинное-название-' * 3}{number}" for number in range(1100)]
    for folder in folders:
        (memory.memory_dir / folder).mkdir()
    memory.status()
    page = fill_in(http, connector.authorize(), access="folders")
    assert all(f'name="folder:{folder}"' in page.text for folder in folders)
    form = {f"folder:{folder}": "" for folder in folders} | {f"folder:{folders[-1]}": "write"}
    connector.exchange(answer_in(fill_in(http, page, access="folders", **form))["code"])
    assert http.grants.connections()[0].spaces == (folders[-1],)
