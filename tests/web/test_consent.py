import re
import time
from functools import partial

import pytest

from memfabric.auth.grants import MOST_UNAPPROVED
from memfabric.auth.limits import SecretCheck
from memfabric.auth.records import Client
from memfabric.web import authentication
from tests.connector import CALLBACK, Connector, answer_in, fill_in, rpc
from tests.serving import SECRET


def test_the_page_names_the_client_and_where_it_returns(connector):
    page = connector.authorize()
    assert "<bdi>Claude</bdi>" in page.text and "<strong>claude.ai</strong>" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert "form-action" not in page.headers["content-security-policy"]
    assert page.headers["referrer-policy"] == "same-origin"
    assert page.headers["cache-control"] == "no-store"
    assert all(part in page.headers["set-cookie"] for part in ("__Host-", "Secure", "HttpOnly", "SameSite"))


def test_a_clients_name_stays_one_short_line_of_text(connector):
    connector.register(client_name="<script>\u202e{{ 7*7 }}\n" + "x" * 500)
    name = re.search("<bdi>(.*)</bdi>", connector.authorize().text)[1]
    assert name == "&lt;script&gt;{{ 7*7 }} " + "x" * 42


@pytest.mark.parametrize(
    ("callback", "warning"),
    [("http://localhost:1234/cb", "a program on this device"), ("https://app.example/cb", "trust that site")],
)
def test_the_page_warns_of_a_destination_that_vouches_for_nothing(http, callback, warning):
    assert warning in Connector(http, callback=callback).authorize().text


def test_allowing_returns_a_code_with_state_and_iss(http, connector):
    redirect = fill_in(http, connector.authorize(), token=f" {SECRET}\n")
    assert redirect.headers["location"].startswith(f"{CALLBACK}?")
    answer = answer_in(redirect)
    assert answer == {"code": answer["code"], "state": "a state & more", "iss": "https://memory.example"}


def test_denying_needs_no_secret(http, connector):
    answer = answer_in(fill_in(http, connector.authorize(), decision="deny", token=""))
    assert (answer["error"], answer["iss"]) == ("access_denied", "https://memory.example")
    assert "code" not in answer


def test_a_wrong_secret_can_be_corrected_and_keeps_the_choice_of_access(http, connector):
    again = fill_in(http, connector.authorize(), token="wrong-säcret", access="read-only")
    assert again.status_code == 403 and "wrong-säcret" not in again.text
    assert 'value="read-only" checked' in again.text
    assert "code" in answer_in(fill_in(http, again))


def test_a_clients_token_cannot_approve_another_client(http, connector):
    assert fill_in(http, connector.authorize(), token=http.grants.create_token("agent")).status_code == 403


def test_a_form_works_only_unaltered_in_its_own_browser_for_an_hour(http, connector, monkeypatch):
    page = connector.authorize()
    signed_state = re.search(r'name="signed_state" value="([^"]+)"', page.text)[1]
    for altered in ("", "é.é", f"X{signed_state[1:]}"):
        assert fill_in(http, page, signed_state=altered).status_code == 403
    assert fill_in(http, page, headers={"Origin": "https://other.example"}).status_code == 403
    assert fill_in(http, page, headers={"Cookie": ""}).status_code == 403
    assert fill_in(http, page, headers={"Cookie": "__Host-memfabric-form=another"}).status_code == 403
    assert fill_in(http, page, headers={"Origin": "null"}).status_code == 303
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert fill_in(http, page).status_code == 403


def test_two_tabs_and_a_second_process_can_each_finish(start, http, connector):
    first, second = connector.authorize(), connector.authorize()
    other = start()
    other.cookies = http.cookies
    assert fill_in(http, first).status_code == fill_in(other, second).status_code == 303


def test_guesses_are_slowed_and_the_owner_still_gets_in(start, monkeypatch):
    monkeypatch.setattr(authentication, "SecretCheck", partial(SecretCheck, free_guesses=2, interval=2))
    http = start()
    page = Connector(http).authorize()
    assert [fill_in(http, page, token=guess).status_code for guess in "ab"] == [403, 403]
    slowed = fill_in(http, page, token="c")
    assert (slowed.status_code, slowed.headers["retry-after"]) == (429, "2")
    assert "code" in answer_in(fill_in(http, slowed))


@pytest.mark.parametrize(("on_railway", "status"), [(True, 401), (False, 429)])
def test_only_railways_edge_is_believed_about_a_guessers_address(start, monkeypatch, tmp_path, on_railway, status):
    monkeypatch.setattr(authentication, "SecretCheck", partial(SecretCheck, free_guesses=1, interval=60))
    http = start(on_railway=on_railway, railway_volume=tmp_path)
    addresses = ["2001:db8::1", "2001:db8::2", "192.0.2.1"]
    statuses = [rpc(http, token=each, headers={"X-Real-IP": each}).status_code for each in addresses]
    assert statuses == [401, 429, status]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"state": "x" * 5000}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"resource": "https://memory.example/other"}, "invalid_target"),
    ],
)
def test_a_faulty_request_goes_back_with_iss_but_never_to_a_stranger(http, connector, change, error):
    answer = answer_in(connector.authorize(**change))
    assert (answer["error"], answer["iss"]) == (error, "https://memory.example")
    page = Connector(http, callback="https://app.example/cb").authorize(**change)
    assert page.status_code == 400 and error in page.text


@pytest.mark.parametrize(
    "change", [{"client_id": "unknown"}, {"client_id": None}, {"redirect_uri": f"{CALLBACK}/more"}]
)
def test_an_unknown_client_or_redirect_gets_a_page_and_no_redirect(connector, change):
    page = connector.authorize(**change)
    assert page.status_code == 400 and "again" in page.text


def test_a_flood_of_registrations_evicts_no_approved_client_and_no_open_page(http):
    approved, deciding, idle = Connector(http), Connector(http), Connector(http)
    tokens, page = approved.connect(), deciding.authorize()
    idle.register()
    for number in range(MOST_UNAPPROVED):
        http.grants.register(Client(str(number), "Flood", [CALLBACK]))

    assert idle.authorize().status_code == 400
    assert approved.refresh(tokens).status_code == 200
    assert deciding.exchange(answer_in(fill_in(http, page))["code"]).status_code == 200
