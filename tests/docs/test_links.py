import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, README, ROOT, tokens


def links(page):
    """Yield the file and the anchor of each link and image. Links to the web are not followed."""
    for token in tokens(page):
        for child in token.children or ():
            address = urlsplit(child.attrs.get("href") or child.attrs.get("src") or "")
            if (address.path or address.fragment) and not address.scheme:
                yield (page.parent / unquote(address.path)).resolve() if address.path else page, address.fragment


def anchors(page):
    """Return the anchors that GitHub makes of the page's headings."""
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == {README}


def test_every_page_that_the_code_names_exists():
    sources = [ROOT / "railway.toml", *(ROOT / "mcp").rglob("*.py"), *(ROOT / "benchmarks").rglob("*.py")]
    named = {name for file in sources for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
