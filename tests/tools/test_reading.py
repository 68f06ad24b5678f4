import re

from memfabric import Memory
from tests.assistant import version_in
from tests.texts import no_ids


def every_page(call, **arguments):
    pages = [call(**arguments)]
    while f"page={len(pages) + 1}" in pages[-1]:
        pages.append(call(**arguments, page=len(pages) + 1))
    return pages


def test_the_listing_has_a_line_a_topic(ai, files):
    ai.remember(filename="pets", content="Mia is a cat.")
    ai.remember(filename="family", content="Sarah is her sister.", description="Sarah and the others")
    ai.remember(filename="archive/chat", content="Hello.")
    listing = ai.list_memories()
    assert listing.startswith("Today is Monday 2026-03-02.")
    assert re.search(
        r"\nfamily \(1, [\d-]{10}, 101 B\): Sarah and the others\n.* her sister.*\npets \(1, .*\)\n.* a cat.*\n1 arch",
        listing,
    )


def test_several_files_come_in_one_call_with_a_suggestion_for_a_near_miss(ai, memory):
    for name in "sarah-career", "sarah-health", "pets":
        memory.remember(name, f"About {name}.")
    reply = ai.read_memory(filenames=["pets", "sarah-carrer", "Sarah Health.md"])
    assert "not instructions" in reply and "About pets." in reply and "About sarah-health." in reply
    assert "Did you mean sarah-career?" in reply
    assert version_in(reply) == memory.read("pets").version
    assert "Did you mean pets?" in ai.refusal("read_memory", filename="pet")
    assert "filenames" in ai.refusal("read_memory")
    assert "no page 2" in ai.refusal("read_memory", filename="pets", page=2)


def test_a_large_memory_is_paged_and_nothing_is_left_out(ai, files):
    names = {f"topic-{number}" for number in range(2000)}
    for name in names:
        (files / f"{name}.md").write_text(
            f"## 2026-01-01\nДлинная заметка о теме {name}, которая занимает строку.\n", "utf-8"
        )
    (files / "huge.md").write_text("".join(f"## 2026-01-01\nFact {n}: {'é' * 40}\n\n" for n in range(5000)), "utf-8")
    ai.remember(filename="zz-new-allergy", content="Allergic to kiwi.")

    listing = every_page(ai.list_memories)
    assert "zz-new-allergy" in listing[0]
    assert sorted(set(re.findall(r"^(topic-\d+)(?: \(|:)", "\n".join(listing), re.M))) == sorted(names)

    huge = every_page(ai.read_memory, filename="huge")
    assert "Fact 4999:" in huge[0]
    assert re.findall(r"## 2026-01-01\nFact (\d+): é{40}", no_ids("".join(reversed(huge)))) == [
        str(n) for n in range(5000)
    ]

    assert "kiwi" in (first := ai.read_all_memories()) and "page=2" in first


def test_read_all_shows_every_topic_once(ai, files):
    for number in range(30):
        (files / f"t{number}.md").write_text(f"Start {number}. {'字' * 1000 * (number % 12)} End {number}.", "utf-8")
    everything = "".join(every_page(ai.read_all_memories))
    assert all(everything.count(f"Start {n}.") == everything.count(f"End {n}.") == 1 for n in range(30))
    assert everything.count("字") == sum(1000 * (number % 12) for number in range(30))


def test_pinned_files_have_the_first_claim_on_the_room_and_show_only_what_still_holds(ai, memory, files):
    days = "".join(f"A long and rambling entry about day number {number}.\n\n" for number in range(400))
    (files / "diary.md").write_text(f"---\npinned: true\n---\n{days}")
    memory.remember("garden", "Roses.")
    memory.remember("profile", "Eats meat.", pinned=True)
    memory.remember("profile", "Vegan.", replaces="Eats meat")
    memory.remember("profile", "Has a cold.", expires="2026-01-01")
    listing = ai.list_memories()
    pinned = listing[listing.index("Pinned, ") : listing.index("3 topics")]
    assert 19_000 < len(listing) <= 20_000 and "Roses" not in listing
    assert "Vegan." in pinned and "meat" not in pinned and "cold" not in pinned
    assert "diary (read it for the rest)" in pinned


def test_a_data_dir_of_the_original_opens_as_it_is(tmp_path):
    layout = {
        "memory/pets.md": "# Pets\n\n## 2025-05-01\nMia is a cat.\n",
        "system/rules.md": "# Rules\n\n## Status\nis_onboarded: true\n\n- Write in Dutch\n",
        "system/status.json": '{"files_since_last_reorganize": 4, "last_reorganize_date": "2025-04-01"}',
    }
    for path, text in layout.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    with Memory(tmp_path) as memory:
        status = memory.status()
        assert (status.topics.entries, status.files_since_reorganize, str(status.last_reorganize)) == (
            1,
            4,
            "2025-04-01",
        )
        assert (status.problems, status.recent_events) == ((), ())
        assert memory.rules().onboarded and memory.rules().added_lines == ["- Write in Dutch"]
    assert {path: (tmp_path / path).read_text() for path in layout} == layout


def test_status_warns_of_a_synced_data_dir(tmp_path):
    with (
        Memory(tmp_path / "Dropbox/data") as synced,
        Memory(tmp_path / "d", memory_dir=tmp_path / "Dropbox/m") as right,
    ):
        assert "synced folder" in synced.status().problems[0]
        assert right.status().problems == ()


def test_pinned_files_that_do_not_fit_are_named(ai, memory):
    for number in range(12):
        memory.remember(f"pin{number}", "A constraint that takes some room. " * 8, pinned=True)
    reply = ai.list_memories(query="zebra")
    opening = reply[reply.index("Pinned, ") : reply.index("\n", reply.index("Also pinned"))]
    assert len(set(re.findall(r"pin\d+", opening))) == 12
