import re

import pytest

from benchmarks.vault.following import call, follow, printed_plan
from memfabric import MemFabricError


def said(memory, name):
    return [entry.text for entry in memory.read(name).entries]


def kinds(memory):
    return [step.kind for step in memory.status().tidy_plan]


def test_the_plan_guesses_nothing_from_names_words_or_age(ai, memory):
    for name in "sarah-career", "sarah-job", "pets", "pet", "notes":
        memory.remember(name, "Planted tomatoes in the raised beds.", entry_date="2020-01-01")
    memory.remember("pets", "See [[sarah-career]] and ![[photo.png]].", expires="2020-02-01", entry_date="2020-01-01")
    assert kinds(memory) == [] and "Nothing needs tidying" in ai.get_status()
    assert "Tidying" not in ai.list_memories()


def test_a_plan_can_be_carried_out_as_written(ai, memory, files):
    memory.remember("vet", "Dr Okafor.")
    conflicted = memory.read("vet").text + "\n## 2026-03-03\nOpens at 8.\n"
    (files / "vet (Ana's conflicted copy 2026-03-03).md").write_text(conflicted)
    (files / "car.sync-conflict-20260303-101500-ABCDEFG.md").write_text("A Volvo.\n")
    (files / "car.sync-conflict-20260304-101500-ABCDEFG.md").write_text("A Volvo.\n\nIt is red.\n")
    assert "Tidying is due (a sync left a conflict copy)" in ai.list_memories()
    follow(memory)
    assert printed_plan(memory) == []
    assert {file.name: said(memory, file.name) for file in memory.list()} == {
        "car": ["A Volvo.", "It is red."],
        "vet": ["Dr Okafor.", "Opens at 8."],
    }


def test_a_step_that_needs_a_judgement_says_so_and_is_refused_as_printed(memory):
    for number in range(8):
        memory.remember("diary", f"Day {number}. " + "word " * 200)
    memory.remember("mario-career", "A chef.")
    memory.remember("pets", "See [[mario-carreer#2020]].")
    changes, steps = memory.changes(), printed_plan(memory)
    reasons = " | ".join(step.reason for step in steps)
    assert re.fullmatch(
        r"pets has the link \[\[mario-carreer#2020]].* mean mario-career.* \| diary has 8.\d KB.*", reasons
    )
    assert "files have grown large" in call(memory, "list_memories")
    for step in steps:
        assert step.needs_judgement
        with pytest.raises(MemFabricError):
            call(memory, step.tool, **step.arguments)
    assert memory.changes() == changes


@pytest.mark.parametrize(
    "link", ["![[Books.base]]", "[[Books.base#Read]]", "[[gone.drawio]]", "![[gone]]", "[[my best soup|cook.soup]]"]
)
def test_an_embed_an_attachment_or_a_link_in_dendrons_order_gets_no_step(memory, files, link):
    (files / "Books.base").write_text("views: []")
    (files / "cook.soup.md").write_text("Leeks.\n")
    memory.remember("reading", f"My list: {link}")
    assert kinds(memory) == []


def test_a_link_that_cannot_be_resolved_is_never_rewritten(memory, files):
    text = "Make [[my best soup|cook.soup]] or [[a stew|gone]], and ask [[Dr Okafor]]."
    (files / "cook.soup.md").write_text("Leeks.\n")
    memory.remember("dinner", text)
    assert follow(memory) == [] and kinds(memory) == ["broken-link"]
    memory.create_folder("home")
    renames = ("cook.soup", "soup"), ("dinner", "home/dinner")
    memory.reorganize([{"type": "rename", "old_filename": old, "new_filename": new} for old, new in renames])
    assert said(memory, "home/dinner") == [text]


def test_an_entry_keeps_its_handle_when_a_rename_rewrites_its_link(memory, files):
    memory.remember("vet", "Dr Okafor.")
    (files / "pets.md").write_text("## 2026-01-01\nSee [[vet]].\n")
    handle = memory.read("pets").entries[0].id
    memory.reorganize([{"type": "rename", "old_filename": "vet", "new_filename": "doctor"}])
    assert memory.read("pets").text == f"## 2026-01-01 ^{handle}\nSee [[doctor]].\n"


def test_merging_notes_joins_their_lists_and_shows_where_their_headers_clash(ai, memory, files):
    (files / "film.md").write_text('---\ncategories:\n  - "[[Films]]"\nlast: 2026-01-01\nby: Scott\n---\nGood.\n')
    (files / "movie.md").write_text('---\ncategories: ["[[Noir]]"]\nlast: 2025-05-05\nby: Scott\n---\nLong.\n')
    merge = {"type": "merge", "source_files": ["film", "movie"], "target_filename": "film"}
    assert memory.preview([merge]).outcomes[0].conflicts == 1
    assert "for the user to settle" in ai.reorganize(operations=[merge])
    assert memory.read("film").text.startswith(
        '---\ncategories:\n  - "[[Films]]"\n  - "[[Noir]]"\n'
        "last: 2026-01-01\n# last: 2025-05-05 (conflict 1b)\nby: Scott\n"
    )
    assert kinds(memory)[0] == "conflict"


def test_the_bare_marks_of_an_earlier_release_are_shown_until_the_user_settles_each(memory, files):
    (files / "cats.md").write_text("## 2026-01-01 (conflict)\nMia is 3.\n\n## 2026-01-01 (conflict)\nMia is 4.\n")
    assert "there are conflicts" in call(memory, "list_memories")
    for words, verdict in ("Mia is 3.", ""), ("Mia is 4.", "Mia is 4."):
        (step,) = printed_plan(memory)
        assert step.needs_judgement and f"“{words}”" in step.reason
        call(memory, step.tool, **step.arguments | {"old_text": words, "content": verdict})
    assert (kinds(memory), said(memory, "cats")) == ([], ["Mia is 4."])
