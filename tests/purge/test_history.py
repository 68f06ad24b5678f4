"""Rewriting a file's deltas section by section gives what cleaning every whole version would."""

import sqlite3
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric.markdown.parts import sections
from memfabric.purge import history
from memfabric.purge.phrase import Phrase
from memfabric.purge.redaction import Redaction
from memfabric.store.history import delta, ledger
from memfabric.store.history.renames import Stretch

LINES = ["", "", "# Title", "## 2026-01-02", "## 2026-01-03 (superseded 2026-02-01)", "## People", "```"]
LINES += ["## 2026-01-04 ^m-p4h8zc3n7a", "- an item of a list", "  - under it", "A plain line of text.", "| a | b |"]
LINES += ["The code is zorblax, mind.", "- zorblax is an item too", "zorblax"]


@st.composite
def histories(draw):
    """Draw the versions of a file, the oldest first."""
    rows, row = [], []
    for _ in range(draw(st.integers(2, 6))):
        for _ in range(draw(st.integers(1, 2))):
            start = draw(st.one_of(st.just(len(row)), st.integers(0, len(row))))
            added = draw(st.lists(st.sampled_from(LINES), max_size=10))
            row = row[:start] + added + row[start + draw(st.integers(0, 2)) :]
        rows.append(row)
    newline, header = draw(st.sampled_from(["\n", "\r\n"])), draw(st.sampled_from([[], ["---", "tags: [a]", "---"]]))
    return [newline.join(header + row) + draw(st.sampled_from([newline, newline, ""])) for row in rows]


def recorded(versions):
    db = sqlite3.connect(":memory:")
    db.executescript(
        "CREATE TABLE files (path PRIMARY KEY, version, text); CREATE TABLE edits (change, path, kind, back);"
        "CREATE TABLE holders (id, path, is_copy);"
        "CREATE TABLE changes (number, purged, irreversible)"
    )
    db.execute("INSERT INTO files VALUES ('a.md', '', ?)", versions[-1:])
    for number, (before, after) in enumerate(zip(["", *versions], versions, strict=False), 1):
        db.execute("INSERT INTO edits VALUES (?, 'a.md', 'changed', ?)", (number, delta.delta(after, before)))
    return closing(db)


@settings(max_examples=200)
@given(histories())
def test_every_section_of_every_version_is_found(versions):
    with recorded(versions) as db:
        found = set(history.all_sections(db, Stretch("a.md")))
    assert found == {section for version in versions for section in sections(version)}


@settings(max_examples=200)
@given(histories(), st.booleans(), st.frozensets(st.just("m-p4h8zc3n7a")))
def test_each_version_is_cleaned_as_it_would_be_alone(versions, whole, ids):
    clean = Redaction(Phrase("zorblax"), whole, ids).clean
    with recorded(versions) as db:
        history.rewrite(db, "a.md", clean)
        text = ledger.copy_of(db, "a.md")
        assert text == clean(versions[-1])
        for (_, _, back), older in zip(ledger.deltas(db, "a.md"), ["", *versions][-2::-1], strict=True):
            text = delta.apply(text, back)
            assert text == clean(older) and "zorblax" not in text


def test_a_correction_under_a_short_title_is_read_with_its_neighbours_only(memory):
    for number in range(12):
        memory.remember("log", f"Reading number {number} was taken.")
    change = memory.update("log", "Reading ten was skipped.", old_text="Reading number 10 was taken.").change

    step = memory.view.store.history.read(lambda db: next(history._steps_back(db, Stretch("log.md"))))

    assert step.change == change
    assert any("number 10" in section for section in step.older)
    assert len(step.older) <= 4
