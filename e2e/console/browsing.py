"""What the owner does in a browser."""

from playwright.sync_api import expect

from tests.serving import SECRET


def sign_in(page):
    page.goto("/")
    page.get_by_label("MEMFABRIC_TOKEN").fill(SECRET)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="MemFabric")).to_be_visible()
    page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.locator("main").get_by_role("link", name=name).first.click()


def send(page, name, within=None):
    """Click a form's button twice on a slow line, reload the answer, and go back and forward again."""
    button = (within or page).get_by_role("button", name=name).first
    button.wait_for()
    page.wait_for_load_state()  # Or else this page's own `load` could be taken for that of the answer.
    button.scroll_into_view_if_needed()
    box, posts = button.bounding_box(), []
    page.on("request", lambda request: posts.append(request) if request.method == "POST" else None)
    with page.expect_event("load"):
        for _ in range(2):  # As two single clicks, which the page's script does not hold back.
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            page.wait_for_timeout(60)
    answer, sent = _text(page), len(posts)
    page.reload()
    page.go_back()
    expect(page.locator("main")).not_to_contain_text("did not work")
    page.go_forward()
    assert _text(page) == answer, (answer, _text(page))
    assert len(posts) == sent and "did not work" not in answer


def _text(page):
    """Return a page's text, without the gap that stands for a removed row until the page is loaded again."""
    page.locator(".gap").evaluate_all("gaps => gaps.forEach(gap => gap.remove())")
    return page.locator("main").inner_text()
