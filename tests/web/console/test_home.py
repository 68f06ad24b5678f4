from datetime import UTC, datetime, timedelta

import pytest

from memfabric.importing import turns
from memfabric.importing.sources import Passage


@pytest.fixture
def claude(memory):
    return memory.as_client("Claude")


def news(owner):
    return [" ".join(each.text.split()) for each in owner.open("/").page.select(".news article")]


def test_what_is_coming_up_leads_to_its_entry(owner, memory):
    day = datetime.now(UTC).date() + timedelta(5)
    memory.remember("health", f"Dentist on {day.day} {day:%B %Y}.")
    assert "Dentist" in owner.open("/").page.select_one(".coming").text and "in 5 days" in owner.text
    assert "Forget" in owner.follow("Dentist").text


def test_news_is_told_entry_by_entry_and_corrected_or_undone_in_place(owner, memory, claude):
    claude.remember("health", "Takes 50 mcg.")
    claude.remember("health", "Takes 75 mcg.", replaces="50 mcg")
    kinds = [tag.text for tag in owner.open("/").page.select(".news .tag")]
    assert kinds == ["Superseded", "Learned", "Superseded since"]
    owner.open(owner.page.select(".news .tools a")[1]["href"]).press("Save", text="Takes 70 mcg.")
    assert owner.page.h1.text == "Your memory" and "70 mcg" in memory.read("health").text
    claude.remember("pets", "A dragon.")
    assert "Undone" in owner.open("/").press("Undo").text and owner.page.h1.text == "Your memory"
    assert not memory.search("dragon").total


def test_a_captured_conversation_is_one_line_and_a_busy_client_hides_no_other(owner, memory, claude):
    claude.remember("profile", "Allergic to peanuts.")
    for turn in range(12):
        turns.archive_turns(memory.as_client("hook").view, "archive/chat", [Passage(f"Reply {turn}.")])
        memory.as_client("Codex").remember("log", f"Fact {turn}.")
    lines = news(owner)
    assert sum("conversation" in line for line in lines) == 1 and any("peanuts" in line for line in lines)
    assert "Fact 0." in owner.follow("Earlier changes by Codex").text
    assert owner.open("/history").text.count("saved a conversation") == 1


def test_news_stays_through_a_visit_and_goes_when_it_is_marked_as_seen(owner, claude):
    claude.remember("pets", "A cat.")
    assert len(news(owner)) == len(news(owner)) == 1
    claude.remember("pets", "A dog.")  # The page that is marked did not show this.
    owner.press("Mark as seen")
    assert ["A dog." in line for line in news(owner)] == [True]


def test_the_next_visit_shows_only_what_came_since(owner, claude):
    claude.remember("pets", "A cat.")
    name = "__Host-memfabric-visits"
    *earlier, time = owner.open("/").response.cookies[name].split(".")
    del owner.http.cookies[name]
    owner.http.cookies.set(name, ".".join([*earlier, str(int(time) - 7 * 86400)]), domain="memory.example")
    claude.remember("pets", "A dog.")
    assert ["A dog." in line for line in news(owner)] == [True] and "Since your last visit" in owner.text


@pytest.mark.parametrize("cookie", ["x", "1.2.3.4.5", "999.1.999.1", "0.99999999999999999.0.0"])
def test_a_cookie_that_does_not_fit_hides_no_news(owner, claude, cookie):
    claude.remember("pets", "A cat.")
    owner.http.cookies.set("__Host-memfabric-visits", cookie, domain="memory.example")
    assert len(news(owner)) == 1
