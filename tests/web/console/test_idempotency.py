from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.serving import SECRET
from tests.web.console.owner import Owner


@pytest.fixture(autouse=True)
def pets(memory):
    memory.remember("pets", "The cat is Miso.")
    memory.remember("pets", "The dog is Rex.")


@pytest.mark.parametrize(
    ("address", "button", "typed", "answer"),
    [
        ("/memory/pets", "Add", {"text": "A fish."}, "Saved"),
        ("/memory/pets", "Forget", {}, "Forgotten"),
        ("/memory/pets", "Pin", {}, "Pinned"),
        ("/memory/pets", "Delete", {}, "Deleted"),
        ("/edit/pets", "Save", {"text": "No pets."}, "Saved"),
        ("/history", "Undo", {}, "Undone"),
        ("/rules", "Add", {"text": "Be brief."}, "Saved"),
        ("/new", "Create", {"title": "garden", "text": "Roses."}, "Saved"),
        ("/preview/pets?do=archive", "Archive", {}, "Renamed"),
    ],
)
def test_a_form_sent_twice_and_reloaded_is_one_change_with_one_answer(owner, memory, address, button, typed, answer):
    confirmation = owner.open(address).press_twice(button, **typed).page.select_one(".toast").text
    assert f"{answer}: " in confirmation and "(change 3)" in confirmation
    assert owner.reload().page.select_one(".toast").text == confirmation
    assert len(memory.changes()) == 3


def test_sends_that_overlap_wait_for_one_answer(owner, memory):
    browsers = [Owner(owner.http) for _ in range(4)]
    page = owner.open("/memory/pets").page
    for browser in browsers:
        browser.page = page
    with ThreadPoolExecutor(4) as pool:
        assert all("Forgotten" in each.text for each in pool.map(lambda each: each.press("Forget"), browsers))
    assert len(memory.read("pets").entries) == 1


def test_the_same_page_can_send_other_values(owner, memory):
    page = owner.open("/memory/pets").page
    for text in "A fish.", "A newt.":
        owner.page = page
        owner.press("Add", text=text)
    assert len(memory.read("pets").entries) == 4


def test_a_refused_form_can_be_tried_again(owner, memory):
    page = owner.open("/new").page
    assert owner.press("Create", title="pets", text="A fish.").status == 409
    memory.delete("pets")
    owner.page = page
    assert "Saved" in owner.press("Create", title="pets", text="A fish.").text


def test_a_new_token_is_shown_whatever_the_clicks_and_only_to_its_browser(owner, hosted):
    token = owner.open("/connections").press_twice("Make token", name="agent").page.select_one(".copyable code").text
    assert token in owner.reload().text and len(owner.http.grants.connections()) == 1
    address, session = owner.response.url, dict(owner.http.cookies)
    owner.http.cookies.clear()
    assert "no longer kept" in owner.sign_in(address).text
    owner.http.cookies = session
    assert token in owner.open(address).text


def test_signing_in_or_out_twice_is_no_fault(owner):
    assert "Sign in to your memory" in owner.press_twice("Sign out").text
    assert owner.press_twice("Sign in", token=SECRET).status == 200


def test_a_confirmation_that_is_seen_again_says_if_its_change_was_undone(owner):
    address = owner.open("/memory/pets").press("Add", text="A fish.").response.url
    assert "Undone" in owner.press("Undo").text and "Miso" in owner.text
    assert "since been undone" in owner.open(address).text


def test_going_back_to_a_form_whose_work_is_done_shows_the_file(owner):
    entry = owner.open("/memory/pets").page.select_one(".tools a")["href"]
    owner.open(entry).press("Save", text="The cat is Mochi.")
    assert owner.open(entry).status == 200 and "Mochi" in owner.text
    preview = owner.open("/organize/pets").press("Preview renaming", to="animals").response.url
    owner.press("Rename")
    assert owner.open(preview).status == 200 and "Mochi" in owner.text
