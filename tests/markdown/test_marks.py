from datetime import date

import pytest

from memfabric.markdown import edits, marks
from memfabric.markdown.dates import Period
from memfabric.markdown.document import Document

DAY = date(2026, 9, 1)
EVERY_MARK = marks.Marks(
    kind="todo",
    when=Period(DAY, date(2026, 9, 3)),
    repeats="2 weeks",
    source="m-p4h8zc3n7a",
    expires=DAY,
    superseded=True,
    superseded_on=DAY,
    successor="m-2d7fe4kq9x",
    conflict=True,
    rival="m-w9k2tb6r5e",
    digested=True,
)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("entry", ["## 2026-03-02\nFact.", "## Toby [from Tom]\nFact.", "Fact.\nMore."])
def test_marks_combine_travel_with_the_entry_and_come_off_without_a_trace(entry, newline):
    plain = document = Document(f"Before.\n\n{entry}\n\n# Next\nAfter.".replace("\n", newline))
    for name in marks.FIELDS:
        document = Document(edits.set_marks(document, document.entries[1:2], stamp=False, **EVERY_MARK.mark(name)))
    marked = document.entries[1]
    assert [each.content for each in document.entries] == [each.content for each in plain.entries]
    reworded = Document(edits.set_text(document, marked, "New.")).entries[1]
    for each in marked, reworded, Document(edits.portable(document, marked)).entries[0]:
        assert each.mark_fields() == EVERY_MARK.mark_fields()
    for name in marks.FIELDS:
        document = Document(edits.set_marks(document, document.entries[1:2], stamp=False, **{name: None}))
    assert document.text == plain.text


@pytest.mark.parametrize(
    "heading",
    [
        "Border (conflict of 1998)",
        "Conflict",
        "Gaza [Conflict]",
        "Rent (conflict 1a)",
        "Standup (weekly)",
        "Cat (from Tom)",
        "Lamp (on)",
    ],
)
def test_other_words_in_brackets_are_no_mark(heading):
    (entry,) = Document(f"## {heading}\nFact.").entries
    assert (entry.label, entry.mark_fields()) == (heading, marks.Marks().mark_fields())


@pytest.mark.parametrize(
    ("before", "day", "after"),
    [
        ("2 March 2026 (expires 2026-12-28)", DAY, "2026-09-01 (expires 2026-12-28)"),
        ("2026-03-02", None, "undated"),
        ("undated (superseded)", DAY, "2026-09-01 (superseded)"),
        ("Toby", DAY, "2026-09-01 Toby"),
        ("2026-03-02: Toby", None, "Toby"),
        ("Visit of 3 March 2026", DAY, "Visit of 2026-09-01"),
    ],
)
def test_a_new_date_keeps_the_label_and_the_marks(before, day, after):
    document = Document(f"## {before} ^m-p4h8zc3n7a\nFact.\n")
    (entry,) = document.entries
    assert edits.set_heading(document, entry, day, entry.label) == f"## {after} ^m-p4h8zc3n7a\nFact.\n"


def test_a_paragraph_that_is_given_a_date_swallows_no_other():
    document = Document("One.\n\nTwo.\n")
    dated = Document(edits.set_heading(document, document.entries[0], DAY, ""))
    assert [(entry.date, entry.text) for entry in dated.entries] == [(None, "Two."), (DAY, "One.")]
