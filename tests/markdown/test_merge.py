import pytest
from hypothesis import given
from hypothesis import strategies as st

from memfabric.markdown.document import Document
from memfabric.markdown.merge import Conflict, Merged, merge

PETS = "# Pets\n\n## 2026-03-01\nRex is 3.\n\n## 2026-03-02\nTom is a cat.\n"
NOTE = "---\ndescription: Shopping\ntags:\n  - home\n---\n# List\n\n- milk\n- eggs\n- tea\n\n## Later\nnails\nglue\n"


def added(text, words, day="2026-03-05"):
    return f"{text}\n## {day}\n{words}\n"


def either_way(base, ours, theirs, **options):
    merged = merge(base, ours, theirs, **options)
    assert merged.text == merge(base, theirs, ours, **options).text
    return merged


@st.composite
def versions(draw):
    """A text and two edits of it, with the words that each side wrote."""
    kinds = ["## 2026-03-01\n{}", "## 2026-03-02\n{}\n\nmore", "## undated\n{}", "{}", "# {}", "## Plan\n```\n{}\n```"]
    block = st.sampled_from(kinds)
    base = [kind.format(f"old{n}x") for n, kind in enumerate(draw(st.lists(block, max_size=6)))]

    def written(blocks):
        newline = draw(st.sampled_from(["\n", "\n", "\r\n"]))
        header = draw(st.sampled_from(["", "", "---\ndescription: A\n---\n", "\ufeff---\npinned: true\n---\n"]))
        return (header + "\n\n".join(blocks) + draw(st.sampled_from(["\n", "", "\n\n"]))).replace("\n", newline)

    def edited(side):
        blocks = list(base)
        for n, step in enumerate(draw(st.lists(st.sampled_from("aasdcmr"), max_size=4))):
            at = draw(st.integers(0, len(blocks)))
            if step in "as":
                blocks.insert(at, draw(block).format(f"{side if step == 'a' else 'same'}{n}x"))
            elif at < len(blocks):
                taken = blocks.pop(at)
                if step == "c":
                    blocks.insert(at, taken.replace("old", f"{side}fix"))
                elif step == "r":
                    blocks.insert(at, taken.replace("-01\n", "-01 (superseded 2026-04-01)\n"))
                elif step == "m":
                    blocks.append(taken)
        return written(blocks)

    return written(base), edited("our"), edited("their")


def entries(text):
    return {(entry.content, entry.date, entry.superseded) for entry in Document(text).entries}


@given(versions())
def test_merging_with_an_unchanged_side_gives_the_other(texts):
    base, ours, _ = texts
    assert merge(base, ours, base).text == merge(base, base, ours).text == ours


@given(versions())
def test_a_side_that_changed_only_the_header_leaves_the_other_body_byte_for_byte(texts):
    base, ours = (text[Document(text).header.end :].replace("\r", "") for text in texts[:2])
    header = "---\npinned: true\n---\n"
    assert merge(base, ours, header + base).text == header + ours


@given(versions())
def test_no_entry_that_either_side_added_is_lost(texts):
    base, ours, theirs = texts
    merged = merge(base, ours, theirs).text
    old = {entry.content for entry in Document(base).entries}
    for entry in Document(ours).entries + Document(theirs).entries:
        if entry.content not in old and entry.has_heading and not entry.label:
            assert (entry.content, entry.date, entry.superseded) in entries(merged)
    assert {word for word in f"{ours} {theirs}".split() if word.endswith("x")} - set(base.split()) <= set(
        merged.split()
    )


@given(versions())
def test_the_set_of_entries_does_not_depend_on_which_side_is_which(texts):
    base, ours, theirs = texts
    assert entries(merge(base, ours, theirs).text) == entries(merge(base, theirs, ours).text)


def test_additions_are_kept_in_order_of_date_and_the_same_one_once():
    ours = added(added(added(PETS, "Same."), "Fish.", "2026-03-06"), "Newt.", "2026-03-09")
    theirs = added(added(PETS, "Same."), "Bird.", "2026-03-07")
    merged = either_way(PETS, ours, theirs)
    assert [entry.text for entry in Document(merged.text).entries][2:] == ["Same.", "Fish.", "Bird.", "Newt."]
    assert not merged.conflicts


def test_entries_that_differ_only_in_case_are_two():
    text = either_way(PETS, added(PETS, "5 mW"), added(PETS, "5 MW")).text
    assert text == added(added(PETS, "5 MW"), "5 mW")


def test_changes_to_different_entries_both_take_effect():
    forgotten = "# Pets\n\n## 2026-03-01\nRex is 3.\n"
    assert either_way(PETS, PETS.replace("is 3", "is 4"), forgotten).text == forgotten.replace("is 3", "is 4")


def test_two_corrections_of_one_entry_are_a_conflict_that_the_caller_settles():
    ours, theirs = PETS.replace("is 3", "is 4"), PETS.replace("is 3", "is 5")
    heading = "## 2026-03-01\nRex is"
    assert merge(PETS, ours, theirs).conflicts == (Conflict(0, "entry", *(f"{heading} {n}." for n in (3, 4, 5))),)
    assert merge(PETS, ours, theirs, keep="ours", mark=True).text == ours
    assert merge(PETS, ours, theirs, keep=lambda conflict: "theirs").text == theirs
    both = "## 2026-03-01 (conflict)\nRex is 4.\n\n## 2026-03-01 (conflict)\nRex is 5."
    assert either_way(PETS, ours, theirs, mark=True).text == PETS.replace(f"{heading} 3.", both)


def test_a_correction_survives_forgetting_but_a_mark_does_not():
    forgotten = PETS.replace("## 2026-03-01\nRex is 3.\n\n", "")
    assert "(conflict)\nRex is 4." in either_way(PETS, PETS.replace("is 3", "is 4"), forgotten, mark=True).text
    superseded = PETS.replace("03-01", "03-01 (superseded 2026-04-01)")
    assert either_way(PETS, superseded, forgotten).text == forgotten


def test_a_correction_is_paired_with_the_entry_of_its_day_that_it_is_most_like():
    base = PETS.replace("03-02", "03-01")
    forgotten = base.replace("## 2026-03-01\nRex is 3.\n\n", "")
    corrected = forgotten.replace("a cat", "a black cat")
    assert either_way(base, corrected, forgotten, mark=True).text == corrected


def test_an_entry_known_to_be_new_is_not_taken_for_a_correction():
    replaced, forgotten = PETS.replace("Tom is a cat.", "Fish."), PETS.replace("\n## 2026-03-02\nTom is a cat.\n", "")
    assert merge(PETS, replaced, forgotten).conflicts
    assert either_way(PETS, replaced, forgotten, additions={"Fish."}) == Merged(replaced)


def test_hand_written_text_is_merged_by_lines_and_the_header_by_fields():
    ours = NOTE.replace("milk", "oat milk").replace("Shopping", "Errands").replace("glue", "glue\ntape")
    theirs = NOTE.replace("eggs", "6 eggs").replace("  - home\n", "  - home\npinned: true\n").replace("nails\n", "")
    expected = ours.replace("eggs", "6 eggs").replace("  - home\n", "  - home\npinned: true\n").replace("nails\n", "")
    assert either_way(NOTE, ours, theirs).text == expected


def test_a_line_that_both_changed_is_kept_twice_in_one_marked_entry():
    merged = either_way(NOTE, NOTE.replace("nails", "20 nails"), NOTE.replace("nails", "30 nails"), mark=True)
    assert merged.text.endswith("## Later (conflict)\n20 nails\n30 nails\nglue\n")
    assert merged.conflicts[0].kind == "line"


def test_a_field_that_both_changed_keeps_theirs_as_a_comment_and_a_list_takes_both_items():
    ours = NOTE.replace("Shopping", "Errands").replace("home\n", "home\n  - a\n")
    merged = merge(NOTE, ours, NOTE.replace("Shopping", "Food").replace("home\n", "home\n  - b\n"))
    assert merged.text.startswith("---\ndescription: Errands\n# description: Food\ntags:\n  - home\n  - a\n  - b\n---")


@pytest.mark.parametrize("saved", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text])
def test_an_editors_way_of_saving_is_no_conflict(saved):
    assert either_way(PETS, saved(PETS), added(PETS, "Fish.")).text == saved(added(PETS, "Fish."))


def test_an_open_fence_does_not_swallow_the_other_sides_entry():
    merged = either_way(PETS, added(PETS, "```\ncode"), added(PETS, "Fish.", "2026-03-06"))
    assert Document(merged.text).entries[-1].text == "Fish."


def test_a_header_that_ends_in_dots_is_merged_by_fields():
    base = "---\na: 1\nb: 1\n...\nText.\n"
    assert either_way(base, base.replace("a: 1", "a: 2"), base.replace("b: 1", "b: 2")).text == base.replace("1", "2")
