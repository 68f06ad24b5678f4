import pytest

from memfabric.markdown import shown_ids
from memfabric.markdown.document import Document

LYON, GHENT = "m-p4h8zc3n7a", "m-2d7fe4kq9x"
FILE = Document(
    f"# Sarah\n\nA note.\n(superseded 2026-09-01 by ^{GHENT})\n\n"
    f"## 2026-05-10 (superseded 2026-09-01 by ^{GHENT}) ^{LYON}\nLives in Lyon.\n\n"
    f"## 2026-09-01 ^{GHENT}\nMoved to Ghent.\n```\n## 2026-09-01 ^{LYON}\n```\n\n"
    "## 2026-09-01\nHas a cat.\n\n## Boiler\nCode 4471.\n"
)
SHOWN = shown_ids.with_short_ids(FILE.text, FILE.entries, lambda whole: whole[:8])
CAT = FILE.entries[3].id


def rewritten(text, **options):
    return Document(shown_ids.keep_ids([FILE], [text], **options)[0])


def test_every_heading_is_shown_with_a_short_id_and_code_is_left_alone():
    assert "## 2026-05-10 (superseded 2026-09-01 by ^m-2d7fe4) ^m-p4h8zc\n" in SHOWN
    assert f"## 2026-09-01 ^{CAT[:8]}\nHas a cat." in SHOWN
    assert shown_ids.without_ids(SHOWN) == shown_ids.without_ids(FILE.text)
    assert shown_ids.without_ids(FILE.text).count("^") == 1


@pytest.mark.parametrize("text", [FILE.text, SHOWN, shown_ids.without_ids(FILE.text)])
def test_a_text_that_comes_back_unchanged_is_the_stored_text(text):
    assert rewritten(text, give_new=True).text == FILE.text


def test_an_entry_that_is_reworded_under_its_shown_heading_keeps_its_id():
    after = rewritten(SHOWN.replace("Ghent", "Gent").replace("a cat", "a dog").replace("4471", "9"))
    assert [entry.id for entry in after.entries if entry.has_id] == [LYON, GHENT, CAT]


def test_unchanged_words_count_for_more_than_a_misplaced_id():
    after = rewritten(f"## 2026-01-01 ^{LYON}\nNew.\n\n## 2026-05-10\nLives in Lyon.\n")
    assert [entry.id == LYON for entry in after.entries] == [False, True] and after.text.count(LYON) == 1


@pytest.mark.parametrize("made_up", ["m-aaaaaaaaaa", "m-aaaaaa"])
def test_no_id_can_be_supplied(made_up):
    (entry,) = rewritten(f"## 2026-01-01 (from ^{made_up}) ^{made_up}\nNew.\n", give_new=True).entries
    assert entry.has_id and not entry.id.startswith(made_up) and (entry.source, entry.content) == (None, "New.")


def test_a_split_gives_each_id_once():
    parts = shown_ids.keep_ids([FILE], ["## 2026-05-10 ^m-p4h8zc\nLives in Lyon.\n"] * 2)
    assert [LYON in part for part in parts] == [True, False]


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("## 2026-09-01\nMoved", [f"## 2026-09-01 ^{GHENT}\nMoved"]),
        ("## 2026-09-01 ^m-2d7fe4\nMoved", [f"## 2026-09-01 ^{GHENT}\nMoved"]),
        (f"## 2026-09-01 ^{CAT[:8]}", ["## 2026-09-01"]),
        ("\nLives in", ["\nLives in"]),
        ("2d7fe4", []),
    ],
)
def test_a_quote_is_found_with_or_without_ids(quote, found):
    assert [FILE.text[start:end] for start, end in shown_ids.find_exactly(FILE, quote)] == found
