"""Today is Monday 2026-03-02."""

import os

import pytest

from memfabric.errors import Invalid
from tests.serving import run
from tests.texts import no_ids


@pytest.fixture
def plans(write):
    write("health", ("2026-01-20", "Dentist on 11 March."), ("2026-03-10", "Filled in ahead."))
    write("family", ("2024-05-01", "Ana's birthday is 14 March."), ("2026-03-01", "Ana likes tea."))
    write("travel", ("2026-01-05", "In Lisbon from 28 February to 4 March."), ("2026-01-06", "Japan in March 2026."))


@pytest.mark.parametrize("query", ["What do I have next week?", "any appointments next week", "nächste Woche"])
def test_a_period_in_the_query_finds_what_is_about_it(plans, ai, query):
    reply = ai.list_memories(query=query)
    assert "is taken as 2026-03-09 to 2026-03-15." in reply
    assert reply.index("2026-01-20 (about 2026-03-11) Dentist") < reply.index("(about 2026-03-14, yearly) Ana's")
    assert not any(word in reply for word in ("Lisbon", "Japan", "likes tea"))


def test_the_tool_gives_both_kinds_of_day_told_apart(plans, ai):
    assert no_ids(ai.list_memories(since="2026-03-09", until="2026-03-12")).endswith(
        "2 entries in that period.\n# health\n2026-01-20 (about 2026-03-11) Dentist on 11 March.\n"
        "2026-03-10 Filled in ahead."
    )
    assert "1 entry matched" in ai.list_memories(query="dentist", since="2026-03-09")


def test_in_python_and_the_command_an_option_asks_for_the_days_that_an_entry_is_about(plans, find, memory):
    week = {"since": "2026-03-09", "until": "2026-03-12"}
    assert find(**week) == ["Filled in ahead."]
    assert find(**week, dates="about") == ["Dentist on 11 March."]
    assert "Japan in March 2026." in find(since="2026-03-01", until="2026-03-31", dates="about")
    assert "Dentist" in run(memory.data_dir, "search", "--since", "2026-03-11", "--dates", "about").stdout
    with pytest.raises(Invalid, match="told, about or both"):
        find(**week, dates="when")


@pytest.mark.parametrize(
    ("text", "since", "until", "about"),
    [
        ("Birthday is 2 January.", "2030-12-25", "2031-01-05", "2031-01-02"),
        ("Birthday is 29 February.", "2027-02-28", "2027-02-28", "2027-02-28"),
        ("Closed every year from 24 December to 2 January.", "2028-01-01", "2028-01-01", "2027-12-24"),
    ],
)
def test_a_yearly_date_comes_in_every_year(write, memory, text, since, until, about):
    write("days", text)
    (hit,) = memory.search(since=since, until=until, dates="about").hits
    assert str(hit.about.first) == about
    assert not memory.search(since="2027-06-01", until="2027-06-30", dates="about").hits


def test_in_a_chat_a_day_is_counted_from_when_the_user_said_it(write, find):
    write("archive/chat", ("2026-02-18 User", "I saw it last Friday."), ("2026-02-18 Claude", "So, last Friday?"))
    write("archive/report", ("2026-02-18 Section 1", "Sales fell last Friday."))
    assert find(since="2026-02-13", until="2026-02-13", dates="about") == ["I saw it last Friday."]


def test_the_listing_has_the_next_fourteen_days_of_topics_that_still_hold(plans, write, ai):
    write("old", ("2026-01-02 (superseded 2026-01-20)", "Dentist on 5 March."), "Exam on 17 March.")
    write("gone", ("2026-01-02 (expires 2026-02-01)", "Offer runs to 6 March."))
    write("archive/chat", ("2026-03-01 User", "Vet on 4 March."))
    assert (
        "Coming up within 14 days:\n"
        "Sat 2026-02-28 to 2026-03-04: In Lisbon from 28 February to 4 March. (travel)\n"
        "Wed 2026-03-11: Dentist on 11 March. (health)\n"
        "Sat 2026-03-14, yearly: Ana's birthday is 14 March. (family)\n5 topics"
    ) in no_ids(ai.list_memories())


def test_the_day_of_telling_is_coming_up_only_by_when(memory):
    today = str(memory.view.now().date())
    memory.remember("health", f"Raised the dose on {today}.")
    memory.remember("health", "Dentist at 15:00.", when=today)
    assert [each.text for each in memory.overview().coming_up] == ["Dentist at 15:00."]


@pytest.mark.parametrize(
    "line", ["created: 2025-04-02 09:00:00Z", 'created_at: "2025-04-02"', "Date Created: 2 April 2025"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_note_was_told_on_the_day_that_its_header_says_it_was_made(files, memory, line, newline):
    (files / "kiln.md").write_text(f"---\n{line}\n---\nFired the kiln.\n", newline=newline)
    assert [hit.entry.text for hit in memory.search(since="2025-04-02", until="2025-04-02").hits] == ["Fired the kiln."]
    assert str(memory.list()[0].told) == "2025-04-02" and line in memory.opening()


@pytest.mark.parametrize("is_retired", [True, False])
def test_a_question_about_a_past_time_gets_what_held_then_first(memory, find, ai, is_retired):
    places = {"Lyon": "2020-01-01", "Ghent": "2024-01-01", "Leeds": "2025-12-01"}
    for (place, day), before in zip(places.items(), [None, "Lyon", "Ghent"], strict=True):
        memory.remember("home", f"Lives in {place}.", entry_date=day, replaces=before if is_retired else None)
    assert find("where did I live in June")[0] == "Lives in Ghent."
    assert find("where did I live in 2022")[0] == "Lives in Lyon."
    assert find("where do I live")[0] == "Lives in Leeds."
    assert '"in june" is taken as 2025-06-01 to 2025-06-30, or' in ai.list_memories(query="where did I live in June")


def test_a_topics_age_is_that_of_its_newest_dated_entry(write, files, ai, memory):
    write("copied", ("2019-05-01", "Old."), ("2020-06-01", "Less old."))
    write("plain", ("Thoughts", "Undated."))
    os.utime(files / "plain.md", (1_700_000_000, 1_700_000_000))
    listing = ai.list_memories()
    assert "copied (2, 2020-06-01," in listing and "plain (1, 2023-11-14," in listing
    assert [file.name for file in memory.overview(recent=2).recent] == ["plain", "copied"]


@pytest.mark.parametrize("query", ["2026-03-04", "4 March 2026", "what did I do on 2026-03-04"])
def test_a_date_in_a_files_name_dates_its_text(files, memory, query):
    (files / "Daily").mkdir()
    for day in "2026-03-04", "2026-04-03", "2026-03-05":
        (files / "Daily" / f"{day}.md").write_text(f"Walked {day[5:7]} miles.\n")
    hit = memory.search(query).hits[0]
    assert (hit.name, str(hit.entry.date)) == ("daily/2026-03-04", "2026-03-04")
    assert memory.search(since="2026-04-01").total == 1


@pytest.mark.parametrize(
    ("query", "old", "new"),
    [
        ("Where do I work?", ("2025-03-01", "Works at Acme"), ("2025-09-01", "Works at Birch")),
        ("work", ("2025-03-01", "Works at Acme; likes the work"), ("2025-09-01", "Since the move, works at Birch")),
        ("takes mcg", ("undated", "Takes 25 mcg"), ("2025-09-01", "Takes 75 mcg before breakfast")),
    ],
)
@pytest.mark.parametrize("other_file", ["a", "b"])
def test_of_two_facts_with_the_same_words_the_newer_comes_first(write, find, query, old, new, other_file):
    write("a", old)
    write(other_file, *[old] * (other_file == "a"), new)
    assert find(query) == [new[1], old[1]]
