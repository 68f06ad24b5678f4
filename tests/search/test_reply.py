import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.serving import run
from tests.texts import no_ids


def pages(ai, **arguments):
    replies = [ai.list_memories(**arguments)]
    while more := re.search(r"More: page=(\d+)", replies[-1]):
        replies.append(ai.list_memories(**arguments, page=int(more[1])))
    assert all(len(reply) <= 8000 for reply in replies)
    return replies


def test_entries_stand_dated_under_their_files_with_other_topics_after(ai, write):
    write("food", "Sarah loves pasta.", "Tom hates leeks.")
    write("archive/chat", ("2025-05-05", "Made pasta."))
    write("garden", "Roses.")
    assert no_ids(ai.list_memories(query="Sarah pasta")).endswith(
        "2 entries matched.\nBest files: food, archive/chat\n# food\n2026-01-10 Sarah loves pasta.\n"
        "# archive/chat\n2025-05-05 Made pasta.\nOther topics: garden"
    )


def test_when_nothing_matches_the_names_are_still_there_to_choose_from(ai, write):
    for number in range(400):
        write(f"a-topic-with-a-long-name-{number}", "Roses.")
    reply = ai.list_memories(query="submarine")
    assert "No entry matched" in reply
    assert 7900 < len(reply) <= 8000
    assert reply.count("a-topic-with") > 200


def test_the_old_fact_is_marked_and_follows_the_new(ai):
    ai.remember(filename="job", content="Works at Acme", entry_date="2026-03-01")
    ai.remember(filename="job", content="Works at Birch", entry_date="2026-09-01", replaces="Works at Acme")
    expected = "2026-09-01 Works at Birch\n2026-03-01 (superseded 2026-09-01) Works at Acme"
    assert expected in no_ids(ai.list_memories(query="works"))


@pytest.mark.parametrize(("filler", "fact"), [("Nothing much. ", "The safe code is 4711. "), ("天气很好", "密码是")])
def test_a_long_entry_is_cut_around_the_match(ai, write, filler, fact):
    write("notes", filler * 900 + fact + filler * 900)
    (line,) = [line for line in ai.list_memories(query=fact[:9]).splitlines() if fact.strip() in line]
    assert line.startswith("2026-01-10 …") and no_ids(line).endswith("…")
    assert 400 < len(no_ids(line)) <= 611


@pytest.mark.parametrize("before", range(5, 10))
@pytest.mark.parametrize(
    "sentence",
    [
        "The dose that we argued about for the longest time was set by Dr. Vos to 20 mg.",
        "The dose that we argued about for the longest time is now approx. 20 mg.",
        f"The dose {'went up and down, ' * 20}and fell to two tablets.",
    ],
)
def test_the_sentence_of_a_match_is_shown_to_its_end(ai, write, before, sentence):
    filler = "We went over the plan in some depth and nothing much came of it at all. "
    write("archive/chat", f"{filler * before}{sentence} {filler * 5}")
    assert sentence in ai.list_memories(query="dose")


def test_a_weak_tail_waits_for_page_two(ai, write):
    write("joanna", "Her screenplay was rejected.", *(f"Fact {number}." for number in range(60)))
    first, second = pages(ai, query="Joanna screenplay rejected")
    assert "61 entries matched; here are 1 to 15." in first
    assert second.count("Fact") == 46


def test_a_description_is_not_passed_off_as_an_entry(ai, write):
    write("plans", header="description: Sailing around Corsica")
    assert no_ids(ai.list_memories(query="corsica")).endswith("# plans\ndescription: Sailing around Corsica")


def test_an_entry_under_600_characters_is_whole(ai, write):
    text = "Pasta.\n\n" + "x " * 295 + "y"
    write("notes", text)
    assert text in ai.list_memories(query="pasta")


@pytest.mark.parametrize("arguments", [{"query": "tea"}, {"since": "2026-01-01"}])
def test_pages_show_every_entry_once(ai, write, arguments):
    for file in range(12):
        entries = ((f"2026-01-{n + 1:02}", f"Tea <{file}-{n}> {'word ' * (n * 6)}") for n in range(25))
        write(f"{'archive/' * (file % 2)}{'long-name-' * 15}{file}", *entries)
    replies = pages(ai, **arguments)
    shown = re.findall(r"<\d+-\d+>", "".join(replies))
    assert "300 entries" in replies[0]
    assert len(shown) == len(set(shown)) == 300
    assert f"page {len(replies)} has the last" in ai.refusal("list_memories", **arguments, page=1_000_000)


def test_only_a_write_that_is_refused_says_that_nothing_changed(ai, write):
    write("drinks", "Prefers tea.")
    assert ai.refusal("list_memories", query="tea", page=2).startswith("There is no page 2")
    assert ai.refusal("update_memory", filename="drinks", old_text="gin", content="").startswith("Nothing changed.")


def test_pins_and_ten_files_keep_their_place_in_a_full_reply(ai, write):
    write("me", *(f"Pinned fact {number} {'word ' * 20}" for number in range(40)), header="pinned: true")
    for file in range(30):
        write(f"topic-{file}", *["Tea " + "word " * 100] * 5)
    reply = pages(ai, query="tea")[0]
    assert "Pinned fact 0" in reply
    assert len(re.search("Best files: (.*)", reply)[1].split(", ")) == 10
    assert "Other topics: " in reply


def test_a_period_is_in_date_order_across_files(ai, write):
    write("a", ("2026-01-01", "One."), ("2026-01-03", "Three."))
    write("b", ("2026-01-02", "Two."), ("2026-02-01", "Later."))
    expected = "3 entries in that period.\n# a\n2026-01-01 One.\n# b\n2026-01-02 Two.\n# a\n2026-01-03 Three."
    assert no_ids(ai.list_memories(until="2026-01-31")).endswith(expected)


@pytest.mark.parametrize(
    "query",
    [
        'tea" OR "',
        "tea*",
        "NEAR(tea cake, 2)",
        "terms:tea AND NOT ^cake",
        "tea'); DROP TABLE entries;--",
        "tea \0 \x1b 🌱 ~ ＂",
        "tea 0001-01-01 9999-12-31 999 years ago",
        pytest.param(" ".join(f"word{n} tea" for n in range(1500)), id="prose"),
        pytest.param("tea " + "x" * 100_000, id="one long word"),
        pytest.param("tea " + "".join(map(chr, range(0x4E00, 0x6000))), id="no spaces"),
    ],
)
def test_no_query_is_syntax(ai, write, query):
    write("drinks", "Prefers tea.")
    assert "Prefers tea." in ai.list_memories(query=query)


@settings(max_examples=150)
@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_any_text_can_be_stored_and_searched(memory, write, text):
    write("archive/notes", f"Marker {' '.join(text.replace(chr(0), '').split())}")
    assert memory.search(f"{text} \ud800 marker").total == 1


def test_the_command_prints_for_people_and_for_scripts(memory, write):
    write("food", "Sarah loves pasta.\x1b[2J", "Pasta again.")
    shown = run(memory.data_dir, "search", "sarah", "pasta", "--limit", "1")
    assert no_ids(shown.stdout) == "# food\n2026-01-10 Sarah loves pasta.\ufffd[2J\n"
    assert "1 of 2 entries" in shown.stderr
    found = json.loads(run(memory.data_dir, "search", "--since", "2026-01-01", "--json").stdout)
    assert (found["total"], found["hits"][1]["entry"]["text"]) == (2, "Pasta again.")
    assert "Give some words" in run(memory.data_dir, "search").stderr
