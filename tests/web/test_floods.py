"""Wrong guesses that seem to come from the owner's own address, as they do behind a shared proxy."""

import re
from functools import partial

import pytest

from memfabric.auth import sessions
from memfabric.auth.limits import SecretCheck
from memfabric.auth.sessions import MOST_TRUSTED_DEVICES
from memfabric.web import authentication
from tests.connector import Connector, fill_in, rpc
from tests.serving import SECRET


@pytest.fixture(autouse=True)
def floods_last(monkeypatch):
    monkeypatch.setattr(authentication, "SecretCheck", partial(SecretCheck, free_guesses=2, interval=600))


def flood(http, *, forms=True):
    assert [status(http, "guesser", guess) for guess in "abc"] == [401, 401, 429]
    if forms:
        assert [consent(http, token=guess) for guess in "abc"] == [403, 403, 429]


def sign_in(http, token=SECRET):
    form_token = re.search(r'name="form_token" value="([^"]+)"', http.get("/sign-in").text)[1]
    return http.post("/sign-in", data={"form_token": form_token, "token": token}).status_code


def status(http, program, token=SECRET):
    return rpc(http, token=token, headers={"User-Agent": program}).status_code


def consent(http, **fields):
    return fill_in(http, Connector(http).authorize(), **fields).status_code


def test_a_program_that_has_given_the_secret_goes_on_working_even_after_a_restart(start):
    first = start()
    assert status(first, "agent") == 200
    for http in (first, start()):
        flood(http)
        assert status(http, "agent") == 200
        assert status(http, "agent", "wrong") == 429
        assert status(http, "guesser") == 429


def test_a_trusted_devices_name_is_no_help_from_another_address(start, tmp_path):
    http = start(on_railway=True, railway_volume=tmp_path)
    assert status(http, "guesser") == 200
    http.headers["X-Real-IP"] = "192.0.2.1"
    flood(http)
    assert status(http, "guesser") == 429


def test_a_browser_that_has_given_the_secret_can_give_it_again_and_no_other_can(start):
    first, restarted = start(), start()
    assert consent(first) == 303
    flood(restarted)
    assert consent(restarted) == 429
    restarted.cookies = first.cookies
    assert consent(restarted, token="wrong") == 429
    assert consent(restarted) == 303


def test_a_browser_that_has_signed_in_to_the_console_can_do_so_again_when_its_session_is_over(http, grants_clock):
    assert sign_in(http) == 303
    flood(http)
    assert http.get("/").status_code == 200
    grants_clock.ahead = sessions.LIFETIME + 1
    assert (sign_in(http), consent(http)) == (303, 303)
    http.cookies.clear()
    assert sign_in(http) == 429


def test_wrong_bearer_tokens_hold_up_no_new_browser(http):
    flood(http, forms=False)
    assert sign_in(http) == 303
    http.cookies.clear()
    assert consent(http) == 303


def test_no_flood_holds_up_a_generated_secret_and_wrong_guesses_are_still_refused(start):
    generated = "q3Zr-8LmT0vXk_Wd5HsBn7YcE2uJp9GfA4oRiN6xKtM"
    http = start(token=generated)
    flood(http)
    assert (sign_in(http, "wrong"), sign_in(http, generated), status(http, "new", generated)) == (429, 303, 200)


def test_a_new_secret_has_no_trusted_devices(start):
    first = start()
    assert (status(first, "thief"), consent(first)) == (200, 303)
    http = start(token=f"new {SECRET}")
    http.cookies = first.cookies
    flood(http)
    assert (status(http, "thief", f"new {SECRET}"), consent(http, token=f"new {SECRET}")) == (429, 429)


def test_a_client_that_retries_an_old_secret_holds_up_nobody(http):
    assert [status(http, "stale", "the old secret") for _ in range(5)] == [401, 401, 429, 429, 429]
    assert (status(http, "new"), consent(http)) == (200, 303)


def test_only_the_newest_trusted_devices_are_kept(http):
    devices = http.grants.trusted_devices
    for number in range(MOST_TRUSTED_DEVICES + 1):
        devices.add(str(number))
    assert (devices.has("0"), devices.has("1")) == (False, True)
