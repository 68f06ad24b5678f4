import pytest
from starlette.routing import Route

from memfabric.auth import sessions
from tests.serving import SECRET
from tests.web.console.owner import Owner


def addresses(http, method):
    """Every address of the console, so that a new page cannot be left out of these tests."""
    routes = (route for route in http.app.routes if isinstance(route, Route) and method in (route.methods or ()))
    found = [route.path_format for route in routes if route.endpoint.__module__.endswith("console.router")]
    assert len(found) > 10
    return [path.format(name="pets", number=1, answer="a") for path in found if path not in ("/sign-in", "/download")]


def test_a_stranger_is_sent_to_sign_in_and_can_write_nothing(hosted, memory):
    memory.remember("pets", "The cat is Miso.")
    http = hosted()
    token = Owner(http).open("/").page.select_one("[name=form_token]")["value"]
    for address in addresses(http, "GET"):
        assert http.get(address).headers["location"].startswith("/sign-in")
    for address in set(addresses(http, "POST")) - {"/sign-out"}:
        assert http.post(address, data={"form_token": token}, headers={"X-Form-Token": token}).status_code == 403
    assert http.get("/download").status_code == 401


@pytest.mark.parametrize("settings", [{}, {"token": None, "server_url": None}])
def test_every_write_needs_the_forms_token_and_the_consoles_own_origin(hosted, memory, settings):
    memory.remember("pets", "The cat is Miso.")
    owner = Owner(hosted(**settings))
    if not settings:
        owner.sign_in()
    token = owner.open("/purge").page.select_one("[name=form_token]")["value"]
    for address in addresses(owner.http, "POST"):
        for sent, headers in [
            ("", {}),
            ("wrong", {}),
            (token, {"Origin": "http://localhost:3000"}),
            (token, {"Origin": "null"}),
        ]:
            response = owner.http.post(address, data={"form_token": sent}, headers={"X-Form-Token": sent} | headers)
            assert response.status_code == 403, address
    own = {"Origin": str(owner.http.base_url).rstrip("/")}
    assert "Saved" in owner.open("/memory/pets").press("Add", text="The dog is Rex.", headers=own).text


def test_signing_in_replaces_the_cookie_and_leads_on_to_the_page_asked_for(hosted, memory):
    memory.remember("旅行", "京都")
    owner = Owner(hosted()).sign_in("/memory/旅行?page=1", secret="a mistake")
    assert owner.status == 403 and "not this server's token" in owner.text
    before = dict(owner.http.cookies)

    assert "京都" in owner.press("Sign in", token=f" {SECRET} ").text
    cookie = owner.response.history[0].headers["set-cookie"]
    assert all(part in cookie for part in ("__Host-", "HttpOnly", "SameSite=lax", "Secure"))
    assert dict(owner.http.cookies) != before and SECRET not in cookie
    assert owner.http.get("/download").headers["content-type"] == "application/zip"


@pytest.mark.parametrize(
    "onward", ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example"]
)
def test_signing_in_never_leads_to_another_site(owner, onward):
    assert owner.http.get("/sign-in", params={"next": onward}).headers["location"] == "/"


def test_a_cookie_opens_neither_the_api_nor_the_tools(owner):
    assert owner.http.get("/api/v1/memories").status_code == owner.http.post("/mcp").status_code == 401


def is_signed_in(http, cookies):
    http.cookies = cookies
    return http.get("/").status_code == 200


def test_a_session_survives_a_restart_and_signing_out_ends_its_copies(owner, hosted):
    copy, restarted = dict(owner.http.cookies), hosted()
    assert is_signed_in(restarted, copy)
    assert "Sign in" in owner.press("Sign out").text
    assert not is_signed_in(restarted, copy)


def test_a_new_secret_ends_sessions_for_good(owner, hosted):
    cookies = dict(owner.http.cookies)
    assert not is_signed_in(hosted(token="another-secret-0123456789"), cookies)
    assert not is_signed_in(hosted(), cookies)


def test_an_expired_session_saves_nothing_and_keeps_what_was_typed(owner, memory, grants_clock):
    memory.remember("pets", "The cat is Miso.")
    owner.open("/edit/pets")
    grants_clock.ahead = sessions.LIFETIME + 1
    assert "signed out" in owner.press("Save", text="An hour's work.").text
    assert owner.typed == "An hour's work." and "Miso" in memory.read("pets").text


def test_a_browser_that_asks_for_the_zip_after_its_session_gets_the_sign_in_page(owner, grants_clock):
    grants_clock.ahead = sessions.LIFETIME + 1
    assert owner.http.get("/download", headers={"Accept": "text/html"}).headers["location"] == "/sign-in?next=%2Fbackup"


def test_a_download_that_would_leave_a_file_out_says_so_first(owner, files):
    (files / "pets.md").write_text("A fact.")
    (files / ".evicted.md.icloud").write_text("")
    assert "evicted" in owner.open("/backup").follow("Download the zip").text
    assert owner.http.get(owner.page.select_one("main a.primary")["href"]).content.startswith(b"PK")
