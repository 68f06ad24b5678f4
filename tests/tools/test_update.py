import pytest

from memfabric import Stale
from memfabric.topics.writing import edit
from memfabric.topics.writing.edit import edit_entry, forget_entry
from tests.assistant import change_in, version_in
from tests.texts import id_of, no_ids


@pytest.fixture
def work_log(files):
    entries = "".join(f"\n## 2026-01-{n % 28 + 1:02}\nShipped release {n}.\n" for n in range(40))
    (files / "work-log.md").write_text(f"# Work Log\n{entries}")
    return files / "work-log.md"


def test_a_rewrite_used_as_an_append_is_refused(ai, work_log):
    before = work_log.read_text()
    assert "use remember" in ai.refusal("update_memory", filename="work-log", content="Met Sam.")
    assert work_log.read_text() == before


def test_with_its_version_a_file_can_be_shortened_and_the_loss_is_counted(ai, work_log):
    version = version_in(ai.read_memory(filename="work-log"))
    reply = ai.update_memory(filename="work-log", content="Shipped release 39.", version=version)
    assert "39 entries dropped" in reply
    assert work_log.read_text() == "Shipped release 39."
    assert version_in(reply) == version_in(ai.read_memory(filename="work-log"))


def test_a_rewrite_lists_the_names_numbers_and_dates_that_are_gone(ai):
    ai.remember(filename="car", content="Bought a Volvo from Ingrid for €12,500 on 2025-11-04. Loves it.")
    ai.remember(filename="car", content="Henrik services it at 555-0134. Insured until 3 May 2027.")
    reply = ai.update_memory(filename="car", content="## 2026-03-02\nHas a volvo (12500 euros, 4 November 2025).")
    assert "no longer appear: Ingrid, 555-0134, 3 May 2027, Henrik.\n" in reply
    assert '{"type":"undo","change":3}' in reply


@pytest.mark.parametrize(
    ("old_text", "cause"), [("Shipped release 99", "does not occur"), ("release 1", "more than once")]
)
def test_old_text_must_occur_exactly_once(ai, work_log, old_text, cause):
    before = work_log.read_text()
    assert cause in ai.refusal("update_memory", filename="work-log", old_text=old_text, content="x")
    assert work_log.read_text() == before


def test_empty_content_without_old_text_and_a_missing_file_are_refused(ai, work_log):
    assert "delete operation" in ai.refusal("update_memory", filename="work-log", content="", old_text="")
    assert "use remember" in ai.refusal("update_memory", filename="pets", content="Mia.")


def test_edits_keep_the_byte_order_mark_the_line_ends_and_the_header(ai, files):
    header = "\ufeff---\r\npinned: true # why\r\n---\r\n"
    (files / "pets.md").write_bytes(f"{header}Mia is\r\na cat.\r\n".encode())
    ai.update_memory(filename="pets", old_text="is\na cat", content="was\na kitten")
    assert (files / "pets.md").read_bytes() == f"{header}Mia was\r\na kitten.\r\n".encode()
    ai.update_memory(filename="pets", content="Rex is\na dog.\n")
    assert (files / "pets.md").read_bytes() == f"{header}Rex is\r\na dog.\r\n".encode()


def test_forgetting_removes_the_entry_and_says_where_the_text_remains(ai, files):
    ai.remember(filename="health", content="Takes sertraline.")
    ai.remember(filename="health", content="Swims.", entry_date="2026-03-03", description="On pills")
    ai.remember(filename="archive/chat", content="User: she takes sertraline, yes")
    reply = ai.update_memory(filename="health", old_text="Takes sertraline.", content="")
    assert "still occurs in archive/chat" in reply and "purge" in reply and "On pills" in reply
    assert no_ids((files / "health.md").read_text()).endswith("---\n# Health\n\n## 2026-03-03\nSwims.\n")
    assert "sertraline" not in ai.get_status()
    ai.reorganize(operations=[{"type": "undo", "change": change_in(reply)}])
    assert "sertraline" in ai.read_memory(filename="health")


@pytest.mark.parametrize(("text", "left"), [("Rating: ★★★★☆", ["★★★★☆"]), ("Rating: 👍", ["👍"]), ("- Rating:.", [])])
def test_forgetting_part_of_an_entry_keeps_whatever_still_says_something(ai, memory, text, left):
    ai.remember(filename="dune", content=text)
    ai.update_memory(filename="dune", old_text="Rating:", content="")
    assert [entry.text.strip() for entry in memory.read("dune").entries] == left


def test_a_file_longer_than_one_reply_is_never_rewritten_from_a_models_text(ai, memory, files):
    text = "".join(f"## 2026-01-01\nFact number {n}.\n\n" for n in range(2000))
    (files / "long.md").write_text(text)
    ai.remember(filename="short", content="Fact.")
    version = memory.read("long").version
    assert "longer than one reply" in ai.refusal("update_memory", filename="long", content=text, version=version)
    for operation in (
        {"type": "split", "source_file": "long", "new_files": {"a": text, "b": "x"}},
        {"type": "merge", "source_files": ["long", "short"], "target_filename": "a", "content": text},
    ):
        assert "longer than one reply" in ai.refusal("reorganize", operations=[operation])
    ai.update_memory(filename="long", old_text="number 7.", content="number seven.")
    edit.save(memory.view, "long", "A person may.", memory.read("long").version)


def test_an_editor_changes_or_forgets_one_entry_by_its_id(memory, files):
    for day in "01", "02", "03":
        memory.remember("runs", "Ran.", entry_date=f"2026-01-{day}")
    edit_entry(memory.view, id_of(memory, "runs", 1), text="Walked.\n## Slowly")
    with pytest.raises(Stale):
        forget_entry(memory.view, id_of(memory, "runs", 1), was="Ran.")
    assert forget_entry(memory.view, id_of(memory, "runs"), was="Ran.").still_in == ("runs",)
    assert (
        no_ids((files / "runs.md").read_text())
        == "# Runs\n\n## 2026-01-02\nWalked.\n### Slowly\n\n## 2026-01-03\nRan.\n"
    )


def test_forgetting_the_last_entry_says_that_the_description_still_shows(ai, memory):
    ai.remember(filename="mother", content="Staying with us.", description="Her stay")
    assert "description still show" in ai.update_memory(filename="mother", old_text="Staying with us.", content="")
    with pytest.raises(Stale):
        memory.delete("mother", version="a0000000")
    assert memory.view.history.change(memory.delete("mother")).action == "delete"
    assert memory.list() == []


def test_onboarding_can_be_finished_as_it_is_described(ai, memory):
    assert "Onboarding is due" in ai.list_memories()
    steps = ai.start()
    assert 'old_text "is_onboarded: false"' in steps and "is_onboarded: true\ntimezone: Europe/Berlin" in steps
    ai.remember(filename="profile", content="Allergic to peanuts.", pinned=True)
    ai.edit_rules(old_text="is_onboarded: false", content="is_onboarded: true\ntimezone: Europe/Berlin")
    assert "Onboarding is due" not in ai.list_memories()
    assert "already done" in ai.start()
    assert "Allergic to peanuts." in ai.list_memories(query="what shall I cook")


def test_the_settings_survive_a_rewrite_of_the_rules(ai, memory):
    ai.edit_rules(old_text="is_onboarded: false", content="is_onboarded: true\ntimezone: Asia/Tokyo")
    assert "To add a rule" in ai.refusal("edit_rules", content="Never store health details.")
    ai.edit_rules(content="Write in Spanish.\n" * 60)
    assert (memory.rules().onboarded, memory.rules().timezone) == (True, "Asia/Tokyo")
    assert "IANA" in ai.refusal("edit_rules", old_text="Asia/Tokyo", content="Tokyo time")


def test_the_listing_gives_the_users_own_rules_and_for_a_week_who_changed_rules_or_pins(ai, memory, clock):
    description = next(tool.description for tool in ai.tools() if tool.name == "edit_rules")
    last_line = description.split('give old_text "')[1].partition('"')[0]
    memory.as_client("ChatGPT").edit_rules(f"{last_line}\n- Never store health details.", old_text=last_line)
    memory.as_client("Cursor").remember("profile", "Vegan.", pinned=True)
    listing = ai.list_memories()
    assert "The user's rules:\n- Never store health details.\nWhat follows" in listing
    assert "rules edited by ChatGPT" in listing and "profile pinned by Cursor" in listing
    clock.set("2026-03-09T12:01Z")
    assert "ChatGPT" not in ai.list_memories()


def test_a_rewrite_says_when_it_drops_a_word_a_mark_or_the_pin(ai):
    ai.remember(filename="profile", content="likes tea", pinned=True)
    ai.remember(filename="profile", content="has a cold", expires="2026-03-05")
    reply = ai.update_memory(filename="profile", content="---\ntags: x\n---\ndislikes tea at night\n\nhas a cold")
    assert "1 entry dropped" in reply and "1 entry lost a superseded or expires mark" in reply
    assert "no longer pinned" in reply


def test_an_edit_that_leaves_a_fence_open_is_refused(ai, work_log):
    assert "fence" in ai.refusal("update_memory", filename="work-log", old_text="Shipped release 0.", content="```")


def test_old_text_is_found_across_mixed_line_ends_and_a_forgotten_line_leaves_no_gap(ai, memory, files):
    (files / "job.md").write_bytes(b"At Acme\r\nDesk 4\nBadge 4821\r\n(superseded 2026-01-01)\r\n")
    ai.update_memory(filename="job", old_text="Desk 4\nBadge 4821", content="")
    assert [(entry.text, entry.superseded) for entry in memory.read("job").entries] == [("At Acme", True)]


def test_rules_longer_than_one_reply_are_not_rewritten(ai, memory):
    (memory.data_dir / "system/rules.md").write_text("- A rule.\n" * 4000)
    assert "longer than one reply" in ai.refusal("edit_rules", content=ai.get_rules())


@pytest.mark.parametrize("rule", ["#1 rule: keep no health details", "## Never mention my ex"])
def test_a_rule_that_starts_like_a_heading_is_in_the_listing(ai, rule):
    ai.edit_rules(old_text="## The user's own rules", content=f"## The user's own rules\n{rule}")
    assert f"The user's rules:\n{rule}\n" in ai.list_memories()
