import re
import shutil
import subprocess
from collections import Counter
from random import Random

import pytest

from memfabric.markdown import conflicts
from memfabric.markdown.document import Document
from memfabric.markdown.merge import Conflict, merge
from tests.markdown.merge.notes import three_versions

NOTE = "---\ndescription: Shopping\ntags:\n  - home\n---\n# List\n\n- milk\n- eggs\n- tea\n\n## Later\nnails\nglue\n"
SEEDS = range(400)


def either_way(base, ours, theirs):
    merged = merge(base, ours, theirs, mark=True)
    assert merged.text == merge(base, theirs, ours, mark=True).text
    return merged.text


def words(text):
    return Counter(re.findall(r"[a-z]+\d+x", text))


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_merge_that_is_clean_for_git_gives_the_same_text(tmp_path):
    compared = 0
    for seed in SEEDS:
        base, ours, theirs = three_versions(Random(seed))
        for name, text in ("base", base), ("ours", ours), ("theirs", theirs):
            (tmp_path / name).write_bytes(text.encode())
        git = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=tmp_path, capture_output=True)
        removed = words(base) - (words(ours) & words(theirs))  # In git, a move outlives a removal.
        if git.returncode == 0 and not removed & words(git.stdout.decode()):
            compared += 1
            merged = merge(base, ours, theirs, mark=True)
            assert (merged.text, merged.conflicts) == (git.stdout.decode(), ()), seed
    assert compared > len(SEEDS) / 3


def test_no_merge_loses_a_new_line_or_doubles_one_or_brings_one_back():
    for seed in SEEDS:
        texts = three_versions(Random(seed))
        merged = merge(*texts, mark=True)
        base, ours, theirs = map(words, texts)
        expected = (ours - base) + (theirs - base) + (ours & theirs)
        unmarked = words("\n".join(line for line in merged.text.splitlines() if not conflicts.is_marked(line)))
        assert not expected - words(merged.text), seed
        assert not unmarked - expected, seed
        assert bool(merged.conflicts) == conflicts.has_any(Document(merged.text)), seed
        assert not Document(merged.text).outline.open_fence, seed


def test_merging_with_an_unchanged_side_gives_the_other():
    for seed in SEEDS:
        base, ours, _ = three_versions(Random(seed))
        assert merge(base, ours, base).text == merge(base, base, ours).text == ours
        body = ours[Document(ours).header.end :]
        header = "---\npinned: true\n---\n"
        assert (
            merge(base[Document(base).header.end :], body, header + base[Document(base).header.end :]).text
            == header + body
        )


def test_a_text_merged_with_a_copy_that_has_no_base_keeps_every_line():
    for seed in SEEDS:
        _, ours, theirs = three_versions(Random(seed))
        assert words(merge("", ours, theirs).text).keys() == (words(ours) | words(theirs)).keys(), seed


def test_changes_to_neighbouring_lines_both_take_effect():
    ours = NOTE.replace("milk", "oat milk").replace("Shopping", "Errands").replace("glue", "glue\ntape")
    theirs = NOTE.replace("eggs", "butter").replace("  - home\n", "  - home\npinned: true\n").replace("nails\n", "")
    expected = ours.replace("eggs", "butter").replace("  - home\n", "  - home\npinned: true\n").replace("nails\n", "")
    assert either_way(NOTE, ours, theirs) == expected


def test_a_line_that_both_changed_is_kept_twice_as_a_pair():
    merged = merge(NOTE, NOTE.replace("nails", "20 nails"), NOTE.replace("nails", "screws"), mark=True)
    assert merged.text.endswith("## Later\nscrews (conflict 1a)\n20 nails (conflict 1b)\nglue\n")
    assert merged.conflicts == (Conflict(0, "line", "nails", "20 nails", "screws"),)


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_the_caller_can_choose_one_side(side):
    sides = {"ours": NOTE.replace("- eggs\n- tea", "- soap"), "theirs": NOTE.replace("eggs", "butter")}
    assert merge(NOTE, *sides.values(), keep=side, mark=True).text == sides[side]


def test_two_titles_are_a_conflict():
    base = "# Budget\n\nRent is 1200.\n"
    merged = merge(base, base.replace("Budget", "Money"), base.replace("Budget", "Budget 2026"), mark=True)
    assert merged.text == "# Budget 2026 (conflict 1a)\n# Money (conflict 1b)\n\nRent is 1200.\n"


def test_only_the_line_that_one_side_removed_and_the_other_extended_is_marked():
    base = "- tent\n- lantern\n- stove\n"
    extended = "- tent\n- lantern, with batteries\n- rope\n- stove\n"
    assert either_way(base, "- tent\n- stove\n", extended) == extended.replace("batteries", "batteries (conflict 1)")


def test_a_child_stays_under_its_own_parent():
    base = "- Anna\n  - likes tea\n"
    merged = either_way(base, f"{base}  - allergic to nuts\n", f"{base}- Bob\n")
    assert merged == f"{base}  - allergic to nuts\n- Bob\n"


def test_a_line_stays_under_its_own_heading():
    base = "## Anna\nLikes tea.\n"
    assert either_way(base, f"{base}Has a cat.\n", f"{base}\n## Bob\nTall.\n") == f"{base}Has a cat.\n\n## Bob\nTall.\n"


def test_an_addition_under_a_parent_that_was_removed_keeps_that_parent_as_a_conflict():
    base = "- Anna\n  - likes tea\n- Bob\n  - tall\n"
    merged = either_way(base, f"{base}  - allergic to nuts\n", "- Anna\n  - likes tea\n")
    assert merged == "- Anna\n  - likes tea\n- Bob (conflict 1)\n  - allergic to nuts (conflict 1)\n"


def test_a_title_stays_the_first_line():
    assert merge("", "Tall.\n", "# Anna\n\n## Pets\nA cat.\n").text == "# Anna\n\nTall.\n\n## Pets\nA cat.\n"


def test_the_same_child_of_two_new_parents_stays_under_both():
    base = "- Anna\n"
    merged = merge(base, f"{base}- Bob\n  - vegan\n- Dee\n", f"{base}- Dee\n- Cy\n  - vegan\n").text
    assert merged == f"{base}- Bob\n  - vegan\n- Dee\n- Cy\n  - vegan\n"


@pytest.mark.parametrize("heading", ["", "## Wallet\n", "## 2026-03-01\n", "## 2026-03-01 ^m-aaaaaaaaaa\n"])
def test_a_line_that_was_removed_does_not_come_back_under_a_new_heading(heading):
    base = f"# Notes\n\n{heading}- cash\n- card ends 4471\n- PIN is 9912\n"
    split = base.replace("- card", "\n## Card\n- card")
    assert either_way(base, split, base.replace("- PIN is 9912\n", "")) == split.replace("- PIN is 9912\n", "")


def test_changes_to_one_code_block_give_one_block():
    base = "```sh\nexport KEY=abc\nmake all\n```\n"
    assert (
        either_way(base, base.replace("export KEY=abc\n", ""), base.replace("all", "test")) == "```sh\nmake test\n```\n"
    )


def test_a_changed_line_of_a_removed_code_block_stays_in_a_block():
    base = "Run:\n\n```sh\ncd app\nmake all\n```\n\nDone.\n"
    merged = either_way(base, "Run:\n\nDone.\n", base.replace("all", "test"))
    assert merged == "Run:\n\n```sh\nmake test (conflict 1)\n```\n\nDone.\n"


def test_two_code_blocks_added_in_one_place_stay_two():
    merged = merge("Run:\n", "Run:\n\n```\nmake\n```\n", "Run:\n\n```\nls\n```\n").text
    assert merged == "Run:\n\n```\nls\n```\n\n```\nmake\n```\n"


@pytest.mark.parametrize(
    ("base", "superseded", "forgotten"),
    [
        ("Tall.\n\nHas HIV.\n", "Tall.\n\nHas HIV.\n(superseded 2026-04-01)\n", "Tall.\n"),
        ("Tall.\n\n## Health\nHas HIV.\n", "Tall.\n\n## Health (superseded 2026-04-01)\nHas HIV.\n", "Tall.\n"),
        ("- tall\n- has HIV\n", "- tall\n\n- has HIV\n(superseded 2026-04-01)\n", "- tall\n"),
    ],
)
def test_text_without_an_id_that_was_forgotten_does_not_return_as_superseded(base, superseded, forgotten):
    assert either_way(base, superseded, forgotten) == forgotten


def test_a_conflict_that_each_side_settled_its_own_way_is_open_again():
    base = "# Rules\n\n- Be brief (conflict 1a)\n- Be thorough (conflict 1b)\n"
    assert either_way(base, "# Rules\n\n- Be brief\n", "# Rules\n\n- Be thorough\n") == base


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("tags: [garden]", "tags: [garden, tulips]", "tags: [garden, seeds]", "tags: [garden, seeds, tulips]"),
        ("tags: [a, b]", "tags: [b]", "tags: [a, b, c]", "tags: [b, c]"),
        ("tags: a", "tags: a, b", "tags:\n  - a\n  - c", "tags:\n  - a\n  - c\n  - b"),
        ("by:\n- x", "by:\n- x\n- y  # why", "by:\n- x\n- z", "by:\n- x\n- z\n- y\n# why"),
        ("a: 1", 'a: 1\nsee: ["[[Rao, A]]"]', "a: 1\nsee: [b]", 'a: 1\nsee: [b, "[[Rao, A]]"]'),
    ],
)
def test_a_list_in_a_header_merges_by_items(base, ours, theirs, expected):
    merged = merge(*(f"---\n{each}\n---\nText.\n" for each in (base, ours, theirs)), mark=True)
    assert (merged.text, merged.conflicts) == (f"---\n{expected}\n---\nText.\n", ())


def test_the_tags_of_a_logseq_page_merge_by_items():
    page = "tags:: garden{}\n\n- Dig.\n"
    merged = merge(page.format(""), page.format(", tulips"), page.format(", [[Seeds, old]]"))
    assert merged.text == page.format(", [[Seeds, old]], tulips")


def test_a_field_that_both_changed_keeps_ours_as_a_marked_comment():
    merged = merge(NOTE, NOTE.replace("Shopping", "Errands"), NOTE.replace("Shopping", "Food"), mark=True)
    assert merged.text.startswith("---\ndescription: Food\n# description: Errands (conflict 1b)\ntags:")
    assert Document(merged.text).header.description == "Food"


def test_a_header_that_ends_in_dots_is_merged_by_fields():
    base = "---\na: 1\nb: 1\n...\nText.\n"
    assert either_way(base, base.replace("a: 1", "a: 2"), base.replace("b: 1", "b: 2")) == base.replace("1", "2")


def test_an_editors_line_ends_are_no_conflict():
    assert either_way(NOTE, NOTE.replace("\n", "\r\n"), f"{NOTE}tape\n") == f"{NOTE}tape\n".replace("\n", "\r\n")


def test_a_missing_last_line_end_is_no_conflict():
    assert merge("a\nb", "a\nb\nc", "a\nb\nd\n").text == "a\nb\nd\nc\n"


@pytest.mark.parametrize(
    "ours", ["- Anna\n  - likes figs\n- Cleo\n", "- Anna\n  - likes tea\n  - likes figs\n- Cleo\n"]
)
def test_a_child_stays_with_its_parent_when_the_other_side_puts_a_new_item_in_the_place_of_a_child(ours):
    base, theirs = "- Anna\n  - likes tea\n- Cleo\n", "- Anna\n- Bob\n  - has a cat\n- Cleo\n"
    for sides in (ours, theirs), (theirs, ours):
        assert merge(base, *sides).text == "- Anna\n  - likes figs\n- Bob\n  - has a cat\n- Cleo\n"


LIST = "- milk\n- eggs\n- PIN 4471\n- bread\n- jam\n- tea\n"
SHORTER = LIST.replace("- PIN 4471\n", "")


@pytest.mark.parametrize("heading", ["", "## 2026-01-01\n", "## 2026-01-01 ^m-abcdefghjk\n"])
@pytest.mark.parametrize(
    "moved", ["- PIN 4471", "  - PIN 4471", "* PIN 4471", "\nPIN 4471", "\n## Card\n- PIN 4471", "1. PIN 4471  "]
)
def test_a_line_that_one_side_moved_and_the_other_removed_is_gone(heading, moved):
    base, mover, remover = (f"# Notes\n\n{heading}{text}" for text in (LIST, f"{SHORTER}{moved}\n", SHORTER))

    for merged in merge(base, mover, remover), merge(base, remover, mover):
        assert "4471" not in merged.text and SHORTER in merged.text and not merged.conflicts


def test_a_line_that_was_moved_to_another_entry_and_removed_is_gone():
    note = "## 2026-01-01 ^m-abcdefghjk\n{}\n## 2026-01-02 ^m-bbcdefghjk\n- Visa\n{}".format

    assert merge(note(LIST, ""), note(SHORTER, "- PIN 4471\n"), note(SHORTER, "")).text == note(SHORTER, "")


def test_a_line_that_one_side_moved_and_the_other_indented_stays():
    moved, indented = f"{SHORTER}- PIN 4471\n", LIST.replace("- PIN", "  - PIN")

    assert merge(LIST, moved, indented).text.count("4471") == merge(LIST, indented, moved).text.count("4471") == 1


def test_a_line_that_one_side_only_marked_does_not_outlive_the_others_rewriting():
    base, marked = "- Anna\n  - likes tea\n- Cleo\n", "- Anna\n  - likes tea (conflict 1)\n- Cleo\n"
    text = merge(base, "- Anna\n  - has figs\n  - owns a boat\n- Cleo\n", marked, mark=True).text
    assert "tea" not in text and "figs" in text and "boat" in text


@pytest.mark.parametrize("other_child", ["", "  - plays chess\n"])
def test_a_child_keeps_its_parent_when_both_sides_rewrote_the_lines_around_it(other_child):
    base, start = "- Old\n  - one\n  - two\n  - three\n  - four\n  - five\n  - six\n", "- Anna\n  - likes tea\n"
    sides = f"{start}  - allergic to nuts\n- Bob\n  - tall\n", f"{start}{other_child}- Cleo\n  - short\n"
    for ours, theirs in sides, sides[::-1]:
        text = conflicts.unmarked(merge(base, ours, theirs, mark=True).text)
        children = {item.partition("\n")[0]: item for item in f"\n{text}".split("\n- ")}
        assert "nuts" in children["Anna"] and other_child.strip() in children["Anna"]
        assert "tall" in children["Bob"] and "short" in children["Cleo"]


def test_a_child_that_replaces_a_heading_does_not_go_to_the_other_sides_new_item():
    base, child, item = (
        "- Anna\n\n# Old\n\nTall.\n",
        "- Anna\n  - likes figs\n\nTall.\n",
        "- Anna\n- Bob\n\n# Old\n\nTall.\n",
    )
    assert either_way(base, child, item) == "- Anna\n  - likes figs\n- Bob\n\nTall.\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("- a\n- tea\n", "- a\n  - tea\n", "- a\n- tea, green\n", "- a\n  - tea, green\n"),
        ("- a\n- tea\n", "- a\n- jam\n", "- a\n- jam\n- figs\n", "- a\n- jam\n- figs\n"),
        ("## Plan\nDig.\n", "## Plan B\nDig.\n", "## Plan (todo)\nDig.\n", "## Plan B (todo)\nDig.\n"),
        ("- a\n- tea (conflict 1)\n", "- a\n- tea\n", "- a\n- tea, green (conflict 1)\n", "- a\n- tea, green\n"),
    ],
    ids=["indentation and words", "the same change and more", "a heading's words and marks", "a mark and words"],
)
def test_two_changes_to_one_line_that_go_together_both_take_effect(base, ours, theirs, expected):
    assert either_way(base, ours, theirs) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "keep", "expected"),
    [
        ("a: 2\n", "a: 3\n", "ours", "a: 2\n"),
        ("a: 2\n", "a: 3\n", "theirs", "a: 3\n"),
        ("a: 2\n", "", "both", "a: 2\n"),
        ("a: two\n", 'a: "two"\n', "both", 'a: "two"\n'),
    ],
)
def test_what_is_kept_of_a_field_that_both_sides_changed(ours, theirs, keep, expected):
    note = "---\n{}b: 1\n---\nText.\n".format
    assert merge(note("a: 1\n"), note(ours), note(theirs), keep=keep).text == note(expected)


def test_a_long_list_that_was_shuffled_keeps_each_line_once():
    lines = [f"- item{number}x\n" for number in range(1500)]
    base, shuffled = "".join(lines), "".join(Random(0).sample(lines, len(lines)))
    assert words(merge(base, shuffled, f"- new0x\n{base}").text) == words(f"{base} new0x")


def test_a_new_parent_in_the_middle_of_a_conflict_keeps_its_children():
    base = "- Ann\n  - tea\n  - jam\n"
    one = "- Bea\n\n## Later\n- Cy\n  - tea daily\n  - figs\n"
    other = "- Dan\n  - oats\n- Eve\n  - rye\n- Flo\n"
    for ours, theirs in (one, other), (other, one):
        merged = conflicts.unmarked(merge(base, ours, theirs, mark=True).text)
        assert "- Cy\n  - tea daily\n  - figs\n" in merged and "- Eve\n  - rye\n" in merged


@pytest.mark.parametrize("heading", ["{}\n----\n", "{}\n====\n", "**{}**\n", "__{}__:\n"])
def test_an_addition_stays_under_a_heading_that_is_underlined_or_bold(heading):
    base, bob = heading.format("Anna") + "Tea.\n", "\n" + heading.format("Bob") + "Coffee.\n"
    allergy = base + "\nAllergic to nuts.\n"
    assert merge(base, allergy, base + bob).text == merge(base, base + bob, allergy).text == allergy + bob


@pytest.mark.parametrize(
    ("base", "shorter", "changed", "left"),
    [
        ("1. a\n2. secret\n", "1. a\n", "1. new\n2. a\n3. secret\n", ["new", "a"]),
        ("- a\n- secret\n- c\n", "- a\n- c\n", "* a\n* secret\n* c\n", ["a", "c"]),
    ],
)
def test_a_new_number_or_bullet_does_not_keep_an_item_that_the_other_side_removed(base, shorter, changed, left):
    for merged in merge(base, shorter, changed), merge(base, changed, shorter):
        assert merged.text.split()[1::2] == left and not merged.conflicts


def test_two_new_numbers_for_a_line_are_a_conflict_as_they_may_be_days():
    assert merge("3. Mai Zahnarzt\n", "4. Mai Zahnarzt\n", "5. Mai Zahnarzt\n").conflicts


def test_a_bold_line_is_a_heading_with_no_blank_line_before_it():
    base, bob, allergy = "**Anna**\nTea.\n", "**Bob**\nCoffee.\n", "Allergic to nuts.\n"
    assert merge(base, base + allergy, base + bob).text == base + allergy + bob


@pytest.mark.parametrize(
    ("ours", "theirs", "result"),
    [
        ("- Rent 1300 (conflict 1a)\n", "- Rent 1350\n- Rent 1400 (conflict 1b)\n", "- Rent 1350\n"),
        ("- Rent 1300 (conflict 1a)\n", "", ""),
    ],
)
def test_a_wording_that_kept_its_mark_is_not_chosen_if_its_rival_was_changed_or_both_went(ours, theirs, result):
    base = "- Rent 1300 (conflict 1a)\n- Rent 1400 (conflict 1b)\n"
    texts = (f"- Gas 9\n{text}- Tea\n" for text in (base, ours, theirs))
    assert merge(*texts, mark=True).text == f"- Gas 9\n{result}- Tea\n"


@pytest.mark.parametrize("keeps_others", [True, False])
def test_a_line_that_one_side_moved_and_the_other_marked_as_a_conflict_stays_once(keeps_others):
    others = "- milk\n- eggs\n- tea\n"
    base, moved = f"- rope\n{others}", f"{others}\n# Later\n\n- rope\n"
    marked = f"- rope (conflict 1)\n{others}" if keeps_others else "- rope (conflict 1)\n"
    for ours, theirs in (marked, moved), (moved, marked):
        assert merge(base, ours, theirs, mark=True).text.count("rope") == 1


@pytest.mark.parametrize("new_items", ["", "  - likes tea\n  - has a dog\n"])
def test_an_added_item_keeps_its_parent_though_the_other_side_rewrote_the_lines_around_it(new_items):
    base = "# People\n\n- Ann\n  - plays chess\n\n# Later\n"
    added = base.replace("chess\n", "chess\n  - allergic to nuts\n")
    rewritten = f"# People\n\n- Ann\n{new_items}- Bob\n  - drives\n"
    assert either_way(base, added, rewritten) == rewritten.replace("- Bob", "  - allergic to nuts\n- Bob")
