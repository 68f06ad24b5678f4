"""Signing in with a real browser, through a real TLS proxy."""

import json
import ssl
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from memfabric import Memory
from tests.connector import Connector, call
from tests.serving import SECRET, run

SCREENS = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}


@pytest.fixture
def http(hosted):
    with httpx2.Client(base_url=hosted.url, verify=ssl.create_default_context(cafile=hosted.certificate)) as http:
        yield http


@pytest.fixture
def connector(http, hosted):
    return Connector(http, callback=f"{hosted.other_site}/callback")


def answer_to(page):
    expect(page.locator("body")).to_have_text("The app got a GET")
    return dict(parse_qsl(urlsplit(page.url).query))


@pytest.mark.parametrize("access", ["Full", "Read-only"])
def test_the_owner_mistypes_and_then_allows_with_the_enter_key(http, connector, new_page, screenshot, access):
    page = new_page(viewport=SCREENS["phone"])
    page.goto(str(connector.authorize().url))
    expect(page.get_by_role("radio", name="Full")).to_be_checked()
    page.get_by_role("radio", name=access).check()
    page.get_by_label("MEMFABRIC_TOKEN").fill("a mistake")
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    screenshot(page, "consent-mistyped")

    page.get_by_label("MEMFABRIC_TOKEN").fill(SECRET)
    page.keyboard.press("Enter")
    token = connector.exchange(answer_to(page)["code"]).json()["access_token"]
    refused, _ = call(http, "remember", token=token, filename="pets", content="The cat is Miso.")
    assert refused == (access == "Read-only")
    assert not page.violations


def test_the_owner_denies_without_typing(connector, new_page):
    page = new_page()
    page.goto(str(connector.authorize().url))
    page.get_by_role("button", name="Deny").click()
    assert answer_to(page)["error"] == "access_denied"


def test_replace_ends_only_its_own_connection_and_deny_spends_the_folder_step(new_page, hosted, http):
    page, callback = new_page(), f"{hosted.other_site}/callback"
    laptop, desktop = Connector(http, callback=callback), Connector(http, callback=callback)
    old, others = laptop.connect(), desktop.connect()
    page.goto(str(laptop.authorize().url))
    page.get_by_label("Replace its earlier connection").check()
    page.get_by_label("MEMFABRIC_TOKEN").fill(SECRET)
    page.get_by_role("button", name="Allow").dblclick()
    code = answer_to(page)["code"]
    assert laptop.is_admitted(old)
    new = laptop.exchange(code).json()
    assert [laptop.is_admitted(each) for each in (old, new, others)] == [False, True, True]

    with Memory(hosted.data_dir) as memory:
        memory.create_folder("work")
    page.goto(str(desktop.authorize().url))
    page.get_by_role("radio", name="Only some folders").check()
    page.get_by_label("MEMFABRIC_TOKEN").fill(SECRET)
    page.get_by_role("button", name="Allow").click()
    page.locator("[name='folder:work']").select_option("Read")
    form = page.locator("form").evaluate("form => Object.fromEntries(new FormData(form))")
    page.get_by_role("button", name="Deny").click()
    assert answer_to(page)["error"] == "access_denied"
    assert http.post("/consent", data=form | {"decision": "allow"}).status_code == 403


@pytest.mark.parametrize(("screen", "scheme"), [("phone", "dark"), ("desktop", "light")])
def test_the_page_fits_its_screen_whatever_the_name(http, new_page, screenshot, screen, scheme):
    page, connector = new_page(viewport=SCREENS[screen], color_scheme=scheme), Connector(http)
    page.goto(str(connector.authorize().url))
    expect(page.get_by_role("button", name="Allow")).to_be_in_viewport()
    screenshot(page, f"consent-{screen}")

    connector.register(client_name="<img src=x>" + "W" * 200)
    page.goto(str(connector.authorize().url))
    expect(page.get_by_role("heading")).to_contain_text("<img src=x>")
    assert page.evaluate("document.documentElement.scrollWidth") == SCREENS[screen]["width"]


def test_another_site_cannot_frame_the_page(hosted, connector, new_page):
    page = new_page()
    page.goto(hosted.other_site)
    page.set_content(f'<iframe src="{connector.authorize().url}"></iframe>')
    assert page.frames[1].locator("form").count() == 0
    assert "frame-ancestors" in page.violations[0]


def test_doctor_and_export_work_through_the_proxy_once_its_certificate_is_trusted(hosted, tmp_path):
    untrusting = run(tmp_path, "doctor", hosted.url, token=SECRET)
    assert untrusting.returncode == 1 and "SSL_CERT_FILE" in untrusting.stdout

    trusting = {"token": SECRET, "env": {"SSL_CERT_FILE": str(hosted.certificate)}}
    checks = json.loads(run(tmp_path, "doctor", hosted.url, "--json", **trusting).stdout)
    assert [check["name"] for check in checks if check["outcome"] != "ok"] == ["reach"]
    assert run(tmp_path, "export", tmp_path / "backup.zip", "--url", hosted.url, **trusting).returncode == 0
