import pytest

from tests.texts import no_ids

DROPPED = "Dropped it for Postgres SKIP LOCKED"


@pytest.mark.parametrize(("file", "where"), [("queue", ""), ("decisions", ", in decisions")])
def test_a_retired_entry_has_its_successor_beside_it_whatever_else_was_told_that_day(ai, file, where):
    ai.remember(filename="queue", content="Use Celery", entry_date="2026-01-05")
    ai.remember(filename="queue", content="Workers have 2 GB")
    ai.remember(filename=file, content=DROPPED, replaces="Use Celery")
    ai.remember(filename="queue", content="Retries stop after five")
    expected = f"2026-01-05 (superseded 2026-03-02) Use Celery\n  replaced by{where}: 2026-03-02 {DROPPED}"
    assert expected in no_ids(ai.list_memories(query="celery"))


def test_a_line_of_replacements_ends_with_what_holds_now(memory, ai):
    memory.remember("job", "At Acme", entry_date="2026-01-01")
    for old, new in ("Acme", "Birch"), ("Birch", "Cedar"), ("Cedar", "Damson"):
        memory.remember("job", f"At {new}", replaces=f"At {old}")
    (hit,) = memory.search("acme").hits
    assert [each.entry.text for each in hit.successors] == ["At Birch", "At Cedar", "At Damson"]
    assert no_ids(ai.list_memories(query="acme")).endswith("replaced by: 2026-03-02 At Damson")


def test_a_successor_that_was_forgotten_is_not_brought_back_or_guessed_at(memory, ai):
    memory.remember("queue", "Use Celery", entry_date="2026-01-05")
    memory.remember("queue", DROPPED, replaces="Use Celery")
    memory.remember("queue", "Retries stop after five")
    memory.update("queue", "", old_text=DROPPED)
    assert "replaced by" not in ai.list_memories(query="celery")


def test_nothing_is_guessed_for_an_entry_that_names_no_successor(write, ai):
    write("queue", ("2026-01-05 (superseded 2026-02-01)", "Use Celery"), ("2026-02-01", DROPPED))
    assert "replaced by" not in ai.list_memories(query="celery")
    ai.reorganize(operations=[{"type": "supersede", "entries": ["Use Celery"], "by": DROPPED}])
    assert f"replaced by: 2026-02-01 {DROPPED}" in ai.list_memories(query="celery")
