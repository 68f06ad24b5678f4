"""The word itself, its other spellings, and guesses."""

import pytest


@pytest.mark.parametrize(
    ("word", "lookalike"),
    [
        ("Tom", "tomato"),
        ("Costa", "cost"),
        ("football", "foot"),
        ("rafting", "aircraft"),
        ("commute", "communities"),
        ("Mark", "market"),
        ("port", "passport"),
        ("desert", "dessert"),
    ],
)
def test_a_word_that_is_there_is_not_guessed_at(write, find, word, lookalike):
    write("notes", f"About {word}.", f"About {lookalike}.")
    assert find(word) == [f"About {word}."]


@pytest.mark.parametrize(
    ("word", "lookalike"), [("football", "foot"), ("commute", "communities"), ("Tom's bike", "tomato")]
)
def test_a_shared_start_is_too_little_for_a_guess(write, find, word, lookalike):
    write("notes", f"About {lookalike}.")
    assert find(word) == []


def test_a_guess_is_said_to_be_one_in_the_words_of_the_entry(write, ai):
    write("notes", "Likes that Restaurant by the river.")
    assert 'No entry has "resturant"; matched as a guess: "Restaurant".' in ai.list_memories(query="resturant")
    assert "guess" not in ai.list_memories(query="restaurants")


def test_a_word_that_no_entry_has_is_named_beside_what_the_others_matched(write, ai):
    write("notes", "Tried a restaurant.")
    reply = ai.list_memories(query="Please remind me which Peruvian restaurants I tried in May 2023")
    assert 'No entry has "Peruvian".\n1 entry matched.' in reply


@pytest.mark.parametrize(
    ("word", "other"), [("beforeunload", "Stretch before running."), ("doctor", "Saw a physician.")]
)
def test_the_word_once_in_a_long_list_comes_first_and_is_shown(write, find, ai, word, other):
    bullets = [f"- Point {number} of many things" for number in range(200)]
    write("list", "\n".join([*bullets[:120], f"- Mind {word} here", *bullets[120:]]))
    write("short", other)
    assert word in find(word)[0]
    assert f"- Mind {word} here" in ai.list_memories(query=word)


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("invoice", "MonthlyInvoiceBuilderFactory"),
        ("InvoiceBuilder", "MonthlyInvoiceBuilderFactory"),
        ("server", "HTTPServerPool"),
        ("1250", "1,250"),
        ("1250", "1.250"),
        ("1250", "1 250"),
        ("1250", "$1'250.00"),
        ("1,250", "1250"),
        ("125000", "1,25,000"),
        ("5000", "5k"),
        ("1250", "١٢٥٠"),
        ("5550199", "+1 555-0199"),
        ("555 0199", "5550199"),
        ("4000111122223333", "4000 1111 2222 3333"),
        ("50 mcg", "50mcg"),
        ("50mcg", "50 mcg"),
        ("three", "3"),
        ("USA", "U.S.A."),
        ("U.S.A.", "USA"),
        ("obrien", "O'Brien"),
        ("organise", "organized"),
        ("neighbor", "neighbours"),
        ("Versicherung", "Krankenversicherungskarte"),
    ],
)
def test_another_spelling_is_found_even_beside_the_querys_own(write, find, query, written):
    write("notes", f"Has {written} here.", "Has nothing here.")
    assert find(query) == [f"Has {written} here."]
    if query != "InvoiceBuilder":
        write("more", f"Also {query} there.")
        assert len(find(query)) == 2


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("Okonedo", "header: author: Okonedo"),
        ("author", "header: author: Okonedo"),
        ("Lagos", "  - Lagos"),
    ],
)
@pytest.mark.parametrize("body", [(), ("A fine read.",)])
def test_a_header_is_found_by_its_keys_and_values(write, ai, query, line, body):
    write("book", *body, header="author: Okonedo\nplaces:\n  - Lagos")
    assert line in ai.list_memories(query=query).splitlines()


@pytest.mark.parametrize("query", ["clients", "birchworks", "kickoff", "agenda"])
@pytest.mark.parametrize(
    "text", ["# Agenda\n", "# Agenda\n\nBudget.\n", "# Agenda\n# Later\nBudget.\n", "---\ntitle: Agenda\n---\n"]
)
def test_a_note_is_found_by_its_folders_name_and_title(files, memory, query, text):
    (files / "Clients" / "Birchworks").mkdir(parents=True)
    (files / "Clients" / "Birchworks" / "Kickoff.md").write_text(text)
    assert memory.search(query).files == ("clients/birchworks/kickoff",)


def test_an_empty_note_is_found_by_its_name(files, memory):
    (files / "Maya Okafor.md").write_text("")
    assert memory.search("okafor").files == ("maya-okafor",)
