"""Pins and rules are never cut from the listing without the writer being told."""

from dataclasses import replace

import pytest

CUT = "no longer fits in a listing"
HEADING = "## The user's own rules"


@pytest.fixture
def memory(memory):
    """It has a small opening, which a few pins fill."""
    memory.view = replace(memory.view, opening_characters=3000)
    return memory


def fill_profile(memory):
    for number in range(11):
        fact = "Allergic to peanuts." if number == 5 else f"A basic fact that must shape every answer, number {number}."
        assert not memory.remember("profile", fact, pinned=True).cut_pins


@pytest.mark.parametrize("name", ["a-diary", "the-diary"])
def test_a_short_pinned_file_is_not_cut_for_a_long_one_and_whoever_pins_is_told(ai, memory, files, name):
    fill_profile(memory)
    (files / f"{name}.md").write_text("".join(f"Day {number} was much like the last.\n\n" for number in range(350)))
    assert f"part or all of {name}." in ai.remember(filename=name, content="", pinned=True)
    listing = ai.list_memories()
    assert all(entry.text in listing for entry in memory.read("profile").entries)
    assert f"Pinned, {name} (read it for the rest)" in listing


def test_whoever_pushes_another_file_out_or_lengthens_a_pin_is_told(ai, memory):
    fill_profile(memory)
    assert CUT not in ai.remember(filename="home", content="Flat. " * 150, pinned=True)
    assert "part or all of " in ai.remember(filename="work", content="Busy. " * 150, pinned=True)
    assert CUT not in ai.remember(filename="work", content="", pinned=False)
    assert CUT in ai.update_memory(filename="profile", old_text="peanuts", content="peanuts, and more" * 60)


def test_the_writer_is_told_exactly_when_the_listing_leaves_something_out(ai, memory):
    said, told = [], set()
    for number in range(48):
        said.append(f"Fact {number}: {'word ' * (number % 7)}end.")
        is_told = bool(memory.remember(f"pin-{number % 4}", said[-1], pinned=True, expires="2027-01-01").cut_pins)
        opening = ai.list_memories()
        assert is_told == any(fact not in opening for fact in said)
        told.add(is_told)
    assert told == {False, True}


@pytest.mark.parametrize("where", ["top", "end", "middle"])
def test_the_newest_rule_is_not_the_one_cut_and_whoever_adds_it_is_told(ai, memory, where):
    old = [f"- Rule {number:02}: {'be careful ' * 8}always." for number in range(24)]
    assert "no longer" not in ai.edit_rules(old_text=HEADING, content="\n".join([HEADING, *old]))
    anchor = {"top": HEADING, "end": old[-1], "middle": old[6]}[where]
    new = "- Never save anything about my health, or about that of anyone in my family."
    reply = ai.edit_rules(old_text=anchor, content=f"{anchor}\n{new}")
    listing = ai.list_memories()
    cut = [rule for rule in old if rule not in listing]
    assert new in listing and f"({len(cut)} more" in listing
    assert "no longer all fit" in reply and cut[0][:10] in reply


def test_conflict_markers_are_a_problem_that_names_the_file_and_the_pin_holds(ai, memory, files):
    conflict = "<<<<<<< HEAD\ndescription: Basics\n=======\ndescription: About me\n>>>>>>> origin/main\n"
    (files / "profile.md").write_text(f"---\n{conflict}pinned: true\n---\n## 2026-01-01\nAllergic to peanuts.\n")
    assert "Pinned, profile:\n2026-01-01 Allergic to peanuts." in ai.list_memories()
    assert "profile.md holds git's conflict markers" in memory.status().problems[0]


def test_the_pin_holds_when_an_edit_makes_the_header_not_quite_yaml(ai):
    ai.remember(filename="plan", content="Sow beans.", description="Spring plan", pinned=True)
    ai.update_memory(filename="plan", old_text="description: Spring plan", content="description: Spring: plan")
    assert "Pinned, plan" in ai.list_memories() and "pinned, 1 shown above): Spring: plan" in ai.list_memories()


def test_an_edit_that_would_cost_the_pin_is_refused_unless_it_is_about_the_pin(ai):
    ai.remember(filename="plan", content="Sow beans.", description="Spring plan", pinned=True)
    for old, new in ("---\ndescription", "description"), ("Spring plan", "Spring\n---\nplan"):
        assert "lose its pin" in ai.refusal("update_memory", filename="plan", old_text=old, content=new)
    for content in "pinned: false", "":
        assert "no longer pinned" in ai.update_memory(filename="plan", old_text="pinned: true", content=content)
        ai.remember(filename="plan", content="", pinned=True)
