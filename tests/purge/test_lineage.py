"""Rewriting deltas edit by edit gives what cleaning every whole version would."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfabric.markdown.parts import all_items, parts
from memfabric.purge.cutting import Cutter
from memfabric.purge.hunks import Version
from memfabric.purge.lineage import Walk, cleaned
from memfabric.purge.phrase import Phrase
from memfabric.store.history import delta

LINES = ["", "", "# Title", "## 2026-01-02", "## 2026-01-03 (superseded 2026-02-01)", "## People", "```", "---"]
LINES += ["tags: [a, b]", "- an item of a list", "  - under it", "A plain line of text.", "| a | b |", "\ufeff"]
SECRETS = ["The code is zorblax, mind.", "- zorblax is an item too", "zorblax"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("memfabric.purge.hunks._BLOCK", 2)


@st.composite
def histories(draw, lines):
    """The versions of a file, the newest first."""
    rows, row = [], []
    for _ in range(draw(st.integers(2, 6))):
        for _ in range(draw(st.integers(1, 2))):
            start = draw(st.one_of(st.just(len(row)), st.integers(0, len(row))))
            row = row[:start] + draw(st.lists(lines, max_size=8)) + row[start + draw(st.integers(0, 2)) :]
        rows.append(row)
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    return [newline.join(row) + draw(st.sampled_from([newline, newline, ""])) for row in reversed(rows)]


@settings(max_examples=150)
@given(histories(st.sampled_from(LINES)))
def test_hunks_lead_to_each_earlier_version_and_pieces_lose_no_character(versions):
    version = Version(parts(versions[0]))
    for newer, older in itertools.pairwise(versions):
        hunks = version.hunks(delta.delta(newer, older))
        assert delta.apply(newer, version.delta(hunks)) == older
        version.go_back(hunks)
        assert "".join(version.parts) == "".join(item.text for item in all_items(older)) == older


@settings(max_examples=150)
@given(histories(st.sampled_from(LINES + SECRETS)), st.booleans())
def test_no_version_keeps_the_phrase_and_the_new_deltas_hold(versions, whole):
    walk = Walk(Cutter([Phrase("zorblax")], whole), versions[0])
    text = walk.text
    for newer, older in itertools.pairwise(versions):
        back = delta.delta(newer, older)
        text = delta.apply(text, walk.back(back).back or back)
        assert text == walk.text and "zorblax" not in text


@settings(max_examples=100)
@given(histories(st.sampled_from(["", "\n## 2026-01-02\nA fact.", "\n## 2026-01-03\nCode zorblax, mind.", "- item"])))
def test_a_cut_changes_each_version_as_it_would_alone(versions):
    cutter = Cutter([Phrase("zorblax")])
    walk = Walk(cutter, versions[0])
    for newer, older in itertools.pairwise(versions):
        walk.back(delta.delta(newer, older))
        assert walk.text == cleaned(cutter, older) == older.replace("zorblax", "")
