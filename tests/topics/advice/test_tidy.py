import os
import re

import pytest

from benchmarks.vault.following import call, follow, printed_plan
from memfabric import MemFabricError
from memfabric.importing.sources import Facts, Passage
from memfabric.settings.repositories import Repository
from memfabric.topics import projects


def said(memory, name):
    return [entry.text for entry in memory.read(name).entries]


def kinds(memory):
    return [step.kind for step in memory.status().tidy_plan]


def test_a_tidy_memory_has_no_plan(ai, memory):
    for name in "sarah-career", "tom-career", "trip-2024", "trip-2025", "meeting-notes", "food-likes-tom":
        memory.remember(name, f"About {name}.")
    memory.remember("tom-career", "See [[sarah-career]] and ![[photo.png]].")
    assert ai.get_status().endswith("nothing needs tidying.")
    assert "Tidying" not in ai.list_memories()


def test_a_plan_can_be_carried_out_as_written(ai, memory, files):
    memory.remember("pets", "Mia is a cat. See [[vets|our vet]] and [[nowhere]].")
    memory.remember("vet", "Dr Okafor.")
    memory.remember("visits", "Sarah is here.", entry_date="2026-01-01", expires="2026-01-05")
    memory.remember("visits", "Sarah is here.", entry_date="2026-02-01", expires="2026-12-05")
    memory.remember("sarah-job", "A nurse.")
    memory.remember("sarah-career", "Trained in Lyon for years.")
    memory.remember("old-flat", "Rent was 600.")
    os.utime(files / "old-flat.md", (1e9, 1e9))
    conflicted = memory.read("vet").text + "\n## 2026-03-03\nOpens at 8.\n"
    (files / "vet (Ana's conflicted copy 2026-03-03).md").write_text(conflicted)
    (files / "car.sync-conflict-20260303-101500-ABCDEFG.md").write_text("A Volvo.")
    assert "Tidying is due (a sync left a conflict copy, entries have expired)" in ai.list_memories()

    for step in printed_plan(memory):
        ai.call(step.tool, **step.arguments)

    assert printed_plan(memory) == []
    assert {file.name: said(memory, file.name) for file in memory.list()} == {
        "car": ["A Volvo."],
        "pets": ["Mia is a cat. See [[vet|our vet]] and nowhere."],
        "sarah-career": ["Trained in Lyon for years.", "A nurse."],
        "vet": ["Dr Okafor.", "Opens at 8."],
        "visits": ["Sarah is here."],
    }
    assert [file.name for file in memory.list(archive=True)] == ["archive/old-flat", "archive/visits"]


def test_a_step_that_needs_a_judgement_says_so_and_is_refused_as_printed(memory):
    for number in range(8):
        memory.remember("diary", f"Day {number}. " + "word " * 200)
    memory.remember("notes", "Buy milk.")
    memory.remember("sarah-misc", "Likes owls.")
    memory.remember("garden", "Planted tomatoes, basil and courgettes in the raised beds.")
    memory.remember("allotment", "The raised beds have tomatoes, courgettes and basil planted.")
    changes, steps = memory.changes(), printed_plan(memory)
    reasons = " | ".join(step.reason for step in steps)
    assert re.fullmatch(
        r"allotment and garden say much.* \| diary has 8.1 KB.* \| \S+ is a vague.* \| \S+ is.*", reasons
    )
    assert "files have grown large, a name is vague" in call(memory, "list_memories")
    for step in steps:
        assert step.needs_judgement
        with pytest.raises(MemFabricError, match="to be filled in"):
            call(memory, step.tool, **step.arguments)
    assert memory.changes() == changes


@pytest.mark.parametrize(
    "pair",
    [
        "2026-03-04 2026-04-03",
        "release-1-2 release-2-1",
        "flight-london-paris flight-paris-london",
        "tom-owes-sarah sarah-owes-tom",
        "daniel-health danielle-health",
        "andrea-career andreas-career",
        "university universe",
        "car other-car",
        "shop-architecture shop-api-architecture",
        "sarah-career sarah-mother-career",
    ],
)
def test_names_that_only_look_alike_get_no_step(memory, pair):
    for name, fact in zip(pair.split(), ("Rain.", "Sun."), strict=True):
        memory.remember(name, fact)
    assert kinds(memory) == []


def test_files_of_two_repositories_are_not_merged_however_alike(memory):
    projects.record(memory.view, tuple(Repository(name, path=name) for name in ("shop", "shop-api", "shop-apis")))
    for name in "shop-architecture", "shop-api-architecture", "shop-api", "shop-apis":
        memory.remember(name, "Runs Django, Postgres, Redis and Celery behind nginx.")
    assert {frozenset(step.files) for step in memory.status().tidy_plan} <= {
        frozenset({"shop-api", "shop-api-architecture"})
    }


@pytest.mark.parametrize("pair", ["pets pet", "sarah-job career-sarah", "my-films movies"])
def test_a_merge_of_namesakes_keeps_both_descriptions(memory, pair):
    for name, fact in zip(pair.split(), ("Rain in May", "Sun"), strict=True):
        memory.remember(name, f"{fact}.", description=fact)
    follow(memory)
    assert [file.description for file in memory.list()] == ["Rain in May; Sun"]


def test_a_merge_that_would_drop_a_header_field_needs_a_judgement(memory, files):
    (files / "film.md").write_text("---\nrating: 7\n---\nGood.\n")
    (files / "movie.md").write_text("---\nrating: 2\n---\nBad.\n")
    assert follow(memory) == [] and kinds(memory) == ["merge"]


def test_an_expired_trip_can_still_be_found(memory):
    for month in 1, 2:
        memory.remember("ana-trips", f"Lisbon, trip {month}.", entry_date="2026-01-01", expires=f"2026-0{month}-09")
        follow(memory)
    assert memory.list() == []
    assert said(memory, "archive/ana-trips") == ["Lisbon, trip 1.", "Lisbon, trip 2."]
    assert "archive/ana-trips" in call(memory, "list_memories", query="when did I go to Lisbon")


def test_a_pinned_file_stays_when_all_in_it_has_expired(memory):
    memory.remember("now", "In Lisbon.", expires="2026-01-09", entry_date="2026-01-01", pinned=True)
    follow(memory)
    assert memory.read("now").header.pinned and said(memory, "archive/now") == ["In Lisbon."]


@pytest.mark.parametrize("link", ["![[Books.base]]", "[[Books.base#Read]]", "[[gone.drawio]]", "![[gone]]"])
def test_an_embed_or_an_attachment_gets_no_step(memory, files, link):
    (files / "Books.base").write_text("views: []")
    memory.remember("reading", f"My list: {link}")
    assert kinds(memory) == []


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("Ask [[Dr Okafor|our vet]].", "Ask our vet (Dr Okafor)."),
        ("Ask [[Maria]].", "Ask Maria."),
        ("See [[mario-carreer#2020]].", "See [[mario-career#2020]]."),
        ("On [[2026-04-03]].", "On 2026-04-03."),
        ("[[a]] [[b]] [[a]] [[b]]", "a b a b"),
    ],
)
def test_a_broken_link_is_mended_without_changing_what_is_said(memory, files, text, mended):
    (files / "attachments").mkdir()
    (files / "attachments" / "photo.png").write_bytes(b"")
    for name, fact in ("mario", "Tall."), ("mario-career", "A chef."), ("2026-03-04", "Rain."), ("pets", text):
        memory.remember(name, fact)
    follow(memory)
    assert said(memory, "pets") == [mended]


def test_a_link_that_may_lead_to_an_ignored_note_needs_a_judgement(memory, files):
    (files / ".memfabricignore").write_text("private/\n")
    memory.remember("pets", "See [[diary]].")
    assert follow(memory) == [] and kinds(memory) == ["broken-link"]


def test_entries_in_conflict_are_shown_until_the_user_settles_them(memory, files):
    (files / "cats.md").write_text(
        "## 2026-01-01 (conflict with ^m-bbbbbbbbbb) ^m-aaaaaaaaaa\nMia is 3.\n\n"
        "## 2026-01-01 (conflict with ^m-aaaaaaaaaa) ^m-bbbbbbbbbb\nMia is 4.\n"
    )
    (files / "dogs.md").write_text("## 2026-01-01 (conflict)\nRex bites.\n")
    assert "entries are in conflict" in call(memory, "list_memories")
    rivals, lone = printed_plan(memory)
    assert rivals.needs_judgement and "“Mia is 3.” and “Mia is 4.”" in rivals.reason
    call(memory, rivals.tool, **rivals.arguments | {"old_text": "Mia is 3.", "content": ""})
    call(memory, lone.tool, **lone.arguments | {"old_text": "Rex bites.", "content": "Rex bites."})
    assert (kinds(memory), said(memory, "cats"), said(memory, "dogs")) == ([], ["Mia is 4."], ["Rex bites."])


@pytest.mark.parametrize("still_holds", [False, True])
def test_an_undated_import_is_set_against_a_dated_entry(memory, still_holds):
    memory.remember("thyroid", "Takes levothyroxine 75 mcg.", entry_date="2026-01-01")
    facts = Facts("from-chatgpt", "", (Passage("Takes levothyroxine 25 mcg."), Passage("Has a cat.")))
    memory.take_in("a list", lambda: [facts])
    (step,) = printed_plan(memory)
    assert step.needs_judgement and "25 mcg" in step.reason and "75 mcg.” of 2026-01-01" in step.reason
    if still_holds:
        move = {"type": "move", "source_file": "from-chatgpt", "target_filename": "thyroid", "entries": ["25 mcg"]}
        memory.reorganize([move])
    else:
        call(memory, step.tool, **step.arguments | {"replaces": "25 mcg"})
        assert len(said(memory, "thyroid")) == 1 and memory.read("from-chatgpt").entries[0].superseded
    assert kinds(memory) == []
