from datetime import date
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric.markdown import document as document_module
from memfabric.markdown import edits, ids, schedule
from memfabric.markdown.document import Document

DAY = date(2026, 3, 2)
ID, OTHER = "m-p4h8zc3n7a", "m-2d7fe4kq9x"


@pytest.mark.parametrize(
    "heading",
    [
        f"## 2026-03-02 ^{ID}",
        f"##2026-03-02 ^{ID}  ",
        f"## 2026-03-02\u00a0(on\u00a02026-04-01)\u00a0^{ID}",
        f"## 2 March 2026 (superseded 2026-09-01 by ^{OTHER}) ^{ID}",
        f"## 2026-03-02 ^{ID} (expires 2026-12-28)",
        f"  ## 2026-03-02 ^{ID} ##",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_id_is_no_part_of_what_an_entry_says(heading, newline):
    text = f"# Title\n\n{heading}\nFact.\n".replace("\n", newline)
    (entry,) = Document(text).entries
    assert (entry.id, entry.has_id, entry.date, entry.content) == (ID, True, DAY, "Fact.")
    assert ids.written_in(text) == [ID]


@pytest.mark.parametrize(
    "text",
    [
        "## 2026-03-02 ^abc123\nFact.",
        f"## 2026-03-02\nFact. ^{ID}",
        f"## 2026-03-02 (superseded 2026-09-01 by ^{ID})\nFact.",
        f"## See [[note#^{ID}]]\nFact.",
        f"## 2026-03-02\n```\n## 2026-03-02 ^{ID}\n```",
        f"## 2026-03-02\n### Part ^{ID}",
    ],
)
def test_other_block_ids_are_ordinary_text(text):
    (entry,) = Document(text).entries
    assert not entry.has_id and ids.is_derived(entry.id)
    assert ids.written_in(text) == []


def test_random_ids_and_handles_differ_in_form():
    assert not any(ids.is_derived(ids.new_id()) for _ in range(500))
    assert ids.is_derived(ids.handle(DAY, "PIN is 4471."))
    assert ids.handle(DAY, "Café\nopen") == ids.handle(DAY, "Cafe\u0301  open") != ids.handle(None, "Café open")


def test_a_handle_never_changes_between_releases():
    assert ids.handle(DAY, "Sarah lives in Lyon.") == "m-ggzysjket0"


def test_the_first_holder_of_an_id_keeps_it_unless_another_file_holds_it():
    text = f"## 2026-03-02 ^{ID}\nOne.\n\n## 2026-03-02 ^{ID}\nTwo.\n"
    assert [entry.id for entry in Document(text).entries] == [ID, ids.handle(DAY, "Two.")]
    assert [entry.has_id for entry in Document(text, copied=[ID]).entries] == [False, False]


def test_identical_entries_keep_their_own_handles_when_one_is_stamped():
    document = Document("## 2026-03-02\nYes.\n\n" * 3)
    before = [entry.id for entry in document.entries]
    stamped = Document(edits.set_marks(document, document.entries[1:2]))
    assert [entry.id for entry in stamped.entries] == before and len(set(before)) == 3


@pytest.mark.parametrize(
    "edit",
    [
        lambda document, entry: edits.set_text(document, entry, "New."),
        lambda document, entry: edits.set_heading(document, entry, date(2027, 1, 1), entry.label),
        lambda document, entry: edits.set_marks(document, [entry], kind="todo"),
        edits.portable,
    ],
)
def test_an_edit_makes_the_handle_of_a_dated_entry_its_id_and_stamps_no_other_text(edit):
    dated = Document("## 2026-03-02\nFact.\n")
    (entry,) = Document(edit(dated, dated.entries[0])).entries
    assert (entry.id, entry.has_id) == (dated.entries[0].id, True)
    for note in Document("## Boiler\nFact.\n"), Document("Fact.\n"):
        assert "^" not in edit(note, note.entries[0])


LINES = [f"## 2026-03-02 ^{ID}\nx", f"## a ^{OTHER}", "## 2026-03-02\nx", "```", "````", "~~~", "```a`", "x", "# T", ""]


@given(st.lists(st.sampled_from(LINES)))
def test_the_quick_scan_agrees_with_the_parser_and_no_two_entries_share_an_id(lines):
    document = Document("\n".join(lines))
    assert ids.written_in(document.text) == [entry.id for entry in document.entries if entry.has_id]
    assert len(document.by_id) == len(document.entries)


@pytest.mark.parametrize(
    ("when", "repeats", "since", "expected"),
    [
        ("2026-03-02", None, "2026-03-03", []),
        ("2026-03-02/2026-03-04", None, "2026-03-03", ["2026-03-02/2026-03-04"]),
        ("2026-03-02", "2 weeks", "2020-01-01", ["2026-03-02", "2026-03-16"]),
        ("2026-01-31", "monthly", "2026-02-01", ["2026-02-28", "2026-03-31"]),
        ("1984-02-29", "yearly", "2027-01-01", ["2027-02-28", "2028-02-29"]),
        ("9999-12-31", "daily", "2027-01-01", ["9999-12-31"]),
    ],
)
def test_days_come_round(when, repeats, since, expected):
    times = schedule.occurrences(schedule.parse_when(when), repeats, date.fromisoformat(since))
    assert [schedule.format_when(time) for time in islice(times, 2)] == expected


@given(st.lists(st.sampled_from(LINES)), st.lists(st.sampled_from([*LINES, f"## b ^{ids.handle(DAY, 'x')}", "---"])))
def test_a_long_text_that_was_appended_to_reads_as_if_it_were_parsed_afresh(start, more):
    before = "\n".join([f"## 2026-01-01\n{'long ' * 4000}", *start, ""])
    after = before + "\n".join([*more, ""])
    assert Document(before).entries
    resumed = Document(after)
    read = resumed.entries, resumed.outline
    document_module._lately_parsed.clear()
    assert read == (Document(after).entries, Document(after).outline)
