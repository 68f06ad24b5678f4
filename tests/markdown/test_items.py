from datetime import date
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric.markdown import items
from memfabric.markdown.document import Document
from memfabric.markdown.identity import normalize
from tests.texts import no_ids


def retired(text, quote):
    document = Document(text)
    entry = next(entry for entry in document.entries if normalize(quote) in normalize(text[entry.start : entry.end]))
    return Document(items.supersede(document, items.quoted(document, entry, quote)[:1], date(2026, 9, 1)))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("heading", ["", "## About me\n", "## About me\n\n"])
@pytest.mark.parametrize(
    ("before", "item", "after"),
    [
        ("", "- Lives in Lyon\n", "- Allergic to peanuts"),
        ("* Allergic to peanuts\n", "* Lives in Lyon", ""),
        ("1. Allergic to peanuts\n", "2. Lives in Lyon,\n   by the river\n", "3. Has a cat\n"),
        ("- [ ] Allergic to peanuts\n", "- [x] Lives in Lyon\n  - since 2019\n", "- [ ] Has a cat\n"),
        ("- Sarah\n", "\t- Lives in Lyon\n", "\t- Allergic to peanuts\n"),
        ("> - Allergic to peanuts\n", "> - Lives in Lyon\n", ""),
        ("", "Lives in Lyon\n", "Allergic to peanuts\n"),
        ("", "Lives in Lyon.\n", "- Allergic to peanuts\n"),
        ("health: allergic to peanuts\n", "home: lives in Lyon\n", ""),
        (
            "Allergic to peanuts.\n",
            "Lives in Lyon, in a flat that looks over the river, and shares it with\nSam.\n",
            "",
        ),
    ],
)
def test_only_the_quoted_item_is_retired(heading, before, item, after, newline):
    document = retired(f"{heading}{before}{item}{after}".replace("\n", newline), "lives in Lyon")
    assert [(entry.text, entry.superseded) for entry in document.entries] == [
        ((before + after).rstrip(), False),
        (item.strip(), True),
    ]
    assert document.text.startswith((heading + before + after).replace("\n", newline))


@pytest.mark.parametrize(
    ("label", "one", "other"),
    [
        ("Sarah:\n", "- Lives in Lyon\n", "- Has a cat\n"),
        ("**Sarah**\n", "- Lives in Lyon\n", "- Has a cat\n"),
        ("### Sarah\n", "- Lives in Lyon\n", "- Has a cat\n"),
        ("| Who | Home |\n|---|---|\n", "| Sarah | Lyon |\n", "| Tom | Oslo |\n"),
    ],
)
@pytest.mark.parametrize("title", ["", " Friends"])
def test_both_parts_keep_the_date_and_what_they_stand_under(title, label, one, other):
    heading = f"## 2026-03-02{title} (expires 2027-01-01)"
    assert no_ids(retired(f"{heading}\n{label}{one}{other}\n## Next\nMore.\n", "Lyon").text) == (
        f"{heading}\n{label}{other}\n{heading} (superseded 2026-09-01)\n{label}{one}\n## Next\nMore.\n"
    )


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("## 2026-03-02\nWorks at Acme.\nStarted there in May.", "Works at Acme"),
        ("## 2026-03-02\nTakes levothyroxine.\n- 50 mcg\n- mornings", "Takes levothyroxine"),
        ("Homes:\n- Lyon", "Lyon"),
        ("- Lyon\n- Paris", "- Lyon\n- Paris"),
        ("## Homes\n- Lyon\n- Paris", "## Homes"),
        ("Run:\n```\n- one\n- two\n```", "one"),
    ],
)
def test_one_fact_over_several_lines_is_retired_whole(text, quote):
    (entry,) = retired(text, quote).entries
    assert entry.superseded and entry.text == Document(text).entries[0].text


@given(st.lists(st.sampled_from(["- ", "  - ", "", "### ", "## ", "| ", "\n", "```\n"]), min_size=1), st.integers(0))
def test_retiring_an_item_loses_no_line_and_revives_none(starts, number):
    starts = [*starts, ""]
    quote = f"Fact {number % len(starts)}x"
    entries = retired("".join(f"{start}Fact {place}x\n" for place, start in enumerate(starts)), quote).entries
    assert all(any(f"Fact {place}x" in entry.content for entry in entries) for place in range(len(starts)))
    assert any(entry.superseded and quote in entry.content for entry in entries)
    assert not any(quote in entry.text for entry in entries if not entry.superseded)


@pytest.mark.parametrize("stop", ".!?。！？")
def test_any_end_of_a_sentence_keeps_the_list_below_it_apart(stop):
    entries = retired(f"我住在里昂{stop}\n- 对花生过敏\n", "里昂").entries
    assert [(entry.text, entry.superseded) for entry in entries] == [
        ("- 对花生过敏", False),
        (f"我住在里昂{stop}", True),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("take_out", [items.remove, partial(items.supersede, date=None)])
def test_a_paragraph_keeps_its_marks_when_its_last_item_goes(take_out, newline):
    document = Document("Works at Acme.\nLives in Lyon.\n(expires 2026-01-01)\n".replace("\n", newline))
    rest = Document(take_out(document, items.quoted(document, document.entries[0], "Lyon"))).entries[0]
    assert (rest.text, rest.expires) == ("Works at Acme.", date(2026, 1, 1))
