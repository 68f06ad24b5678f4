import pytest

from memfabric.markdown import conflicts
from memfabric.markdown.document import Document

LINES = "# Money (conflict 1a)\n# Budget (conflict 1b)\n\n- tent\n- lantern (conflict 2) ^block\n"
ENTRIES = (
    "## 2026-03-01 (conflict with ^m-bbbbbbbbb0) ^m-aaaaaaaaaa\nRent is 1300.\n\n"
    "## 2026-03-01 (conflict with ^m-aaaaaaaaaa) ^m-bbbbbbbbb0\nRent is 1400.\n"
)
FIELD = "---\ndescription: Food\n# description: Errands (conflict 1b)\n---\nText.\n"


def settled(text, key, keep):
    document = Document(text)
    return conflicts.settle(document, next(pair for pair in conflicts.find(document) if pair.key == key), keep)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "key", "keep", "expected"),
    [
        (LINES, "1", 1, "# Budget\n\n- tent\n- lantern (conflict 2) ^block\n"),
        (LINES, "2", 0, LINES.replace(" (conflict 2)", "")),
        (LINES, "2", None, LINES.replace("- lantern (conflict 2) ^block\n", "")),
        (ENTRIES, "m-aaaaaaaaaa", 1, "## 2026-03-01 ^m-bbbbbbbbb0\nRent is 1400.\n"),
        (FIELD, "1", 0, "---\ndescription: Food\n---\nText.\n"),
        (FIELD, "1", 1, "---\ndescription: Errands\n---\nText.\n"),
        ("Tall.\n\n## 2026-03-01\nParis. (conflict 1)\n", "1", None, "Tall.\n"),
    ],
)
def test_settling_removes_the_other_wording_and_nothing_else(text, key, keep, expected, newline):
    assert settled(text.replace("\n", newline), key, keep).lstrip() == expected.replace("\n", newline)


def test_the_bare_marks_of_an_earlier_release_are_settled_one_by_one():
    text = "## 2026-03-01 (conflict)\nRent is 1300.\n\n## 2026-03-01 (conflict)\nRent is 1400.\n"
    first, second = conflicts.find(Document(text))
    assert settled(text, first.key, 0) == text.replace(" (conflict)", "", 1)
    assert settled(text, second.key, None) == "## 2026-03-01 (conflict)\nRent is 1300.\n"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (ENTRIES, "1400", "1450"),
        (ENTRIES, "01 (conflict with ^m-a", "01 (superseded) (conflict with ^m-a"),
        ("- Be brief (conflict 1a)\n- Be thorough (conflict 1b)\n", "- Be thorough (conflict 1b)\n", ""),
        (FIELD, "Food", "Shopping"),
    ],
)
def test_a_mark_does_not_outlive_the_fix(text, old, new):
    assert "conflict" not in conflicts.settle_edited(Document(text), text.replace(old, new))


def test_an_edit_elsewhere_leaves_a_conflict_open():
    edited = LINES.replace("tent", "stove")
    assert conflicts.settle_edited(Document(LINES), edited) == edited


def test_an_edit_settles_its_own_conflict_and_not_the_one_beside_it():
    text = f"{ENTRIES}\n{ENTRIES.replace('aaaa', 'cccc').replace('bbbb', 'dddd').replace('Rent', 'Parking')}"
    settled = Document(conflicts.settle_edited(Document(text), text.replace("Rent is 1400", "Rent is 1450")))
    assert [entry.text for entry in settled.entries if entry.conflict] == ["Parking is 1300.", "Parking is 1400."]


def test_confirming_one_wording_leaves_the_other_marked():
    document = Document(LINES)
    confirmed = conflicts.settle_edited(document, conflicts.confirm(document, 0, 5))
    assert confirmed == LINES.replace(" (conflict 1a)", "")
