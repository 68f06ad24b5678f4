"""The console under a thumb: on a phone with a touch screen, and a server that answers at once."""

from datetime import date, timedelta

import httpx2
import pytest
from playwright.sync_api import expect

from e2e.console.browsing import sign_in
from memfabric.topics.reorganize.applier import reorganize
from memfabric.topics.reorganize.operation import Operation
from tests.connector import Connector
from tests.serving import SECRET


@pytest.fixture
def phone(new_page, server):
    page = new_page(base_url=server.url, viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    sign_in(page)
    yield page
    assert not (page.violations or errors)


def texts(ai, name):
    return [entry.text for entry in ai.read(name).entries if not entry.superseded]


def tap(page, name, role="button"):
    """Tap as someone who has read the page first, and wait for the next one."""
    page.wait_for_timeout(1000)
    with page.expect_navigation():
        page.locator("main").get_by_role(role, name=name).first.tap()


def tap_twice(page, control):
    """The second tap comes on the page that the first one brought."""
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with page.expect_navigation():
        page.touchscreen.tap(*point)
    page.touchscreen.tap(*point)
    page.wait_for_timeout(700)


@pytest.mark.parametrize(("count", "tapped"), [(3, 0), (30, 15)])
def test_a_second_tap_on_forget_takes_nothing_more_and_no_other_entry_moves(phone, ai, count, tapped):
    name, facts = f"facts-{count}", [f"Fact {number}." for number in range(count)]
    for fact in facts:
        ai.remember(name, fact)
    phone.goto(f"/memory/{name}")
    forget, below = phone.get_by_role("button", name="Forget").nth(tapped), phone.get_by_text(facts[tapped + 1])
    forget.evaluate("button => button.scrollIntoView({block: 'center'})")
    place = below.bounding_box()["y"]
    tap_twice(phone, forget)
    expect(phone.locator(".toast")).to_contain_text(f"Forgotten: “{facts.pop(tapped)}”")
    assert texts(ai, name) == facts and below.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_a_second_tap_ticks_no_second_to_do(phone, ai):
    for days, text in enumerate(["Post the form.", "Call the bank."]):
        ai.remember("errands", text, kind="todo", when=date.today() + timedelta(days))
    phone.goto("/")
    tap_twice(phone, phone.get_by_role("button", name="Done: Post"))
    expect(phone.locator(".toast")).to_contain_text("Done: “Post the form.”")
    assert texts(ai, "errands") == ["Call the bank."]


def test_what_a_review_retired_is_put_back(phone, ai):
    old, new = (ai.remember("dad", text).id for text in ("Takes warfarin.", "Now on apixaban."))
    reorganize(ai.view, [Operation(type="supersede", entries=[old], by=new)], action="review")
    phone.goto("/")
    expect(phone.locator(".retired")).to_contain_text("apixaban")
    tap_twice(phone, phone.get_by_role("button", name="Put back"))
    assert texts(ai, "dad") == ["Takes warfarin.", "Now on apixaban."]


def test_a_card_shows_the_correction_and_the_entrys_page_sets_kind_and_day(phone, ai):
    ai.remember("boiler", "Serviced in spring.")
    phone.goto("/")
    phone.locator("article", has_text="in spring").get_by_role("link", name="Correct").tap()
    expect(phone.locator("main")).to_contain_text("Saved by Claude")
    phone.get_by_label("The entry's text").fill("Service it in autumn.")
    phone.get_by_label("Kind").select_option("todo")
    phone.get_by_label("Day", exact=True).fill("2031-10-01")
    phone.get_by_label("Repeats").fill("yearly")
    tap(phone, "Save")
    expect(phone.locator(".news article", has_text="in autumn")).to_contain_text("Corrected since")
    (entry,) = ai.read("boiler").entries
    assert (entry.kind, str(entry.when.first), entry.repeats) == ("todo", "2031-10-01", "yearly")


def test_text_in_add_an_entry_outlasts_pinning_and_is_gone_once_it_is_added(phone, ai):
    ai.remember("bike", "It is blue.")
    phone.goto("/memory/bike")
    phone.get_by_label("A new entry").fill("It has a bell.")
    tap(phone, "Pin")
    expect(phone.get_by_label("A new entry")).to_have_value("It has a bell.")
    tap(phone, "Add")
    expect(phone.get_by_label("A new entry")).to_have_value("")
    assert texts(ai, "bike") == ["It is blue.", "It has a bell."]


def test_ticks_outlast_turning_the_page_and_going_back_from_the_preview(phone, ai):
    (ai.memory_dir / "log.md").write_text("".join(f"## 2026-01-01\nNote {number}.\n\n" for number in range(103)))
    phone.goto("/move/log")
    phone.get_by_label("Note 3.").tap()
    tap(phone, "Next")
    phone.get_by_label("Note 101.").tap()
    phone.get_by_label("To the topic").fill("picked")
    tap(phone, "Preview moving")
    phone.go_back()
    expect(phone.get_by_label("Note 101.")).to_be_checked()
    tap(phone, "Preview moving")
    tap(phone, "Move")
    assert texts(ai, "picked") == ["Note 3.", "Note 101."]


@pytest.mark.parametrize(("person", "purges"), [("Quentin", False), ("Ulrich", True)])
def test_a_subject_is_forgotten_or_purged_from_a_search(phone, ai, person, purges):
    ai.remember("love", f"{person} moved out.")
    ai.remember("office", f"{person} Baker runs the payroll.")
    ai.remember(f"archive/letter-{purges}", f"Write to {person} about the sofa.")
    phone.goto(f"/?q={person}")
    tap(phone, "Forget this subject", "link")
    phone.get_by_label("moved out").tap()
    phone.get_by_label("The whole chat").tap()
    tap(phone, "Preview")
    phone.go_back()
    expect(phone.get_by_label("moved out")).to_be_checked()
    tap(phone, "Preview")
    if purges:
        phone.get_by_label("cannot be undone").tap()
    tap(phone, "Erase for good" if purges else "Forget these")
    assert [hit.name for hit in ai.search(person).hits] == ["office"]
    assert bool(ai.changes(text=f"{person} moved")) != purges


def test_a_link_in_a_notes_properties_is_followed(phone, ai):
    (ai.memory_dir / "Alien.md").write_text('---\ndirector:\n  - "[[Ridley Scott]]"\nyear: 1979\n---\n')
    (ai.memory_dir / "Ridley Scott.md").write_text("Born in South Shields.\n")
    ai.status()
    phone.goto("/memory/alien")
    tap(phone, "Ridley Scott", "link")
    expect(phone.locator("main")).to_contain_text("South Shields")


def test_a_refusal_on_the_consent_page_is_in_view(phone, ai, server):
    for number in range(30):
        ai.create_folder(f"folder-{number}")
    with httpx2.Client(base_url=server.url) as http:
        phone.goto(str(Connector(http).authorize().url))
    phone.get_by_label("Only some folders").tap()
    phone.get_by_label("MEMFABRIC_TOKEN").fill(SECRET)
    tap(phone, "Allow")
    tap(phone, "Allow")
    expect(phone.get_by_role("alert")).to_contain_text("at least one folder")
    expect(phone.get_by_role("alert")).to_be_in_viewport()
