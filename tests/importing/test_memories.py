import gzip
import json
from datetime import date

import pytest

from memfabric import Memory
from tests.importing.samples import JANUARY_5, contents, entries, names, texts, zipped

PROMPTED = """Here is everything I have stored:

```
## Instructions
[2026-06-20] - Answer briefly.

**Identity**
[unknown] - Lives in Porto.
[03/04/2026] - Has a cat.
```
"""
CLAUDE = {
    "account_uuid": "u",
    "conversations_memory": "**Work context**\n\nInes is a baker.\n\n**Personal context**\nShe has a cat.",
    "project_memories": {"0123456789ab": "Opens in May."},
}
GRAPH = [
    {"type": "entity", "name": "Ines_Mota", "entityType": "person", "observations": ["Likes tea"]},
    {"type": "entity", "entityName": "Rui", "entityType": "person", "observations": ["Likes tea"]},
    {"type": "relation", "from": "Ines_Mota", "to": "Rui", "relationType": "works_with"},
    {"type": "relation", "from_id": "Ines_Mota", "to_id": "Gone", "relation_type": "knows"},
]


@pytest.mark.parametrize(
    "pasted",
    [
        "Lives in Porto.\nHas 2 cats.",
        "\ufeffLives in Porto.\r\n\r\nHas 2 cats.\r\n",
        "- Lives in Porto.\n- Has 2 cats.\n- lives in  Porto.\n",
        "1. Lives in Porto.\n2) Has 2 cats.\n",
        "```\n• Lives in Porto.\n• Has 2 cats.\n```",
    ],
)
def test_a_pasted_list_gives_an_entry_a_line(memory, upload, pasted):
    assert upload("pasted.txt", pasted).format == "list of memories"
    assert entries(memory, "imported-memories") == [("", "", "Lives in Porto."), ("", "", "Has 2 cats.")]


def test_a_prompted_list_keeps_its_dates_and_sections_and_leaves_the_rules_alone(memory, upload):
    rules = memory.rules()
    assert [skip.what for skip in upload("answer.md", PROMPTED).skipped] == ["Here is everything I have stored:"]
    assert entries(memory, "imported-instructions") == [("2026-06-20", "", "Answer briefly.")]
    assert entries(memory, "imported-identity") == [
        ("", "", "Lives in Porto."),
        ("", "", "[03/04/2026] - Has a cat."),
    ]
    assert memory.rules() == rules


def test_chatgpt_memories_saved_by_a_script(memory, upload):
    saved = [{"id": "1", "content": "Has a cat.", "created_timestamp": JANUARY_5}, {"id": "2", "content": ""}]
    report = upload("memories.json", {"memories": saved, "memory_max_tokens": 2000})
    assert entries(memory, "chatgpt-memories") == [("2026-01-05", "", "Has a cat.")]
    assert [skip.what for skip in report.skipped] == ["the memory 2"]


def test_facts_that_were_since_rewritten_into_other_topics_are_not_added_again(memory, upload):
    upload("memories.txt", "Lives in Porto.\nHas a cat.")
    parts = {"home": "Ines lives in Porto.", "pets": "Ines has one cat."}
    memory.reorganize([{"type": "split", "source_file": "imported-memories", "new_files": parts}])
    upload("memories.txt", "Lives in Porto.\nHas a cat.\nBakes.")
    assert texts(memory, "imported-memories") == ["Bakes."]


@pytest.mark.parametrize("by_hand", [False, True])
def test_facts_whose_file_was_deleted_are_named_and_come_back_only_by_force(memory, files, upload, by_hand):
    upload("memories.txt", "Has a cat.")
    (files / "imported-memories.md").unlink() if by_hand else memory.delete("imported-memories")
    report = upload("memories.txt", "Has a cat.\nBakes.")
    assert ([skip.what for skip in report.skipped], names(memory)) == (["“Has a cat.”", "“Bakes.”"], [])
    assert upload("memories.txt", "Has a cat.\nBakes.", force=True).entries_added == 2
    assert upload("memories.txt", "Has a cat.\nBakes.\nSings.").entries_added == 1


def test_claudes_older_export_with_projects(memory, upload):
    project = {
        "uuid": "0123456789ab",
        "name": "Bakery",
        "description": "",
        "prompt_template": "Use grams.",
        "docs": [{"filename": "menu.md", "content": "Rye and spelt."}],
    }
    report = upload("data.zip", zipped({"memories.json": [CLAUDE], "projects.json": [project]}))
    assert (report.topics_created, report.topics_extended, report.archive_files_created) == (3, 0, 1)
    assert entries(memory, "claude-memory") == [
        ("", "Work context", "Ines is a baker."),
        ("", "Personal context", "She has a cat."),
    ]
    assert texts(memory, "claude-project-bakery") == ["Opens in May.", "Use grams."]
    assert texts(memory, "archive/menu") == ["Rye and spelt."]


def test_claudes_newer_export_as_a_folder_of_zips(memory, folder):
    files = [
        {"path": "/people/rui.md", "content": "Rui is a miller."},
        {"path": "../../x.md", "content": "x"},
    ]
    report = folder({"memories-000.zip": zipped({"memories/u.json": CLAUDE | {"memory_files": files}})})
    assert names(memory) == ["claude-memory", "claude-project-01234567", "rui"]
    assert [(skip.what, "outside" in skip.reason) for skip in report.skipped] == [("../../x.md", True)]


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_a_server_memory_graph_becomes_linked_topics_despite_a_corrupt_line(memory, upload, name):
    report = upload(name, "\r\n".join(['{"type":"enti', *map(json.dumps, GRAPH)]))
    assert texts(memory, "ines-mota") == ["Likes tea", "Ines_Mota works with [[rui]]", "Ines_Mota knows Gone"]
    assert texts(memory, "rui") == ["Likes tea"]
    assert [skip.what for skip in report.skipped] == [f"{name}, line 1"]


def test_facts_are_added_after_what_a_topic_holds(memory, files, upload):
    (files / "Rui.md").write_bytes(b"Rui is my cousin.\r\n")
    report = upload("memory.jsonl", GRAPH[1])
    assert (report.topics_created, report.topics_extended) == (0, 1)
    assert (files / "Rui.md").read_bytes() == b"Rui is my cousin.\r\n\r\n## undated\r\nLikes tea\r\n"


def test_a_topic_that_cannot_be_read_is_left_alone_and_named(memory, files, upload):
    (files / "rui.md").write_bytes(b"Caf\xe9")
    report = upload("memory.jsonl", "\n".join(map(json.dumps, GRAPH)))
    assert [(skip.what, "UTF-8" in skip.reason) for skip in report.skipped] == [("rui", True)]
    assert (report.entries_added, contents(memory)["rui.md"]) == (3, b"Caf\xe9")


@pytest.mark.parametrize("wrap", [list, lambda results: {"count": 2, "next": None, "results": results}])
def test_mem0_gives_a_topic_for_each_user(memory, upload, wrap):
    tea = {"id": "1", "memory": "Likes tea", "created_at": "2026-01-04T20:00:00-08:00", "user_id": "ines"}
    upload("mem0.json", wrap([tea, {"id": "2", "memory": "Likes tea", "expiration_date": "2026-02-01"}]))
    assert entries(memory, "mem0-ines") == [("2026-01-05", "", "Likes tea")]
    assert memory.read("mem0-memories").entries[0].expires == date(2026, 2, 1)


def test_an_openmemory_backup_without_what_was_deleted(memory, upload):
    saved = [
        {"id": "1", "content": "Likes tea", "created_at": "2026-01-05T10:00:00", "state": "active"},
        {"id": "2", "content": "Likes gin", "state": "deleted"},
    ]
    lines = gzip.compress("\n".join(map(json.dumps, saved)).encode())
    both = {"memories.json": {"user": {}, "apps": [], "memories": saved}, "memories.jsonl.gz": lines}
    report = upload("backup.zip", zipped(both))
    assert (report.format, report.entries_known, len(report.skipped)) == ("OpenMemory backup", 0, 1)
    assert entries(memory, "openmemory-memories") == [("2026-01-05", "", "Likes tea")]


def test_an_indented_line_continues_its_memory(memory, upload):
    upload("Saved memories (2).txt", "- Has two cats,\n  Fig and Rye.\n- Bakes.")
    assert texts(memory, "imported-memories") == ["Has two cats,\nFig and Rye.", "Bakes."]


def test_an_entity_without_observations_is_only_named(memory, upload):
    upload("memory.jsonl", '{"type":"entity","name":"Ines","entityType":"person","observations":[]}')
    assert texts(memory, "ines") == ["Ines (person)"]


def test_no_line_of_claudes_memory_is_lost_for_looking_like_a_heading(memory, upload):
    long = "*She asked that answers never open with praise, and never end with a question.*"
    text = f"**History**\n*Ines*\nVegan.\n\n*Rui*\nVegan.\n\n{long}\n\n**No emoji**\n\n**No lists**"
    export = [{"conversations_memory": text}]
    upload("memories.json", export)
    assert texts(memory, "claude-memory") == ["Vegan.", "Vegan.", long, "No emoji", "No lists"]
    assert "## History: Ines\nVegan.\n\n## Rui\nVegan." in (memory.memory_dir / "claude-memory.md").read_text()
    assert upload("memories.json", export).id is None


def test_a_pasted_line_in_bold_that_heads_nothing_is_a_fact(memory, upload):
    upload("memories.txt", "- Has a dog\n- **Allergic to nuts**\n\n**Career**\n\n**Travel**\n- Flies little")
    assert texts(memory, "imported-memories") == ["Has a dog", "**Allergic to nuts**"]
    assert texts(memory, "imported-travel") == ["Flies little"]


def test_one_page_of_mem0s_memories_says_that_there_are_more(upload):
    page = {"count": 2, "next": "https://example.com/?page=2", "results": [{"memory": "Vegan."}]}
    report = upload("mem0.json", page)
    assert (report.entries_added, [skip.what for skip in report.skipped]) == (
        1,
        ["the pages after mem0.json"],
    )


def test_two_graphs_that_were_joined_without_a_line_break_lose_no_record(memory, upload):
    entity = '{"type":"entity","name":"%s","entityType":"person","observations":["Bakes."]}'
    report = upload("memory.jsonl", f"{entity % 'Ana'},\n{entity % 'Ines'}{entity % 'Rui'}")
    assert (names(memory), report.skipped) == (["ana", "ines", "rui"], ())


def test_an_event_that_recurs_is_kept_for_each_of_its_dates(memory, upload):
    def runs(*days):
        return upload("list.txt", "\n".join(f"[2026-{day}] - Ran 5 km" for day in days)).entries_added

    assert [runs("01-05", "03-09", "03-09"), runs("01-06"), runs("04-01", "03-09", "01-05")] == [2, 1, 1]
    assert [day[5:] for day, _, _ in entries(memory, "imported-memories")] == ["01-05", "03-09", "01-06", "04-01"]
    assert upload("list.txt", "[unknown] - Ran 5 km").id is None


def test_recurring_records_are_known_again_in_another_time_zone(memory, upload):
    def visits(*days):
        return [{"memory": "Went to the gym", "created_at": f"2026-01-{day:02}T02:00:00Z"} for day in days]

    assert upload("mem0.json", visits(7, 6, 5)).entries_added == 3
    with Memory(memory.data_dir, timezone="America/Los_Angeles") as in_california:
        upload("mem0.json", visits(20, 7, 6, 5), to=in_california)
    assert [day[8:] for day, _, _ in entries(memory, "mem0-memories")] == ["07", "06", "05", "19"]


def test_a_claude_project_that_was_used_since_does_not_recur(upload):
    project = {"uuid": "p", "name": "Bakery", "prompt_template": "Use grams."}
    upload("projects.json", [project | {"updated_at": "2026-01-05T10:00:00Z"}])
    assert upload("projects.json", [project | {"updated_at": "2026-02-05T10:00:00Z"}]).id is None


@pytest.mark.parametrize("frame", ["{}", "Here they are:\n```text\n{}\n```\nThat is all."])
def test_backticks_within_a_memory_are_no_code_block(memory, upload, frame):
    facts = ["Is a nurse.", "Wants code in ```python``` blocks.", "```sh``` is for commands.", "Has a dog."]
    upload("memories.txt", frame.format("\n".join(facts)))
    assert texts(memory, "imported-memories") == facts


def test_a_code_block_among_the_memories_does_not_hold_the_list(memory, upload):
    upload("memories.txt", "Is a nurse.\nSigns off with:\n```\nYours, Ines\n```\nHas a dog.")
    assert texts(memory, "imported-memories") == ["Is a nurse.", "Signs off with:", "Yours, Ines", "Has a dog."]


@pytest.mark.parametrize("alone_first", [True, False])
def test_a_claude_project_is_known_with_or_without_its_name(memory, upload, alone_first):
    memories = zipped({"memories/u.json": {"project_memories": {"0123456789ab": "Uses Go.", "other": "Uses Go."}}})
    projects = zipped({"projects/p.json": {"uuid": "0123456789ab", "name": "Shop", "prompt_template": "Be brief."}})
    exports = [memories, zipped({"memories-000.zip": memories, "projects-000.zip": projects})]
    for export in exports if alone_first else reversed(exports):
        upload("export.zip", export)
    held = [text for name in names(memory) for text in texts(memory, name)]
    assert sorted(held) == ["Be brief.", "Uses Go.", "Uses Go."]
    assert "Be brief." in texts(memory, "claude-project-shop")


@pytest.mark.parametrize(
    "fact",
    [
        "(555) 123-4567 is the landline",
        "1984. Born that year",
        "3) was the answer",
        "# of kids: 3",
        "# of cats 2",
        "**Blood type: A**",
        "## Never call before nine.",
        "+ 351 912 345 678 is the mobile",
        "– 18 degrees is the freezer's setting",
        "[the 2026-06-20 trip] was to Faro",
    ],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_list_keeps_every_word_of_a_fact_that_starts_like_its_layout(memory, upload, fact, place):
    facts = ["Has a dog", "Bakes"]
    facts.insert(place, fact)
    assert upload("list.txt", "\n".join(facts), as_list=True).is_complete
    assert [text.lstrip("# ") for text in texts(memory, "imported-memories")] == [each.lstrip("# ") for each in facts]
    assert "ChatGPT" not in memory.read("imported-memories").text
