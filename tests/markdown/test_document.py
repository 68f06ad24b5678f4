from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric.markdown import edits
from memfabric.markdown.document import Document
from memfabric.store.history import delta

CLEAN = """\
---
description: Sarah and the family
tags: [people, home]
---
# Family

## 2026-03-02
Sarah loves Italian food.

## 2026-05-10 (superseded 2026-09-01)
Sarah lives in Lyon.
```sh
## not a heading

# nor this
```

## 2026-12-20 (expires 2026-12-28)
Sarah is visiting.
"""

AS_SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip("\n"),
    "blank lines around": "\n" + CLEAN + "\n\n",
    "blank line under headings": CLEAN.replace("02\n", "02\n\n"),
    "no blank line between entries": CLEAN.replace("\n\n## 2", "\n## 2"),
    "spaces after headings": CLEAN.replace("02\n", "02  \n").replace("---\n", "--- \n"),
    "no space after hashes": CLEAN.replace("## 2026", "##2026"),
    "non-breaking space": CLEAN.replace("## 2026", "##\u00a02026"),
    "closing hashes": CLEAN.replace("02\n", "02 ##\n"),
    "tags with commas": CLEAN.replace("[people, home]", "people, home"),
}


def facts(text):
    document = Document(text)
    entries = [(e.date, e.label, e.text, e.superseded_on, e.expires) for e in document.entries]
    return document.header.description, document.header.tags, entries


def test_a_clean_file_is_read_as_a_header_and_entries():
    description, tags, entries = facts(CLEAN)
    assert (description, tags) == ("Sarah and the family", ("people", "home"))
    assert entries == [
        (date(2026, 3, 2), "", "Sarah loves Italian food.", None, None),
        (
            date(2026, 5, 10),
            "",
            "Sarah lives in Lyon.\n```sh\n## not a heading\n\n# nor this\n```",
            date(2026, 9, 1),
            None,
        ),
        (date(2026, 12, 20), "", "Sarah is visiting.", None, date(2026, 12, 28)),
    ]


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form):
    assert facts(AS_SAVED[form]) == facts(CLEAN)


@pytest.mark.parametrize("form", AS_SAVED)
def test_an_append_keeps_every_earlier_byte_and_the_line_ends(form):
    document = Document(AS_SAVED[form])
    text = edits.append(document, [edits.new_entry("New\nfact", date(2027, 1, 1))])
    assert text.startswith(document.text)
    assert text.endswith(f"New{document.newline}fact{document.newline}")
    assert facts(text)[2] == [*facts(CLEAN)[2], (date(2027, 1, 1), "", "New\nfact", None, None)]


@pytest.mark.parametrize(
    "heading",
    [
        "2026-3-14",
        "2026/03/14",
        "2026.03.14",
        "20260314",
        "2026–03–14",
        "2026-03-14T09:30:00Z",
        "2026-03-14 09:30",
        "14 March 2026",
        "14th of March, 2026",
        "14-Mar-2026",
        "March 14, 2026",
        "Mar. 14th 2026",
        "Saturday, 14 March 2026",
        "2026-03-14 (Sat)",
        "14. März 2026",
        "14 de marzo de 2026",
        "14.03.2026",
        "14.03.26",
        "14/03/2026",
        "3/14/26",
        "2026年3月14日",
        "[[2026-03-14]]",
        "**2026-03-14**",
    ],
)
def test_other_spellings_of_a_date(heading):
    (entry,) = Document(f"## {heading}\nFact.").entries
    assert (entry.date, entry.label) == (date(2026, 3, 14), "")


def test_a_date_that_reads_two_ways_is_not_guessed():
    document = Document("## 03/04/2026\nFact.")
    assert document.entries[0].date is None
    assert document.unclear_date == "03/04/2026"


@pytest.mark.parametrize(
    "marks",
    [
        "(superseded 2026-09-01) (expires 2026-12-28) (from Tom)",
        "(expires 2026-12-28, superseded 2026-09-01, from Tom)",
        "(from Tom) [Expires December 28, 2026; superseded 2026-09-01]",
    ],
)
def test_marks_combine_and_unknown_ones_are_kept(marks):
    (entry,) = Document(f"## 2026-03-02 {marks}\nFact.").entries
    assert (entry.date, entry.superseded_on, entry.label) == (
        date(2026, 3, 2),
        date(2026, 9, 1),
        "(from Tom)",
    )
    assert not entry.expired(date(2026, 12, 28))
    assert entry.expired(date(2026, 12, 29))


def test_text_under_no_entry_heading_is_an_entry_per_paragraph():
    text = "# Title\nOne\nstill one\n\n---\n\n```\ntwo\n\nstill two\n```\n## Toby\nthree\n\nstill three\n# More\nfour"
    entries = Document(text).entries
    assert [e.content for e in entries] == [
        "One\nstill one",
        "```\ntwo\n\nstill two\n```",
        "Toby\nthree\n\nstill three",
        "four",
    ]
    assert {entry.date for entry in entries} == {None}


def test_header_values_stay_as_typed():
    header = Document("---\ndescription: 01234\naliases: [NO, 1e3]\npinned: yes\n---\n").header
    assert (header.description, header.aliases, header.pinned) == ("01234", ("NO", "1e3"), True)


def test_text_between_two_rules_at_the_top_is_not_taken_for_a_header():
    assert Document("---\n# Shopping\n---\nMilk").outline.headings[0].text == "Shopping"


def test_setting_a_header_field_touches_its_lines_alone():
    text = "---\n# mine\ndescription: >\n  old\n\n  text\nzip: 01234\n---\nBody"
    assert edits.set_header(Document(text), description="Trip: Lisbon", pinned=True) == (
        '---\n# mine\ndescription: "Trip: Lisbon"\nzip: 01234\npinned: true\n---\nBody'
    )


markdown = st.lists(st.sampled_from(["#", "## ", "```", "~~~", "---", "\n", "\r\n", "\r", " ", "a", "x: y", "\ufeff"]))
markdown = markdown.map("".join)


@given(markdown, markdown)
def test_any_content_appended_to_any_file_is_exactly_one_more_entry(text, content):
    document, body = Document(text), edits.as_entry_text(f"{content}fact")
    grown = Document(edits.append(document, [edits.new_entry(body, date(2026, 1, 1))]))
    assert (grown.entries[-1].date, grown.entries[-1].text) == (date(2026, 1, 1), body)
    assert len(grown.entries) == len(document.entries) + 1


@given(markdown, st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
def test_any_description_reads_back(text, description):
    assert Document(edits.set_header(Document(text), description=description)).header.description == description


lines = st.lists(st.sampled_from(["a line long enough to copy\n", "another line, as long\n", "\n", "é", "x\r\n"]))


@given(lines.map("".join), lines.map("".join))
def test_a_delta_rebuilds_its_target(source, target):
    assert delta.apply(source, delta.delta(source, target)) == target
