import pytest

from memfabric.search import candidates


def test_an_entry_with_all_the_words_comes_before_one_with_some(write, find):
    write("notes", "Italian lessons on Monday.", "Sarah loves Italian food.", "Food for the cat.", "Rain.")
    first, *others = find("What Italian food does Sarah like?")
    assert first == "Sarah loves Italian food."
    assert sorted(others) == ["Food for the cat.", "Italian lessons on Monday."]


def test_the_word_itself_comes_before_a_related_one(write, find):
    write("family", ("2026-01-01", "Mother is well."), ("2026-02-01", "Mum is well."))
    assert find("mother") == ["Mother is well.", "Mum is well."]


@pytest.mark.parametrize("kind", ["decision", "lesson"])
def test_a_decision_or_a_lesson_comes_before_an_equal_match_however_many_are_newer(write, find, kind):
    write("shop", (f"2020-01-01 ({kind})", "The queue is Redis."), *(f"The queue had {n} jobs." for n in range(300)))
    assert find("queue")[0] == "The queue is Redis."
    assert find("queue jobs")[0] != "The queue is Redis."


def test_entries_with_a_quoted_phrase_come_first_and_a_missing_one_is_named(write, ai):
    write(
        "rail-pass", *(f"Passed the rail bridge with boarding pass {number}." for number in range(300)), "A Rail Pass."
    )
    write("archive/chat", f"{'Much else was said. ' * 50}You could get a rail pass.")
    reply = ai.list_memories(query='"Rail Pass"')
    assert reply.index("A Rail Pass.") < reply.index("get a rail pass.") < reply.index("boarding pass")
    assert "the phrase" not in reply
    assert 'No entry has the phrase "bridge pass".' in ai.list_memories(query='"bridge pass"')


@pytest.mark.parametrize("query", ['"Rail Pass"', "»rail pass«", "”rail pass”"])
def test_a_phrase_as_typed_comes_before_other_forms_of_its_words(write, find, query):
    write("notes", ("2025-01-01", "Bought a rail pass."), "The rails passed the test.", "Guard rail. Pass it.")
    assert find(query)[0] == "Bought a rail pass."


def test_a_phrase_in_quotation_marks_comes_first(write, find):
    write("books", "Road: on.", "Has finished On the Road at last, after many evenings with it.")
    assert find('"on the road"')[0].startswith("Has finished")


@pytest.mark.parametrize(
    ("name", "header"),
    [("sarah", ""), ("a", "description: About Sarah"), ("a", "aliases: [Sarah]"), ("a", "tags: [sarah]")],
)
def test_a_files_name_and_header_count_for_its_entries(write, find, name, header):
    write(name, ("2025-01-01", "Birthday is in June."), header=header)
    write("tom", "Birthday is in July.")
    assert find("Sarah's birthday") == ["Birthday is in June.", "Birthday is in July."]


def test_words_scattered_through_a_long_entry_count_for_less(write, find):
    filler = "Other matters were gone into. " * 200
    write("archive/a", f"{filler} boiler {filler} warranty {filler} paper {filler}")
    write("archive/b", "The boiler has a warranty.")
    write("archive/c", *(f"Filler {number}." for number in range(20)))
    assert find("boiler warranty paper")[0] == "The boiler has a warranty."


def test_a_topic_comes_before_an_equally_good_entry_of_the_archive(write, memory):
    fact = "Sarah's birthday is on the third of May."
    write("archive/chat", "When is Sarah's birthday?", fact, "Sarah's birthday, noted.")
    write("family", ("2020-01-01", fact), *(f"Filler {number}." for number in range(200)))
    assert memory.search("When is Sarah's birthday?").hits[0].name == "family"
    assert memory.search("birthday", archive=False).files == ("family",)


def test_a_better_entry_of_the_archive_comes_before_a_topics(write, memory):
    write("archive/chat", "The boiler warranty ends in 2031.")
    write("house", "The boiler is in the attic.", *(f"Filler {number}." for number in range(20)))
    assert memory.search("boiler warranty").files == ("archive/chat", "house")


def test_the_answer_to_a_matching_question_is_found_in_a_chat_only(write, find):
    turns = ("Hello.", "Which vet do you use?", "Dr Okafor, on Mill Lane.", "Goodbye.")
    write("archive/chat", *turns)
    write("notes", *turns)
    assert sorted(find("vet")) == [turns[2], turns[1], turns[1]]


def test_recency_breaks_a_tie_and_no_more(write, find):
    write("a", ("2019-01-01", "Bike is red."), ("2026-01-01", "Bike is tan."), ("2001-01-01", "Bike lock 42."))
    assert find("bike lock") == ["Bike lock 42.", "Bike is tan.", "Bike is red."]


def test_the_current_fact_comes_before_the_one_it_replaced(memory, find):
    memory.remember("job", "Works at Acme", entry_date="2026-03-01")
    memory.remember("job", "Now works for Birch in Leeds", entry_date="2026-09-01", replaces="Works at Acme")
    assert find("where do I work") == ["Now works for Birch in Leeds", "Works at Acme"]
    assert find("Acme") == ["Works at Acme"]


def test_an_entry_sinks_once_it_has_expired(write, find, clock):
    write("home", ("2026-03-01 (expires 2026-03-02)", "Door code 11."), ("2025-01-01", "Door code 22."))
    assert find("door code") == ["Door code 11.", "Door code 22."]
    clock.set("2026-03-03T12:00Z")
    assert find("door code") == ["Door code 22.", "Door code 11."]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dinner in May 2023", "Dinner: soup."),
        ("dinner last week", "Dinner: fish."),
        ("yesterday", "Walked."),
    ],
)
def test_a_date_in_the_query_favours_what_was_told_then(write, find, query, expected):
    write(
        "diary",
        ("2023-05-09", "Dinner: soup."),
        ("2023-05-10", "Painted."),
        ("2024-01-01", "Dinner last week: pie."),
        ("2026-02-25", "Dinner: fish."),
        ("2026-03-01", "Walked."),
    )
    assert find(query)[0] == expected


def test_a_date_in_the_query_also_matches_one_in_the_text(write, find):
    write("trips", "Went to Rome in May 2023.", "Went to Oslo in June 2021.")
    assert find("Where did I go in May 2023?")[0] == "Went to Rome in May 2023."


def test_since_and_until_narrow_a_search_or_give_a_period_in_order(write, find):
    write("a", ("2026-01-03", "Tea 3"), ("2026-01-01", "Tea 1"), ("Undated", "Tea 0"))
    write("archive/b", ("2026-01-02", "Gin 2"), ("2026-01-04", "Tea 4"))
    assert find("tea", since="2026-01-02", until="2026-01-03") == ["Tea 3"]
    assert find(until="2026-01-03") == ["Tea 1", "Gin 2", "Tea 3"]
    assert find(since="2026-01-02", offset=1, limit=1) == ["Tea 3"]


def test_coverage_is_the_share_of_the_query_that_an_entry_holds(write, memory):
    write("a", "Sarah loves pasta.", "Tom loves rain.")
    whole, part = memory.search("Does Sarah love pasta?").hits
    assert whole.coverage == pytest.approx(1)
    assert 0 < part.coverage < 0.3
    assert memory.search("pasta volcano quantum").hits[0].coverage == pytest.approx(1 / 3)


def test_slices_of_a_long_ranking_fit_together(write, find):
    for file in range(3):
        write(f"f{file}", *(f"Tea {'and cake' * (n % 3 == 0)} {file}x{n}" for n in range(150)))
    whole = find("tea cake", limit=1000)
    assert len(set(whole)) == 450
    assert [text for start in range(0, 450, 70) for text in find("tea cake", offset=start, limit=70)] == whole


def test_one_long_file_does_not_hide_the_other_best_files(write, memory):
    write("long", *(f"Tea and cake {number}" for number in range(300)))
    write("short", "Tea.")
    assert memory.search("tea cake").files == ("long", "short")


def test_a_very_common_word_still_ranks_what_rarer_ones_found(write, find, monkeypatch):
    monkeypatch.setattr(candidates, "_IDS_TO_READ", 5)
    monkeypatch.setattr(candidates, "_ENOUGH", 2)
    write("a", "Tea with scones.", ("2026-02-02", "Scones."), *(f"Tea {number}." for number in range(10)))
    assert find("scones tea") == ["Tea with scones.", "Scones."]
