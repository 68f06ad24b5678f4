"""Every page, on a phone and a desktop, light and dark."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from e2e.console.browsing import press
from e2e.installed import installed
from memfabric.markdown.merge import merge
from memfabric.topics import rules
from memfabric.topics.reorganize.applier import reorganize
from memfabric.topics.reorganize.operation import Operation

HOSTILE = '"><img src=x onerror=alert(1)>'
NAME = "img-src-x-onerror-alert-1"

WITH_HOSTILE_TEXT = [
    *("/", "/topics", "/?q=onerror", f"/memory/{NAME}", f"/edit/{NAME}", f"/move/{NAME}", "/history", "/history/2"),
    *(f"/preview/{NAME}?do=merge&into=pets", "/deleted", "/connections", "/connections/1", "/sees?number=1"),
    *("/coming-up", "/retired", "/conflicts", "/memory/disputed", "/forget?q=onerror", "/sees?space=clients"),
]
OTHERS = [
    "/memory/pets?done=2",
    *("/topics?folder=clients", "/archive", "/new", "/new-folder", "/memory/family-and-friends", "/memory/nowhere"),
    *("/organize/pets", "/rules", "/rules/edit", "/status", "/connect", "/import", "/backup", "/purge", "/answer/x"),
]


@pytest.fixture(scope="module")
def entry_address(ai):
    """Fills the memory with hostile text wherever a client or a file can put it."""
    client, soon = ai.as_client(HOSTILE + "W" * 40), date.today() + timedelta(3)
    (ai.memory_dir / f"{HOSTILE}.md").write_text(f"# {HOSTILE}\n")
    entry = f"{HOSTILE} on {soon} <script>alert(1)</script> [a](javascript:alert(1)) ![b](https://other.example/b.png)"
    client.remember(NAME, entry + "W" * 300, description=HOSTILE, expires=soon)
    client.remember(f"{ai.create_folder('clients/' + 'w' * 60)}/plan", "A plan.")
    client.delete(client.remember("gone", "A fact.").name)
    client.update("pets", "silver", old_text="grey")
    old = client.remember(NAME, f"Old: {HOSTILE}").id
    new = client.remember(NAME, f"New: {HOSTILE}", kind="todo", when=soon, repeats="yearly").id
    reorganize(client.view, [Operation(type="supersede", entries=[old], by=new)], action="review")
    base = f'---\nsee: "[[pets]]"\n"{HOSTILE[1:]}": \'{HOSTILE}\'\n---\n## 2026-01-02 ^m-2d7fe4kq9x\nOne.\n'
    merged = merge(base, base.replace("One", HOSTILE), base.replace("One", "W" * 80), keep="both", mark=True)
    (ai.memory_dir / "disputed.md").write_text(merged.text)
    rules.add_rule(ai.view, HOSTILE)
    ai.status()
    return f"/entry/{NAME}?id={new}"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [375, 1280])
def test_every_page_fits_passes_axe_and_shows_hostile_text_inert(
    page, entry_address, server, screenshot, width, scheme
):
    page.goto("/connections")
    page.get_by_label("Name").fill(f"{HOSTILE} {width} {scheme}")
    press(page, "Make token")
    expect(page.get_by_role("status")).to_contain_text(HOSTILE)

    requested, faults = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    axe = installed("npm/node_modules/axe-core/axe.min.js").read_text()
    for number, address in enumerate([entry_address, *WITH_HOSTILE_TEXT, *OTHERS]):
        assert page.goto(address).status == (404 if "nowhere" in address else 200), address
        if address in WITH_HOSTILE_TEXT:
            assert HOSTILE in page.locator("main").text_content(), address
        expect(page.locator("main :is(img, script, [onerror], [href^=javascript])")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == width, address
        page.evaluate(axe)
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']}).then(all => all.violations)")
        faults += [(address, each["id"], each["nodes"][0]["html"][:200]) for each in found]
        screenshot(page, f"console-{width}-{scheme}-{number}")
    assert not faults
    assert all(address.startswith(server.url) for address in requested)
