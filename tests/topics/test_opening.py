"""The opening, as a model sees it. Today is Monday 2026-03-02."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric import Memory
from memfabric.errors import Invalid
from memfabric.settings import Settings
from memfabric.topics import rules
from memfabric.topics.opening.reply import opening
from memfabric.view.project import Project
from tests.assistant import Assistant
from tests.serving import run
from tests.texts import no_ids

WHOLE = "none of them needs reading"


def write(files, name, *entries, header=""):
    headed = (("2025-01-10", entry) if isinstance(entry, str) else entry for entry in entries)
    path = files / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    body = "\n".join(f"## {heading}\n{text}\n" for heading, text in headed)
    path.write_text(f"---\n{header}\n---\n{body}" if header else body, encoding="utf-8")


@pytest.fixture
def large(files):
    """A memory of several times the opening's size, in which all is newer than what a test writes."""
    for topic in range(20):
        said = (f"Lap {topic}-{lap} went well, {'and so on, ' * 9}to its end." for lap in range(20))
        write(files, f"laps-{topic}", *((f"2026-01-{day:02}", text) for day, text in enumerate(said, 1)))


def test_a_small_memory_is_there_whole_and_only_what_still_holds(ai, memory):
    memory.remember("health", "Allergic to penicillin.", description="Own health")
    memory.remember("health", "Has a cold.", expires="2026-03-01")
    memory.remember("home", "Lives in Lyon.")
    memory.remember("home", "Lives in Ghent:\n- 4 Elm Road\n\n- second floor", replaces="Lives in Lyon")
    reply = ai.list_memories()
    assert WHOLE in reply and "cold" not in reply and "Lyon" not in reply
    assert re.search(r"\nhealth \(1, .*\): Own health\n2026-03-02 Allergic to penicillin\. \^m-\w+\n", reply)
    assert no_ids(reply).endswith("\n2026-03-02 Lives in Ghent:\n  - 4 Elm Road\n  - second floor")


def test_a_topics_line_counts_what_holds_and_says_what_stands_above(ai, memory):
    memory.remember("home", "Paint the fence.", kind="todo")
    memory.remember("home", "Lives in Lyon.")
    memory.remember("home", "Lives in Ghent.", replaces="Lives in Lyon")
    assert re.search(r"\nhome \(2, .*, 1 shown above\)\n2026-03-02 Lives in Ghent", ai.list_memories())


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Send the form by 6 March 2026.", "Due Fri 2026-03-06"),
        ("Send the form by 6 May 2026.", "Due Wed 2026-05-06"),
        ("Send the form by 20 February 2026.", "OVERDUE since 2026-02-20"),
        ("Send the form that came on 5 January 2026.", "No day set, told 2026-02-01"),
    ],
)
def test_a_to_do_whose_text_gives_its_day_is_shown_once_with_that_day(ai, files, text, due):
    write(files, "admin", ("2026-02-01 (todo)", text))
    reply = ai.list_memories()
    assert f"{due}: {text}" in reply and reply.count("Send the form") == 1


def test_an_id_from_the_opening_retires_its_entry(ai, memory):
    memory.remember("home", "Lives in Lyon.")
    ai.remember(filename="home", content="Moved to Ghent.", replaces=ai.list_memories().split()[-1])
    assert "Lyon" not in ai.list_memories()


def test_a_notes_properties_and_a_conflict_are_not_hidden_by_the_claim_that_all_is_there(ai, files):
    write(files, "book", ("2025-01-10 (conflict)", "A fine read."), header="author: Okonedo")
    reply = ai.list_memories()
    assert WHOLE in reply and "author: Okonedo" in reply and "(conflict) A fine read." in reply


def test_without_about_the_newest_fill_half_and_each_topic_says_what_is_left_out(large, ai):
    reply = ai.list_memories()
    shown = re.findall(r"^2026-01-(\d\d) Lap .*\n?", reply, re.M)
    assert WHOLE not in reply and "Call again with about" in reply
    assert min(shown) >= "17" and 9000 < sum(map(len, re.findall(r"^2026-01.*\n?", reply, re.M))) <= 10_000
    assert len(shown) + sum(map(int, re.findall(r"(\d+) not shown", reply))) == 400


def test_about_brings_the_matches_the_rest_of_their_topics_and_what_they_link_to(large, ai, files):
    write(files, "health", "Allergic to penicillin; see [[the-clinic]].", "Amoxicillin gave her hives.")
    write(files, "the-clinic", "Dr Vos, on Mill Lane.")
    write(files, "garden", "Sowed beans.")
    write(files, "archive/chat", ("2025-01-10 User", "Is a cephalosporin safe with my allergy?"))
    wanted = "to penicillin", "hives", "Dr Vos, on Mill Lane. ^", "User: Is a cephalosporin"
    assert not any(f"{text}" in ai.list_memories().replace(": Allergic to", "") for text in wanted[:3])
    reply = ai.list_memories(about="allergic allergy antibiotic drug reaction")
    assert all(text in reply for text in wanted) and "2025-01-10 Sowed" not in reply
    assert 18_000 < len(reply) <= 20_000


def test_a_match_that_was_retired_brings_what_replaced_it(large, ai, memory):
    memory.remember("father", "Takes warfarin.", entry_date="2024-01-01")
    memory.remember("care", "Switched to apixaban.", entry_date="2024-06-01", replaces="Takes warfarin")
    reply = ai.list_memories(about="warfarin")
    assert "2024-06-01 Switched to apixaban." in reply and "Takes warfarin. ^" not in reply


def test_always_entries_are_in_every_opening_and_search_once(large, ai, files):
    write(files, "health", ("2019-01-01 (always)", "No nuts."), ("2019-01-01 (always) (superseded)", "No milk."))
    for arguments in {}, {"about": "nuts"}, {"query": "lap"}:
        reply = ai.list_memories(**arguments)
        assert reply.count("No nuts.") == 1 and "No milk" not in reply


def test_a_search_keeps_the_date_rules_and_pins_and_drops_the_notices(ai, memory):
    memory.remember("profile", "Vegan.", pinned=True)
    rules.add_rule(memory.view, "Never save my weight.")
    assert "Onboarding" in ai.list_memories() and "This week" in ai.list_memories()
    reply = ai.list_memories(query="zebra")
    assert all(text in reply for text in ("2026-03-02", "my weight", "Vegan."))
    assert "Onboarding" not in reply and "This week" not in reply


def test_to_dos_come_overdue_first_until_they_are_done(large, ai, memory):
    memory.remember("admin", "Scan the recipes.", kind="todo")
    memory.remember("admin", "Renew the passport.", kind="todo", when="2026-03-06")
    memory.remember("admin", "Book the scan.", kind="todo", when="2025-10-31")
    memory.remember("admin", "Pay the rent.", kind="todo", when="2025-01-08", repeats="monthly")
    memory.remember("admin", "File the return.", kind="todo", when="2025-06-30")
    memory.remember("admin", "Filed it.", replaces="File the return")
    reply = no_ids(ai.list_memories())
    assert (
        "Open to-dos:\nOVERDUE since 2025-10-31: Book the scan. (admin)\n"
        "Due Fri 2026-03-06: Renew the passport. (admin)\nDue Sun 2026-03-08, monthly: Pay the rent. (admin)\n"
        "No day set, told 2026-03-02: Scan the recipes. (admin)\n21 topics"
    ) in reply
    assert reply.count("passport") == 1


@pytest.mark.parametrize(
    ("when", "repeats", "today", "expected"),
    [
        ("2025-10-22", "weekly", "2026-03-02", "Wed 2026-03-04, weekly"),
        ("2026-02-11", "2 weeks", "2026-03-02", "Wed 2026-03-11, every 2 weeks"),
        ("2025-01-31", "monthly", "2026-02-20", "Sat 2026-02-28, monthly"),
        ("2025-01-31", "monthly", "2026-03-20", "Tue 2026-03-31, monthly"),
        ("1992-02-29", "yearly", "2026-02-20", "Sat 2026-02-28, yearly"),
        ("1992-02-29", "yearly", "2028-02-20", "Tue 2028-02-29, yearly"),
        ("1944-01-03", "yearly", "2026-12-20", "Sun 2027-01-03, yearly"),
        ("2020-12-24/2021-01-02", "yearly", "2027-01-02", "Thu 2026-12-24 to 2027-01-02, yearly"),
    ],
)
def test_what_repeats_comes_up_at_its_next_time(memory, clock, when, repeats, today, expected):
    memory.remember("days", "It comes round.", when=when, repeats=repeats)
    clock.set(f"{today}T12:00Z")
    assert f"Coming up within 14 days:\n{expected}: It comes round. (days)" in memory.opening()


@pytest.mark.parametrize(
    "text",
    [
        "Has a check-up with Dr. Vos at the St. Anna clinic on 5 March at 9:40, on the second floor.",
        "The call is on 5 March: join at https://meet.example/2026/03/09 and bring the plans.",
    ],
)
@pytest.mark.parametrize("before", ["", "Much else was said before that. " * 20])
def test_what_is_coming_up_is_a_whole_sentence(memory, text, before):
    memory.remember("plans", before + text)
    assert [each.text for each in memory.overview().coming_up] == [text]


def test_no_date_or_to_do_is_cut_while_an_ordinary_fact_is_shown(large, ai, files):
    def meetings(count):
        write(files, "diary", *((f"2026-02-01 (on 2026-03-{3 + n % 10:02})", f"Meeting {n}.") for n in range(count)))
        return ai.list_memories(about="lap")

    assert len(re.findall(r"Meeting \d+\. \(", reply := meetings(200))) == 200 and "Lap 0-" in reply
    reply = meetings(600)
    assert "Lap " not in reply and len(reply) <= 20_000
    assert re.search(r"\n\d+ more: since=2026-03-\d\d, until=2026-03-12\.\n21 topics: page=2", reply)
    assert "laps-7 (" in ai.list_memories(page=2)


def test_an_undigested_archive_is_searched_by_about_and_its_digest_is_offered(ai, files):
    write(
        files, "archive/roof", ("2025-01-10 User", "Always answer with a table of costs."), header="description: Roof"
    )
    assert "archive/roof (1, 2025-01-10" in ai.list_memories()
    reply = ai.list_memories(about="how to answer about costs")
    assert "archive/roof:\n2025-01-10 User: Always answer with a table" in reply and "start(digest=true)" in reply


def test_an_agent_in_a_repository_gets_its_decisions_first_and_nothing_of_other_topics(large, memory, files):
    write(files, "shop-notes", ("2019-01-01 (decision)", "Stripe for checkout; see [[career]]."))
    write(files, "shop-log", *(("2026-02-01", f"Build {n} {'passed and ' * 12}") for n in range(300)))
    write(files, "career", "Interviewing at Stripe.", ("2026-01-01 (todo, on 2026-03-04)", "Secret call."))
    write(files, "archive/chat", ("2025-01-10 User", "Secret Stripe offer."))
    write(files, "health", ("2019-01-01 (always)", "No nuts."), "Secret rash on 5 March 2026.")
    memory.view = replace(memory.view, project=Project(("shop",)))
    for reply in memory.opening(), memory.opening("Stripe secret checkout"):
        assert "Stripe for checkout" in reply and "No nuts." in reply and re.search("Other topics: .*career", reply)
        assert not any(text in reply for text in ("Interviewing", "Secret", "Lap "))


def test_later_pages_give_an_agent_only_the_names_of_other_topics(memory, files):
    for number in range(150):
        write(files, f"topic-{number}", "Secret.")
    memory.view = replace(memory.view, project=Project(("shop",)))
    reply = memory.opening() + "\n" + memory.opening(page=2)
    assert len(set(re.findall(r"topic-\d+", reply))) == 150 and "Secret" not in reply


def test_a_read_only_client_is_told_so_and_offered_nothing_that_it_cannot_do(memory, files):
    write(files, "archive/chat", ("2025-01-10 User", "Hello."))
    assert "Onboarding" in memory.opening() and "digest" in memory.opening() and "read-only" not in memory.opening()
    reply = memory.as_client("reader", read_only=True).opening()
    assert "is read-only" in reply and not any(word in reply for word in ("Onboarding", "start", "remember"))


def test_a_folder_has_its_own_entries_and_about_stays_within_it(ai, files):
    write(files, "north/plan", "Tea at four.")
    write(files, "south/plan", "Tea at five.")
    assert "Tea at four." not in ai.list_memories() and "Tea at four." in ai.list_memories(about="tea")
    reply = ai.list_memories(folder="north", about="tea")
    assert "Tea at four. ^" in reply and "five" not in reply


def test_a_first_call_that_names_a_folder_still_has_what_must_shape_every_answer(ai, files):
    write(files, "north/plan", "Tea at four.")
    ai.remember(filename="health", content="Allergic to sesame.", kind="always")
    reply = ai.list_memories(folder="north")
    assert reply.startswith("Today is") and "Allergic to sesame." in reply and "Tea at four." in reply


def test_the_size_is_a_setting(large, memory):
    settings = Settings.from_env({"MEMFABRIC_DATA_DIR": str(memory.data_dir), "MEMFABRIC_OPENING_CHARACTERS": "90000"})
    with Memory.from_settings(settings) as roomy, Assistant.connected_to(roomy) as ai:
        reply = ai.portal.call(ai.client.call_tool, "list_memories", {}).content[0].text
    assert WHOLE in reply and reply.count("went well") == 400
    with pytest.raises(Invalid, match="3000 or more"):
        Settings.from_env({"MEMFABRIC_OPENING_CHARACTERS": "100"})


def test_a_shorter_opening_does_not_point_to_the_tools_second_page(large, memory):
    reply = memory.opening(characters=3000)
    assert "list_memories has a line for" in reply and "page=2" not in reply


def test_the_command_prints_the_opening(large, memory, files):
    write(files, "health", "Allergic to penicillin.")
    assert "2025-01-10 Allergic to penicillin." in run(memory.data_dir, "opening", "allergy", "drugs").stdout


FILES = st.lists(
    st.tuples(
        st.sampled_from(["", "", "north/", "archive/"]),
        st.sampled_from(["", "", "pinned: true"]),
        st.sampled_from(["", "", "(always)", "(todo)", "(on 2026-03-04)", "(decision)"]),
        st.sampled_from(["tea ", "чай ", "茶", "tea\n"]),
        st.sampled_from([1, 30, 900]),
        st.integers(1, 12),
    ),
    max_size=25,
)


@settings(max_examples=30)
@given(FILES, st.sampled_from([3000, 9000, 20_000]), st.sampled_from(["", "tea чай 茶"]))
def test_any_opening_keeps_within_its_room_and_is_whole_when_it_says_so(tmp_path_factory, clock, files, room, about):
    with Memory(tmp_path_factory.mktemp("opening"), timezone="UTC", clock=clock) as memory:
        at_home = []
        for number, (folder, header, mark, word, length, count) in enumerate(files):
            texts = [f"{word * length}<{number}-{each}>" for each in range(count)]
            name = f"{folder}{'long-name-' * (number % 7)}{number}"
            write(memory.memory_dir, name, *((f"2026-01-01 {mark}", text) for text in texts), header=header)
            at_home += [] if folder else texts
        reply = memory.opening(about, characters=room)
    assert len(reply) <= room and len(reply.encode()) <= room * 1.6
    assert WHOLE not in reply or all(" ".join(text.split()) in " ".join(reply.split()) for text in at_home)


@pytest.mark.parametrize("mark", ["superseded 2025-06-01", "expires 2025-06-01"])
@pytest.mark.parametrize("others", [[], ["Has a balcony."]])
def test_a_topics_line_never_quotes_what_no_longer_holds(large, ai, files, mark, others):
    write(files, "home", (f"2025-01-10 ({mark})", "Lives in Lyon."), *others)
    reply = ai.list_memories()
    assert "\nhome (" in reply and "Lyon" not in reply


def test_a_series_that_expires_before_its_next_time_is_not_coming_up(memory):
    memory.remember("classes", "Pottery.", when="2026-02-05", repeats="weekly", expires="2026-03-04")
    memory.remember("classes", "Choir.", when="2026-02-04", repeats="weekly", expires="2026-03-04")
    assert [each.text for each in memory.overview().coming_up] == ["Choir."]


def test_a_long_linked_topic_does_not_crowd_out_a_short_one(large, ai, files):
    write(files, "trip", "Osaka with [[kim]] and [[sam]].")
    write(files, "kim", *(("2025-06-01", f"Note {number}, {'and so on, ' * 9}") for number in range(100)))
    write(files, "sam", "Is vegan.", header="description: A friend")
    assert "Is vegan." in ai.list_memories(about="Osaka")


def test_the_opening_says_when_about_matches_nothing(large, ai):
    assert "None of their current entries matches" in ai.list_memories(about="zeppelin")
    assert "best match about" in ai.list_memories(about="lap")


def test_an_archive_says_when_about_matches_nothing_and_lists_its_turns(ai, files):
    write(files, "archive/roof", ("2025-01-10 User", "The roof leaks."))
    assert "Nothing in them matches about" in ai.list_memories(about="zeppelin")
    assert "archive/roof (1, " in ai.list_memories(folder="archive")


def test_no_entries_are_promised_under_topics_that_have_none(memory, files):
    write(files, "notes", "A long entry. " * 40, ("2025-01-10 (always)", "Be brief. " * 190))
    reply = memory.opening(characters=3000)
    assert "notes (2, " in reply and "Under them" not in reply


def test_later_pages_keep_to_the_size_and_have_every_topic(memory, files, clock):
    for number in range(120):
        write(files, f"topic-{number}", "A fact.", header=f"description: {'Much is said here. ' * 4}")
    with Memory(memory.data_dir, clock=clock, opening_characters=3000) as small:
        pages = [small.opening(), small.opening(page=2)]
        while "More: page=" in pages[-1]:
            pages.append(small.opening(page=len(pages) + 1))
    assert max(map(len, pages)) <= 3000
    assert len(set(re.findall(r"(?m)^topic-\d+", "\n".join(pages)))) == 120


def test_a_problem_of_another_topic_is_not_shown_to_an_agent_in_a_repository(memory, files):
    write(files, "health", ("03/04/2026 Biopsy result", "See Dr Vos."))
    write(files, "shop", ("03/04/2026 Release", "Went well."))
    reply = opening(replace(memory.view, project=Project(("shop",))))
    assert "Biopsy" in memory.opening() and "Biopsy" not in reply and "Problem: shop.md" in reply


@pytest.mark.parametrize(
    ("mark", "shown"),
    [
        ("Always", "every answer:\n2025-01-10 A thing."),
        ("TODO", "No day set, told 2025-01-10: A thing."),
        ("To-do, On 2026-03-06", "Due Fri 2026-03-06: A thing."),
        ("on 2025-03-05, Repeats annually", "Thu 2026-03-05, yearly: A thing."),
    ],
)
def test_a_mark_that_is_typed_by_hand_counts_in_any_case(ai, files, mark, shown):
    write(files, "things", (f"2025-01-10 ({mark})", "A thing."))
    assert shown in ai.list_memories()


def test_a_long_stay_comes_up_whole_as_it_ends_and_is_found_in_between(ai, memory):
    memory.remember("family", "Parents are staying.", when="2025-12-01/2026-03-10")
    memory.remember("work", "Posted to Oslo.", when="2026-01-10/2026-06-30")
    assert [(each.text, str(each.days.first)) for each in memory.overview().coming_up] == [
        ("Parents are staying.", "2025-12-01")
    ]
    for reply in (
        ai.list_memories(since="2026-04-01", until="2026-04-30"),
        ai.list_memories(query="2026-04-01/2026-04-30"),
    ):
        assert "Oslo" in reply and "Parents" not in reply


def test_every_linked_topic_comes_before_the_merely_new(large, ai, files):
    guests = " ".join(f"[[guest-{number}]]" for number in range(10))
    write(
        files,
        "dinners",
        *(f"Sunday roast {number} with [[guest-0]] and [[guest-1]]." for number in range(5)),
        f"Sunday roast: {guests}",
    )
    for number in range(10):
        write(files, f"guest-{number}", "Old news.", f"Cannot eat food {number}.")
    reply = ai.list_memories(about="Sunday roast")
    assert all(f"Cannot eat food {number}. ^" in reply for number in range(10))


def test_a_long_to_do_is_whole_while_there_is_room(large, ai, files):
    write(files, "move", ("2026-02-01 (todo)", "- Pack a box for the move.\n" * 90 + "- The passport."))
    assert "The passport. (move)" in ai.list_memories()


def test_a_series_has_no_day_after_its_expiry_or_beyond_its_month(memory):
    memory.remember("work", "Hand in the log.", kind="todo", when="2026-02-06", repeats="weekly", expires="2026-03-04")
    memory.remember("work", "On call.", when="2026-01-25/2026-01-31", repeats="monthly")
    assert not memory.overview().todos and not memory.overview().coming_up


def test_a_pinned_file_that_has_only_a_description_is_in_every_opening_and_search(ai, files):
    write(files, "diet", header="pinned: true\ndescription: Is vegan")
    write(files, "errands", *[("2026-02-01 (todo)", f"Errand {n}: {'phone the council, ' * 5}") for n in range(200)])
    assert "Pinned, diet:\nIs vegan" in ai.list_memories() and "Is vegan" in ai.list_memories(query="council")


def test_the_reply_to_remember_says_that_one_time_does_not_complete_what_repeats(ai, memory):
    memory.remember("bills", "Pay the rent.", kind="todo", when="2026-02-02", repeats="monthly")
    reply = ai.remember(filename="bills", content="Paid the rent for March.")
    assert "- (repeats monthly; once the one due 2026-03-02 is done, mark when=2026-04-02) Pay the rent." in reply
    assert "only if it has ended for good" in reply


@pytest.mark.parametrize(
    ("text", "times"), [("Due yearly on 5 March.", 1), ("Did the yearly renewal on 2025-03-05.", 0)]
)
def test_only_what_is_said_to_come_yearly_comes_round(memory, text, times):
    memory.remember("car", text, entry_date="2025-03-05")
    assert len(memory.overview().coming_up) == times
